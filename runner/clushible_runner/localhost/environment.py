"""Lets lookups and plugins read the home runner's environment variables."""

from __future__ import annotations

import contextvars
import os
from typing import Any, Callable, ContextManager, Iterator

from ..executor.threads import setting
from ..project.project import Project
from ..seam.steps import around
from .home import Away, Home

# Runners are logged in to alike, and too many playbooks read these to stop while home is away.
OF_LOGIN = ("HOME", "LOGNAME", "USER")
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

    def fetched(self, name: str = "") -> dict[str, str]:
        """At least with that variable."""
        if name in self.home.project.order.environment:
            return self.own or {}
        if self.theirs is None:
            try:
                with setting(applies, bool):
                    self.theirs = self.home.call_on(self.home.name, environment_of)
            except Away:
                if name in OF_LOGIN:
                    return self.own or {}
                advice = f"; to use another value, give --env {name}=VALUE" if name else ""
                with setting(applies, bool):
                    self.home.stop(
                        f"a task reads the environment of the home runner {self.home.name}, and "
                        f"that is away{advice}"
                    )
        return self.theirs

    def read(self, original: Any, environment: Any, name: Any) -> Any:
        if environment is os.environ and applies.get()():
            with setting(applies, bool):
                is_unchanged = environment.get(name) == (self.own or {}).get(name)
            if is_unchanged:
                return self.fetched(name)[name]
        return original(environment, name)

    def names(self, original: Any, environment: Any) -> Iterator[Any]:
        if environment is not os.environ or not applies.get()():
            return iter(original(environment))
        every = dict.fromkeys([*self.fetched(), *original(environment)])
        return iter([name for name in every if name in environment])
