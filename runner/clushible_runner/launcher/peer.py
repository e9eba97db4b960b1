"""One end of the launcher's connections."""

from __future__ import annotations

import os

from ..wire.link import READ_BYTES, Lines, counted_line


class Peer:
    """A descriptor with its input and output buffers."""

    def __init__(self, descriptor: int = -1) -> None:
        self.descriptor = descriptor
        self.channel = b""
        self.incoming = Lines()
        self.outgoing = bytearray()

    def read_lines(self) -> list[bytes] | None:
        """The complete lines that have arrived, or None at end of file."""
        try:
            data = os.read(self.descriptor, READ_BYTES)
        except BlockingIOError:
            return []
        except OSError:
            return None
        return self.incoming.feed(data) if data else None

    def put(self, *parts: bytes | memoryview) -> None:
        """Queues a line of any bytes."""
        for part in counted_line(*parts):
            self.outgoing += part

    def write(self) -> None:
        try:
            del self.outgoing[: os.write(self.descriptor, self.outgoing)]
        except BlockingIOError:
            pass
        except OSError:
            self.outgoing.clear()
