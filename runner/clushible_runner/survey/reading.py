"""What is done with a bystander: a host that is in the play, and that this pass does not work on.

`ties.py` finds it before the run, and `batch/bystanders.py` keeps to it.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
from dataclasses import field
from typing import Any

from ..events import detail
from ..events.text import plain
from ..seam.callbacks import place_of
from ..wire.messages import to_ranges


def key_of(task: Any) -> str:
    """Equal in every process. A line may hold several tasks, so its text counts too."""
    written = plain(task.get_ds())
    for arguments in written.values() if isinstance(written, dict) else ():
        if isinstance(arguments, dict):
            arguments.pop("apply", None)  # as loading an include does
    text = json.dumps([place_of(task), written], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclasses.dataclass
class Tie:
    """As `messages::Tie` of the controller."""

    where: str
    what: str
    hosts: list[str]
    need: str = "nothing"
    minds_down: bool = False
    minds_failed: bool = False
    is_once: bool = False
    takes_first: bool = False
    stops: str = "never"
    changes: bool = False
    delegates: list[str] = field(default_factory=list)
    yields_to_holds: bool = False

    def report(self, targets: list[str]) -> dict[str, Any]:
        ids = {name: number for number, name in enumerate(targets)}
        lists = {
            key: to_ranges((ids[name] for name in names if name in ids), keep_order=True)
            for key, names in (("hosts", self.hosts), ("delegates", self.delegates))
        }
        return {**vars(self), "where": detail.within_project(self.where), **lists}


@dataclasses.dataclass
class Wanted:
    """Tasks by their keys, and facts by their names without `ansible_`."""

    tasks: set[str] = field(default_factory=set)
    facts: set[str] = field(default_factory=set)
    all_facts: bool = False

    @property
    def gathers(self) -> bool:
        return self.all_facts or bool(self.facts)


@dataclasses.dataclass
class Reading:
    ties: list[Tie] = field(default_factory=list)
    of_all: Wanted = field(default_factory=Wanted)
    of_leaders: Wanted = field(default_factory=Wanted)  # what `run_once` tasks read of their host
    once: set[str] = field(default_factory=set)
    once_with_inputs: set[str] = field(default_factory=set)
    shared: Wanted = field(default_factory=Wanted)  # the facts that hosts read, and fetched files
    shared_names: set[str] = field(default_factory=set)
    spelled: set[str] = field(default_factory=set)  # the members that those reads name
    shares_groups: bool = False
    is_gathered: bool = False  # some play or task gathers facts
    minds_who_is_left: bool = False
    unknown: set[str] = field(default_factory=set)  # variables of tasks that bystanders pass over
