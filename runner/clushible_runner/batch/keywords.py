"""What Ansible's linear strategy makes of run_once, throttle and any_errors_fatal."""

from __future__ import annotations

import contextlib
from typing import Any, Sequence

from ansible.errors import AnsibleError

from ..events import detail
from ..seam import api, results, tasks, values
from ..seam.callbacks import meta_of
from ..survey.causes import Hazard
from ..survey.expressions import is_template
from ..survey.hazards import Findings, bypasses_host_loop

FATAL_BREAKS_PLAY = api.Linear.dont_fail_states.value
STRATEGY_SKIPS_ROLES = api.Linear.has_run.value


def first_with(quality: str, hazards: Sequence[Hazard]) -> str:
    for hazard in hazards:
        if getattr(hazard.cause, quality):
            return f"{hazard.what} at {detail.within_project(hazard.where)}"
    return ""


def needs_of(findings: Findings, play: Any, task: Any) -> tuple[str, str]:
    """What of the task reads other hosts, and the failure limit that covers it."""
    hazards = findings.of(task)
    limit = "" if play.max_fail_percentage is None else "max_fail_percentage"
    return first_with("needs_all_hosts", hazards), limit or first_with("counts_failures", hazards)


class Keywords:
    def __init__(self, strategy: Any, iterator: Any) -> None:
        self.strategy = strategy
        self.iterator = iterator
        self.tqm = api.Strategy.tqm(strategy)

    def value(self, host: Any, task: Any, written: Any) -> Any:
        if not is_template(written):
            return written
        variables = tasks.variables_for(self.strategy, api.Iterator.play(self.iterator), host, task)
        return values.evaluate(written, api.Strategy.loader(self.strategy), variables)

    def passes_over(self, host: Any, task: Any) -> bool:
        role = api.Task.role(task)
        if not STRATEGY_SKIPS_ROLES or not role or isinstance(task, api.Handler.itself):
            return False
        if api.Linear.get_cached_role.value:
            cached_role = getattr(self.strategy, api.Linear.get_cached_role.name)
            role = cached_role(task, api.Iterator.play(self.iterator))
        metadata = api.Role.metadata(role)
        return bool(role.has_run(host) and not (metadata and metadata.allow_duplicates))

    def is_once(self, host: Any, task: Any) -> bool:
        action = task.action
        with contextlib.suppress(AnsibleError):  # it may name a loop's item
            action = self.value(host, task, action)
        if bypasses_host_loop(task, action):
            return True
        return not meta_of(task) and bool(self.value(host, task, task.run_once))

    def throttle(self, host: Any, task: Any) -> int:
        return 0 if meta_of(task) else max(0, int(self.value(host, task, task.throttle) or 0))

    def is_fatal(self, host: Any, task: Any, is_once: bool) -> bool:
        """Before 2.22 the strategy takes any template in these two keywords for true."""
        if not results.IS_UNIFIED:
            return bool((task.any_errors_fatal or is_once) and not task.ignore_errors)
        if not (is_once or self.value(host, task, task.any_errors_fatal)):
            return False
        with contextlib.suppress(AnsibleError):
            return not self.value(host, task, task.ignore_errors)
        return True

    def failed_among(self, done: Sequence[Any], sitting_out: Sequence[Any]) -> list[Any]:
        """Older releases also count a host that failed earlier and sits this step out."""
        if not FATAL_BREAKS_PLAY:
            return [results.host_of(result) for result in done if results.is_failed(result)]
        hosts = [
            results.host_of(result)
            for result in done
            if results.is_failed(result) or meta_of(results.task_of(result))
        ]
        return list(filter(self.iterator.is_failed, [*hosts, *sitting_out]))

    def fail(self, host: Any) -> None:
        api.TaskQueue.failed_hosts(self.tqm)[host.name] = True
        self.iterator.mark_host_failed(host)

    def fail_fatally(self, host: Any, has_failed: bool) -> bool:
        """True if that also ends the playbook."""
        if not FATAL_BREAKS_PLAY:
            if not has_failed:
                self.fail(host)
            return False
        state, _ = self.iterator.get_next_task_for_host(host, peek=True)
        state, states = self.iterator.get_active_state(state), api.iterator.IteratingStates.value
        if state.run_state == states.RESCUE:
            is_spared = not state.fail_state & api.iterator.FailedStates.value.RESCUE
        else:
            is_spared = state.run_state == states.ALWAYS
        if not is_spared:
            api.TaskQueue.failed_hosts(self.tqm)[host.name] = True
        return not is_spared
