"""`copy` and `template` make their directory on the node only if they have a file to put there.

Ansible makes and removes it every time, which is most of the round trips of an unchanged file.
"""

from __future__ import annotations

import os
from typing import Any

from ..seam import api, tasks

# Both use the directory only by joining a name to it.
ACTIONS = {os.path.join(api.HOME, "plugins/action", name) for name in ("copy.py", "template.py")}


def postpone(original: Any, action: Any) -> Any:
    if tasks.file_of(action) not in ACTIONS:
        return original(action)
    connection = api.Action.connection(action)
    shell = api.Connection.shell(connection)
    if tasks.file_of(connection) != tasks.SSH or shell.SHELL_FAMILY != "sh":
        return original(action)

    def join_path(first: str | None, *rest: str) -> Any:
        directory = api.Action.make_tmp_path(action) if first is None else first
        return type(shell).join_path(shell, directory, *rest)

    shell.join_path = join_path
    api.Action.cleanup_remote_tmp.set(action, True)
    return False


def install() -> None:
    api.Action.early_needs_tmp_path.wrap(postpone)
