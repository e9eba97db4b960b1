"""The state machine of one batch, with lists of tasks in place of Ansible."""

import pytest
from clushible_runner.coordination import actions as do
from clushible_runner.coordination.actions import Intent, Loaded, News, Next, Ran, Status, Task
from clushible_runner.coordination.claims import claim_all
from clushible_runner.coordination.positions import FIRST
from clushible_runner.coordination.round import Plan, Round
from clushible_runner.coordination.status import FAILED, REMOVED, UNREACHABLE, SharedStatus
from clushible_runner.wire.messages import Claim, Release

A, B, C = Task("a"), Task("b"), Task("c")
ONCE = Task("once", is_hazard=True)
INCLUDE = Task("include", is_include=True)


class World:
    """Hosts 0 and 2 are this batch's, and 1 is another's. The slowest host's task ends last."""

    def __init__(self, tasks, slow=None, **plan):
        self.round = Round(Plan(0, [0, 1, 2], [], tasks, size=3, most_claimed=8, **plan))
        self.ahead = {0: list(tasks), 2: list(tasks)}
        self.taken, self.busy, self.slow = {}, set(), slow
        self.grants, self.log, self.arrivals = [], [], []
        self.failed, self.fails, self.files = set(), {}, {}
        self.intent = lambda hosts: Intent(hosts)
        self.others = lambda arrival, release: None  # changes a release as another batch would

    def play(self):
        script, answer = self.round.run(), None
        for _ in range(500):
            try:
                action = script.send(answer)
            except StopIteration:
                return self.log
            answer = getattr(self, type(action).__name__)(*action)
        pytest.fail(f"no end: {self.log}")

    def Ask(self, claim):
        self.grants.append([0, 2])

    def Collect(self):
        self.busy &= {self.slow}
        if self.grants:
            return News(self.grants.pop(), True, True, 8)
        return News((), False, False, 8 - len(self.busy))

    def Wait(self, _):
        assert self.busy or self.grants, "it would wait for ever"
        self.busy.clear()

    def Peek(self, hosts):
        idle = [host for host in hosts if host not in self.busy]
        return {host: Next(self.ahead[host][0]) if self.ahead[host] else None for host in idle}

    def Advance(self, hosts):
        self.taken.update({host: self.ahead[host].pop(0) for host in hosts})

    def Start(self, hosts):
        self.log += [f"{self.taken[host].id}{host}" for host in hosts]
        self.busy.update(hosts)

    def Run(self, hosts, *_):
        self.log += [f"{self.taken[host].id}{host}" for host in hosts]
        failed = {host for host in hosts if self.fails.get(host) == self.taken[host]}
        self.Fail(failed)
        loaded = self.files.get(self.taken[hosts[0]], ()) if hosts else ()
        for file in reversed(loaded):
            for host in file.hosts:
                self.ahead[host][:0] = file.tasks
        return Ran(len(hosts), frozenset(failed), False, loaded)

    def Finish(self, host):
        self.log.append(f"finish{host}")

    def Evaluate(self, hosts):
        return self.intent(hosts)

    def Meet(self, arrival):
        assert not self.busy
        self.arrivals.append(arrival)
        release = Release(arrival.key, count=arrival.count, last=arrival.once)
        release.files = [signature for _, signature in arrival.files]
        self.others(arrival, release)
        self.log.append("|")
        return release

    def Confirm(self, hosts):
        return hosts

    def Withhold(self, hosts):
        pass

    def Open(self, *_):
        pass

    def GetStatus(self):
        return Status(frozenset(self.failed), frozenset())

    def Fail(self, hosts):
        for host in hosts:
            self.failed.add(host)
            self.ahead[host].clear()

    def FailFatally(self, hosts, _):
        self.Fail(hosts)
        return False

    def Refuse(self, host):
        raise RuntimeError(self.taken[host].id)


def test_hosts_overtake_each_other_and_finish_by_themselves():
    assert World([A, B], slow=0).play() == ["a0", "a2", "b2", "finish2", "b0", "finish0"]


def test_without_accelerators_a_batch_keeps_its_hosts_in_step():
    assert World([A, B], slow=0, flows=False).play()[:4] == ["a0", "a2", "b0", "b2"]


