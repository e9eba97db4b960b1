#!/usr/bin/python3
"""Times questions about 25,000 hosts, after 20 made-up runs: hosts.py BUILD_DIRECTORY

The build must be configured with -DCLUSHIBLE_TESTS=ON.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from reporting import measure


def main(build):
    clushible, feed = build / "clushible", build / "tests/bench/bench_observer"
    with tempfile.TemporaryDirectory() as scratch:
        state = ["--state-dir", scratch]
        measure("record 20 runs of 25,000 hosts", feed, 25_000, 2, 20, *state)
        print(f"their state: {next(Path(scratch).glob('fleet/*')).stat().st_size / 1e6:.1f} MB")
        for question in ("hosts", "hosts --json", "nodeset -f @fleet:failed"):
            measure(question, clushible, *question.split(), *state)
        shutil.rmtree(Path(scratch, "fleet"))
        measure("hosts, from the journals alone", clushible, "hosts", *state)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else sys.exit(__doc__)
