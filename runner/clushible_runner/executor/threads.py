"""Lets tasks run in threads, of which only one runs Ansible's code at a time.

Ansible is not safe for threads. So whoever runs it holds the baton, and hands that on only while
it waits for a node or, as the main thread, for a result.
"""

from __future__ import annotations

import collections
import contextlib
import contextvars
import os
import subprocess
import threading
from typing import Any, Iterator


class NeedsWorker(BaseException):
    """Passes through Ansible's handlers of Exception."""


class Cancelled(BaseException):
    pass


class Baton:
    """A first-come, first-served lock. The thread that creates it holds it."""

    def __init__(self) -> None:
        self.guard = threading.Lock()
        self.holder: object = self
        self.queue: collections.deque[tuple[object, Any]] = collections.deque()

    def take(self, taker: object) -> None:
        with self.guard:
            if self.holder is None:
                self.holder = taker
                return
            turn = threading.Lock()
            turn.acquire()
            self.queue.append((taker, turn))
        turn.acquire()

    def give_up(self, holder: object) -> None:
        with self.guard:
            if self.holder is holder and self.queue:
                self.holder, turn = self.queue.popleft()
                turn.release()
            elif self.holder is holder:
                self.holder = None

    @contextlib.contextmanager
    def given_up(self, holder: object) -> Iterator[None]:
        self.give_up(holder)
        try:
            yield
        finally:
            self.take(holder)

    def lend(self, borrower: object, thread: threading.Thread) -> None:
        """The main thread starts another with the baton, and is the next to get it."""
        turn = threading.Lock()
        turn.acquire()
        with self.guard:
            self.holder = borrower
            self.queue.appendleft((self, turn))
        try:
            thread.start()
        except RuntimeError:
            self.give_up(borrower)
            raise
        turn.acquire()


class TaskThread:
    def __init__(self, baton: Baton) -> None:
        self.baton = baton
        self.is_committed = False  # it has contacted its node, so a worker cannot repeat it
        self.is_waiting = False
        self.is_cancelled = False
        self.processes: list[subprocess.Popen[bytes]] = []


current: contextvars.ContextVar[TaskThread | None] = contextvars.ContextVar("thread", default=None)


@contextlib.contextmanager
def setting(variable: contextvars.ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def prefer_worker() -> None:
    """Leaves the task to a worker, if it is in a thread and has done nothing yet."""
    thread = current.get()
    if thread and not thread.is_committed:
        raise NeedsWorker()


@contextlib.contextmanager
def waiting() -> Iterator[None]:
    """Releases the baton around I/O, which must touch only the task's own objects."""
    thread = current.get()
    if not thread or thread.is_waiting:
        yield
        return
    if thread.is_cancelled:
        raise Cancelled()
    thread.is_committed = thread.is_waiting = True
    try:
        with thread.baton.given_up(thread):
            yield
    finally:
        thread.is_waiting = False
        if thread.is_cancelled:
            raise Cancelled()


def while_waiting(original: Any, *args: Any, **kwargs: Any) -> Any:
    with waiting():
        return original(*args, **kwargs)


def start_process(original: Any, process: Any, *args: Any, **kwargs: Any) -> None:
    """Holds the baton, or a worker forked meanwhile would inherit half of the pipes."""
    thread = current.get()
    if not thread or not thread.is_waiting:
        return original(process, *args, **kwargs)  # type: ignore[no-any-return]
    thread.baton.take(thread)
    try:
        if thread.is_cancelled:
            raise Cancelled()
        original(process, *args, **kwargs)
        thread.processes.append(process)
    finally:
        thread.baton.give_up(thread)


def drop_pipes(thread: TaskThread) -> None:
    """In a new worker, which must not keep a pipelined module from seeing the end of its input."""
    for process in thread.processes:
        if process.stdin and not process.stdin.closed:
            os.dup2(os.open(os.devnull, os.O_WRONLY), process.stdin.fileno(), inheritable=False)
