"""Keeps one copy of each text in hosts' facts, since a cluster's nodes differ in few of them."""

from __future__ import annotations

from typing import Any, Iterable

MOST_TEXTS = 1 << 16  # the first hosts bring the common ones
LONGEST_TEXT = 256  # the table outlives facts that are replaced, or that a cache keeps on disk


class SharedText:
    def __init__(self, types: Iterable[type]) -> None:
        """Only exactly these types are shared: a subclass may carry tags or a position."""
        self.known: dict[type, dict[str, str]] = {kind: {} for kind in types}

    def share(self, value: Any) -> Any:
        """An equal value with the same types. Plain dictionaries and lists are copied."""
        kind = type(value)
        if (known := self.known.get(kind)) is not None:
            has_room = len(known) < MOST_TEXTS and len(value) <= LONGEST_TEXT
            return known.setdefault(value, value) if has_room else known.get(value, value)
        if kind is dict:
            return {self.share(key): self.share(item) for key, item in value.items()}
        return [*map(self.share, value)] if kind is list else value
