"""Digests of what Ansible loads from outside the project, such as roles in /etc/ansible.

The controller leaves out a runner on which they are not as on the home runner.
"""

from __future__ import annotations

import configparser
import contextlib
import glob
import json
import os
import sys
from typing import Any, Iterator

from ansible import constants, context
from ansible.plugins import loader as plugins

from ..launcher.project_files import FOLDERS, FOLDERS_OF_CODE, VARIABLE_FOLDERS
from ..launcher.project_files import TooManyFiles, Tree, digest_of
from ..project.inventory import files_of, is_dynamic
from ..project.project import Project, has_only_stock_vars
from ..seam import api
from ..seam.callbacks import place_of
from .hazards import Findings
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
        yield from getattr(plugins, f"{kind}_loader").config or ()
    installed = tuple(os.path.join(folder, "") for folder in sys.path if folder)  # with Ansible
    for name, module in list(sys.modules.items()):
        if name.startswith("ansible_collections.") and name.count(".") == 2:
            yield from (path for path in module.__path__ if not path.startswith(installed))


def digest_of_value(value: Any, project: Project) -> str:
    text = json.dumps(value, skipkeys=True, default=lambda other: type(other).__name__)
    return digest_of(text.replace(project.shipped_copy, "").replace(project.directory, "").encode())


def from_vars_plugins(project: Project) -> Iterator[Any]:
    """A plugin may have read anything, so its answers stand for that."""
    inventory, ask = project.inventory, api.vars_plugins.get_vars_from_path
    for folder in (*inventory_folders(project), *sorted(set(project.directories.values()))):
        for item in (*inventory.groups.values(), *map(inventory.get_host, project.targets)):
            for stage in ("inventory", "task"):
                with contextlib.suppress(Exception):  # Ansible says so if a host needs it
                    yield ask(project.loader, folder, [item], stage)


def digest_of_place(path: str, project: Project) -> str:
    """Empty if nothing is there, such as in a config file that has only comments."""
    content: Any = None
    if path == constants.CONFIG_FILE:
        parser = configparser.ConfigParser(inline_comment_prefixes=";", interpolation=None)
        parser.read(path, "utf-8")
        content = sorted((name, *item) for name in parser for item in parser[name].items())
    else:
        with contextlib.suppress(TooManyFiles):
            content = Tree([path]).digests
    return digest_of_value(content, project) if content else ""


def note(project: Project, findings: Findings, entries: list[Entry]) -> None:
    named = {constants.CONFIG_FILE or "", *places(project, entries)} - {""}
    for path in {os.path.abspath(os.path.expanduser(name)) for name in named}:
        if not project.holds(path) and (digest := digest_of_place(path, project)):
            findings.outside[f"'{path}'"] = digest
            findings.may_differ |= project.may_differ(path)
    if not has_only_stock_vars():
        given = digest_of_value([*from_vars_plugins(project)], project)
        findings.outside["the result of vars plugins"], findings.may_differ = given, True
