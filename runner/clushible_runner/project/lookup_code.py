"""What the code of a collection's or a site's lookup shows of it."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from ..seam import api

USES_MACHINE = re.compile(
    r"\b(subprocess|pathlib|glob|shelve|keyring|socket\.get(hostname|fqdn))\b|(?<![\w.])open\("
    r"|\bos\.(path|listdir|scandir|walk|stat|system|popen)"
)
DOCUMENTATION = re.compile(r"""(?ms)^(DOCUMENTATION|EXAMPLES|RETURN) = r?(['"]{3}).*?\2""")


@functools.lru_cache(maxsize=None)
def source_of(path: str) -> str:
    """Empty for Ansible's own."""
    return "" if path.startswith(api.HOME) else Path(path).read_text(errors="replace")


@functools.lru_cache(maxsize=None)
def uses_machine(path: str) -> bool:
    return bool(USES_MACHINE.search(DOCUMENTATION.sub("", source_of(path))))


@functools.lru_cache(maxsize=None)
def reads_hosts(path: str) -> bool:
    return "hostvars" in DOCUMENTATION.sub("", source_of(path))
