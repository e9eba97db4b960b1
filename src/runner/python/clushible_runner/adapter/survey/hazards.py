"""What about a task lets hosts observe each other. The survey and the batches ask the same way."""

from __future__ import annotations

import dataclasses
from typing import Any

from ansible.plugins.loader import action_loader

from .. import compat, detail
from .reach import ANY_TEMPLATE, FILE, UNREADABLE, Reach, is_template, words_of

INCLUDES = {"include", "include_tasks", "include_role"}
METAS_OF_ONE_HOST = {"noop", "reset_connection", "end_host", "end_role"}
METAS_OF_ONE_HOST |= {"role_complete", "flush_handlers"}
LOCAL_NAMES = {"localhost", "127.0.0.1", "::1"}
EXPRESSIONS = ("when", "changed_when", "failed_when", "until")
TEMPLATED = ["action", "args", "name", "loop", "delegate_to", "environment", "module_defaults"]
TEMPLATED += ["become", "become_user", "remote_user", "notify", "retries", "delay", "run_once"]
TEMPLATED += ["ignore_errors", "check_mode", "no_log", "throttle", "connection", "timeout"]


@dataclasses.dataclass(frozen=True)
class Hazard:
    kind: str  # one of the controller's `model::HazardKind`
    where: str
    what: str


def goes_once(task: Any, name: Any) -> bool:
    """Whether the action itself runs for the first host only."""
    meta = compat.meta_of(task)
    if meta:
        return meta not in METAS_OF_ONE_HOST
    if is_template(name):
        return False
    action = action_loader.get(name, class_only=True, collection_list=task.collections)
    return bool(getattr(action, "BYPASS_HOST_LOOP", False))


class Findings:
    """The survey's result. Tasks are known by their place, which every process agrees on."""

    def __init__(self) -> None:
        self.reach = Reach()
        self.hazards: list[Hazard] = []
        self.leads_to_hazard: set[str] = set()  # includes, and readers of others' local files
        self.surveyed: set[str] = {""}
        self.plays_with_hazardous_handlers: set[int] = set()
        self.is_complete = True
        self.last_play = -1  # of those that may select a target
        self.actions: set[str] = set()
        self.tasks = 0.0  # about how many a target has

    def report(self) -> dict[str, Any]:
        hazards = [
            {**dataclasses.asdict(hazard), "where": detail.within_project(hazard.where)}
            for hazard in dict.fromkeys(self.hazards)
        ]
        tasks = round(self.tasks)
        return {"hazards": hazards, "recognised": compat.can_coordinate(), "tasks": tasks}

    def words(self, task: Any) -> set[str]:
        action = compat.short_action(task)
        words = words_of([getattr(task, name) for name in TEMPLATED])
        words |= words_of([getattr(task, name) for name in EXPRESSIONS], bare=True)
        words |= {action, str(task.loop_with)} | self.reach.connection_words()
        if task.loop_control:
            words |= words_of(task.loop_control.label)
            words |= words_of(getattr(task.loop_control, "break_when", None), bare=True)
        if action in ("assert", "debug"):
            words |= words_of([task.args.get("that"), task.args.get("var")], bare=True)
        if action.endswith("template") or task.loop_with == "template":
            source = task.args.get("src")
            is_plain = isinstance(source, str) and not is_template(source)
            words.add(FILE + (source if is_plain else ANY_TEMPLATE))
            if "variable_start_string" in task.args or "block_start_string" in task.args:
                words |= UNREADABLE
        if task.delegate_to and task.delegate_to not in LOCAL_NAMES:
            # The delegate is reached with its own variables, which a task may have set.
            words |= {f"hostvars.{name}" for name in self.reach.connection_inputs()}
        search_path = (*task.get_search_path(), task._loader.get_basedir() if task._loader else ".")
        return self.reach.closure(words, search_path)

    def of(self, task: Any) -> list[Hazard]:
        if task.implicit:
            return []
        action, meta = compat.short_action(task), compat.meta_of(task)
        found = []
        if meta == "refresh_inventory":
            found.append(("whole", "meta: refresh_inventory"))
        elif goes_once(task, task.action):
            found.append(("once", f"meta: {meta}" if meta else action))
        elif task.run_once and not meta:
            found.append(("once", "run_once"))
        elif is_template(task.action):
            found.append(("once", "an action that is chosen at run time"))
        if task.any_errors_fatal:
            found.append(("limit", "any_errors_fatal"))
        if task.throttle and not meta:
            found.append(("throttle", "throttle"))
        if action in ("group_by", "set_stats"):
            found.append(("shares", action))
        if task.delegate_to and task.delegate_facts:
            found.append(("shares", "delegate_facts"))
        if action == "include_role" and task.public and (task.when or task.loop):
            found.append(("whole", "a public include_role that not every host may run"))
        read = self.reach.shared_read(self.words(task))
        if read:
            found.append(("reads", read))
        return [Hazard(kind, compat.place_of(task), what) for kind, what in found]
