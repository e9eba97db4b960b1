"""What differs between versions of Ansible, and whether this one is understood.

Three tiers: without the first the runner is refused; without the second, playbooks whose hosts
observe each other run as one batch; without the third, there are no accelerators.
"""

from __future__ import annotations

import base64
import functools
import inspect
import io
import json
import os
import pickle
from typing import Any, Callable

from ansible import template
from ansible.executor import task_result
from ansible.executor.play_iterator import PlayIterator
from ansible.executor.playbook_executor import PlaybookExecutor
from ansible.executor.task_executor import TaskExecutor
from ansible.parsing.vault import VaultLib
from ansible.playbook.included_file import IncludedFile
from ansible.plugins.strategy import StrategyBase, linear
from ansible.release import __version__
from ansible.vars.hostvars import HostVars

VERSION: str = __version__
RELEASE = tuple(int(part) for part in VERSION.split(".")[:2])
HOME = os.path.dirname(os.path.dirname(task_result.__file__)) + os.sep
OLDEST, NEWEST = (2, 14), (2, 20)

RawResult = getattr(task_result, "_RawTaskResult", None) or task_result.TaskResult
LINEAR_NAMES = linear.StrategyModule.run.__code__.co_varnames
# Whether any_errors_fatal spares hosts in rescue and always, and ends the playbook.
FATAL_BREAKS_PLAY = "dont_fail_states" in LINEAR_NAMES
# Whether the strategy, rather than the iterator, passes over a role that has run.
STRATEGY_SKIPS_ROLES = "has_run" in linear.StrategyModule.run.__code__.co_names


def has(owner: Any, *names: str) -> bool:
    return all(hasattr(owner, name) for name in names)


def can_run() -> bool:
    return has(PlaybookExecutor, "_get_serialized_batches") and has(
        StrategyBase, "_queue_task", "_wait_on_pending_results", "_process_pending_results"
    )


def can_coordinate() -> bool:
    return (
        OLDEST <= RELEASE <= NEWEST
        and {"hosts_left", "host_tasks", "results", "included_files"} <= set(LINEAR_NAMES)
        and has(linear.StrategyModule, "_get_next_task_lockstep", "_execute_meta")
        and has(StrategyBase, "get_task_hosts", "_copy_included_file", "_load_included_file")
        and has(PlayIterator, "set_state_for_host", "mark_host_failed", "_check_failed_state")
        and has(IncludedFile, "process_include_results")
        and has(HostVars, "raw_get")
    )


EXECUTOR_PARAMETERS = list(inspect.signature(TaskExecutor).parameters)


def can_accelerate() -> bool:
    known = {"host", "task", "job_vars", "play_context", "new_stdin", "loader"}
    known |= {"shared_loader_obj", "final_q", "variable_manager"}
    return can_coordinate() and set(EXECUTOR_PARAMETERS) <= known


def around(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a function with `wrapper`, which gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    is_static = isinstance(owner, type) and isinstance(
        inspect.getattr_static(owner, name), staticmethod
    )
    setattr(owner, name, staticmethod(replacement) if is_static else replacement)


def data_of(result: Any) -> Any:
    """A result's dictionary, before Ansible converts it for callbacks."""
    return result._return_data if hasattr(result, "_return_data") else result._result


def file_of(plugin: Any) -> str:
    """Empty for one that no plugin loader made."""
    return str(getattr(plugin, "_original_path", ""))


def host_of(result: Any) -> Any:
    return result.host if hasattr(result, "host") else result._host


def task_of(result: Any) -> Any:
    return result.task if hasattr(result, "task") else result._task


def short_action(task: Any) -> str:
    action = str(task.action)
    for prefix in ("ansible.builtin.", "ansible.legacy."):
        if action.startswith(prefix):
            return action[len(prefix) :]
    return action


def meta_of(task: Any) -> str:
    return str(task.args.get("_raw_params")) if short_action(task) == "meta" else ""


def place_of(item: Any) -> str:
    """file:line of a play or a task; empty for what Ansible adds itself."""
    return str(item.get_path() or "")


def evaluate(value: Any, loader: Any, variables: Any) -> Any:
    engine = getattr(linear, "TemplateEngine", None) or linear.Templar
    return engine(loader=loader, variables=variables).template(value)


def trusted(text: str) -> Any:
    return getattr(template, "trust_as_template", str)(text)


def bare(value: Any) -> Any:
    """Names and lists of names, without Ansible's subclasses of them."""
    return json.loads(json.dumps(value))


def pack(value: Any) -> str:
    """A value for another runner, with its marks of trust and without the vault's secrets."""

    class Packer(pickle.Pickler):
        def persistent_id(self, item: Any) -> str | None:
            return "vault" if isinstance(item, VaultLib) else None

    buffer = io.BytesIO()
    Packer(buffer, 4).dump(value)
    return base64.b64encode(buffer.getvalue()).decode()


def unpack(text: str, loader: Any) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, _: Any) -> Any:
            return loader._vault

    return Unpacker(io.BytesIO(base64.b64decode(text))).load()
