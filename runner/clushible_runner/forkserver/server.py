"""Answers the runner's requests, one at a time.

Each ends with `done`, or with `declined` if nothing was started. The runner sends `ping` while it
waits. A request with `helper` is for that one of this node's further servers.
"""

import collections
import os
import signal
import sys

from . import child, helpers
from .channel import Channel, Gone, frame, readable, write_all
from .freshness import Freshness
from .modules import Modules, native

if False:
    from typing import Any, Callable, Optional, Tuple

    from .channel import Header

IDLE_SECONDS = 150  # the runner closes an idle connection long before
MOST_HELPERS = 6
PIECE_BYTES = 1 << 18
LOGIN_VARIABLES = ("HOME", "LOGNAME", "SHELL", "SSH_CLIENT", "USER")


class Declined(Exception):
    """Its argument says what is lacking, or why this server is out of date."""


class Server(object):
    def __init__(self, channel, program):
        # type: (Channel, bytes) -> None
        self.channel = channel
        self.program = program
        self.freshness = Freshness()
        self.modules = Modules()
        self.helpers = collections.OrderedDict()  # type: Any
        self.login = None  # type: Optional[Tuple[int, bytes, bytes]]

    def serve(self):
        # type: () -> None
        try:
            while True:
                header, body = self.channel.receive(IDLE_SECONDS)
                if header["op"] in ("ping", "input", "give up"):
                    self.channel.send("pong")  # they arrived just after their request ended
                    continue
                try:
                    self.answer(header, body)
                except Declined as declined:
                    self.channel.send("declined", **declined.args[0])
        finally:
            for helper in self.helpers.values():
                helper.close()

    def answer(self, header, body):
        # type: (Header, bytes) -> None
        handle = self.relay if header.get("helper") else getattr(self, header["op"])
        why = header["op"] == "module" and self.freshness.why_stale()
        why = why or (header.pop("probe", False) and self.probe_login(header))
        if why:
            raise Declined({"stale": why})
        directory = header.pop("directory", None)
        if directory:
            make_directory(directory)
        try:
            handle(header, body)
        finally:
            if directory:
                remove_directory(directory)

    def probe_login(self, header):
        # type: (Header) -> str
        """Runs the login scripts, which may read any file, and compares with their first run."""
        variables = dict((name, os.environ[name]) for name in LOGIN_VARIABLES if name in os.environ)
        variables["PATH"] = "/usr/bin:/bin"
        words = [variables.get("SHELL", "/bin/sh"), "-c", "env; umask; ulimit -a"]
        seen = child.run(
            lambda: child.execute(words, variables), None, self.channel, header["patience"]
        )
        self.login = self.login or seen
        return "" if seen == self.login else "the login scripts give something else"

    def relay(self, header, body):
        # type: (Header, bytes) -> None
        key = header.pop("helper")
        if key not in self.helpers:
            raise Declined({"lacks": "helper"})
        helper = self.helpers[key] = self.helpers.pop(key)
        theirs, ours, patience = helper.channel, self.channel, header["patience"]
        if readable([theirs.reader], 0) and not self.is_alive(helper):
            self.helpers.pop(key).close()
            raise Declined({"lacks": "helper"})
        theirs.forward(header, body)
        while True:
            ready = readable([theirs.reader, ours.reader], patience)
            if not ready:
                raise Gone()
            if ours.reader in ready:
                theirs.forward(*ours.receive(patience))
            if theirs.reader in ready:
                reply, body = theirs.receive(patience)
                if reply.get("stale"):
                    self.helpers.pop(key).close()
                    raise Declined({"lacks": "helper"})
                ours.forward(reply, body)
                if reply["op"] != "pong":
                    return

    def is_alive(self, helper):
        # type: (helpers.Helper) -> bool
        try:
            while readable([helper.channel.reader], 0):
                helper.channel.receive(1)
        except Gone:
            return False
        return True

    def finish(self, work, header):
        # type: (Callable[[], int], Header) -> None
        status, output, errors = child.run(
            work, header["terminal"], self.channel, header["patience"]
        )
        self.channel.send("done", output + errors, status=status, size=len(output))

    # The requests

    def check(self, *_):
        # type: (Any) -> None
        self.channel.send("done")

    def helper(self, header, _):
        # type: (Header, bytes) -> None
        while len(self.helpers) >= MOST_HELPERS:
            self.helpers.popitem(last=False)[1].close()
        helper = helpers.start(header, self.program, self.channel)
        if not helper:
            raise Declined({"reason": "its become command or its Python did not start"})
        self.helpers[header["key"]] = helper
        self.channel.send("done")

    def payload(self, header, body):
        # type: (Header, bytes) -> None
        try:
            self.modules.add(header, body)
        except (Exception, SystemExit) as error:
            raise Declined({"reason": "Ansible's own code does not load there: %r" % (error,)})
        self.channel.send("done")

    def module(self, header, arguments):
        # type: (Header, bytes) -> None
        if header["payload"] not in self.modules.payloads:
            raise Declined({"lacks": "payload", "has": list(self.modules.known), "magic": magic()})
        self.modules.choose(header["payload"])
        self.finish(lambda: self.modules.run(header, arguments), header)

    def command(self, header, text):
        # type: (Header, Any) -> None
        self.finish(lambda: child.execute(["/bin/sh", "-c", text]), header)

    def put(self, header, _):
        # type: (Header, bytes) -> None
        """The pieces follow, and an empty one ends them. They are all read, even after an error."""
        problem, descriptor = None, -1  # type: Tuple[Any, int]
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        while True:
            piece = self.channel.receive(header["patience"])[1]
            try:
                if descriptor < 0:
                    descriptor = os.open(header["path"].encode("utf-8"), flags, header["mode"])
                write_all(descriptor, b"" if problem else piece)
            except OSError as error:
                problem = error
            if not piece:
                break
        if descriptor >= 0:
            os.close(descriptor)
        if problem:
            raise Declined({"reason": str(problem)})
        self.channel.send("done")

    def fetch(self, header, _):
        # type: (Header, bytes) -> None
        try:
            with open(header["path"].encode("utf-8"), "rb") as file:
                self.channel.send("output", mode=os.fstat(file.fileno()).st_mode)
                for piece in iter(lambda: file.read(PIECE_BYTES), b""):
                    self.channel.send("output", piece)
        except (IOError, OSError) as error:
            raise Declined({"reason": str(error)})
        self.channel.send("done")


