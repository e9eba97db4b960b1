"""Finds tasks that read, on a runner, a file that another host's task wrote on a runner."""

from __future__ import annotations

import json
import os
import re
from typing import Any, Iterator

from . import compat
from .hazards import LOCAL_NAMES, Findings, Hazard
from .reach import words_of

WRITES_NOTHING = {"debug", "set_fact", "assert", "fail", "stat", "slurp", "find", "wait_for"}
WRITES_NOTHING |= {"add_host", "group_by", "meta", "pause", "setup", "gather_facts", "include_vars"}
DESTINATIONS = ("dest", "path", "name", "creates", "chdir", "cmd", "_raw_params", "argv")
READS_SOURCE = {"copy", "template", "unarchive", "script", "assemble", "include_vars"}
READS_SOURCE |= {"synchronize", "ansible.posix.synchronize"}
LOOKUPS = {"lookup", "query", "q", "file", "fileglob", "lines"}
PATH = re.compile(r"(?:\{\{.*?\}\}|[\w.~/+-])*/(?:\{\{.*?\}\}|[\w.~/+-])+")
NOT_FILES = ("/dev/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "//")
PER_HOST = {"inventory_hostname", "inventory_hostname_short", "ansible_hostname"}
COMMON = {"playbook_dir", "role_path", "inventory_dir", "item", "default", "lookup"}


def is_local(task: Any, play_is_local: bool) -> bool:
    return bool(task.delegate_to in LOCAL_NAMES or (play_is_local and not task.delegate_to))


class Writer:
    """A task's destinations, as the names of their files and the variables that spell them."""

    def __init__(self, task: Any, findings: Findings, once: bool) -> None:
        self.task = task
        values = [str(task.args[name]) for name in DESTINATIONS if task.args.get(name)]
        paths = [path for value in values for path in PATH.findall(value)]
        paths += [str(task.args[name]) for name in ("dest", "path") if task.args.get(name)]
        self.paths = [path for path in paths if not path.startswith(NOT_FILES)]
        self.names = set()
        for path in self.paths:
            parts = [part for part in re.sub(r"\{\{.*?\}\}", "\0", path).split("/") if part]
            plain = [part for part in parts if "\0" not in part and part != "tmp"]
            self.names.update(plain[-1:])
        whole = [path for path in self.paths if not re.search(r"/[\w.-]+$", path)]
        self.variables = words_of(whole) - COMMON - PER_HOST
        if compat.short_action(task) == "tempfile" and task.register:
            self.paths, self.variables = ["/tmp"], {str(task.register)}
        own = findings.reach.closure(words_of(self.paths)) & PER_HOST
        self.per_host = not once and bool(own or compat.short_action(task) in ("fetch", "tempfile"))

    def is_in_project(self) -> bool:
        shared = re.compile(r"\{\{\s*(playbook_dir|inventory_dir|role_path)\s*\}\}|[\w.]")
        return all(shared.match(path) or path.startswith(os.getcwd() + "/") for path in self.paths)


def find(
    findings: Findings, tasks: list[tuple[Any, bool]], project_is_shared: bool
) -> Iterator[tuple[Any, Hazard]]:
    """`tasks` are in order, each with whether its play is on localhost; yields the readers."""
    writers: list[Writer] = []
    for task, play_is_local in tasks:
        action, local = compat.short_action(task), is_local(task, play_is_local)
        once = bool(task.run_once) or play_is_local
        words = findings.words(task) if writers else set()
        if writers and (local or action in READS_SOURCE or words & LOOKUPS):
            text = json.dumps([task.args, task.loop, task.vars, task.when], default=repr)
            for writer in writers:
                if writer.per_host and not once and words & PER_HOST:
                    continue
                if words & writer.variables or any(name in text for name in writer.names):
                    kind = "shares" if project_is_shared and writer.is_in_project() else "files"
                    what = f"a file that {compat.place_of(writer.task)} writes on the runner"
                    yield task, Hazard(kind, compat.place_of(task), what)
        if action == "fetch" or (local and action not in WRITES_NOTHING):
            writer = Writer(task, findings, once)
            if writer.paths:
                writers.append(writer)
