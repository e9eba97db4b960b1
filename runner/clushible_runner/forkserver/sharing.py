"""Whether the node has files to itself, so that no other host can write or read them."""

import errno
import itertools
import os
import re
import stat

from . import mounts

if False:
    from typing import Any, Iterator, List, Tuple

MOST_ENTRIES = 200  # of a folder and all below it


def is_link(path):
    # type: (bytes) -> bool
    try:
        found = os.lstat(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            return False
        raise
    return stat.S_ISLNK(found.st_mode) or (stat.S_ISREG(found.st_mode) and found.st_nlink > 1)


def steps_to(path):
    # type: (bytes) -> List[bytes]
    parts = path.split(b"/")
    return [b"/".join(parts[:count]) for count in range(2, len(parts) + 1)]


def entries_from(start):
    # type: (bytes) -> Iterator[bytes]
    """Every path that begins so."""
    folder, letters = os.path.split(start)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    for path in [os.path.join(folder, name) for name in names if name.startswith(letters)]:
        yield path
        for below in entries_from(path + b"/"):
            yield below


def start_of(pattern):
    # type: (bytes) -> Tuple[bytes, bool]
    """Empty if unknown; and whether a wildcard follows. That may stand for slashes too."""
    start = re.split(b"[*?[{$]", pattern)[0]
    if start[:1] in (b"", b"~"):
        return b"", True
    slash = b"/" if start.endswith(b"/") else b""
    return os.path.abspath(start).rstrip(b"/") + slash, start != pattern


def overlaps(start, is_open, folders):
    # type: (bytes, bool, List[bytes]) -> bool
    return any(
        (start + b"/").startswith(it) or (is_open and it.startswith(start)) for it in folders
    )


def is_private(pattern, shared):
    # type: (bytes, List[bytes]) -> bool
    start, is_open = start_of(pattern)
    if not start or overlaps(start, is_open, shared):
        return False
    if any(map(is_link, steps_to(start.rstrip(b"/")))):
        return False
    entries = enumerate(entries_from(start) if is_open else ())
    return not any(count == MOST_ENTRIES or is_link(path) for count, path in entries)


def avoids(pattern, folder):
    # type: (bytes, bytes) -> bool
    start, is_open = start_of(os.path.expanduser(pattern))
    if overlaps(start, is_open, [folder]):
        return False
    paths = itertools.chain([start], entries_from(start) if is_open else ())
    return not any(
        count > MOST_ENTRIES or overlaps(os.path.realpath(path), False, [folder])
        for count, path in enumerate(paths)
    )


def holds_for_all(test, patterns, given):
    # type: (Any, List[str], Any) -> bool
    try:
        return all(test(pattern.encode("utf-8"), given) for pattern in patterns)
    except (OSError, TypeError, ValueError):
        return False


def private_among(tasks):
    # type: (List[List[str]]) -> List[bool]
    """For the patterns of each task. It follows no link and enters no mount, which might hang."""
    shared = mounts.shared_folders()
    return [holds_for_all(is_private, patterns, shared) for patterns in tasks]


def mount_without_export(patterns):
    # type: (List[str]) -> str
    """One that this process may reach by these paths; or nothing."""
    for folder in mounts.without_export(mounts.mounts_of("self") if patterns else [], os.getuid()):
        if not holds_for_all(avoids, patterns, folder):
            return folder.decode("utf-8", "replace")
    return ""
