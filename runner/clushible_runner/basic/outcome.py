"""How each host of a plain ansible-playbook ended, from events alone. In doubt it was stopped."""

from __future__ import annotations

import collections
from typing import Container, Iterable

from ..wire.messages import Done
from .notes import RoundBegan

# Which of Ansible's counters an outcome raises, in the order of `Done.counters`.
RAISES = {
    "ok": (0,),
    "changed": (0, 1),
    "unreachable": (2,),
    "failed": (3,),
    "timed_out": (3,),
    "skipped": (4,),
    "rescued": (5,),
    "ignored": (0, 6),
}


class Outcome:
    def __init__(self) -> None:
        self.counters: dict[int, list[int]] = collections.defaultdict(lambda: [0] * 7)
        self.matched: set[int] = set()
        self.round: set[int] = set()
        self.in_last_play: set[int] = set()
        self.is_last_play = False
        self.running: set[int] = set()
        self.timed_out: set[int] = set()
        self.broke_off = False
        self.is_complete = False  # Ansible came to its recap

    def begin_round(self, began: RoundBegan) -> None:
        self.round, self.is_last_play = set(), began.is_last_play
        self.take_part(began.hosts)

    def take_part(self, hosts: Iterable[int]) -> None:
        for host in hosts:
            self.round.add(host)
            self.matched.add(host)
            if self.is_last_play:
                self.in_last_play.add(host)

    def start(self, host: int) -> None:
        self.take_part([host])
        self.running.add(host)

    def finish(self, host: int, outcome: str) -> None:
        self.running.discard(host)
        for index in RAISES[outcome]:
            self.counters[host][index] += 1
        if outcome == "timed_out":
            self.timed_out.add(host)

    def endings(self, hosts: Iterable[int], to_retry: Container[int]) -> Iterable[Done]:
        """`to_retry` is Ansible's own list, the only sign of a host that failed with another."""
        # The playbook ends where all hosts of a round fail, and no event says so.
        all_failed = bool(self.round) and all(host in to_retry for host in self.round)
        for host in hosts:
            counters, ending, reason = self.counters[host], "finished", ""
            if host in self.timed_out:
                ending, counters[3] = "timed_out", 0
            elif host in self.running and not self.is_complete:
                ending, reason = "lost", "ansible-playbook ended during its task"
            elif not self.is_complete or (host in to_retry and not counters[5]):
                ending = "stopped"
            elif self.broke_off or all_failed:
                has_ended = host in self.in_last_play and host not in self.round
                ending = "finished" if has_ended else "stopped"
            elif host not in self.matched:
                ending = "unmatched"
            yield Done(host, ending, reason, counters)
