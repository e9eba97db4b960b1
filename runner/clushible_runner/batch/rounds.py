"""A batch's part in a run that it shares with others, one round after the other.

Every batch runs the whole playbook over all the targets, so Ansible itself forms the rounds of
`serial` and decides when the run ends, from failures that are kept alike everywhere.
"""

from __future__ import annotations

import random
from typing import Any

from ..coordination.actions import Script
from ..coordination.claims import claim_all
from ..coordination.positions import FIRST, LAST, Key
from ..coordination.round import Plan, Round
from ..seam import api
from ..wire.messages import Arrival, Start
from .driver import Driver, Parts
from .includes import Included, Includes, in_loop_order
from .keywords import first_with
from .parcels import is_reference
from .progress import Progress


class Rounds:
    def __init__(self, parts: Parts, progress: Progress, order: Start) -> None:
        self.parts = parts
        self.progress = progress
        self.order = order
        self.meets = order.meets
        self.number = -1
        self.has_entered = False
        # Under the linear strategy only.
        self.driver: Driver | None = None
        self.round: Round | None = None
        self.script: Script[None] | None = None

    def install(self) -> None:
        self.parts.meetings.remote.install()
        Includes(self.parts.project, self.note_included).install()
        if self.meets:
            self.parts.meetings.effects.install()
        api.TaskQueue.run.wrap(self.run_round)
        api.Strategy.get_hosts_left.wrap(self.hosts_left)
        api.Strategy.wait_on_pending_results.wrap(self.wait_for_step)
        api.IncludedFile.process_include_results.wrap(self.keep_results)
        api.Linear.get_next_task_lockstep.replace(lambda *_: self.pick())
        api.inventory_manager.shuffle.replace(self.shuffle)

    @property
    def is_broken(self) -> bool:
        return bool(self.round and self.round.is_broken)

    def key_of(self, host: str | None) -> Key | None:
        """Of the host's task, or of the one that the strategy is starting. None unless linear."""
        if not (self.round and self.driver):
            return None
        name = host or (self.driver.hosts_left[0].name if self.driver.hosts_left else "")
        return self.round.last.get(self.parts.hosts.ids.get(name, -1), ())

    def shuffle(self, hosts: list[Any]) -> None:
        seed = f"{self.order.run}/{self.order.wave}/{self.progress.play_number}"
        random.Random(seed).shuffle(hosts)

    def run_round(self, original: Any, tqm: Any, play: Any) -> int:
        self.number = self.progress.round
        hosts = self.parts.project.inventory.get_hosts(play.hosts, order=play.order)
        self.parts.hosts.round = {host.name: index for index, host in enumerate(hosts)}
        self.has_entered, self.driver, self.round, self.script = False, None, None, None
        ended_play = None
        try:
            result = int(original(tqm, play))
        except api.task_queue.AnsibleEndPlay.value as end:
            result, ended_play = int(end.result), end
        for _ in range(getattr(self.round, "alarms", 0)):
            tqm.send_callback("v2_playbook_on_no_hosts_remaining")
        if self.meets:
            release = self.parts.meetings.meet(Arrival([self.number, LAST]))
            if any(map(is_reference, release.effects)):
                # No batch may leave while others still fetch from it.
                self.parts.meetings.meet(Arrival([self.number, LAST, 0]))
            # Whether a further playbook runs depends on the hosts of all batches.
            if api.TaskQueue.failed_hosts(tqm) or api.TaskQueue.unreachable_hosts(tqm):
                result = result or (4 if api.TaskQueue.unreachable_hosts(tqm) else 2)
        # The next play's own keywords and variables may read other hosts.
        self.parts.meetings.remote.words = set()
        if ended_play:
            raise ended_play
        return result | (int(tqm.RUN_FAILED_BREAK_PLAY) if self.is_broken else 0)

    def enter(self, strategy: Any, iterator: Any) -> None:
        hosts, driver = self.parts.hosts, Driver(self.parts, self.progress.play_number)
        self.has_entered = True
        hosts.taken.update(hosts.round)
        is_linear = isinstance(strategy, api.Linear.itself)
        self.parts.meetings.remote.words = set() if self.meets and not is_linear else None
        if not is_linear:
            driver.pick(claim_all(self.number, hosts.ids_of(hosts.round)))
            # The free strategies meet at no task, so any of theirs may be the one that reads.
            reads = first_with("needs_all_hosts", self.parts.findings.hazards)
            if self.meets and reads:
                self.parts.meetings.meet(Arrival([self.number, FIRST], reads=reads))
                self.parts.meetings.remote.words = set()
            return
        plan = Plan(
            self.number,
            hosts.ids_of(hosts.round),
            hosts.ids_of(name for name in hosts.round if name in hosts.own),
            [driver.describe(task) for task in iterator.all_tasks],
            driver.handlers(),
            self.meets,
            self.order.split == "lockstep",
            self.parts.project.accelerate,
            self.order.sure_forks,
            api.Iterator.play(iterator).max_fail_percentage,
            iterator.batch_size,
            self.order.split == "exact",
            self.order.stream == "live",
        )
        self.driver, self.round = driver, Round(plan)
        self.script = self.round.run()

    def hosts_left(self, original: Any, strategy: Any, iterator: Any) -> Any:
        if not self.has_entered:
            self.enter(strategy, iterator)
        if self.driver:
            return self.driver.hosts_left
        return [host for host in original(strategy, iterator) if host.name in self.parts.hosts.own]

    def pick(self) -> list[tuple[Any, Any]]:
        assert self.driver and self.script
        return self.driver.pick(self.script)

    def wait_for_step(self, original: Any, strategy: Any, iterator: Any) -> Any:
        return [] if self.driver and not self.driver.running else original(strategy, iterator)

    def keep_results(self, original: Any, results: list[Any], **arguments: Any) -> Any:
        """Without results, the strategy applies no failure limit to this batch's hosts alone."""
        included = in_loop_order([original([result], **arguments) for result in results])
        if self.driver:
            self.driver.done = results[:] if self.driver.running else []
            results.clear()
        return included

    def note_included(self, file: Included) -> None:
        if self.driver:
            earlier = self.driver.included
            repeats = sum(other.signature.startswith(file.signature) for other in earlier)
            file.signature += "+" * repeats
            earlier.append(file)
