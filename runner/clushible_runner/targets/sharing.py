"""Asks nodes ahead which tasks use only files of their own. Hosts need not wait at those."""

from __future__ import annotations

import contextlib
from typing import Collection, Mapping

from ..project.commands import OWN
from .nodes import TIDYING_SECONDS
from .pool import Pool, Target
from .session import Broken

PAGE = 16  # tasks with files. A node answers for its task's page and for the next.


class Sharing:
    def __init__(self, pool: Pool, files: Mapping[str, Collection[str]]) -> None:
        """`files` has each task's patterns by its place, in the order of the playbook."""
        self.pool = pool
        self.files = files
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

    def without_export(self, host: str, place: str) -> str:
        """A mount that the task may use, and whose server does not know that it must wait."""
        target = self.target_of(host)
        return str(target.without_export.get(place, "")) if target else ""

    def look_ahead(self, host: str, place: str) -> None:
        """At the end of the task at that place."""
        first, target = self.pages.get(place, 0) * PAGE, self.target_of(host)
        places = self.places[first : first + 2 * PAGE]
        if not (target and places):
            return
        known = {}
        if target.private.keys() >= {places[0], places[-1]}:
            if target.private.get(place, True):
                return
            known, places = target.private, [place]  # it may have set off an automount
        tasks = [[path.replace(OWN, host) for path in self.files[place]] for place in places]
        changes = target.changes
        with contextlib.suppress(Broken, KeyError, TypeError, ValueError):
            reply = target.session.ask({"op": "private", "tasks": tasks}, patience=TIDYING_SECONDS)
            private, mounts = reply.header["answers"]
            target.without_export.update(zip(places, mounts))
            if target.changes == changes:
                target.private = {**known, **dict(zip(places, private))}
