"""Which hosts have failed, are unreachable or have left the play, kept alike in every batch."""

from __future__ import annotations

from typing import Any, Container

FAILED, UNREACHABLE, REMOVED = 1, 2, 4


class Standing:
    def __init__(self, tqm: Any, own: Container[str], ids: dict[str, int], names: list[str]):
        self.tqm = tqm
        self.own = own
        self.ids = ids
        self.names = names
        self.told: dict[str, int] = {}  # what the others know of this batch's hosts
        self.others: dict[str, int] = {}

    def changes(self, play: Any) -> list[list[int]]:
        marks: dict[str, int] = {}
        tables = self.tqm._failed_hosts, self.tqm._unreachable_hosts, play._removed_hosts
        for mark, table in zip((FAILED, UNREACHABLE, REMOVED), tables):
            for host in filter(self.own.__contains__, table):
                marks[host] = marks.get(host, 0) | mark
        told, self.told = self.told, marks
        changed = [host for host in {**told, **marks} if told.get(host) != marks.get(host)]
        return [[self.ids[host], marks.get(host, 0)] for host in changed]

    def apply(self, changes: list[list[int]], play: Any) -> None:
        self.others.update((self.names[host], marks) for host, marks in changes)

        def merged(table: Any, mark: int) -> list[str]:
            theirs = [h for h, marks in self.others.items() if marks & mark and h not in self.own]
            return [host for host in table if host in self.own] + theirs

        self.tqm._failed_hosts = dict.fromkeys(merged(self.tqm._failed_hosts, FAILED), True)
        dark = merged(self.tqm._unreachable_hosts, UNREACHABLE)
        self.tqm._unreachable_hosts = dict.fromkeys(dark, True)
        play._removed_hosts[:] = merged(play._removed_hosts, REMOVED)
