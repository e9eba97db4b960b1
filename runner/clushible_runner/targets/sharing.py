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

    def without_export(self, host: str) -> str:
        target = self.target_of(host)
        return target.without_export if target else ""

    def look_ahead(self, host: str, place: str) -> None:
        """At the end of the task at that place."""
        first, target = self.pages.get(place, 0) * PAGE, self.target_of(host)
        places = self.places[first : first + 2 * PAGE]
        if not (target and places):
            return
        if target.private.keys() >= {places[0], places[-1]}:
            if target.private.get(place, True):
                return
            places = []  # only whether the task has set off an automount
        tasks = [[path.replace(OWN, host) for path in self.files[place]] for place in places]
        changes = target.changes
        with contextlib.suppress(Broken):
            reply = target.session.ask({"op": "private", "tasks": tasks}, patience=TIDYING_SECONDS)
            answers = reply.header.get("answers")
            target.without_export = reply.body.decode(errors="replace")
            if places and isinstance(answers, list) and target.changes == changes:
                target.private = dict(zip(places, answers))
