"""Lets lookups and plugins read the home runner's environment variables."""

from __future__ import annotations

import contextvars
import os
from typing import Any, Callable, ContextManager, Iterator

from ..executor.threads import setting
from ..project.project import Project
from ..seam.steps import around
from .home import Away, Home

# Says of each read whether it is meant for the home runner.
applies: contextvars.ContextVar[Callable[[], bool]] = contextvars.ContextVar("env", default=bool)


def environment_of(_: Project) -> dict[str, str]:
    return dict(os.environ)


class Environment:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.own: dict[str, str] | None = None  # before any plugin has changed it
        self.theirs: dict[str, str] | None = None

    def at_home(self, condition: Callable[[], bool] | None = None) -> ContextManager[None]:
        if self.own is None:
            self.own = dict(os.environ)
            around(type(os.environ), "__getitem__", self.read)
            around(type(os.environ), "__iter__", self.names)
        return setting(applies, condition or (lambda: True))

    def call(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        with self.at_home():
            return function(*args, **kwargs)

    def fetched(self) -> dict[str, str]:
        """Too many playbooks read HOME for that to need the home runner while it is away."""
        if self.theirs is None:
            try:
                with setting(applies, bool):
                    self.theirs = self.home.call_on(self.home.name, environment_of)
            except Away:
                self.theirs = self.own
        return self.theirs or {}

    def read(self, original: Any, environment: Any, name: Any) -> Any:
        if environment is os.environ and applies.get()():
            with setting(applies, bool):
                is_unchanged = environment.get(name) == (self.own or {}).get(name)
            if is_unchanged:
                return self.fetched()[name]
        return original(environment, name)

    def names(self, original: Any, environment: Any) -> Iterator[Any]:
        if environment is not os.environ or not applies.get()():
            return iter(original(environment))
        every = dict.fromkeys([*self.fetched(), *original(environment)])
        return iter([name for name in every if name in environment])
