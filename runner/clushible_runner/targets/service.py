"""Joins the fork servers to a batch: which host a task is for, and when its connection ends."""

from __future__ import annotations

from typing import Any, Callable, Collection, Mapping

from ansible import context

from ..executor.dispatch import Dispatcher
from ..seam import api, results
from ..seam.callbacks import meta_of, place_of, short_action
from ..wire.settings import Settings
from . import boots, hooks
from .nodes import Nodes
from .pool import Pool
from .room import Room, most_sessions
from .sharing import Sharing


class Targets:
    def __init__(
        self,
        dispatcher: Dispatcher,
        settings: Settings,
        files: Mapping[str, Collection[str]],
        is_alone: Callable[[], bool],
        remark: Callable[[str], None],
        check_lease: Callable[[], None],
    ) -> None:
        self.executor = dispatcher.executor
        self.directory = settings.directory
        size = most_sessions(dispatcher.forks, Room.here())
        self.pool = Pool(size, self.executor.running, self.directory)
        # One module needs just one login, and is no part of the state of hosts.
        self.is_playbook = not settings.order.inquiry["module"]
        locks = not context.CLIARGS["check"]  # a check takes none, here as on the controller
        self.nodes = Nodes(self.pool, settings, locks, self.is_playbook, remark, check_lease)
        self.sharing = Sharing(self.pool, files, is_alone)
        self.hooks = hooks.Hooks(self.nodes, self.sharing, self.explain)
        self.remark = remark
        self.reboots = boots.Reboots()
        self.after_reboot: list[Callable[[str], None]] = []
        self.explained: set[str] = set()
        self.unseen: set[str] = set()  # hosts whose task runs in a worker
        self.delegating: set[str] = set()  # hosts whose task runs somewhere else
        self.hooks.install()
        api.Strategy.execute_meta.wrap(self.meta)
        dispatcher.before_task.append(self.before_task)
        dispatcher.before_fork.append(self.before_fork)
        dispatcher.after_task.append(self.after_task)
        assert dispatcher.threaded
        dispatcher.threaded.is_served = self.is_served
        dispatcher.threaded.hang_up = self.pool.hang_up

    def explain(self, host: str, why: str) -> None:
        if why not in self.explained:
            self.explained.add(why)
            self.remark(f"{host}: no fork server, since {why}")

    def is_served(self, host: str, variables: Any) -> bool:
        return host not in self.hooks.unserved and self.hooks.is_wanted(variables)

    def before_task(self, host: Any, task: Any) -> None:
        hooks.host.set(host.name)
        hooks.place.set(place_of(task))
        if task.delegate_to:
            self.delegating.add(host.name)
        if task.run_once:
            self.pool.doubt_all()
        if short_action(task) in ("reboot", "wait_for_connection"):
            self.pool.release(host.name)
            self.hooks.unserved.discard(host.name)

    def before_fork(self) -> None:
        self.unseen.add(hooks.host.get())

    def after_task(self, host: str, result: Any) -> None:
        is_unseen = host in self.unseen or host in self.delegating
        if is_unseen:
            self.pool.doubt_boot(host)
        if host in self.executor.evicted:
            self.pool.hang_up(host)
        else:
            self.pool.end_task(host, may_have_changed=is_unseen)
        self.unseen.discard(host)
        self.delegating.discard(host)
        if not results.is_skipped(result):
            self.reboots.note_task(host, results.task_of(result))
        for address, boot in self.pool.boots_of(host):
            if self.reboots.is_unexpected(host, address, boot):
                for listener in self.after_reboot:
                    listener(host)

    def meta(self, original: Any, strategy: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
        if meta_of(task) == "reset_connection":
            hooks.host.set((kwargs.get("target_host") or args[2]).name)
        return original(strategy, task, *args, **kwargs)

    def end_host(self, host: str) -> None:
        if self.is_playbook:
            boots.write(self.directory, host, self.pool.boot_of(host))
        self.reboots.end_host(host)
        self.finish(host)

    def finish_all(self) -> None:
        for host in list(self.pool.targets):
            self.finish(host)

    def finish(self, host: str) -> None:
        """The host has nothing more to do, or not soon."""
        if host not in self.executor.running:
            has_master = self.nodes.makes_masters or host in self.hooks.logged_in
            self.pool.release(host, stops_master=has_master)
