"""Whether another worker would only wait for a core, and so slow the others toward timeouts."""

from __future__ import annotations

import os
import time

from ..launcher import probe

RUNNABLE_FOR_EACH_CORE = 3
# If nothing starts or ends for this long, one more may start, so that hung hosts cannot block the
# rest on a runner that is always busy. Any faster, and an overload grows until ssh times out.
STANDSTILL_SECONDS = 10
LOOK_SECONDS = 0.005


class Crowding:
    def __init__(self) -> None:
        cores = probe.cores()
        self.most_runnable = RUNNABLE_FOR_EACH_CORE * max(cores, 1)
        # Then the machine's load says nothing: it is that of other cores, or of other jobs.
        self.is_confined = cores < (os.cpu_count() or 1)
        self.runnable, self.next_count = 0, 0.0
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
        if self.is_confined:
            if (began := time.monotonic()) >= self.next_count:
                self.runnable = probe.runnable_beside_us()
                self.next_count = began + 20 * (time.monotonic() - began)
            return self.runnable > self.most_runnable
        try:
            with open("/proc/loadavg", "rb", buffering=0) as file:
                return int(file.read().split()[3].partition(b"/")[0]) > self.most_runnable
        except (OSError, IndexError, ValueError):
            return False
