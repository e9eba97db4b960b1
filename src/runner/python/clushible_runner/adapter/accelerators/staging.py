"""`copy` and `template` make their directory on the node only if they have a file to put there.

Ansible makes and removes it every time, which is most of the round trips of an unchanged file.
"""

from __future__ import annotations

import os
from typing import Any

from ansible.plugins.action import ActionBase

from .. import compat

# Both use the directory only by joining a name to it.
ACTIONS = {os.path.join(compat.HOME, "plugins/action", name) for name in ("copy.py", "template.py")}
# Known by its file, since Mitogen's connection and those of sites call their transport "ssh" too.
SSH = os.path.join(compat.HOME, "plugins/connection/ssh.py")


def postpone(original: Any, action: Any) -> Any:
    if compat.file_of(action) not in ACTIONS:
        return original(action)
    shell = action._connection._shell
    is_ssh = compat.file_of(action._connection) == SSH
    if not is_ssh or shell.SHELL_FAMILY != "sh" or not action._is_pipelining_enabled("new"):
        return original(action)

    def join_path(first: str | None, *rest: str) -> Any:
        directory = action._make_tmp_path() if first is None else first
        return type(shell).join_path(shell, directory, *rest)

    shell.join_path = join_path
    action._cleanup_remote_tmp = True
    return False


def install() -> None:
    compat.around(ActionBase, "_early_needs_tmp_path", postpone)
