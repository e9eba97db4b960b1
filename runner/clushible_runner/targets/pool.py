"""A batch's sessions. Each belongs to one host, whose tasks come one at a time."""

from __future__ import annotations

import dataclasses
import os
import threading
import time
from typing import Any, Container

from . import masters
from .login import Way
from .session import Session

# As Ansible's default ControlPersist, after which a task gets a new login.
IDLE_SECONDS = 60


@dataclasses.dataclass
class Target:
    session: Session
    way: Way  # the connection options that it was opened with
    interpreter: str
    is_delegate: bool
    changes: int = 0  # counts the tasks that may have changed the node without its server
    has_guest: bool = False  # a server of a user who is neither root nor the one that logged in
    doubted_at: int = 0  # the session's answers when a task last ran that could reboot it unseen
    direct: set[Any] = dataclasses.field(default_factory=set)  # become settings that need no helper
    wrappers: set[str] = dataclasses.field(default_factory=set)  # interpreters that are no Python
    private: dict[str, bool] = dataclasses.field(default_factory=dict)  # as in sharing.py

    def doubt(self) -> None:
        self.changes += 1
        self.private = {}


class Pool:
    def __init__(self, size: int, busy: Container[str], directory: str) -> None:
        self.size = size
        self.busy = busy
        self.directory = directory
        self.targets: dict[str, list[Target]] = {}
        self.lock = threading.RLock()
        os.register_at_fork(after_in_child=lambda: setattr(self, "lock", threading.RLock()))

    def find(self, host: str, way: Way) -> Target | None:
        """Another login to that address ends, since this one may be there to remove its user."""
        with self.lock:
            for target in list(self.targets.get(host, ())):
                is_replaced = target.way.address == way.address and target.way != way
                if is_replaced or not target.session.is_open():
                    self.drop(host, target)
            return next((t for t in self.targets.get(host, ()) if t.way == way), None)

    def add(self, host: str, target: Target) -> None:
        with self.lock:
            idle = [(name, other) for name, other in self.all() if name not in self.busy]
            if idle and len(self.all()) >= self.size:
                self.drop(*min(idle, key=lambda pair: pair[1].session.last_used))
            self.targets.setdefault(host, []).append(target)

    def all(self) -> list[tuple[str, Target]]:
        return [(host, target) for host, own in self.targets.items() for target in own]

    def drop(self, host: str, target: Target, stops_master: bool = False) -> None:
        with self.lock:
            self.targets[host].remove(target)
            if not self.targets[host]:
                del self.targets[host]
        target.session.close()
        if stops_master and not target.is_delegate:
            masters.stop(self.directory, host, target.session)

    def release(self, host: str, stops_master: bool = False) -> None:
        with self.lock:
            for target in list(self.targets.get(host, ())):
                self.drop(host, target, stops_master)

    def hang_up(self, host: str) -> None:
        """Disconnects a host's sessions, even while a task is using them."""
        with self.lock:
            for target in self.targets.get(host, ()):
                target.session.hang_up()

    def end_task(self, host: str, may_have_changed: bool) -> None:
        """A delegate is shared by many hosts, and sshd allows few sessions on one connection."""
        with self.lock:
            for target in list(self.targets.get(host, ())):
                if may_have_changed:
                    target.doubt()
                target.session.last_used = time.monotonic()
                if target.is_delegate:
                    self.drop(host, target)

    def doubt_all(self) -> None:
        """After work on other hosts, which may be where the nodes look up groups or sudo rules."""
        with self.lock:
            for _, target in self.all():
                target.doubt()

    def doubt_boot(self, host: str) -> None:
        with self.lock:
            for target in self.targets.get(host, ()):
                target.doubted_at = target.session.answers

    def boots_of(self, host: str) -> list[tuple[Any, str]]:
        """Each address of the host that has a server, and the boot at which that started."""
        with self.lock:
            return [(t.way.address, t.session.boot) for t in self.targets.get(host, ())]

    def boot_of(self, host: str) -> str:
        """Empty unless a server there has answered since anything else was done for the host."""
        with self.lock:
            for target in self.targets.get(host, ()):
                if target.session.answers > target.doubted_at and target.session.is_open():
                    return target.session.boot
        return ""

    def close_idle(self) -> None:
        """A session keeps its master alive, which the site's ControlPersist would have ended."""
        with self.lock:
            for host, target in self.all():
                idle = time.monotonic() - target.session.last_used
                if host not in self.busy and idle > 1:
                    limit = masters.persists_for(target.session.ssh)
                    if idle >= min(limit, IDLE_SECONDS):
                        self.drop(host, target, stops_master=idle >= limit)
