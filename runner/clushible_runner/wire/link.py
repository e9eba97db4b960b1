"""A process's line to the controller, through the launcher's socket."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
from typing import Any, Callable, Iterator

from .messages import Message, Request, decode, encode

READ_BYTES = 1 << 18
BUFFER_BYTES = 1 << 20  # of a pipe or socket, so that a piece of a file passes in one write


class Lines:
    """Puts lines together. After a line `#N`, the next one's first N bytes may include newlines."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []
        self.counted = 0

    def feed(self, data: bytes) -> list[bytes]:
        lines, start = [], 0
        while (end := data.find(b"\n", start + self.counted)) >= 0:
            line = b"".join([*self.pieces, data[start:end]])
            self.pieces, self.counted, start = [], 0, end + 1
            if line.startswith(b"#") and line[1:].isdigit():
                self.counted = int(line[1:])
            else:
                lines.append(line)
        self.pieces.append(data[start:])
        self.counted = max(0, self.counted - len(self.pieces[-1]))
        return lines


def counted_line(*parts: bytes | memoryview) -> list[bytes | memoryview]:
    return [b"#%d\n" % sum(map(len, parts)), *parts, b"\n"]


def read_lines(source: socket.socket) -> Iterator[bytes]:
    """Until the other end is gone. It holds no lock, so another thread may fork."""
    lines = Lines()
    with contextlib.suppress(OSError):
        while data := source.recv(READ_BYTES):
            yield from lines.feed(data)


class Link:
    def __init__(self, directory: str, channel: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(os.path.join(directory, "socket"))
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
        self.lines = [channel]
        self.lock = threading.Lock()
        self.take_first: Callable[[], list[str]] = list  # lines that go before the queued ones
        self.flush()

    def post(self, message: Message) -> None:
        """Queues a message until the next flush."""
        self.lines.append(encode(message))

    def flush(self) -> None:
        with self.lock:
            count = len(self.lines)
            if lines := [*self.take_first(), *self.lines[:count]]:
                del self.lines[:count]
                self.socket.sendall("\n".join([*lines, ""]).encode(errors="replace"))

    def send(self, message: Message) -> None:
        self.post(message)
        self.flush()

    def messages(self) -> Iterator[Message]:
        return map(decode, read_lines(self.socket))

    def abandon(self) -> None:
        """In a forked child, which must not hold the parent's line open."""
        descriptor = self.socket.detach()
        if descriptor >= 0:
            os.close(descriptor)


def request(directory: str, question: Request) -> Any:
    """Asks the controller and waits; any process may. Equal questions get equal answers."""
    link = Link(directory, "?")
    with link.socket:
        link.send(question)
        for answer in read_lines(link.socket):
            return json.loads(answer)
    os._exit(1)
