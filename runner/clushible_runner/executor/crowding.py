"""Whether another worker would only wait for a core, and so slow the others toward timeouts."""

from __future__ import annotations

import os
import time

RUNNABLE_FOR_EACH_CORE = 3
# If nothing starts or ends for this long, one more may start, so that hung hosts cannot block the
# rest on a runner that is always busy. Any faster, and an overload grows until ssh times out.
STANDSTILL_SECONDS = 10
LOOK_SECONDS = 0.005


class Crowding:
    def __init__(self) -> None:
        self.most_runnable = RUNNABLE_FOR_EACH_CORE * (os.cpu_count() or 1)
        self.last_change = time.monotonic()
        self.last_look, self.was_crowded = 0.0, False

    def note_change(self) -> None:
        self.last_change = time.monotonic()

    def is_crowded(self) -> bool:
        if time.monotonic() - self.last_change > STANDSTILL_SECONDS:
            return False
        if time.monotonic() - self.last_look > LOOK_SECONDS:
            self.last_look, self.was_crowded = time.monotonic(), self.look()
        return self.was_crowded

    def look(self) -> bool:
        try:
            with open("/proc/loadavg", "rb", buffering=0) as file:
                return int(file.read().split()[3].partition(b"/")[0]) > self.most_runnable
        except (OSError, IndexError, ValueError):
            return False
