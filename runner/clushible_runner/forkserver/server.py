"""Answers the runner's requests, one at a time.

Each ends with `done`, or with `declined` if nothing was started. The runner sends `ping` while it
waits, which needs no answer. A request with `helper` is for that one of the further servers.
"""

import collections
import functools
import os
import re
import signal
import sys

from . import child, helpers, lock, mounts, processes, resident, sharing
from .channel import Channel, Gone, frame, readable, write_all
from .freshness import Freshness
from .modules import Modules
from .payloads import native
from .shortcuts import Shortcuts

if False:
    from typing import Any, Dict, Tuple

    from .channel import Header

IDLE_SECONDS = 150  # the runner closes an idle connection long before
MOST_HELPERS = 6
PIECE_BYTES = 1 << 18
CHANGED_OR_FAILED = re.compile(b'"(changed|failed)": ?true')


class Declined(Exception):
    """Its argument says what is lacking, or why this server is out of date."""


class Server(object):
    def __init__(self, channel, program, login):
        # type: (Channel, bytes, Dict[bytes, bytes]) -> None
        self.channel = channel
        self.program = program
        self.login = login
        self.freshness = Freshness()
        self.modules = Modules()
        self.shortcuts = Shortcuts(self.modules, channel)
        self.helpers = collections.OrderedDict()  # type: Any
        self.lease = IDLE_SECONDS  # once idle for this long, it leaves the lock to another attempt
        self.is_held = False  # a command of this attempt is running beside the server
        # Only the first server keeps these, for all. Its own key is empty.
        self.changes = None  # type: Any  # the runner's count of those that it knows of
        self.is_untouched = True
        self.probed = set()  # type: Any  # the servers that a probe has confirmed since a change

    def serve(self):
        # type: () -> None
        try:
            while True:
                silence = self.await_request()
                header, body = self.channel.receive()
                try:
                    # It may have been held up past its runner's lease. If not, it comes again.
                    if header["op"] == "module" and self.login and silence > self.lease / 2.0:
                        raise Declined({"lacks": "lease"})
                    if header["op"] not in ("ping", "input", "give up"):  # those came too late
                        self.answer(header, body)
                except Declined as declined:
                    self.channel.send("declined", **declined.args[0])
        finally:
            self.shortcuts.dismiss()
            for helper in self.helpers.values():
                helper.close()

    def await_request(self):
        # type: () -> float
        """Gives the seconds that it took."""
        since = os.times()[4]  # not the clock, which a task may set
        if self.shortcuts.resident and not self.channel.wait([], resident.IDLE_SECONDS):
            self.shortcuts.dismiss()
        while not self.channel.wait([], IDLE_SECONDS):
            limit = self.lease if self.channel.is_wanted else IDLE_SECONDS - 1
            if os.times()[4] - since >= limit and not self.is_held:
                raise Gone()
        return os.times()[4] - since

    def answer(self, header, body):
        # type: (Header, bytes) -> None
        key, directory = header.pop("helper", ""), header.pop("directory", None)
        if "changes" in header:
            self.count_changes(header.pop("changes"))
        if key:
            self.find_helper(key)
        if header["op"] == "module" and not (self.is_untouched or key in self.probed):
            raise Declined({"lacks": "probe"})
        if directory:
            make_directory(directory)
        reply = {}  # type: Header
        handle = functools.partial(self.relay, key) if key else getattr(self, header["op"])
        try:
            reply, body = handle(header, body) or (reply, b"")
        finally:
            if directory:
                remove_directory(directory)
        if header["op"] == "compare":
            self.probed.add(key)
        if reply.get("may_have_changed") and self.login:
            self.doubt()
            reply["needs_login"] = processes.logout_would_kill()
        self.channel.forward(dict(reply, op="done"), body)

    def doubt(self):
        # type: () -> None
        self.is_untouched, self.probed = False, set()
        mounts.seen.clear()

    def count_changes(self, count):
        # type: (int) -> None
        if self.changes not in (None, count):
            self.doubt()
        self.changes = count

    def find_helper(self, key):
        # type: (str) -> None
        try:
            helper = self.helpers[key] = self.helpers.pop(key)
            while readable([helper.channel.reader], 0):
                helper.channel.receive()
        except (KeyError, Gone):
            if key in self.helpers:
                self.helpers.pop(key).close()
            raise Declined({"lacks": "helper"})

    def relay(self, key, header, body):
        # type: (str, Header, bytes) -> Tuple[Header, bytes]
        theirs, ours = self.helpers[key].channel, self.channel
        theirs.forward(header, body)
        while True:
            ready = ours.wait([theirs.reader])
            if ours.reader in ready:
                message = ours.receive()
                if theirs.reader not in ready:
                    theirs.forward(*message)
            if theirs.reader in ready:
                reply, body = theirs.receive()
                op = reply.pop("op")
                if op == "declined":
                    raise Declined(dict((str(name), reply[name]) for name in reply))
                if op == "done":
                    return reply, body
                ours.send(op, body)

    # The requests. Each returns its reply, if that has anything to say.

    def check(self, *_):
        # type: (Any) -> None
        pass

    def lock(self, header, _):
        # type: (Header, bytes) -> None
        self.lease = header["lease"]
        if header["name"]:
            name, attempt = header["name"].encode("ascii"), header["attempt"].encode("ascii")
            lock.take(name, attempt, self.channel)

    def hold(self, *_):
        # type: (Any) -> None
        self.is_held = True

    def resume(self, *_):
        # type: (Any) -> Tuple[Header, bytes]
        self.is_held = False
        return {"may_have_changed": True}, b""

    def compare(self, header, _):
        # type: (Header, bytes) -> None
        self.shortcuts.dismiss()  # it may remember what a task has changed since
        why = self.freshness.why_stale(header["view"])
        if why:
            raise Declined({"stale": why})

    def helper(self, header, _):
        # type: (Header, bytes) -> Tuple[Header, bytes]
        while len(self.helpers) >= MOST_HELPERS:
            self.helpers.popitem(last=False)[1].close()
        helper = helpers.start(header, self.program, self.login, self.channel)
        if not helper:
            raise Declined({"reason": "its become command or its Python did not start"})
        self.helpers[header["key"]] = helper
        if "" in self.probed:
            self.probed.add(header["key"])
        return {"is_guest": helper.is_guest}, b""

    def dismiss(self, *_):
        # type: (Any) -> None
        for key in [key for key in self.helpers if self.helpers[key].is_guest]:
            self.helpers.pop(key).close()

    def payload(self, header, body):
        # type: (Header, bytes) -> None
        is_first = not self.modules.entry
        try:
            self.modules.add(header, body)
        except (Exception, SystemExit) as error:
            raise Declined({"reason": "Ansible's own code does not load there: %r" % (error,)})
        if is_first:
            self.freshness.learn()
        if self.shortcuts.resident:
            self.shortcuts.resident.tell(header, body)

    def module(self, header, arguments):
        # type: (Header, bytes) -> Tuple[Header, bytes]
        if header["environment"] and not is_this_python(header["interpreter"]):
            raise Declined({"lacks": "environment"})
        importer = self.modules.importer
        if header["payload"] not in importer.payloads:
            raise Declined({"lacks": "payload", "has": list(importer.known), "magic": magic()})
        mount = sharing.mount_without_export(header["files"])
        if mount:
            raise Declined({"mount": mount})
        status, output, errors, shortcut = self.shortcuts.run(header, arguments)
        mount = sharing.mount_without_export(header["files"])  # it may have set off an automount
        reply = {"status": status, "size": len(output), "shortcut": shortcut, "mount": mount}
        says_so = not shortcut and (status or CHANGED_OR_FAILED.search(output + errors))
        return dict(reply, may_have_changed=bool(says_so) and not header["checks"]), output + errors

    def command(self, header, text):
        # type: (Header, bytes) -> Tuple[Header, bytes]
        status, output, errors = child.run(
            lambda: child.execute(text, self.login), header["terminal"], self.channel
        )
        return {"status": status, "size": len(output)}, output + errors

    def private(self, header, _):
        # type: (Header, bytes) -> Tuple[Header, bytes]
        return {"answers": sharing.private_among(header["tasks"])}, b""

    def put(self, header, _):
        # type: (Header, bytes) -> None
        """The pieces follow, and an empty one ends them. They are all read, even after an error."""
        problem, descriptor = None, -1  # type: Tuple[Any, int]
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        while True:
            piece = self.channel.receive()[1]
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

    def fetch(self, header, _):
        # type: (Header, bytes) -> None
        try:
            with open(header["path"].encode("utf-8"), "rb") as file:
                self.channel.send("output", mode=os.fstat(file.fileno()).st_mode)
                for piece in iter(lambda: file.read(PIECE_BYTES), b""):
                    self.channel.send("output", piece)
        except (IOError, OSError) as error:
            raise Declined({"reason": str(error)})


