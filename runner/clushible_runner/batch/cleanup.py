"""Hosts that clushible itself stops run the `always` of the blocks they are in, and nothing else.

A stopped host's place in the play is moved past its ordinary tasks, so Ansible's own iterator and
strategy do the rest, and batches still meet for a `run_once` or a `throttle` in an `always`.
"""

from __future__ import annotations

import itertools
import sys
import time
from typing import Any, Iterator

from ..executor.dispatch import Dispatcher, Halted
from ..executor.jobs import Eviction
from ..seam import api
from ..seam.callbacks import meta_of

# For all that one host runs after it was stopped.
LIMIT_SECONDS = 300


class Withdrawn(Exception):
    """The host was stopped while its task waited for a fork or a turn."""


def sections_of(state: Any) -> Iterator[tuple[Any, str]]:
    """The host's state in each block that it is in, outermost first, with the part it is in."""
    while state:
        is_flushing = state.run_state.name == "HANDLERS"
        section = (state.pre_flushing_run_state if is_flushing else state.run_state).name.lower()
        yield state, section
        state = getattr(state, f"{section}_child_state", None)


def skip_to_always(state: Any, kept: tuple[str, ...]) -> None:
    """Changes `state`, so that only the `kept` parts of the blocks that it is in are left."""
    sections = list(sections_of(state))
    if sections[0][1] in ("setup", "complete"):
        state.run_state = api.iterator.IteratingStates.value.COMPLETE
        return
    del api.HostState.blocks(state)[state.cur_block + 1 :]
    for inner, section in sections:
        if section in kept:
            return
        setattr(
            inner, "cur_rescue_task" if section == "rescue" else "cur_regular_task", sys.maxsize
        )
    if state.run_state.name == "HANDLERS":
        state.run_state, state.update_handlers = state.pre_flushing_run_state, True


class Cleanup:
    def __init__(self, tqm: Any, dispatcher: Dispatcher) -> None:
        self.tqm = tqm
        self.dispatcher = dispatcher
        self.is_stopping = False  # all hosts; any thread may set it
        self.timed_out: dict[str, Eviction] = {}  # let back in, until their `always` is done
        self.cut_short: set[str] = set()  # hosts that passed over a task
        self.deadlines: dict[str, float] = {}
        self.previous: dict[str, Any] = {}  # each host's state before it took its last task

    def install(self) -> None:
        """After the dispatcher, and after whatever makes a task wait for its turn."""
        api.Iterator.get_next_task_for_host.wrap(self.next_task)
        api.Iterator.set_state_for_host.wrap(self.move)
        api.Strategy.queue_task.wrap(self.submit)
        self.dispatcher.before_task.append(self.admit)

    def is_stopped(self, host: str) -> bool:
        return self.is_stopping or host in self.timed_out

    def kept_for(self, host: str) -> tuple[str, ...]:
        """A rescue answers a real failure, and goes on. A host that hangs gets none."""
        return ("always",) if host in self.timed_out else ("always", "rescue")

    def tasks_left(self, iterator: Any, host: Any, state: Any) -> Iterator[str]:
        state = state.copy()
        while True:
            state, task = api.Iterator.get_next_task_from_state(iterator, state, host)
            if task is None:
                return
            if not task.implicit:
                yield api.Task.uuid(task)

    def cut(self, iterator: Any, host: Any) -> None:
        state = iterator.get_state_for_host(host.name)
        whole = state.copy()
        skip_to_always(state, self.kept_for(host.name))
        if host.name in self.cut_short:
            return
        both = (self.tasks_left(iterator, host, each) for each in (whole, state))
        if (
            any(one != other for one, other in itertools.zip_longest(*both))
            or getattr(state, "handler_notifications", None)
            or any(handler.is_host_notified(host) for handler in iterator.handlers)
        ):
            self.cut_short.add(host.name)

    def next_task(self, original: Any, iterator: Any, host: Any, peek: bool = False) -> Any:
        if not self.is_stopped(host.name) or host.name not in iterator.host_states:
            return original(iterator, host, peek)
        self.cut(iterator, host)
        state, task = original(iterator, host, peek)
        if task is None and host.name not in api.Strategy.blocked_hosts(self.dispatcher.strategy):
            self.evict_again(host.name)
        return state, task

    def move(self, original: Any, iterator: Any, hostname: str, state: Any) -> None:
        self.previous[hostname] = iterator.host_states.get(hostname)
        original(iterator, hostname, state)

    def must_withdraw(self, host: str) -> bool:
        """From the task that it has taken and not begun."""
        if not self.is_stopped(host):
            return False
        sections = sections_of(self.dispatcher.iterator.get_state_for_host(host))
        return not any(section in self.kept_for(host) for _, section in sections)

    def admit(self, host: Any, task: Any) -> None:
        if self.must_withdraw(host.name):
            raise Withdrawn()
        if self.is_stopped(host.name) and not meta_of(task):
            self.deadlines.setdefault(host.name, time.monotonic() + LIMIT_SECONDS)

    def submit(self, original: Any, strategy: Any, host: Any, *arguments: Any) -> None:
        try:
            original(strategy, host, *arguments)
        except Withdrawn:
            # The task may be the first of a block, which the host has then not entered.
            self.dispatcher.iterator.set_state_for_host(host.name, self.previous[host.name])
            del api.Strategy.blocked_hosts(strategy)[host.name]
            self.cut_short.add(host.name)

    def take_timeout(self, host: Any) -> None:
        """Ansible has just taken the host for unreachable. It gets one chance to clean up."""
        if host.name in self.deadlines:
            self.timed_out.pop(host.name, None)
            return
        iterator = self.dispatcher.iterator
        state = iterator.get_host_state(host)
        skip_to_always(state, ("always",))
        if any(self.tasks_left(iterator, host, state)):
            self.timed_out[host.name] = self.dispatcher.executor.evicted.pop(host.name)
            api.TaskQueue.unreachable_hosts(self.tqm).pop(host.name, None)

    def evict_again(self, host: str) -> None:
        if host in self.timed_out:
            self.dispatcher.executor.evicted.setdefault(host, self.timed_out.pop(host))
            api.TaskQueue.unreachable_hosts(self.tqm)[host] = True

    def end_round(self) -> None:
        for host in list(self.timed_out):
            self.evict_again(host)

    def stop_between_rounds(self, original: Any, tqm: Any, play: Any) -> Any:
        if self.is_stopping:
            raise Halted()
        return original(tqm, play)

    def cancel_overdue(self) -> None:
        executor = self.dispatcher.executor
        eviction = Eviction("timed_out", f"its `always` did not end within {LIMIT_SECONDS} s")
        for job in list(executor.running.values()):
            if time.monotonic() > self.deadlines.get(job.host, float("inf")):
                executor.cancel(job, eviction)
