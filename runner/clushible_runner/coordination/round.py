"""Chooses the next task in a round of a linear play, in place of Ansible's own lockstep loop.

A round is a play, or one `serial` batch of it. A batch runs tasks only for its own hosts, which do
not wait for each other until the next gate. At a shared gate all batches meet and run the task
together. At a local gate the batch waits only for its own hosts, so that an include is loaded once
for all of them. Between gates, a host that must keep the order is held until the controller's mark
says that all hosts have come as far.
"""

from __future__ import annotations

import collections
from typing import NamedTuple, Sequence

from .actions import Advance, Finish, Hosts, Next, Peek, Ran, Refuse, Run, Script, Start, Task
from .actions import Tell, Wait
from .claims import Claims
from .order import REACHES, HostOrder
from .positions import FIRST, LAST, Key, Positions, merged, rank_of
from .step import SharedStep


class Plan(NamedTuple):
    number: int
    hosts: Hosts  # of all batches, in the play's order
    own: Hosts  # the hosts that this batch was granted in earlier rounds
    tasks: Sequence[Task]
    handlers: Sequence[Task] = ()
    meets: bool = True  # false if the survey found no hazard in the playbook
    lockstep: bool = False
    flows: bool = True  # false: the batch's own hosts wait for each other at every task
    most_claimed: int = 1  # only as many as can start: a granted host is lost with its runner
    max_fail_percentage: float | None = None
    size: int = 0  # the number of hosts that the percentage refers to
    keeps_order: bool = False
    is_followed: bool = False  # by the site's callbacks, which also need the mark


