"""One task that all batches run together: meet, run it, meet again, apply the failure limits."""

from __future__ import annotations

from typing import Mapping

from ..wire.messages import Arrival, Release, Tally
from .actions import Evaluate, Fail, FailFatally, GetStatus, Hosts, Intent, Meet, Open, Ran, Script
from .actions import Confirm, Status, Withhold
from .positions import FIRST, Key


class SharedStep:
    """Call its methods from top to bottom. `order` gives each host's position in the round."""

    def __init__(self, number: int, order: Mapping[int, int], own: Hosts) -> None:
        self.number = number
        self.order = order
        self.own = own
        self.key: Key = ()
        self.release = Release([])
        self.advancing: Hosts = ()  # this batch's hosts that move past this task
        self.present: Hosts = ()  # of those, the ones that do not skip it with its role
        self.reachable: Hosts = ()  # this batch's hosts that were reachable when the step began

    def arrive(self, key: Key, hosts: Hosts) -> Script[None]:
        """Sets `key` to the lowest of all batches, which may be in a file that another included."""
        intent: Intent = (yield Evaluate(hosts)) if hosts else Intent(())
        self.release = yield Meet(
            Arrival(
                [self.number, *key],
                count=len(intent.hosts),
                once=None if intent.once is None else self.order[intent.once],
                fatal=intent.fatal,
                throttle=intent.throttle,
                queue=[[self.order[host], host] for host in intent.hosts if intent.throttle],
                reads=intent.reads,
                limit=intent.limit,
            )
        )
        self.key = tuple(self.release.key[1:])
        self.advancing = (yield Confirm(hosts)) if hosts and self.key == key else ()
        advancing = set(self.advancing)
        self.present = [host for host in intent.hosts if host in advancing]
        if self.present and not self.release.count:
            yield Withhold(self.present)
        status: Status = yield GetStatus()
        self.reachable = [host for host in self.own if host not in status.unreachable]

    def runs_on(self, host: int) -> bool:
        """Ansible goes through the hosts in order, and stops after the first with run_once."""
        return self.release.last is None or self.order[host] <= self.release.last

    def open(self) -> Script[Hosts]:
        chosen = list(filter(self.runs_on, self.present))
        if self.present:
            is_once = self.release.last is not None
            yield Open(chosen, self.present[len(chosen) :], is_once, self.release.throttled)
        return chosen

    def close(self, ran: Ran, flushes: bool) -> Script[Release]:
        sequences: dict[str, int] = {}  # of files, each with the first host that has it
        hosts = {host for file in ran.loaded for host in file.hosts}
        for host in sorted(hosts, key=self.order.__getitem__):
            own = " ".join(file.signature for file in ran.loaded if host in file.hosts)
            sequences.setdefault(own, self.order[host])
        files = [(position, sequence) for sequence, position in sequences.items()]
        after: Release = yield Meet(
            Arrival(
                [self.number, *self.key, FIRST],
                ends_step=True,
                count=ran.results,
                troubled=bool(ran.failed) or ran.is_unreachable,
                files=files,
                flushes=flushes and bool(self.present),
            )
        )
        if self.present and self.release.last is not None and not after.count:
            yield Withhold(self.present)
        return after

    def apply_failure_limits(
        self, ran: Ran, after: Release, percentage: float | None, size: int, is_broken: bool
    ) -> Script[Release | None]:
        """The controller's verdict on any_errors_fatal and max_fail_percentage, if one applies."""
        percentage = percentage if after.count else None
        status: Status = yield GetStatus()
        if not (after.fatal or is_broken or (percentage is not None and status.failed)):
            return None
        if after.fatal:
            is_broken = (yield FailFatally(self.reachable, ran.failed)) or is_broken
            status = yield GetStatus()
        counted = status.failed.intersection(self.own)
        others = [host for host in self.reachable if host not in ran.failed]
        failed_if_exceeded = len(counted.union(others))
        tally = Tally(
            len(counted), failed_if_exceeded, len(self.reachable), is_broken, size, percentage
        )
        verdict: Release = yield Meet(Arrival([self.number, *self.key, FIRST, 0], tally=tally))
        if verdict.exceeded:
            yield Fail(others)
        return verdict
