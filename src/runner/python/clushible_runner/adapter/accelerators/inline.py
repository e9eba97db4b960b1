"""Runs a task without a fork if it is skipped or never leaves the runner.

Ansible's own executor does the work, on copies. The moment that it would touch anything else,
the try is abandoned without a trace and a worker does the task.
"""

from __future__ import annotations

import contextlib
import importlib
import os
from typing import Any

from ansible.executor.process import worker
from ansible.executor.task_executor import TaskExecutor
from ansible.playbook import task as task_module
from ansible.plugins.loader import action_loader

from .. import compat
from ..project import Project

LOCAL_ACTIONS = {"debug", "set_fact", "assert", "fail", "include_vars", "group_by", "set_stats"}
INCLUDES = {"include_tasks", "include_role"}
PURE_LOOKUPS = {"items", "list", "dict", "nested", "together", "indexed_items", "subelements"}
PURE_LOOKUPS |= {"sequence", "vars", "varnames", "env"}
# What changes a value in place would outlive the task, and chance must be taken only once.
MUTATORS = (
    "append extend insert remove pop popitem clear update setdefault add discard sort reverse"
)
IMPURE_WORDS = {f"call:{name}" for name in MUTATORS.split()} | {"shuffle", "random"}
IMPURE_WORDS |= {"__setitem__", "__delitem__"}


class NeedsWorker(BaseException):
    """Passes through Ansible's handlers of Exception."""


def shallow_copy(item: Any) -> Any:
    """Of a task and its parents, which the executor overwrites with one host's values."""
    copy = object.__new__(type(item))
    copy.__dict__.update(item.__dict__)
    if item._parent is not None:
        copy._parent = shallow_copy(item._parent)
    return copy


class Postponed:
    """Stands in for the workers' queue, until the task is known to need none."""

    def __init__(self) -> None:
        self.callbacks: list[tuple[str, Any]] = []

    def send_callback(self, method: str, result: Any) -> None:
        self.callbacks.append((method, result))


class Inline:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.impure = set(IMPURE_WORDS)
        self.active = False
        self.is_local = False
        self.verdicts: dict[tuple[str, int], bool] = {}
        self.plugins = importlib.import_module("ansible.plugins.loader")
        if hasattr(self.plugins, "get_plugin_loader_namespace"):
            self.plugins = self.plugins.get_plugin_loader_namespace()
        compat.around(task_module.Task, "post_validate", self.validate)
        compat.around(self.plugins.lookup_loader, "get", self.look_up)
        for loader in (self.plugins.filter_loader, self.plugins.test_loader):
            self.forbid_foreign(loader)

    def forbid_foreign(self, loader: Any) -> None:
        """A site's filter may keep state, which a fork would drop."""
        for directory in (*loader._extra_dirs, *(loader.config or ())):
            if os.path.isdir(directory) and os.listdir(directory):
                for plugin in loader.all():
                    if compat.file_of(plugin).startswith(str(directory)):
                        self.impure.add(str(plugin._load_name).rpartition(".")[2])

    def validate(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if self.active and not self.is_local:
            raise NeedsWorker()
        return original(*args, **kwargs)

    def look_up(self, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plugin = original(name, *args, **kwargs)
        if self.active and not (name.rpartition(".")[2] in PURE_LOOKUPS and is_builtin(plugin)):
            raise NeedsWorker()
        return plugin

    def is_local_action(self, task: Any) -> bool:
        action = compat.short_action(task)
        if action in INCLUDES:
            return True
        if action not in LOCAL_ACTIONS or task.until or task.retries not in (None, 3):
            return False
        found = action_loader.get(task.action, class_only=True, collection_list=task.collections)
        return is_builtin(found) and not (task.async_val or task.timeout)

    def may_try(self, task: Any) -> bool:
        key = (task._uuid, id(task._parent))
        if key not in self.verdicts:
            words = self.project.findings.words(task)
            self.verdicts[key] = (
                bool(task.when or self.is_local_action(task))
                and not (task.loop_control and task.loop_control.pause)
                and not task.debugger
                and not words & self.impure
            )
        return self.verdicts[key]

    def run(self, strategy: Any, host: Any, task: Any, variables: Any, play_context: Any) -> Any:
        """The task's result, or None if it needs a worker."""
        if not self.may_try(task):
            return None
        copy, queue = shallow_copy(task), Postponed()
        copy.args = dict(task.args)
        if task.loop_control:
            copy.loop_control = task.loop_control.copy()
        given = {
            "host": host,
            "task": copy,
            "job_vars": variables.copy(),
            "play_context": play_context,
            "new_stdin": None,
            "loader": strategy._loader,
            "shared_loader_obj": self.plugins,
            "final_q": queue,
            "variable_manager": strategy._variable_manager,
        }
        scope = getattr(worker, "_task", None)
        self.active, self.is_local = True, self.is_local_action(task)
        try:
            with scope.TaskContext(copy) if scope else contextlib.nullcontext():
                data = TaskExecutor(*(given[name] for name in compat.EXECUTOR_PARAMETERS)).run()
        except (NeedsWorker, Exception):
            return None
        finally:
            self.active = False

        copy._parent = task._parent
        entry = {"host": host, "task": task, "task_vars": variables, "play_context": play_context}
        strategy._queued_task_cache[host.name, task._uuid] = entry
        strategy._tqm.send_callback("v2_runner_on_start", host, task)
        for method, result in queue.callbacks:
            if hasattr(strategy, "normalize_task_result"):
                strategy.normalize_task_result(result)
            strategy._tqm.send_callback(method, result)
        return compat.RawResult(host, copy, data, copy.dump_attrs())


def is_builtin(plugin: Any) -> bool:
    return compat.file_of(plugin).startswith(compat.HOME)
