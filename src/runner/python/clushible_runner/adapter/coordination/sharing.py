"""A batch's part in a run that it shares with others: its hosts, its meetings and its rounds.

Every batch runs the whole playbook over all the targets, so Ansible itself forms the rounds of
`serial` and decides when the run ends, from failures that are kept alike everywhere.
"""

from __future__ import annotations

import collections
import json
import random
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleError
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.inventory import manager as inventory_manager
from ansible.playbook.included_file import IncludedFile
from ansible.plugins.strategy import StrategyBase, linear

from ...link import Link, request, to_ranges
from .. import compat, detail
from ..batch.workers import Workers
from ..project import Project
from .effects import Effects
from .flow import Flow
from .loading import Loading
from .positions import LAST, Key
from .remote import Remote
from .standing import Standing

if TYPE_CHECKING:
    from ..batch.attempt import Batch

WAY_OUT = "use --split lockstep, which meets at every task, or --split none"


class Sharing:
    def __init__(self, batch: Batch, order: dict[str, Any]) -> None:
        self.batch = batch
        self.project: Project = batch.project
        self.link: Link = batch.link
        self.workers: Workers = batch.workers
        self.ids: dict[str, int] = batch.ids
        self.own: dict[str, None] = batch.own
        self.tqm: Any = batch.tqm
        self.attempt: int = order["attempt"]
        self.wave: int = order["wave"]
        self.seed = f"{order['run']}/{self.wave}"
        self.lockstep: bool = order["mode"] == "lockstep"
        self.coordinated: bool = order["mode"] != "independent"
        self.standing = Standing(self.tqm, self.own, self.ids, self.project.targets)
        self.effects: Effects = Effects(self)
        self.remote: Remote = Remote(self)

        self.round = -1
        self.round_hosts: dict[str, int] = {}
        self.taken: set[str] = set()  # by this batch or another, in any round so far
        self.meetings = 0
        self.iterator: Any = None
        self.flow: Flow | None = None
        self.task: Any = None

        self.newcomers: list[str] = []
        self.is_claiming = self.is_first_claim = self.got_last = False
        self.grants: collections.deque[Any] = collections.deque()
        self.releases: collections.deque[Any] = collections.deque()
        self.turns: set[int] = set()
        self.throttled = False

    @property
    def play_number(self) -> int:
        return self.batch.course.play_number

    def install(self) -> None:
        self.remote.install()
        Loading(self).install()
        if self.coordinated:
            self.effects.install()
        compat.around(TaskQueueManager, "run", self.run_round)
        compat.around(StrategyBase, "get_hosts_left", self.hosts_left)
        compat.around(StrategyBase, "_wait_on_pending_results", self.wait_for_step)
        compat.around(IncludedFile, "process_include_results", self.keep_results)
        setattr(linear.StrategyModule, "_get_next_task_lockstep", lambda *_: self.pick())
        setattr(inventory_manager, "shuffle", self.shuffle)
        self.workers.after_task = self.end_turn

    def hear(self, kind: str, value: Any) -> None:
        """On the link's thread."""
        if kind == "grant":
            self.grants.append(value)
        elif kind == "release":
            self.releases.append(value)
        elif kind == "turn":
            self.turns.add(value)
        elif kind == "query":
            parcel = self.remote.answer(json.loads(value["question"]))
            self.link.send("answer", {"id": value["id"], "parcel": parcel})

    # Hosts

    def keeps_variables_of(self, host: str) -> bool:
        return host in self.own or host not in self.taken

    def is_other_target(self, host: str) -> bool:
        return host in self.taken and (host not in self.own)

    def position_of(self, host: str) -> int:
        return self.round_hosts.get(host, -1)

    def reachable_hosts(self) -> list[str]:
        return [name for name in self.round_hosts if name not in self.tqm._unreachable_hosts]

    def claim(self, count: int, closing: bool) -> None:
        """Asks for hosts; `closing` says that none of this batch's can finish before it has all."""
        if not self.is_claiming and not self.got_last:
            # A granted host is lost with this runner, so take no more than are sure to start.
            count = min(count, self.workers.sure_forks) if self.flow else count
            claim: dict[str, Any] = {"round": self.round, "count": count, "closing": closing}
            if self.is_first_claim:
                claim["hosts"] = to_ranges(self.ids[name] for name in self.round_hosts)
            self.is_claiming, self.is_first_claim = True, False
            self.link.send("claim", claim)

    def take_newcomers(self) -> list[str]:
        while self.grants:
            grant = self.grants.popleft()
            names = [self.project.targets[host] for host in grant["hosts"]]
            self.batch.take(names)
            self.newcomers += names
            self.is_claiming, self.got_last = False, grant["last"]
        newcomers, self.newcomers = self.newcomers, []
        return newcomers

    def has_all_hosts(self) -> bool:
        return self.got_last

    def wait_for_news(self, or_free: bool) -> None:
        workers = self.workers
        workers.wait_until(lambda: workers.results or self.grants or workers.halted, or_free)

    def finish_early(self, host: str, final_state: Any) -> None:
        """A failure does not show in the state of a host that is still in an `always`."""
        if self.play_number == self.project.findings.last_play:
            self.batch.finish_host(host, self.iterator._check_failed_state(final_state))

    def handler_ran_elsewhere(self, host: str, handler: Any) -> None:
        self.link.post("end", self.ids[host], self.batch.reporter.number(handler), "skipped")

    # Meetings

    def meet(self, key: Key, **arrival: Any) -> Any:
        self.remote.words, self.throttled = None, False
        play = self.iterator._play
        arrival.update(status=self.standing.changes(play), effects=self.effects.take())
        self.link.send("arrive", {"key": [self.round, *key], **arrival})
        self.workers.wait_until(lambda: self.releases or self.workers.halted)
        self.workers.stop_if_halted()
        release = self.releases.popleft()
        self.meetings += 1
        self.remote.forget()
        self.effects.replay(release["effects"])
        self.standing.apply(release["status"], play)
        return release

    def begin_step(self, words: set[str], throttled: bool) -> None:
        self.remote.words, self.throttled = words, throttled
        self.remote.fetch_connections(words)

    def pull(self, question: dict[str, Any]) -> dict[str, Any]:
        key = f"{self.wave}/{self.meetings}"
        return {"kind": "pull", "key": key, "text": json.dumps(question)}

    def await_turn(self, host: Any, task: Any) -> None:
        self.task = task
        if self.throttled:
            turn = self.ids[host.name]
            self.workers.wait_until(lambda: turn in self.turns or self.workers.halted)

    def end_turn(self, host: str) -> None:
        if self.ids[host] in self.turns:
            self.turns.remove(self.ids[host])
            self.link.send("turned", self.ids[host])

    def refuse(self, task: Any) -> None:
        what = ", ".join(hazard.what for hazard in self.project.findings.of(task)) or "an include"
        raise AnsibleError(
            f"{detail.shown_place(task)}: stopped before this task, because its {what} was not "
            f"foreseen and needs all batches to meet; {WAY_OUT}"
        )

    def refuse_read(self, host: str, name: str) -> None:
        # Some actions look at the facts of their delegate, and find out themselves without them.
        if self.task and self.task.delegate_to and name == "ansible_facts":
            return
        self.stop_at_read("another host's variables", f"hostvars['{host}']")

    def stop_at_read(self, what: str, source: str) -> None:
        place = detail.shown_place(self.task) if self.task else "the playbook"
        text = f"{place}: stopped at a read of {what} that was not foreseen"
        request(self.project.directory, kind="abort", text=f"{text}; {WAY_OUT}")
        raise AnsibleError(f"{text}: {source}")

    def shuffle(self, hosts: list[Any]) -> None:
        random.Random(f"{self.seed}/{self.play_number}").shuffle(hosts)

    # Rounds

    def run_round(self, original: Any, tqm: Any, play: Any) -> int:
        self.round += 1
        hosts = self.project.inventory.get_hosts(play.hosts, order=play.order)
        self.round_hosts = {host.name: index for index, host in enumerate(hosts)}
        self.newcomers = [name for name in self.round_hosts if name in self.own]
        self.is_first_claim, self.got_last, self.flow, self.iterator = True, False, None, None
        ended_play = None
        try:
            result = int(original(tqm, play))
        except self.batch.course.EndPlay as end:
            result, ended_play = int(end.result), end
        if self.coordinated:
            self.meet((LAST,))
        # The next play's own keywords and variables may read other hosts.
        self.remote.words = set()
        if ended_play:
            raise ended_play
        return result | (tqm.RUN_FAILED_BREAK_PLAY if self.flow and self.flow.broken else 0)

    def enter(self, strategy: Any, iterator: Any) -> None:
        self.iterator = iterator
        self.taken.update(self.round_hosts)
        self.remote.words = None
        if isinstance(strategy, linear.StrategyModule):
            self.flow = Flow(self, strategy, iterator)
            self.claim(self.workers.forks, closing=bool(self.flow.positions.gates))
            return
        self.remote.words = set() if self.coordinated else None
        while not self.got_last:
            self.claim(len(self.round_hosts), closing=True)
            self.workers.wait_until(lambda: self.grants or self.workers.halted)
            self.workers.stop_if_halted()
            self.take_newcomers()

    def hosts_left(self, original: Any, strategy: Any, iterator: Any) -> Any:
        if self.iterator is None:
            self.enter(strategy, iterator)
        if self.flow:
            return self.flow.hosts_left
        return [host for host in original(strategy, iterator) if host.name in self.own]

    def pick(self) -> list[tuple[Any, Any]]:
        assert self.flow
        return self.flow.pick()

    def wait_for_step(self, original: Any, strategy: Any, iterator: Any) -> Any:
        return [] if self.flow and not self.flow.is_gated else original(strategy, iterator)

    def keep_results(self, original: Any, results: list[Any], **arguments: Any) -> Any:
        """Without results, the strategy applies no failure limit to this batch's hosts alone."""
        included = original(results, **arguments)
        if self.flow:
            self.flow.results = results[:]
            results.clear()
        return included
