"""A thread pool for ssh logins, most of which are quick while some wait for a dead host.

With too many at once, the CPU here or on a jump host is overloaded, and healthy hosts time out. So
only a few logins may be busy. One that has taken much longer than recent successful ones counts as
waiting for a dead host, not as busy, and another may start.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import queue
import resource
import threading
import time
from typing import Callable, Iterator, Tuple

Answer = Tuple[bool, str]  # whether the command ran, and its output or else ssh's error

MIN_BUSY, MAX_BUSY = 16, 64
# A login counts as waiting after this many times the slowest recent success, or these seconds.
WAITING_FACTOR = 3
MIN_WAITING_SECONDS, INITIAL_WAITING_SECONDS = 0.25, 1.0
MAX_RUNNING = 1024
DESCRIPTORS_PER_LOGIN = 10
POLL_SECONDS = 0.05


@dataclasses.dataclass
class Login:
    host: str
    work: Callable[[], Answer | None]  # it must not raise
    timeout: float
    began: float = 0


def has_room(ages: list[float], recent: list[float]) -> bool:
    """Whether another may start, given the running logins' ages and recent successes' times."""
    threshold = INITIAL_WAITING_SECONDS
    if recent:
        threshold = max(MIN_WAITING_SECONDS, WAITING_FACTOR * max(recent))
    waiting = sum(age > threshold for age in ages)
    return len(ages) - waiting < min(max(MIN_BUSY, waiting // 2), MAX_BUSY)


def run_all(logins: Iterator[Login]) -> dict[str, Answer]:
    """The answers by host. A login that times out is abandoned, and ends with this process."""
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    max_running = min(MAX_RUNNING, descriptors // DESCRIPTORS_PER_LOGIN)
    finished: queue.SimpleQueue[tuple[Login, Answer | None]] = queue.SimpleQueue()
    recent: collections.deque[float] = collections.deque(maxlen=MIN_BUSY)
    running: dict[str, Login] = {}
    answers: dict[str, Answer] = {}

    def work(login: Login) -> None:
        finished.put((login, login.work()))

    upcoming = next(logins, None)
    while upcoming or running:
        now = time.monotonic()
        ages = [now - login.began for login in running.values()]
        if upcoming and len(running) < max_running and has_room(ages, list(recent)):
            upcoming.began, running[upcoming.host] = now, upcoming
            threading.Thread(target=work, args=[upcoming], daemon=True).start()
            upcoming = next(logins, None)
            continue
        with contextlib.suppress(queue.Empty):
            login, answer = finished.get(timeout=POLL_SECONDS)
            if running.pop(login.host, None) and answer:
                answers[login.host] = answer
                if answer[0]:
                    recent.append(time.monotonic() - login.began)
            continue
        for login in [login for login in running.values() if now > login.began + login.timeout]:
            del running[login.host]
            answers[login.host] = False, f"the login timed out after {login.timeout:g}s"
    return answers
