"""Digests by which two runners can tell whether they would load the same."""

from __future__ import annotations

import configparser
import contextlib
import json
import re
from typing import Any

from ansible import constants

from ..launcher.project_files import TooManyFiles, Tree, digest_of
from ..seam import values
from .project import Project


def spelled(value: Any) -> str:
    return values.ciphertext_of(value) or re.sub(r" at 0x\w+", "", repr(value))


def digest_of_value(project: Project, value: Any) -> str:
    text = json.dumps(value, skipkeys=True, default=spelled)
    return digest_of(text.replace(project.shipped_copy, "").replace(project.directory, "").encode())


def digest_of_place(project: Project, path: str) -> str:
    """Empty if nothing is there, such as in a config file that has only comments."""
    content: list[Any] = []
    if path == constants.CONFIG_FILE:
        parser = configparser.ConfigParser(inline_comment_prefixes=";", interpolation=None)
        parser.read(path, "utf-8")
        content = sorted((name, *item) for name in parser for item in parser[name].items())
    else:
        with contextlib.suppress(TooManyFiles):
            files = Tree([path]).digests.items()  # Galaxy's has the time of the installation
            content = [file for file in files if not file[0].endswith("/.galaxy_install_info")]
    return digest_of_value(project, content) if content else ""
