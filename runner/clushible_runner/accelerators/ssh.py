"""Gives each runner control sockets of its own. Ansible's are in the home, which runners share."""

from __future__ import annotations

import os
from typing import Any

from ..seam import api, tasks

USUAL_DIRECTORY = "~/.ansible/cp"


def install(directory: str) -> None:
    def build_command(original: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        """A site's own control_path is left alone: our longer folder could exceed 108 bytes."""
        if tasks.file_of(connection) == tasks.SSH and not connection.get_option("control_path"):
            if connection.get_option("control_path_dir") == USUAL_DIRECTORY:
                connection.set_option("control_path_dir", os.path.join(directory, "c"))
        return original(connection, *args, **kwargs)

    for plugin in tasks.ssh_plugins():
        api.Ssh.build_command.wrap(build_command, plugin)
