"""Ends a batch whose runner has lost its lease, before it starts anything more."""

from __future__ import annotations

import subprocess
from typing import Any

from .. import processes
from ..seam.steps import around
from ..wire.lease import Lease


class Fence:
    def __init__(self, directory: str) -> None:
        self.lease = Lease(directory)

    def install(self) -> None:
        around(subprocess.Popen, "__init__", self.start_program)

    def check(self) -> None:
        if self.lease.overdue() > 0:
            processes.die()

    def start_program(self, original: Any, *args: Any, **kwargs: Any) -> None:
        """The runner may have been frozen since the task began."""
        self.check()
        original(*args, **kwargs)
