"""The undo log of the files that were copied here from other runners.

It is a directory with a `.note` for each path, and a `.own` backup of any file that it replaced.
"""

from __future__ import annotations

import contextlib
import glob
import hashlib
import json
import os
import shutil
import stat
from typing import Iterator, NamedTuple

DRAFT = ".clushible-"  # the prefix of a temporary file, which is renamed once it is complete


class Note(NamedTuple):
    path: str
    stamp: list[int]  # the copy's inode, mode, size and mtime; empty if the path was removed
    period: int  # in which its original was written


def stamp_of(path: str) -> list[int]:
    try:
        about = os.lstat(path)
    except OSError:
        return []
    if stat.S_ISDIR(about.st_mode):
        return [about.st_ino]
    return [about.st_ino, about.st_mode, about.st_size, about.st_mtime_ns]


def duplicate(source: str, target: str) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        about = os.lstat(source)
        shutil.copy2(source, target, follow_symlinks=False)
        with contextlib.suppress(PermissionError):
            os.lchown(target, about.st_uid, about.st_gid)


class Carried:
    def __init__(self, directory: str) -> None:
        self.home = os.path.join(directory, "carried")

    def place_of(self, path: str) -> str:
        return os.path.join(self.home, hashlib.sha256(os.fsencode(path)).hexdigest())

    def read(self, place: str) -> Note | None:
        with contextlib.suppress(OSError, ValueError), open(place) as file:
            return Note(*json.load(file))
        return None

    def notes(self) -> Iterator[Note]:
        places = glob.glob(os.path.join(glob.escape(self.home), "*.note"))
        return filter(None, map(self.read, places))

    def copy_at(self, path: str) -> Note | None:
        """None also once a task here has changed it, which makes it this runner's own."""
        note = self.read(self.place_of(path) + ".note")
        return note if note and note.stamp == stamp_of(path) else None

    def note(self, note: Note) -> None:
        os.makedirs(self.home, 0o700, exist_ok=True)
        place = self.place_of(note.path)
        with open(place, "w") as file:
            json.dump(note, file)
        os.rename(place, place + ".note")

    def back_up(self, path: str) -> None:
        """For `undo`, of a file that was here before the run."""
        os.makedirs(self.home, 0o700, exist_ok=True)
        if not os.path.lexists(own := self.place_of(path) + ".own"):
            duplicate(path, own)

    def undo(self) -> None:
        for note in sorted(self.notes(), reverse=True):
            with contextlib.suppress(OSError):
                own, stamp = self.place_of(note.path) + ".own", stamp_of(note.path)
                if stamp and (stamp == note.stamp or os.path.basename(note.path).startswith(DRAFT)):
                    remove(note.path)
                if os.path.lexists(own) and not os.path.lexists(note.path):
                    duplicate(own, note.path)


def remove(path: str) -> None:
    """A directory goes only if it is empty."""
    (os.rmdir if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)
