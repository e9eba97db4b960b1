"""This user's cache of the project trees that `--transport git` has sent.

A commit's tree has the same path in every run and on every runner, since templates can print
`playbook_dir`. A launcher holds a shared lock on the entry that it uses. Entries are added and
removed under an exclusive lock on the cache.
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

MAX_TREES = 5
MAX_AGE_DAYS = 14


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
        # Rename it first, so that a half-removed entry is never mistaken for a whole one.
        gone = os.path.join(os.path.dirname(entry), f"gone-{time.time_ns()}")
        os.rename(entry, gone)
        shutil.rmtree(gone, ignore_errors=True)


def prune(cache: str) -> None:
    entries = sorted(os.scandir(cache), key=lambda entry: -entry.stat().st_mtime)
    for number, entry in enumerate(entries):
        if number >= MAX_TREES or entry.stat().st_mtime < time.time() - MAX_AGE_DAYS * 86400:
            remove_unless_used(entry.path)


def intact_marker(entry: str) -> str:
    """The path of an empty file that is named after a digest of the tree's sizes and ctimes.

    It no longer exists once a playbook or a tmp cleaner has altered the tree.
    """
    digest = hashlib.sha256()
    for directory, children, names in os.walk(os.path.join(entry, "tree")):
        children[:] = sorted(name for name in children if name != "__pycache__")
        digest.update(ascii(children).encode())
        for name in sorted(names):
            status = os.lstat(os.path.join(directory, name))
            digest.update(ascii((name, status.st_size, status.st_ctime_ns)).encode())
    return os.path.join(entry, digest.hexdigest())


def unpack(archive: str, entry: str) -> None:
    """Files get git's two modes, 644 and 755, whatever the umask here or on the controller."""
    import tarfile  # slow to import, and most runs do not need it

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
    open(intact_marker(entry), "x").close()


def lock_entry(cache: str, entry: str, archive: str) -> bool:
    if os.path.exists(entry) and not os.path.exists(intact_marker(entry)):
        remove_unless_used(entry)
    if not os.path.exists(entry):
        if not archive:
            return False
        unpack(archive, entry)
    lock(entry, fcntl.LOCK_SH)
    os.utime(entry)
    prune(cache)
    return True


def use_copy(order: Open, archive: str) -> bool:
    """Points `order` at the cached tree, locked until we exit. False if the archive is needed."""
    base, shipment = scratch.log_directory(), order.shipment
    assert shipment
    if not base:
        raise Unusable(
            "cannot keep a copy of the project in /var/tmp/clushible; fix its owner or mode"
        )
    cache = os.path.join(base, "projects")
    entry = os.path.join(cache, shipment["key"])
    try:
        os.makedirs(cache, 0o700, exist_ok=True)
        with contextlib.ExitStack() as stack:
            stack.callback(os.close, lock(cache, fcntl.LOCK_EX))
            if not lock_entry(cache, entry, archive):
                return False
    except OSError as error:
        raise Unusable(f"cannot keep a copy of the project in '{cache}': {error}") from None
    shipment["copy"] = os.path.join(entry, "tree")
    order.project = os.path.normpath(os.path.join(shipment["copy"], shipment["project"]))
    return True
