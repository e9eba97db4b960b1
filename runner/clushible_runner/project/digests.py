"""Digests by which two runners can tell whether they would load the same."""

from __future__ import annotations

import json
import math
import os
import re
from typing import Any

from ansible import constants

from .. import scratch
from ..launcher.project_files import TooManyFiles, Tree, digest_of, settings_in
from ..seam import values
from .project import Project

# Bulk data in the project must not delay a run. The launcher compares it in the meantime.
MOST_OF_PROJECT, ENDS_IN_PROJECT = 5000, 32 << 10


def spelled(value: Any) -> str:
    return values.ciphertext_of(value) or re.sub(r" at 0x\w+", "", repr(value))


def digest_of_value(project: Project, value: Any) -> str:
    text = json.dumps(value, skipkeys=True, default=spelled)
    return digest_of(text.replace(project.shipped_copy, "").replace(project.directory, "").encode())


def tree_at(project: Project, path: str) -> Tree:
    if not project.holds(path):
        return Tree([path], math.inf)
    try:
        return Tree([path], MOST_OF_PROJECT, ENDS_IN_PROJECT)
    except TooManyFiles:
        return Tree([])


def digest_of_place(project: Project, path: str) -> str | None:
    """None if nothing is there, such as in a config file that has only comments.

    Empty if it is shared and has changed since the run began, so that runners may rightly differ.
    """
    tree = tree_at(project, path)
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
