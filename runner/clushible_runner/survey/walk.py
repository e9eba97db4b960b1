"""Every task that a play may run, given the tags."""

from __future__ import annotations

import contextlib
import dataclasses
from typing import Any, Iterator

from ..project.effects import INCLUDES
from ..project.project import Project
from ..seam.callbacks import place_of, short_action
from . import includes

MOST_INCLUDES = 2000


@dataclasses.dataclass
class Entry:
    play: Any
    task: Any
    within: tuple[str, ...]  # the places of the includes that lead to it
    is_handler: bool
    is_opaque: bool = False
    is_on_localhost: bool = False  # its play has no other host
    is_free: bool = False  # under a strategy that ignores `run_once`
    is_once: bool = False
    hosts: list[str] = dataclasses.field(default_factory=list)  # those that its play may have
    has_sure_hosts: bool = False  # and it has just these, in this order
    sets: set[str] = dataclasses.field(default_factory=set)  # variables
    trace: dict[str, str] = dataclasses.field(default_factory=dict)


class Walk:
    def __init__(self, project: Project, play: Any) -> None:
        self.project = project
        self.play = play
        self.variables = project.variables_of(play)
        self.budget = MOST_INCLUDES
        self.tags: set[str] = set()  # also those of the tasks that the run leaves out
        handlers = play.compile_roles_handlers() + play.handlers  # before includes add to them
        self.entries = [*self.walk(play.compile(), (), False), *self.walk(handlers, (), True)]

    def length(self) -> int:
        """About how many results a host gives, for the estimate of a playbook's first run."""
        actions = [short_action(e.task) for e in self.entries if not e.is_handler]
        return len(actions) - actions.count("meta") + (self.play.gather_facts is not False)

    def walk(self, blocks: list[Any], within: tuple[str, ...], handlers: bool) -> Iterator[Entry]:
        for block in blocks:
            self.tags.update(str(tag) for task in block.get_tasks() for tag in task.tags or ())
            with contextlib.suppress(Exception):  # a tag may name a loop's item
                block = block if handlers else block.filter_tagged_tasks(self.variables)
            for task in block.get_tasks():
                entry, place = Entry(self.play, task, within, handlers), place_of(task)
                yield entry
                if short_action(task) in INCLUDES and place not in within:
                    self.budget -= 1
                    known = len(self.play.handlers)
                    loaded = (
                        includes.load(task, self.play, self.project) if self.budget > 0 else None
                    )
                    entry.is_opaque = loaded is None or includes.is_guess(task)
                    yield from self.walk(loaded or [], (*within, place), handlers)
                    yield from self.walk(self.play.handlers[known:], (*within, place), True)
