"""What one host's task does to other hosts: recorded where it ran, and replayed in every batch.

Effects are replayed in the order of their hosts, so that all batches end up alike.
"""

from __future__ import annotations

from typing import Any

from ..executor.dispatch import Dispatcher
from ..project.project import Project
from ..seam import api, results, values
from ..seam.callbacks import meta_of
from ..survey.hazards import METAS_OF_ONE_HOST
from .hosts import Hosts

EVERY_HOST = "\0every host"
SETTERS = (
    api.Variables.set_host_facts,
    api.Variables.set_nonpersistent_facts,
    api.Variables.set_host_variable,
)


class Effects:
    def __init__(
        self, project: Project, tqm: Any, hosts: Hosts, dispatcher: Dispatcher, attempt: int
    ) -> None:
        self.project = project
        self.tqm = tqm
        self.hosts = hosts
        self.dispatcher = dispatcher
        self.attempt = attempt
        self.recorded: list[tuple[int, str, Any]] = []
        self.replaying = False
        self.members: dict[str, int] = {}  # the size of each group at the last meeting

    def install(self) -> None:
        api.Strategy.get_task_hosts.wrap(self.task_hosts)
        api.Strategy.execute_meta.wrap(self.meta)
        for setter in SETTERS:
            setter.wrap(self.set_variables)
        api.Inventory.add_dynamic_host.wrap(self.change_inventory)
        api.Inventory.add_dynamic_group.wrap(self.change_inventory)
        api.Stats.update_custom_stats.wrap(self.set_stats)
        api.Stats.set_custom_stats.wrap(self.set_stats)

    def record(self, kind: str, *arguments: Any, host: str = "") -> None:
        if not host and self.dispatcher.current:
            host = results.host_of(self.dispatcher.current).name
        # Packed now, since Ansible goes on to change some of these values.
        self.recorded.append((self.hosts.round.get(host, -1), kind, values.pack(arguments)))

    def task_hosts(self, original: Any, strategy: Any, iterator: Any, host: Any, task: Any) -> Any:
        if task.run_once and isinstance(strategy, api.Linear.itself):
            return [EVERY_HOST]
        # The free strategies run such a task on every host, and meet only at the end.
        return list(filter(self.hosts.own.__contains__, original(strategy, iterator, host, task)))

    def set_variables(self, original: Any, manager: Any, host: str, *given: Any) -> None:
        cause = self.dispatcher.current
        task = results.task_of(cause) if cause else None
        is_delegated = task and task.delegate_to and task.delegate_facts
        if not self.replaying and (host == EVERY_HOST or is_delegated):
            self.record(original.__name__, host, *given)
        if host != EVERY_HOST:
            original(manager, host, *given)

    def change_inventory(self, original: Any, inventory: Any, subject: Any, *rest: Any) -> Any:
        if not self.members:
            self.members = {name: len(group.hosts) for name, group in inventory.groups.items()}
        if not self.replaying and results.IS_UNIFIED:
            host = subject if isinstance(subject, str) else ""
            self.record(original.__name__, subject, *rest, host=host)
        elif not self.replaying:
            kept = {key: rest[0][key] for key in ("add_group", "parent_groups") if key in rest[0]}
            self.record(original.__name__, getattr(subject, "name", subject), kept)
        return original(inventory, subject, *rest)

    def set_stats(self, original: Any, stats: Any, *arguments: Any) -> None:
        if self.replaying:
            original(stats, *arguments)
        else:
            self.record(original.__name__, *arguments)

    def meta(self, original: Any, strategy: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
        done = original(strategy, task, *args, **kwargs)
        name = meta_of(task)
        if name not in METAS_OF_ONE_HOST and not self.replaying and not results.is_skipped(done[0]):
            self.record("meta", name, self.attempt)
        return done

    def note_result(self, result: Any) -> None:
        task = results.task_of(result)
        if task.run_once and not task.ignore_errors and results.is_failed(result):
            if not meta_of(task):
                self.record("fail_all", self.attempt)

    def take(self) -> str:
        recorded, self.recorded = self.recorded, []
        return values.pack(recorded) if recorded else ""

    def hosts_meant(self, host: Any) -> list[Any]:
        if host != EVERY_HOST:
            return [host]
        unreachable = api.TaskQueue.unreachable_hosts(self.tqm)
        return [name for name in self.hosts.round if name not in unreachable]

    def replay(self, parcels: list[str]) -> None:
        loader = self.project.loader
        effects = [effect for parcel in parcels for effect in values.unpack(parcel, loader)]
        joined: dict[str, int] = {}
        self.replaying = True
        try:
            for _, kind, packed in sorted(effects, key=lambda effect: int(effect[0])):
                arguments = values.unpack(packed, loader)
                self.apply(kind, *arguments)
                if kind == api.Inventory.add_dynamic_group.name:
                    joined.setdefault(arguments[0], len(joined))
        finally:
            self.replaying = False
        if joined:
            self.sort_new_members(joined)
        self.members = {}

    def apply(self, kind: str, subject: Any, *given: Any) -> None:
        inventory = self.project.inventory
        if kind in (setter.name for setter in SETTERS):
            for host in self.hosts_meant(subject):
                if not self.hosts.is_elsewhere(host):
                    # Ansible keeps the first dictionary that it gets for a host, and adds to it.
                    own = [dict(given[0])] if len(given) == 1 else given
                    getattr(self.project.variables, kind)(host, *own)
        elif kind.endswith("custom_stats"):
            for host in self.hosts_meant(given[1]):
                getattr(api.TaskQueue.stats(self.tqm), kind)(subject, given[0], host)
        elif kind == api.Inventory.add_dynamic_group.name:
            host = subject if results.IS_UNIFIED else inventory.get_host(subject)
            inventory.add_dynamic_group(host, *given)
        elif kind == api.Inventory.add_dynamic_host.name:
            self.add_host(subject)
        elif kind == "fail_all" and subject != self.attempt:
            for host in filter(self.hosts.own.__contains__, self.hosts_meant(EVERY_HOST)):
                self.dispatcher.iterator.mark_host_failed(inventory.get_host(host))
        elif kind == "meta" and given[0] != self.attempt:
            self.replay_meta(subject)

    def add_host(self, about: Any) -> None:
        if results.IS_UNIFIED:
            name, is_changed = about.host_name, self.project.inventory.add_dynamic_host(about)
        else:
            result: dict[str, Any] = {}
            self.project.inventory.add_dynamic_host(about, result)
            name, is_changed = about["host_name"], result.get("changed")
        everyone = api.Strategy.hosts_cache_all(self.dispatcher.strategy)
        if is_changed and name not in everyone:
            everyone.append(name)

    def replay_meta(self, name: str) -> None:
        task = api.Task.itself()
        task.action, task.implicit = "meta", True
        task.args["_raw_params"] = name
        task.set_loader(self.project.loader)
        host = self.project.inventory.get_host(next(iter(self.hosts.round)))
        strategy, iterator = self.dispatcher.strategy, self.dispatcher.iterator
        api.Strategy.execute_meta(strategy, task, None, iterator, host)

    def sort_new_members(self, joined: dict[str, int]) -> None:
        """This batch's own hosts joined their groups first."""
        inventory = self.project.inventory
        for name, group in inventory.groups.items():
            known = self.members.get(name, 0)
            tail = sorted(group.hosts[known:], key=lambda host: joined.get(host.name, -1))
            if tail:
                group.hosts[known:] = tail
                group.clear_hosts_cache()
        api.InventoryData.groups_dict_cache.set(api.Inventory.inventory(inventory), {})
        inventory.clear_pattern_cache()
