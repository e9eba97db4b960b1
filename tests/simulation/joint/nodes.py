"""The hosts' own view of a run. It knows nothing of batches, and checks the playbook's promises."""

import collections


class Nodes:
    def __init__(self, dice, failure_odds):
        self.dice, self.failure_odds = dice, failure_odds
        self.now = 0
        self.running = {}  # host to its wave, stage and step
        self.done = collections.defaultdict(set)  # stage and step to hosts
        self.begun = collections.defaultdict(set)
        self.latest = (0, 0)  # wave and stage
        self.failed, self.changed = set(), set()  # failed as Ansible has it, also through others
        self.excused = set()  # from their `always`
        self.fatal_at = None
        self.keeps_order = False
        self.furthest = {}  # wave and stage to the index of a step that has begun

    def begin(self, host, wave, stage, step, seen):
        """When the task will end. `seen` is what its batch takes ansible_play_hosts to be."""
        assert host not in self.running, "two tasks at once on a host"
        assert (wave, stage.number) >= self.latest, "a round goes on after the next has begun"
        assert all(
            other[1] is stage or other[0] != wave for other in self.running.values()
        ), "serial"
        self.latest = (wave, stage.number)
        if step.kind == "once":
            assert not self.begun[stage, step], "run_once ran twice"
        elif step.kind == "throttle":
            assert all(other[2] is not step for other in self.running.values()), "throttle"
        elif step.kind == "reads":
            assert set(stage.hosts) - self.failed <= seen, "a read lacks healthy hosts"
        if step.section != "always":
            self.check_fatal(wave, stage, step)
        self.check_order(wave, stage, step)
        self.furthest[wave, stage] = max(step.index, self.furthest.get((wave, stage), 0))
        self.begun[stage, step].add(host)
        self.running[host] = (wave, stage, step)
        return self.now + self.dice.choice((1, 1, 2, 4))

    def check_order(self, wave, stage, step):
        """As it begins and as it ends: nobody is on the far side of a step that singles out."""
        between = stage.steps[step.index : self.furthest.get((wave, stage), 0) + 1]
        if self.keeps_order and len(between) > 1:
            assert not any(other.singles for other in between), "a host was overtaken"

    def check_fatal(self, wave, stage, step):
        if self.fatal_at and self.fatal_at[:2] == (wave, stage):
            assert step is self.fatal_at[2], "a task after a fatal error"
        if not stage.is_fatal or wave > 0:
            return
        for earlier in stage.steps[: step.index]:
            healthy = set(stage.hosts) - self.failed
            done = self.done[stage, earlier]
            assert done if earlier.kind == "once" else healthy <= done, "a host was left behind"

    def end(self, host):
        wave, stage, step = self.running.pop(host)
        self.check_order(wave, stage, step)
        luck = self.dice.random()
        if luck < self.failure_odds:
            if stage.is_fatal or step.kind == "once":
                self.fatal_at = (wave, stage, step)
            return "failed"
        self.done[stage, step].add(host)
        if luck < 0.7:
            return "ok"
        self.changed.add(host)
        return "changed"

    def abandon(self, host):
        del self.running[host]

    def excuse(self, hosts):
        self.excused.update(hosts)

    def has_done_all(self, host, stages):
        return all(
            self.done[stage, step] if step.kind == "once" else host in self.done[stage, step]
            for stage in stages
            if host in stage.hosts
            for step in stage.steps
        )

    def left_in_block(self, stages):
        """Hosts that entered a block, and never began an `always` task that each runs itself."""
        return {
            host
            for stage in stages
            for step in stage.steps
            if step.section == "always" and step.kind in ("plain", "throttle")
            for host in self.begun[stage, stage.steps[0]] - self.begun[stage, step] - self.excused
        }
