"""What a worker works out dies with it, unless it tells its batch for later workers."""

from __future__ import annotations

import contextlib
import marshal
import os
import socket
from typing import Any, Callable

LARGEST = 1 << 17


class Lessons:
    def __init__(self) -> None:
        self.batch = os.getpid()
        self.inbox, self.outbox = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self.learners: dict[str, Callable[..., Any]] = {}

    def teach(self, subject: str, *values: Any) -> None:
        """Never waits: a lesson that does not fit is lost, and is learnt again by someone else."""
        if os.getpid() != self.batch:
            with contextlib.suppress(OSError, ValueError):
                lesson = marshal.dumps((subject, values))
                if len(lesson) < LARGEST:
                    self.outbox.send(lesson)

    def learn(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while True:
                subject, values = marshal.loads(self.inbox.recv(LARGEST))
                self.learners[subject](*values)
