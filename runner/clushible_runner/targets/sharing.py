"""Asks nodes ahead which tasks use only files of their own. Hosts need not wait at those.

A server of sshfs and its like cannot know that it shares its files, so their use stops the run.
"""

from __future__ import annotations

import contextlib
import os
import re
from typing import Any, Callable, Collection, Mapping, NoReturn

from ..events import detail
from ..executor.aborts import abort
from ..forkserver import mounts
from ..project.commands import OWN
from ..seam import api
from .nodes import TIDYING_SECONDS
from .pool import Pool, Target
from .session import Broken

PAGE = 16  # tasks with files. A node answers for its task's page and for the next.
READ_MOUNTS = "echo user=$(id -u); cat /proc/self/mountinfo"


class Sharing:
    def __init__(
        self, pool: Pool, files: Mapping[str, Collection[str]], is_alone: Callable[[], bool]
    ) -> None:
        """`files` has each task's patterns by its place, in the order of the playbook."""
        self.pool = pool
        self.files = files
        self.is_alone = is_alone  # whether the play has only one host at present
        self.places: list[str] = []  # of those that have any
        self.pages: dict[str, int] = {}
        for place in files:
            self.pages[place] = len(self.places) // PAGE
            self.places += [place] if files[place] else []

    def target_of(self, host: str) -> Target | None:
        targets = self.pool.targets.get(host, [])
        return targets[0] if len(targets) == 1 and not targets[0].is_delegate else None

    def is_private(self, host: str, place: str) -> bool:
        target = self.target_of(host)
        return bool(target and target.private.get(place))

    def patterns_of(self, host: str, place: str) -> list[str]:
        return [path.replace(OWN, host) for path in self.files.get(place, ())]

    def doubtful_files(self, action: Any, host: str, place: str) -> list[str]:
        """Those that may be on such a mount. All hosts wait at a delegated task anyway."""
        is_safe = self.is_private(host, place) or api.Action.task(action).delegate_to
        return [] if is_safe or self.is_alone() else self.patterns_of(host, place)

    def stop(self, host: str, place: str, mount: str) -> NoReturn:
        abort(
            self.pool.directory,
            f"{detail.within_project(place)}: on {host} this task may use '{mount}', whose server "
            "cannot know that it shares those files, and may get ahead; use --split lockstep",
        )

    def check_by_login(self, action: Any, host: str, place: str) -> None:
        """For work that no fork server does. Nothing then says where its paths lead."""
        if not self.doubtful_files(action, host, place):
            return
        said = api.Action.low_level_execute_command(action, READ_MOUNTS, sudoable=True)["stdout"]
        for user in re.findall(r"(?m)^user=(\d+)", said):
            for mount in mounts.without_export(mounts.mounts_in(os.fsencode(said)), int(user)):
                self.stop(host, place, os.fsdecode(mount))

    def look_ahead(self, host: str, place: str) -> None:
        """At the end of the task at that place."""
        first, target = self.pages.get(place, 0) * PAGE, self.target_of(host)
        places = self.places[first : first + 2 * PAGE]
        if not (target and places) or target.private.keys() >= {places[0], places[-1]}:
            return
        tasks, changes = [self.patterns_of(host, place) for place in places], target.changes
        with contextlib.suppress(Broken, KeyError, TypeError, ValueError):
            reply = target.session.ask({"op": "private", "tasks": tasks}, patience=TIDYING_SECONDS)
            if target.changes == changes:
                target.private = dict(zip(places, reply.header["answers"]))
