"""Finds and kills a process's descendants, also those that have called setsid or daemonized."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import time
from typing import Callable, NoReturn

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Makes this process a subreaper, so that orphans stay among its descendants."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def all_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def stat_fields(pid: int) -> list[bytes]:
    """/proc/PID/stat after the command's name: the state, the parent, ... Empty if it is gone."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
        return stat.read().rpartition(b")")[2].split()
    return []


def descendants(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid in all_pids():
        with contextlib.suppress(ValueError):
            state, parent = stat_fields(pid)[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(pid)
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
    """How a process ended, in words. `status` is as in `Popen.returncode`."""
    if status == -signal.SIGKILL:
        return "was killed (SIGKILL, perhaps for lack of memory)"
    if status < 0:
        return f"was killed by signal {-status}"
    return f"exited with status {status}"


def describe_status(status: int) -> str:
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return describe_end(code)
