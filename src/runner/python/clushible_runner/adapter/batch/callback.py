"""The callback plugin that runs beside the site's own and reports each result."""

from __future__ import annotations

import contextlib
import os
import time
from typing import Any, TextIO

from ansible.playbook.handler import Handler
from ansible.plugins.callback import CallbackBase

from ...link import Link
from .. import compat, detail


def open_log(directory: str, name: str) -> TextIO | None:
    if directory:
        with contextlib.suppress(OSError):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            descriptor = os.open(os.path.join(directory, name), flags, 0o600)
            return open(descriptor, "w", 1, encoding="utf-8", errors="replace")
    return None


class Reporter(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = _load_name = "clushible_events"

    def __init__(self, link: Link, ids: dict[str, int], stats: Any, log: TextIO | None) -> None:
        super().__init__()
        self.link = link
        self.ids = ids
        self.stats = stats
        self.log = log
        self.play = ""
        self.tasks: dict[str, tuple[int, str]] = {}  # number and name, by Ansible's identifier
        self.items: dict[str, list[Any]] = {}
        self.rescued: dict[str, int] = {}
        self.evicted: dict[str, tuple[str, str]] = {}  # a state and its reason, by host

    def number(self, task: Any) -> int:
        if task._uuid not in self.tasks:
            # As written: a templated name may hold a secret, and differs between hosts.
            source = getattr(task, "_ds", None)
            name = source.get("name") if isinstance(source, dict) else task.name
            name = detail.text_of(name or compat.short_action(task), 500)
            name = f"{task._role.get_name()} : {name}" if task._role else name
            place = detail.shown_place(task) if source else ""
            self.tasks[task._uuid] = (len(self.tasks), name)
            kind = compat.short_action(task), self.play, isinstance(task, Handler)
            self.link.post("task", name, place, *kind, bool(task.notify))
        return self.tasks[task._uuid][0]

    def finish(self, result: Any, outcome: str, failed: bool = False) -> None:
        host, task = compat.host_of(result).name, compat.task_of(result)
        items = self.items.pop(host, [])
        found = {}
        if outcome != "skipped":
            prints = compat.short_action(task) == "debug"
            found = detail.describe(compat.data_of(result), failed, prints, task.diff, items)
        self.link.post("end", self.ids[host], self.number(task), outcome, *[found] * bool(found))
        if self.log:
            text = " ".join(found.get("message", "").split()) if failed else ""
            line = f"{time.strftime('%T')} {host} {outcome}: {self.tasks[task._uuid][1]} {text}"
            with contextlib.suppress(OSError):
                self.log.write("".join(filter(str.isprintable, line.rstrip())) + "\n")

    def note_item(self, result: Any, outcome: str) -> None:
        prints = compat.short_action(compat.task_of(result)) == "debug"
        if outcome != "ok" or prints:
            item = detail.item_of(compat.data_of(result), outcome, prints)
            self.items.setdefault(compat.host_of(result).name, []).append(item)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.play = detail.text_of(play.get_name(), 500)
        self.tasks = {f"{number} before": (number, "") for number in range(len(self.tasks))}

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self.link.post("start", self.ids[host.name], self.number(task))

    def v2_runner_on_ok(self, result: Any) -> None:
        self.finish(result, "changed" if result.is_changed() else "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        if not compat.meta_of(compat.task_of(result)):
            self.finish(result, "skipped")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        host = compat.host_of(result).name
        before, self.rescued[host] = self.rescued.get(host, 0), self.stats.rescued.get(host, 0)
        outcome = "rescued" if self.rescued[host] > before else "failed"
        self.finish(result, "ignored" if ignore_errors else outcome, failed=True)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        evicted = self.evicted.get(compat.host_of(result).name)
        if not evicted:
            ignored = compat.task_of(result).ignore_unreachable
            self.finish(result, "ignored" if ignored else "unreachable", failed=True)
        elif evicted[0] == "timed_out":
            self.finish(result, "timed_out", failed=True)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self.note_item(result, "changed" if result.is_changed() else "ok")

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self.note_item(result, "failed")

    def v2_playbook_on_notify(self, handler: Any, host: Any) -> None:
        if host.name in self.ids and not compat.meta_of(handler):
            self.link.post("notify", self.ids[host.name], self.number(handler))
