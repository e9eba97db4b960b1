"""--raw: what Ansible prints goes to the controller, in whole lines."""

from __future__ import annotations

import os
import sys
import threading
from typing import Any

from ..wire.link import Link
from ..wire.messages import Printed
from .text import spelled

LONGEST_MESSAGE = 1 << 20


class Stream:
    """Stands in for standard output or error. Workers print through their parent."""

    def __init__(self, original: Any, link: Link) -> None:
        self.original = original
        self.link = link
        self.owner = os.getpid()
        self.lock = threading.Lock()
        self.unfinished = ""

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def write(self, text: str) -> int:
        if os.getpid() == self.owner:
            with self.lock:
                lines, end, self.unfinished = (self.unfinished + text).rpartition("\n")
                lines += end
                for start in range(0, len(lines), LONGEST_MESSAGE):
                    self.link.send(Printed(spelled(lines[start : start + LONGEST_MESSAGE])))
        written: int = self.original.write(text)
        return written


def send_output(link: Link) -> None:
    sys.stdout, sys.stderr = Stream(sys.stdout, link), Stream(sys.stderr, link)  # type: ignore
