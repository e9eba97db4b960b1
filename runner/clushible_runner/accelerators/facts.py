"""Turns a host's facts into variables once. Ansible copies and marks them all at every task."""

from __future__ import annotations

import collections
import functools
import types
from typing import Any, Callable

from ..seam import api
from .shared_text import SharedText

MOST_HOSTS = 512
MARKS_VARS = api.RELEASE >= (2, 20)


class Facts:
    """Conversions are cached by the `id` of their input, until the host gets new facts."""

    def __init__(self, words_of: Callable[[Any], set[str]]) -> None:
        self.words_of = words_of
        self.readers: dict[str, bool] = {}  # whether a task can read `vars`
        self.is_read = True
        self.hosts: collections.OrderedDict[str, dict[Any, Any]] = collections.OrderedDict()
        self.known: dict[Any, Any] | None = None  # of the host whose variables are being made
        unsafe = () if api.RELEASE >= (2, 19) else (type(api.variables.wrap_var.value("")),)
        self.text = SharedText((str, *unsafe))

    def install(self) -> None:
        api.Variables.get_vars.wrap(self.get_variables)
        api.Variables.set_host_facts.wrap(self.store)
        api.Variables.clear_facts.wrap(self.forget)
        mark = (
            api.variables.deprecate_top_level_fact
            if api.RELEASE >= (2, 19)
            else api.variables.wrap_var
        )
        for entry in (api.variables.namespace_facts, api.variables.clean_facts, mark):
            entry.wrap(self.convert)
        if MARKS_VARS:
            tag = api.variables.DEPRECATE_VARS.value.tag
            stand_in = types.SimpleNamespace(tag=functools.partial(self.mark, tag))
            api.variables.DEPRECATE_VARS.replace(stand_in)

    def store(self, original: Any, manager: Any, host: str, facts: Any) -> Any:
        return self.forget(original, manager, host, self.text.share(facts))

    def forget(self, original: Any, manager: Any, host: str, *args: Any) -> Any:
        self.hosts.pop(host, None)
        return original(manager, host, *args)

    def reads_vars(self, task: Any) -> bool:
        if api.Task.uuid(task) not in self.readers:
            self.readers[api.Task.uuid(task)] = "vars" in self.words_of(task)
        return self.readers[api.Task.uuid(task)]

    def get_variables(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Caches only for tasks: through `hostvars`, one template may read thousands of hosts."""
        before, self.known = (self.known, self.is_read), None
        if MARKS_VARS:
            self.is_read = not kwargs.get("task") or self.reads_vars(kwargs["task"])
        if kwargs.get("host") and kwargs.get("task"):
            name = kwargs["host"].name
            self.known = self.hosts[name] = self.hosts.pop(name, {})
            if len(self.hosts) > MOST_HOSTS:
                self.hosts.popitem(last=False)
        try:
            return original(*args, **kwargs)
        finally:
            self.known, self.is_read = before

    def mark(self, original: Any, value: Any) -> Any:
        """At each task, every variable is copied into `vars` with a mark that makes it warn."""
        return original(value) if self.is_read or (type(value) is dict and not value) else value

    def convert(self, original: Any, value: Any) -> Any:
        if self.known is None or (isinstance(value, dict) and len(value) < 2):
            return original(value)
        key = original, id(value)
        if key not in self.known:
            if len(self.known) > 4096:  # a fact cache that makes a new dictionary each time
                self.known.clear()
            self.known[key] = value, original(value)
        return self.known[key][1]
