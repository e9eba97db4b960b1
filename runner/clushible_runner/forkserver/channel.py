"""Messages over a pair of descriptors. Each is a JSON header and a block of bytes."""

import errno
import json
import os
import select
import struct

if False:
    from typing import Any, Dict, List, Optional, Tuple

    Header = Dict[str, Any]

SIZES = struct.Struct("!IQ")


class Gone(BaseException):
    """The other end has hung up."""


def frame(header, body=b""):
    # type: (Header, bytes) -> bytes
    text = json.dumps(header).encode("ascii")
    return SIZES.pack(len(text), len(body)) + text + body


def readable(descriptors, seconds):
    # type: (List[int], Optional[float]) -> List[int]
    return select.select(descriptors, [], [], seconds)[0]


def read_some(descriptor):
    # type: (int) -> bytes
    """Empty at the end, which a terminal reports as an error."""
    try:
        return os.read(descriptor, 1 << 16)
    except OSError as error:
        if error.errno in (errno.EIO, errno.ECONNRESET):
            return b""
        raise


def write_all(descriptor, data):
    # type: (int, bytes) -> None
    view = memoryview(data)
    while len(view):
        view = view[os.write(descriptor, view) :]


class Channel(object):
    """It waits as long as the connection lasts, since silence says nothing of the other end."""

    def __init__(self, reader, writer):
        # type: (int, int) -> None
        self.reader = reader
        self.writer = writer
        self.lock = None  # type: Any
        self.is_wanted = False  # whether another attempt waited for the lock during the last wait

    def send(self, op, body=b"", **fields):
        # type: (str, bytes, Any) -> None
        self.forward(dict(fields, op=op), body)

    def forward(self, header, body):
        # type: (Header, bytes) -> None
        try:
            write_all(self.writer, frame(header, body))
        except OSError:
            raise Gone()

    def wait(self, others, seconds=None):
        # type: (List[int], Optional[float]) -> List[int]
        """Those of `others` and of our reader that can be read. It may return early with none."""
        lock = [self.lock.fileno()] if self.lock else []
        ready = readable(others + [self.reader] + lock, seconds)
        self.is_wanted = bool(lock) and lock[0] in ready
        if self.is_wanted:
            ready.remove(lock[0])
            self.lock.accept()[0].close()
            self.send("ping")  # only by sending does TCP find that the runner has lost its power
        return ready

    def read(self, size):
        # type: (int) -> bytes
        pieces = []
        while size:
            while not self.wait([]):
                pass
            try:
                pieces.append(os.read(self.reader, min(size, 1 << 18)))
            except OSError:
                raise Gone()
            if not pieces[-1]:
                raise Gone()
            size -= len(pieces[-1])
        return b"".join(pieces)

    def receive(self):
        # type: () -> Tuple[Header, bytes]
        header_size, body_size = SIZES.unpack(self.read(SIZES.size))
        data = self.read(header_size + body_size)
        return json.loads(data[:header_size].decode("ascii")), data[header_size:]
