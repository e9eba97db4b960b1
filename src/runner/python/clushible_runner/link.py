"""A process's line to the controller, through the launcher's socket."""

from __future__ import annotations

import json
import os
import socket
import threading
from typing import Any, Iterable, Iterator

encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


class Link:
    def __init__(self, directory: str, channel: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(os.path.join(directory, "socket"))
        self.lines = [channel]
        self.lock = threading.Lock()
        self.flush()

    def post(self, *message: Any) -> None:
        """Queues a message until the next flush."""
        self.lines.append(encode(message))

    def flush(self) -> None:
        with self.lock:
            count = len(self.lines)
            if count:
                text = "\n".join(self.lines[:count]) + "\n"
                del self.lines[:count]
                self.socket.sendall(text.encode(errors="replace"))

    def send(self, *message: Any) -> None:
        self.post(*message)
        self.flush()

    def messages(self) -> Iterator[Any]:
        """Ends when the launcher is gone. It holds no lock, so another thread may fork."""
        pieces: list[bytes] = []
        while True:
            try:
                data = self.socket.recv(1 << 18)
            except OSError:
                return
            if not data:
                return
            *ends, rest = data.split(b"\n")
            for end in ends:
                yield json.loads(b"".join([*pieces, end]))
                pieces = []
            pieces.append(rest)

    def abandon(self) -> None:
        """In a forked child, which must not hold the parent's line open."""
        descriptor = self.socket.detach()
        if descriptor >= 0:
            os.close(descriptor)


def request(directory: str, **question: Any) -> Any:
    """Asks the controller and waits; any process may. Equal questions get equal answers."""
    link = Link(directory, "?")
    with link.socket:
        link.lines.append(encode(question))
        link.flush()
        for answer in link.messages():
            return answer
    os._exit(1)


def to_ranges(numbers: Iterable[int]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for number in sorted(numbers):
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ranges


def from_ranges(ranges: list[list[int]]) -> list[int]:
    return [number for first, last in ranges for number in range(first, last + 1)]
