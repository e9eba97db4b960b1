"""The controller's scheduler and the runners' state machines, together, under seeded faults.

Time is in ticks. A failure names its seed; $CLUSHIBLE_TEST_SCHEDULES sets how many there are.
"""

import os
import random
import subprocess
from pathlib import Path

import pytest
from joint import playbook
from joint.batch import Batch, wire
from joint.nodes import Nodes

SCHEDULES = int(os.environ.get("CLUSHIBLE_TEST_SCHEDULES", 10_000))
PARTS = 4
EXACT, FREE, LOCKSTEP = range(3)
FAULTS = ["kill", "cut", "cut", "crash", "crash", "rejoin", "rejoin", "stop", "stop", "cancel"]
LONGEST_RUN = 3000


@pytest.fixture(scope="module")
def pipe():
    build = Path(os.environ.get("CLUSHIBLE", Path(__file__).parents[2] / "build/clushible")).parent
    program = build / "tests/simulation/scheduler_pipe"
    with subprocess.Popen(
        program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as pipe:
        yield pipe


class Trial:
    def __init__(self, pipe, seed):
        self.pipe, self.dice = pipe, random.Random(seed)
        dice = self.dice
        self.hosts, self.runners = dice.randint(2, 5), dice.randint(2, 3)
        self.stages = playbook.generate(dice, self.hosts)
        self.is_calm = seed % 10 == 0
        self.nodes = Nodes(dice, 0 if self.is_calm else dice.choice([0, 0.05, 0.15]))
        times = [] if self.is_calm else dice.sample(range(2, 12 + 14 * len(self.stages)), 2)
        self.faults = {time: dice.choice(FAULTS) for time in times}
        self.batches, self.down, self.states = {}, set(), {}
        self.is_cancelled = False
        meets = bool(playbook.has_hazard(self.stages))
        split = dice.choice([EXACT] * 6 + [FREE] * 3 + [LOCKSTEP] * meets)
        # A stop ends all waiting, and hosts that no live batch can take come late.
        is_whole = meets or not {"kill", "cut", "crash"} & set(self.faults.values())
        self.nodes.keeps_order = split != FREE and is_whole
        is_repeatable = not playbook.kinds_in(self.stages) & {"once", "reads"}
        job = [split, int(meets), self.hosts, self.runners, dice.randint(1, 3), dice.randint(0, 1)]
        job += [dice.choice([-1, -1, 0, 1]), int(is_repeatable)]
        self.lines = [f"job {' '.join(map(str, job))}\n"]

    def lose(self, runner, lease):
        if runner not in self.down:
            self.down.add(runner)
            self.lines.append(f"lose {runner} {self.nodes.now + lease}\n")
            for batch in self.batches.values():
                if batch.runner == runner and batch.lease_end is None:
                    batch.lease_end = self.nodes.now + lease

    def strike(self, fault):
        runner = self.dice.randrange(self.runners)
        heard = [batch for batch in self.batches.values() if batch.lease_end is None]
        if fault in ("kill", "cut"):
            self.lose(runner, 0 if fault == "kill" else self.dice.randint(3, 12))
        elif fault == "crash" and heard:
            batch = self.dice.choice(heard)
            batch.lease_end = self.nodes.now
            self.lines.append(f'{batch.order.attempt} ["closed"]\n')
        elif fault == "rejoin" and self.down:
            self.lines.append(f"join {self.down.pop()}\n")
        elif fault == "stop":
            self.lines.append(f"stop {self.dice.randrange(3)}\n")
        elif fault == "cancel":
            self.is_cancelled = True
            self.lines.append("cancel\n")

    def obey(self, verb, number, rest=""):
        if verb == "ended":
            self.states[int(number)] = rest.strip()
        elif verb == "retire":
            self.lose(int(number), 0)
        else:
            channel, body = rest.split(" ", 1)
            message = wire.decode(body)
            if channel == "z":
                assert int(number) not in self.down, "a batch on a lost runner"
                self.batches[message.attempt] = Batch(message, int(number), self.stages, self.nodes)
            elif (batch := self.batches.get(int(channel))) and batch.lease_end is None:
                batch.inbox.append(message)

    def advance(self):
        """Whether the scheduler has finished."""
        self.pipe.stdin.write(f"{''.join(self.lines)}advance {self.nodes.now}\n")
        self.pipe.stdin.flush()
        self.lines, answers = [], []
        while " " in (line := self.pipe.stdout.readline()):
            answers.append(line)
        assert line, "the scheduler crashed"
        for answer in answers:
            self.obey(*answer.split(" ", 2))
        return line == "finished\n"

    def tick(self):
        self.nodes.now += 1
        if fault := self.faults.get(self.nodes.now):
            self.strike(fault)
        for attempt, batch in list(self.batches.items()):
            if batch.lease_end is not None and batch.lease_end <= self.nodes.now:
                self.batches.pop(attempt).die()
                continue
            if not batch.tick(delivered=self.dice.random() < 0.9):
                del self.batches[attempt]
            if batch.lease_end is None:
                self.lines += batch.outbox
            else:
                self.nodes.excuse(batch.own)
            batch.outbox.clear()

    def run(self):
        while not ((self.lines or not self.nodes.running) and self.advance()):
            assert self.nodes.now < LONGEST_RUN, "the run does not end"
            self.tick()
        self.judge()

    def judge(self):
        nodes = self.nodes
        assert len(self.states) == self.hosts, "a host has no state"
        if not self.is_cancelled:
            assert not nodes.running, "the run ended while a host was worked on"
            assert not nodes.left_in_block(self.stages), "an always did not run"
        for host, state in self.states.items():
            assert state in ("ok", "changed") or not self.is_calm, "a host was left out"
            if state in ("ok", "changed"):
                assert nodes.has_done_all(host, self.stages), "a success that did not happen"
                if host not in nodes.excused:
                    assert (state == "changed") == (host in nodes.changed), "a wrong change"


@pytest.mark.parametrize("part", range(PARTS))
def test_the_playbooks_promises_hold_under_faults(pipe, part):
    for seed in range(SCHEDULES * part // PARTS, SCHEDULES * (part + 1) // PARTS):
        try:
            Trial(pipe, seed).run()
        except Exception as error:
            raise AssertionError(f"seed {seed}: {error}") from error
