"""Carries out the actions of the coordination's state machine on one run of Ansible's strategy.

The strategy asks `pick` for its next hosts and task. The machine runs until it has some.
"""

from __future__ import annotations

import collections
import dataclasses
from typing import Any, Callable, Sequence

from ansible.errors import AnsibleError

from ..coordination import actions
from ..coordination.actions import Intent, Loaded, News, Next, Ran, Script, Status, Task
from ..events import detail
from ..executor.dispatch import Dispatcher
from ..project.effects import INCLUDES
from ..project.project import Project
from ..seam import api, results
from ..seam.callbacks import meta_of, place_of, short_action
from ..survey.hazards import Findings
from ..survey.playbook import meetings_among
from ..targets.sharing import Sharing
from ..wire.link import Link
from ..wire.messages import Grant, Reached, TaskFinished
from .callback import BatchReporter
from .cleanup import Cleanup
from .hosts import Hosts
from .hostvars import WAY_OUT
from .includes import Included
from .keywords import Keywords, needs_of
from .meetings import Meetings


@dataclasses.dataclass
class Parts:
    """The batch's objects that outlive a round, and so a Driver."""

    project: Project
    findings: Findings
    link: Link
    hosts: Hosts
    dispatcher: Dispatcher
    reporter: BatchReporter
    meetings: Meetings
    grants: collections.deque[Grant]
    cleanup: Cleanup
    sharing: Sharing | None


