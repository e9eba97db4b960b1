"""Asks nodes ahead which tasks use only files of their own. Hosts need not wait at those."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Collection, Mapping

from ..project.commands import OWN
from .mount_check import MountCheck
from .nodes import TIDYING_SECONDS
from .pool import Pool, Target
from .session import Broken

PAGE = 16  # tasks with files. A node answers for its task's page and for the next.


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

    def mount_check(self, task: Any, host: str, place: str) -> MountCheck:
        """All hosts wait at a delegated task anyway."""
        is_safe = self.is_private(host, place) or task.delegate_to or self.is_alone()
        files = [] if is_safe else self.patterns_of(host, place)
        return MountCheck(self.pool.directory, host, place, files)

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
