"""What one host's task does to other hosts: recorded where it ran, and replayed in every batch.

Effects are replayed in the order of their hosts, so that all batches end up alike.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ansible.executor.stats import AggregateStats
from ansible.inventory.manager import InventoryManager
from ansible.playbook.task import Task
from ansible.plugins.strategy import StrategyBase
from ansible.vars.manager import VariableManager

from .. import compat
from ..survey.hazards import METAS_OF_ONE_HOST

if TYPE_CHECKING:
    from .sharing import Sharing

EVERY_HOST = "\0every host"
SETTERS = ("set_host_facts", "set_nonpersistent_facts", "set_host_variable")


class Effects:
    def __init__(self, sharing: Sharing) -> None:
        self.sharing = sharing
        self.project = sharing.project
        self.recorded: list[tuple[int, str, Any]] = []
        self.replaying = False
        self.members: dict[str, int] = {}  # the size of each group at the last meeting

    def install(self) -> None:
        compat.around(StrategyBase, "get_task_hosts", self.task_hosts)
        compat.around(StrategyBase, "_execute_meta", self.meta)
        for name in SETTERS:
            compat.around(VariableManager, name, self.set_variables)
        for name in ("add_dynamic_host", "add_dynamic_group"):
            compat.around(InventoryManager, name, self.change_inventory)
        for name in ("update_custom_stats", "set_custom_stats"):
            compat.around(AggregateStats, name, self.set_stats)

    def record(self, kind: str, *arguments: Any) -> None:
        cause = self.sharing.workers.current
        name = compat.host_of(cause).name if cause else ""
        # Packed now, since Ansible goes on to change some of these values.
        effect = (self.sharing.position_of(name), kind, compat.pack(arguments))
        self.recorded.append(effect)

    def task_hosts(self, original: Any, strategy: Any, iterator: Any, host: Any, task: Any) -> Any:
        if task.run_once and self.sharing.flow:
            return [EVERY_HOST]
        # The free strategies run such a task on every host, and meet only at the end.
        return list(filter(self.sharing.own.__contains__, original(strategy, iterator, host, task)))

    def set_variables(self, original: Any, manager: Any, host: str, *values: Any) -> None:
        cause = self.sharing.workers.current
        task = compat.task_of(cause) if cause else None
        is_delegated = task and task.delegate_to and task.delegate_facts
        if not self.replaying and (host == EVERY_HOST or is_delegated):
            self.record(original.__name__, host, *values)
        if host != EVERY_HOST:
            original(manager, host, *values)

    def change_inventory(self, original: Any, inventory: Any, subject: Any, result: Any) -> None:
        if not self.members:
            self.members = {name: len(group.hosts) for name, group in inventory.groups.items()}
        if not self.replaying:
            kept = {key: result[key] for key in ("add_group", "parent_groups") if key in result}
            self.record(original.__name__, getattr(subject, "name", subject), kept)
        original(inventory, subject, result)

    def set_stats(self, original: Any, stats: Any, *arguments: Any) -> None:
        if self.replaying:
            original(stats, *arguments)
        else:
            self.record(original.__name__, *arguments)

    def meta(self, original: Any, strategy: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
        results = original(strategy, task, *args, **kwargs)
        name = compat.meta_of(task)
        if name not in METAS_OF_ONE_HOST and not self.replaying and not results[0].is_skipped():
            self.record("meta", name, self.sharing.attempt)
        return results

    def note_result(self, result: Any) -> None:
        task = compat.task_of(result)
        if task.run_once and not task.ignore_errors and result.is_failed():
            if not compat.meta_of(task):
                self.record("fail_all", self.sharing.attempt)

    def take(self) -> str:
        recorded, self.recorded = self.recorded, []
        return compat.pack(recorded) if recorded else ""

    def hosts_meant(self, host: Any) -> list[Any]:
        return self.sharing.reachable_hosts() if host == EVERY_HOST else [host]

    def replay(self, parcels: list[str]) -> None:
        loader = self.project.loader
        effects = [effect for parcel in parcels for effect in compat.unpack(parcel, loader)]
        joined: dict[str, int] = {}
        self.replaying = True
        try:
            for _, kind, packed in sorted(effects, key=lambda effect: int(effect[0])):
                arguments = compat.unpack(packed, loader)
                self.apply(kind, *arguments)
                if kind == "add_dynamic_group":
                    joined.setdefault(arguments[0], len(joined))
        finally:
            self.replaying = False
        if joined:
            self.sort_new_members(joined)
        self.members = {}

    def apply(self, kind: str, subject: Any, *values: Any) -> None:
        inventory = self.project.inventory
        if kind in SETTERS:
            for host in filter(self.sharing.keeps_variables_of, self.hosts_meant(subject)):
                # Ansible keeps the first dictionary that it gets for a host, and adds to it.
                own = [dict(values[0])] if len(values) == 1 else values
                getattr(self.project.variables, kind)(host, *own)
        elif kind.endswith("custom_stats"):
            for host in self.hosts_meant(values[1]):
                getattr(self.sharing.tqm._stats, kind)(subject, values[0], host)
        elif kind == "add_dynamic_group":
            inventory.add_dynamic_group(inventory.get_host(subject), values[0])
        elif kind == "add_dynamic_host":
            result: dict[str, Any] = {}
            inventory.add_dynamic_host(subject, result)
            everyone = self.sharing.workers.strategy._hosts_cache_all
            if result.get("changed") and subject["host_name"] not in everyone:
                everyone.append(subject["host_name"])
        elif kind == "fail_all" and subject != self.sharing.attempt:
            for host in filter(self.sharing.own.__contains__, self.sharing.reachable_hosts()):
                self.sharing.iterator.mark_host_failed(inventory.get_host(host))
        elif kind == "meta" and values[0] != self.sharing.attempt:
            self.replay_meta(subject)

    def replay_meta(self, name: str) -> None:
        task = Task()
        task.action, task.implicit = "meta", True
        task.args["_raw_params"] = name
        task.set_loader(self.project.loader)
        strategy = self.sharing.workers.strategy
        host = self.project.inventory.get_host(strategy._hosts_cache[0])
        strategy._execute_meta(task, None, self.sharing.iterator, host)

    def sort_new_members(self, joined: dict[str, int]) -> None:
        """This batch's own hosts joined their groups first."""
        inventory = self.project.inventory
        for name, group in inventory.groups.items():
            known = self.members.get(name, 0)
            tail = sorted(group.hosts[known:], key=lambda host: joined.get(host.name, -1))
            if tail:
                group.hosts[known:] = tail
                group.clear_hosts_cache()
        inventory._inventory._groups_dict_cache = {}
        inventory.clear_pattern_cache()
