"""Tasks and how Ansible executes them, alike on every release."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from ansible.plugins import loader as plugins

from . import api, results
from .table import parameters_of

# Known by its file, since Mitogen's connection and those of sites call themselves "ssh" too.
SSH = os.path.join(api.HOME, "plugins/connection/ssh.py")


def registered_names(task: Any) -> list[str]:
    names = task.register or ()
    return [str(name) for name in ([names] if isinstance(names, str) else names)]


def shallow_copy(item: Any) -> Any:
    """Copies a task and its parents, which the executor overwrites with one host's values."""
    copy = object.__new__(type(item))
    copy.__dict__.update(item.__dict__)
    parent = api.Task.parent(item)
    if parent is not None:
        api.Task.parent.set(copy, shallow_copy(parent))
    return copy


def enter_thread() -> None:
    """It may wait in the middle of a template, so it must not share the batch's stack of those."""
    if api.RELEASE >= (2, 19):
        api.AccessContext.contextvar.value.set(api.AccessContext.itself())


def working_copy(task: Any) -> Any:
    """For `execute`, which changes its arguments and its loop's controls in place."""
    copy = shallow_copy(task)
    copy.args = dict(task.args)
    if task.loop_control:
        copy.loop_control = task.loop_control.copy()
    return copy


def file_of(plugin: Any) -> str:
    """Empty for one that no plugin loader made."""
    return str(api.PluginLoader.original_path(plugin, ""))


def is_builtin(plugin: Any) -> bool:
    return file_of(plugin).startswith(api.HOME)


def ssh_plugins() -> set[Any]:
    """The classes of Ansible's own ssh connection. It can be loaded once for each of its names."""
    names = ("ssh", "ansible.builtin.ssh")
    found = (plugins.connection_loader.get(name, class_only=True) for name in names)
    return {plugin for plugin in found if file_of(plugin) == SSH}


def variables_for(strategy: Any, play: Any, host: Any, task: Any) -> Any:
    return api.Strategy.variable_manager(strategy).get_vars(
        play=play,
        host=host,
        task=task,
        _hosts=api.Strategy.hosts_cache(strategy),
        _hosts_all=api.Strategy.hosts_cache_all(strategy),
    )


def expect_result(strategy: Any, host: Any, task: Any, variables: Any, play_context: Any) -> None:
    """The strategy's bookkeeping for a task that gets no worker."""
    entry = {"host": host, "task": task, "task_vars": variables, "play_context": play_context}
    api.Strategy.queued_task_cache(strategy)[host.name, api.Task.uuid(task)] = entry
    api.Strategy.blocked_hosts(strategy)[host.name] = True
    api.Strategy.pending_results.set(strategy, api.Strategy.pending_results(strategy) + 1)


class ItemEvents:
    """Stands in for the workers' queue, and keeps the callbacks of a loop's items."""

    def __init__(self) -> None:
        self.events: list[tuple[str, Any]] = []

    def send_callback(self, method: str, *parts: Any) -> None:
        if results.IS_UNIFIED:
            parts = (api.Result.itself(host=parts[0], task=parts[1], utr=parts[2]),)
        self.events.append((method, parts[0]))

    def send_to_callbacks(self, strategy: Any, host: Any, task: Any) -> None:
        events, self.events = self.events, []
        for method, result in events:
            if api.RELEASE < (2, 19):  # it has only the names of its host and task
                item = shallow_copy(task)
                item.from_attrs(api.Result.task_fields(result))
                api.Result.host.set(result, host)
                api.Result.task.set(result, item)
            api.Strategy.tqm(strategy).send_callback(method, result)


def execute(
    strategy: Any, host: Any, task: Any, variables: Any, play_context: Any, queue: ItemEvents
) -> Any:
    """What a worker does, in this process. It changes `task` and `variables`."""
    given = {
        "host": host,
        "task": task,
        "job_vars": variables,
        "play_context": play_context,
        "new_stdin": None,
        "loader": api.Strategy.loader(strategy),
        "shared_loader_obj": plugins,
        "final_q": queue,
        "variable_manager": api.Strategy.variable_manager(strategy),
    }
    arguments = [given[name] for name in parameters_of(api.TaskExecutor.init.value)]
    if results.IS_UNIFIED:
        with api.TaskContext.create.value(task=task, task_vars=variables, host_name=host.name):
            task.squash()
            unified = api.TaskExecutor.itself(*arguments).run()
            unified.finalize_registered_values()
        task.ignore_errors = unified.ignore_errors
        task.ignore_unreachable = unified.ignore_unreachable
        return api.Result.itself(host=host, task=task, utr=unified)
    with api.TaskContext.itself(task) if api.RELEASE >= (2, 19) else contextlib.nullcontext():
        data = api.TaskExecutor.itself(*arguments).run()
    return api.Result.itself(host, task, data, task.dump_attrs())
