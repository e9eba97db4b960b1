"""Whether the node has files to itself, so that no other host can write or read them.

It follows no link and enters no network mount, which might hang.
"""

import errno
import os
import re
import stat

from . import mounts

if False:
    from typing import Iterator, List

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


def is_private(pattern, shared):
    # type: (bytes, List[bytes]) -> bool
    """A wildcard may stand for any text, with slashes too."""
    start = re.split(b"[*?[{$]", pattern)[0]
    if start[:1] in (b"", b"~"):
        return False
    is_open = start != pattern
    start = os.path.abspath(start).rstrip(b"/") + (b"/" if start.endswith(b"/") else b"")
    if any((start + b"/").startswith(it) or (is_open and it.startswith(start)) for it in shared):
        return False
    if any(map(is_link, steps_to(start.rstrip(b"/")))):
        return False
    entries = enumerate(entries_from(start) if is_open else ())
    return not any(count == MOST_ENTRIES or is_link(path) for count, path in entries)


def private_among(tasks):
    # type: (List[List[str]]) -> Iterator[bool]
    """For the patterns of each task."""
    shared = mounts.shared_folders() if tasks else []
    for patterns in tasks:
        try:
            yield all(is_private(pattern.encode("utf-8"), shared) for pattern in patterns)
        except (OSError, TypeError, ValueError):
            yield False
