"""The files that a task uses on its node, which other nodes may share."""

from __future__ import annotations

import contextlib
import os
import re
from typing import AbstractSet, Any, Iterable, Mapping

from jinja2 import nodes

from ..events import detail
from ..project import commands, effects
from ..project.commands import OWN, Files
from ..project.effects import PATH_ARGUMENTS, Kind
from ..project.project import Project
from ..seam import api
from ..seam.callbacks import short_action
from . import includes
from .differences import FACTS_OF_ONE_HOST, NAMES, SURELY, Differences
from .expressions import ANYTHING, DIRECTORIES, READ, text_in
from .paths import pattern_of, value_of
from .sources import fact_in
from .walk import Entry

PATH_TESTS = {"exists", "link_exists", "directory", "is_dir", "is_file"}
TAKE_NAME = (effects.WRITES_FILES - {"known_hosts"}) | {"stat", "find"}  # for their path
MOST_NESTING = 8


def stems_of(paths: Iterable[str]) -> set[str]:
    """How each begins on every host."""
    return {re.split(f"[*?[{OWN}]", path)[0] for path in paths}


def overlap(used: set[str], written: set[str]) -> bool:
    """Whether one may be the other, or a folder above it."""
    return any(a.startswith(b) or b.startswith(a) for a in used for b in written)


def looked_up(words: AbstractSet[str]) -> list[str]:
    """The files on localhost that a task with these words reads."""
    paths = [word[len(READ) :] for word in words if word.startswith(READ)]
    return paths if PATH_TESTS.isdisjoint(words) else [*paths, ANYTHING]


def has_hidden_paths(task: Any) -> bool:
    """In `module_defaults`, or in arguments that are computed as a whole."""
    if effects.kind_of(task) is Kind.LOCAL:
        return False
    is_free_form = short_action(task) in effects.COMMANDS
    whole = {"_variable_params"} | (set() if is_free_form else {"_raw_params"})
    defaults = (it for given in task.module_defaults or () for it in given.values())
    return bool(whole & task.args.keys()) or any(
        isinstance(it, str) or it.keys() & PATH_ARGUMENTS for it in defaults if it
    )


def extent_of(task: Any, files: Files) -> set[str]:
    """Patterns for all that it may reach through these. A command's may be cut off at a space."""
    action, arguments = short_action(task), task.args
    descends = arguments.get("recurse") or arguments.get("state") == "absent"
    below = "" if action in ("stat", "file") and not descends else "/*"
    return {path + ("*" if action in effects.COMMANDS else below) for path in files.paths}


