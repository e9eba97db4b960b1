"""Notices when the code of a site's or a collection's plugin uses a machine that is not home.

What it reads, it gets from the home runner. Anything else ends the call before it happens, so
that the whole call can be made at home.
"""

from __future__ import annotations

import builtins
import contextlib
import contextvars
import errno
import functools
import io
import os
import pathlib
import re
import runpy
import socket
import sys
from typing import Any, Callable, Iterator

from .. import scratch
from ..project.plugin_code import uses_machine
from ..project.project import Project
from ..seam import api
from ..seam.steps import around
from ..wire.looks import inherit_abilities
from .files import Files
from .home import Home, is_below

# Python has no audit event for most of these.
LOOKS = ("stat", "lstat", "access", "readlink", "listdir", "uname")
LISTINGS = ("os.scandir", "os.listdir")
PROGRAMS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty"}
# With the number of paths that their arguments begin with.
FILE_EVENTS = {"open": 1, "sqlite3.connect": 1, "os.rename": 2, "os.link": 2, "os.symlink": 2}
FILE_EVENTS.update((f"os.{name}", 1) for name in "mkdir remove rmdir chmod chown utime".split())
FILE_EVENTS.update(dict.fromkeys(("os.truncate", *LISTINGS), 1))
EVENTS = {*PROGRAMS, *FILE_EVENTS, "socket.connect"}

OURS = os.path.dirname(os.path.dirname(__file__))
# Between a plugin and the machine, these only pass on what it asks for.
HELPERS = (
    *(api.HOME + name for name in "module_utils/ parsing/ utils/path utils/hashing".split()),
    *(f"{OURS}/{name}" for name in "seam/steps wire/looks localhost/watch".split()),
    *(f"{OURS}/{name}" for name in "accelerators/searches executor/threads".split()),
)
# And these work for the runner, whoever calls them.
MACHINERY = re.compile(r"<frozen importlib|/connection(_plugins)?/|/connection\.py|mitogen/")


class NeedsHome(BaseException):
    """Passes through a plugin's handlers of Exception. Its text is what the plugin does."""


class Call:
    def __init__(
        self, path: str, name: str, search_path: Any = (), may_connect: bool = False
    ) -> None:
        self.path, self.name = path, name  # of the plugin
        self.search_path = search_path
        self.may_connect = may_connect
        self.has_read = False
        self.need = ""  # kept here, since a plugin may swallow the exception

    def end(self, need: str) -> None:
        self.need = self.need or need
        raise NeedsHome(self.need)


current: contextvars.ContextVar[Call | None] = contextvars.ContextVar("call", default=None)


@contextlib.contextmanager
def within(call: Call | None) -> Iterator[None]:
    token = current.set(call)
    try:
        yield
    finally:
        current.reset(token)


def is_by_plugin(call: Call) -> bool:
    """Whether the plugin asked by itself or through a library, and not through Ansible."""
    frame: Any = sys._getframe()
    while frame and (path := frame.f_code.co_filename) != call.path:
        is_ansibles = path.startswith((api.HOME, OURS)) and not path.startswith(HELPERS)
        if is_ansibles or MACHINERY.search(path):
            return False
        if frame.f_code is Watch.run.__code__:
            break
        frame = frame.f_back
    return True


def ask(_: Project, module: str, name: str, args: Any, kwargs: Any) -> Any:
    return getattr(sys.modules[module], name)(*args, **kwargs)


