"""Makes many logins at once, of which most are quick and some wait for a dead host.

Too many at once would time out for want of a core, here or on a jump host, and pass for dead. So
only a few may be busy. One that has lasted much longer than logins now take is only waiting, and
makes room for another.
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

Answer = Tuple[bool, str]  # whether the command ran, and its output or else ssh's complaint

LEAST_BUSY, MOST_BUSY = 16, 64
SLOWNESS = 3
SHORTEST_PATIENCE, FIRST_PATIENCE = 0.25, 1.0
MOST_RUNNING = 1024
DESCRIPTORS_EACH = 10
POLL_SECONDS = 0.05


@dataclasses.dataclass
class Login:
    host: str
    work: Callable[[], Answer | None]  # it must not raise
    seconds: float
    began: float = 0


def has_room(ages: list[float], recent: list[float]) -> bool:
    """From the ages of the logins that run, and the times of those that last succeeded."""
    patience = max(SHORTEST_PATIENCE, SLOWNESS * max(recent)) if recent else FIRST_PATIENCE
    waiting = sum(age > patience for age in ages)
    return len(ages) - waiting < min(max(LEAST_BUSY, waiting // 2), MOST_BUSY)


def run_all(logins: Iterator[Login]) -> dict[str, Answer]:
    """By host. A login that is late is left behind, and ends with this process."""
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    most_running = min(MOST_RUNNING, descriptors // DESCRIPTORS_EACH)
    finished: queue.SimpleQueue[tuple[Login, Answer | None]] = queue.SimpleQueue()
    recent: collections.deque[float] = collections.deque(maxlen=LEAST_BUSY)
    running: dict[str, Login] = {}
    answers: dict[str, Answer] = {}

    def work(login: Login) -> None:
        finished.put((login, login.work()))

    due = next(logins, None)
    while due or running:
        now = time.monotonic()
        ages = [now - login.began for login in running.values()]
        if due and len(running) < most_running and has_room(ages, list(recent)):
            due.began, running[due.host] = now, due
            threading.Thread(target=work, args=[due], daemon=True).start()
            due = next(logins, None)
            continue
        with contextlib.suppress(queue.Empty):
            login, answer = finished.get(timeout=POLL_SECONDS)
            if running.pop(login.host, None) and answer:
                answers[login.host] = answer
                if answer[0]:
                    recent.append(time.monotonic() - login.began)
            continue
        for login in [login for login in running.values() if now > login.began + login.seconds]:
            del running[login.host]
            answers[login.host] = False, f"the login timed out after {login.seconds:g}s"
    return answers
