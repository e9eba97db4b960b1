"""Reads the home runner's files through private copies, and sends it files.

A copy lies in the launcher's directory, under a digest of what the home runner said of the file.
So it is made once for a runner, and never changes.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import stat
from typing import Iterator, NamedTuple

from ansible.errors import AnsibleError

from ..executor import threads
from ..file_lock import locked
from ..project.project import Project, is_below
from ..wire.link import BUFFER_BYTES
from .home import Home, revalidate

PIECE = BUFFER_BYTES - (4 << 10)  # with room for its letter's head
MOST_ENTRIES = 100_000


class Entry(NamedTuple):
    name: str  # below the path that was asked for
    mode: int
    size: int
    modified: int
    changed: int
    inode: int  # two files can be made within one tick of the clock
    link: str


def identity_of(path: str) -> tuple[int, ...]:
    """Equal on two runners only for one file on a shared file system."""
    about = os.stat(path)
    return about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns


def entries_of(top: str, follows: bool, name: str = "") -> Iterator[Entry]:
    """With `follows`, a link that leads out of the tree counts as what it leads to."""
    path = os.path.join(top, name) if name else top
    is_followed = follows and not is_below(os.path.realpath(path), [os.path.realpath(top)])
    about = os.stat(path) if not name or (is_followed and os.path.exists(path)) else os.lstat(path)
    link = os.readlink(path) if stat.S_ISLNK(about.st_mode) else ""
    times = about.st_mtime_ns, about.st_ctime_ns
    yield Entry(name, about.st_mode, about.st_size, *times, about.st_ino, link)
    if stat.S_ISDIR(about.st_mode):
        for child in sorted(os.listdir(path)):
            yield from entries_of(top, follows, os.path.join(name, child))


def likeness_of(path: str) -> tuple[int, bytes] | None:
    """Of a small file: all that a task can tell of it."""
    with contextlib.suppress(OSError):
        about = os.stat(path)
        if stat.S_ISREG(about.st_mode) and about.st_size <= PIECE:
            with open(path, "rb") as file:
                return about.st_mode, hashlib.sha256(file.read(PIECE)).digest()
    return None


def describe(
    _: Project, path: str, follows: bool, identity: object, likeness: object
) -> list[Entry] | None:
    """None if the asker's own file will do, and nothing if there is no such file."""
    revalidate(path)
    if not os.path.exists(path):
        return []
    if identity == identity_of(path) or (likeness and likeness == likeness_of(path)):
        return None
    entries = []
    for entry in entries_of(path, follows):
        entries.append(entry)
        if len(entries) > MOST_ENTRIES:
            raise OSError(f"'{path}' on the home runner holds more than {MOST_ENTRIES} files")
    return entries


def read_piece(_: Project, path: str, offset: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(PIECE)


def write_piece(_: Project, path: str, offset: int, data: bytes) -> None:
    if not offset:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "ab" if offset else "wb") as file:
        file.write(data)


class Files:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.copies = os.path.join(home.project.directory, "home")
        # One piece at a time for a runner bounds what the controller must hold.
        self.turn = os.path.join(home.project.directory, "piece")

    def download(self, source: str, target: str) -> None:
        with threads.waiting(), open(target, "wb") as file:
            while True:
                with locked(self.turn):
                    data = self.home.call(read_piece, source, file.tell())
                file.write(data)
                if len(data) < PIECE:
                    return

    def upload(self, source: str, target: str, is_module: bool = False) -> None:
        with threads.waiting(), open(source, "rb") as file:
            offset = 0
            while (data := self.home.there(file.read()) if is_module else file.read(PIECE)) or (
                not offset
            ):
                with locked(self.turn):
                    self.home.call(write_piece, target, offset, data)
                offset += len(data) or 1

    def build(self, source: str, entries: list[Entry], target: str) -> None:
        os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
        places = [(entry, os.path.normpath(f"{target}/{entry.name}")) for entry in entries]
        for entry, place in places:
            if stat.S_ISDIR(entry.mode):
                os.mkdir(place)
            elif entry.link:
                is_inside = os.path.isabs(entry.link) and is_below(entry.link, [source])
                os.symlink(target + entry.link[len(source) :] if is_inside else entry.link, place)
            elif stat.S_ISREG(entry.mode):
                self.download(os.path.normpath(f"{source}/{entry.name}"), place)
        for entry, place in reversed(places):
            if stat.S_ISDIR(entry.mode) or stat.S_ISREG(entry.mode):
                # The launcher must be able to remove a folder's files.
                os.chmod(place, stat.S_IMODE(entry.mode) | 0o700 * stat.S_ISDIR(entry.mode))
                os.utime(place, ns=(entry.modified, entry.modified))

    def reach(self, path: str, follows: bool) -> str:
        revalidate(path)
        identity = identity_of(path) if os.path.exists(path) else None
        source = self.home.there(path) if self.home.project.shipped_copy else path
        entries = self.home.call(describe, source, follows, identity, likeness_of(path))
        if not entries:
            return path if entries is None else ""
        version = os.path.join(
            self.copies, hashlib.sha256(ascii((path, entries)).encode()).hexdigest()
        )
        os.makedirs(self.copies, 0o700, exist_ok=True)
        with threads.waiting(), locked(version + ".lock"):
            if not os.path.exists(version + ".done"):
                shutil.rmtree(version, ignore_errors=True)  # of a task that was ended
                self.build(source, entries, version + path)
                os.mknod(version + ".done")
        return version + path

    def find(self, path: str, follows: bool = True) -> str:
        """Where this runner can read the home runner's file or folder; empty if there is none."""
        try:
            return self.reach(path, follows)
        except OSError as error:
            raise AnsibleError(f"cannot read '{path}' on the home runner: {error}") from None

    def original_of(self, path: str) -> str:
        """The path that a copy stands for; any other as it is."""
        if not is_below(path, [self.copies]):
            return path
        return "/" + path[len(self.copies) + 1 :].partition("/")[2]
