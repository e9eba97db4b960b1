"""What the code of a collection's or a site's plugin shows of it."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from ..seam import api

STARTS_PROGRAMS = re.compile(r"\b(subprocess|os\.system|os\.popen)\b")
USES_FILES = re.compile(
    r"\b(pathlib|glob|shelve|keyring|socket\.get(hostname|fqdn))\b|(?<![\w.])open\("
    r"|\bos\.(path|listdir|scandir|walk|stat)"
)
DOCUMENTATION = re.compile(r"""(?ms)^(DOCUMENTATION|EXAMPLES|RETURN) = r?(['"]{3}).*?\2""")


@functools.lru_cache(maxsize=None)
def source_of(path: str) -> str:
    """Empty for Ansible's own. The documentation is kept, since it names the variables."""
    return "" if path.startswith(api.HOME) else Path(path).read_text(errors="replace")


@functools.lru_cache(maxsize=None)
def code_of(path: str) -> str:
    return DOCUMENTATION.sub("", source_of(path))


def starts_programs(path: str) -> bool:
    return bool(STARTS_PROGRAMS.search(code_of(path)))


@functools.lru_cache(maxsize=None)
def uses_machine(path: str) -> bool:
    return starts_programs(path) or bool(USES_FILES.search(code_of(path)))


def reads_hosts(path: str) -> bool:
    return "hostvars" in code_of(path)
