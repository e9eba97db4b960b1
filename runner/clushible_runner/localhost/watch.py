"""Notices when the code of a site's or a collection's plugin uses a machine that is not home.

What it reads, it gets from the home runner. Any other use ends the call before it happens, so
that the whole call can be made at home. It may talk to other machines from where it is.
"""

from __future__ import annotations

import builtins
import contextvars
import errno
import functools
import importlib
import io
import os
import pathlib
import socket
import ssl
import sys
import threading
from typing import Any, Callable

from .. import scratch
from ..executor.threads import setting
from ..project.compiled import need_of
from ..project.effects import LOOPBACK
from ..project.plugin_code import LISTINGS, OF_MACHINE, OF_NAMES, OF_PATHS, PROGRAMS, is_called_by
from ..project.project import Project, is_below
from ..seam.steps import around
from ..wire.looks import FILE, inherit_abilities
from .environment import Environment
from .files import Files
from .home import Home

# With the number of paths that their arguments begin with.
FILE_EVENTS = {"open": 1, "sqlite3.connect": 1, "os.rename": 2, "os.link": 2, "os.symlink": 2}
FILE_EVENTS.update((f"os.{name}", 1) for name in "mkdir remove rmdir chmod chown utime".split())
FILE_EVENTS.update(dict.fromkeys(("os.truncate", *LISTINGS), 1))
EVENTS = {*PROGRAMS, *FILE_EVENTS, "socket.connect"}


class NeedsHome(BaseException):
    """Passes through a plugin's handlers of Exception. Its text is what the plugin does."""


class Call:
    def __init__(self, path: str, name: str, code: Any, task: Any = None) -> None:
        """Of a plugin, with its function or class. An action has a `task`."""
        self.path, self.name, self.code = path, name, code
        self.search_path = task.get_search_path() if task else ()
        self.need = ""  # kept here, since a plugin may swallow the exception

    def is_caller(self) -> bool:
        return is_called_by(self.path.__eq__)

    def end(self, need: str) -> None:
        self.need = self.need or need
        raise NeedsHome(self.need)


current: contextvars.ContextVar[Call | None] = contextvars.ContextVar("call", default=None)


def asking() -> Call | None:
    """The call of the plugin that asks the machine for something just now."""
    call = current.get()
    return call if call and call.is_caller() else None


def ask(_: Project, module: str, name: str, args: Any, kwargs: Any) -> Any:
    return getattr(importlib.import_module(module), name)(*args, **kwargs)


def inode_of(_: Project, path: str) -> tuple[str, int, int]:
    """Equal for runners that share a kernel and that folder, as containers may."""
    about = scratch.nearest_status(path)
    return pathlib.Path("/proc/sys/kernel/random/boot_id").read_text(), about.st_dev, about.st_ino


def own_address(original: Any, connection: Any) -> Any:
    if call := asking():
        call.end("asks for its machine's address")
    return original(connection)


def start_thread(original: Any, thread: Any) -> None:
    if call := asking():
        around(thread, "run", lambda run: (current.set(call), run()))
    original(thread)


