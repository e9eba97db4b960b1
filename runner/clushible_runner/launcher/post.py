"""Takes letters between this runner's processes and the controller; see wire/letters.py."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
from typing import Callable

from ..wire.letters import ANSWERER, ASKER, MORE, SERVICE, keep_freed_memory
from ..wire.link import BUFFER_BYTES
from .peer import Peer

CHANNELS = tuple(name.encode() for name in (ASKER, SERVICE, ANSWERER))
GONE = b"*"  # from the controller, in place of a question's number
LONGEST_HEAD = 64
F_SETPIPE_SZ = 1031  # which fcntl has from Python 3.10


class Post:
    def __init__(self, output: Peer, start_service: Callable[[], bool]) -> None:
        """`start_service` is false on a runner that can have none."""
        self.output = output
        self.start_service = start_service
        self.numbers = itertools.count()
        self.askers: dict[bytes, Peer] = {}  # by address: the runner's and the question's number
        self.addresses: dict[Peer, bytes] = {}
        self.service = Peer()  # holds letters until the real one has connected
        self.is_served: bool | None = None
        for descriptor in (0, output.descriptor):
            with contextlib.suppress(OSError):  # it may be a socket
                fcntl.fcntl(descriptor, F_SETPIPE_SZ, BUFFER_BYTES)

    def connect(self, peer: Peer) -> None:
        keep_freed_memory()
        if peer.channel == SERVICE.encode():
            peer.outgoing += self.service.outgoing
            self.service = peer
        elif peer.channel != ANSWERER.encode():
            address = b"%s %d " % (peer.channel[1:], next(self.numbers))
            self.askers[address], self.addresses[peer] = peer, address

    def disconnect(self, peer: Peer) -> None:
        if peer is self.service:
            self.is_served = False
        elif self.askers.pop(address := self.addresses.pop(peer, b""), None):
            self.output.put(b"q ", address)

    def send(self, peer: Peer, line: bytes) -> None:
        self.output.put(b"q " + self.addresses[peer] if peer in self.addresses else b"a ", line)

    def receive(self, line: bytes) -> None:
        kind, runner, number = line[:LONGEST_HEAD].split(b" ")[:3]
        address = b"%s %s " % (runner, number)
        body = memoryview(line)[len(b"a " + address) :]
        if number == GONE:
            self.service.put(address)
            for lost in [key for key in self.askers if key.startswith(runner + b" ")]:
                self.askers.pop(lost).put()
        elif kind == b"a":
            is_open = body[:1] == MORE
            if asker := self.askers.get(address) if is_open else self.askers.pop(address, None):
                asker.put(body)
        else:
            if self.is_served is None:
                self.is_served = self.start_service()
            if self.is_served:
                self.service.put(address, body)
            else:
                self.output.put(b"a ", address)
