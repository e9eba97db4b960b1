"""Questions and answers between runners, as bytes that the controller forwards unread.

A letter is one or more counted lines, each with a flag that says whether more follow. On the
controller's connection a line is `q` or `a`, the other runner's number, the question's number and
that body. An empty body withdraws a question, or says that no answer will come.
"""

from __future__ import annotations

import functools
import socket

from .link import Link, counted_line, read_lines

ASKER, SERVICE, ANSWERER = "Q", "S", "A"  # the channels of a runner's own processes
MORE, LAST = b"+", b"."
LONGEST_LINE = 2 << 20


@functools.lru_cache(maxsize=None)
def keep_freed_memory() -> None:
    """Or each large letter would fault in new pages: glibc keeps twice the largest freed block."""
    bytes(8 * LONGEST_LINE)


def joined(bodies: list[bytes]) -> bytes:
    return b"".join(memoryview(body)[1:] for body in bodies)


def send(line: socket.socket, letter: bytes, address: bytes = b"") -> None:
    keep_freed_memory()
    for start in range(0, len(letter), LONGEST_LINE):
        end = start + LONGEST_LINE
        flag = MORE if end < len(letter) else LAST
        line.sendall(b"".join(counted_line(address, flag, memoryview(letter)[start:end])))


def ask(directory: str, runner: int, letter: bytes) -> bytes | None:
    """None if that runner is not there, or is lost before it has answered."""
    bodies = []
    with Link(directory, f"{ASKER}{runner}").socket as line:
        send(line, letter)
        for body in read_lines(line):
            if not body:
                break
            bodies.append(body)
            if body.startswith(LAST):
                return joined(bodies)
    return None
