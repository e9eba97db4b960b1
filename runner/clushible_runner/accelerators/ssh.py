"""Gives each runner control sockets of its own. Ansible's are in the home, which runners share."""

from __future__ import annotations

import contextlib
import os
import pathlib
from typing import Any

from .. import scratch
from ..seam import api, tasks

USUAL_DIRECTORY = "~/.ansible/cp"


def follow_usual_directory(directory: str, sockets: pathlib.Path) -> None:
    """Playbooks empty that one to force new logins, which we see by a file that we keep there."""
    link = pathlib.Path(directory, f"ansible-{os.path.basename(directory)}")
    with contextlib.suppress(OSError):
        if link.exists():
            return
        if link.is_symlink():
            link.unlink()
            for socket in list(sockets.glob("*")):
                socket.unlink(missing_ok=True)
        usual = pathlib.Path(os.path.expanduser(USUAL_DIRECTORY))
        usual.mkdir(0o700, parents=True, exist_ok=True)
        (usual / link.name).touch()
        scratch.remove_also(directory, str(usual / link.name))


def install(directory: str) -> None:
    sockets = pathlib.Path(directory, "c")

    def build_command(original: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        """A site's own control_path is left alone: our longer folder could exceed 108 bytes."""
        if tasks.file_of(connection) == tasks.SSH and not connection.get_option("control_path"):
            if connection.get_option("control_path_dir") == USUAL_DIRECTORY:
                connection.set_option("control_path_dir", str(sockets))
                follow_usual_directory(directory, sockets)
        return original(connection, *args, **kwargs)

    for plugin in tasks.ssh_plugins():
        api.Ssh.build_command.wrap(build_command, plugin)
