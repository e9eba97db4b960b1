"""The one reader of the project: for its version, and for edits during a run.

It lists the usual places, and learns all other files from Ansible's looks. The controller keeps
the digest that such a file had when a run first read it. While the file differs from that, it has
a line in the listing. So learning of a file changes no version, and editing it does.

It works on a thread, so that a large project or a hung mount cannot block the launcher.
"""

from __future__ import annotations

import collections
import contextlib
import fnmatch
import glob
import json
import os
import queue
import re
import stat
import threading
import time

from ..wire import messages
from ..wire.looks import FILE, FOLDER, PATTERN, WRITES, stamp_of
from .project_files import (
    OF_CODE,
    VARIABLE_FOLDERS,
    TooManyFiles,
    Tree,
    digest_of,
    digest_of_file,
    usual_places,
)

# As in `events::FilesRead`.
MISSING, OUTPUT, LEARNT = "-", "!", "~"
PAUSE_SECONDS = 0.5  # between messages, or the controller would take many files for a flood
FINISH_SECONDS = 1
NO_INPUT = re.compile(r"/(dev|proc|sys)/|.*/ansible-local-")
BELOW_VARIABLES = re.compile(rf"(.*?/(?:{'|'.join(VARIABLE_FOLDERS)}))(?:/.*)?")
SOURCE = re.compile(r".*\.(j2|ya?ml|json|ini|cfg|py)|(.*/)?(templates|roles|\w*vars)/.*")


def status_of(path: str) -> os.stat_result | None:
    with contextlib.suppress(OSError, ValueError):
        return os.stat(path)
    return None


def lines_of(digests: dict[str, str]) -> str:
    return "".join(f"{digest} {name}\n" for name, digest in sorted(digests.items()))


