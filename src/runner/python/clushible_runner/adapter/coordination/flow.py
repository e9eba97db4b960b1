"""One round of a linear play, in place of Ansible's lockstep: it chooses what runs next.

The iterator holds every host of the round, but only this batch's own ever move. They flow freely
up to the next gate. A shared gate is a step that the whole fleet takes together. At a local gate
the batch only waits for its own hosts, so that an include is loaded once for all of them.
"""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from ansible.playbook.handler import Handler

from .. import compat
from ..survey.hazards import INCLUDES, Findings
from ..survey.playbook import meetings_among
from .positions import FIRST, LAST, Key, Positions
from .step import Loaded, SharedStep, Waiting

if TYPE_CHECKING:
    from .sharing import Sharing


@dataclasses.dataclass
class Traveller:
    host: Any
    last: Key = ()
    flush: Key = ()


class Flow:
    def __init__(self, sharing: Sharing, strategy: Any, iterator: Any) -> None:
        self.sharing: Sharing = sharing
        self.workers = sharing.workers
        self.findings: Findings = sharing.project.findings
        self.strategy: Any = strategy
        self.iterator: Any = iterator
        self.order: dict[str, int] = {
            name: index for index, name in enumerate(strategy._hosts_cache)
        }
        self.travellers: dict[str, Traveller] = {}
        self.moving: set[str] = set()  # whose next task is not known yet
        self.waiting: dict[Key, list[Waiting]] = {}
        self.hosts_left: list[Any] = []  # what the strategy takes the play's hosts to be
        self.positions = Positions()
        self.hazardous: set[Key] = set()
        self.lockstep = sharing.lockstep or iterator._play.max_fail_percentage is not None
        self.broken: bool = False
        self.stopped: bool = False

        # The step that the strategy is running.
        self.key: Key = ()
        self.is_gated = False
        self.step: SharedStep | None = None
        self.results: list[Any] = []
        self.loaded: list[Loaded] = []

        self.positions.rank_handlers((), self.handlers())
        self.add_tasks((), list(iterator.all_tasks), None, may_meet=sharing.coordinated)

    def handlers(self) -> list[Any]:
        return [handler for block in self.iterator._play.handlers for handler in block.block]

    def is_hazardous(self, task: Any) -> bool:
        if compat.meta_of(task) == "flush_handlers":
            if self.sharing.play_number in self.findings.plays_with_hazardous_handlers:
                return True
        return bool(self.findings.of(task)) or (
            not task.implicit and compat.place_of(task) in self.findings.leads_to_hazard
        )

    def add_gate_for(self, key: Key, task: Any, may_meet: bool) -> None:
        hazardous = self.is_hazardous(task)
        if may_meet and (hazardous or self.lockstep):
            self.positions.add_gate(key, shared=True)
        elif hazardous and not task.implicit:
            self.hazardous.add(key)
        elif compat.short_action(task) in INCLUDES or not self.sharing.project.accelerate:
            self.positions.add_gate(key, shared=False)

    def add_tasks(self, prefix: Key, tasks: list[Any], hosts: Any, may_meet: bool) -> None:
        unforeseen = meetings_among(self.sharing.project, tasks) if prefix and may_meet else []
        for place in self.positions.add(prefix, tasks, hosts):
            self.add_gate_for(place.key, place.task, may_meet)
            if place.task in unforeseen:
                self.positions.add_gate(place.key, shared=True)

    def add_files(self, ranks: dict[str, int] | None) -> None:
        """Places what the step included; `ranks` is the fleet's order if the step was shared."""
        for rank, file in enumerate(self.loaded):
            prefix = (*self.key, ranks[file.signature] if ranks else rank)
            self.add_tasks(prefix, file.tasks, file.hosts, may_meet=bool(ranks))
            self.positions.rank_handlers(prefix, file.handlers)
        if self.loaded:
            self.positions.rank_handlers(self.key, self.handlers())
        for rank in range(len(ranks or ())):
            self.positions.add_gate((*self.key, rank, FIRST), shared=True)
        if ranks:
            self.positions.add_gate((*self.key, LAST), shared=True)

    def add_handler_gates(self) -> None:
        for handler in self.handlers():
            self.add_gate_for(self.positions.handler_key(self.key, handler), handler, True)
        self.positions.add_gate((*self.key, LAST), shared=True)

    def go_into_lockstep(self) -> None:
        self.lockstep = True
        for places in self.positions.places.values():
            for place in places:
                self.positions.add_gate(place.key, shared=True)

    def look_again(self) -> None:
        """After something that may have changed any host's next task."""
        self.waiting.clear()
        self.moving.update(self.travellers)

    def sort_in(self, name: str) -> None:
        traveller = self.travellers[name]
        state, task = None, None
        if name not in self.strategy._tqm._unreachable_hosts:
            state, task = self.iterator.get_next_task_for_host(traveller.host, peek=True)
        if task is None:
            if not self.positions.gates:
                self.sharing.finish_early(
                    name, state or self.iterator.get_host_state(traveller.host)
                )
            return
        key = self.positions.key_of(task, name, traveller.last, traveller.flush)
        if isinstance(task, Handler) and key not in self.positions.shared:
            self.add_gate_for(key, task, may_meet=False)
        self.waiting.setdefault(key, []).append(Waiting(self.order[name], name, state, task))

    def collect(self) -> None:
        if self.workers.results:
            results = self.strategy._process_pending_results(self.iterator)
            self.strategy.update_active_connections(results)
        for name in self.sharing.take_newcomers():
            self.travellers[name] = Traveller(self.sharing.project.inventory.get_host(name))
            self.moving.add(name)
        blocked = self.strategy._blocked_hosts
        for name in [name for name in self.moving if name not in blocked]:
            self.moving.remove(name)
            self.sort_in(name)

    def advance(self, entries: list[Waiting]) -> None:
        for entry in entries:
            self.iterator.set_state_for_host(entry.name, entry.state)
            traveller = self.travellers[entry.name]
            traveller.last = self.key
            if compat.meta_of(entry.task) == "flush_handlers":
                traveller.flush = self.key
            self.moving.add(entry.name)

    def hand_over(self, entries: list[Waiting]) -> list[tuple[Any, Any]]:
        if entries and self.key in self.hazardous:
            self.sharing.refuse(entries[0].task)
        self.hosts_left[:] = [self.travellers[entry.name].host for entry in entries]
        return [(host, entry.task) for host, entry in zip(self.hosts_left, entries)]

    def flushes_nothing(self, entry: Waiting) -> bool:
        """Newer versions leave out such a flush themselves."""
        task, host = entry.task, self.travellers[entry.name].host
        return (
            task.implicit
            and compat.meta_of(task) == "flush_handlers"
            and not getattr(entry.state, "handler_notifications", ())
            and not any(handler.is_host_notified(host) for handler in self.iterator.handlers)
        )

    def run_freely(self, key: Key, free: int) -> list[Waiting]:
        waiting = sorted(self.waiting.pop(key), key=lambda entry: entry.position)
        self.key, self.is_gated = key, compat.short_action(waiting[0].task) in INCLUDES
        idle = [entry for entry in waiting if self.flushes_nothing(entry)]
        if idle:
            self.advance(idle)
            waiting = [entry for entry in waiting if entry.name not in self.moving]
        count = len(waiting) if self.is_gated else free
        if waiting[count:]:
            self.waiting[key] = waiting[count:]
        self.advance(waiting[:count])
        return waiting[:count]

    def run_gate(self, key: Key) -> list[Waiting]:
        present = sorted(self.waiting.get(key, ()), key=lambda entry: entry.position)
        self.key, self.is_gated = key, True
        if key in self.positions.shared:
            self.step = SharedStep(self, key, present)
            self.key = self.step.key
            if self.key != key:
                return []  # a step inside an include that only other batches have loaded
        self.positions.pass_gate()
        self.waiting.pop(key, None)
        self.advance(present)
        return self.step.chosen() if self.step else present

    def conclude(self) -> None:
        if self.step:
            self.step.conclude()
        else:
            self.add_files(None)
        self.step, self.is_gated, self.results, self.loaded = None, False, [], []

    def pick(self) -> list[tuple[Any, Any]]:
        """The hosts and the task of the strategy's next step; nothing at the round's end."""
        while True:
            self.conclude()
            self.workers.stop_if_halted()
            if self.stopped:
                return []
            self.collect()
            gate = self.positions.next_gate()
            lowest = min(self.waiting, default=gate)
            entries = []
            free = self.workers.free()
            if lowest < gate and free > 0:
                entries = self.run_freely(lowest, free)
            elif lowest >= gate and not self.moving and self.sharing.has_all_hosts():
                if not self.positions.gates:
                    return []
                entries = self.run_gate(gate)
            else:
                if free > 0:
                    self.sharing.claim(free, closing=bool(self.positions.gates))
                self.sharing.wait_for_news(or_free=free <= 0)
            if entries:
                return self.hand_over(entries)