class Driver:
    def __init__(self, parts: Parts, play_number: int) -> None:
        self.parts = parts
        self.hosts, self.dispatcher = parts.hosts, parts.dispatcher
        self.findings = parts.findings
        self.play_number = play_number
        self.strategy, self.iterator = self.dispatcher.strategy, self.dispatcher.iterator
        self.tqm = api.Strategy.tqm(self.strategy)
        self.keywords = Keywords(self.strategy, self.iterator)
        self.knows_of_stop = False
        self.may_have_notified = False  # any task that has been described
        self.mark: Sequence[int] = ()  # the last that the machine was given
        self.known: dict[str, Task] = {}
        self.peeked: dict[int, tuple[Any, Any]] = {}  # the iterator's state and task
        self.places: dict[str, str] = {}  # of the known tasks that use files
        self.last: dict[int, str] = {}  # the id of the task that each host has come to
        self.hosts_left: list[Any] = []  # what the strategy takes the play's hosts to be

        # What the strategy is running to its end, and what that has given.
        self.running: actions.Run | None = None
        self.done: list[Any] = []
        self.included: list[Included] = []

        self.performers: dict[type, Callable[..., Any]] = {
            actions.Collect: self.collect,
            actions.Wait: self.wait,
            actions.Ask: parts.link.send,
            actions.Tell: self.tell,
            actions.Peek: self.peek,
            actions.Advance: self.advance,
            actions.Finish: self.finish,
            actions.Evaluate: self.evaluate,
            actions.Meet: parts.meetings.meet,
            actions.Confirm: self.confirm,
            actions.Withhold: self.withhold,
            actions.Open: self.open,
            actions.GetStatus: self.status,
            actions.Fail: self.fail,
            actions.FailFatally: self.fail_fatally,
            actions.Refuse: self.refuse,
        }

    def pick(self, script: Script[None]) -> list[tuple[Any, Any]]:
        """The hosts and the task of the strategy's next step; nothing at the script's end."""
        answer: Any = self.conclude() if self.running else None
        while True:
            try:
                action = script.send(answer)
            except StopIteration:
                return []
            if not isinstance(action, (actions.Start, actions.Run)):
                answer = self.performers[type(action)](*action)
                continue
            self.running = action if isinstance(action, actions.Run) else None
            if action.hosts:
                self.hosts_left[:] = map(self.host, action.hosts)
                return [(self.host(host), self.peeked[host][1]) for host in action.hosts]
            answer = self.conclude()

    def host(self, number: int) -> Any:
        return self.parts.project.inventory.get_host(self.hosts.names[number])

    def describe(self, task: Any, is_hazard: bool = False) -> Task:
        is_flush = meta_of(task) == "flush_handlers"
        is_include = short_action(task) in INCLUDES
        self.may_have_notified |= bool(task.notify) or is_include
        is_idle = is_flush and not self.may_have_notified
        described = self.known[api.Task.uuid(task)] = Task(
            api.Task.uuid(task),
            is_hazard or self.findings.needs_meeting(task, self.play_number),
            is_include,
            isinstance(task, api.Handler.itself),
            is_flush,
            bool(task.implicit),
            0 if is_idle else int(self.findings.traits_of(task, self.play_number)),
        )
        if self.findings.files.get(place := place_of(task)):
            self.places[described.id] = place
        return described

    def recall(self, task: Any) -> Task:
        return self.known.get(api.Task.uuid(task)) or self.describe(task)

    def handlers(self) -> list[Task]:
        blocks = api.Iterator.play(self.iterator).handlers
        return [self.recall(handler) for block in blocks for handler in block.block]

    def collect(self) -> News:
        self.dispatcher.stop_if_halted()
        if self.dispatcher.results:
            self.strategy.update_active_connections(self.dispatcher.process_results())
        grant = self.parts.grants.popleft() if self.parts.grants else None
        is_stopped = self.parts.cleanup.is_stopping and not self.knows_of_stop
        self.knows_of_stop |= is_stopped
        self.mark = self.parts.meetings.mark
        if not grant:
            return News((), False, False, self.dispatcher.free(), is_stopped, self.mark)
        self.hosts.take(grant.hosts)
        return News(grant.hosts, True, grant.last, self.dispatcher.free(), is_stopped, self.mark)

    def has_news(self) -> bool:
        parts = self.parts
        is_stopped = parts.cleanup.is_stopping and not self.knows_of_stop
        has_input = self.dispatcher.results or parts.grants or self.dispatcher.halted
        return bool(has_input or is_stopped or parts.meetings.mark is not self.mark)

    def wait(self, or_free_fork: bool) -> None:
        self.dispatcher.wait_until(self.has_news, or_free_fork)

    def tell(self, key: Sequence[int]) -> None:
        self.parts.link.send(Reached(list(key), len(self.hosts.own)))

    def is_needless(self, host: Any, state: Any, task: Task) -> bool:
        """An implicit flush with no notified handler. Newer releases skip it themselves."""
        return (
            task.is_implicit
            and task.is_flush
            and not getattr(state, "handler_notifications", ())
            and not any(handler.is_host_notified(host) for handler in self.iterator.handlers)
        )

    def may_share(self, host: str, task: str) -> bool:
        """Whether the task with that id may use a file that other hosts use too."""
        place, sharing = self.places.get(task), self.parts.sharing
        return bool(place and not (sharing and sharing.is_private(host, place)))

    def peek(self, hosts: Sequence[int]) -> dict[int, Next | None]:
        busy = api.Strategy.blocked_hosts(self.strategy)
        unreachable = api.TaskQueue.unreachable_hosts(self.tqm)
        changed = api.TaskQueue.stats(self.tqm).changed
        found: dict[int, Next | None] = {}
        for number in hosts:
            name = self.hosts.names[number]
            if name in busy:
                continue
            host, state, task = self.host(number), None, None
            if name not in unreachable:
                state, task = self.iterator.get_next_task_for_host(host, peek=True)
            self.peeked[number], found[number] = (state, task), None
            may_have_shared = self.may_share(name, self.last.get(number, ""))
            if task is not None:
                known = self.recall(task)
                found[number] = Next(
                    known,
                    self.is_needless(host, state, known),
                    changed.get(name, 0),
                    self.may_share(name, known.id),
                    may_have_shared,
                )
        return found

    def advance(self, hosts: Sequence[int]) -> None:
        for host in hosts:
            state, task = self.peeked[host]
            self.iterator.set_state_for_host(self.hosts.names[host], state)
            self.last[host] = api.Task.uuid(task)

    def finish(self, host: int) -> None:
        """Uses the peeked state: the stored one hides the failure of a host in an `always`."""
        if self.play_number == self.findings.last_play:
            state = self.peeked[host][0] or self.iterator.get_host_state(self.host(host))
            name = self.hosts.names[host]
            is_failed = api.Iterator.check_failed_state(self.iterator, state) or (
                name in api.TaskQueue.failed_hosts(self.tqm)
                and self.iterator.is_failed(self.host(host))
            )
            is_stopped = is_failed or name in self.parts.cleanup.cut_short
            self.parts.reporter.end_host(name, "stopped" if is_stopped else "finished")

    def evaluate(self, hosts: Sequence[int]) -> Intent:
        keywords = self.keywords
        pairs = {host: (self.host(host), self.peeked[host][1]) for host in hosts}
        hosts = [host for host in hosts if not keywords.passes_over(*pairs[host])]
        if not hosts:
            return Intent(())
        first = pairs[hosts[0]]
        self.parts.meetings.remote.task = first[1]
        with self.parts.meetings.remote.reading(self.findings.words(first[1]), settled=False):
            once = next((host for host in hosts if keywords.is_once(*pairs[host])), None)
            throttle = keywords.throttle(*first) if once is None else 0
            is_fatal = keywords.is_fatal(*first, once is not None)
        needs = needs_of(self.findings, api.Iterator.play(self.iterator), first[1])
        return Intent(hosts, once, is_fatal, throttle, *needs)

    def confirm(self, hosts: Sequence[int]) -> Sequence[int]:
        if not self.parts.cleanup.is_stopping:
            return hosts
        before = {host: self.recall(self.peeked[host][1]) for host in hosts}
        return [host for host, now in self.peek(hosts).items() if now and now.task == before[host]]

    def withhold(self, hosts: Sequence[int]) -> None:
        if self.parts.cleanup.is_stopping:
            self.parts.cleanup.cut_short.update(self.hosts.names_of(hosts))

    def open(
        self, hosts: Sequence[int], passed_over: Sequence[int], is_once: bool, is_throttled: bool
    ) -> None:
        task = self.peeked[[*hosts, *passed_over][0]][1]
        if is_once and isinstance(task, api.Handler.itself):
            if api.Linear.clear_hosts.value:
                task.clear_hosts()
            for host in passed_over:
                number = self.parts.reporter.number(task)
                self.parts.link.post(TaskFinished(host, number, "skipped", {}))
        self.parts.meetings.is_throttled = is_throttled
        self.parts.meetings.remote.open(self.findings.words(task))

    def loaded(self, file: Included, is_shared: bool) -> Loaded:
        unforeseen = (
            meetings_among(self.parts.project, self.findings, file.tasks) if is_shared else []
        )
        tasks = [self.describe(task, task in unforeseen) for task in file.tasks]
        hosts = frozenset(self.hosts.ids_of(file.hosts))
        return Loaded(file.signature, hosts, tasks, [*map(self.recall, file.handlers)])

    def conclude(self) -> Ran:
        run, done, included = self.running, self.done, self.included
        assert run
        self.running, self.done, self.included = None, [], []
        failed = []
        if run.is_shared:
            failed = self.keywords.failed_among(done, [*map(self.host, run.sitting_out)])
            for result in done:
                self.parts.meetings.effects.note_result(result)
        return Ran(
            len(done),
            frozenset(self.hosts.ids_of(host.name for host in failed)),
            any(map(results.is_unreachable, done)),
            [self.loaded(file, run.is_shared) for file in included],
            self.handlers() if included else (),
        )

    def status(self) -> Status:
        lists = api.TaskQueue.failed_hosts(self.tqm), api.TaskQueue.unreachable_hosts(self.tqm)
        return Status(*(frozenset(self.hosts.ids_of(names)) for names in lists))

    def fail(self, hosts: Sequence[int]) -> None:
        for host in hosts:
            self.keywords.fail(self.host(host))

    def fail_fatally(self, hosts: Sequence[int], failed: frozenset[int]) -> bool:
        return any([self.keywords.fail_fatally(self.host(h), h in failed) for h in hosts])

    def refuse(self, host: int) -> None:
        task = self.peeked[host][1]
        what = ", ".join(hazard.what for hazard in self.findings.of(task)) or "an include"
        raise AnsibleError(
            f"{detail.shown_place(task)}: stopped before this task, because its {what} was not "
            f"foreseen and needs all batches to meet; {WAY_OUT}"
        )
