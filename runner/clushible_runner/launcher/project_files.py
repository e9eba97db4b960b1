"""What this runner sees of a shared project, and which of those files change during the run.

All of it happens on a thread of its own: a large project or a stale mount holds nothing up.
"""

from __future__ import annotations

import collections
import contextlib
import hashlib
import os
import threading
from typing import Iterator

from ..wire.messages import ProjectSeen

# What Ansible reads, as opposed to the logs, reports and caches that lie beside it.
ENDINGS = (".yml", ".yaml", ".j2", ".ini", ".cfg", ".toml", ".py", ".sh")
NAMES = {"hosts", "inventory"}
FOLDERS = {"roles", "group_vars", "host_vars", "vars", "tasks", "templates", "files", "library"}
FOLDERS |= {"inventory", "inventories"}
# Installed rather than edited, and large.
SKIPPED = {"__pycache__", "ansible_collections", "site-packages", "node_modules"}
MOST_ENTRIES = 10000
LARGEST_HASHED = 1 << 18
FINISH_SECONDS = 1


def files_of(top: str) -> Iterator[os.DirEntry[str]]:
    """Shallow ones first, in an order that is the same on every runner."""
    queue, left = collections.deque([(top, False)]), MOST_ENTRIES
    while queue and left > 0:
        directory, is_all_read = queue.popleft()
        with contextlib.suppress(OSError):
            for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
                name = entry.name
                if name[0] in ".#" or name[-1] == "~" or name in SKIPPED:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    queue.append((entry.path, is_all_read or name in FOLDERS))
                elif (is_all_read or name.endswith(ENDINGS) or name in NAMES) and entry.is_file():
                    yield entry
                left -= 1
                if left == 0:
                    return


def stamp_of(path: str) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        about = os.stat(path)
        return about.st_size, about.st_mtime_ns
    return None


def digest_of(path: str, size: int) -> str:
    """By content, since copies that are kept in step need not have equal times."""
    if size <= LARGEST_HASHED:
        with contextlib.suppress(OSError), open(path, "rb", 0) as file:
            return hashlib.blake2b(file.read(), digest_size=6).hexdigest()
    return str(size)


class Watch:
    def __init__(self, project: str, lists_files: bool) -> None:
        self.top = os.path.join(project, "")
        self.listing = ""
        self.edited: list[str] = []
        self.is_listed = False
        self.is_over = threading.Event()
        self.thread = threading.Thread(target=self.work, args=[lists_files], daemon=True)
        self.thread.start()

    def name_of(self, path: str) -> str:
        name = path[len(self.top) :]
        return name if name.isprintable() else ascii(name)

    def work(self, lists_files: bool) -> None:
        stamps = {entry.path: stamp_of(entry.path) for entry in files_of(self.top)}
        if lists_files:
            self.listing = "".join(
                f"{digest_of(path, stamp[0])} {self.name_of(path)}\n"
                for path, stamp in stamps.items()
                if stamp
            )
        self.is_listed = True
        self.is_over.wait()
        for path, stamp in stamps.items():
            if stamp_of(path) != stamp:
                self.edited.append(self.name_of(path))

    def finish(self) -> ProjectSeen:
        self.is_over.set()
        self.thread.join(FINISH_SECONDS if self.is_listed else 0)
        return ProjectSeen(self.listing, list(self.edited))
