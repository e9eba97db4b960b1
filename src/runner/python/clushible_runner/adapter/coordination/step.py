"""One task that the whole fleet takes together: meet, run, meet again, and obey the verdict."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from ansible.executor.play_iterator import FailedStates, IteratingStates
from ansible.playbook.handler import Handler

from .. import compat
from ..survey.hazards import goes_once
from ..survey.reach import is_template
from .positions import FIRST, Key

if TYPE_CHECKING:
    from .flow import Flow


@dataclasses.dataclass
class Waiting:
    position: int  # in the round's order of hosts
    name: str
    state: Any  # the iterator's, once the task is taken
    task: Any


@dataclasses.dataclass
class Loaded:
    """A file or a role that an include brought in."""

    signature: str
    hosts: frozenset[str]
    tasks: list[Any]
    handlers: list[Any]


class SharedStep:
    def __init__(self, flow: Flow, key: Key, present: list[Waiting]) -> None:
        self.flow = flow
        self.sharing = flow.sharing
        self.tqm = flow.strategy._tqm
        self.present = [entry for entry in present if not self.role_has_run(entry)]
        self.release = self.sharing.meet(key, **self.arrival())
        self.key: Key = tuple(self.release["key"][1:])
        if self.key != key:
            self.present = []
        self.left = [
            traveller.host
            for name, traveller in flow.travellers.items()
            if name not in self.tqm._unreachable_hosts
        ]

    def role_has_run(self, entry: Waiting) -> bool:
        role = entry.task._role
        if not compat.STRATEGY_SKIPS_ROLES or not role or isinstance(entry.task, Handler):
            return False
        may_repeat = role._metadata and role._metadata.allow_duplicates
        return bool(role.has_run(self.flow.travellers[entry.name].host) and not may_repeat)

    def value_for(self, entry: Waiting, value: Any) -> Any:
        if not is_template(value):
            return value
        strategy = self.flow.strategy
        variables = strategy._variable_manager.get_vars(
            play=self.flow.iterator._play,
            host=self.flow.travellers[entry.name].host,
            task=entry.task,
            _hosts=strategy._hosts_cache,
            _hosts_all=strategy._hosts_cache_all,
        )
        return compat.evaluate(value, strategy._loader, variables)

    def is_once(self, entry: Waiting) -> bool:
        task = entry.task
        if goes_once(task, self.value_for(entry, task.action)):
            return True
        return not compat.meta_of(task) and bool(self.value_for(entry, task.run_once))

    def arrival(self) -> dict[str, Any]:
        if not self.present:
            return {}
        task = self.present[0].task
        with self.sharing.remote.reading(self.flow.findings.words(task), settled=False):
            once = next((entry.position for entry in self.present if self.is_once(entry)), None)
            throttle = 0
            if once is None and not compat.meta_of(task):
                throttle = max(0, int(self.value_for(self.present[0], task.throttle) or 0))
        queue = [[e.position, self.sharing.ids[e.name]] for e in self.present] if throttle else []
        return {
            "count": len(self.present),
            "once": once,
            "fatal": bool((task.any_errors_fatal or once is not None) and not task.ignore_errors),
            "throttle": throttle,
            "queue": queue,
        }

    def chosen(self) -> list[Waiting]:
        """Ansible goes through the hosts until it meets one for which the task runs once."""
        last = self.release["last"]
        chosen = [entry for entry in self.present if last is None or entry.position <= last]
        if self.present:
            task = self.present[0].task
            if last is not None and hasattr(task, "clear_hosts"):
                task.clear_hosts()
            if last is not None and isinstance(task, Handler):
                for entry in self.present[len(chosen) :]:
                    self.sharing.handler_ran_elsewhere(entry.name, task)
            self.sharing.begin_step(self.flow.findings.words(task), self.release["throttled"])
        return chosen

    def is_trouble(self, result: Any) -> bool:
        if not compat.FATAL_BREAKS_PLAY:
            return bool(result.is_failed())
        counts = result.is_failed() or compat.meta_of(compat.task_of(result))
        return bool(counts and self.flow.iterator.is_failed(compat.host_of(result)))

    def failed_bystanders(self) -> set[str]:
        """Older versions count a host that failed earlier, and sits this step out, against it."""
        last = self.release["last"]
        return {
            entry.name
            for entries in (self.flow.waiting.values() if compat.FATAL_BREAKS_PLAY else ())
            for entry in entries
            if (last is None or entry.position < last)
            and self.flow.iterator.is_failed(self.flow.travellers[entry.name].host)
        }

    def conclude(self) -> None:
        flow = self.flow
        if not self.release["count"]:
            return
        failed = {compat.host_of(r).name for r in flow.results if self.is_trouble(r)}
        failed |= self.failed_bystanders()
        for result in flow.results:
            self.sharing.effects.note_result(result)
        files = [[min(map(flow.order.__getitem__, f.hosts)), f.signature] for f in flow.loaded]
        after = self.sharing.meet(
            (*self.key, FIRST),
            ends_step=True,
            count=len(flow.results),
            troubled=bool(failed) or any(result.is_unreachable() for result in flow.results),
            files=files,
            flushes=any(compat.meta_of(e.task) == "flush_handlers" for e in self.present),
        )
        flow.add_files({signature: rank for rank, signature in enumerate(after["files"])})
        if after["flushes"]:
            flow.add_handler_gates()
        percentage = flow.iterator._play.max_fail_percentage if after["count"] else None
        is_limited = percentage is not None and self.tqm._failed_hosts
        breaks = after["fatal"] and self.fail_all(failed)
        if after["fatal"] or is_limited or flow.broken:
            self.judge(failed, breaks, percentage)
        flow.look_again()

    def fail_host(self, host: Any) -> None:
        self.tqm._failed_hosts[host.name] = True
        self.flow.iterator.mark_host_failed(host)

    def fail_all(self, failed: set[str]) -> bool:
        """What any_errors_fatal does to this batch's hosts; true if it also ends the playbook."""
        iterator, breaks = self.flow.iterator, False
        for host in self.left:
            if not compat.FATAL_BREAKS_PLAY:
                if host.name not in failed:
                    self.fail_host(host)
                continue
            state = iterator.get_active_state(iterator.get_next_task_for_host(host, peek=True)[0])
            if state.run_state == IteratingStates.RESCUE:
                is_spared = not state.fail_state & FailedStates.RESCUE
            else:
                is_spared = state.run_state == IteratingStates.ALWAYS
            if not is_spared:
                self.tqm._failed_hosts[host.name] = breaks = True
        return breaks

    def judge(self, failed: set[str], breaks: bool, percentage: Any) -> None:
        flow = self.flow
        counted = {name for name in flow.travellers if name in self.tqm._failed_hosts}
        others = [host for host in self.left if host.name not in failed]
        tally = {
            "failed": len(counted),
            "failed_if_exceeded": len(counted | {host.name for host in others}),
            "left": len(self.left),
            "breaks": breaks or flow.broken,
            "size": flow.iterator.batch_size,
            "percentage": percentage,
        }
        verdict = self.sharing.meet((*self.key, FIRST, 0), tally=tally)["verdict"]
        if verdict["exceeded"]:
            for host in others:
                self.fail_host(host)
        flow.broken, flow.stopped = verdict["breaks"], verdict["stops"]
        if flow.broken:
            flow.go_into_lockstep()
