"""Messages over a pair of descriptors. Each is a JSON header and a block of bytes."""

import errno
import json
import os
import select
import struct

if False:
    from typing import Any, Dict, List, Tuple

    Header = Dict[str, Any]

SIZES = struct.Struct("!IQ")


class Gone(BaseException):
    """The other end has hung up, or has been silent for too long."""


def frame(header, body=b""):
    # type: (Header, bytes) -> bytes
    text = json.dumps(header).encode("ascii")
    return SIZES.pack(len(text), len(body)) + text + body


def readable(descriptors, seconds):
    # type: (List[int], float) -> List[int]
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
    def __init__(self, reader, writer):
        # type: (int, int) -> None
        self.reader = reader
        self.writer = writer

    def send(self, op, body=b"", **fields):
        # type: (str, bytes, Any) -> None
        self.forward(dict(fields, op=op), body)

    def forward(self, header, body):
        # type: (Header, bytes) -> None
        try:
            write_all(self.writer, frame(header, body))
        except OSError:
            raise Gone()

    def read(self, size, seconds):
        # type: (int, float) -> bytes
        pieces = []
        while size:
            try:
                piece = readable([self.reader], seconds) and os.read(
                    self.reader, min(size, 1 << 18)
                )
            except OSError:
                raise Gone()
            if not piece:
                raise Gone()
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def receive(self, seconds):
        # type: (float) -> Tuple[Header, bytes]
        header_size, body_size = SIZES.unpack(self.read(SIZES.size, seconds))
        data = self.read(header_size + body_size, seconds)
        return json.loads(data[:header_size].decode("ascii")), data[header_size:]
