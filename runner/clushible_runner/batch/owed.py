"""Notifies the handlers that an earlier attempt or run left owed, whose tasks now change nothing.

A handler is notified when the host passes a task that names it, so it runs where it would have run
the first time. If the host passes none, it is notified at the end of its play.
"""

from __future__ import annotations

from typing import Any, Iterator, NamedTuple

from ..events.names import written_name
from ..executor.dispatch import Dispatcher
from ..seam import api
from .callback import BatchReporter
from .cleanup import Cleanup


class Owed(NamedTuple):
    name: str
    play: str
    is_handler: bool  # or a task that notifies, and was cut off


def as_list(names: Any) -> list[Any]:
    return list(names) if isinstance(names, list) else [names] if names else []


def is_named_by(handler: Any, task: Any) -> bool:
    names = [handler.name, handler.get_name(), *as_list(handler.listen)]
    return any(name in names for name in as_list(task.notify))


class OwedHandlers:
    def __init__(self, dispatcher: Dispatcher, reporter: BatchReporter, cleanup: Cleanup) -> None:
        self.dispatcher = dispatcher
        self.reporter = reporter
        self.cleanup = cleanup
        self.owed: dict[str, set[Owed]] = {}

    def install(self) -> None:
        api.Iterator.get_next_task_for_host.wrap(self.next_task)
        self.reporter.after_success.append(self.pass_task)

    def add(self, host: str, owed: Owed) -> None:
        self.owed.setdefault(host, set()).add(owed)

    def handlers(self) -> Iterator[tuple[Owed, Any]]:
        """The play's, last first: of two with one name, Ansible runs the later."""
        for block in reversed(api.Iterator.play(self.dispatcher.iterator).handlers):
            for handler in block.block:
                for play in (self.reporter.play, ""):  # its play may have another name now
                    yield Owed(written_name(handler), play, True), handler

    def notify(self, host: Any, owed: Owed, handler: Any) -> None:
        self.owed[host.name].discard(owed)
        handler.notify_host(host)
        self.reporter.v2_playbook_on_notify(handler, host)

    def pass_task(self, host: Any, task: Any) -> None:
        left = self.owed.get(host.name)
        if not left or not task.notify:
            return
        itself = Owed(written_name(task), self.reporter.play, False)
        named = [pair for pair in self.handlers() if is_named_by(pair[1], task)]
        if itself in left:
            left.remove(itself)
            left.update(owed for owed, _ in named if owed.play == self.reporter.play)
        for owed, handler in named:
            if owed in left:
                self.notify(host, owed, handler)

    def next_task(self, original: Any, iterator: Any, host: Any, peek: bool = False) -> Any:
        left = self.owed.get(host.name)
        if left and iterator is self.dispatcher.iterator and not self.cleanup.is_stopped(host.name):
            if not any(self.cleanup.tasks_left(iterator, host, iterator.get_host_state(host))):
                for owed, handler in self.handlers():
                    if owed in left:
                        self.notify(host, owed, handler)
        return original(iterator, host, peek)
