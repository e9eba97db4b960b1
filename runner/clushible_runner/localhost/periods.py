"""When local tasks wrote on this runner, which tells the age of a file without a common clock.

A period ends at the first meeting after a local task on any runner, and all batches count them
alike. A file belongs to the period in which it was last changed while local tasks ran here.
"""

from __future__ import annotations

import contextlib
import json
import os
import time

BEFORE_THE_RUN = -1
PERIODS_OF_A_WAVE = 1 << 24


class Periods:
    def __init__(self, directory: str, wave: int) -> None:
        self.home = os.path.join(directory, "periods")
        self.first = self.current = wave * PERIODS_OF_A_WAVE

    def mark(self, kind: str, destinations: list[str]) -> None:
        os.makedirs(self.home, 0o700, exist_ok=True)
        with open(os.path.join(self.home, f"{self.current}.{kind}"), "ab", buffering=0) as file:
            file.write(json.dumps([time.time_ns(), destinations]).encode() + b"\n")

    def marks(self, period: int, kind: str) -> list[tuple[int, list[str]]]:
        with contextlib.suppress(FileNotFoundError), open(f"{self.home}/{period}.{kind}") as file:
            return [json.loads(line) for line in file if line.endswith("\n")]
        return []

    def begin_task(self, destinations: list[str]) -> None:
        self.mark("began", destinations)

    def destinations(self) -> list[str] | None:
        """Of this runner's local tasks in the current period; None if it has had none."""
        marks = self.marks(self.current, "began")
        return sorted({path for _, paths in marks for path in paths}) if marks else None

    def advance(self) -> None:
        self.mark("ended", [])
        self.current += 1

    def spans(self) -> list[tuple[int, int, float]]:
        """Each period with local tasks here, with its first and its last nanosecond."""
        names = os.listdir(self.home) if os.path.isdir(self.home) else []
        found = []
        for period in (int(name[:-6]) for name in names if name.endswith(".began")):
            if began := self.marks(period, "began"):
                ended = self.marks(period, "ended")
                found.append((period, began[0][0], ended[0][0] if ended else float("inf")))
        return found
