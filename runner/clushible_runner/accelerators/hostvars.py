"""Works out what is read through `hostvars` once, and not again for each host that reads it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from typing import Any, Callable, Iterator

from ansible import constants
from ansible.errors import AnsibleError

from ..seam import api, values
from .worker_cache import WorkerCache

MISSING = object()
READS_TOLD_AT_ONCE = 16


def has_template(value: Any) -> bool:
    """True if unsure. Text from a node is marked unsafe, and is never a template."""
    if isinstance(value, str):
        return not hasattr(value, "__UNSAFE__") and any(
            mark in value for mark in ("{{", "{%", "{#")
        )
    if isinstance(value, dict):
        return any(map(has_template, value.values()))
    if isinstance(value, list):
        return any(map(has_template, value))
    return not (value is None or isinstance(value, (int, float)))


def copied(value: Any) -> Any:
    """As templating would: each reader gets lists and dictionaries of its own."""
    if isinstance(value, dict):
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if isinstance(value, list) else value


class LazyVariables(Mapping):  # type: ignore[type-arg]
    """A host's variables before templating. `get_vars` runs only when a name is not cached."""

    def __init__(
        self, known: dict[str, Any], work_out: Callable[[], Any], on_miss: Callable[[str], None]
    ) -> None:
        self.known = known
        self.on_miss = on_miss
        self.work_out = work_out
        self.whole: Any = None

    def all(self) -> Any:
        if self.whole is None:
            self.whole = self.work_out()
        return self.whole

    def entry(self, name: str) -> Any:
        """The value, and whether it needs no templating."""
        if name not in self.known:
            self.on_miss(name)
            value = self.all().get(name, MISSING)
            self.known[name] = value, not values.HAS_TRUST and not has_template(value)
        return self.known[name]

    def __getitem__(self, name: str) -> Any:
        value = self.entry(name)[0] if self.whole is None else self.whole.get(name, MISSING)
        if value is MISSING:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self.all())

    def __len__(self) -> int:
        return len(self.all())

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> Any:
        return dict, (self.all(),)

    def copy(self) -> Any:
        return self.all().copy()


class HostVariables:
    def __init__(self, inventory: Any, manager: Any) -> None:
        self.inventory = inventory
        self.manager = manager
        self.pid = os.getpid()  # a template that changes a value runs in a worker
        self.task = ""  # the last that was submitted
        self.missed: list[tuple[str, str]] = []
        self.known: dict[str, dict[str, Any]] = {}

    def install(self, cache: WorkerCache, has_only_stock_vars: Callable[[], bool]) -> None:
        """With `jinja2_native`, an older release can store a host's variables to be read later."""
        if not values.HAS_TRUST and constants.DEFAULT_JINJA2_NATIVE:
            return
        self.is_safe = has_only_stock_vars  # another plugin may answer differently each time
        self.cache = cache
        cache.receivers["hostvars"] = self.read_ahead
        api.HostVars.raw_get.wrap(self.open_host)
        api.HostVarsVars.getitem.wrap(self.read)
        manager = api.Variables
        for entry in (
            manager.set_host_facts,
            manager.set_nonpersistent_facts,
            manager.set_host_variable,
            manager.clear_facts,
        ):
            entry.wrap(self.change_host)
        for entry in (
            api.Inventory.add_dynamic_host,
            api.Inventory.add_dynamic_group,
            api.Inventory.clear_pattern_cache,
            api.DataLoader.set_basedir,
            api.TaskQueue.run,
        ):
            entry.wrap(self.change_all)

    def forget(self, host: str) -> None:
        self.known.pop(host, None)

    def change_host(self, original: Any, manager: Any, host: str, *args: Any) -> Any:
        self.forget(host)
        return original(manager, host, *args)

    def change_all(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        self.known = {}
        return original(*args, **kwargs)

    def open_host(self, original: Any, hostvars: Any, host_name: Any) -> Any:
        if not (
            isinstance(host_name, str) and host_name in self.inventory.hosts and self.is_safe()
        ):
            return original(hostvars, host_name)
        host = "".join(host_name)  # a plain string
        return LazyVariables(
            self.known.setdefault(host, {}),
            lambda: original(hostvars, host_name),
            lambda name: self.note_miss(host, "".join(name)),
        )

    def begin_task(self, _: Any, task: Any) -> None:
        self.task, self.missed = api.Task.uuid(task), []

    def note_miss(self, host: str, name: str) -> None:
        """A worker's cache dies with it, so it asks its batch to cache these for later workers."""
        self.missed.append((host, name))
        if len(self.missed) >= READS_TOLD_AT_ONCE:
            self.cache.send("hostvars", self.task, self.missed)
            self.missed = []

    def read_ahead(self, task: str, reads: list[tuple[str, str]]) -> None:
        """Only while that task runs: a later task may not be allowed to read the same values."""
        for host, name in reads if task == self.task else ():
            if name not in self.known.get(host, ()):
                with contextlib.suppress(AnsibleError):
                    api.HostVarsVars.contains(api.Variables.hostvars(self.manager)[host], name)

    def read(self, original: Any, variables: Any, name: Any) -> Any:
        raw = api.HostVarsVars.vars(variables)
        if isinstance(raw, LazyVariables) and isinstance(name, str):
            value, is_final = raw.entry(name)
            if is_final:
                return copied(value) if os.getpid() != self.pid else value
            if values.HAS_TRUST and value is not MISSING and has_template(value):
                # From 2.19, a template is rendered only with a real dict of variables.
                getattr(variables, api.HostVarsVars.templar.name).available_variables = raw.all()
        return original(variables, name)