class ProjectReader(threading.Thread):
    """The working directory is the project's."""

    def __init__(self, order: messages.Open, arguments: list[str], scratch: str) -> None:
        super().__init__(daemon=True)
        self.order, self.arguments, self.scratch = order, arguments, scratch
        self.began, self.directory = time.time(), os.getcwd()
        self.top = os.path.join(order.shipment["copy"] if order.shipment else self.directory, "")
        self.looks: queue.SimpleQueue[bytes] = queue.SimpleQueue()  # an empty one is the last
        self.messages: collections.deque[messages.Message] = collections.deque()
        self.places: tuple[str, ...] = ()
        self.others: dict[str, str] = {}  # digests by name, of those outside the usual places
        self.stamps: set[tuple[str, str]] = set()
        self.told: set[str] = set()
        self.edited: list[str] = []
        self.written: list[str] = []  # patterns; there is at least one if the playbook may write
        self.is_listed = False
        self.is_ending = threading.Event()
        self.start()

    def is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(self.top)

    def name_of(self, path: str) -> str:
        if path.startswith(f"{self.directory}/"):
            path = path[len(self.directory) + 1 :]
        elif self.is_inside(path):
            path = os.path.relpath(path, self.directory)
        is_plain = path.isprintable() and not path.startswith(('"', FOLDER, PATTERN))
        return path if is_plain else json.dumps(path)

    def entry_of(self, name: str) -> tuple[str, str]:
        mark = next(mark for mark in (FOLDER, PATTERN, FILE) if name.startswith(mark))
        path = name[len(mark) :]
        path = json.loads(path) if path.startswith('"') else path
        return mark, os.path.normpath(os.path.join(self.directory, path))

    def is_usual(self, path: str) -> bool:
        return f"{path}/".startswith(self.places)

    def is_small(self, folder: str) -> bool:
        """One that holds the playbook also holds other playbooks, and logs."""
        return self.is_inside(folder) and not any(p.startswith(f"{folder}/") for p in self.places)

    def digest(self, mark: str, path: str) -> str:
        if mark == PATTERN:
            return digest_of(os.fsencode(str(sorted(map(self.name_of, glob.glob(path))))))
        status = status_of(path)
        if mark == FOLDER:
            tree = Tree([path])
            self.stamps.update(tree.stamps.items())
            named = {self.name_of(file): digest for file, digest in tree.digests.items()}
            return digest_of(lines_of(named).encode())
        self.stamps.add((path, stamp_of(status)))
        if status is None or not stat.S_ISREG(status.st_mode):
            return "other" if status else MISSING
        # The digest of a private file could be used to guess a password in it.
        if status.st_mode & stat.S_IROTH or self.order.shipment and self.is_inside(path):
            with contextlib.suppress(OSError):
                return digest_of_file(path, status.st_size)
        return digest_of(b"%d" % status.st_mtime)

    def list_files(self) -> messages.ProjectListed:
        places = [os.path.abspath(path) for path in usual_places(self.arguments) if path]
        self.places, tree = tuple(os.path.join(path, "") for path in places), Tree(places)
        listed = {}
        for path, digest in tree.digests.items():
            if self.order.known_files.get(self.name_of(path)) != OUTPUT:
                listed[self.name_of(path)] = digest
        self.stamps.update(tree.stamps.items())
        for name, first in self.order.known_files.items():
            mark, path = self.entry_of(name)
            if first != OUTPUT and not self.is_usual(path):
                self.others[name] = self.digest(mark, path)
                if first not in ("", self.others[name]):
                    listed[name] = LEARNT + self.others[name]
        return messages.ProjectListed(lines_of(listed), dict(self.others))

    def may_be_output(self, path: str) -> bool:
        is_source = self.is_inside(path) and SOURCE.fullmatch(self.name_of(path))
        return bool(self.written) and not (is_source and not self.order.shipment)

    def is_named_as_output(self, path: str) -> bool:
        return any(fnmatch.fnmatch(path, pattern) for pattern in self.written)

    def is_fresh(self, mark: str, path: str) -> bool:
        paths = glob.glob(path) if mark == PATTERN else [path, *Tree([path] if mark else []).stamps]
        return any(status.st_ctime >= self.began for status in map(status_of, paths) if status)

    def take_look(self, mark: str, path: str, stamp: str) -> dict[str, str]:
        if mark == WRITES:
            self.written.append(path)
        if mark == WRITES or NO_INPUT.match(path) or path.startswith(self.scratch):
            return {}
        if stamp:
            self.stamps.add((path, stamp))
        if self.is_usual(path):
            return {}
        if variables := BELOW_VARIABLES.fullmatch(path):
            mark, path = FOLDER, variables[1]
        elif mark != PATTERN and OF_CODE.fullmatch(path):
            mark = FOLDER
        elif mark == FOLDER and not self.is_small(path):
            mark = FILE
        name = mark + self.name_of(path)
        if name in self.told or self.order.known_files.get(name) == OUTPUT:
            return {}
        self.told.add(name)
        if name not in self.others:
            if self.may_be_output(path) and self.is_fresh(mark, path):
                return {}  # a run that leaves it alone will learn of it
            self.others[name] = self.digest(mark, path)
        return {name: self.others[name]}

    def finish_run(self) -> None:
        edited, outputs = set(), {}
        for path, stamp in self.stamps:
            # Our own files, such as the playbook of -m, have been removed by now.
            if stamp_of(status_of(path)) != stamp and not path.startswith(self.scratch):
                if not self.may_be_output(path):
                    edited.add(self.name_of(path))
                elif self.name_of(path) in self.others or self.is_named_as_output(path):
                    outputs[self.name_of(path)] = OUTPUT
        for name, digest in self.others.items() if self.written and not edited else ():
            mark, path = self.entry_of(name)
            if mark != FILE and self.digest(mark, path) != digest:
                outputs[name] = OUTPUT
        if outputs:
            self.messages.append(messages.FilesRead(outputs))
        self.edited = sorted(edited)

    def run(self) -> None:
        try:
            self.messages.append(self.list_files())
        except TooManyFiles:
            self.messages.append(messages.ProjectListed("", {}))
        self.is_listed = True
        taken: set[bytes] = set()
        found: dict[str, str] = {}
        for line in iter(self.looks.get, b""):
            if line not in taken:
                taken.add(line)
                with contextlib.suppress(ValueError, TooManyFiles):
                    found.update(self.take_look(*json.loads(line)))
            if found and self.looks.empty():
                self.messages.append(messages.FilesRead(found))
                found = {}
                self.is_ending.wait(PAUSE_SECONDS)
        if found:
            self.messages.append(messages.FilesRead(found))
        with contextlib.suppress(TooManyFiles):
            self.finish_run()

    def finish(self) -> None:
        self.looks.put(b"")
        self.is_ending.set()
        self.join(FINISH_SECONDS if self.is_listed else 0)
        self.messages.append(messages.FilesEdited(self.edited))
