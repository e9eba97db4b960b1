#!/usr/bin/python3
"""Times recording, replaying and listing runs, on made-up events: reporting.py BUILD_DIRECTORY

The build must be optimised, and configured with -DCLUSHIBLE_TESTS=ON.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOSTS, TASKS = 10_000, 300
EVENTS = 2 * HOSTS * TASKS


def measure(label, *argv, events=0):
    began = time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([str(word) for word in argv], **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.monotonic() - began
    if status != 0:
        sys.exit(f"failed: {' '.join(child.args)}")
    rate = f"{events / seconds:12,.0f} events/s" if events else ""
    cpu = usage.ru_utime + usage.ru_stime
    print(
        f"{label:46}{seconds:7.2f} s{cpu:7.2f} s CPU{usage.ru_maxrss / 1024:6.0f} MB{rate}",
        flush=True,
    )


def main(build):
    clushible, feed = build / "clushible", build / "tests/bench/bench_observer"
    with tempfile.TemporaryDirectory() as scratch:
        large, many = Path(scratch, "large"), Path(scratch, "many")
        state = ["--state-dir", large]
        reports = [f"--report={scratch}/r.{ending}" for ending in ("json", "xml", "html", "prom")]
        label = f"record {HOSTS:,} hosts x {TASKS} tasks"
        measure(label, feed, HOSTS, TASKS, 1, *state, events=EVENTS)
        print(f"its journal: {next(large.glob('runs/*.journal')).stat().st_size >> 20} MB")
        measure("show it", clushible, "show", *state, events=EVENTS)
        measure("show it, with all four reports", clushible, "show", *state, *reports)
        stream = [*state, "--events", os.devnull]
        measure(
            "record a tenth, with --events",
            feed,
            HOSTS,
            TASKS // 10,
            1,
            *stream,
            events=EVENTS // 10,
        )

        state = ["--state-dir", many]
        measure("record 1,000 runs of 2,500 hosts", feed, 2500, 2, 1000, *state)
        measure("list them", clushible, "runs", *state)
        measure("one host across them", clushible, "history", "node01234", *state)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else sys.exit(__doc__)
