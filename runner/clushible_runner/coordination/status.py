"""Keeps Ansible's lists of failed, unreachable and removed hosts the same in every batch."""

from __future__ import annotations

from typing import Iterable, Sequence

# A host's status is a bit mask, with one bit for each list.
FAILED, UNREACHABLE, REMOVED = BITS = 1, 2, 4


class SharedStatus:
    def __init__(self) -> None:
        self.sent: dict[int, int] = {}  # the masks of this batch's hosts, as last sent
        self.received: dict[int, int] = {}  # the masks from all batches

    def changes(self, lists: Sequence[Iterable[int]]) -> list[list[int]]:
        """[host, mask] for each change since the last call. `lists` has our hosts in each list."""
        masks: dict[int, int] = {}
        for bit, hosts in zip(BITS, lists):
            for host in hosts:
                masks[host] = masks.get(host, 0) | bit
        before, self.sent = self.sent, masks
        changed = [host for host in {**before, **masks} if before.get(host) != masks.get(host)]
        return [[host, masks.get(host, 0)] for host in changed]

    def apply(self, changes: list[list[int]]) -> list[list[int]]:
        """Takes in all batches' changes, and returns the three lists over all hosts."""
        self.received.update((host, mask) for host, mask in changes)
        return [[host for host, mask in self.received.items() if mask & bit] for bit in BITS]
