"""Finding and ending a process's descendants, wherever they have moved their session."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import time
from typing import Callable, NoReturn

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keeps descendants findable after their parent has died."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError), open(f"/proc/{entry}/stat", "rb") as stat:
            state, parent = stat.read().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(entry))
    found = list(children.get(root, ()))
    for pid in found:
        found.extend(children.get(pid, ()))
    return found


def command_line(pid: int) -> bytes:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as command:
        return command.read()
    return b""


def mentions(pid: int, text: str) -> bool:
    return os.fsencode(text) in command_line(pid)


def send(pid: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, number)


def kill_descendants(root: int, chosen: Callable[[int], bool] = lambda pid: True) -> None:
    """Repeats until none is left, since they may fork meanwhile."""
    for _ in range(100):
        victims = list(filter(chosen, descendants(root)))
        if not victims:
            return
        for pid in victims:
            send(pid, signal.SIGKILL)
        time.sleep(0.005)


def die() -> NoReturn:
    """Ends this process and all that it has started."""
    kill_descendants(os.getpid())
    os._exit(1)


def describe_end(status: int) -> str:
    """How a process ended, from its exit code or the negated number of its signal."""
    if status == -signal.SIGKILL:
        return "was killed (SIGKILL, perhaps for lack of memory)"
    if status < 0:
        return f"was killed by signal {-status}"
    return f"exited with status {status}"
