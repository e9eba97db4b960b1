"""Kills, freezes and cuts off real runners, and compares the nodes' record with the report.

    CLUSHIBLE_SOAK_MINUTES=30 CLUSHIBLE_SOAK_SEED=0 pytest -s tests/soak

A seed gives the playbook and the faults. Their moments count lines of the record, not seconds.
"""

import collections
import contextlib
import itertools
import os
import random
import signal
import time

import psutil
from harness import Cluster, Project
from harness.scripted import nodes, play, script
from harness.tree import TOP, find_binary

HOSTS, RUNNERS, LEASE = 6, 3, 8
# Outlives its sshd, and then keeps the launcher's input open: to the runner the line is silent.
RELAY = """
    #!/bin/sh
    mkfifo "$HOME/in$$" && exec 3<>"$HOME/in$$" 4<&0
    setsid sh -c "$SSH_ORIGINAL_COMMAND" <&3 | { trap '' PIPE; cat; cat >/dev/null; } &
    exec cat <&4 >&3
    """
Line = collections.namedtuple("Line", "edge task host runner seen pid")


class Trial:
    def __init__(self, seed, project):
        self.dice = dice = random.Random(seed)
        self.project, self.cluster = project, project.cluster
        self.log = project.write("record", "")
        self.keywords = dice.choice([{}, {}, {"serial": 3}, {"any_errors_fatal": True}])
        self.kinds = dice.sample(["plain", "other", "once", "throttled", "reads"], 2)
        self.flags = dice.choice([[], ["--retries", 1]])
        self.faults = [dice.choice(["kill", "freeze", "cut", "cut", "interrupt"])]
        self.faults += dice.choice([[], [], ["kill"]])
        self.struck, self.frozen = set(), set()

    def task(self, name, **keywords):
        seen = "{{ ansible_play_hosts | length }}" if name == "reads" else "-"
        note = f"{name} {{{{ inventory_hostname }}}} $CLUSHIBLE_TEST_RUNNER {seen} $$ >>{self.log}"
        special = {"once": {"run_once": True}, "throttled": {"throttle": 1}}.get(name, {})
        command = f"echo begin {note}; sleep 0.5; echo end {note}"
        return {"name": name, "raw": command, **special, **keywords}

    def record(self):
        return [Line(*line.split()) for line in self.log.read_text().splitlines()]

    def strike(self, fault, run):
        server = self.cluster[f"svc{self.dice.randint(1, RUNNERS)}"]
        if fault == "interrupt":
            return run.signal(signal.SIGINT)
        self.struck.add(server.name)
        if fault == "kill":
            server.restart()
        elif fault == "freeze":
            server.freeze()
            begun = {int(line.pid) for line in self.record()}
            self.frozen = {process.pid for process in server.processes()} - begun
            time.sleep(self.dice.choice([1, LEASE + 3]))
            server.thaw()
        else:
            for process in server.processes():
                with contextlib.suppress(psutil.Error):
                    if process.name().startswith("sshd"):
                        process.kill()

    def run(self):
        block = {
            "block": [self.task("drain", notify="restart"), *map(self.task, self.kinds)],
            "always": [self.task("resume")],
        }
        script(self.project, HOSTS, play(block, handlers=[self.task("restart")], **self.keywords))
        relay = self.project.write("relay", RELAY, 0o755)
        runners = self.cluster.runners(RUNNERS, settings=[f"ForceCommand {relay}"])
        flags = ["--runners", runners, "--nsets", RUNNERS, "--runner-timeout", LEASE, *self.flags]
        run = self.project.start("-w", f"node[1-{HOSTS}]", *flags)
        for fault, moment in zip(self.faults, sorted(self.dice.sample(range(1, 8 * HOSTS), 2))):
            while len(self.record()) < moment and run.process.poll() is None:
                time.sleep(0.05)
            self.strike(fault, run)
        result = run.wait()
        record = self.record()
        time.sleep(1)
        assert self.record() == record, "a task ran after the run's end"
        self.check_promises(record)
        self.check_report(record, result)
        return result

    def check_promises(self, record):
        running = {}
        for at, line in enumerate(record):
            if line.edge == "end":
                running.pop(line.host, None)
                continue
            # A task that never ends was killed with its runner. A frozen one may still write once.
            ends = line._replace(edge="end") in record[at:]
            if int(line.pid) in self.frozen:  # it started in time, and wrote only as it thawed
                continue
            assert line.host not in running, f"two tasks at once: {line}"
            assert len(running) < self.keywords.get("serial", HOSTS), f"serial: {line}"
            assert line.task != "throttled" or "throttled" not in running.values(), "throttle"
            assert line.seen in ("-", str(HOSTS)), f"a short answer: {line}"
            if ends and not ("freeze" in self.faults and line.runner in self.struck):
                running[line.host] = line.task
        onces = [line for line in record if line[:2] == ("begin", "once")]
        assert len(onces) <= HOSTS // self.keywords.get("serial", HOSTS), "run_once ran twice"
        if "any_errors_fatal" in self.keywords and not self.flags:
            for before, after in itertools.pairwise(["drain", *self.kinds]):
                if any(line.task == after for line in record):
                    done = {line.host for line in record if line[:2] == ("end", before)}
                    assert len(done) == (1 if before == "once" else HOSTS), f"{after} went on"

    def check_report(self, record, result):
        assert sorted(result.hosts) == nodes(1, HOSTS)
        assert set(result.states) <= {"changed", "lost", "not_run"}
        assert result.status == 130 or (result.status == 0) == (set(result.states) == {"changed"})
        for host, entry in result.hosts.items():
            done = {line.task for line in record if line.host == host and line.edge == "end"}
            if entry["state"] == "changed":
                assert done | {"once"} >= {"drain", *self.kinds, "resume", "restart"}, host
            elif entry["state"] == "not_run" and entry["attempts"] == 1:
                assert ("drain" in done) == ("resume" in done), f"{host} was left drained"
            elif entry["state"] == "lost":
                assert entry["runner"] in self.struck, f"{host} was lost for no reason"


def test_the_report_is_what_the_nodes_recorded(tmp_path):
    end = time.monotonic() + 60 * float(os.environ.get("CLUSHIBLE_SOAK_MINUTES", 30))
    failed = []
    for seed in itertools.count(int(os.environ.get("CLUSHIBLE_SOAK_SEED", 0))):
        cluster = Cluster([tmp_path, find_binary(), TOP])
        project = Project(tmp_path / str(seed), cluster, find_binary())
        trial = Trial(seed, project)
        try:
            outcome = trial.run().states
        except AssertionError as error:
            outcome = f"FAILED: {error}"
            failed.append(seed)
        finally:
            project.close()
            cluster.close()
        print(f"seed {seed}:", trial.keywords, trial.kinds, trial.flags, trial.faults, outcome)
        if time.monotonic() > end:
            break
    assert not failed
