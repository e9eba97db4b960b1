#!/usr/bin/python3
"""The CPU of the cron pass for one node that has lost its files: one_node.py BINARY [NODES]

Needs root. The nodes have one boot id, so an edit to its `host_vars` makes that node stale.
"""

import itertools
import shutil
import statistics
import sys
from pathlib import Path

from fleet import lab
from idle_pass import measure

REPEATS = 3
CACHE = "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = {}\n"


def main(binary, count="200"):
    binary = Path(binary).resolve()
    if not lab.inside():
        return lab.enter([__file__, binary, count])
    cluster = lab.Lab()
    names = cluster.write_inventory(int(count))
    whole = [binary, "-w", f"node[001-{len(names):03}]", "--runners", ",".join(lab.RUNNERS)]
    whole += ["-i", "inventory.ini", "--state-dir", cluster.directory / "s", "--quiet", "part.yml"]
    cron, edits = [*whole, "--stale", "24h", "--skip-down"], itertools.count()
    (cluster.project / "host_vars").mkdir()

    def cpu(argv):
        return sum(measure(cluster, argv)[1:])

    def one_node():
        home = Path("/var/tmp/fleet", names[-1])
        before = (home / "etc/hosts").read_text()
        shutil.rmtree(home)
        (cluster.project / f"host_vars/{names[-1]}.yml").write_text(f"boot: {next(edits)}")
        seconds = cpu(cron)
        if (home / "etc/hosts").read_text() != before:
            sys.exit("the node did not get the file of a whole run")
        return seconds

    print(f"{count + ' nodes':14}{'idle':>8}{'one node':>10}{'whole':>8}{'pass':>8}{'added':>8}")
    (cluster.project / "ansible.cfg").write_text(CACHE.format(cluster.directory / "facts"))
    cpu(whole)
    rounds = {"fact cache": [(cpu(cron), one_node()) for _ in range(REPEATS)]}
    (cluster.project / "ansible.cfg").unlink()
    all_nodes = cpu(whole)
    rounds["no cache"] = [(cpu(cron), one_node()) for _ in range(REPEATS)]
    for name, pairs in rounds.items():
        idle, one = map(statistics.median, zip(*pairs))
        shares = f"{one / all_nodes:8.3f}{(one - idle) / all_nodes:8.3f}"
        print(f"{name:14}{idle:8.1f}{one:10.1f}{all_nodes:8.1f}{shares}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
