"""The basic mode's callback plugins. They run inside ansible-playbook, on any release."""

from __future__ import annotations

import contextlib
import json
import os
import time
from typing import Any, NoReturn

from ansible import constants
from ansible.plugins.callback import CallbackBase

from .. import processes, scratch
from ..events import detail
from ..events.notices import start_listening
from ..events.reporter import COUNTERS, Reporter
from ..events.text import plain
from ..redaction import SECRETS
from ..seam import taps
from ..seam.callbacks import data_of, host_of, place_of, short_action, task_of, variables_of
from ..wire import variables
from ..wire.lease import Lease
from ..wire.link import Link, request
from ..wire.looks import Looks
from ..wire.messages import Request
from .callback_messages import Beginning, EndedEarly, InternalResult, RoundBegan, Totals


def connect(job: dict[str, Any]) -> Link:
    scratch.remove_also(job["launcher"], constants.DEFAULT_LOCAL_TMP)
    link = Link(job["directory"], "")
    os.register_at_fork(after_in_child=link.abandon)
    return link


class Recorder(CallbackBase):  # type: ignore[misc]
    """For the server's internal playbooks."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "clushible_events"

    def __init__(self, job: dict[str, Any]) -> None:
        super().__init__()
        self.link = connect(job)
        if job.get("only_begins"):
            documents = taps.as_documents(variables.fetch(job["launcher"]))
            self.link.send(Beginning(list(constants.DEFAULT_CALLBACK_PLUGIN_PATH), documents))
            os._exit(0)

    def v2_runner_on_ok(self, result: Any) -> None:
        message = plain(data_of(result).get("msg", ""))
        self.link.send(InternalResult(host_of(result).name, "ok", message))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        outcome = "unreachable" if data_of(result).get("unreachable") else "failed"
        message = detail.message_of(data_of(result), True, None)
        self.link.send(InternalResult(host_of(result).name, outcome, message))

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_on_failed(result)


class BasicReporter(Reporter):
    """For the site's playbook."""

    def __init__(self, job: dict[str, Any]) -> None:
        start_listening(job["directory"])
        SECRETS.is_incomplete |= os.path.exists(os.path.join(job["launcher"], scratch.LEAKS))
        with open(job["hosts"]) as file:
            super().__init__(connect(job), json.load(file), job["log"], job["inquiry"])
        Looks(job["launcher"]).install()
        self.job = job
        self.lease = Lease(job["launcher"])
        self.play_places: list[str] = []  # the file and line of each play
        self.started: dict[str, float] = {}
        self.rescues: dict[str, Any] = {}  # each host's last `ansible_failed_result`
        self.hides_stats = False

    def stop(self, reason: str) -> NoReturn:
        """Kills Ansible, which would only warn of an exception in a callback."""
        self.link.send(EndedEarly(reason))
        processes.die()

    def identity(self, task: Any) -> Any:
        return place_of(task), str(task.action)

    def was_rescued(self, host: Any, task: Any) -> bool:
        failure = variables_of(self.current_play, host).get("ansible_failed_result")
        before, self.rescues[host.name] = self.rescues.get(host.name), failure
        return failure is not before

    def finish(self, result: Any, outcome: str, failed: bool = False) -> None:
        seconds = time.monotonic() - self.started.pop(host_of(result).name, float("inf"))
        if outcome == "failed" and 0 < self.job["timeout"] <= seconds:
            outcome = "timed_out"
        if short_action(task_of(result)) == "set_stats" and detail.is_hidden(data_of(result)):
            self.hides_stats = True
        super().finish(result, outcome, failed)
        self.link.flush()

    def refuse_prompt(self, what: str) -> None:
        if request(self.job["launcher"], Request("terminal")):
            self.stop(f"{what} cannot be asked in the basic mode; give the value with -e")

    def v2_playbook_on_start(self, playbook: Any) -> None:
        with contextlib.suppress(AttributeError):
            self.play_places = [place_of(play) for play in playbook.get_plays()]

    def v2_playbook_on_vars_prompt(self, varname: str, *_: Any, **__: Any) -> None:
        self.refuse_prompt(f"the variable '{varname}'")

    def v2_playbook_on_play_start(self, play: Any) -> None:
        if not self.current_play:
            sources = variables_of(play).get("ansible_inventory_sources", [])
            taps.reopen_vaults(play.get_loader(), sources)
            taps.open_vaults(play.get_loader(), self.inquiry["vaults"])
        if self.inquiry["module"]:  # its playbook is in a temporary directory
            play.get_loader().set_basedir(os.getcwd())
        super().v2_playbook_on_play_start(play)
        # A playbook can be imported twice; a play whose place repeats never counts as the last.
        is_last = self.play_places[-1:] == [place_of(play)] != []
        is_last = is_last and self.play_places.count(place_of(play)) == 1
        names = variables_of(play).get("ansible_play_batch", ())
        self.link.send(RoundBegan([self.ids[name] for name in names if name in self.ids], is_last))

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        super().v2_playbook_on_task_start(task)
        if os.path.exists(os.path.join(self.job["directory"], "halt")):
            self.stop("")
        if short_action(task) == "pause" and not {"seconds", "minutes"} & set(task.args):
            self.refuse_prompt(f"the pause at {detail.shown_place(task)}")

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        if self.lease.overdue() > 0:
            processes.die()
        if host.name not in self.ids:
            self.stop(f"Ansible selected '{host.name}', which is not a target")
        self.started[host.name] = time.monotonic()
        super().v2_runner_on_start(host, task)
        self.link.flush()

    def v2_playbook_on_no_hosts_remaining(self) -> None:
        self.link.send(EndedEarly(""))

    def v2_playbook_on_stats(self, stats: Any) -> None:
        recaps = {number: stats.summarize(name) for name, number in self.ids.items()}
        counters = [(host, [recap[name] for name in COUNTERS]) for host, recap in recaps.items()]
        shown = "" if self.hides_stats else detail.shown_stats(stats.custom)
        self.link.send(Totals(counters, shown))
