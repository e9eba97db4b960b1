"""Which hosts have failed, are unreachable or have left the play, kept alike in every batch."""

from __future__ import annotations

from typing import Iterable, Sequence

# A host's marks are one bit for each of these lists.
FAILED, UNREACHABLE, REMOVED = MARKS = 1, 2, 4


class SharedStatus:
    def __init__(self) -> None:
        self.told: dict[int, int] = {}  # what the others know of this batch's hosts
        self.heard: dict[int, int] = {}

    def changes(self, lists: Sequence[Iterable[int]]) -> list[list[int]]:
        """Since the last call. `lists` has this batch's own hosts with each mark."""
        marks: dict[int, int] = {}
        for mark, hosts in zip(MARKS, lists):
            for host in hosts:
                marks[host] = marks.get(host, 0) | mark
        told, self.told = self.told, marks
        changed = [host for host in {**told, **marks} if told.get(host) != marks.get(host)]
        return [[host, marks.get(host, 0)] for host in changed]

    def apply(self, changes: list[list[int]]) -> list[list[int]]:
        """The hosts with each mark, as all batches have told."""
        self.heard.update((host, marks) for host, marks in changes)
        return [[host for host, marks in self.heard.items() if marks & mark] for mark in MARKS]
