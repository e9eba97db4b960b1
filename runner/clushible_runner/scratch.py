"""The launcher's private directory and the batches' logs.

The directory holds a locked file. One whose lock is free was left by a power loss, and is swept.
Since a lock on a shared mount may be invisible here, the file also names its machine and process.
"""

from __future__ import annotations

import contextlib
import fcntl
import glob
import os
import shutil
import stat
import tempfile
import time

from .carried import Carried

PREFIX = "clushible-"
MARK = "clushible.lock"
LOG_DAYS = 14
START_TIME_FIELD = 19  # of /proc/PID/stat, counted from the state
# A socket's path has 108 bytes, of which ssh's ControlPath takes 28.
LONGEST_BASE = 55


def is_ours(path: str) -> bool:
    found = os.lstat(path)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()


def remove_also(directory: str, ansible_tmp: str) -> None:
    """Ties Ansible's own temporary directory, wherever it is, to the launcher's."""
    os.symlink(ansible_tmp, os.path.join(directory, os.path.basename(ansible_tmp)))


def remove(directory: str) -> None:
    Carried(directory).undo()
    for link in glob.glob(os.path.join(glob.escape(directory), "ansible-local-*")):
        with contextlib.suppress(OSError):
            shutil.rmtree(os.readlink(link), ignore_errors=True)
    shutil.rmtree(directory, ignore_errors=True)


def identity_of(pid: int) -> list[str]:
    """The machine, and what tells the process from any earlier one with its number."""
    began = ""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
        began = "" if fields[0] == b"Z" else fields[START_TIME_FIELD].decode()
    return [os.uname().nodename, str(pid), began]


def may_be_alive(owner: list[str], directory: str) -> bool:
    if len(owner) != 3 or not owner[1].isdigit():
        return is_on_nfs(directory)
    return owner[0] != os.uname().nodename or owner == identity_of(int(owner[1]))


def is_on_nfs(path: str) -> bool:
    device = os.stat(path).st_dev
    with open("/proc/self/mountinfo", errors="replace") as mounts:
        return any(
            line.split()[2] == f"{os.major(device)}:{os.minor(device)}" and " - nfs" in line
            for line in mounts
        )


def choose_base() -> str:
    """Local if it can be: a stalled server must not stop the lease from being read."""
    base = tempfile.gettempdir()
    if len(os.fsencode(base)) > LONGEST_BASE or set(base) & set(" \t:,%'\""):
        base = "/tmp"
    for choice in (base, "/tmp", "/dev/shm"):
        if os.access(choice, os.W_OK) and not is_on_nfs(choice):
            return choice
    return base


def sweep(base: str) -> None:
    for mark in glob.glob(os.path.join(glob.escape(base), PREFIX + "*", MARK)):
        with contextlib.suppress(OSError):
            if is_ours(os.path.dirname(mark)):
                with open(mark, "r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if not may_be_alive(os.fsdecode(lock.read()).split("\n"), base):
                        remove(os.path.dirname(mark))


def create(files: dict[str, str]) -> str:
    """A new directory with `files` under lib/, locked for as long as this process lives."""
    base = choose_base()
    sweep(base)
    directory = tempfile.mkdtemp(prefix=PREFIX, dir=base)
    unnamed = os.path.join(directory, "new")
    lock = os.open(unnamed, os.O_CREAT | os.O_RDWR, 0o600)
    fcntl.flock(lock, fcntl.LOCK_EX)
    os.write(lock, os.fsencode("\n".join(identity_of(os.getpid()))))
    os.rename(unnamed, os.path.join(directory, MARK))
    for name, source in files.items():
        path = os.path.join(directory, "lib", name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(source)
    return directory


def log_directory() -> str:
    """This user's log directory, pruned; empty if it cannot be had."""
    shared = os.environ.get("CLUSHIBLE_RUNNER_LOG_DIR", "/var/tmp/clushible")
    for directory in (shared, f"{shared}-{os.geteuid()}"):
        with contextlib.suppress(OSError):
            os.makedirs(directory, 0o700, exist_ok=True)
            if not is_ours(directory):
                continue
            for log in glob.glob(os.path.join(glob.escape(directory), "run-*.log")):
                with contextlib.suppress(OSError):
                    if os.lstat(log).st_mtime < time.time() - LOG_DAYS * 86400:
                        os.unlink(log)
            return directory
    return ""
