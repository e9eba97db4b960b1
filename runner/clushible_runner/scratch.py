"""The launcher's private temporary directory, and the directory for the batches' logs.

A launcher keeps a lock file in its directory locked. If the lock is free, the launcher died, and
the next one removes the directory. A lock on NFS may be invisible to other machines, so the file
also names the owner's host and process, and the directory is removed only if that is gone.
"""

from __future__ import annotations

import contextlib
import fcntl
import glob
import hashlib
import os
import pathlib
import re
import shutil
import socket
import stat
import tempfile
import time

PREFIX = "clushible-"
LOCK_FILE = "clushible.lock"
SPARED = "spared"  # a kind of file: the pid of an ssh control master that may outlive the run
LEAKS = "leaks"  # this file says that the self-test has seen a secret get through
LOG_DAYS = 14
SHARED_KINDS = re.compile(r" - (nfs4?|lustre|gpfs|beegfs|ceph|fuse\.glusterfs) ")
START_TIME_FIELD = 19  # of /proc/PID/stat, counted from 0 after the command's name
# A Unix socket's path may have 108 bytes. Our directory and ssh's ControlPath must fit too.
MAX_BASE_LENGTH = 55


def is_ours(path: str) -> bool:
    found = os.lstat(path)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()


def file_for(directory: str, kind: str, host: str) -> pathlib.Path:
    digest = hashlib.sha256(host.encode(errors="replace")).hexdigest()
    return pathlib.Path(directory, f"{kind}-{digest}")


def spared_pids(directory: str) -> set[int]:
    return {int(path.read_text() or 0) for path in pathlib.Path(directory).glob(f"{SPARED}-*")}


def remove_also(directory: str, path: str) -> None:
    """Makes `remove(directory)` remove this too, through a link. Its name is `ansible-*`."""
    os.symlink(path, os.path.join(directory, os.path.basename(path)))


def remove(directory: str) -> None:
    for link in glob.glob(os.path.join(glob.escape(directory), "ansible-*")):
        with contextlib.suppress(OSError):
            shutil.rmtree(os.readlink(link), ignore_errors=True)
            os.unlink(os.readlink(link))
    shutil.rmtree(directory, ignore_errors=True)


def identity_of(pid: int) -> list[str]:
    """Host name, pid and start time. The last tells a process from a later one with its pid."""
    start_time = ""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
        start_time = "" if fields[0] == b"Z" else fields[START_TIME_FIELD].decode()
    return [socket.gethostname(), str(pid), start_time]


def may_be_alive(owner: list[str], directory: str) -> bool:
    if len(owner) != 3 or not owner[1].isdigit():
        return is_on_network(directory)
    return owner[0] != socket.gethostname() or owner == identity_of(int(owner[1]))


def nearest_status(path: str) -> os.stat_result:
    """Of the path, or of the folder in which it would be made."""
    path = os.path.abspath(path)
    while True:
        with contextlib.suppress(OSError, ValueError):
            return os.stat(path)
        path = os.path.dirname(path)


def is_on_network(path: str) -> bool:
    """Whether its file system is one that machines share."""
    device = nearest_status(path).st_dev
    with open("/proc/self/mountinfo", errors="replace") as mounts:
        return any(
            line.split()[2] == f"{os.major(device)}:{os.minor(device)}"
            and SHARED_KINDS.search(line)
            for line in mounts
        )


def mount_of(path: str) -> str:
    descriptor = os.open(path, os.O_PATH)
    try:
        about = pathlib.Path(f"/proc/self/fdinfo/{descriptor}").read_text()
        return about.partition("mnt_id:")[2].partition("\n")[0]
    finally:
        os.close(descriptor)


def choose_base() -> str:
    """Prefers a local disk: the lease is a file here, and must be readable while NFS hangs."""
    base = tempfile.gettempdir()
    if len(os.fsencode(base)) > MAX_BASE_LENGTH or set(base) & set(" \t:,%'\""):
        base = "/tmp"
    for choice in (base, "/tmp", "/dev/shm"):
        if os.access(choice, os.W_OK) and not is_on_network(choice):
            return choice
    return base


def sweep(base: str) -> None:
    for lock_file in glob.glob(os.path.join(glob.escape(base), PREFIX + "*", LOCK_FILE)):
        with contextlib.suppress(OSError):
            if is_ours(os.path.dirname(lock_file)):
                with open(lock_file, "r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if not may_be_alive(os.fsdecode(lock.read()).split("\n"), base):
                        remove(os.path.dirname(lock_file))


def create(files: dict[str, str]) -> str:
    """A new directory with `files` under lib/, locked for as long as this process lives."""
    base = choose_base()
    sweep(base)
    directory = tempfile.mkdtemp(prefix=PREFIX, dir=base)
    temporary = os.path.join(directory, "new")
    lock = os.open(temporary, os.O_CREAT | os.O_RDWR, 0o600)
    fcntl.flock(lock, fcntl.LOCK_EX)
    os.write(lock, os.fsencode("\n".join(identity_of(os.getpid()))))
    os.rename(temporary, os.path.join(directory, LOCK_FILE))
    for name, source in files.items():
        path = os.path.join(directory, "lib", name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(source)
    return directory


def log_directory() -> str:
    """This user's log directory, after removing old logs; empty if none can be made."""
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
