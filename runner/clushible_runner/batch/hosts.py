"""Which of the targets a batch runs, and which other batches do."""

from __future__ import annotations

from typing import Iterable

from ansible import context

from ..project.project import Project


class Hosts:
    def __init__(self, project: Project) -> None:
        self.variables = project.variables
        self.names = project.targets
        self.ids = {name: number for number, name in enumerate(project.targets)}
        self.own: dict[str, None] = {}
        self.round: dict[str, int] = {}  # the hosts of all batches, with their positions
        self.taken: set[str] = set()  # by this batch or another, in any round so far

    def take(self, ids: Iterable[int]) -> None:
        for name in self.names_of(ids):
            self.own[name] = None
            if context.CLIARGS.get("flush_cache"):
                self.variables.clear_facts(name)

    def names_of(self, ids: Iterable[int]) -> list[str]:
        return [self.names[host] for host in ids]

    def ids_of(self, names: Iterable[str]) -> list[int]:
        return [self.ids[name] for name in names if name in self.ids]

    def is_elsewhere(self, name: str) -> bool:
        return name in self.taken and name not in self.own
