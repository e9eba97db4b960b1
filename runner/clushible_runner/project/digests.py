"""Digests by which two runners can tell whether they would load the same."""

from __future__ import annotations

import functools
import hashlib
import json
import math
import os
import re
from typing import Any, Container, Iterable

from ansible import constants

from .. import scratch
from ..launcher.project_files import Tree, digest_of, digest_of_file, settings_in
from ..seam import values
from .project import Project

# Bulk data must not delay a run. So the survey has only a sample of it: the ends of some files.
MOST_SAMPLED, SAMPLED_BYTES = 5000, 32 << 10


def code_in(collections: Iterable[str]) -> set[str]:
    return {os.path.join(top, name) for top in collections for name in ("meta", "plugins")}


def portable(path: str) -> str:
    """Runners may have Ansible, and the collections beside it, in different folders."""
    return re.sub(r".*-packages/(?=ansible_collections/)", "", path)


def is_bulk(place: str, path: str) -> bool:
    return "/files/" in path[len(os.path.dirname(place)) :]


def is_within(places: Container[str], path: str) -> bool:
    """Whether the digest of a folder above it shows every difference there."""
    folder = path
    while folder := folder.rpartition("/")[0]:
        if folder in places and not is_bulk(folder, path):
            return True
    return False


def digest_of_whole(path: str) -> str:
    digest = hashlib.blake2b(digest_size=8)
    with open(path, "rb") as file:
        for piece in iter(functools.partial(file.read, 1 << 20), b""):
            digest.update(piece)
    return digest.hexdigest()


class Listing(Tree):
    """All files, unread."""

    most = math.inf

    def digest(self, path: str, status: os.stat_result) -> str:
        return ""

    def names_in(self, folder: str) -> list[str]:
        return os.listdir(folder)


class Place(Listing):
    """A file or a folder that the survey compares."""

    def __init__(self, top: str) -> None:
        self.top, self.sampled = top, 0
        super().__init__([top])

    def digest(self, path: str, status: os.stat_result) -> str:
        """A task may copy its mode too."""
        if is_bulk(self.top, path):
            return f"{status.st_mode} {digest_of_file(path, status.st_size, SAMPLED_BYTES)}"
        return f"{status.st_mode} {digest_of_whole(path)}"

    def add(self, path: str) -> None:
        self.sampled += is_bulk(self.top, path)
        if self.sampled <= MOST_SAMPLED or not is_bulk(self.top, path):
            super().add(path)


def spelled(value: Any) -> str:
    return values.ciphertext_of(value) or re.sub(r" at 0x\w+", "", repr(value))


def digest_of_value(project: Project, value: Any) -> str:
    text = json.dumps(value, skipkeys=True, default=spelled)
    return digest_of(text.replace(project.shipped_copy, "").replace(project.directory, "").encode())


def digest_of_place(project: Project, path: str) -> str | None:
    """None if nothing is there, such as in a config file that has only comments.

    Empty if it is shared and has changed since the run began, so that runners may rightly differ.
    """
    tree = Place(path)
    changed = tree.changed or scratch.nearest_status(path).st_ctime
    if changed >= project.order.began and project.is_shared(path):
        return ""
    content: list[Any] = [
        (name[len(path) :], digest)
        for name, digest in tree.digests.items()
        if os.path.basename(name) != ".galaxy_install_info"  # it has the time of installation
    ]
    if path == constants.CONFIG_FILE:
        parser = settings_in(path)
        content = sorted((name, *item) for name in parser for item in parser[name].items())
    return digest_of_value(project, content) if content else None
