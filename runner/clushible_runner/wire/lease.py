"""The time until which this runner may start tasks, shared by the launcher and its batches.

Batches read it themselves, since after a freeze they may wake before the launcher does.
"""

from __future__ import annotations

import mmap
import os
import time


def now() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Lease:
    def __init__(self, directory: str) -> None:
        descriptor = os.open(os.path.join(directory, "lease"), os.O_CREAT | os.O_RDWR, 0o600)
        if os.fstat(descriptor).st_size == 0:
            os.write(descriptor, bytes(8))
        self.until = memoryview(mmap.mmap(descriptor, 8)).cast("q")
        os.close(descriptor)

    def extend(self, until: float) -> None:
        self.until[0] = max(self.until[0], int(until * 1000))

    def overdue(self) -> float:
        """Seconds since it ran out; negative while it holds."""
        return now() - self.until[0] / 1000
