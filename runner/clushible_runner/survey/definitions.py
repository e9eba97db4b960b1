"""Collects the variables of a project, wherever they are defined, for `reach`."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Mapping
from typing import Any

from ansible.plugins.loader import action_loader, module_loader

from ..project.effects import LOCAL_NAMES
from ..project.project import Project
from ..seam import api
from ..seam.callbacks import short_action
from ..seam.tasks import registered_names
from . import includes
from .expressions import ANYTHING, is_template, texts_in, words_of
from .paths import is_computed, matches, pattern_of, placed
from .reach import CONNECTION, Reach, text_of

KEY = re.compile(r"""(?<=['"])\w+(?=['"])|\b\w+(?==)""")


def read_variables(project: Project, reach: Reach, paths: list[str]) -> list[Any]:
    found = []
    reach.variable_files.update(paths)
    for top in paths:
        below = [os.path.join(base, name) for base, _, names in os.walk(top) for name in names]
        for path in below or [top]:
            try:
                found.append(project.loader.load_from_file(path, unsafe=True))  # not a deep copy
            except Exception:
                continue  # Ansible says what is wrong with it if a host needs it
    return [variables for variables in found if isinstance(variables, Mapping)]


def collect_from_inventory(project: Project, reach: Reach, plays: list[Any]) -> None:
    inventory = project.inventory
    for name in set(project.targets) - LOCAL_NAMES if len(project.targets) > 1 else ():
        host = inventory.hosts.get(name)
        for address in (name, name.split(".")[0], host and host.vars.get("ansible_host")):
            if isinstance(address, str) and not address.isdigit() and address not in LOCAL_NAMES:
                reach.addresses[address] = name
    for item in (*inventory.groups.values(), *inventory.hosts.values()):
        reach.define(item.vars, item.name)
    bases = set(map(project.directory_of, plays))
    bases |= {path if os.path.isdir(path) else os.path.dirname(path) for path in project.sources()}
    homes = [os.path.join(base, kind) for base in bases for kind in ("group_vars", "host_vars")]
    for entry in (entry for home in filter(os.path.isdir, homes) for entry in os.scandir(home)):
        for variables in read_variables(project, reach, [entry.path]):
            reach.define(variables, re.sub(r"\.(ya?ml|json)$", "", entry.name))
    reach.define(project.variables.extra_vars)


def collect_from_play(project: Project, reach: Reach, play: Any, hosts: list[str]) -> None:
    reach.define(play.vars)
    # One host's variables show what plugins and computed names of files bring in.
    with contextlib.suppress(Exception):
        host = project.inventory.get_host(hosts[0]) if hosts else None
        variables = project.variables.get_vars(play=play, host=host)
        found = {name: variables[name] for name in variables if name != "vars"}
        reach.define(found, own=hosts[0] if hosts else "")
    base = project.loader.get_basedir()
    for entry in play.get_vars_files():
        for name in entry if isinstance(entry, list) else [entry]:
            pattern = placed(pattern_of(name), {"playbook_dir": base})
            paths = matches(pattern, [os.path.join(base, "vars"), base])
            for variables in read_variables(project, reach, list(filter(os.path.isfile, paths))):
                reach.define(variables)
                for key in variables:
                    reach.chosen_by.setdefault(str(key), set()).update(words_of(name))


@functools.lru_cache(maxsize=None)
def keys_in_source(action: str, collections: tuple[str, ...]) -> set[str]:
    """The quoted words in the source of an action that returns facts, as candidate fact names.

    Ansible's own modules, other than `*_facts`, only return names with a prefix in `reach.FACTS`.
    """
    keys = set()
    for loader in (action_loader, module_loader):
        with contextlib.suppress(Exception):
            path = loader.find_plugin(action, collection_list=list(collections) or None)
            is_prefixed = path.startswith(api.HOME) and not path.endswith("_facts.py")
            if not is_prefixed and "ansible_facts" in text_of(path):
                keys.update(KEY.findall(text_of(path)))
    return keys


def facts_of(task: Any) -> set[str]:
    """Names that a module's facts may have, and so hide an inventory variable."""
    keys = keys_in_source(str(task.action), tuple(task.collections or ()))
    keys = keys and keys | {key for text in texts_in(task.args) for key in KEY.findall(f"'{text}'")}
    return {key for key in keys if not CONNECTION.match(key)}


def collect_from_include_vars(project: Project, reach: Reach, task: Any) -> set[str]:
    """Gives the names that it may set."""
    names: set[str] = set()
    directories = includes.directories_for(task, project, "vars")
    found, patterns = [], includes.files_named_by(task, project)
    for pattern in patterns:
        paths = matches(pattern, directories)
        if is_computed(pattern):
            paths = [path for path in paths if os.path.isfile(path) or "dir" in task.args]
            reach.has_guessed = True
            reach.assigns_any |= pattern == ANYTHING or is_computed(os.path.dirname(pattern))
        found += paths
    reach.assigns_any |= not found and not any(map(is_computed, patterns))
    for variables in read_variables(project, reach, list(dict.fromkeys(found))):
        variables = {task.args["name"]: variables} if task.args.get("name") else variables
        reach.define(variables)
        names.update(map(str, variables))
    return names


def collect_from_task(project: Project, reach: Reach, task: Any, seen: dict[int, Any]) -> set[str]:
    """Gives the variables that it may set. `seen` has the blocks and roles that are done, by id."""
    parent = task
    while parent is not None and id(parent) not in seen:
        seen[id(parent)] = parent
        reach.define(parent.vars)
        parent = api.Task.parent(parent)
    role = api.Task.role(task)
    if role and id(role) not in seen:
        seen[id(role)] = role
        for variables in (role.get_default_vars(), role.get_vars(), role.get_role_params()):
            reach.define(variables)

    action, names = short_action(task), set(registered_names(task))
    if action == "set_fact":
        names.update(map(str, task.args))
        reach.assigns_any |= any(is_template(n) or str(n).endswith("_params") for n in task.args)
    elif action == "include_vars":
        names |= collect_from_include_vars(project, reach, task)
    elif action == "add_host":
        names.update(map(str, task.args))
    elif action == "include_tasks":
        reach.assigns_any |= ANYTHING in includes.files_named_by(task, project)
    else:
        reach.assigned |= facts_of(task)
    reach.assigned |= names
    return names
