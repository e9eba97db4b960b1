"""Works out how each host ended from callback events alone. In doubt, it did not finish."""

from __future__ import annotations

import collections
from typing import Container, Iterable

from ..wire.messages import Done
from .callback_messages import RoundBegan

# Ansible's recap counters, in the order of `Done.counters`, and those that each outcome adds to.
OK, CHANGED, UNREACHABLE, FAILED, SKIPPED, RESCUED, IGNORED = range(7)
INCREMENTS = {
    "ok": (OK,),
    "changed": (OK, CHANGED),
    "unreachable": (UNREACHABLE,),
    "failed": (FAILED,),
    "timed_out": (FAILED,),
    "skipped": (SKIPPED,),
    "rescued": (RESCUED,),
    "ignored": (OK, IGNORED),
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
        self.ended_early = False
        self.reached_recap = False

    def begin_round(self, began: RoundBegan) -> None:
        self.round, self.is_last_play = set(), began.is_last_play
        self.add_to_round(began.hosts)

    def add_to_round(self, hosts: Iterable[int]) -> None:
        for host in hosts:
            self.round.add(host)
            self.matched.add(host)
            if self.is_last_play:
                self.in_last_play.add(host)

    def start(self, host: int) -> None:
        self.add_to_round([host])
        self.running.add(host)

    def finish(self, host: int, outcome: str) -> None:
        self.running.discard(host)
        for index in INCREMENTS[outcome]:
            self.counters[host][index] += 1
        if outcome == "timed_out":
            self.timed_out.add(host)

    def endings(self, hosts: Iterable[int], to_retry: Container[int]) -> Iterable[Done]:
        """`to_retry` is Ansible's .retry file: no event names the hosts that a fatal error ends."""
        # Ansible ends the playbook when all hosts of a round fail, and sends no event for that.
        all_failed = bool(self.round) and all(host in to_retry for host in self.round)
        for host in hosts:
            counters, ending, reason = self.counters[host], "finished", ""
            if host in self.timed_out:
                ending, counters[FAILED] = "timed_out", 0
            elif host in self.running and not self.reached_recap:
                ending, reason = "lost", "ansible-playbook ended during its task"
            elif not self.reached_recap or (host in to_retry and not counters[RESCUED]):
                ending = "stopped"
            elif self.ended_early or all_failed:
                has_ended = host in self.in_last_play and host not in self.round
                ending = "finished" if has_ended else "stopped"
            elif host not in self.matched:
                ending = "unmatched"
            yield Done(host, ending, reason, counters)
