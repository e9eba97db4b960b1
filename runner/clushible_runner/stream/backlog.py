"""Holds records on disk until their turn, and gives them in the order of one run."""

from __future__ import annotations

import array
import heapq
import os
from typing import IO, Iterator

from .records import LAST, Key, Record


class Backlog:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.size = 0
        self.slots: dict[Key, array.array[int]] = {}  # turn, position, offset and length of each
        self.keys: list[Key] = []  # a heap
        self.slow: set[Key] = set()
        self.mark: Key = ()

    def add(self, key: Key, turn: int, position: int, content: bytes) -> None:
        if key not in self.slots:
            self.slots[key] = array.array("q")
            heapq.heappush(self.keys, key)
        self.slots[key].extend((turn, position, self.size, len(content)))
        self.size += self.file.write(content)

    def read(self, key: Key, is_whole: bool) -> Iterator[Record]:
        numbers = iter(self.slots[key])
        kept = self.slots[key] = array.array("q")
        for turn, position, offset, length in sorted(zip(numbers, numbers, numbers, numbers)):
            if turn == LAST and not is_whole:
                kept.extend((turn, position, offset, length))
            else:
                yield Record(key, turn, position, os.pread(self.file.fileno(), length, offset))

    def due(self) -> Iterator[Record | None]:
        """All before the mark, each key ended by None; and of the mark's own task what has come."""
        self.file.flush()
        while self.keys and self.keys[0] < self.mark:
            key = heapq.heappop(self.keys)
            yield from self.read(key, is_whole=True)
            del self.slots[key]
            yield None
        if self.mark in self.slots and self.mark not in self.slow:
            yield from self.read(self.mark, is_whole=False)
