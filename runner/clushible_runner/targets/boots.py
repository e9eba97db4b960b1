"""Boot ids that fork servers have told. They show a reboot, and spare a login as each host ends.

A batch writes them to the runner's private directory, where the probe finds them.
"""

from __future__ import annotations

import contextlib
import re
from typing import Any

from ..scratch import file_for
from ..seam.callbacks import short_action

ACTIONS = re.compile(r"reboot|shutdown|power|redfish|wait_for_connection")
COMMANDS = re.compile(
    r"(?:(?<![\w/.-])|bin/)(?:reboot|shutdown|kexec|init 6|r?power|powerman|ipmitool)(?![\w/.-])"
)


def expects_reboot(task: Any) -> bool:
    """Whether the task may start one, or waits as it would after one."""
    action = short_action(task)
    if action in ("command", "shell", "raw"):
        return bool(COMMANDS.search(str(task.args)))
    return bool(ACTIONS.search(action)) or (action == "wait_for" and "port" in task.args)


class Reboots:
    """Tells the playbook's own reboots from any other."""

    def __init__(self) -> None:
        self.boots: dict[tuple[str, Any], str] = {}  # by host and address
        self.last_tasks: dict[str, list[Any]] = {}  # each host's since its boot was first seen

    def note_task(self, host: str, task: Any) -> None:
        self.last_tasks.setdefault(host, []).append(task)

    def is_unexpected(self, host: str, address: Any, boot: str) -> bool:
        earlier, self.boots[host, address] = self.boots.get((host, address), boot), boot
        return earlier != boot and not any(map(expects_reboot, self.last_tasks.pop(host, ())))

    def end_host(self, host: str) -> None:
        self.last_tasks.pop(host, None)


def write(directory: str, host: str, boot: str) -> None:
    with contextlib.suppress(OSError):
        file_for(directory, "boot", host).write_bytes(boot.encode(errors="replace"))


def take(directory: str, host: str) -> str:
    """Empty if it is not known."""
    path = file_for(directory, "boot", host)
    try:
        boot = path.read_bytes().decode()
        path.unlink()
    except OSError:
        return ""
    return boot