class Round:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.order = {host: position for position, host in enumerate(plan.hosts)}
        self.claims = Claims(plan.number, plan.hosts)
        self.positions = Positions()
        self.handlers = plan.handlers
        self.lockstep = plan.lockstep or plan.max_fail_percentage is not None
        self.is_broken = False  # no later play runs
        self.is_stopped = False  # and this round ends here
        self.alarms = 0  # how often Ansible would have said that no host is left

        # For each of our hosts: the keys of its last task and last flush, and its next task.
        self.last: dict[int, Key] = {}
        self.flush: dict[int, Key] = {}
        self.next: dict[int, Next] = {}
        self.unplaced: set[int] = set()  # hosts whose next task is not known yet
        self.waiting: dict[Key, list[int]] = {}  # the other hosts, by the key of that task
        self.unforeseen: set[Key] = set()  # hazards at which the other batches will not wait

        self.keeps_order = plan.keeps_order
        self.orders: dict[int, HostOrder] = {}
        self.held: dict[Key, list[int]] = {}  # as `waiting`, until the mark reaches the key
        self.mark: Key = ()
        self.met: Key = ()  # the last task that all batches have run together
        self.told: tuple[Key, int] | None = None

        self.positions.rank_handlers((), plan.handlers)
        self.add_tasks((), plan.tasks, None, plan.meets)
        self.add_hosts(plan.own)

    def add_gate_for(self, key: Key, task: Task, may_meet: bool) -> None:
        if may_meet and (task.is_hazard or self.lockstep):
            self.positions.add_gate(key, shared=True)
        elif task.is_hazard and not task.is_implicit:
            self.unforeseen.add(key)
        elif task.is_include or not self.plan.flows:
            self.positions.add_gate(key, shared=False)

    def add_tasks(
        self, prefix: Key, tasks: Sequence[Task], hosts: frozenset[int] | None, may_meet: bool
    ) -> None:
        for index, task in enumerate(tasks):
            self.positions.add((*prefix, index), task, hosts)
            self.add_gate_for((*prefix, index), task, may_meet)

    def add_files(self, key: Key, ran: Ran, fleet_order: Sequence[str] = ()) -> None:
        """Gives keys to included tasks. After a shared step, `fleet_order` ranks the files."""
        ranks = {name: rank for rank, name in enumerate(merged(map(str.split, fleet_order)))}
        counts: collections.Counter[int] = collections.Counter()
        for file in ran.loaded:
            prefixes: dict[Key, set[int]] = collections.defaultdict(set)
            for host in file.hosts:
                place = (
                    (ranks[file.signature],) if ranks else (counts[host], rank_of(file.signature))
                )
                prefixes[(*key, *place)].add(host)
            counts.update(file.hosts)
            for prefix, hosts in prefixes.items():
                self.add_tasks(prefix, file.tasks, frozenset(hosts), may_meet=bool(ranks))
                self.positions.rank_handlers(prefix, file.handlers)
        if ran.loaded:
            self.handlers = ran.handlers
            self.positions.rank_handlers(key, ran.handlers)
        for rank in range(len(ranks)):
            self.positions.add_gate((*key, rank, FIRST), shared=True)
        if ranks:
            self.positions.add_gate((*key, LAST), shared=True)

    def add_handler_gates(self, flush: Key) -> None:
        for handler in self.handlers:
            self.add_gate_for(self.positions.handler_key(flush, handler), handler, may_meet=True)
        self.positions.add_gate((*flush, LAST), shared=True)

    def add_hosts(self, hosts: Hosts) -> None:
        for host in hosts:
            self.last[host] = self.flush[host] = ()
            self.unplaced.add(host)

    def find_next_tasks(self) -> Script[None]:
        found: dict[int, Next | None] = yield Peek(tuple(self.unplaced))
        for host, upcoming in found.items():
            self.unplaced.remove(host)
            if upcoming is None:
                if not self.positions.gates:
                    yield Finish(host)
                continue
            key = self.positions.key_of(upcoming.task, host, self.last[host], self.flush[host])
            if upcoming.task.is_handler and key not in self.positions.shared:
                self.add_gate_for(key, upcoming.task, may_meet=False)
            self.next[host] = upcoming
            is_held = self.keeps_order and self.must_wait(host, key)
            (self.held if is_held else self.waiting).setdefault(key, []).append(host)

    def must_wait(self, host: int, key: Key) -> bool:
        upcoming = self.next[host]
        if host not in self.orders:
            self.orders[host] = HostOrder(upcoming.changes)
        order = self.orders[host]
        order.note(upcoming.changes)
        order.is_stirred |= upcoming.task.is_handler
        since = max(self.last[host], self.met)
        order.owes |= upcoming.may_share and bool(upcoming.task.traits & REACHES)
        order.owes |= upcoming.may_have_shared
        order.owes |= self.positions.singles_between(since, key)
        is_open = key <= self.mark or key in self.positions.shared
        return not is_open and order.must_wait(upcoming.task.traits)

    def follow_mark(self, mark: Sequence[int]) -> Script[None]:
        """Lets held hosts go, and tells the controller how far this batch's have come."""
        if mark and mark[0] == self.plan.number:
            self.mark = tuple(mark[1:])
        for key in [key for key in self.held if key <= self.mark]:
            self.waiting.setdefault(key, []).extend(self.held.pop(key))
        running = map(self.last.__getitem__, self.unplaced)
        lowest = min([self.positions.next_gate(), *self.waiting, *self.held, *running])
        if self.told != (lowest, len(self.last)):
            self.told = lowest, len(self.last)
            yield Tell([self.plan.number, *lowest])

    def waiting_at(self, key: Key) -> list[int]:
        return sorted(self.waiting.get(key, ()), key=self.order.__getitem__)

    def advance(self, key: Key, hosts: Hosts) -> Script[None]:
        for host in hosts:
            self.last[host] = key
            task = self.next[host].task
            # A play's implicit flushes are one task, so only the key tells whether this one counts.
            if self.keeps_order and (not task.is_flush or key in self.positions.singling):
                self.orders[host].pass_task(task.traits)
            if task.is_flush:
                self.flush[host] = key
        self.unplaced.update(hosts)
        if rest := [host for host in self.waiting.pop(key, ()) if host not in self.unplaced]:
            self.waiting[key] = rest
        yield Advance(hosts)

    def run_locally(self, key: Key, hosts: Hosts, wait: bool) -> Script[None]:
        yield from self.advance(key, hosts)
        if hosts and key in self.unforeseen:
            yield Refuse(hosts[0])
        elif hosts and wait:
            self.add_files(key, (yield Run(hosts)))
        elif hosts:
            yield Start(hosts)

    def run_before_gate(self, key: Key, free: int) -> Script[None]:
        hosts = self.waiting_at(key)
        is_include = self.next[hosts[0]].task.is_include
        if needless := [host for host in hosts if self.next[host].is_needless]:
            yield from self.advance(key, needless)
            hosts = self.waiting_at(key)
        yield from self.run_locally(key, hosts if is_include else hosts[:free], wait=is_include)

    def run_shared(self, key: Key) -> Script[None]:
        hosts = self.waiting_at(key)
        step = SharedStep(self.plan.number, self.order, list(self.last))
        yield from step.arrive(key, hosts)
        self.mark, self.told = (), None
        if step.key == key:
            self.positions.pass_gate()
            yield from self.advance(key, step.advancing)
        if not step.release.count:
            return
        chosen = yield from step.open()
        sitting_out = [host for rest in self.waiting.values() for host in rest]
        ran: Ran = yield Run(chosen, True, list(filter(step.runs_on, sitting_out)))
        after = yield from step.close(ran, any(self.next[host].task.is_flush for host in hosts))
        self.add_files(step.key, ran, after.files)
        self.met, self.orders = step.key, {}  # all hosts have just waited for each other
        if after.flushes:
            self.add_handler_gates(step.key)
        plan = self.plan
        verdict = yield from step.apply_failure_limits(
            ran, after, plan.max_fail_percentage, plan.size, self.is_broken
        )
        if verdict:
            self.is_broken, self.is_stopped = verdict.breaks, verdict.stops
            self.alarms += verdict.exceeded + verdict.stops
        if verdict and verdict.breaks:
            self.lockstep = True
            self.positions.share_all()
        self.forget_next_tasks()

    def forget_next_tasks(self) -> None:
        """A shared step or a stop may have changed any host's next task."""
        self.waiting.clear()
        self.held.clear()
        self.unplaced.update(self.last)

    def run(self) -> Script[None]:
        positions = self.positions
        yield from self.claims.ask(self.plan.most_claimed, closing=bool(positions.gates))
        while not self.is_stopped:
            news = yield from self.claims.collect()
            self.add_hosts(news.granted)
            if news.is_stopped:
                self.keeps_order = False
                self.forget_next_tasks()
            yield from self.find_next_tasks()
            if self.plan.keeps_order or self.plan.is_followed:
                yield from self.follow_mark(news.mark)
            gate = positions.next_gate()
            is_held = bool(self.held) and min(self.held) <= gate
            lowest = min(self.waiting, default=gate)
            if lowest < gate and news.free > 0:
                yield from self.run_before_gate(lowest, news.free)
            elif lowest < gate or is_held or self.unplaced or not self.claims.has_all:
                if news.free > 0:
                    count = min(news.free, self.plan.most_claimed)
                    yield from self.claims.ask(count, closing=bool(positions.gates))
                yield Wait(or_free_fork=news.free <= 0)
            elif not positions.gates:
                return
            elif gate in positions.shared:
                yield from self.run_shared(gate)
            else:
                positions.pass_gate()
                yield from self.run_locally(gate, self.waiting_at(gate), wait=True)
