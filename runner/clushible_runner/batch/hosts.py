"""Which of the targets a batch runs, and which other batches do."""

from __future__ import annotations

from typing import Iterable

from ansible import context
from ansible.errors import AnsibleError

from ..project.project import Project
from ..wire.link import request
from ..wire.messages import Request


class Hosts:
    def __init__(self, project: Project) -> None:
        self.variables, self.directory = project.variables, project.directory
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

    def admit(self, names: list[str]) -> None:
        """Without a limit, a play may select hosts that no guard or lock has seen yet."""
        new = [name for name in dict.fromkeys(names) if name not in self.ids]
        if not new:
            return
        if why := request(self.directory, Request("admit", text="\n".join(new))):
            raise AnsibleError(f"stopped before a play on {','.join(new[:5])}: {why}")
        self.ids.update((name, number) for number, name in enumerate(new, len(self.names)))
        self.names += new
        self.take(self.ids_of(new))

    def names_of(self, ids: Iterable[int]) -> list[str]:
        return [self.names[host] for host in ids]

    def ids_of(self, names: Iterable[str]) -> list[int]:
        return [self.ids[name] for name in names if name in self.ids]

    def is_alone(self) -> bool:
        return len(self.round) < 2

    def is_elsewhere(self, name: str) -> bool:
        return name in self.taken and name not in self.own
