#!/usr/bin/python3
"""`impact` of a commit that reaches all nodes, beside one check: impact.py BINARY [NODES]

Needs root and git.
"""

import statistics
import subprocess
import sys
from pathlib import Path

from fleet import lab
from idle_pass import measure

REPEATS = 3


def main(binary, count="16"):
    binary = Path(binary).resolve()
    if not lab.inside():
        return lab.enter([__file__, binary, count])
    cluster = lab.Lab()
    names = cluster.write_inventory(int(count))
    flags = ["-w", f"node[001-{len(names):03}]", "--runners", lab.RUNNERS[0], "--quiet"]
    flags += ["-i", "inventory.ini", "--state-dir", cluster.directory / "s", "modules.yml"]

    def commit():
        for words in ("init -q", "add .", "commit -qm x"):
            git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost"]
            subprocess.run([*git, *words.split()], cwd=cluster.project, check=True)

    commit()
    measure(cluster, [binary, *flags])
    with open(cluster.project / "templates/node.conf.j2", "a") as template:
        template.write("edited = yes\n")
    commit()
    commands = [binary, "--check", "--diff", *flags], [binary, "impact", "HEAD", *flags]
    rounds = [[measure(cluster, argv) for argv in commands] for _ in range(REPEATS)]
    check, impact = (
        [statistics.median(run[0] for run in side), statistics.median(sum(run[1:]) for run in side)]
        for side in zip(*rounds)
    )
    print(f"{count + ' nodes':10}{'check':>8}{'impact':>8}{'ratio':>8}")
    for name, one, both in zip(("wall", "CPU"), check, impact):
        print(f"{name:10}{one:8.1f}{both:8.1f}{both / one:8.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
