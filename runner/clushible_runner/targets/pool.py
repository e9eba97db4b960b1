"""A batch's sessions. Each belongs to one host, whose tasks come one at a time."""

from __future__ import annotations

import dataclasses
import os
import re
import threading
import time
from typing import Any, Container

from .session import Session

# As Ansible's default ControlPersist, after which a task gets a new login.
IDLE_SECONDS = 60


@dataclasses.dataclass
class Target:
    session: Session
    way: Any  # the connection options that it was opened with
    interpreter: str
    is_delegate: bool
    last_task: str = ""
    may_have_changed: bool = True  # so that the login scripts should be probed
    doubted_at: int = 0  # the session's answers when a task last ran that could reboot it unseen
    direct: set[Any] = dataclasses.field(default_factory=set)  # become settings that need no helper


def persists_for(ssh: list[bytes]) -> float:
    """How long the site lets an unused control master live, as far as its arguments say."""
    found = re.search(rb"(?i)ControlPersist[= ](\d+)s?\b", b" ".join(ssh))
    return int(found[1]) or float("inf") if found else float("inf")


class Pool:
    def __init__(self, size: int, busy: Container[str], has_one_task: bool) -> None:
        self.size = size
        self.has_one_task = has_one_task  # as under -m, so nothing is prepared for a later one
        self.busy = busy
        self.targets: dict[str, list[Target]] = {}
        self.lock = threading.RLock()
        self.salt = os.urandom(16)  # for helper keys, which are hashes that cover passwords
        os.register_at_fork(after_in_child=lambda: setattr(self, "lock", threading.RLock()))

    def find(self, host: str, way: Any) -> Target | None:
        with self.lock:
            for target in list(self.targets.get(host, ())):
                if not target.session.is_open():
                    self.drop(host, target)
                elif target.way == way:
                    return target
        return None

    def add(self, host: str, target: Target) -> None:
        with self.lock:
            idle = [(name, other) for name, other in self.all() if name not in self.busy]
            if idle and len(self.all()) >= self.size:
                self.drop(*min(idle, key=lambda pair: pair[1].session.last_used))
            self.targets.setdefault(host, []).append(target)

    def all(self) -> list[tuple[str, Target]]:
        return [(host, target) for host, own in self.targets.items() for target in own]

    def drop(self, host: str, target: Target, master: str = "") -> None:
        with self.lock:
            self.targets[host].remove(target)
            if not self.targets[host]:
                del self.targets[host]
        target.session.close()
        if master and not target.is_delegate and persists_for(target.session.ssh) < float("inf"):
            target.session.tell_master(master)

    def release(self, host: str, master: str = "") -> None:
        with self.lock:
            for target in list(self.targets.get(host, ())):
                self.drop(host, target, master)

    def hang_up(self, host: str) -> None:
        """Disconnects a host's sessions, even while a task is using them."""
        with self.lock:
            for target in self.targets.get(host, ()):
                target.session.hang_up()

    def end_task(self, host: str, may_have_changed: bool) -> None:
        """A delegate is shared by many hosts, and sshd allows few sessions on one connection."""
        with self.lock:
            for target in list(self.targets.get(host, ())):
                target.may_have_changed |= may_have_changed
                target.session.last_used = time.monotonic()
                if target.is_delegate:
                    self.drop(host, target)

    def doubt_boot(self, host: str) -> None:
        with self.lock:
            for target in self.targets.get(host, ()):
                target.doubted_at = target.session.answers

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
                    limit = persists_for(target.session.ssh)
                    if idle >= min(limit, IDLE_SECONDS):
                        self.drop(host, target, "stop" if idle >= limit else "")