def magic():
    # type: () -> str
    """Equal on Pythons that can run each other's bytecode."""
    if sys.version_info[0] < 3 or sys.flags.optimize:
        return ""
    import importlib.util

    return importlib.util.MAGIC_NUMBER.hex()


def boot_id():
    # type: () -> str
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read()
    except (IOError, OSError):
        return ""


def make_directory(path):
    # type: (str) -> None
    mask = os.umask(0o077)
    try:
        os.makedirs(native(path))
    except OSError as error:
        raise Declined({"reason": "it cannot make its temporary directory: %s" % error})
    finally:
        os.umask(mask)


def remove_directory(path):
    # type: (str) -> None
    try:
        os.rmdir(native(path))
    except OSError:
        import shutil

        shutil.rmtree(native(path), True)


def leave(*_):
    # type: (Any) -> None
    raise Gone()


def main(program, connection, greeting):
    # type: (bytes, Any, bytes) -> None
    """A helper has a connection. The first server has standard input and output."""
    if connection:  # its terminal closes if the first server is killed, and its child must end too
        signal.signal(signal.SIGHUP, leave)
    ends = [connection.fileno()] * 2 if connection else [os.dup(0), os.dup(1)]
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nothing, descriptor)
    server = Server(Channel(ends[0], ends[1]), program)
    hello = {"op": "done", "home": os.path.expanduser("~"), "boot": boot_id()}
    write_all(ends[1], greeting + frame(hello))
    try:
        server.serve()
    except Gone:
        os._exit(0)
