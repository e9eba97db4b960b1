"""Takes apart the objects that Ansible gives its callbacks, and makes them again elsewhere.

Both processes have one release of Ansible, so the values themselves travel: see data.py.
"""

from __future__ import annotations

import contextlib
import copy
import glob
import importlib
import os
import re
from typing import Any, Callable, NamedTuple

from ansible import constants, context
from ansible.errors import AnsibleOptionsError, AnsibleParserError
from ansible.playbook.block import Block
from ansible.plugins.callback import default
from ansible.plugins.loader import callback_loader

from . import api, results
from .steps import around

# The keywords that callbacks read of a result's own copy of its task.
OF_ONE_HOST = ("name", "action", "args", "delegate_to", "no_log", "loop", "check_mode", "diff")
OF_ONE_HOST += ("ignore_errors", "ignore_unreachable")  # type: ignore[assignment]
OF_A_PLAY = ("name", "hosts", "strategy", "serial", "check_mode", "diff")
PRIVATE = ("_ds", "_origin", "_role_name", "_resolved_action", "resolved_action", "implicit")
ROLE = ("_role_name", "_role_path", "_role_collection")
COUNTERS = ("processed", "ok", "changed", "dark", "failures", "skipped", "rescued", "ignored")
ONLY_ON_DEMAND = re.compile(rb"(?m)^\s+CALLBACK_(NEEDS_ENABLED = True|TYPE = .stdout.)\s*$")
KEEPS_FIRST_NAME = api.RELEASE >= (2, 19)  # of a task, as its first host has templated it
DISPLAY_OPTIONS = ("color", "stderr", "screen_only", "log_only", "newline")


def is_always_enabled(path: str) -> bool:
    """It is not loaded to find out, since some act as they are imported."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return not ONLY_ON_DEMAND.search(file.read())
    return False


def has_site_callbacks() -> bool:
    folders = (*api.PluginLoader.extra_dirs(callback_loader), *(callback_loader.config or ()))
    patterns = (f"{glob.escape(str(folder))}/**/*.py" for folder in folders)
    return bool(
        str(constants.DEFAULT_STDOUT_CALLBACK).replace("ansible.builtin.", "") != "default"
        or constants.CALLBACKS_ENABLED
        or constants.DEFAULT_LOG_PATH
        or any(is_always_enabled(path) for p in patterns for path in glob.glob(p, recursive=True))
    )


def leave_callbacks_out(keeps_output: bool) -> None:
    """Before a batch's task queue is made. The log file is the callbacks' too."""
    setattr(constants, "CALLBACKS_ENABLED", [])
    if not keeps_output:
        leave_output_out()
    around(callback_loader, "all", lambda *args, **kwargs: [])
    setattr(importlib.import_module("ansible.utils.display"), "logger", None)


def leave_output_out() -> None:
    setattr(constants, "DEFAULT_STDOUT_CALLBACK", "default")


def status_of(error: Exception) -> int:
    """With which ansible-playbook exits."""
    if api.RELEASE >= (2, 19):
        return int(getattr(error, "_exit_code"))
    return (
        5
        if isinstance(error, AnsibleOptionsError)
        else 4
        if isinstance(error, AnsibleParserError)
        else 1
    )


def print_error(error: Exception) -> None:
    if api.RELEASE >= (2, 19):
        api.Display.itself().error(error)
    else:
        api.Display.itself().error(str(error), wrap_text=False)


def hear_display(listener: Callable[[str, dict[str, Any]], None]) -> Callable[[], None]:
    """Until the result is called, and only in this process: workers print through their parent."""
    owners = [os.getpid()]

    def display(original: Any, self: Any, msg: Any, *args: Any, **kwargs: Any) -> Any:
        if os.getpid() in owners and isinstance(msg, str):
            listener(str.__str__(msg), {**dict(zip(DISPLAY_OPTIONS, args)), **kwargs})
        return original(self, msg, *args, **kwargs)

    api.Display.display.wrap(display)
    return owners.clear


def set_up_terminal(has_colour: bool, columns: int) -> None:
    if has_colour and not constants.ANSIBLE_NOCOLOR:
        api.color.ANSIBLE_COLOR.replace(True)
    api.Display.itself().columns = max(79, columns - 1)


def set_arguments(**values: Any) -> None:
    """Callbacks such as ARA's record the command line."""
    context.CLIARGS._store.update(values)


