"""Pipelining and lasting connections, where the site has said nothing."""

from __future__ import annotations

import contextlib
import os
import subprocess
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins import loader as plugins

from ..project.project import Project
from ..seam import api
from . import staging

NEEDS_TERMINAL = ("must have a tty", "no tty present", "terminal is required")


def without_pipelining_if_refused(original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
    """Under `requiretty`, sudo refuses before the module starts, so a second try is safe."""
    connection = api.Action.connection(action)
    if not (
        connection.become and connection.transport == "ssh" and connection.has_option("pipelining")
    ):
        return original(action, *args, **kwargs)
    was_pipelined = connection.get_option("pipelining")
    try:
        result = original(action, *args, **kwargs)
        said = f"{result.get('module_stderr')}{result.get('module_stdout')}"
        if not (was_pipelined and any(words in said for words in NEEDS_TERMINAL)):
            return result
    except AnsibleError as error:
        if not (was_pipelined and any(words in str(error) for words in NEEDS_TERMINAL)):
            raise
    connection.set_option("pipelining", False)
    return original(action, *args, **kwargs)


def send_or_hear_why(original: Any, connection: Any, pipe: Any, data: Any, ssh: Any) -> None:
    """An ssh that cannot connect breaks the pipe, and should end the task with its own words."""
    try:
        original(connection, pipe, data, ssh)
    except AnsibleConnectionFailure as failure:
        try:
            ssh.wait(5)
        except subprocess.TimeoutExpired:
            raise failure from None
    with contextlib.suppress(OSError):
        pipe.close()


def configure(project: Project) -> None:
    """Changes only defaults, so that whatever the site sets, anywhere, wins."""
    for name in ("ssh", "ansible.builtin.ssh"):
        connection = plugins.connection_loader.get(name, class_only=True)
        definitions = api.Config.plugins(constants.config)["connection"]
        options = definitions.get(api.PluginLoader.load_name(connection), {})
        if "control_path_dir" in options:
            options["control_path_dir"]["default"] = os.path.join(project.directory, "c")
        if project.accelerate and {"pipelining", "ssh_args"} <= set(options):
            options["pipelining"]["default"] = True
            arguments = options["ssh_args"]["default"]
            options["ssh_args"]["default"] = arguments.replace("Persist=60s", "Persist=1h")
            api.Ssh.send_initial_data.wrap(send_or_hear_why, connection)
    if project.accelerate:
        api.Action.execute_module.wrap(without_pipelining_if_refused)
        staging.install()
