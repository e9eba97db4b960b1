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
from typing import Any, Callable, Tuple

from .link import Link

CHANNEL = "+"
# What a look is for. The launcher puts the same mark before the file's name.
FILE, FOLDER, PATTERN, WRITES = "", "folder:", "glob:", "writes"
NAMES, TREE = "names", "tree"  # for `Looks.check` only: those in a folder, and all below it
PASSED_THROUGH = {"genericpath", "posixpath", "os", "pathlib", "glob"}
WRAPPERS = (__name__, ".seam.steps", ".localhost.watch")  # of the same functions
LOADERS = re.compile(r"ansible\.(parsing\.dataloader|playbook|inventory)\b|.*\.plugins\.vars\.")
READERS = re.compile(r"jinja2\.loaders|.*\.plugins\.(lookup|test|filter|action)\.(?!fetch)")
TEMPLATES = re.compile(r"None$|ansible\..*_jinja_plugins")  # whose tests are those of `os.path`

Look = Tuple[str, str]  # a mark and a path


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

    def __init__(self, original: Any, looks: Looks, look_at: Callable[[str], Look | None]) -> None:
        self.original, self.looks, self.look_at = original, looks, look_at
        inherit_abilities(self, original)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        is_path = args and isinstance(args[0], (str, bytes, os.PathLike))
        if not (is_path and (look := self.look_at(os.fsdecode(args[0])))):
            return self.original(*args, **kwargs)
        self.looks.check(*look)
        result = None
        try:
            result = self.original(*args, **kwargs)
            return result
        finally:
            self.looks.note(*look, result)


def role_of_caller(passed: set[str] = PASSED_THROUGH) -> str | None:
    frame = inspect.currentframe()
    while frame:
        name = str(frame.f_globals.get("__name__"))
        if not name.endswith(WRAPPERS) and name.partition(".")[0] not in passed:
            return role_of(name, frame.f_code.co_name)
        frame = frame.f_back
    return None


def at_file(path: str) -> Look | None:
    role = role_of_caller()
    return None if role is None else (role, glob.escape(path) if role == PATTERN else path)


def at_names(folder: str) -> Look | None:
    return None if role_of_caller(PASSED_THROUGH - {"glob"}) is None else (NAMES, folder)


def at_pattern(pattern: str) -> Look | None:
    return None if role_of_caller() is None else (PATTERN, pattern)


class Looks:
    def __init__(self, directory: str) -> None:
        self.socket = Link(directory, CHANNEL).socket  # forks share it, and send whole lines
        self.told: set[Look] = set()
        self.check: Callable[[str, str], None] = lambda mark, path: None  # before each look

    def install(self) -> None:
        setattr(os, "stat", Watched(os.stat, self, at_file))
        setattr(os, "scandir", Watched(os.scandir, self, at_names))
        setattr(os, "listdir", Watched(os.listdir, self, at_names))
        setattr(glob, "glob", Watched(glob.glob, self, at_pattern))

    def tell(self, mark: str, path: str = "", status: os.stat_result | None = None) -> None:
        if (mark, path) not in self.told:
            self.told.add((mark, path))
            with contextlib.suppress(OSError):
                line = json.dumps([mark, os.path.abspath(path), stamp_of(status)])
                self.socket.sendall(line.encode() + b"\n")

    def note(self, mark: str, path: str, result: Any) -> None:
        if mark == NAMES:
            self.tell(PATTERN, os.path.join(glob.escape(path), "*"))
        elif mark == PATTERN:
            self.tell(PATTERN, path)
        else:
            self.tell(mark if result and stat.S_ISDIR(result.st_mode) else FILE, path, result)
