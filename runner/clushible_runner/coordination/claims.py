"""A batch claims hosts from the controller, and starts only those that it is granted.

It has at most one unanswered claim.
"""

from __future__ import annotations

from ..wire.messages import Claim, to_ranges
from .actions import Ask, Collect, Hosts, News, Script, Wait


class Claims:
    def __init__(self, number: int, hosts: Hosts) -> None:
        self.number = number
        self.unsent: Hosts | None = hosts  # the round's hosts; only the first claim lists them
        self.is_open = False
        self.has_all = False

    def ask(self, count: int, closing: bool) -> Script[None]:
        if not self.is_open and not self.has_all:
            hosts = None if self.unsent is None else to_ranges(self.unsent, keep_order=True)
            self.is_open, self.unsent = True, None
            yield Ask(Claim(self.number, count, closing, hosts))

    def collect(self) -> Script[News]:
        news: News = yield Collect()
        if news.is_answered:
            self.is_open, self.has_all = False, news.is_last
        return news


def claim_all(number: int, hosts: Hosts) -> Script[None]:
    """For `free` and `host_pinned`, which need all of the batch's hosts before they start."""
    claims = Claims(number, hosts)
    while not claims.has_all:
        yield from claims.ask(len(hosts), closing=True)
        yield Wait(or_free_fork=False)
        yield from claims.collect()
