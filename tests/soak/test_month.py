"""A month of the cron line, with reboots, outages, edits, failures, kills and jumps of the clock.

    CLUSHIBLE_MONTH_SEED=0 CLUSHIBLE_MONTH_DAYS=30 pytest -s tests/soak/test_month.py

The controller's clock is shifted. Only the passes after each event run, until one is idle.
After each pass, every host that `hosts` does not call stale must have the files of a whole run.
"""

import collections
import contextlib
import json
import os
import random
import signal
import subprocess
import time

import pytest
from harness import Cluster, Project
from harness.sharing import give_address, reboot, sharing_nodes
from harness.tree import TOP, find_binary

NODES, MINUTE, HOUR = 4, 60, 3600
ALL = ["-w", f"node[1-{NODES}]"]
CRON = [*ALL, "--quiet", "--stale", "24h", "--skip-down", "--on-locked", "skip"]
EVENTS = "reboot reboot move outage edit edit_one fault kill jump by_hand".split()


class Month:
    def __init__(self, seed, project):
        self.dice, self.project = random.Random(seed), project
        self.nodes = sharing_nodes(project, project.cluster, NODES)
        runner = project.cluster.runners(1)
        project.config.write_text(f'{project.config.read_text()}[clushible]\nrunners = "{runner}"')
        self.clock = str(project.home / "clock.so")
        source = TOP / "tests/soak/shifted_clock.cpp"
        subprocess.run(["c++", "-shared", "-fPIC", "-o", self.clock, source], check=True)
        self.elapsed = self.error = 0  # in seconds; the second is that of the clock
        self.down, self.motto, self.mottoes = set(), "", {}
        self.counts = collections.Counter()

    def env(self):
        shift = str(self.elapsed + self.error)
        return {"LD_PRELOAD": self.clock, "CLOCK_SHIFT": shift, "CLUSHIBLE_UNATTENDED": "1"}

    def reboot(self, node):
        reboot(node)

    def move(self, node):
        reboot(node)
        give_address(node, f"10.0.1.{self.dice.randrange(250)}")

    def outage(self, node):
        if self.down:
            node = self.down.pop()
            reboot(node)
            node.start()
        else:
            self.down.add(node)
            node.kill()

    def edit(self, _):
        self.motto = f"all{self.dice.randrange(3)}"
        self.project.write("group_vars/all.yml", f"motto: {self.motto}")

    def edit_one(self, node):
        self.mottoes[node.name] = f"own{self.dice.randrange(3)}"
        self.project.write(f"host_vars/{node.name}.yml", f"motto: {self.mottoes[node.name]}")

    def fault(self, node):
        broken = [path for n in self.nodes if (path := n.home / "broken").exists()]
        broken[0].unlink() if broken else (node.home / "broken").touch()

    def kill(self, node):
        self.dice.choice([self.move, self.edit])(node)
        running = self.project.start(*CRON, env=self.env())
        time.sleep(self.dice.uniform(1, 4))
        running.signal(signal.SIGKILL)
        running.wait()
        self.project.cluster["svc1"].wait_for_clean()

    def jump(self, _):
        self.error = 0 if self.error else self.dice.choice([-6, 6]) * HOUR

    def by_hand(self, node):
        self.project.run("-w", node.name, "-e", "motto=trial", env=self.env())

    def check(self):
        """A node that is down may be in the others' files or not, as it was when they were made."""
        words = ["hosts", "--stale", "24h", "--nodeset"]
        stale = self.project.command(*words, env=self.env()).stdout
        stale = self.project.command("nodeset", "-e", input=stale).stdout.split()
        up = [node for node in self.nodes if node not in self.down]
        keys = set()
        for node in (node for node in up if node.name not in stale):
            *facts, names, key = (node.home / "disk/shared").read_text().splitlines()
            for other in up:
                address = json.loads((other.home / "facts/address.fact").read_text())
                assert f"{address} {other.name}" in facts, node.name
            motto = self.mottoes.get(node.name, self.motto)
            assert names == f"{','.join(n.name for n in self.nodes)} {motto}", node.name
            keys.add(f"{key}\n")
            self.counts["hosts checked"] += 1
        if self.nodes[0] in up and keys:
            keys.add((self.nodes[0].home / "disk/master").read_text())
        assert len(keys) <= 1
        return stale

    def settle(self):
        for _ in range(12):
            self.elapsed += MINUTE
            result = self.project.run(*CRON, env=self.env())
            self.counts["passes"] += 1
            assert result.status in (0, 2)
            stale = self.check()
            if not result.report:
                if not self.counts["fault"]:  # after one, a host may be in its pause
                    assert set(stale) <= {node.name for node in self.down}
                return
        pytest.fail("the passes do not come to rest")

    def run(self, days):
        self.settle()
        while self.elapsed < days * 24 * HOUR:
            self.elapsed += self.dice.randrange(2 * HOUR, 30 * HOUR)
            event, node = self.dice.choice(EVENTS), self.dice.choice(self.nodes)
            print(f"day {self.elapsed / 24 / HOUR:.1f}: {event} {node.name}")
            self.counts[event] += 1
            getattr(self, event)(node)
            self.settle()
        return dict(self.counts)


def test_no_host_is_called_up_to_date_that_a_whole_run_would_change(tmp_path):
    seed = int(os.environ.get("CLUSHIBLE_MONTH_SEED", 0))
    with contextlib.closing(Cluster([tmp_path, find_binary(), TOP])) as cluster:
        month = Month(seed, Project(tmp_path, cluster, find_binary()))
        print(month.run(int(os.environ.get("CLUSHIBLE_MONTH_DAYS", 30))))
