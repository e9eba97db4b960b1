"""What a runner has compiled or parsed of code, kept for later runs under a digest of that code.

Nothing of a host or of a result is kept, and any of it may be removed at any time.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import pathlib
import pickle
import shutil
import stat
import sys
import time
from typing import Callable, TypeVar

Value = TypeVar("Value")
WEEK_SECONDS = 7 * 86400


def is_private(path: pathlib.Path) -> bool:
    about = path.lstat()
    is_open = about.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(about.st_mode) and about.st_uid == os.geteuid() and not is_open


def lasting_folder(logs: pathlib.Path, files: dict[str, str]) -> pathlib.Path:
    """Another after a reboot, which may have cut a file short, and each week, to bound its size."""
    boot = pathlib.Path("/proc/sys/kernel/random/boot_id").read_text()
    name = "".join([boot, str(time.time() // WEEK_SECONDS), *files, *files.values()])
    folder = logs / f"cache-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    for other in logs.glob("cache-*"):
        if other.lstat().st_mtime < time.time() - 2 * WEEK_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
    folder.mkdir(0o700, exist_ok=True)
    if not (is_private(logs) and is_private(folder)):
        raise PermissionError(folder)
    return folder


def attach(directory: str, logs: str, files: dict[str, str]) -> None:
    """Gives the launcher's directory its `cache`, in which Python then keeps `files` compiled."""
    cache = pathlib.Path(directory, "cache")
    with contextlib.suppress(OSError):
        cache.symlink_to(lasting_folder(pathlib.Path(logs or directory), files))
    cache.mkdir(exist_ok=True)
    for package in {os.path.dirname(name) for name in files if name.endswith(".py")}:
        compiled = cache / f"lib.{package.replace('/', '.')}"
        with contextlib.suppress(OSError):
            compiled.mkdir(0o700, exist_ok=True)
            pathlib.Path(directory, "lib", package, "__pycache__").symlink_to(compiled)
    for path in (os.path.join(directory, "lib", name) for name in files):
        os.utime(path, (0, 0))  # by which Python knows a file
        os.chmod(path, 0o600)  # which it passes on


class Cache:
    def __init__(self, directory: str) -> None:
        self.folder = os.path.join(directory, "cache")

    def path_of(self, *key: bytes) -> pathlib.Path:
        digest = hashlib.sha256(b"\0".join([sys.version.encode(), *key])).hexdigest()
        return pathlib.Path(self.folder, digest)

    def find(self, *key: bytes) -> bytes | None:
        try:
            return self.path_of(*key).read_bytes()
        except OSError:
            return None

    def keep(self, data: bytes, *key: bytes) -> bytes:
        draft = pathlib.Path(self.folder, os.urandom(8).hex())
        with contextlib.suppress(OSError):
            draft.touch(0o600)
            draft.write_bytes(data)
            draft.rename(self.path_of(*key))
        return data

    def get(self, make: Callable[[], bytes], *key: bytes) -> bytes:
        """`key` has all that `make` depends on, but for our own code and this Python."""
        data = self.find(*key)
        return self.keep(make(), *key) if data is None else data

    def value(self, make: Callable[[], Value], *key: bytes) -> Value:
        """As `get`, for anything that can be pickled."""
        found: Value = pickle.loads(self.get(lambda: pickle.dumps(make()), *key))
        return found
