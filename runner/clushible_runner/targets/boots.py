"""Boot ids that fork servers have told, which spare the probe a login as each host ends.

A batch writes them to the runner's private directory, where the probe finds them.
"""

from __future__ import annotations

import contextlib

from ..scratch import file_for


def write(directory: str, host: str, boot: str) -> None:
    with contextlib.suppress(OSError):
        file_for(directory, "boot", host).write_bytes(boot.encode(errors="replace"))


def take(directory: str, host: str) -> str:
    """Empty if it is not known."""
    path = file_for(directory, "boot", host)
    try:
        boot = path.read_bytes().decode()
        path.unlink()
    except OSError:
        return ""
    return boot
