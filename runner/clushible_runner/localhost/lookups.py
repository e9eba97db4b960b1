"""Runs on the home runner the lookups that start programs, make passwords or use its files."""

from __future__ import annotations

import contextlib
import functools
import os
import pickle
import re
from collections.abc import Iterator, Mapping
from typing import Any

import jinja2
from ansible.plugins.loader import lookup_loader

from ..project.effects import COMMAND_LOOKUPS
from ..project.plugin_code import source_of
from ..project.project import Project
from ..seam import api, values
from ..seam.steps import around
from .files import Files, read_piece
from .home import Away, Home
from .watch import Call, NeedsHome, Watch

LISTING_LOOKUPS = {"fileglob", "filetree"}
OF_JINJA = (jinja2.Environment, jinja2.nodes.EvalContext, jinja2.runtime.Context)


class NeedsBatch(BaseException):
    pass


class NoHosts(Mapping):  # type: ignore[type-arg]
    """Stands for `hostvars` on the home runner, where only a batch has them."""

    def refuse(self, *_: Any) -> Any:
        raise NeedsBatch()

    __getitem__ = __iter__ = __len__ = refuse


def is_portable(value: Any) -> bool:
    """Jinja's context, `hostvars` and a generator are of use only in this process."""
    if isinstance(value, (dict, list, tuple)):
        return all(map(is_portable, value.values() if isinstance(value, dict) else value))
    return not (isinstance(value, (Iterator, Mapping, *OF_JINJA)) or callable(value))


def parcel_for(home: Home, call: list[Any], what: str) -> str:
    with contextlib.suppress(TypeError, pickle.PicklingError):
        if is_portable(call):
            return values.pack(moved(call, home.there))
    home.refuse(f"{what}, and is given what only its batch has")


def moved(value: Any, translate: Any) -> Any:
    """In plain containers: from 2.19 on, a lookup's own fill in their templates when read."""
    if isinstance(value, dict):
        return {key: moved(item, translate) for key, item in value.items()}
    if isinstance(value, list):
        return [moved(item, translate) for item in value]
    return translate(value) if isinstance(value, str) and translate(value) != value else value


def look_up(project: Project, name: str, parcel: str) -> str:
    """Empty if it reads `hostvars`."""
    place, variables, options = values.unpack(parcel, project.loader)
    folder, directory, terms, search_path = place
    if "." not in name:
        lookup_loader.add_directory(folder)  # of a role that was included in the meantime
    project.loader.set_basedir(directory)
    variables.update(ansible_search_path=search_path, vars=dict(variables), hostvars=NoHosts())
    templar = api.Templar.itself(loader=project.loader, variables=variables)
    plugin = lookup_loader.get(name, loader=project.loader, templar=templar)
    try:
        return values.pack(plugin.run(terms, variables=variables, **options))
    except NeedsBatch:
        return ""


def has_password(_: Project, path: str) -> bool:
    return os.path.lexists(path)


def keep_password(_: Project, path: str, content: bytes) -> None:
    """Whole or not at all, since other hosts' lookups may read it meanwhile."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{os.getpid()}"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
    with contextlib.suppress(FileExistsError):
        os.link(draft, path)
    os.unlink(draft)


class Lookups:
    def __init__(self, home: Home, files: Files, watch: Watch) -> None:
        self.home = home
        self.files = files
        self.watch = watch

    def install(self) -> None:
        api.PluginLoader.get.wrap(self.load, lookup_loader)

    def load(self, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plugin, kind = original(name, *args, **kwargs), name.rpartition(".")[2]
        if plugin and not isinstance(plugin, type):
            path = str(api.PluginLoader.original_path(plugin))
            if kind == "first_found":
                around(plugin, "run", self.find_first)
            elif kind == "env" and not (source_of(path) or self.home.is_here):
                around(plugin, "run", self.watch.environment.call)
            elif kind in (*COMMAND_LOOKUPS, *LISTING_LOOKUPS, "password", "shelvefile"):
                around(plugin, "run", lambda run, *a, **k: self.run(run, (name, path), *a, **k))
            elif source_of(path) and not self.home.is_here:
                around(
                    plugin, "run", functools.partial(self.try_here, Call(path, name, type(plugin)))
                )
        return plugin

    def try_here(self, call: Call, original: Any, terms: Any, *args: Any, **kwargs: Any) -> Any:
        given = [*terms]
        try:
            return self.watch.run(call, lambda: original(terms, *args, **kwargs))
        except NeedsHome:
            return self.run(original, (call.name, call.path), given, *args, **kwargs)

    def find_first(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        return moved(original(*args, **kwargs), self.files.original_of)

    def run(
        self,
        original: Any,
        plugin: tuple[str, str],
        terms: Any,
        variables: Any = None,
        **options: Any,
    ) -> Any:
        name, source = plugin
        home, kind = self.home, name.rpartition(".")[2]
        search_path = list(map(str, (variables or {}).get("ansible_search_path", ())))
        paths = [home.absolute(re.split(r"\s+\w+=", str(term))[0]) for term in terms]
        elsewhere = [p for p in paths if p != os.devnull and not home.is_own(p, search_path)]
        if kind == "password":
            for path in elsewhere:
                self.find_password(path)
        if home.is_here or (kind in (*LISTING_LOOKUPS, "password") and not elsewhere):
            return original(terms, variables, **options)
        names = (variables or ()) if source_of(source) else ()  # Ansible's own need none
        given = {key: variables[key] for key in names if key != "vars"}
        given = {key: value for key, value in given.items() if is_portable(value)}
        place = [os.path.dirname(source), home.project.loader.get_basedir(), [*terms], search_path]
        what = f"the lookup '{name}' uses its machine"
        call = parcel_for(home, [place, given, options], what)
        if not (parcel := home.call(look_up, str(name), call, is_slow=True)):
            home.refuse(f"{what} and reads hostvars")
        return moved(values.unpack(parcel, home.project.loader), home.back)

    def find_password(self, path: str) -> None:
        """Before a new one is made: another runner may have been localhost in an earlier run."""
        home, found = self.home, {}
        if home.call(has_password, home.there(path)):
            return
        for runner in (runner for runner in home.runners if runner != home.name):
            try:
                found[home.call_on(runner, read_piece, path, 0)] = runner
            except (FileNotFoundError, NotADirectoryError):
                continue
            except Away:
                home.stop(
                    f"the home runner {home.name} has no password file '{path}', and {runner}, "
                    "which may have it, is away; leave it out of --runners to make a new one"
                )
        found.pop(b"", None)
        if len({content.split(b" salt=")[0].strip() for content in found}) > 1:
            home.stop(
                f"{' and '.join(found.values())} have different passwords in '{path}'; copy the "
                f"right one to the home runner {home.name}"
            )
        if found:
            home.call(keep_password, home.there(path), max(found, key=len))
