"""Lists the shared project as this runner sees it, and finds the files edited during the run.

The controller compares the runners' listings, to warn of a stale or wrong mount. The work is done
on a thread, so that a large project or a hung mount cannot block the launcher.
"""

from __future__ import annotations

import collections
import contextlib
import hashlib
import os
import threading
from typing import Iterator

from ..wire.messages import ProjectSeen

# The files that Ansible reads; logs, reports and caches in the project are left out.
SUFFIXES = (".yml", ".yaml", ".j2", ".ini", ".cfg", ".toml", ".py", ".sh")
NAMES = {"hosts", "inventory"}
FOLDERS = {"roles", "group_vars", "host_vars", "vars", "tasks", "templates", "files", "library"}
FOLDERS |= {"inventory", "inventories"}
# Large trees that are installed, not edited.
SKIPPED = {"__pycache__", "ansible_collections", "site-packages", "node_modules"}
MAX_ENTRIES = 10000
MAX_HASHED_BYTES = 1 << 18
FINISH_SECONDS = 1


def files_of(top: str) -> Iterator[os.DirEntry[str]]:
    """Breadth first and sorted, so that every runner stops at the same entry."""
    queue, left = collections.deque([(top, False)]), MAX_ENTRIES
    while queue and left > 0:
        directory, takes_every_file = queue.popleft()
        with contextlib.suppress(OSError):
            for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
                name = entry.name
                if name[0] in ".#" or name[-1] == "~" or name in SKIPPED:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    queue.append((entry.path, takes_every_file or name in FOLDERS))
                elif (
                    takes_every_file or name.endswith(SUFFIXES) or name in NAMES
                ) and entry.is_file():
                    yield entry
                left -= 1
                if left == 0:
                    return


def size_and_mtime(path: str) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns
    return None


def digest_of(path: str, size: int) -> str:
    """A hash of the content, or the size of a large file. Synced copies can differ in mtime."""
    if size <= MAX_HASHED_BYTES:
        with contextlib.suppress(OSError), open(path, "rb", 0) as file:
            return hashlib.blake2b(file.read(), digest_size=6).hexdigest()
    return str(size)


class ProjectWatch:
    def __init__(self, project: str, lists_files: bool) -> None:
        self.top = os.path.join(project, "")
        self.listing = ""
        self.edited: list[str] = []
        self.is_listed = False
        self.run_ended = threading.Event()
        self.thread = threading.Thread(target=self.work, args=[lists_files], daemon=True)
        self.thread.start()

    def name_of(self, path: str) -> str:
        name = path[len(self.top) :]
        return name if name.isprintable() else ascii(name)

    def work(self, lists_files: bool) -> None:
        stamps = {entry.path: size_and_mtime(entry.path) for entry in files_of(self.top)}
        if lists_files:
            self.listing = "".join(
                f"{digest_of(path, stamp[0])} {self.name_of(path)}\n"
                for path, stamp in stamps.items()
                if stamp
            )
        self.is_listed = True
        self.run_ended.wait()
        for path, stamp in stamps.items():
            if size_and_mtime(path) != stamp:
                self.edited.append(self.name_of(path))

    def finish(self) -> ProjectSeen:
        self.run_ended.set()
        self.thread.join(FINISH_SECONDS if self.is_listed else 0)
        return ProjectSeen(self.listing, list(self.edited))
