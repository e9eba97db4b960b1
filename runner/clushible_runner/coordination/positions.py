"""Gives each task a key: its position in one linear run, which is the same in every batch.

Keys are tuples, and compare as such:

    a task of the play    (its index,)
    an included task      (*the include's key, the file's rank, its index in the file)
                          Without a meeting, the rank is its place in the host's loop and a hash.
    a handler             (*the flush's key, 0, *its rank among the handlers)

A gate at a key blocks every host whose next task has that key or a higher one.
"""

from __future__ import annotations

import bisect
import zlib
from typing import Iterable, Sequence, Tuple, TypeVar

from .actions import Task

Key = Tuple[int, ...]
FIRST, LAST = -1, 1 << 30


Item = TypeVar("Item")


def merged(sequences: Iterable[Sequence[Item]]) -> list[Item]:
    """Each item once. Each sequence keeps its order, unless an earlier one has another."""
    whole: list[Item] = []
    for sequence in sequences:
        pending: list[Item] = []
        for item in sequence:
            if item in whole:
                at = whole.index(item)
                whole[at:at], pending = pending, []
            else:
                pending.append(item)
        whole += pending
    return whole


def rank_of(signature: str) -> int:
    """Of a file that is included without a meeting. It is the same in every batch."""
    return zlib.crc32(signature.encode()) % LAST


class Positions:
    def __init__(self) -> None:
        self.places: dict[str, list[tuple[Key, frozenset[int] | None]]] = {}  # None: any host
        self.handler_ranks: dict[str, Key] = {}
        self.gates: list[Key] = []
        self.shared: set[Key] = set()  # the gates at which all batches meet
        self.passed: Key = ()  # the last gate that was passed

    def add(self, key: Key, task: Task, hosts: frozenset[int] | None) -> None:
        self.places.setdefault(task.id, []).append((key, hosts))

    def rank_handlers(self, origin: Key, handlers: Sequence[Task]) -> None:
        new = [handler for handler in handlers if handler.id not in self.handler_ranks]
        for index, handler in enumerate(new):
            self.handler_ranks[handler.id] = (*origin, FIRST, index)

    def handler_key(self, flush: Key, handler: Task) -> Key:
        return (*flush, 0, *self.handler_ranks[handler.id])

    def key_of(self, task: Task, host: int, last: Key, flush: Key) -> Key:
        """The task's first key after `last`. A task has several if its role is used repeatedly."""
        later = [
            key
            for key, hosts in self.places.get(task.id, ())
            if key > last and (hosts is None or host in hosts)
        ]
        if later:
            return min(later)
        if task.is_handler and task.id in self.handler_ranks:
            return max(self.handler_key(flush, task), (*last, 0))
        return (*last, 0)

    def add_gate(self, key: Key, shared: bool) -> None:
        if key <= self.passed:
            return
        index = bisect.bisect_left(self.gates, key)
        if self.gates[index : index + 1] != [key]:
            self.gates.insert(index, key)
        if shared:
            self.shared.add(key)

    def share_all(self) -> None:
        for places in self.places.values():
            for key, _ in places:
                self.add_gate(key, shared=True)

    def next_gate(self) -> Key:
        return self.gates[0] if self.gates else (LAST,)

    def pass_gate(self) -> None:
        self.passed = self.gates.pop(0)