def test_a_task_that_runs_once_waits_for_all_and_falls_to_the_first():
    world = World([A, B, ONCE, C], slow=0)
    world.intent = lambda hosts: Intent(hosts, once=hosts[0])
    assert world.play()[:9] == ["a0", "a2", "b2", "b0", "|", "once0", "|", "c0", "c2"]
    before, after = world.arrivals
    assert (before.key, before.count, before.once) == ([0, 2], 2, 0)
    assert (after.key, after.ends_step, after.count) == ([0, 2, FIRST], True, 1)


def test_a_task_that_runs_once_in_another_batch_is_passed_over():
    world = World([ONCE, A])
    world.ahead[0].clear()
    world.intent = lambda hosts: Intent(hosts, once=hosts[0])
    world.others = lambda arrival, release: vars(release).update(last=1)
    assert world.play()[:4] == ["|", "|", "finish0", "a2"]


def test_a_batch_attends_the_steps_of_an_include_that_only_another_has_loaded():
    include = INCLUDE._replace(is_hazard=True)
    world, theirs = World([include, A]), [[0, 0, 0, 0]]

    def others(arrival, release):
        if arrival.key == [0, 0, FIRST]:
            release.files = ["theirs"]
        elif theirs and not arrival.ends_step and arrival.key > theirs[0]:
            release.key, release.count = theirs.pop(), 1

    world.others = others
    assert world.play()[-4:-2] == ["a0", "a2"]
    assert [0, 0, 0, 0, FIRST] in [arrival.key for arrival in world.arrivals]


def test_included_files_run_in_their_order_for_their_hosts():
    world = World([INCLUDE, C])
    world.files[INCLUDE] = [Loaded("x", frozenset({2}), [A]), Loaded("y", frozenset({0, 2}), [B])]
    assert world.play()[:7] == ["include0", "include2", "a2", "b0", "b2", "c0", "c2"]
    assert world.arrivals == []


def test_a_hazard_that_other_batches_cannot_know_of_is_refused():
    world = World([INCLUDE])
    world.files[INCLUDE] = [Loaded("x", frozenset({0, 2}), [A, ONCE])]
    with pytest.raises(RuntimeError, match="once"):
        world.play()
    assert "once0" not in world.log


def test_a_fatal_error_in_another_batch_stops_this_ones_hosts():
    world = World([ONCE, A])
    world.others = lambda arrival, release: vars(release).update(fatal=arrival.ends_step)
    assert "a0" not in world.play() and world.failed == {0, 2}


def test_a_failure_limit_is_judged_from_the_tallies_after_each_task():
    world = World([A, B], max_fail_percentage=20)
    world.fails[0] = A
    verdict = {"exceeded": True, "breaks": True, "stops": True}
    world.others = lambda arrival, release: arrival.tally and vars(release).update(verdict)
    assert world.play() == ["|", "a0", "a2", "|", "|"]
    tally = world.arrivals[-1].tally
    assert (tally.failed, tally.failed_if_exceeded, tally.left, tally.size) == (1, 2, 2, 3)
    assert world.round.is_broken and world.failed == {0, 2}


def test_a_throttled_step_names_its_hosts_with_their_positions():
    world = World([ONCE])
    world.intent = lambda hosts: Intent(hosts, throttle=1)
    world.play()
    assert (world.arrivals[0].throttle, world.arrivals[0].queue) == (1, [[0, 0], [2, 2]])


def test_only_the_first_claim_names_the_rounds_hosts():
    script, claims = claim_all(4, [0, 1, 5]), []
    answers = [News([0], True, False, 1), News([5], True, True, 1)]
    with pytest.raises(StopIteration):
        action = next(script)
        while True:
            claims += [action.claim] if isinstance(action, do.Ask) else []
            action = script.send(answers.pop(0) if isinstance(action, do.Collect) else None)
    assert claims == [Claim(4, 3, True, [[0, 1], [5, 5]]), Claim(4, 3, True, None)]


def test_only_changes_of_status_are_told():
    status = SharedStatus()
    assert status.changes([[3], [], [3, 4]]) == [[3, FAILED | REMOVED], [4, REMOVED]]
    assert status.changes([[], [], [4]]) == [[3, 0]]
    status.apply([[1, FAILED], [2, FAILED]])
    assert status.apply([[1, UNREACHABLE]]) == [[2], [1], []]
