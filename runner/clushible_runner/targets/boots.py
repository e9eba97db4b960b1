"""Boot ids that fork servers have told, which spare the probe a login as each host ends.

A batch writes them to the runner's private directory, where the probe finds them.
"""

from __future__ import annotations

import contextlib
import hashlib
import pathlib


def path_of(directory: str, host: str) -> pathlib.Path:
    digest = hashlib.sha256(host.encode(errors="replace")).hexdigest()
    return pathlib.Path(directory, f"boot-{digest}")


def write(directory: str, host: str, boot: str) -> None:
    with contextlib.suppress(OSError):
        path_of(directory, host).write_bytes(boot.encode(errors="replace"))


def take(directory: str, host: str) -> str:
    """Empty if it is not known."""
    path = path_of(directory, host)
    try:
        boot = path.read_bytes().decode()
        path.unlink()
    except OSError:
        return ""
    return boot
