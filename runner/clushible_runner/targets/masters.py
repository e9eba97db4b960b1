"""When a host's ssh control master ends."""

from __future__ import annotations

import math
import re

from .. import scratch
from .session import Session

UNITS = {b"": 1, b"s": 1, b"m": 60, b"h": 3600, b"d": 86400, b"w": 604800}


def persists_for(ssh: list[bytes]) -> float:
    """How long the site lets an unused one live, as far as its arguments say."""
    found = re.search(rb"controlpersist[= ]+[\"']?(\d\w*)", b" ".join(ssh).lower())
    parts = re.findall(rb"(\d+)([smhdw]?)", found[1]) if found else []
    return sum(int(count) * UNITS[unit] for count, unit in parts) or math.inf


def spare(directory: str, host: str, session: Session) -> None:
    """Leaves it to end by its ControlPersist, as under plain Ansible: a job needs its login."""
    path = scratch.file_for(directory, scratch.SPARED, host)
    if not path.exists():
        path.write_text(str(session.master_pid()))


def stop(directory: str, host: str, session: Session) -> None:
    is_spared = scratch.file_for(directory, scratch.SPARED, host).exists()
    if persists_for(session.ssh) < math.inf and not is_spared:
        session.stop_master()
