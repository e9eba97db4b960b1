"""A pipe for each worker, in place of the one queue that Ansible's workers share.

The end of a pipe shows that its worker has died, and one that dies in the middle of a message
blocks no other. One thread reads them all.
"""

from __future__ import annotations

import collections
import contextlib
import os
import selectors
import struct
import threading
from typing import Any, Callable, Iterator

LENGTH = struct.Struct("!Q")


class Pipe:
    def __init__(self, descriptor: int, owner: Any) -> None:
        self.descriptor = descriptor
        self.owner = owner
        self.received = bytearray()
        self.is_muted = False  # its further messages are dropped, but its end is still seen

    def messages(self) -> Iterator[bytes]:
        while len(self.received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self.received)[0]
            if len(self.received) < end:
                return
            yield bytes(self.received[LENGTH.size : end])
            del self.received[:end]


class Pipes:
    def __init__(self, on_end: Callable[[Any], None]) -> None:
        self.on_end = on_end  # called by the reader, after the owner's last message
        self.selector = selectors.DefaultSelector()
        self.bell = os.pipe()
        self.selector.register(self.bell[0], selectors.EVENT_READ)
        self.ready: collections.deque[tuple[Pipe | None, bytes | None]] = collections.deque()
        self.source: Pipe | None = None  # of the message that was received last
        self.reader_process = os.getpid()
        self.writer, self.writing = -1, threading.Lock()

    @contextlib.contextmanager
    def forking(self, owner: Any) -> Iterator[Pipe]:
        """A process that is forked within this sends through a pipe of its own."""
        reader, self.writer = os.pipe()
        pipe = Pipe(reader, owner)
        try:
            yield pipe
        except BaseException:
            os.close(reader)
            raise
        finally:
            os.close(self.writer)
        self.selector.register(reader, selectors.EVENT_READ, pipe)

    def ring(self, pipe: Pipe | None, message: bytes | None) -> None:
        self.ready.append((pipe, message))
        os.write(self.bell[1], b".")

    def abandon(self, pipe: Pipe) -> None:
        """Ends it without waiting for its worker, which may be stuck in the kernel."""
        self.ring(pipe, None)

    def send(self, message: bytes) -> None:
        if os.getpid() == self.reader_process:
            return self.ring(None, message)
        with self.writing, open(self.writer, "wb", closefd=False) as file:
            file.write(LENGTH.pack(len(message)) + message)

    def read(self) -> None:
        for key, _ in self.selector.select():
            data, pipe = os.read(key.fd, 1 << 18), key.data
            if pipe:
                pipe.received += data
                self.ready.extend((pipe, item) for item in (pipe.messages() if data else [None]))

    def receive(self) -> bytes:
        while True:
            while not self.ready:
                self.read()
            pipe, message = self.ready.popleft()
            if pipe and (pipe.descriptor < 0 or (pipe.is_muted and message is not None)):
                continue
            if message is not None:
                self.source = pipe
                return message
            assert pipe
            self.selector.unregister(pipe.descriptor)
            os.close(pipe.descriptor)
            pipe.descriptor = -1
            owner, pipe.owner = pipe.owner, None  # a cycle would keep its descriptors open
            self.on_end(owner)
