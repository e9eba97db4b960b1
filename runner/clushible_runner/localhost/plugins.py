"""Gives the filters, tests and actions of sites and collections the home runner as their machine.

A filter or test that needs it is called there. An action cannot be, and stops the run.
"""

from __future__ import annotations

import contextlib
import functools
import os
import pickle
import tempfile
from collections.abc import Iterator
from typing import Any

from ansible import constants
from ansible.plugins.loader import action_loader

from ..project.plugin_code import LOADERS, file_of
from ..project.project import Project
from ..seam import api, tasks, values
from ..seam.steps import around
from .home import Home
from .lookups import moved, parcel_for
from .watch import Call, NeedsHome, Watch, current


def call_function(project: Project, kind: str, name: str, parcel: str) -> str:
    """Empty if the result cannot travel."""
    folder, args, kwargs = values.unpack(parcel, project.loader)
    if "." not in name:
        LOADERS[kind].add_directory(folder)  # of a role that was included in the meantime
    result = LOADERS[kind].get(name).j2_function(*args, **kwargs)
    result = list(result) if isinstance(result, Iterator) else result
    with contextlib.suppress(TypeError, AttributeError, pickle.PicklingError):
        return values.pack(result)
    return ""


def kind_of(plugins: Any) -> str:
    entries = api.JinjaPlugins
    return str((entries.plugin_loader if values.HAS_TRUST else entries.pluginloader)(plugins).type)


class Plugins:
    def __init__(self, home: Home, watch: Watch) -> None:
        self.home = home
        self.watch = watch

    def install(self) -> None:
        api.JinjaPlugins.getitem.wrap(self.load_function)
        api.PluginLoader.get.wrap(self.load_action, action_loader)

    def load_function(self, original: Any, plugins: Any, name: Any) -> Any:
        function, kind = original(plugins, name), kind_of(plugins)
        if not (path := file_of(kind, str(name))):
            return function
        code = LOADERS[kind].get(str(name)).j2_function

        @functools.wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            try:
                return self.watch.run(
                    Call(path, name, code), functools.partial(function, *args, **kwargs)
                )
            except NeedsHome as need:
                reason = f"the {kind} '{name}' {need}"
            home = self.home
            parcel = parcel_for(home, [os.path.dirname(path), [*args], kwargs], reason)
            if not (answer := home.call(call_function, kind, str(name), parcel, is_slow=True)):
                home.refuse(f"{reason}, and gives what cannot be sent")
            return moved(values.unpack(answer, home.project.loader), home.back)

        return watched

    def load_action(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        action = original(*args, **kwargs)
        if tasks.file_of(action) and not (kwargs.get("class_only") or tasks.is_builtin(action)):
            around(action, "run", functools.partial(self.run_action, action))
        return action

    def run_action(self, action: Any, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Always in a worker."""
        task, connection = api.Action.task(action), api.Action.connection(action)
        call = Call(tasks.file_of(action), task.action, type(action), task)
        tempfile.tempdir = constants.DEFAULT_LOCAL_TMP
        if connection and "put_file" not in vars(connection):
            around(connection, "put_file", self.put_file)
            around(connection, "fetch_file", self.fetch_file)
        try:
            return self.watch.run(call, lambda: original(*args, **kwargs))
        except NeedsHome as need:
            self.home.refuse(f"the action '{task.action}' {need}")

    def put_file(
        self, original: Any, in_path: Any, out_path: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if (call := current.get()) and (path := self.watch.outside(call, in_path)):
            in_path = self.watch.copy_of(path)
        return original(in_path, out_path, *args, **kwargs)

    def fetch_file(
        self, original: Any, in_path: Any, out_path: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if (call := current.get()) and (path := self.watch.outside(call, out_path, writes=True)):
            if not self.watch.is_same(path):
                call.end(f"writes '{path}'")
        return original(in_path, out_path, *args, **kwargs)
