"""One attempt: the runner's real state machines, with lists of steps in place of Ansible."""

import collections

from clushible_runner.coordination.actions import Intent, News, Next, Ran, Status, Task
from clushible_runner.coordination.order import REACHES, SINGLES
from clushible_runner.coordination.positions import LAST
from clushible_runner.coordination.round import Plan, Round
from clushible_runner.coordination.status import SharedStatus
from clushible_runner.wire import messages as wire

BLOCKING = {"Wait", "Run", "Meet"}  # their methods are generators, which yield until they can end


class Halted(Exception):
    pass


class Batch:
    def __init__(self, order, runner, stages, nodes):
        self.order, self.runner, self.stages, self.nodes = order, runner, stages, nodes
        self.limit = wire.from_ranges(order.limit)
        self.inbox, self.outbox = collections.deque(), []
        self.grants, self.releases, self.turns = collections.deque(), collections.deque(), set()
        self.own, self.told, self.cut_short = [], set(), set()
        self.failed, self.gone, self.status = set(), set(), SharedStatus()
        self.counters = collections.defaultdict(lambda: [0] * 7)
        self.busy = {}  # host to when its task ends
        self.is_stopping = self.is_halted = self.is_throttled = self.has_news = False
        self.mark = ()
        self.lease_end = None  # once it is cut off
        self.life = self.live()

    def say(self, message):
        self.outbox.append(f"{self.order.attempt} {wire.encode(message)}\n")

    def hear(self, message):
        if isinstance(message, wire.Grant):
            self.grants.append(message)
        elif isinstance(message, wire.Release):
            self.turns.clear()
            self.mark = ()
            self.releases.append(message)
        elif isinstance(message, wire.Turn):
            self.turns.add(message.host)
        elif isinstance(message, wire.Mark):
            self.mark = message.key
        elif message.runs_always:
            self.is_stopping, self.nodes.keeps_order = True, False
        else:
            self.is_halted = True

    def tick(self, delivered):
        """False once it has ended."""
        self.has_news = bool(delivered and self.inbox)
        while delivered and self.inbox:
            self.hear(self.inbox.popleft())
        for host in [host for host, end in self.busy.items() if end <= self.nodes.now]:
            self.end_task(host)
        return next(self.life, False) is None

    def die(self):
        for host in self.busy:
            self.nodes.abandon(host)
        self.nodes.excuse(self.own)

    def end_task(self, host):
        del self.busy[host]
        self.has_news = True
        outcome = self.nodes.end(host)
        self.say(wire.TaskFinished(host, 0, outcome, {}))
        self.counters[host][{"ok": 0, "changed": 1, "failed": 3}[outcome]] += 1
        if outcome == "failed":
            self.Fail([host])
        if host in self.turns:
            self.turns.remove(host)
            self.say(wire.Turned(host))

    def skip_to_always(self, host):
        has_entered = host in self.taken and self.taken[host].section
        kept = [step for step in self.ahead[host] if has_entered and step.section == "always"]
        if kept != self.ahead[host]:
            self.cut_short.add(host)
        self.ahead[host] = kept

    def end_host(self, host, is_finished):
        if host not in self.told:
            self.told.add(host)
            is_finished = is_finished and host not in self.cut_short and host not in self.failed
            self.say(
                wire.Done(host, "finished" if is_finished else "stopped", "", self.counters[host])
            )

    def live(self):
        try:
            for stage in self.stages:
                if self.is_stopping or not (yield from self.play(stage)):
                    break
        except Halted:
            while self.busy:
                yield
        for host in self.own:
            self.end_host(host, False)
        self.say(wire.Recap([], [], ""))
        self.say(wire.Closed())

    def play(self, stage):
        """Whether the playbook goes on."""
        self.stage, self.taken, self.previous, self.knows_of_stop = stage, {}, {}, False
        hosts = [host for host in stage.hosts if host in self.limit]
        if not hosts:
            return True
        out = self.failed | self.gone
        self.ahead = {host: [] if host in out else list(stage.steps) for host in hosts}
        self.tasks = [
            Task(
                str(step.index),
                step.kind != "plain" or stage.is_fatal,
                traits=REACHES | SINGLES * step.singles,
            )
            for step in stage.steps
        ]
        meets, own = self.order.meets, [h for h in hosts if h in self.own]
        plan = Plan(stage.number, hosts, own, self.tasks, (), meets, self.order.split == "lockstep")
        machine = Round(
            plan._replace(
                most_claimed=self.order.forks,
                max_fail_percentage=stage.percentage,
                size=len(hosts),
                keeps_order=self.order.split == "exact",
            )
        )
        script, answer = machine.run(), None
        while True:
            try:
                action = script.send(answer)
            except StopIteration:
                break
            name = type(action).__name__
            answer = getattr(self, name)(*action)
            if name in BLOCKING:
                answer = yield from answer
        if machine.is_stopped:
            self.nodes.excuse(hosts)  # past max_fail_percentage, Ansible itself runs no `always`
        later = {host for other in self.stages[stage.number + 1 :] for host in other.hosts}
        for host in set(hosts).intersection(self.own) - later:
            self.end_host(host, not self.ahead[host])
        if meets:
            yield from self.Meet(wire.Arrival([stage.number, LAST]))
        return not machine.is_broken and not set(hosts) <= (self.failed | self.gone) - out

    def check_halt(self):
        if self.is_halted:
            raise Halted()

    def Ask(self, claim):
        self.say(claim)

    def Collect(self):
        self.check_halt()
        is_stopped, self.knows_of_stop = self.is_stopping != self.knows_of_stop, self.is_stopping
        grant = self.grants.popleft() if self.grants else None
        self.own += grant.hosts if grant else ()
        free = self.order.forks - len(self.busy)
        return News(
            grant.hosts if grant else (),
            bool(grant),
            grant and grant.last,
            free,
            is_stopped,
            self.mark,
        )

    def Tell(self, key):
        self.say(wire.Reached(key, len(self.own)))

    def Wait(self, _):
        self.has_news = bool(self.grants)
        while not self.has_news:
            yield

    def Peek(self, hosts):
        found = {}
        for host in hosts:
            if host not in self.busy:
                if self.is_stopping:
                    self.skip_to_always(host)
                ahead = self.ahead[host]
                found[host] = Next(self.tasks[ahead[0].index]) if ahead else None
        return found

    def Confirm(self, hosts):
        before = {host: self.ahead[host][:1] for host in hosts}
        return [host for host in self.Peek(hosts) if self.ahead[host][:1] == before[host]]

    def Withhold(self, hosts):
        self.cut_short.update(hosts if self.is_stopping else ())

    def Advance(self, hosts):
        for host in hosts:
            self.previous[host] = self.taken.get(host)
            self.taken[host] = self.ahead[host].pop(0)

    def Finish(self, host):
        if self.stage is self.stages[-1]:
            self.end_host(host, True)

    def Start(self, hosts):
        for host in hosts:
            seen = set(self.ahead) - self.failed - self.gone
            self.busy[host] = self.nodes.begin(
                host, self.order.wave, self.stage, self.taken[host], seen
            )

    def must_withdraw(self, host):
        return self.is_stopping and self.taken[host].section != "always"

    def Run(self, hosts, *_):
        before = {host: self.counters[host][3] for host in hosts}
        for host in hosts:
            while len(self.busy) >= self.order.forks or (
                self.is_throttled and host not in self.turns and not self.must_withdraw(host)
            ):
                self.check_halt()
                yield
            if not self.must_withdraw(host):
                self.Start([host])
                continue
            self.cut_short.add(host)
            if previous := self.previous[host]:
                self.taken[host] = previous
            else:
                del self.taken[host]
        while self.busy:
            yield
        failed = frozenset(host for host in hosts if self.counters[host][3] > before[host])
        return Ran(len(hosts), failed)

    def Evaluate(self, hosts):
        stage, kind = self.stage, self.ahead[hosts[0]][0].kind
        return Intent(
            hosts,
            once=hosts[0] if kind == "once" else None,
            fatal=stage.is_fatal or kind == "once",
            throttle=1 if kind == "throttle" else 0,
            reads="a read" if kind == "reads" else "",
            limit="a limit" if stage.is_fatal or stage.percentage else "",
        )

    def Meet(self, arrival):
        self.is_throttled = False
        arrival.status = self.status.changes([self.failed.intersection(self.own), (), ()])
        self.say(arrival)
        while not self.releases:
            self.check_halt()
            yield
        release = self.releases.popleft()
        failed, gone, _ = self.status.apply(release.status)
        self.failed.update(failed)
        self.gone.update(gone)
        return release

    def Open(self, hosts, passed_over, is_once, is_throttled):
        self.is_throttled = is_throttled

    def GetStatus(self):
        return Status(frozenset(self.failed), frozenset(self.gone))

    def Fail(self, hosts):
        for host in hosts:
            self.failed.add(host)
            self.nodes.failed.add(host)
            self.skip_to_always(host)

    def FailFatally(self, hosts, _):
        self.Fail(hosts)
        return False
