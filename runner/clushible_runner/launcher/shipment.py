"""This user's cache of the trees that `--transport git` has sent.

A tree has the same path in every run and on every runner, since templates can print it. A launcher
holds a shared lock on the entry that it uses, and all else happens under a lock on the cache.
"""

from __future__ import annotations

import binascii
import contextlib
import fcntl
import hashlib
import io
import os
import shutil
import time

from .. import scratch
from ..wire.messages import Open
from .command import Unusable

KEPT_TREES = 5
KEPT_DAYS = 14


def lock(directory: str, how: int) -> int:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def remove_unless_used(entry: str) -> None:
    with contextlib.suppress(BlockingIOError):
        os.close(lock(entry, fcntl.LOCK_EX | fcntl.LOCK_NB))
        # What cannot be removed, or not all at once, must not be taken for a tree.
        gone = os.path.join(os.path.dirname(entry), f"gone-{time.time_ns()}")
        os.rename(entry, gone)
        shutil.rmtree(gone, ignore_errors=True)


def prune(cache: str) -> None:
    entries = sorted(os.scandir(cache), key=lambda entry: -entry.stat().st_mtime)
    for number, entry in enumerate(entries):
        if number >= KEPT_TREES or entry.stat().st_mtime < time.time() - KEPT_DAYS * 86400:
            remove_unless_used(entry.path)


def seal_of(entry: str) -> str:
    """A name that changes when a playbook, or a cleaner of old files, alters the tree."""
    digest = hashlib.sha256()
    for directory, children, names in os.walk(os.path.join(entry, "tree")):
        children[:] = sorted(name for name in children if name != "__pycache__")
        digest.update(ascii(children).encode())
        for name in sorted(names):
            about = os.lstat(os.path.join(directory, name))
            digest.update(ascii((name, about.st_size, about.st_ctime_ns)).encode())
    return os.path.join(entry, digest.hexdigest())


def unpack(archive: str, entry: str) -> None:
    """With git's own two modes, whatever the umask of either side."""
    import tarfile  # too slow to load for every run

    os.mkdir(entry)
    with tarfile.open(fileobj=io.BytesIO(binascii.a2b_base64(archive))) as members:
        for member in members:
            path = os.path.normpath(os.path.join(entry, "tree", member.name))
            if member.issym():
                os.symlink(member.linkname, path)
                continue
            content = members.extractfile(member)
            if content:
                with open(path, "xb") as file:
                    shutil.copyfileobj(content, file)
                os.utime(path, (time.time(), member.mtime))
            else:
                os.mkdir(path)
            os.chmod(path, 0o755 if member.mode & 0o100 else 0o644)
    open(seal_of(entry), "x").close()


def hold(cache: str, entry: str, archive: str) -> bool:
    if os.path.exists(entry) and not os.path.exists(seal_of(entry)):
        remove_unless_used(entry)
    if not os.path.exists(entry):
        if not archive:
            return False
        unpack(archive, entry)
    lock(entry, fcntl.LOCK_SH)
    os.utime(entry)
    prune(cache)
    return True


def receive(order: Open, archive: str) -> bool:
    """Points the order at the copy, which stays while this process lives; False without one."""
    base, shipment = scratch.log_directory(), order.shipment
    assert shipment
    if not base:
        raise Unusable("cannot keep a copy of the project in /var/tmp/clushible; mend that")
    cache = os.path.join(base, "projects")
    entry = os.path.join(cache, shipment["key"])
    try:
        os.makedirs(cache, 0o700, exist_ok=True)
        with contextlib.ExitStack() as stack:
            stack.callback(os.close, lock(cache, fcntl.LOCK_EX))
            if not hold(cache, entry, archive):
                return False
    except OSError as error:
        raise Unusable(f"cannot keep a copy of the project in '{cache}': {error}") from None
    shipment["copy"] = os.path.join(entry, "tree")
    order.project = os.path.normpath(os.path.join(shipment["copy"], shipment["project"]))
    return True
