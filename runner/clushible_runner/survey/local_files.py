"""Finds tasks that read, on a runner, a file that another host's task wrote on a runner."""

from __future__ import annotations

import os
import re
from typing import Any, Iterator

from ansible import context

from ..events import detail
from ..seam.callbacks import place_of, short_action
from ..seam.tasks import registered_names
from .hazards import LOCAL_NAMES, Cause, Findings, Hazard
from .reach import PASSWORD, WORD, spelled, words_of

WRITES_NOTHING = {"debug", "set_fact", "assert", "fail", "stat", "slurp", "find", "wait_for"}
WRITES_NOTHING |= {"add_host", "group_by", "meta", "pause", "setup", "gather_facts", "include_vars"}
DESTINATIONS = ("dest", "path", "name", "creates", "chdir", "cmd", "_raw_params", "argv")
READS_SOURCE = {"copy", "template", "unarchive", "script", "assemble", "include_vars"}
READS_SOURCE |= {"include_tasks", "synchronize", "ansible.posix.synchronize"}
LOOKUP_CALLS = {"lookup", "query", "q"}
LOOKUP_LOOPS = {"file", "fileglob", "lines"}
PATH = re.compile(r"(?:\{\{.*?\}\}|[\w.~/+-])*/(?:\{\{.*?\}\}|[\w.~/+-])+")
NOT_FILES = ("/dev/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "//")
PER_HOST = {"inventory_hostname", "inventory_hostname_short", "ansible_hostname"}
PROJECT_DIRECTORIES = {"playbook_dir", "role_path", "inventory_dir"}
COMMON = PROJECT_DIRECTORIES | {"item", "default", "lookup"}


def is_local(task: Any, play_is_local: bool) -> bool:
    if task.connection == "local" != context.CLIARGS.get("connection"):
        return True
    return bool(task.delegate_to in LOCAL_NAMES or (play_is_local and not task.delegate_to))


def names_own_host(value: Any, findings: Findings) -> bool:
    return bool(findings.reach.closure(words_of(value)) & PER_HOST)


def keeps_password_locally(words: set[str], findings: Findings, project_is_shared: bool) -> bool:
    """The lookup makes its file up if it is missing, so each runner would have its own."""
    for path in (word[len(PASSWORD) :] for word in words if word.startswith(PASSWORD)):
        spelling = findings.reach.closure(words_of(path, bare=True))
        is_in_project = re.match(r"""['"][\w.]""", path) or spelling & PROJECT_DIRECTORIES
        if "/dev/null" not in path and not (project_is_shared and is_in_project):
            return True
    return False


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
        if short_action(task) == "tempfile" and task.register:
            self.paths, self.variables = ["/tmp"], set(registered_names(task))
        self.result = set(registered_names(task)) if once and task.register else set()
        is_apart = short_action(task) in ("fetch", "tempfile") and not task.args.get("flat")
        self.per_host = not once and (is_apart or names_own_host(self.paths, findings))

    def is_read_by(self, text: str, words: set[str]) -> bool:
        if words & self.variables or any(name in text for name in self.names):
            return True
        if words & self.result and words & {"dest", "path"}:
            return True
        # A lookup in a variable or a template, of which only the words are known.
        spellings = filter(None, (set(WORD.findall(name)) for name in self.names))
        return bool(words & LOOKUP_CALLS) and any(spelling <= words for spelling in spellings)

    def is_in_project(self) -> bool:
        shared = re.compile(r"\{\{\s*(playbook_dir|inventory_dir|role_path)\s*\}\}|[\w.]")
        return all(shared.match(path) or path.startswith(os.getcwd() + "/") for path in self.paths)


def find(
    findings: Findings, tasks: list[tuple[Any, bool]], project_is_shared: bool
) -> Iterator[tuple[Any, Hazard]]:
    """`tasks` are in order, each with whether its play is on localhost; yields the readers."""
    writers: list[Writer] = []
    for task, play_is_local in tasks:
        action, local = short_action(task), is_local(task, play_is_local)
        once = bool(task.run_once) or play_is_local
        words = findings.words(task)
        if keeps_password_locally(words, findings, project_is_shared):
            yield task, Hazard(Cause.PASSWORD_FILE, place_of(task))
        looks_up = words & LOOKUP_CALLS or task.loop_with in LOOKUP_LOOPS
        if writers and (local or action in READS_SOURCE or looks_up):
            text = spelled([task.args, task.loop, task.vars, task.when])
            reads_own = not once and names_own_host([task.args, task.loop], findings)
            for writer in writers:
                if not (writer.per_host and reads_own) and writer.is_read_by(text, words):
                    is_shared = project_is_shared and writer.is_in_project()
                    cause = Cause.PROJECT_FILE if is_shared else Cause.LOCAL_FILE
                    yield task, Hazard(cause, place_of(task), detail.shown_place(writer.task))
        if action == "fetch" or (local and action not in WRITES_NOTHING):
            writer = Writer(task, findings, once)
            if writer.paths:
                writers.append(writer)
