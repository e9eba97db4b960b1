#!/usr/bin/python3
"""The CPU of a --stale pass with nothing to do, beside `clush true`: idle_pass.py BINARY [NODES]

Needs root and clush. Both log in to the same real sshd, in speed.py's cluster with four runners.
"""

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from fleet import lab

REPEATS = 3
PLAYBOOK = "- {hosts: all, gather_facts: false, tasks: [raw: 'true']}\n"


def measure(cluster, argv):
    """Seconds of wall time, of CPU on the controller and runners, and of CPU on the nodes."""

    def clocks():
        own = resource.getrusage(resource.RUSAGE_CHILDREN)
        runners, nodes = cluster.cpu()
        return time.monotonic(), own.ru_utime + own.ru_stime + runners, nodes

    cluster.reset([None] * len(lab.RUNNERS))
    before = clocks()
    done = subprocess.run(argv, cwd=cluster.project, capture_output=True, text=True)
    after = clocks()
    if done.returncode or done.stdout or done.stderr:
        sys.exit(f"{argv[0]} was not silent:\n{done.stdout}{done.stderr}")
    return [end - start for start, end in zip(before, after)]


def main(binary, count="400"):
    binary = Path(binary).resolve()
    if not lab.inside():
        return lab.enter([__file__, binary, count])
    cluster = lab.Lab()
    names = cluster.write_inventory(int(count))
    nodes, state = f"node[001-{len(names):03}]", cluster.directory / "state"
    (cluster.project / "idle.yml").write_text(PLAYBOOK)
    stale = [binary, "-w", nodes, "--runners", ",".join(lab.RUNNERS), "-i", "inventory.ini"]
    stale += ["--state-dir", state, "--stale", "24h", "--skip-down", "idle.yml"]
    clush = ["clush", "-S", "-w", nodes, "-o", f"-p{lab.NODE_PORT}", "true"]
    measure(cluster, [*stale, "--quiet"])

    rounds = [(measure(cluster, clush), measure(cluster, stale)) for _ in range(REPEATS)]
    if len(list(state.glob("runs/*.journal"))) != 1:
        sys.exit("a pass was not idle")
    theirs, ours = ([statistics.median(each) for each in zip(*side)] for side in zip(*rounds))
    print(f"{count + ' nodes':18}{'wall':>8}{'own CPU':>10}{'node CPU':>10}{'all CPU':>10}")
    for name, (wall, own, node) in (("clush true", theirs), ("clushible --stale", ours)):
        print(f"{name:18}{wall:8.1f}{own:10.1f}{node:10.1f}{own + node:10.1f}")
    print(f"{'ratio':26}{ours[1] / theirs[1]:10.2f}{sum(ours[1:]) / sum(theirs[1:]):20.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
