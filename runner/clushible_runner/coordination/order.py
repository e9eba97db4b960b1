"""When a host must wait for all the others, so that nobody can tell that hosts overtake each other.

A host waits before and after a task that singles hosts out, or whose files it may share. It also
waits before a task that can see beyond its node, if it has changed or a task has named other hosts
since it last waited; and then again after that task, so that it undoes nothing that the others
still look at.
"""

from __future__ import annotations

import enum


class Traits(enum.IntFlag):
    NONE = 0
    REACHES = 1  # a node or a file, so that others might notice when it runs
    SEES = 2  # beyond its own node
    SINGLES = 4  # it has effects on some hosts only, or on another host than its own
    NAMES = 8  # other hosts
    STIRS = 16  # it names other hosts, or may have started something on some only
    UNKNOWN = REACHES | SEES | SINGLES


# Arithmetic on an enum is slow, and this runs for each task of each host.
REACHES, SEES, SINGLES, NAMES, STIRS = (
    int(Traits[name]) for name in ("REACHES", "SEES", "SINGLES", "NAMES", "STIRS")
)


class HostOrder:
    __slots__ = ("changes", "is_stirred", "owes")

    def __init__(self, changes: int) -> None:
        self.changes = changes  # Ansible's count of the host's changed tasks
        self.is_stirred = self.owes = False

    def note(self, changes: int) -> None:
        self.is_stirred |= changes > self.changes
        self.changes = changes

    def watches(self, traits: int) -> bool:
        return bool(traits & SEES and (self.is_stirred or traits & NAMES))

    def must_wait(self, traits: int) -> bool:
        return bool(traits & REACHES and (self.owes or traits & SINGLES)) or self.watches(traits)

    def pass_task(self, traits: int) -> None:
        if self.must_wait(traits):
            self.owes, self.is_stirred = self.watches(traits), False
        self.owes |= bool(traits & SINGLES)
        self.is_stirred |= bool(traits & STIRS)
