"""What Ansible documents for callback plugins. The basic mode rests on this alone.

Before 2.19 the documented names of a result's parts begin with an underscore.
"""

from __future__ import annotations

from typing import Any


def host_of(result: Any) -> Any:
    return result.host if hasattr(result, "host") else result._host


def task_of(result: Any) -> Any:
    return result.task if hasattr(result, "task") else result._task


def data_of(result: Any) -> Any:
    return result.result if hasattr(result, "result") else result._result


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


def variables_of(play: Any, host: Any = None) -> Any:
    """A play's or host's variables by an undocumented call; empty if that fails."""
    try:
        return play.get_variable_manager().get_vars(**({"host": host} if host else {"play": play}))
    except Exception:
        return {}
