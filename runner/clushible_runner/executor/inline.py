"""Runs a task without a fork if it is skipped or never leaves the runner.

Ansible's own executor does the work, on copies. The moment that it would touch anything else,
the try is abandoned without a trace and a worker does the task.
"""

from __future__ import annotations

import os
from typing import Any, Callable

from ansible.plugins.loader import action_loader, filter_loader, lookup_loader, test_loader

from ..project.effects import INCLUDES, SETS_VARIABLES
from ..seam import api, results, tasks
from ..seam.callbacks import short_action
from .threads import NeedsWorker

# In the newest releases, group_by changes the inventory while it runs.
LOCAL_ACTIONS = SETS_VARIABLES - ({"group_by"} if results.IS_UNIFIED else set())
PURE_LOOKUPS = {"items", "list", "dict", "nested", "together", "indexed_items", "subelements"}
PURE_LOOKUPS |= {"sequence", "vars", "varnames", "env"}
# A change in place would outlive the task, and `random` must be evaluated only once.
MUTATORS = (
    "append extend insert remove pop popitem clear update setdefault add discard sort reverse"
)
IMPURE_WORDS = {f"call:{name}" for name in MUTATORS.split()} | {"shuffle", "random"}
IMPURE_WORDS |= {"__setitem__", "__delitem__"}


class Inline:
    def __init__(self, words_of: Callable[[Any], set[str]]) -> None:
        self.words_of = words_of
        self.impure = set(IMPURE_WORDS)
        self.active = False
        self.is_local = False
        self.verdicts: dict[tuple[str, int], bool] = {}
        api.Task.post_validate.wrap(self.validate)
        api.PluginLoader.get.wrap(self.look_up, lookup_loader)
        for loader in (filter_loader, test_loader):
            self.forbid_foreign(loader)

    def forbid_foreign(self, loader: Any) -> None:
        """A site's filter may keep state, which a fork would drop."""
        for directory in (*api.PluginLoader.extra_dirs(loader), *(loader.config or ())):
            if os.path.isdir(directory) and os.listdir(directory):
                for plugin in loader.all():
                    if tasks.file_of(plugin).startswith(str(directory)):
                        name = str(api.PluginLoader.load_name(plugin))
                        self.impure.add(name.rpartition(".")[2])

    def validate(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        if self.active and not self.is_local:
            raise NeedsWorker()
        return original(*args, **kwargs)

    def look_up(self, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plugin = original(name, *args, **kwargs)
        is_pure = name.rpartition(".")[2] in PURE_LOOKUPS and tasks.is_builtin(plugin)
        if self.active and not is_pure:
            raise NeedsWorker()
        return plugin

    def is_local_action(self, task: Any) -> bool:
        action = short_action(task)
        if action in INCLUDES:
            return True
        if action not in LOCAL_ACTIONS or task.until or task.retries not in (None, 3):
            return False
        found = action_loader.get(task.action, class_only=True, collection_list=task.collections)
        return tasks.is_builtin(found) and not (task.async_val or task.timeout)

    def is_pure(self, task: Any) -> bool:
        """Whether it leaves nothing behind in the process that runs it."""
        key = (api.Task.uuid(task), id(api.Task.parent(task)))
        if key not in self.verdicts:
            pauses = task.debugger or (task.loop_control and task.loop_control.pause)
            self.verdicts[key] = not pauses and not self.words_of(task) & self.impure
        return self.verdicts[key]

    def run(self, strategy: Any, host: Any, task: Any, variables: Any, play_context: Any) -> Any:
        """The task's result, or None if it needs a worker."""
        self.is_local = self.is_local_action(task)
        if not ((self.is_local or task.when) and self.is_pure(task)):
            return None
        copy, items = tasks.working_copy(task), tasks.ItemEvents()
        self.active = True
        try:
            result = tasks.execute(strategy, host, copy, variables.copy(), play_context, items)
        except (NeedsWorker, Exception):
            return None
        finally:
            self.active = False

        api.Task.parent.set(copy, api.Task.parent(task))
        api.Strategy.tqm(strategy).send_callback("v2_runner_on_start", host, task)
        items.send_to_callbacks(strategy, host, task)
        return result