class Watch:
    def __init__(self, home: Home, files: Files) -> None:
        self.home = home
        self.files = files
        self.environment = Environment(home)
        self.is_installed = False
        self.shared: dict[str, bool] = {}  # by folder
        self.needs: dict[tuple[str, str], str] = {}  # by a plugin's file and name

    def install(self) -> None:
        """At the first such plugin, since an audit hook slows all of Python a little."""
        self.is_installed = True
        for module, name in (*OF_PATHS, *OF_MACHINE, *OF_NAMES):
            original = getattr(module, name)
            around(module, name, functools.partial(self.look, module, name))
            inherit_abilities(getattr(module, name), original)
        # Before Python 3.11, it has the function that `os` had at first.
        around(pathlib.Path, "stat", lambda _, path, **options: os.stat(path, **options))
        for module in (builtins, io):
            around(module, "open", self.open)
        for name in ("load_cert_chain", "load_verify_locations"):
            around(ssl.SSLContext, name, self.load_certificates)
        around(socket.socket, "getsockname", own_address)
        around(threading.Thread, "start", start_thread)
        sys.addaudithook(self.audit)

    def outside(self, call: Call, path: Any, writes: bool = False) -> str:
        """The whole path, if the home runner may have another file there."""
        if not isinstance(path, (str, bytes, os.PathLike)):
            return ""
        path, shipped = os.path.abspath(os.fsdecode(path)), self.home.project.shipped_copy
        with setting(current, None):
            is_own = (
                is_below(path, ["/dev", "/proc/self", call.path, *filter(None, sys.path)])
                or "/ansible_collections/" in path
                or self.home.is_own(path, call.search_path)
                or scratch.is_on_network(path)
            )
            if is_own and not writes:
                self.home.project.looks.check(FILE, path)
        return "" if is_own and not (writes and shipped and is_below(path, [shipped])) else path

    def look(self, module: Any, name: str, original: Any, *args: Any, **kwargs: Any) -> Any:
        call, home = asking(), self.home
        if not call or kwargs.get("dir_fd") is not None:
            return original(*args, **kwargs)
        if args and (module, name) in OF_PATHS:
            path = self.outside(call, args[0])
            # Whoever resolves a path of the project looks at each folder above it.
            is_above = any(is_below(own, [path]) for own in (call.path, home.project.order.project))
            if not path or (is_above and name != "listdir"):
                return original(*args, **kwargs)
            args = home.there(path), *args[1:]
        return home.call(
            ask, module.__name__, name, args, kwargs, is_slow=(module, name) in OF_NAMES
        )

    def open(self, original: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        call = asking() if set(mode) <= set("rbt") else None
        if not (call and (path := self.outside(call, file))):
            return original(file, mode, *args, **kwargs)
        with setting(current, None):
            return original(self.copy_of(path), mode, *args, **kwargs)

    def load_certificates(self, original: Any, context: Any, *args: Any, **kwargs: Any) -> Any:
        if not (call := asking()):
            return original(context, *args, **kwargs)

        def copied(given: Any) -> Any:
            with setting(current, None):
                path = call and self.outside(call, given)
                return self.copy_of(path) if path else given

        named = {key: copied(kwargs[key]) for key in kwargs if key.endswith(("file", "path"))}
        return original(context, *map(copied, args[:2]), *args[2:], **{**kwargs, **named})

    def copy_of(self, path: str) -> str:
        if copy := self.files.reach(path, follows=True):
            return copy
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)

    def is_same(self, path: str) -> bool:
        with setting(current, None):
            folder = path if os.path.isdir(path) else os.path.dirname(path)
            if folder not in self.shared:
                there = self.home.call(inode_of, self.home.there(folder))
                self.shared[folder] = there == inode_of(self.home.project, folder)
        return self.shared[folder]

    def audit(self, event: str, args: Any) -> None:
        if event not in EVENTS or not (call := asking()):
            return
        if event in ("os.remove", "os.rmdir") and args[-1] != -1:
            return  # within a folder that it has opened
        if event in FILE_EVENTS:
            writes = args[2] & os.O_ACCMODE if event == "open" else event not in LISTINGS
            for given in args[: FILE_EVENTS[event]]:
                if (path := self.outside(call, given, bool(writes))) and not self.is_same(path):
                    call.end(f"{'writes' if writes else 'reads'} '{path}'")
        elif event in PROGRAMS:
            call.end("starts a program")
        elif not isinstance(args[1], tuple) or LOOPBACK.match(str(args[1][0])):
            call.end("connects to its own machine")

    def run(self, call: Call, work: Callable[[], Any]) -> Any:
        """Raises NeedsHome, and from then on at once: the plugin may be left half initialized."""
        if need := need_of(call.code) or self.needs.get((call.path, call.name)):
            raise NeedsHome(need)
        if not self.is_installed:
            self.install()
        try:
            with setting(current, call), self.environment.at_home(call.is_caller):
                return work()
        finally:
            if call.need:
                self.needs[call.path, call.name] = call.need
                raise NeedsHome(call.need) from None
