"""Leads an action's modules, commands and files to the fork server where that is exact.

Anything else goes Ansible's own way with the site's own settings, and `-v` says why.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import os
import re
import sys
from typing import Any, Callable, Iterator

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..executor import threads
from ..project.effects import only_looks
from ..seam import api, modules, tasks
from ..seam.callbacks import short_action
from . import login
from .login import Unfit, Unserved
from .module_call import ModuleCall, Prepared, outputs_of, terminal_of
from .mount_check import MountCheck
from .nodes import Nodes
from .payload import Files, Payload
from .pool import Target
from .session import Broken
from .sharing import Sharing
from .transfer import Download, is_plain_path, pieces_of

SH = os.path.join(api.HOME, "plugins/shell/sh.py")
# They test the connection itself.
OWN_CONNECTION = {"reboot", "wait_for_connection"}
UNCOMPRESSED = {"module_compression": "ZIP_STORED"}
STAND_IN = b"clushible"

host: contextvars.ContextVar[str] = contextvars.ContextVar("host", default="")
place: contextvars.ContextVar[str] = contextvars.ContextVar("place", default="")  # of its task
current_call: contextvars.ContextVar[ModuleCall | None] = contextvars.ContextVar(
    "call", default=None
)
current_action: contextvars.ContextVar[tuple[Any, Any]] = contextvars.ContextVar(
    "action", default=(None, {})
)


def is_servable(action: Any) -> bool:
    connection = api.Action.connection(action)
    return (
        tasks.file_of(connection) == tasks.SSH
        and tasks.file_of(api.Connection.shell(connection)) == SH
        and short_action(api.Action.task(action)) not in OWN_CONNECTION
        and not constants.DEFAULT_KEEP_REMOTE_FILES
    )


def named_python(variables: Any) -> str:
    """The node's Python if the inventory or an earlier task has named it, and otherwise empty."""
    discovered = (variables.get("ansible_facts") or {}).get("discovered_interpreter_python")
    paths = (variables.get("ansible_python_interpreter"), discovered)
    return next((p for p in paths if isinstance(p, str) and re.fullmatch(r"/[\w./+-]+", p)), "")


@contextlib.contextmanager
def reporting_loss(connection: Any) -> Iterator[None]:
    """Reports a broken session as unreachable. A request is never repeated: it may have started."""
    try:
        yield
    except Broken as broken:
        raise login.unreachable(connection, str(broken)) from None


