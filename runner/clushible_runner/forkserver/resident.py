"""A fork that stays for the next module, as long as its modules find nothing to do.

Most of a short module's time goes into the fork, its page faults and its imports. The runner asks
for this only with modules whose code is known to leave nothing behind but what `Habits` undoes.
After any other result the fork ends as every fork does, so a change never meets an old process.
"""

import atexit
import gc
import io
import json
import locale
import os
import re
import signal
import socket
import sys

from . import trial
from .channel import Channel, Gone, write_all
from .child import Child
from .modules import finish

if False:
    from typing import Any, Mapping, Optional, Tuple

    from .channel import Header
    from .modules import Modules

IDLE_SECONDS = 2  # then the node gets its memory back
# Modules say so before they act. Roles provoke it on purpose, for files that only some nodes have.
NO_FILE = r"(file \(.*\) is absent, cannot continue|(Destination|Path) .* does not exist !)\Z"


def is_calm(status, output, checks=False):
    # type: (Any, bytes, bool) -> bool
    """Whether the module has changed nothing, and has at most a missing file to report."""
    try:
        result = json.loads(output.decode("utf-8"))
        failed = (status or result.get("failed")) and not re.match(NO_FILE, result.get("msg"))
        remarks = ("warnings", "deprecations") + (() if checks else ("changed",))
        return not (failed or any(map(result.get, remarks)))
    except (ValueError, AttributeError, TypeError):
        return False


class Habits(object):
    """What those modules change in their process."""

    def __init__(self):
        # type: () -> None
        self.environment = dict(os.environ)
        self.locale = locale.setlocale(locale.LC_ALL)
        self.path = list(sys.path)
        self.hook = sys.excepthook
        self.place = self.where()

    def where(self):
        # type: () -> Any
        mask = os.umask(0o077)
        os.umask(mask)
        return mask, os.readlink("/proc/self/cwd"), len(os.listdir("/proc/self/task"))

    def restore(self):
        # type: () -> bool
        """False if the process cannot be made as it was."""
        if dict(os.environ) != self.environment:
            os.environ.clear()
            os.environ.update(self.environment)
        locale.setlocale(locale.LC_ALL, self.locale)
        sys.path[:], sys.excepthook = self.path, self.hook
        atexit._run_exitfuncs()
        gc.collect()
        getattr(gc, "freeze", int)()
        return bool(self.where() == self.place)


def captured(modules, header, arguments):
    # type: (Modules, Header, bytes) -> Tuple[Any, bytes]
    kept, real = io.BytesIO(), sys.stdout
    sys.stdout = text = io.TextIOWrapper(kept, real.encoding, real.errors)
    try:
        status = modules.call(header, arguments)
    finally:
        sys.stdout = real
    text.flush()
    return status, kept.getvalue()


def serve(modules, channel, answers):
    # type: (Modules, Channel, Mapping[str, trial.Answer]) -> int
    """In the fork. It replies to a module only if it stays; otherwise its exit is the reply."""
    trial.leave_out_imports()
    habits = Habits()
    while True:
        header, body = channel.receive()
        if header["op"] == "payload":
            modules.importer.add(header, body)
            continue
        modules.importer.current = modules.importer.payloads[header["payload"]]
        with trial.Trial(header, answers.get(header["name"])) as tried:
            status, output = captured(modules, header, body)
        stays = is_calm(status, output, header["checks"])
        stays = stays and modules.entry["forget"]() and habits.restore()
        if tried.answer and not (stays and tried.confirm()):
            channel.send("unsure", hopes=tried.hopes)
            return 0
        if not stays:
            os.close(channel.reader)
            write_all(1, output)
            return finish(status, header)
        channel.send("done", output, status=status or 0, notes=tried.notes)


class Resident(object):
    """The server's end."""

    def __init__(self, modules, header, answers):
        # type: (Modules, Header, Mapping[str, trial.Answer]) -> None
        self.setting = header["terminal"], header["environment"]
        self.socket, theirs = socket.socketpair()
        self.channel = Channel(self.socket.fileno(), self.socket.fileno())
        end = theirs.fileno()
        self.child = Child(
            lambda: serve(modules, Channel(end, end), answers), header["terminal"], end
        )
        theirs.close()

    def suits(self, header):
        # type: (Header) -> bool
        is_alike = self.setting == (header["terminal"], header["environment"])
        return is_alike and not self.child.has_ended()

    def tell(self, header, body):
        # type: (Header, bytes) -> None
        try:
            self.channel.forward(header, body)
        except Gone:
            pass  # its exit tells the rest

    def ask(self, header, arguments, runner):
        # type: (Header, bytes, Channel) -> Tuple[Optional[Header], bytes, bytes]
        """Its reply, or None if it has ended; and its outputs."""
        self.tell(header, arguments)
        output, errors = self.child.collect(runner, self.channel.reader)
        try:
            reply, result = self.channel.receive()
        except Gone:
            more = self.child.collect(runner)
            return None, output + more[0], errors + more[1]
        return reply, output + result, errors

    def close(self):
        # type: () -> None
        self.socket.close()
        if not self.child.has_ended():
            self.child.signal(signal.SIGKILL)  # between modules it has no work, and no children
            self.child.wait(1)
        self.child.close(list(self.child.open))
