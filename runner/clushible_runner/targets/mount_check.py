"""Stops the run at a task that may use a mount whose server cannot know that it must wait."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
from typing import Any, Callable, Iterator, NoReturn

from ansible.errors import AnsibleError

from ..events import detail
from ..executor import aborts
from ..forkserver import mounts

READ_MOUNTS = "echo user=$(id -u); cat /proc/self/mountinfo"


def without_export_in(said: str) -> list[str]:
    table, users = mounts.mounts_in(os.fsencode(said)), re.findall(r"(?m)^user=(\d+)", said)
    return [os.fsdecode(it) for user in users for it in mounts.without_export(table, int(user))]


def has_automounts(said: str) -> bool:
    table = mounts.mounts_in(os.fsencode(said))
    return any(it.kind == b"autofs" and not it.folder.startswith(b"/proc/") for it in table)


@dataclasses.dataclass
class MountCheck:
    """For one task on one host."""

    directory: str
    host: str
    place: str
    files: list[str]  # patterns, which a fork server compares with its mounts

    def reason(self, mount: str) -> str:
        return (
            f"{detail.within_project(self.place)}: on {self.host} this task may use '{mount}', "
            "whose server cannot know that it shares those files, and may get ahead; use --split "
            "lockstep"
        )

    def refuse(self, mount: str) -> NoReturn:
        aborts.abort(self.directory, self.reason(mount))

    def stop_after(self, mount: str) -> None:
        """The task has run, as when it has set off an automount. Its result and handlers count."""
        aborts.stop_run(self.directory, self.reason(mount))

    @contextlib.contextmanager
    def by_login(self, run: Callable[[str], Any]) -> Iterator[None]:
        """Around work that no fork server does. Nothing then says where its paths lead."""
        said = run(READ_MOUNTS)["stdout"]
        for mount in without_export_in(said):
            self.refuse(mount)
        yield
        if has_automounts(said):
            with contextlib.suppress(AnsibleError):  # the task may have changed who can log in
                for mount in without_export_in(run(READ_MOUNTS)["stdout"]):
                    self.stop_after(mount)
