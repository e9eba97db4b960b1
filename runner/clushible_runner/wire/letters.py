"""Questions and answers between runners, as bytes that the controller forwards unread.

A letter is one or more lines, each with a flag that says whether more follow. On the controller's
connection a line is `q` or `a`, the other runner's number, the question's number and that body. An
empty body withdraws a question, or says that no answer will come.
"""

from __future__ import annotations

import codecs
import functools
import socket
from typing import Iterator

from .link import Link, read_lines

ASKER, SERVICE, ANSWERER = "Q", "S", "A"  # the channels of a runner's own processes
MORE, LAST = b"+", b"."
LONGEST_LINE = 2 << 20


@functools.lru_cache(maxsize=None)
def keep_freed_memory() -> None:
    """Or each large letter would fault in new pages: glibc keeps twice the largest freed block."""
    bytes(8 * LONGEST_LINE)


def lines_of(letter: bytes, address: bytes = b"") -> Iterator[bytes]:
    # Base64 would cost the most CPU time of all that is done with a large file.
    text = letter.replace(b"\\", rb"\\").replace(b"\n", rb"\n")
    for start in range(0, len(text), LONGEST_LINE):
        end = start + LONGEST_LINE
        yield b"".join([address, MORE if end < len(text) else LAST, text[start:end], b"\n"])


def joined(bodies: list[bytes]) -> bytes:
    text = b"".join(memoryview(body)[1:] for body in bodies)
    return codecs.escape_decode(text)[0]  # type: ignore[return-value]


def send(line: socket.socket, letter: bytes, address: bytes = b"") -> None:
    keep_freed_memory()
    for part in lines_of(letter, address):
        line.sendall(part)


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
