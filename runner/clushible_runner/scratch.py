"""The launcher's private directory and the batches' logs.

The directory holds a locked file. One whose lock is free was left by a power loss, and is swept.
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


def sweep(base: str) -> None:
    for mark in glob.glob(os.path.join(glob.escape(base), PREFIX + "*", MARK)):
        with contextlib.suppress(OSError):
            if is_ours(os.path.dirname(mark)):
                with open(mark, "r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove(os.path.dirname(mark))


def create(files: dict[str, str]) -> str:
    """A new directory with `files` under lib/, locked for as long as this process lives."""
    base = tempfile.gettempdir()
    if len(os.fsencode(base)) > LONGEST_BASE or set(base) & set(" \t:,%'\""):
        base = "/tmp"
    sweep(base)
    directory = tempfile.mkdtemp(prefix=PREFIX, dir=base)
    unnamed = os.path.join(directory, "new")
    fcntl.flock(os.open(unnamed, os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX)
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
