"""The inventory: read once for a run if it is dynamic, and limited to exactly the targets."""

from __future__ import annotations

import os
import re
import zlib
from typing import Any, Iterator

from ansible.errors import AnsibleError

from ..seam import api, replay, values
from ..wire.link import Link, request
from ..wire.messages import Inventory, Request, Snapshot, to_ranges

DEFAULT_SOURCE = "/etc/ansible/hosts"  # which nobody has named, so it may be missing


def files_of(source: str) -> Iterator[str]:
    if os.path.isfile(source):
        yield source
    for directory, children, names in os.walk(source):
        children[:] = [name for name in children if name not in ("group_vars", "host_vars")]
        yield from (os.path.join(directory, name) for name in names)


def is_dynamic(source: str) -> bool:
    if not os.path.exists(source):
        return "," not in source
    for path in filter(os.path.isfile, files_of(source)):
        if os.access(path, os.X_OK) or not os.access(path, os.R_OK):
            return True
        with open(path, "rb") as file:
            if re.search(rb"^(\W*plugin\W*:|\$ANSIBLE_VAULT)", file.read(), re.MULTILINE):
                return True
    return False


def snapshot(data: Any) -> Any:
    def names(items: list[Any]) -> list[str]:
        return [item.name for item in items]

    hosts = [(h.name, h.address, h.vars, h.implicit, names(h.groups)) for h in data.hosts.values()]
    groups = [
        (g.name, g.vars, g.depth, g.priority)
        + (names(g.hosts), names(g.child_groups), names(g.parent_groups))
        for g in data.groups.values()
    ]
    return hosts, groups, data.localhost.name if data.localhost else None


def restore(data: Any, saved: Any) -> None:
    hosts, groups, localhost = saved
    data.hosts = {entry[0]: api.Host.itself(entry[0]) for entry in hosts}
    data.groups = {entry[0]: api.Group.itself(entry[0]) for entry in groups}
    for name, address, variables, implicit, memberships in hosts:
        host = data.hosts[name]
        host.address, host.vars, host.implicit = address, variables, implicit
        host.groups = [data.groups[group] for group in memberships]
    for name, variables, depth, priority, members, children, parents in groups:
        group = data.groups[name]
        group.name, group.vars, group.depth, group.priority = name, variables, depth, priority
        group.hosts = [data.hosts[member] for member in members]
        group.child_groups = [data.groups[child] for child in children]
        group.parent_groups = [data.groups[parent] for parent in parents]
    data.localhost = data.hosts.get(localhost)
    api.InventoryData.groups_dict_cache.set(data, {})


def read_once(directory: str, link: Link) -> None:
    """The first runner to ask reads a dynamic inventory, and the others get what it read."""
    done: list[bool] = []

    def parse(original: Any, manager: Any, *args: Any, **kwargs: Any) -> None:
        if done or not any(map(is_dynamic, filter(None, api.Inventory.sources(manager)))):
            original(manager, *args, **kwargs)
            return
        done.append(True)
        shared, data = request(directory, Request("inventory")), api.Inventory.inventory(manager)
        if shared is None:
            printed: list[Any] = []
            stop_hearing = replay.hear_display(lambda *message: printed.append(message))
            original(manager, *args, **kwargs)
            stop_hearing()
            link.send(Snapshot(values.pack((snapshot(data), printed))))
        else:
            read, printed = values.unpack(shared, api.Inventory.loader(manager))
            restore(data, read)
            for text, options in printed:  # such as that a source has failed
                api.Display.itself().display(text, **options)

    api.Inventory.parse_sources.wrap(parse)


def hash_groups_by_name() -> None:
    """Ansible walks nested groups as sets, so their addresses would decide the order of hosts."""
    api.Group.hash.replace(lambda group: zlib.crc32(str(group.name).encode(errors="replace")))


def refuse_missing_sources() -> None:
    """Ansible only warns of one, and would go on without the variables that it holds."""

    def parse(original: Any, manager: Any, source: str, *args: Any, **kwargs: Any) -> Any:
        parsed = original(manager, source, *args, **kwargs)
        if not parsed and source != DEFAULT_SOURCE and not os.path.exists(source):
            raise AnsibleError(f"the inventory '{source}' does not exist; check -i")
        return parsed

    api.Inventory.parse_source.wrap(parse)


def within_limit(inventory: Any) -> list[str]:
    patterns = api.Inventory.subset(inventory)
    return [host.name for host in api.Inventory.evaluate_patterns(inventory, patterns)]


def describe(inventory: Any, limit: str) -> Inventory:
    index = {name: number for number, name in enumerate(inventory.hosts)}
    groups = {
        name: to_ranges(index[host] for host in hosts if host in index)
        for name, hosts in inventory.get_groups_dict().items()
    }
    selected = None
    if limit:
        inventory.subset(limit)
        selected = within_limit(inventory)
        inventory.subset(None)
    return Inventory(list(index), groups, selected)


def limit_to(inventory: Any, names: list[str], may_lack: bool = False) -> None:
    """An empty limit, or a name that reads as a pattern, would select other hosts: check."""
    patterns = [f"~^{re.escape(name)}$" if name[0] in "!&" else name for name in names]
    api.Inventory.subset.set(inventory, patterns)
    inventory.clear_pattern_cache()
    selected = set(within_limit(inventory))
    if not names or not (selected <= set(names) if may_lack else selected == set(names)):
        odd = ", ".join(sorted(selected ^ set(names))[:5])
        raise AnsibleError(f"this runner's inventory does not agree with the targets on: {odd}")
