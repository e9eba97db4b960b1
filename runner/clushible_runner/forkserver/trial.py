"""Tries whether a slow module has nothing to do, by a cheap look at the node.

Ansible's own module still reads the arguments and writes the result. It can start no command, and
its log line is held back until the answer is sure. Otherwise nothing has happened, and the real
module runs in a fork of its own.
"""

import os
import sys
import time
import types
import zlib

if False:
    from typing import Any, Callable, Dict, List, Optional

    from .channel import Header

    Answer = Callable[["Trial", Any, Dict[str, Any]], None]

# Slow to import. The resident's modules need them only for work that it leaves to the real module.
LEFT_OUT = ("ansible.module_utils.urls", "ansible.module_utils.facts.compat")
LEFT_OUT_OF_APT = ("apt", "apt.cache", "apt.debfile", "apt_pkg")
# File times are coarse, so a file that has only just been written could change again unseen.
SETTLED_SECONDS = 1


class Unsure(BaseException):
    """The real module must decide."""


def unsure(*_, **__):
    # type: (Any, Any) -> Any
    raise Unsure()


def require(condition):
    # type: (Any) -> None
    if not condition:
        raise Unsure()


class Unusable(Exception):
    """It can be imported, and named in an `except`, but not called."""

    __new__ = unsure


class LeftOut(types.ModuleType):
    def __getattr__(self, name):
        # type: (str) -> Any
        if name.startswith("__"):
            raise AttributeError(name)
        return sys.modules.get(self.__name__ + "." + name, Unusable)


def leave_out_imports():
    # type: () -> None
    for name in LEFT_OUT + LEFT_OUT_OF_APT:
        sys.modules.setdefault(name, LeftOut(name))


def paths_below(*tops):
    # type: (str) -> List[str]
    paths = list(tops)
    for top in tops:
        for folder, folders, names in os.walk(top, followlinks=True):
            paths += [os.path.join(folder, name) for name in folders + names]
            require(len(paths) < 4096)  # a link may lead in a circle
    return sorted(paths)


def state_of(paths, *more):
    # type: (List[str], Any) -> Optional[str]
    """It differs once any of those files does. None while that cannot be relied on."""
    stamps, settled = [more], time.time() - SETTLED_SECONDS  # type: List[Any], float
    for path in paths:
        if os.path.exists(path):
            about = os.stat(path)
            if about.st_ctime > settled:
                return None
            stamps.append((path, about.st_ino, about.st_size, about.st_ctime))
    text = repr(stamps).encode("utf-8")
    return "%d %x %x" % (len(text), zlib.crc32(text), zlib.crc32(text[::-1]))


class Trial(object):
    """While it is entered, the module's answer takes over as soon as the arguments are read."""

    def __init__(self, header, answer):
        # type: (Header, Optional[Answer]) -> None
        self.answer = answer
        self.release = tuple(header["release"])
        self.notes = header["notes"]  # what earlier trials of this server have found out
        self.hopes = {}  # type: Dict[str, Any]  # notes that hold if the real module is calm
        self.last_check = int  # type: Callable[[], Any]  # too dear to do before all else is sure
        self.lines = []  # type: List[Callable[[], Any]]
        self.basic = sys.modules["ansible.module_utils.basic"]  # type: Any
        self.real = self.basic.AnsibleModule

    def __enter__(self):
        # type: () -> Trial
        trial, real, answer = self, self.real, self.answer
        if not answer:
            return self

        class Tried(real):  # type: ignore[misc, valid-type]
            run_command = fail_json = unsure

            def __init__(self, *args, **kwargs):
                # type: (Any, Any) -> None
                real.__init__(self, *args, **kwargs)
                assert answer
                answer(trial, self, vars(sys.modules["__main__"]))

            def log(self, *args, **kwargs):
                # type: (Any, Any) -> None
                trial.lines.append(lambda: real.log(self, *args, **kwargs))

        self.basic.AnsibleModule = Tried
        return self

    def __exit__(self, *_):
        # type: (Any) -> None
        self.basic.AnsibleModule = self.real

    def confirm(self):
        # type: () -> bool
        try:
            self.last_check()
            for write in self.lines:
                write()
        except (Unsure, Exception):
            return False
        return True
