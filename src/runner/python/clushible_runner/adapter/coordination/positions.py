"""Where each task stands in the order of one linear run, as a key that every batch agrees on.

A task of the play is (index,). One that an include loaded is the include's key, the file's rank
and its index there. A handler is the flush's key and its rank among the handlers. Keys compare as
tuples. A gate at a key holds every host whose next task is at that key or beyond.
"""

from __future__ import annotations

import bisect
import dataclasses
from typing import Any, Tuple

from ansible.playbook.handler import Handler

Key = Tuple[int, ...]
FIRST, LAST = -1, 1 << 30


@dataclasses.dataclass(frozen=True)
class Place:
    key: Key
    task: Any
    hosts: frozenset[str] | None  # None: any host


class Positions:
    def __init__(self) -> None:
        self.places: dict[str, list[Place]] = {}
        self.handler_ranks: dict[str, Key] = {}
        self.gates: list[Key] = []
        self.shared: set[Key] = set()  # the gates at which all batches meet
        self.passed: Key = ()

    def add(self, prefix: Key, tasks: list[Any], hosts: frozenset[str] | None) -> list[Place]:
        added = [Place((*prefix, index), task, hosts) for index, task in enumerate(tasks)]
        for place in added:
            self.places.setdefault(place.task._uuid, []).append(place)
        return added

    def rank_handlers(self, origin: Key, handlers: list[Any]) -> None:
        new = [handler for handler in handlers if handler._uuid not in self.handler_ranks]
        for index, handler in enumerate(new):
            self.handler_ranks[handler._uuid] = (*origin, FIRST, index)

    def handler_key(self, flush: Key, handler: Any) -> Key:
        return (*flush, 0, *self.handler_ranks[handler._uuid])

    def key_of(self, task: Any, host: str, last: Key, flush: Key) -> Key:
        """Of the task that `host` runs after `last`; a role can put one task in several places."""
        later = [
            place.key
            for place in self.places.get(task._uuid, ())
            if place.key > last and (place.hosts is None or host in place.hosts)
        ]
        if later:
            return min(later)
        if isinstance(task, Handler) and task._uuid in self.handler_ranks:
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

    def next_gate(self) -> Key:
        return self.gates[0] if self.gates else (LAST,)

    def pass_gate(self) -> None:
        self.passed = self.gates.pop(0)
