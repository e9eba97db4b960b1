"""Digests of what Ansible loads: the project, whose mount may be stale, and all that is outside it.

The controller leaves out a runner on which they are not as on the home runner.
"""

from __future__ import annotations

import contextlib
import glob
import os
import re
import secrets
import time
from typing import Any, Iterator

from ansible import constants, context
from ansible.plugins import loader as loaders

from ..events.detail import within_project
from ..launcher.project_files import FOLDERS, FOLDERS_OF_CODE, VARIABLE_FOLDERS
from ..launcher.project_reader import OUTPUT, status_of
from ..project.digests import code_in, digest_of_place, digest_of_value, is_within, portable
from ..project.inventory import files_of, is_dynamic
from ..project.plugin_code import file_of
from ..project.project import Project, has_only_stock_vars, imported_collections, is_below
from ..seam import api
from ..seam.callbacks import place_of
from . import plugins
from .expressions import PLUGIN
from .hazards import Findings
from .imports import Imports
from .reach import Reach
from .walk import Entry

BESIDE_PLAYBOOK = {*FOLDERS, *FOLDERS_OF_CODE, "*_plugins"} - {"roles", "collections"}
PLUGIN_KINDS = "action filter lookup module module_utils test vars".split()
COLLECTION = re.compile(r".*/ansible_collections/\w+/\w+")
LARGEST_KNOWN = 1 << 20  # a larger file is compared only if it is read again
LOCAL_TIME = {"now", "strftime", "template_run_date"}


def inventory_folders(project: Project) -> list[str]:
    sources = (
        source for source in project.sources() if os.path.exists(source) or "," not in source
    )
    return [path if os.path.isdir(path) else os.path.dirname(path) for path in sources]


def places(project: Project, entries: list[Entry]) -> Iterator[str]:
    """Of roles, only those that the playbook uses."""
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


def module_files(entries: list[Entry]) -> Iterator[str]:
    """Those of collections."""
    for action in {str(getattr(entry.task, "resolved_action", "")) for entry in entries}:
        if action.count(".") > 1 and not action.startswith(("ansible.builtin.", "ansible.legacy.")):
            yield loaders.module_loader.find_plugin(action) or ""


def name_of(path: str) -> str:
    return f"'{portable(within_project(path))}'"


def read_in_project(project: Project, reach: Reach) -> Iterator[str]:
    """What the survey has read there, and what earlier runs have."""
    known = (
        name
        for name, digest in project.order.known_files.items()
        if digest != OUTPUT and (status := status_of(name)) and status.st_size <= LARGEST_KNOWN
    )
    paths = filter(os.path.isfile, (*known, *reach.templates, *reach.variable_files))
    return filter(project.holds, paths)


def plugin_files(entries: list[Entry]) -> set[str]:
    words = {word for entry in entries for word in entry.trace if word.startswith(PLUGIN)}
    used = {file_of(*word[len(PLUGIN) :].split(" ", 1)) for word in words} - {""}
    return used.union(*map(plugins.files_of, (loaders.filter_loader, loaders.test_loader)))


def from_vars_plugins(project: Project) -> Iterator[Any]:
    """A plugin may have read anything, so its answers stand for that."""
    inventory, ask = project.inventory, api.vars_plugins.get_vars_from_path
    for folder in (*inventory_folders(project), *sorted(set(project.directories.values()))):
        for item in (*inventory.groups.values(), *map(inventory.get_host, project.targets)):
            for stage in ("inventory", "task"):
                with contextlib.suppress(Exception):  # Ansible says so if a host needs it
                    yield ask(project.loader, folder, [item], stage)


def note_settings(project: Project, findings: Findings, entries: list[Entry]) -> None:
    values: dict[str, Any] = {
        f"the variable {name}": value
        for name, value in os.environ.items()
        if name.startswith("ANSIBLE_")
    }
    if any(LOCAL_TIME & entry.trace.keys() for entry in entries):
        values["the time zone"] = [time.timezone, time.altzone]
    if not has_only_stock_vars():
        values["the result of vars plugins"] = [*from_vars_plugins(project)]
    findings.loaded.update({what: digest_of_value(project, it) for what, it in values.items()})


def note_places(project: Project, findings: Findings, named: set[str]) -> None:
    paths = {os.path.abspath(os.path.expanduser(name)) for name in named if name}
    # A folder with the playbook, as a role or a collection may be, also has what runs write.
    tops = [os.path.realpath(top) for top in (os.curdir, *project.directories.values())]
    sent = [*filter(None, [project.directory, project.shipped_copy])]

    def is_compared(path: str) -> bool:
        real = os.path.realpath(path)
        return not (is_below(path, sent) or any(is_below(top, [real]) for top in tops))

    # Only one runner may have read the inventory.
    collections = imported_collections() - project.collections_of_inventory
    collections.update(found[0] for found in map(COLLECTION.match, paths) if found)
    findings.loaded.update({name_of(it): "" for it in code_in(project.collections_of_inventory)})
    paths = set(filter(is_compared, paths | code_in(collections)))
    for path in (path for path in paths if not is_within(paths, path)):
        if (digest := digest_of_place(project, path)) != "":
            findings.compared.add(path)
        if digest is not None:
            findings.loaded[name_of(path)] = digest


def note(project: Project, findings: Findings, entries: list[Entry]) -> None:
    """It is the last of a survey."""
    note_settings(project, findings, entries)
    named = {constants.CONFIG_FILE or "", *places(project, entries), *module_files(entries)}
    named.update(read_in_project(project, findings.reach))
    if files := plugin_files(entries):
        imports = Imports(sorted(files))
        named |= files | {path for path in imports.read if not path.startswith(("/dev/", "/proc/"))}
        for path in imports.starts_programs:  # no two runners are known to be alike
            what = f"what '{os.path.basename(path)}' starts on import"
            findings.loaded[what] = secrets.token_hex(8)
    note_places(project, findings, named)
