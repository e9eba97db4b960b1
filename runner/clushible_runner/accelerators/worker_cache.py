"""Carries what a worker has compiled or found back to its batch, for later workers to inherit."""

from __future__ import annotations

import contextlib
import marshal
import os
import socket
from typing import Any, Callable

LARGEST = 1 << 17


class WorkerCache:
    def __init__(self) -> None:
        self.batch = os.getpid()
        self.inbox, self.outbox = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self.receivers: dict[str, Callable[..., Any]] = {}

    def send(self, subject: str, *values: Any) -> None:
        """Never waits: an entry that does not fit is dropped, and another worker sends it again."""
        if os.getpid() != self.batch:
            with contextlib.suppress(OSError, ValueError):
                entry = marshal.dumps((subject, values))
                if len(entry) < LARGEST:
                    self.outbox.send(entry)

    def receive(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while True:
                subject, values = marshal.loads(self.inbox.recv(LARGEST))
                self.receivers[subject](*values)
