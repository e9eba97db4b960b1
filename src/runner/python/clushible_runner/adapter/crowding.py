"""Whether another worker would only wait for a core, and so slow the others toward timeouts."""

from __future__ import annotations

import os
import time

RUNNABLE_FOR_EACH_CORE = 3
# If nothing starts or ends for this long, the load is not ours, and our own work is waiting.
STANDSTILL_SECONDS = 0.25


class Crowding:
    def __init__(self) -> None:
        self.most_runnable = RUNNABLE_FOR_EACH_CORE * (os.cpu_count() or 1)
        self.last_change = time.monotonic()

    def note_change(self) -> None:
        self.last_change = time.monotonic()

    def is_crowded(self) -> bool:
        if time.monotonic() - self.last_change > STANDSTILL_SECONDS:
            return False
        try:
            with open("/proc/loadavg", "rb", buffering=0) as file:
                return int(file.read().split()[3].partition(b"/")[0]) > self.most_runnable
        except (OSError, IndexError, ValueError):
            return False
