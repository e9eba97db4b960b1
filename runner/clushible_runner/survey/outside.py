"""Digests of what Ansible loads from outside the project, such as roles in /etc/ansible.

The controller leaves out a runner on which they are not as on the home runner.
"""

from __future__ import annotations

import contextlib
import glob
import os
import secrets
import sys
from typing import Any, Iterator

from ansible import constants, context
from ansible.plugins import loader as loaders

from ..launcher.project_files import FOLDERS, FOLDERS_OF_CODE, VARIABLE_FOLDERS
from ..project.digests import digest_of_place, digest_of_value
from ..project.inventory import files_of, is_dynamic
from ..project.project import Project, has_only_stock_vars
from ..seam import api
from ..seam.callbacks import place_of
from . import plugins
from .expressions import PLUGIN
from .hazards import Findings
from .imports import Imports
from .walk import Entry

BESIDE_PLAYBOOK = {*FOLDERS, *FOLDERS_OF_CODE, "*_plugins"} - {"roles", "collections"}
PLUGIN_KINDS = "action filter lookup module module_utils test vars".split()


def inventory_folders(project: Project) -> list[str]:
    sources = (
        source for source in project.sources() if os.path.exists(source) or "," not in source
    )
    return [path if os.path.isdir(path) else os.path.dirname(path) for path in sources]


def places(project: Project, entries: list[Entry]) -> Iterator[str]:
    """Of roles and collections, only those that the playbook uses."""
    for source in project.sources():
        yield from () if is_dynamic(source) else files_of(source)
    for base in inventory_folders(project):
        yield from (os.path.join(base, name) for name in VARIABLE_FOLDERS)
    yield from (given[1:] for given in context.CLIARGS.get("extra_vars") or () if given[:1] == "@")
    yield from (place_of(play).rpartition(":")[0] for play in project.plays())
    for base in set(project.directories.values()):
        for name in BESIDE_PLAYBOOK:
            yield from glob.glob(os.path.join(glob.escape(base), name))
    for entry in entries:
        role = api.Task.role(entry.task)
        yield api.Role.role_path(role) if role else place_of(entry.task).rpartition(":")[0]
    yield from context.CLIARGS.get("module_path") or ()
    for kind in PLUGIN_KINDS:
        yield from getattr(loaders, f"{kind}_loader").config or ()
    installed = tuple(os.path.join(folder, "") for folder in sys.path if folder)  # with Ansible
    for name, module in list(sys.modules.items()):
        if name.startswith("ansible_collections.") and name.count(".") == 2:
            yield from (path for path in module.__path__ if not path.startswith(installed))


def plugin_files(entries: list[Entry]) -> set[str]:
    words = {word for entry in entries for word in entry.trace if word.startswith(PLUGIN)}
    used = {plugins.file_of(*word[len(PLUGIN) :].split(" ", 1)) for word in words} - {""}
    return used.union(*map(plugins.files_of, (loaders.filter_loader, loaders.test_loader)))


def from_vars_plugins(project: Project) -> Iterator[Any]:
    """A plugin may have read anything, so its answers stand for that."""
    inventory, ask = project.inventory, api.vars_plugins.get_vars_from_path
    for folder in (*inventory_folders(project), *sorted(set(project.directories.values()))):
        for item in (*inventory.groups.values(), *map(inventory.get_host, project.targets)):
            for stage in ("inventory", "task"):
                with contextlib.suppress(Exception):  # Ansible says so if a host needs it
                    yield ask(project.loader, folder, [item], stage)


def note(project: Project, findings: Findings, entries: list[Entry]) -> None:
    """It is the last of a survey."""
    found, named = findings.outside, {constants.CONFIG_FILE or "", *places(project, entries)}
    for name in (name for name in os.environ if name.startswith("ANSIBLE_")):
        found[f"the variable {name}"] = digest_of_value(project, os.environ[name])
    if not has_only_stock_vars():
        found["the result of vars plugins"] = digest_of_value(
            project, [*from_vars_plugins(project)]
        )
        findings.may_differ = True
    if files := plugin_files(entries):
        imports = Imports(sorted(files))
        named |= {path for path in imports.read if not path.startswith(("/dev/", "/proc/"))}
        for path in imports.starts_programs:  # no two runners are known to be alike
            found[f"what '{os.path.basename(path)}' starts on import"] = secrets.token_hex(8)
            findings.may_differ = True
    for path in {os.path.abspath(os.path.expanduser(name)) for name in named if name}:
        if not project.holds(path) and (digest := digest_of_place(project, path)):
            found[f"'{path}'"] = digest
            findings.may_differ |= project.may_differ(path)
