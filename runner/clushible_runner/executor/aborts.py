"""Stops the run from within a task that cannot get what it would get in one ansible-playbook."""

from __future__ import annotations

import contextvars
from typing import Any, NoReturn

from ansible.errors import AnsibleError

from ..seam import api
from ..wire.link import request
from ..wire.messages import Request

failure: contextvars.ContextVar[str] = contextvars.ContextVar("failure", default="")


def stop_run(directory: str, reason: str) -> None:
    request(directory, Request("abort", text=reason))


def abort(directory: str, reason: str, message: str = "") -> NoReturn:
    """`message` is the task's own, if it has another than the run."""
    stop_run(directory, reason)
    failure.set(message or reason)
    raise AnsibleError(message or reason)


def run_task(original: Any, executor: Any) -> Any:
    failure.set("")
    return original(executor)


def run_action(original: Any, *args: Any, **kwargs: Any) -> Any:
    """A plugin or `errors='ignore'` may have swallowed the error, and left a wrong value."""
    if failure.get():
        raise AnsibleError(failure.get())
    return original(*args, **kwargs)


def install() -> None:
    api.TaskExecutor.run.wrap(run_task)
    api.Action.run.wrap(run_action)
