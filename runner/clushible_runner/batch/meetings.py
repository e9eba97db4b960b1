"""A batch's arrival at a meeting, and what it takes over from the other batches there."""

from __future__ import annotations

import collections
from typing import Any, Callable, Sequence

from ..coordination.status import SharedStatus
from ..executor.dispatch import Dispatcher
from ..seam import api
from ..wire.link import Link
from ..wire.messages import Arrival, Release, Turned
from .cleanup import Cleanup
from .effects import Effects
from .hosts import Hosts
from .hostvars import RemoteVariables


class Meetings:
    def __init__(
        self,
        link: Link,
        tqm: Any,
        hosts: Hosts,
        dispatcher: Dispatcher,
        effects: Effects,
        remote: RemoteVariables,
        cleanup: Cleanup,
    ) -> None:
        self.link = link
        self.tqm = tqm
        self.hosts = hosts
        self.dispatcher = dispatcher
        self.effects = effects
        self.remote = remote
        self.cleanup = cleanup
        self.status = SharedStatus()
        self.releases: collections.deque[Release] = collections.deque()
        self.mark: Sequence[int] = ()
        self.is_throttled = False
        self.turns: set[int] = set()
        self.before_run_once: list[Callable[[], None]] = []  # in whichever batch it runs
        dispatcher.before_task.append(self.await_turn)
        dispatcher.after_task.append(self.end_turn)

    def own_marked(self) -> list[list[str]]:
        lists = (
            api.TaskQueue.failed_hosts(self.tqm),
            api.TaskQueue.unreachable_hosts(self.tqm),
            api.Play.removed_hosts(api.Iterator.play(self.dispatcher.iterator)),
        )
        return [[name for name in names if name in self.hosts.own] for names in lists]

    def apply_status(self, changes: list[list[int]]) -> None:
        failed, unreachable, removed = (
            own + [name for name in self.hosts.names_of(heard) if name not in self.hosts.own]
            for own, heard in zip(self.own_marked(), self.status.apply(changes))
        )
        api.TaskQueue.failed_hosts.set(self.tqm, dict.fromkeys(failed, True))
        api.TaskQueue.unreachable_hosts.set(self.tqm, dict.fromkeys(unreachable, True))
        api.Play.removed_hosts(api.Iterator.play(self.dispatcher.iterator))[:] = removed

    def receive(self, release: Release) -> None:
        """On the listening thread, before any turn or question that follows the release."""
        self.turns.clear()
        self.mark = ()
        self.remote.parcels.age()
        self.releases.append(release)

    def meet(self, arrival: Arrival) -> Release:
        self.remote.words, self.is_throttled = None, False
        arrival.status = self.status.changes([*map(self.hosts.ids_of, self.own_marked())])
        arrival.effects = self.remote.parcels.offer(self.effects.take())
        self.link.send(arrival)
        self.dispatcher.wait_until(lambda: self.releases or self.dispatcher.halted)
        self.dispatcher.stop_if_halted()
        release = self.releases.popleft()
        self.remote.forget()
        self.effects.replay([self.remote.fetch_parcel(parcel) for parcel in release.effects])
        self.apply_status(release.status)
        for listener in self.before_run_once if release.last is not None else ():
            listener()
        return release

    def await_turn(self, host: Any, _: Any) -> None:
        if self.is_throttled:
            turn = self.hosts.ids[host.name]
            self.dispatcher.wait_until(
                lambda: turn in self.turns
                or self.dispatcher.halted
                or self.cleanup.must_withdraw(host.name)
            )

    def end_turn(self, host: str, _: Any) -> None:
        if self.hosts.ids[host] in self.turns:
            self.turns.remove(self.hosts.ids[host])
            self.link.send(Turned(self.hosts.ids[host]))
