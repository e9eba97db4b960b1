"""Tells the launcher of each file that Ansible looks for, whether or not it is there.

Every way in which Ansible reads a project's file begins with `os.stat`, or with a folder's names.
So these functions are watched, on every release alike, and the caller decides whether it counts.
"""

from __future__ import annotations

import contextlib
import functools
import glob
import inspect
import json
import os
import re
import stat
from typing import Any, Callable

from .link import Link

CHANNEL = "+"
# What a look is for. The launcher puts the same mark before the file's name.
FILE, FOLDER, PATTERN, WRITES = "", "folder:", "glob:", "writes"
PASSED_THROUGH = {"genericpath", "posixpath", "os", "pathlib", "glob"}
WRAPPERS = (__name__, ".seam.steps", ".localhost.watch")  # of the same functions
LOADERS = re.compile(r"ansible\.(parsing\.dataloader|playbook|inventory)\b|.*\.plugins\.vars\.")
READERS = re.compile(r"jinja2\.loaders|.*\.plugins\.(lookup|test|filter|action)\.(?!fetch)")
TEMPLATES = re.compile(r"None$|ansible\..*_jinja_plugins")  # whose tests are those of `os.path`


def stamp_of(status: os.stat_result | None) -> str:
    """It changes with every write, also with one that is undone."""
    if status is None or stat.S_ISDIR(status.st_mode):
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@functools.lru_cache(maxsize=None)
def role_of(module: str, function: str) -> str | None:
    """FOLDER for code that may load all in a folder; PATTERN if only names matter to it."""
    if LOADERS.match(module):
        return FOLDER
    if READERS.match(module) or function == "add_all_plugin_dirs":
        return FILE
    return PATTERN if TEMPLATES.match(module) else None


def inherit_abilities(wrapper: Any, original: Any) -> None:
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if original in able:
            able.add(wrapper)


class Watched:
    """Not a function, which would become a method where a class keeps it."""

    def __init__(self, original: Any, note: Callable[[Any, Any], None]) -> None:
        self.original, self.note = original, note
        inherit_abilities(self, original)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        result = None
        try:
            result = self.original(*args, **kwargs)
            return result
        finally:
            if args and isinstance(args[0], (str, bytes, os.PathLike)):
                self.note(args[0], result)


class Looks:
    def __init__(self, directory: str) -> None:
        self.socket = Link(directory, CHANNEL).socket  # forks share it, and send whole lines
        self.told: set[tuple[str, Any]] = set()

    def install(self) -> None:
        setattr(os, "stat", Watched(os.stat, self.note_file))
        setattr(os, "scandir", Watched(os.scandir, self.note_names))
        setattr(os, "listdir", Watched(os.listdir, self.note_names))
        setattr(glob, "glob", Watched(glob.glob, self.note_pattern))

    def tell(self, mark: str, path: Any = "", status: os.stat_result | None = None) -> None:
        if (mark, path) not in self.told:
            self.told.add((mark, path))
            with contextlib.suppress(OSError):
                line = json.dumps([mark, os.path.abspath(os.fsdecode(path)), stamp_of(status)])
                self.socket.sendall(line.encode() + b"\n")

    def role_of_caller(self, passed: set[str] = PASSED_THROUGH) -> str | None:
        frame = inspect.currentframe()
        while frame:
            name = str(frame.f_globals.get("__name__"))
            if not name.endswith(WRAPPERS) and name.partition(".")[0] not in passed:
                return role_of(name, frame.f_code.co_name)
            frame = frame.f_back
        return None

    def note_file(self, path: Any, status: os.stat_result | None) -> None:
        role = self.role_of_caller()
        if role == PATTERN:
            self.tell(PATTERN, glob.escape(os.fsdecode(path)))
        elif role is not None:
            self.tell(role if status and stat.S_ISDIR(status.st_mode) else FILE, path, status)

    def note_names(self, folder: Any, _: Any) -> None:
        if self.role_of_caller(PASSED_THROUGH - {"glob"}) is not None:
            self.tell(PATTERN, os.path.join(glob.escape(os.fsdecode(folder)), "*"))

    def note_pattern(self, pattern: Any, _: Any) -> None:
        if self.role_of_caller() is not None:
            self.tell(PATTERN, pattern)
