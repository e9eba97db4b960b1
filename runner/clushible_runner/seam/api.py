"""The table's owners by their aliases, as in `api.Task.uuid(task)`."""

from __future__ import annotations

import os

import ansible

from . import check
from .table import Owner, entries_for

VERSION = check.version()
RELEASE = check.judge().like
HOME = os.path.join(ansible.__path__[0], "")

globals().update({entry.owner.alias: entry.owner for entry in entries_for(RELEASE)})


def __getattr__(alias: str) -> Owner:
    raise AttributeError(f"the seam's table has no '{alias}' for this release")
