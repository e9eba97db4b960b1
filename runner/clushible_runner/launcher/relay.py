"""The controller's end on a runner: relays lines, keeps the lease, and leaves nothing behind.

A line is a channel, a space and a JSON array. The channel is `-` for the launcher, `z` for the
zygote, or the number of an attempt. The launcher reads only its own and holds no policy.
A process here connects as `?` to ask the controller, or as `!` to speak for the zygote.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys

from .. import processes, scratch
from ..wire import messages
from ..wire.lease import Lease, now
from ..wire.settings import Settings
from . import command, masters, shipment
from .probe import probe
from .project_files import Watch
from .project_version import Lister

# Batches wait while this much has not reached the controller.
BACKLOG = 1 << 20
# Without batches the lease protects nothing, and the controller may be waiting for a lock.
IDLE_SECONDS = 6 * 3600
KEPT_REPLIES = 256 << 20
KEPT_ERRORS = 1 << 16


class Stop(Exception):
    """Ends the launcher; a message is the reason, for the controller."""


class Peer:
    """A descriptor with what has been read from it and what waits to be written."""

    def __init__(self, descriptor: int = -1) -> None:
        self.descriptor = descriptor
        self.channel = b""
        self.incoming = bytearray()
        self.outgoing = bytearray()

    def read_lines(self) -> list[bytes] | None:
        """The lines that are now whole, or None at the end."""
        try:
            data = os.read(self.descriptor, 1 << 18)
        except BlockingIOError:
            return []
        except OSError:
            return None
        if not data:
            return None
        self.incoming += data
        if b"\n" not in data:
            return []
        *lines, rest = bytes(self.incoming).split(b"\n")
        self.incoming = bytearray(rest)
        return lines

    def write(self) -> None:
        try:
            del self.outgoing[: os.write(self.descriptor, self.outgoing[: 1 << 18])]
        except BlockingIOError:
            pass
        except OSError:
            self.outgoing.clear()


class Launcher:
    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.lease = Lease(directory)
        self.lease_seconds = 60.0
        self.lease.extend(now())
        self.next_beat = float("inf")
        self.input, self.output = Peer(0), Peer(1)
        self.peers: dict[int, Peer] = {}
        self.channels: dict[bytes, Peer] = {}
        self.mail: dict[bytes, bytearray] = {}  # for channels that have not connected yet
        self.requests: list[bytes] = []
        self.askers: dict[bytes, list[Peer]] = {}
        self.replies: dict[bytes, bytes] = {}
        self.ansible: subprocess.Popen[bytes] | None = None
        self.order: messages.Open | None = None
        self.settings: Settings | None = None
        self.watch: Watch | None = None
        self.lister: Lister | None = None
        self.errors, self.errors_descriptor = b"", -1
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(os.path.join(directory, "socket"))
        self.listener.listen(1024)

    def tell(self, message: messages.Message, channel: bytes = b"-") -> None:
        line = messages.encode(message).encode(errors="replace")
        self.output.outgoing += channel + b" " + line + b"\n"

    def busy(self) -> bool:
        return any(channel != b"z" for channel in self.channels)

    def obey(self, line: bytes) -> None:
        channel, _, body = line.partition(b" ")
        if channel in self.channels:
            self.channels[channel].outgoing += body + b"\n"
        elif channel != b"-":
            self.mail.setdefault(channel, bytearray()).extend(body + b"\n")
        else:
            message = messages.decode(body)
            if isinstance(message, messages.Open):
                self.open(message)
            elif isinstance(message, messages.Archive) and self.order:
                self.open(self.order, message.content or "")
            elif isinstance(message, messages.Beat):
                # Counted from our own beat, so it ends before the controller gives us up.
                self.lease.extend(message.sent + self.lease_seconds)
            elif isinstance(message, messages.Reply):
                self.reply(self.requests[message.id], json.dumps(message.value).encode())

    def open(self, order: messages.Open, archive: str = "") -> None:
        self.order, self.lease_seconds, self.next_beat = order, order.lease, now()
        found = probe()
        try:
            if order.shipment and not shipment.receive(order, archive):
                return self.tell(messages.Archive(None))
            self.settings = command.prepare(order, self.directory, scratch.log_directory())
            self.adopt(command.start_zygote(self.settings))
        except (command.Unusable, OSError) as error:
            raise Stop(str(error)) from None
        self.tell(found)
        self.lister = Lister(order.arguments)
        self.watch = None if order.shipment else Watch(order.project, order.lists_files)

    def adopt(self, ansible: subprocess.Popen[bytes]) -> None:
        assert ansible.stderr
        self.ansible, self.errors, self.errors_descriptor = ansible, b"", ansible.stderr.fileno()

    def request(self, peer: Peer, question: bytes) -> None:
        """Asks the controller once, however many processes here want to know."""
        if question in self.replies:
            peer.outgoing += self.replies[question]
            return
        if question not in self.askers:
            request = messages.Request(**json.loads(question)[1])
            request.id = len(self.requests)
            self.tell(request)
            self.requests.append(question)
        self.askers.setdefault(question, []).append(peer)

    def reply(self, question: bytes, answer: bytes) -> None:
        while self.replies and sum(map(len, self.replies.values())) > KEPT_REPLIES:
            del self.replies[next(iter(self.replies))]
        if not json.loads(question)[1]["key"].startswith(messages.ASKED_ONCE):
            self.replies[question] = answer + b"\n"
        for peer in self.askers.pop(question, ()):
            peer.outgoing += answer + b"\n"

    def hear(self, peer: Peer) -> None:
        lines = peer.read_lines()
        if lines is None:
            os.close(self.peers.pop(peer.descriptor).descriptor)
            if self.channels.pop(peer.channel, None) and peer.channel != b"z":
                self.tell(messages.Closed(), peer.channel)
            return
        for line in lines:
            if peer.channel == b"?":
                self.request(peer, line)
            elif peer.channel == b"!":
                self.output.outgoing += b"z " + line + b"\n"
            elif peer.channel:
                self.output.outgoing += peer.channel + b" " + line + b"\n"
            else:
                peer.channel = line
                if line not in (b"?", b"!"):
                    self.channels[line] = peer
                    peer.outgoing += self.mail.pop(line, b"")

    def read_errors(self) -> None:
        data = os.read(self.errors_descriptor, KEPT_ERRORS)
        self.errors = (self.errors + data)[-KEPT_ERRORS:]
        if not data:
            self.errors_descriptor = -1

    def check_ansible(self) -> None:
        status = self.ansible.poll() if self.ansible else None
        if status is None or not self.settings:
            return
        processes.kill_descendants(os.getpid())
        while self.errors_descriptor >= 0 and select.select([self.errors_descriptor], [], [], 0)[0]:
            self.read_errors()
        text = self.errors.decode(errors="replace").strip()
        if reason := command.why_basic(self.settings, text):
            return self.adopt(command.start_basic(self.settings, reason))
        if shipped := self.settings.order.shipment:
            text = text.replace(shipped["copy"], shipped["tops"][-1])
        if status > 0 and text:
            self.tell(messages.Refusal(text))
        raise Stop(f"ansible-playbook {processes.describe_end(status)}")

    def step(self) -> None:
        if self.lease.overdue() > (0 if self.busy() else IDLE_SECONDS):
            raise Stop("its lease ran out, since the controller did not answer in time")
        if now() >= self.next_beat:
            self.tell(messages.Beat(now()))
            self.next_beat = now() + min(self.lease_seconds / 6, 5)
        self.check_ansible()
        if self.lister and not self.lister.is_alive():
            self.tell(messages.ProjectListed(self.lister.listing))
            self.lister = None

        wanted = {0: select.POLLIN, self.listener.fileno(): select.POLLIN}
        if self.errors_descriptor >= 0:
            wanted[self.errors_descriptor] = select.POLLIN
        listening = select.POLLIN if len(self.output.outgoing) < BACKLOG else 0
        for peer in (self.output, *self.peers.values()):
            if peer.outgoing:
                peer.write()
            events = select.POLLOUT if peer.outgoing else 0
            events |= 0 if peer is self.output else listening
            if events:
                wanted[peer.descriptor] = events
        poll = select.poll()
        for descriptor, events in wanted.items():
            poll.register(descriptor, events)
        for descriptor, events in poll.poll(min(250, self.lease_seconds * 100)):
            if events != select.POLLOUT:
                self.read(descriptor)

    def read(self, descriptor: int) -> None:
        if descriptor == 0:
            lines = self.input.read_lines()
            if lines is None:
                raise Stop()
            for line in lines:
                self.obey(line)
        elif descriptor == self.listener.fileno():
            accepted = self.listener.accept()[0].detach()
            os.set_blocking(accepted, False)
            self.peers[accepted] = Peer(accepted)
        elif descriptor == self.errors_descriptor:
            self.read_errors()
        elif descriptor in self.peers:
            self.hear(self.peers[descriptor])

    def finish(self, reason: str) -> None:
        if reason or self.busy():
            processes.kill_descendants(os.getpid())
        else:
            # What a finished playbook started here on purpose stays; Ansible and its ssh go.
            if self.ansible:
                processes.send(-self.ansible.pid, signal.SIGKILL)
            processes.kill_descendants(os.getpid(), lambda p: processes.mentions(p, self.directory))
            masters.dismiss(processes.descendants(os.getpid()))
        scratch.remove(self.directory)
        if reason:
            self.tell(messages.Stopped(reason))
        elif self.watch:
            self.tell(self.watch.finish())
        while self.output.outgoing and select.select([], [1], [], 2)[1]:
            self.output.write()


def main(files: dict[str, str]) -> None:
    stopping = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)

    def stop(number: int, _: object) -> None:
        raise Stop(f"its launcher got signal {number}")

    processes.adopt_orphans()
    os.set_blocking(1, False)
    try:
        launcher = Launcher(scratch.create(files))
    except OSError as error:
        sys.exit(f"cannot make a temporary directory: {error}")
    reason = "its launcher failed"
    try:
        for number in stopping:
            signal.signal(number, stop)
        while True:
            launcher.step()
    except (Stop, messages.ProtocolError) as error:
        reason = str(error)
    finally:
        for number in stopping:
            signal.signal(number, signal.SIG_IGN)
        with contextlib.suppress(OSError):
            launcher.finish(reason)
