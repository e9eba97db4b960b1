"""One end of the launcher's connections."""

from __future__ import annotations

import os


class Peer:
    """A descriptor with its input and output buffers."""

    def __init__(self, descriptor: int = -1) -> None:
        self.descriptor = descriptor
        self.channel = b""
        self.incoming = bytearray()
        self.outgoing = bytearray()

    def read_lines(self) -> list[bytes] | None:
        """The complete lines that have arrived, or None at end of file."""
        try:
            data = os.read(self.descriptor, 1 << 18)
        except BlockingIOError:
            return []
        except OSError:
            return None
        if not data:
            return None
        self.incoming += data
        if b"\n" not in data:
            return []
        *lines, rest = bytes(self.incoming).split(b"\n")
        self.incoming = bytearray(rest)
        return lines

    def write(self) -> None:
        try:
            del self.outgoing[: os.write(self.descriptor, self.outgoing[: 1 << 18])]
        except BlockingIOError:
            pass
        except OSError:
            self.outgoing.clear()
