"""This runner's files, as it lists and serves them to the others."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import itertools
import os
import stat
from typing import Iterator, NamedTuple

from ..carried import DRAFT, Carried, Note, remove
from .periods import BEFORE_THE_RUN, Periods

PIECE = 1 << 20
MOST_ENTRIES = 100_000
NOT_FILES = ("/proc/", "/sys/")


class Entry(NamedTuple):
    mode: int
    size: int
    modified: int
    owner: list[int]
    content: str  # a link's target, or the digest of a small file
    period: int

    def equals(self, other: Entry) -> bool:
        if (self.mode, self.size, self.content) != (other.mode, other.size, other.content):
            return False
        return bool(self.content) or self.modified == other.modified


def parents_of(path: str) -> list[str]:
    parent = os.path.dirname(path)
    return [*parents_of(parent), parent] if parent != os.path.dirname(parent) else []


def revalidate(path: str) -> None:
    """An open makes NFS drop its cached attributes, and a directory's negative lookups."""
    with contextlib.suppress(OSError):
        if os.path.isdir(path) or os.path.isfile(path):
            os.close(os.open(path, os.O_RDONLY))


def is_general_purpose(directory: str) -> bool:
    """The home directory, a top-level one or a sticky one: none is ever copied recursively."""
    is_home = directory == os.path.expanduser("~")
    return is_home or not parents_of(directory) or bool(os.stat(directory).st_mode & stat.S_ISVTX)


def below(top: str) -> Iterator[str]:
    for directory, folders, names in os.walk(top):
        yield from (os.path.join(directory, n) for n in folders + names if not n.startswith(DRAFT))


class Files:
    def __init__(self, directory: str, periods: Periods) -> None:
        self.carried = Carried(directory)
        self.periods = periods
        self.offered: dict[str, Entry] = {}

    def entry(self, path: str, spans: list[tuple[int, int, float]]) -> Entry | None:
        try:
            about, content = os.lstat(path), ""
            if stat.S_ISLNK(about.st_mode):
                content = os.readlink(path)
            elif path.startswith(NOT_FILES) or not (os.path.isfile(path) or os.path.isdir(path)):
                return None
            elif stat.S_ISREG(about.st_mode) and about.st_size <= PIECE:
                with open(path, "rb") as file:
                    content = hashlib.sha256(file.read(PIECE)).hexdigest()
        except (OSError, ValueError):
            return None
        during = (number for number, first, last in spans if first < about.st_ctime_ns <= last)
        copy = self.carried.copy_at(path)
        period = copy.period if copy else max(during, default=BEFORE_THE_RUN)
        owner = [about.st_uid, about.st_gid]
        return Entry(about.st_mode, about.st_size, about.st_mtime_ns, owner, content, period)

    def describe(self, paths: list[str], takes_old: bool) -> dict[str, Entry]:
        """The paths with their parents, contents and link targets.

        Of the contents, those from before the run are listed only if `takes_old`.
        """
        spans, found = self.periods.spans(), {}
        for top in dict.fromkeys([*paths, *(os.path.realpath(path) for path in paths)]):
            for path in (*parents_of(top), top):
                revalidate(path)
            if not (entry := self.entry(top, spans)):
                continue
            found[top] = entry
            is_tree = stat.S_ISDIR(entry.mode) and not is_general_purpose(top)
            inside = list(itertools.islice(below(top), MOST_ENTRIES + 1)) if is_tree else []
            if takes_old and len(inside) > MOST_ENTRIES:
                raise OSError(f"'{top}' holds more than {MOST_ENTRIES} files")
            for path in inside:
                entry = self.entry(path, spans)
                if entry and (takes_old or entry.period != BEFORE_THE_RUN):
                    found[path] = entry
        for path in {parent for path in found for parent in parents_of(path)} - set(found):
            if entry := self.entry(os.path.realpath(path), []):
                found[path] = Entry(*entry[:5], BEFORE_THE_RUN)
        self.offered.update(found)
        return found

    def piece(self, path: str, offset: int, modified: int) -> str:
        with open(path, "rb") as file:
            file.seek(offset)
            data = file.read(PIECE)
            is_whole = offset == 0 and len(data) < PIECE
            if not is_whole and os.fstat(file.fileno()).st_mtime_ns != modified:
                raise OSError(f"'{path}' changed while it was being carried")
        return base64.b64encode(data).decode()

    def take_removed(self) -> dict[str, list[int]]:
        """The size and mtime of each copied or offered file that has since been removed here."""
        known = {note.path: note.stamp[2:] for note in self.carried.notes() if note.stamp}
        known.update((path, [it.size, it.modified]) for path, it in dict(self.offered).items())
        gone = {path: known[path] for path in known if not os.path.lexists(path)}
        for path in gone:
            self.offered.pop(path, None)
            self.carried.note(Note(path, [], BEFORE_THE_RUN))
        return gone

    def follow_removals(self, gone: dict[str, list[int]]) -> None:
        spans = self.periods.spans()
        for path in sorted(gone, reverse=True):
            entry, is_copy = self.entry(path, spans), self.carried.copy_at(path)
            if not entry:
                continue
            is_old = entry.period == BEFORE_THE_RUN and not is_copy
            is_same = not is_old if os.path.isdir(path) else gone[path] == [*entry[1:3]]
            if is_copy or is_same:
                with contextlib.suppress(OSError):
                    if is_old:
                        self.carried.back_up(path)
                    remove(path)
                    self.carried.note(Note(path, [], BEFORE_THE_RUN))
                    self.offered.pop(path, None)
