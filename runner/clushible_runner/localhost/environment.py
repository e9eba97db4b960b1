"""Lets lookups and plugins read the home runner's environment variables."""

from __future__ import annotations

import contextlib
import contextvars
import os
import re
from typing import Any, Callable, ContextManager, Iterator, NoReturn

from ..executor.threads import setting
from ..project.project import Project
from ..seam.steps import around
from .home import Away, Home

# Runners are logged in to alike, and too much code reads these to stop while home is away.
OF_LOGIN = re.compile(r"HOME|LOGNAME|USER|LANG|LANGUAGE|LC_\w+|COLUMNS|LINES")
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

    def fetched(self) -> dict[str, str] | None:
        """None while the home runner is away."""
        if self.theirs is None:
            with setting(applies, bool), contextlib.suppress(Away):
                self.theirs = self.home.call_on(self.home.name, environment_of)
        return self.theirs

    def stop(self, advice: str = "") -> NoReturn:
        what = f"a task reads the environment of the home runner {self.home.name}"
        with setting(applies, bool):
            self.home.stop(f"{what}, and that is away{advice}")

    def read(self, original: Any, environment: Any, name: Any) -> Any:
        if environment is os.environ and applies.get()():
            with setting(applies, bool):
                is_unchanged = environment.get(name) == (self.own or {}).get(name)
            if is_unchanged and name not in self.home.project.order.environment:
                if theirs := self.fetched():
                    return theirs[name]
                if not OF_LOGIN.fullmatch(name):
                    self.stop(f"; to use another value, give --env {name}=VALUE")
        return original(environment, name)

    def names(self, original: Any, environment: Any) -> Iterator[Any]:
        if environment is not os.environ or not applies.get()():
            return iter(original(environment))
        every = dict.fromkeys([*(self.fetched() or self.stop()), *original(environment)])
        return iter([name for name in every if name in environment])
