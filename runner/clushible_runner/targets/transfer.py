"""Files to and from a fork server, in pieces and with the modes that sftp would give them."""

from __future__ import annotations

import os
from typing import Any, BinaryIO, Iterator

from ..forkserver.channel import frame
from ..forkserver.server import PIECE_BYTES
from .session import Reply


def is_plain_path(path: Any) -> bool:
    return isinstance(path, str) and path.startswith("/") and path.isprintable()


def pieces_of(file: BinaryIO) -> Iterator[bytes]:
    while piece := file.read(PIECE_BYTES):
        yield frame({"op": "piece"}, piece)
    yield frame({"op": "piece"})


class Download:
    """The local file is touched only once the node has opened its own."""

    def __init__(self, path: Any) -> None:
        self.path = path
        self.file: BinaryIO | None = None

    def __enter__(self) -> Download:
        return self

    def __exit__(self, *_: object) -> None:
        if self.file:
            self.file.close()

    def hear(self, reply: Reply) -> None:
        mode = reply.header.get("mode")
        if isinstance(mode, int) and not self.file:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            self.file = open(os.open(self.path, flags, mode & 0o777 | 0o200), "wb")
        if self.file:
            self.file.write(reply.body)