def silence(tqm: Any) -> None:
    """Keeps a stdout callback that only lays out the results from printing beside our report."""
    plugin = (
        api.TaskQueue.stdout_callback(tqm) if api.RELEASE < (2, 19) else tqm._callback_plugins[0]
    )
    names = {base.__module__.rpartition(".")[2] for base in type(plugin).__mro__}
    if names.isdisjoint({"default", "minimal", "oneline"}):
        return
    if type(plugin).__module__ == default.__name__ and not constants.DEFAULT_LOG_PATH:
        plugin.disabled = True
    real = api.Display.itself()

    def display(_: Any, msg: str, *args: Any, **kwargs: Any) -> None:
        real.display(msg, **{**dict(zip(DISPLAY_OPTIONS, args)), **kwargs, "log_only": True})

    silent: Any = type("Silent", (type(real),), {"display": display})
    plugin._display = object.__new__(silent)
    plugin._display.__dict__ = vars(real)


def masked_secrets() -> set[str]:
    """Those that Ansible itself hides from callbacks, from 2.22."""
    if api.RELEASE < (2, 22):
        return set()
    secrets = importlib.import_module("ansible.module_utils._internal._secrets")
    return secrets._secret_masker._secrets  # type: ignore[no-any-return]


def mask_secrets(texts: list[str]) -> None:
    if texts:
        secrets = importlib.import_module("ansible.module_utils._internal._secrets")
        secrets._secret_masker.register_secret_texts(texts)


class Description(NamedTuple):
    """Of a task."""

    form: type
    keywords: dict[str, Any]
    private: dict[str, Any]
    place: str
    role: dict[str, Any] | None


def describe(task: Any) -> Description:
    role, own = api.Task.role(task), vars(task)
    private = {name: own[name] for name in PRIVATE if name in own}
    about_role = role and {name: getattr(role, name) for name in ROLE}
    return Description(type(task), task.dump_attrs(), private, task.get_path(), about_role)


def own_keywords(task: Any, described: Description) -> dict[str, Any]:
    """Where this copy of the task differs from its description."""
    found = {"name": task.name}
    for name in OF_ONE_HOST:
        value, usual = getattr(task, name), described.keywords[name]
        if value is not usual and value != usual and not (name == "args" and task.no_log is True):
            found[name] = value
    return found


def task_from(described: Description, play: Any, loader: Any) -> Any:
    task = described.form()
    task.from_attrs(described.keywords)
    vars(task).update(described.private, _parent=Block(play=play), _finalized=True, _squashed=True)
    vars(task).update(_loader=loader, _variable_manager=play.get_variable_manager())
    task.get_path = described.place.__str__
    if described.role:
        roles = [role for role in play.roles if role._role_path == described.role["_role_path"]]
        task._role = roles[0] if roles else api.Role.itself(play=play)
        vars(task._role).update(described.role)
    return task


def with_keywords(task: Any, keywords: dict[str, Any]) -> Any:
    if len(keywords) == 1 and keywords["name"] == task.name:
        return task
    own = object.__new__(type(task))
    vars(own).update(vars(task))
    for name, value in keywords.items():
        setattr(own, name, value)
    return own


def content_of(result: Any) -> Any:
    if results.IS_UNIFIED:
        content = copy.copy(result.utr)
        content.pending_changes = None  # for the strategy alone
        return content
    return results.data_of(result), bool(result._task_fields)


def result_from(host: Any, task: Any, content: Any, keywords: dict[str, Any]) -> Any:
    if results.IS_UNIFIED:
        return api.Result.itself(host=host, task=task, utr=content)
    return api.Result.itself(host, task, content[0], keywords if content[1] else {})


def describe_include(file: Any) -> tuple[Any, ...]:
    return file._filename, file._args, file._vars, file._is_role


def include_from(described: tuple[Any, ...], task: Any, hosts: list[Any]) -> Any:
    file = api.IncludedFile.itself(*described[:3], task, is_role=described[3])
    file._hosts = hosts
    return file


def task_of_include(file: Any) -> Any:
    return file._task


def begin_play(tqm: Any, play: Any, keywords: dict[str, Any]) -> Any:
    """The copy that callbacks get."""
    play = play.copy()
    for name, value in keywords.items():
        setattr(play, name, value)
    plugins = [getattr(tqm, "_stdout_callback", None), *api.TaskQueue.callback_plugins(tqm)]
    for plugin in plugins:
        with contextlib.suppress(Exception):  # a keyword may be a template that needs a host
            plugin.set_play_context(api.play_context.PlayContext.value(play, tqm.passwords))
    return play
