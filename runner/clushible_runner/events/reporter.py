"""The callback plugin that runs beside the site's own and reports each result."""

from __future__ import annotations

import contextlib
import os
import time
from typing import Any, TextIO

from ansible.plugins.callback import CallbackBase

from ..seam.callbacks import data_of, host_of, meta_of, short_action, task_of
from ..wire.link import Link
from ..wire.messages import HandlerNotified, TaskFinished, TaskSeen, TaskStarted
from . import detail

COUNTERS = ("ok", "changed", "unreachable", "failures", "skipped", "rescued", "ignored")


def open_log(path: str) -> TextIO | None:
    with contextlib.suppress(OSError):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        return open(descriptor, "w", 1, encoding="utf-8", errors="replace")
    return None


def written_name(task: Any) -> str:
    """With its role. A templated name may hold a secret, and differs between hosts."""
    source = task.get_ds()
    name = source.get("name") if isinstance(source, dict) else task.name
    shown, own = str(task.get_name()), str(task.name or task.action)
    role = shown[: -len(own)] if shown.endswith(f" : {own}") else ""
    return detail.text_of(role + detail.text_of(name or short_action(task), 500))


class Reporter(CallbackBase):  # type: ignore[misc]
    """Each mode says how it tells tasks apart, and how it knows of a rescue."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "clushible_events"

    def __init__(self, link: Link, ids: dict[str, int], log: str) -> None:
        super().__init__()
        self.link = link
        self.ids = ids
        self.log = open_log(log)
        self.play = ""
        self.numbers: dict[Any, int] = {}  # of this play's tasks
        self.names: list[str] = []
        self.items: dict[str, list[Any]] = {}

    def identity(self, task: Any) -> Any:
        raise NotImplementedError

    def was_rescued(self, host: Any, task: Any) -> bool:
        raise NotImplementedError

    def number(self, task: Any) -> int:
        identity = self.identity(task)
        if identity not in self.numbers:
            self.numbers[identity] = len(self.names)
            self.names.append(written_name(task))
            place = detail.shown_place(task) if task.get_ds() else ""
            kind = short_action(task), self.play, hasattr(task, "listen")
            self.link.post(TaskSeen(self.names[-1], place, *kind, bool(task.notify)))
        return self.numbers[identity]

    def finish(self, result: Any, outcome: str, failed: bool = False) -> None:
        host, task = host_of(result).name, task_of(result)
        items = self.items.pop(host, [])
        found = {}
        if outcome != "skipped":
            prints = short_action(task) == "debug"
            found = detail.describe(data_of(result), failed, prints, task.diff, items)
        number = self.number(task)
        self.link.post(TaskFinished(self.ids[host], number, outcome, found))
        if self.log:
            text = " ".join(found.get("message", "").split()) if failed else ""
            line = f"{time.strftime('%T')} {host} {outcome}: {self.names[number]} {text}"
            with contextlib.suppress(OSError):
                self.log.write("".join(filter(str.isprintable, line.rstrip())) + "\n")

    def note_item(self, result: Any, outcome: str) -> None:
        prints = short_action(task_of(result)) == "debug"
        if outcome != "ok" or prints:
            item = detail.item_of(data_of(result), outcome, prints)
            self.items.setdefault(host_of(result).name, []).append(item)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.play = detail.text_of(play.get_name(), 500)
        self.numbers = {}

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self.link.post(TaskStarted(self.ids[host.name], self.number(task)))

    def v2_runner_on_ok(self, result: Any) -> None:
        self.finish(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        if not meta_of(task_of(result)):
            self.finish(result, "skipped")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        outcome = "rescued" if self.was_rescued(host_of(result), task_of(result)) else "failed"
        self.finish(result, "ignored" if ignore_errors else outcome, failed=True)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        ignored = task_of(result).ignore_unreachable
        self.finish(result, "ignored" if ignored else "unreachable", failed=True)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self.note_item(result, "changed" if result.is_changed() else "ok")

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self.note_item(result, "failed")

    def v2_playbook_on_notify(self, handler: Any, host: Any) -> None:
        if host.name in self.ids and not meta_of(handler):
            self.link.post(HandlerNotified(self.ids[host.name], self.number(handler)))