def is_this_python(interpreter):
    # type: (str) -> bool
    """False for a wrapper, which may go by any variable in choosing a Python."""
    path = native(interpreter)
    return os.path.isabs(path) and os.path.exists(path) and os.path.samefile(path, "/proc/self/exe")


def magic():
    # type: () -> str
    """Equal on Pythons that can run each other's bytecode."""
    if sys.version_info[0] < 3 or sys.flags.optimize:
        return ""
    import importlib.util

    return importlib.util.MAGIC_NUMBER.hex()


def environment_of(pid):
    # type: (str) -> Dict[bytes, bytes]
    entries = processes.read("/proc/%s/environ" % pid).split(b"\0")
    return dict(entry.partition(b"=")[::2] for entry in entries if entry.find(b"=") > 0)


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
    login = {} if connection else environment_of(sys.argv[1])  # the shell that started us
    if not (connection or login):
        sys.exit("the fork server needs Linux's /proc")
    server = Server(Channel(ends[0], ends[1]), program, login)
    hello = {
        "op": "done",
        "user": os.getuid(),
        "home": os.path.expanduser("~"),
        "boot": processes.read("/proc/sys/kernel/random/boot_id").decode("ascii"),
        "port": os.environ.get("SSH_CONNECTION", "").rpartition(" ")[2],
    }
    write_all(ends[1], greeting + frame(hello))
    try:
        server.serve()
    except Gone:
        os._exit(0)
