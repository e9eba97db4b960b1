"""A `run_once` task runs once in a run, however many passes that has. Later ones get its result."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import dataclasses
import os
from typing import Any

from ansible.plugins.loader import action_loader

from ..localhost.home import Home
from ..project.effects import LOCAL_NAMES, Kind, kind_of, runs_locally
from ..project.project import Project
from ..seam import api, values
from ..seam.callbacks import short_action
from ..seam.steps import around
from ..wire.link import request
from ..wire.messages import ASKED_ONCE, Request
from .bystanders import Bystanders, is_implicit_gathering
from .progress import Progress

LARGEST_RESULT = 256 << 10  # a larger one is got again


@dataclasses.dataclass
class Memory:
    """What each call of one task's action has given. Of a local action, what it was given."""

    key: str
    is_local: bool
    works_here: bool  # on the runner's files
    is_bystander: bool
    earlier: list[Any] | None
    calls: list[Any] = dataclasses.field(default_factory=list)
    is_in_call: bool = False


current: contextvars.ContextVar[Memory | None] = contextvars.ContextVar("once", default=None)


def must_redo(_: Project, action: str, state: str, path: str) -> bool:
    """On the home runner, where an earlier pass may have removed its local files.

    A temporary one is made again, and keeps its name.
    """
    if action == "tempfile" and path and not os.path.lexists(path):
        if state == "directory":
            os.mkdir(path, 0o700)
        else:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    if action == "tempfile" or not path:
        return False
    is_missing = not os.path.lexists(path)
    return action == "file" or is_missing or (os.path.isfile(path) and not os.path.getsize(path))


class Once:
    def __init__(
        self, bystanders: Bystanders, progress: Progress, home: Home, remembers: bool
    ) -> None:
        self.home = home
        self.bystanders = bystanders
        self.project = bystanders.project
        self.progress = progress
        self.remembers = remembers
        self.counts: collections.Counter[str] = collections.Counter()

    def install(self) -> None:
        self.bystanders.dispatcher.before_task.append(self.before_task)
        if self.remembers:
            api.TaskExecutor.run.wrap(self.run_task)
            api.PluginLoader.get.wrap(self.load_action, action_loader)

    def is_input(self, host: str, task: Any) -> bool:
        """A look at the node by which a `run_once` task decides what to do."""
        bystanders, reading = self.bystanders, self.bystanders.reading
        is_wanted = host in bystanders.leaders and bystanders.key(task) in reading.of_leaders.tasks
        return is_wanted and kind_of(task) is Kind.LOOK

    def before_task(self, host: Any, task: Any) -> None:
        bystanders, memory = self.bystanders, None
        is_once = not is_implicit_gathering(task) and bystanders.is_once(host.name, task)
        if self.remembers and (is_once or self.is_input(host.name, task)):
            memory = self.recall(host.name, task)
        current.set(memory)
        if is_once and task.notify and not (memory and memory.earlier):
            bystanders.has_acted.add(host.name)

    def recall(self, host: str, task: Any) -> Memory:
        place = f"{self.progress.play_number}/{host}/{self.bystanders.key(task)}"
        self.counts[place] += 1
        key, is_bystander = (
            f"{ASKED_ONCE}{place}/{self.counts[place]}",
            host in self.bystanders.names,
        )
        earlier = None
        if parcel := request(self.project.directory, Request("recall", key)):
            was_bystander, calls = values.unpack(parcel, self.project.loader)
            # A host that is tried again may have lost what the task made there.
            earlier = calls if is_bystander or was_bystander or task.delegate_to else None
        works_here = runs_locally(task, host in LOCAL_NAMES)
        return Memory(key, kind_of(task) is Kind.LOCAL, works_here, is_bystander, earlier)

    def run_task(self, original: Any, executor: Any) -> Any:
        memory = current.get()
        if not memory:
            return original(executor)
        memory.calls, memory.is_in_call = [], False
        result = original(executor)
        if memory.earlier is None and memory.calls and None not in memory.calls:
            parcel = values.pack((memory.is_bystander, memory.calls))
            if len(parcel) <= LARGEST_RESULT:
                request(self.project.directory, Request("agree", memory.key, parcel))
        return result

    def load_action(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        action = original(*args, **kwargs)
        if action and current.get() and not kwargs.get("class_only"):
            around(action, "run", lambda run, *a, **k: self.run_action(run, action, *a, **k))
        return action

    def must_redo(self, task: Any, earlier: dict[str, Any]) -> bool:
        path = self.home.there(str(earlier.get("dest") or earlier.get("path") or ""))
        return self.home.call(must_redo, short_action(task), str(task.args.get("state")), path)

    def run_action(self, original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
        memory, loader = current.get(), self.project.loader
        if not memory or memory.is_in_call:  # an action may run another
            return original(*args, **kwargs)
        task, number = api.Action.task(action), len(memory.calls)
        memory.calls.append(None)
        if memory.earlier and number < len(memory.earlier):
            earlier = values.unpack(memory.earlier[number], loader)
            if memory.is_local:
                task.args = earlier
            elif not (memory.works_here and self.must_redo(task, earlier)):
                return earlier
        given, memory.is_in_call = dict(task.args), True
        try:
            result = original(*args, **kwargs)
        finally:
            memory.is_in_call = False
        with contextlib.suppress(Exception):  # what cannot be kept is got again
            if not result.get("unreachable"):
                memory.calls[number] = values.pack(given if memory.is_local else result)
        return result
