"""Digests by which two runners can tell whether they would load the same."""

from __future__ import annotations

import json
import math
import os
import re
from typing import Any

from ansible import constants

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


def files_at(project: Project, path: str) -> dict[str, str]:
    if not project.holds(path):
        return Tree([path], math.inf).digests
    try:
        return Tree([path], MOST_OF_PROJECT, ENDS_IN_PROJECT).digests
    except TooManyFiles:
        return {}


def digest_of_place(project: Project, path: str) -> str:
    """Empty if nothing is there, such as in a config file that has only comments."""
    content: list[Any]
    if path == constants.CONFIG_FILE:
        parser = settings_in(path)
        content = sorted((name, *item) for name in parser for item in parser[name].items())
    else:
        content = [
            (name[len(path) :], digest)
            for name, digest in files_at(project, path).items()
            if os.path.basename(name) != ".galaxy_install_info"  # it has the time of installation
        ]
    return digest_of_value(project, content) if content else ""