class Watch:
    def __init__(self, home: Home, files: Files) -> None:
        self.home = home
        self.files = files
        self.is_installed = False
        self.needs: dict[tuple[str, str], str] = {}  # by a plugin's file and name

    def install(self) -> None:
        """At the first such plugin, since an audit hook slows all of Python a little."""
        self.is_installed = True
        for module, name in (*((os, name) for name in LOOKS), (socket, "gethostname")):
            original = getattr(module, name)
            around(module, name, functools.partial(self.look, module.__name__, name))
            inherit_abilities(getattr(module, name), original)
        # Before Python 3.11, it has the function that `os` had at first.
        around(pathlib.Path, "stat", lambda _, path, **options: os.stat(path, **options))
        for module in (builtins, io):
            around(module, "open", self.open)
        sys.addaudithook(self.audit)

    def outside(self, call: Call, path: Any, writes: bool = False) -> str:
        """The whole path, if the home runner may have another file there."""
        if not isinstance(path, (str, bytes, os.PathLike)):
            return ""
        path, shipped = os.path.abspath(os.fsdecode(path)), self.home.project.shipped_copy
        with within(None):
            is_own = (
                is_below(path, ["/dev", "/proc/self", call.path, *filter(None, sys.path)])
                or "/ansible_collections/" in path
                or self.home.is_own(path, call.search_path)
                or scratch.is_on_nfs(path)
            )
        return "" if is_own and not (writes and shipped and is_below(path, [shipped])) else path

    def look(self, module: str, name: str, original: Any, *args: Any, **kwargs: Any) -> Any:
        call, home = current.get(), self.home
        if not call or kwargs.get("dir_fd") is not None or not is_by_plugin(call):
            return original(*args, **kwargs)
        for path in (self.outside(call, path) for path in args[:1]):
            # Whoever resolves a path of the project looks at each folder above it.
            is_above = any(is_below(own, [path]) for own in (call.path, home.project.order.project))
            if not path or (is_above and name != "listdir"):
                return original(*args, **kwargs)
            args = home.there(path), *args[1:]
        call.has_read = True
        with within(None):
            return home.call(ask, module, name, args, kwargs)

    def open(self, original: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        call = current.get()
        is_read = set(mode) <= set("rbt")
        if not (call and is_read and is_by_plugin(call) and (path := self.outside(call, file))):
            return original(file, mode, *args, **kwargs)
        with within(None):
            return original(self.copy_of(call, path), mode, *args, **kwargs)

    def copy_of(self, call: Call, path: str) -> str:
        with within(None):
            copy = self.files.reach(path, follows=True)
        call.has_read |= copy != path
        if not copy:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return copy

    def audit(self, event: str, args: Any) -> None:
        if event not in EVENTS or not (call := current.get()) or not is_by_plugin(call):
            return
        if event in FILE_EVENTS:
            writes = args[2] & os.O_ACCMODE if event == "open" else event not in LISTINGS
            for given in args[: FILE_EVENTS[event]]:
                if path := self.outside(call, given, bool(writes)):
                    call.end(f"{'writes' if writes else 'reads'} '{path}'")
        elif event in PROGRAMS or not call.may_connect:
            call.end("starts a program" if event in PROGRAMS else "opens a connection")

    def run(self, call: Call, work: Callable[[], Any]) -> Any:
        try:
            with within(call):
                return work()
        finally:
            if call.need:
                raise NeedsHome(call.need) from None

    def need_on_import(self, path: str) -> str:
        """Ansible has imported the plugin unwatched, so another import shows what that did."""
        call = Call(path, "")
        with contextlib.suppress(Exception, NeedsHome):
            if uses_machine(path):
                self.run(call, lambda: runpy.run_path(path))
        return "uses its machine when it is imported" if call.need or call.has_read else ""

    def call(self, call: Call, work: Callable[[], Any]) -> Any:
        """Raises NeedsHome, and from then on at once: the plugin may be left half initialized."""
        if not self.is_installed:
            self.install()
        if (call.path, "") not in self.needs:
            self.needs[call.path, ""] = self.need_on_import(call.path)
        if need := self.needs[call.path, ""] or self.needs.get((call.path, call.name)):
            raise NeedsHome(need)
        try:
            return self.run(call, work)
        except NeedsHome:
            self.needs[call.path, call.name] = call.need
            raise
