"""The hosts that a playbook may run on when there is no limit."""

from __future__ import annotations

import contextlib
import re
from typing import Any, Iterator

from ansible import constants

from ..project.effects import LOCAL_NAMES
from ..project.project import Project
from ..seam import values
from ..seam.callbacks import meta_of, short_action
from .expressions import FILE, PASSWORD, READ, is_template
from .reach import Reach
from .walk import Entry, Walk

PLAIN_LOOPS = {"items", "list", "dict", "nested", "together", "sequence", "inventory_hostnames"}


def added_by(project: Project, play: Any, task: Any, host: str | None) -> list[str]:
    """The names of an add_host, templated before the run. Raises if a variable is undefined."""
    name = task.args.get("name") or task.args.get("hostname") or task.args["host"]
    host = host and project.inventory.get_host(host)
    variables = project.variables.get_vars(play=play, host=host, task=task)
    reach = Reach()
    reach.define({**variables, "vars": None, "hostvars": None, "": [name, task.loop]})
    if any(word.startswith((FILE, READ, PASSWORD)) for word in reach.closure([""])):
        return []  # `pipe` and `password` have side effects, so only the run may evaluate them
    items = [None] if task.loop is None else values.evaluate(task.loop, project.loader, variables)
    if task.loop_with:
        if task.loop_with not in PLAIN_LOOPS:
            return []
        loop = values.trusted(f"{{{{ query('{task.loop_with}', *terms) }}}}")
        terms = items if isinstance(items, list) else [items]
        items = values.evaluate(loop, project.loader, {**variables, "terms": terms})
    key = task.loop_control.loop_var if task.loop_control else "item"
    names = (values.evaluate(name, project.loader, {**variables, key: item}) for item in items)
    return [re.sub(r"^([^:]+):\d+$", r"\1", str(name)) for name in names if not is_template(name)]


def adds_unknown_hosts(project: Project, entries: list[Entry]) -> Iterator[Entry]:
    """The tasks that add a host whose name only the run can tell, unless the user has named any."""
    known, unknown = {*project.inventory.hosts, *LOCAL_NAMES}, []
    for entry in (entry for entry in entries if short_action(entry.task) == "add_host"):
        names = []
        with contextlib.suppress(Exception):
            names = added_by(project, entry.play, entry.task, next(iter(entry.hosts), None))
        known.update(names)
        unknown += [] if names else [entry]
    return iter(unknown if known.issuperset(project.targets) else ())


def participants(project: Project) -> list[str]:
    setattr(constants, "HOST_PATTERN_MISMATCH", "ignore")
    limit = project.order.inquiry["limit"]
    project.inventory.subset(limit or None)
    inventory = [host.name for host in project.inventory.get_hosts("all")]
    if limit and project.inventory.hosts and not inventory:
        return []
    found: list[str] = []
    may_grow = False
    for play in project.plays():
        hosts = project.hosts_of(play)
        found += hosts or []
        if may_grow or hosts is None or is_template(str(play.hosts)):
            found += inventory
        with contextlib.suppress(Exception):
            for entry in Walk(project, play).entries:
                action = short_action(entry.task)
                may_grow |= entry.is_opaque or action in ("add_host", "group_by")
                may_grow |= meta_of(entry.task) == "refresh_inventory"
                if action == "add_host":
                    with contextlib.suppress(Exception):
                        found += added_by(project, play, entry.task, hosts[0] if hosts else None)
    return list(dict.fromkeys(found or inventory or ["localhost"]))