class Footprints:
    def __init__(self, project: Project, differences: Differences) -> None:
        self.project = project
        self.differences = differences
        self.reach = differences.reach
        self.of_login = self.reach.closure(self.reach.connection_words)  # every task has these
        self.variables: dict[int, Mapping[str, Any]] = {}  # of one host, by play

    def definition_of(self, name: str, entry: Entry) -> Any:
        """Ansible is not asked for a task's variables, since it might run the loop's lookup."""
        manager, role, key = self.project.variables, api.Task.role(entry.task), id(entry.play)
        if key not in self.variables:
            self.variables[key] = {}
            with contextlib.suppress(Exception):  # an earlier play may make its `vars_files`
                host = self.project.inventory.get_host(entry.hosts[0])
                self.variables[key] = manager.get_vars(play=entry.play, host=host)
        own, defaults = (role.get_vars(), role.get_default_vars()) if role else ({}, {})
        given = manager.extra_vars, entry.task.get_vars(), own, self.variables[key], defaults
        return next((variables[name] for variables in given if name in variables), None)

    def fill(self, node: Any, entry: Entry, item: Any, depth: int) -> str:
        control = entry.task.loop_control
        value = value_of(node, control.loop_var if control else "item", item)
        name = node.name if isinstance(node, nodes.Name) else ""
        if getattr(getattr(node, "node", None), "name", "") == "ansible_facts":
            name = f"ansible_facts.{getattr(node, 'attr', '') or text_in(getattr(node, 'arg', 0))}"
        owners = self.reach.owners.get(name, set()) & self.differences.dividers_of(entry)
        if name in NAMES or FACTS_OF_ONE_HOST.fullmatch(fact_in(name, self.reach)):
            return OWN if name == "inventory_hostname" else ANYTHING + OWN
        if value is None and name and not (owners or self.reach.is_set_by_tasks(name)):
            value = self.definition_of(name, entry)
        return self.expand(value, entry, item, depth + 1)

    def expand(self, value: Any, entry: Entry, item: Any, depth: int = 0) -> str:
        if depth > MOST_NESTING:
            return ANYTHING
        pattern = pattern_of(value, lambda node: self.fill(node, entry, item, depth))
        for folder in filter(pattern.__contains__, DIRECTORIES.values()):
            pattern = pattern.replace(folder, includes.placed(folder, entry.task, self.project))
        return re.sub(r"\[([*?[])\]", r"\1", pattern)  # a shell or a module may expand these

    def patterns(self, entry: Entry, *names: str) -> list[str]:
        task = entry.task
        is_written_out = isinstance(task.loop, list) and task.loop_with in (None, "items", "list")
        given = [task.args[name] for name in names if task.args.get(name)]
        return [
            self.expand(value, entry, item)
            for item in (task.loop if is_written_out and task.loop else [None])
            for values in given
            for value in (values if isinstance(values, list) else [values])
        ]

    def of_command(self, entry: Entry) -> Files | None:
        words = self.patterns(entry, "argv")
        lines = [" ".join(words)] if words else self.patterns(entry, "_raw_params", "cmd")
        parts = [*filter(None, map(commands.files_of, lines))]
        if not lines or len(parts) < len(lines) or entry.task.args.get("stdin"):
            return None
        folders = self.patterns(entry, "chdir") or [""]
        paths = [path for part in parts for path in part.paths]
        paths += self.patterns(entry, "creates", "removes")
        joined = [os.path.join(folder, path) for folder in folders for path in paths]
        return Files(joined, any(part.are_written for part in parts))

    def of(self, entry: Entry) -> Files | None:
        """None if it may do or see anything."""
        task, action = entry.task, short_action(entry.task)
        if not effects.SEEING_LOOKUPS.isdisjoint(entry.trace.keys() - self.of_login):
            return None
        if action in effects.COMMANDS:
            files = self.of_command(entry)
        elif effects.is_known(task):
            is_remote = task.args.get("remote_src") or effects.only_reads(task) or action == "file"
            names = [name for name in PATH_ARGUMENTS if name != "src" or is_remote]
            names += ["name", "destfile"] if action in TAKE_NAME else []
            files = Files(self.patterns(entry, *names), effects.kind_of(task) is Kind.EFFECT)
        else:
            return None
        if files and has_hidden_paths(task):
            files.paths.append(ANYTHING)
        return files and Files([os.path.normpath(path) for path in files.paths], files.are_written)

    def is_uneven(self, entry: Entry) -> bool:
        """Whether a host that reports no change may still depend on what another writes there.

        Where hosts write the same to a shared file, the first does the work of all.
        """
        differs = self.differences.in_arguments(entry, by_name=True).degree == SURELY
        return differs or effects.never_changes(entry.task)

    def watching(self, entries: list[Entry], files: list[Files | None]) -> list[str]:
        """For each task, how it may see other hosts' work, though its own host has not changed."""
        writers = [(e, used.paths) for e, used in zip(entries, files) if used and used.are_written]
        uneven = [(entry, stems_of(paths)) for entry, paths in writers if self.is_uneven(entry)]

        def reason(entry: Entry, used: Files | None) -> str:
            if used is None:
                return "any of them may be its server"
            local = looked_up(entry.trace.keys() - self.of_login)
            local = [includes.placed(path, entry.task, self.project) for path in local]
            local += [os.path.realpath(path) for path in local]
            stems = stems_of(path for path in [*used.paths, *local] if OWN not in path)
            for writer, written in uneven:
                if writer is not entry and overlap(stems, written):
                    return f"it may share a file with {detail.shown_place(writer.task)}"
            return ""

        return list(map(reason, entries, files))
