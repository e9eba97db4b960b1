"""The callback plugin that runs beside the site's own and reports each result."""

from __future__ import annotations

import contextlib
import os
import time
from typing import Any, TextIO

from ansible.plugins.callback import CallbackBase

from ..redaction import SECRETS
from ..seam import taps
from ..seam.callbacks import data_of, host_of, meta_of, short_action, task_of
from ..wire.link import Link
from ..wire.messages import HandlerNotified, Notice, TaskFinished, TaskSeen, TaskStarted
from . import answers, detail, names, raw, whole
from .notices import NOTICES
from .text import text_of

COUNTERS = ("ok", "changed", "unreachable", "failures", "skipped", "rescued", "ignored")
NOT_RUN = ("skipped", "unreachable", "timed_out")


def open_log(path: str) -> TextIO | None:
    with contextlib.suppress(OSError):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        return open(descriptor, "w", 1, encoding="utf-8", errors="replace")
    return None


class Reporter(CallbackBase):  # type: ignore[misc]
    """Each mode says how it tells tasks apart, and how it knows of a rescue."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "clushible_events"

    def __init__(self, link: Link, ids: dict[str, int], log: str, inquiry: dict[str, Any]) -> None:
        super().__init__()
        self.link = link
        self.ids = ids
        self.log = open_log(log)
        self.play = ""
        self.current_play: Any = None
        self.numbers: dict[Any, int] = {}  # of this play's tasks
        self.names: list[str] = []
        self.items: dict[str, list[Any]] = {}
        self.inquiry = inquiry
        self.banner = ""  # the name with which Ansible announced the latest task
        self.shown: dict[str, str] = {}  # the name of each host's task, where it is filled in
        self.doubtful: set[Any] = set()  # tasks whose name may hold a secret argument
        NOTICES.pass_to(lambda text: link.send(Notice(text)))
        if inquiry["raw"]:
            raw.send_output(link)

    def identity(self, task: Any) -> Any:
        raise NotImplementedError

    def was_rescued(self, host: Any, task: Any) -> bool:
        raise NotImplementedError

    def variables(self, host: Any, task: Any) -> Any:
        return taps.variables_for(self.current_play, host, task)

    def number(self, task: Any, shown: str = "") -> int:
        identity = self.identity(task)
        if identity not in self.numbers:
            self.numbers[identity] = len(self.names)
            self.names.append(names.written_name(task))
            # The playbook of -m is in a temporary directory, which differs between runners.
            has_place = task.get_ds() and not self.inquiry["module"]
            place = detail.shown_place(task) if has_place else ""
            kind = short_action(task), self.play, hasattr(task, "listen")
            self.link.post(TaskSeen(self.names[-1], place, *kind, bool(task.notify), shown))
        return self.numbers[identity]

    def printer(self, task: Any) -> detail.Printer | None:
        if short_action(task) == "debug":
            return detail.printed
        return answers.answer if self.inquiry["module"] and not self.inquiry["facts"] else None

    def describe(self, result: Any, outcome: str, failed: bool, items: list[Any]) -> Any:
        keeps = failed or outcome in whole.KEPT[self.inquiry["keep"]]
        if outcome == "skipped" and self.inquiry["compares"]:
            is_unjudged = detail.is_skipped_by_check(data_of(result), short_action(task_of(result)))
            return {"message": "a check cannot run it"} if is_unjudged else {}
        if outcome == "skipped" and not keeps and not self.inquiry["module"]:
            return {}
        data, task = data_of(result), task_of(result)
        whole.note_secret_arguments(data, task)
        found = {}
        if outcome != "skipped":
            if self.inquiry["facts"] and not failed:
                items = answers.facts(data, self.inquiry["facts"])
            found = detail.describe(data, failed, self.printer(task), task, items)
        elif self.inquiry["module"]:  # its hosts would pass for ok without a word
            found["warnings"] = [text_of(f"skipped: {data.get('msg', 'no reason was given')}")]
        if self.inquiry["compares"] and outcome == "changed":
            found["result"] = detail.digest_of_change(data, task)
        elif keeps and (text := whole.as_json(data)):
            found["result"] = text
        return found

    def finish(self, result: Any, outcome: str, failed: bool = False) -> None:
        host, task = host_of(result).name, task_of(result)
        found = self.describe(result, outcome, failed, self.items.pop(host, []))
        shown = self.shown.pop(host, "")
        # A module that did not run has not said which of its arguments are secret.
        if shown and outcome in NOT_RUN and self.identity(task) in self.doubtful:
            shown = ""
        # The task itself may have brought a secret to light.
        if shown and SECRETS.mask(shown) == shown:
            found["name"] = shown
        number = self.number(task, found.get("name", ""))
        self.link.post(TaskFinished(self.ids[host], number, outcome, found))
        if self.log:
            text = " ".join(found.get("message", "").split()) if failed else ""
            line = f"{time.strftime('%T')} {host} {outcome}: {self.names[number]} {text}"
            with contextlib.suppress(OSError):
                self.log.write("".join(filter(str.isprintable, line.rstrip())) + "\n")

    def note_item(self, result: Any, outcome: str) -> None:
        data, task = data_of(result), task_of(result)
        whole.note_secret_arguments(data, task)
        prints = self.printer(task)
        if outcome != "ok" or prints:
            item = detail.item_of(data, outcome, prints, task)
            self.items.setdefault(host_of(result).name, []).append(item)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        for prompt in play.vars_prompt or ():
            if prompt.get("private", True):
                SECRETS.names.add(prompt["name"])
                SECRETS.learn([str(play.vars.get(prompt["name"], ""))])
        self.current_play = play
        self.play = text_of(play.get_name(), 500)
        self.numbers = {}

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        self.banner = str(task.name)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        shown = early = ""
        # A name that cannot be filled in stays as written, as it does in Ansible.
        with contextlib.suppress(Exception):
            is_new = self.identity(task) not in self.numbers
            if is_new:
                names.note_secret_variables(task, lambda: self.variables(host, task))
            if names.is_templated(task):
                variables = self.variables(host, task)
                shown = names.shown_name(task, variables, self.banner)
                # Which arguments are secret shows only in the result.
                if is_new and names.shares_variables(task, variables):
                    self.doubtful.add(self.identity(task))
                elif is_new:
                    early = shown
        self.shown[host.name] = shown
        self.link.post(TaskStarted(self.ids[host.name], self.number(task, early)))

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
