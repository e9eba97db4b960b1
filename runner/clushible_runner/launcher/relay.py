"""The launcher's event loop: it relays messages, renews the lease, and cleans up at the end.

The controller is on standard input and output, and this runner's processes on a Unix socket.
A line is a channel, a space and a JSON array. The channel is `-` for the launcher, `z` for the
zygote, `c` for the callbacks, or the number of an attempt. The launcher decodes only `-`, and
forwards the rest.

A local process names its channel in its first line. It may instead send `?`, to make one request
of the controller, or `!`, to send lines on the zygote's channel. Letters between runners have
channels of their own (post.py).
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

from .. import cache, processes, scratch
from ..wire import looks, messages, variables
from ..wire.lease import Lease, now
from ..wire.settings import Settings
from . import command, control_masters, post, project_cache
from .peer import Peer
from .probe import probe
from .project_reader import ProjectReader

# Back-pressure: local processes are not read while this much waits to go to the controller.
MAX_BACKLOG_BYTES = 1 << 20
# How long the lease may be overdue while no batch runs: the controller may be waiting for a lock.
IDLE_SECONDS = 6 * 3600
MAX_CACHED_REPLY_BYTES = 256 << 20
LOOKS = looks.CHANNEL.encode()
STDERR_TAIL_BYTES = 1 << 16


class Stop(Exception):
    """Ends the launcher. Its text, if any, goes to the controller as the reason."""


class Launcher:
    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.lease = Lease(directory)
        self.lease_seconds = 60.0
        self.lease.extend(now())
        self.next_heartbeat = float("inf")
        self.input, self.output = Peer(0), Peer(1)
        self.post = post.Post(self.output, self.start_service)
        self.is_basic = False
        self.peers: dict[int, Peer] = {}
        self.channels: dict[bytes, Peer] = {}
        self.undelivered: dict[bytes, bytearray] = {}  # for channels that have not connected yet
        self.requests: list[bytes] = []
        self.requesters: dict[bytes, list[Peer]] = {}
        self.replies: dict[bytes, bytes] = {}
        self.variables: list[str] = []
        self.ansible: subprocess.Popen[bytes] | None = None
        self.order: messages.Open | None = None
        self.settings: Settings | None = None
        self.reader: ProjectReader | None = None
        self.stderr_tail, self.stderr_descriptor = b"", -1
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(os.path.join(directory, "socket"))
        self.listener.listen(1024)

    def send(self, message: messages.Message, channel: bytes = b"-") -> None:
        line = messages.encode(message).encode(errors="replace")
        self.output.outgoing += channel + b" " + line + b"\n"

    def has_batches(self) -> bool:
        return any(channel.isdigit() for channel in self.channels)

    def start_service(self) -> bool:
        if not self.is_basic:
            self.on_controller_line(b"z " + messages.encode(messages.Serve()).encode())
        return not self.is_basic

    def on_controller_line(self, line: bytes) -> None:
        if line.startswith((b"q ", b"a ")):
            return self.post.receive(line)
        channel, _, body = line.partition(b" ")
        if channel in self.channels:
            self.channels[channel].outgoing += body + b"\n"
        elif channel != b"-":
            self.undelivered.setdefault(channel, bytearray()).extend(body + b"\n")
        else:
            message = messages.decode(body)
            if isinstance(message, messages.Open):
                self.open(message)
            elif isinstance(message, messages.Archive) and self.order:
                self.open(self.order, message.content or "")
            elif isinstance(message, messages.Beat):
                # Counted from when we sent it, so the lease ends before the controller drops us.
                self.lease.extend(message.sent + self.lease_seconds)
            elif isinstance(message, messages.Reply):
                self.reply(self.requests[message.id], json.dumps(message.value).encode())

    def open(self, order: messages.Open, archive: str = "") -> None:
        self.order, self.lease_seconds, self.next_heartbeat = order, order.lease, now()
        resources = probe()
        try:
            if order.shipment and not project_cache.use_copy(order, archive):
                return self.send(messages.Archive(None))
            given = order.arguments[1:]
            self.variables = variables.withhold(order.arguments, self.directory)
            self.settings = command.prepare(order, self.directory, scratch.log_directory())
            self.supervise(command.start_zygote(self.settings))
        except (command.Unusable, OSError) as error:
            raise Stop(str(error)) from None
        self.send(resources)
        self.reader = ProjectReader(order, [order.arguments[0], *given], self.directory)

    def supervise(self, ansible: subprocess.Popen[bytes]) -> None:
        assert ansible.stderr
        self.ansible, self.stderr_tail, self.stderr_descriptor = (
            ansible,
            b"",
            ansible.stderr.fileno(),
        )

    def request(self, peer: Peer, question: bytes) -> None:
        """Sends each distinct request to the controller once, and caches the reply."""
        if question.decode() == messages.encode(variables.QUESTION):
            peer.outgoing += json.dumps(self.variables).encode() + b"\n"
            return
        if question in self.replies:
            peer.outgoing += self.replies[question]
            return
        if question not in self.requesters:
            request = messages.Request(**json.loads(question)[1])
            request.id = len(self.requests)
            self.send(request)
            self.requests.append(question)
        self.requesters.setdefault(question, []).append(peer)

    def reply(self, question: bytes, answer: bytes) -> None:
        while self.replies and sum(map(len, self.replies.values())) > MAX_CACHED_REPLY_BYTES:
            del self.replies[next(iter(self.replies))]
        if not json.loads(question)[1]["key"].startswith(messages.ASKED_ONCE):
            self.replies[question] = answer + b"\n"
        for peer in self.requesters.pop(question, ()):
            peer.outgoing += answer + b"\n"

    def read_peer(self, peer: Peer) -> None:
        lines = peer.read_lines()
        if lines is None:
            os.close(self.peers.pop(peer.descriptor).descriptor)
            self.post.disconnect(peer)
            if self.channels.pop(peer.channel, None) and peer.channel != b"z":
                self.send(messages.Closed(), peer.channel)
            return
        for line in lines:
            if peer.channel == b"?":
                self.request(peer, line)
            elif peer.channel == b"!":
                self.output.outgoing += b"z " + line + b"\n"
            elif peer.channel == LOOKS and self.reader:
                self.reader.looks.put(line or b" ")
            elif peer.channel.startswith(post.CHANNELS):
                self.post.send(peer, line)
            elif peer.channel:
                self.output.outgoing += peer.channel + b" " + line + b"\n"
            else:
                peer.channel = line
                if line.startswith(post.CHANNELS):
                    self.post.connect(peer)
                elif line not in (b"?", b"!", LOOKS):
                    self.channels[line] = peer
                    peer.outgoing += self.undelivered.pop(line, b"")

    def read_stderr(self) -> None:
        data = os.read(self.stderr_descriptor, STDERR_TAIL_BYTES)
        self.stderr_tail = (self.stderr_tail + data)[-STDERR_TAIL_BYTES:]
        if not data:
            self.stderr_descriptor = -1

    def check_ansible(self) -> None:
        status = self.ansible.poll() if self.ansible else None
        if status is None or not self.settings:
            return
        processes.kill_descendants(os.getpid())
        while self.stderr_descriptor >= 0 and select.select([self.stderr_descriptor], [], [], 0)[0]:
            self.read_stderr()
        text = self.stderr_tail.decode(errors="replace").strip()
        if reason := command.basic_mode_reason(self.settings, text):
            self.is_basic = True
            return self.supervise(command.start_basic(self.settings, reason))
        if shipped := self.settings.order.shipment:
            text = text.replace(shipped["copy"], shipped["tops"][-1])
        if status > 0 and text:
            self.send(messages.Refusal(text, status))
        raise Stop(f"ansible-playbook {processes.describe_end(status)}")

    def send_what_was_read(self) -> None:
        while self.reader and self.reader.messages:
            self.send(self.reader.messages.popleft())

    def step(self) -> None:
        if self.lease.overdue() > (0 if self.has_batches() else IDLE_SECONDS):
            raise Stop("its lease ran out, since the controller did not answer in time")
        if now() >= self.next_heartbeat:
            self.send(messages.Beat(now()))
            self.next_heartbeat = now() + min(self.lease_seconds / 6, 5)
        self.check_ansible()
        self.send_what_was_read()

        wanted = {0: select.POLLIN, self.listener.fileno(): select.POLLIN}
        if self.stderr_descriptor >= 0:
            wanted[self.stderr_descriptor] = select.POLLIN
        readable = select.POLLIN if len(self.output.outgoing) < MAX_BACKLOG_BYTES else 0
        for peer in (self.output, *self.peers.values()):
            if peer.outgoing:
                peer.write()
            events = select.POLLOUT if peer.outgoing else 0
            events |= 0 if peer is self.output else readable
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
                self.on_controller_line(line)
        elif descriptor == self.listener.fileno():
            accepted = self.listener.accept()[0].detach()
            os.set_blocking(accepted, False)
            self.peers[accepted] = Peer(accepted)
        elif descriptor == self.stderr_descriptor:
            self.read_stderr()
        elif descriptor in self.peers:
            self.read_peer(self.peers[descriptor])

    def finish(self, reason: str) -> None:
        if reason or self.has_batches():
            processes.kill_descendants(os.getpid())
        else:
            # Spare the daemons that a local task started: end only Ansible and its ssh processes.
            if self.ansible:
                processes.send(-self.ansible.pid, signal.SIGKILL)
            spared = scratch.spared_pids(self.directory)
            processes.kill_descendants(
                os.getpid(), lambda p: p not in spared and processes.mentions(p, self.directory)
            )
            control_masters.stop(list(set(processes.descendants(os.getpid())) - spared))
        scratch.remove(self.directory)
        if reason:
            self.send(messages.Stopped(reason))
        elif self.reader:
            self.reader.finish()
            self.send_what_was_read()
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
        cache.attach(launcher.directory, scratch.log_directory(), files)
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
