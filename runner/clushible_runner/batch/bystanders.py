"""A bystander passes over every task of the play but those that give what others read of it."""

from __future__ import annotations

import re
from typing import Any

from ..events import detail
from ..executor.aborts import abort
from ..executor.dispatch import Dispatcher
from ..launcher.one_module import MIN_SUBSET
from ..project.effects import LOCAL_NAMES, Kind, kind_of
from ..project.project import Project
from ..seam import api, tasks
from ..seam.callbacks import meta_of, short_action
from ..survey.hazards import Findings, bypasses_host_loop
from ..survey.reading import Wanted, key_of
from ..survey.sources import fact_in
from ..wire.messages import Start, from_ranges
from .hosts import Hosts

NETWORK_SUBSET = re.compile(r"default_ipv[46]|all_ipv[46]_addresses|interfaces")
WAY_OUT = "run the playbook on all hosts in one pass, or give --allow-partial"


def is_implicit_gathering(task: Any) -> bool:
    return short_action(task) == "gather_facts" and not task.get_ds()


def subset_for(*wanted: Wanted) -> list[str]:
    """The least `gather_subset` that has those facts; empty if only all of them do."""
    rest = {fact for part in wanted for fact in part.facts if not MIN_SUBSET.fullmatch(fact)}
    if any(part.all_facts for part in wanted) or not all(map(NETWORK_SUBSET.fullmatch, rest)):
        return []
    return ["min", "network"] if rest else ["min"]


class Bystanders:
    def __init__(
        self,
        project: Project,
        findings: Findings,
        hosts: Hosts,
        dispatcher: Dispatcher,
        order: Start,
    ) -> None:
        self.project = project
        self.reach, self.reading = findings.reach, findings.reading
        self.dispatcher = dispatcher
        self.names, self.down, self.leaders = (
            set(hosts.names_of(from_ranges(ranges)))
            for ranges in (order.bystanders, order.down, order.leaders)
        )
        self.keys: dict[str, str] = {}  # by the task's uuid
        self.has_run: set[str] = set()  # any task
        self.has_acted: set[str] = set()  # a `run_once` task, whose handlers are then due

    def install(self) -> None:
        api.Iterator.get_next_task_for_host.wrap(self.next_task)
        api.Strategy.queue_task.wrap(self.submit)
        api.HostVars.getitem.wrap(self.open_host)
        for entry in (api.HostVarsVars.getitem, api.HostVarsVars.contains):
            entry.wrap(self.read)

    def key(self, task: Any) -> str:
        uuid = api.Task.uuid(task)
        if uuid not in self.keys:
            self.keys[uuid] = key_of(task)
        return self.keys[uuid]

    def wanted_of(self, host: str) -> list[Wanted]:
        return [self.reading.of_all, *[self.reading.of_leaders] * (host in self.leaders)]

    def has_facts(self, host: str) -> bool:
        """From an earlier play, or from the site's fact cache."""
        try:
            facts = api.Variables.fact_cache(self.project.variables).get(host)
        except KeyError:
            return False
        return bool(facts and facts.get("_ansible_facts_gathered"))

    def is_once(self, host: str, task: Any) -> bool:
        """The same text may stand elsewhere without `run_once`, so the task itself is asked too."""
        is_linear = isinstance(self.dispatcher.strategy, api.Linear.itself)
        return self.key(task) in self.reading.once and bool(
            (task.run_once and is_linear)
            or host in LOCAL_NAMES
            or bypasses_host_loop(task, task.action)
        )

    def runs(self, host: str, task: Any) -> bool:
        if is_implicit_gathering(task):
            is_wanted = host in LOCAL_NAMES or any(part.gathers for part in self.wanted_of(host))
            return is_wanted and not self.has_facts(host)
        if isinstance(task, api.Handler.itself) or meta_of(task) == "flush_handlers":
            return host in self.has_acted
        if task.implicit:
            return host in self.has_run
        if self.is_once(host, task):
            return True
        is_wanted = any(self.key(task) in part.tasks for part in self.wanted_of(host))
        return is_wanted and kind_of(task) is not Kind.EFFECT

    def would_connect(self, host: str, task: Any) -> bool:
        """Whether a host that is down would drop out of a whole run here."""
        is_sure = not (task.when or task.loop) or self.runs(host, task)
        return is_sure and kind_of(task) is not Kind.LOCAL and not task.delegate_to

    def drop_out(self, iterator: Any, host: str) -> None:
        """Without a result, which would count against `any_errors_fatal`."""
        api.TaskQueue.unreachable_hosts(api.Strategy.tqm(self.dispatcher.strategy))[host] = True
        removed = api.Play.removed_hosts(api.Iterator.play(iterator))
        removed += [host] * (host not in removed)

    def next_task(self, original: Any, iterator: Any, host: Any, peek: bool = False) -> Any:
        name = host.name
        if name not in self.names or iterator is not self.dispatcher.iterator:
            return original(iterator, host, peek)
        # A task that is under way may yet send it to a `rescue`.
        while name not in api.Strategy.blocked_hosts(self.dispatcher.strategy):
            state, task = original(iterator, host, True)
            is_away = task is not None and name in self.down and self.would_connect(name, task)
            if is_away and not task.ignore_unreachable:
                self.drop_out(iterator, name)
                return state, None
            if task is None or (self.runs(name, task) and not is_away):
                if peek:
                    return state, task
                break
            iterator.set_state_for_host(name, state)
        return original(iterator, host, peek)

    def submit(self, original: Any, strategy: Any, host: Any, task: Any, *context: Any) -> Any:
        if host.name in self.names:
            self.has_run.add(host.name)
            if is_implicit_gathering(task):
                task = self.narrowed(host.name, task)
            elif self.key(task) in self.reading.once_with_inputs and host.name not in self.leaders:
                self.stop(f"{detail.shown_place(task)}: run_once has moved on to {host.name}")
        return original(strategy, host, task, *context)

    def narrowed(self, host: str, task: Any) -> Any:
        """A site's cache must not get a part of the facts for all of them."""
        subset = subset_for(*self.wanted_of(host))
        is_free = not (
            task.args.get("gather_subset") or task.module_defaults or host in LOCAL_NAMES
        )
        if not (subset and is_free and self.project.has_only_memory_for_facts()):
            return task
        copy = tasks.working_copy(task)
        copy.args["gather_subset"] = subset
        return copy

    def stop(self, what: str) -> None:
        abort(self.project.directory, f"{what}, which this pass does not work on; {WAY_OUT}")

    def open_host(self, original: Any, hostvars: Any, name: Any) -> Any:
        variables = original(hostvars, name)
        if type(variables) is api.HostVarsVars.itself and name in self.names:
            variables.bystander = str(name)
        return variables

    def read(self, original: Any, variables: Any, name: Any) -> Any:
        """Stops the run at a read that the survey has missed, which would get a wrong answer."""
        host = getattr(variables, "bystander", "")
        if host and isinstance(name, str) and self.is_unknown(name):
            self.stop(f"stopped at an unforeseen read of '{name}' of {host}")
        return original(variables, name)

    def is_unknown(self, name: str) -> bool:
        wanted = self.reading.of_all
        if name in self.reading.unknown:
            return True
        fact = fact_in(name, self.reach) if name != "ansible_facts" else ""
        return (
            bool(fact)
            and self.reading.is_gathered
            and not (wanted.all_facts or fact in wanted.facts)
        )