class Hooks:
    def __init__(self, nodes: Nodes, sharing: Sharing, explain: Callable[[str, str], None]) -> None:
        self.nodes = nodes
        self.sharing = sharing
        self.pool = nodes.pool
        self.explain = explain  # gets a host and why it goes the stock way
        self.payloads: dict[tuple[str, str], tuple[modules.Wrapped, Payload] | None] = {}
        self.files = Files(nodes.compiler)
        self.unserved: set[str] = set()  # hosts whose server has failed them
        self.without_python: set[str] = set()  # hosts on which none started for the lock alone
        self.logged_in: set[str] = set()  # hosts for which Ansible itself has run ssh

    def install(self) -> None:
        api.TaskExecutor.run.wrap(self.run_task)
        api.Action.run.wrap(self.run_action)
        api.Action.execute_module.wrap(self.execute_module)
        api.Action.low_level_execute_command.wrap(self.run_command)
        api.Action.is_pipelining_enabled.wrap(self.is_pipelining_enabled)
        api.action.modify_module.wrap(self.build_module)
        for plugin in tasks.ssh_plugins():
            api.Ssh.exec_command.wrap(self.execute_command, plugin)
            api.Ssh.put_file.wrap(self.put_file, plugin)
            api.Ssh.fetch_file.wrap(self.fetch_file, plugin)
            api.Ssh.reset.wrap(self.reset, plugin)
            api.Ssh.run.wrap(self.run_ssh, plugin)
            api.Ssh.file_transport_command.wrap(threads.while_waiting, plugin)

    def is_wanted(self, variables: Any) -> bool:
        is_on = boolean(variables.get("clushible_fork_server", True), strict=False)
        return bool(is_on and host.get() and "ansible_mitogen" not in sys.modules)

    def run_task(self, original: Any, executor: Any) -> Any:
        result = original(executor)
        self.nodes.dismiss_guests(host.get())
        if (thread := threads.current.get()) and thread.is_committed:
            self.sharing.look_ahead(host.get(), place.get())
        return result

    def run_action(self, original: Any, action: Any, tmp: Any = None, task_vars: Any = None) -> Any:
        current_action.set((action, task_vars or {}))
        return original(action, tmp, task_vars)

    def mount_check(self, action: Any) -> MountCheck:
        return self.sharing.mount_check(api.Action.task(action), host.get(), place.get())

    def run_command(
        self, original: Any, action: Any, cmd: str, sudoable: bool = True, *args: Any, **kwargs: Any
    ) -> Any:
        """Checks the mounts for a task's own command, unless a server will, or no host has one."""
        run = functools.partial(original, action, cmd, sudoable, *args, **kwargs)
        if not sudoable or current_call.get() or not is_servable(action):
            return run()
        check = self.mount_check(action)
        may_be_served = host.get() in self.pool.targets or self.is_wanted(current_action.get()[1])
        if not (check.files and may_be_served):
            return run()
        with check.by_login(functools.partial(original, action)):
            return run()

    # Modules

    def execute_module(self, original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
        given = modules.arguments_of(api.Action.execute_module, args, kwargs)
        is_wanted = self.is_wanted(given.get("task_vars") or {}) and host.get() not in self.unserved
        if is_wanted and is_servable(action) and not given.get("wrap_async"):
            call = ModuleCall(self.nodes, host.get(), action, self.mount_check(action))
            try:
                with threads.setting(current_call, call), reporting_loss(call.connection):
                    return original(action, *args, **kwargs)
            except Unserved as why:
                self.explain(call.host, str(why))
                if not isinstance(why, Unfit):
                    self.unserved.add(call.host)
        threads.prefer_worker()
        with threads.setting(current_call, None):
            return original(action, *args, **kwargs)

    def is_pipelining_enabled(self, original: Any, action: Any, style: str, *args: Any) -> Any:
        return style == "new" if current_call.get() else original(action, style, *args)

    def wrapped(self, build: Callable[[], Any], path: str) -> modules.Wrapped | None:
        def make() -> modules.Wrapped | None:
            return modules.take_apart(build(), path)

        identity = modules.identity_of(path)
        return self.nodes.compiler.cache.value(make, identity) if identity else make()

    def build_module(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Ansible builds each module once. After that, only its arguments are encoded."""
        call = current_call.get()
        if not call:
            return original(*args, **kwargs)
        given = modules.arguments_of(api.action.modify_module, args, kwargs)
        key = given["module_name"], given["module_path"]
        if key not in self.payloads:
            wrapped = self.wrapped(lambda: original(**{**given, **UNCOMPRESSED}), key[1])
            payload = wrapped and Payload(wrapped.archive, wrapped.name, self.files)
            self.payloads[key] = (wrapped, payload) if wrapped and payload else None
        known = self.payloads[key]
        if not known or modules.sets_descriptor_limit(given):
            raise Unfit(f"{given['module_name']} is not a plain Python module")
        shebang = modules.shebang_for(known[0], given)
        interpreter = shebang[2:].strip()
        call.name_directory(interpreter)
        if not api.Action.is_become_unprivileged(call.action):
            directory = call.directory or api.Connection.shell(call.connection).tmpdir
            given["module_args"]["_ansible_tmpdir"] = directory
        try:
            arguments, details = modules.encode_arguments(known[0], given)
        except TypeError:
            raise Unfit("its arguments are not JSON") from None
        environment = given.get("environment") or {}
        checks = bool(given["module_args"].get("_ansible_check_mode"))
        checks |= not environment and only_looks(known[1].name, given["module_args"])
        call.prepared = Prepared(known[1], interpreter, arguments, details, environment, checks)
        return modules.built_with(known[0], shebang, STAND_IN)

    # Commands and files

    def target_for(self, connection: Any) -> Target | None:
        if host.get() not in self.pool.targets or tasks.file_of(connection) != tasks.SSH:
            return None
        return self.pool.find(host.get(), login.way_of(connection))

    def start_for_lock(self, connection: Any) -> Target | None:
        """For a task that the server will not run, but which must wait for an earlier attempt."""
        action, variables = current_action.get()
        python = named_python(variables)
        if not (self.nodes.locks and python and api.Action.connection(action) is connection):
            return None
        is_hopeless = host.get() in self.unserved or host.get() in self.without_python
        if is_hopeless or api.Action.task(action).delegate_to:
            return None
        if self.is_wanted(variables) and is_servable(action):
            try:
                with reporting_loss(connection):
                    return self.nodes.reach(host.get(), action, python)
            except Unserved:
                self.without_python.add(host.get())
        return None

    def execute_command(
        self, original: Any, connection: Any, cmd: str, in_data: Any = None, sudoable: bool = True
    ) -> Any:
        if login.is_capturing.get():
            raise login.Captured(cmd)
        if (call := current_call.get()) and in_data is STAND_IN:
            return call.run()
        as_given = functools.partial(original, connection, cmd, in_data=in_data, sudoable=sudoable)
        if login.is_direct.get():
            return as_given()
        target = self.target_for(connection) or self.start_for_lock(connection)
        if not target:
            return as_given()
        # Only an action's own small commands are served. Any other is a task's, and gets a login.
        is_wrapped = cmd.startswith(f"{api.Connection.play_context(connection).executable} -c ")
        if in_data or sudoable or not is_wrapped:
            with self.nodes.held(host.get(), target):
                return as_given()
        request = {"op": "command", "terminal": terminal_of(connection, is_pipelined=True)}
        with reporting_loss(connection):
            return outputs_of(target.session.ask(request, os.fsencode(cmd)))

    def put_file(self, original: Any, connection: Any, in_path: Any, out_path: Any) -> Any:
        """If the server declines, Ansible tries, so that the error message is its own."""
        target = self.target_for(connection)
        if target and os.access(in_path, os.R_OK) and is_plain_path(out_path):
            with open(in_path, "rb") as file, reporting_loss(connection):
                mode = os.fstat(file.fileno()).st_mode & 0o777
                request = {"op": "put", "path": out_path, "mode": mode}
                if target.session.ask(request, more=pieces_of(file)).header["op"] == "done":
                    return 0, b"", b""
        return original(connection, in_path, out_path)

    def fetch_file(self, original: Any, connection: Any, in_path: Any, out_path: Any) -> Any:
        target = self.target_for(connection)
        if target and is_plain_path(in_path):
            with Download(out_path) as download, reporting_loss(connection):
                reply = target.session.ask({"op": "fetch", "path": in_path}, hear=download.hear)
            if reply.header["op"] == "done" and download.file:
                return 0, b"", b""
        return original(connection, in_path, out_path)

    def run_ssh(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        self.logged_in.add(host.get())
        return threads.while_waiting(original, *args, **kwargs)

    def reset(self, original: Any, connection: Any) -> Any:
        self.pool.release(host.get())
        return original(connection)
