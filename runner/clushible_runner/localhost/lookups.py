"""Runs on the home runner the lookups that start programs, make passwords or use its files."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from typing import Any

from ansible.plugins.loader import lookup_loader

from ..project.effects import COMMAND_LOOKUPS
from ..project.plugin_code import reads_hosts, source_of, uses_machine
from ..project.project import Project
from ..seam import api, values
from ..seam.steps import around
from .files import Files, read_piece
from .home import Away, Home
from .watch import Call, NeedsHome, Watch

LISTING_LOOKUPS = {"fileglob", "filetree"}


def named_in(text: str, variables: Any) -> dict[str, Any]:
    """The variables that the text spells, and those that their values spell."""
    found: dict[str, Any] = {}
    texts = [text]
    for each in texts:
        for name in set(re.findall(r"\w+", each)) - found.keys() - {"hostvars", "vars", "omit"}:
            if name in variables and not callable(variables[name]):
                found[name] = variables[name]
                texts.append(str(found[name]) if "{" in str(found[name]) else "")
    return found


def moved(value: Any, translate: Any) -> Any:
    """In plain containers: from 2.19 on, a lookup's own fill in their templates when read."""
    if isinstance(value, dict):
        return {key: moved(item, translate) for key, item in value.items()}
    if isinstance(value, list):
        return [moved(item, translate) for item in value]
    return translate(value) if isinstance(value, str) and translate(value) != value else value


def look_up(project: Project, parcel: str) -> str:
    name, place, variables, options = values.unpack(parcel, project.loader)
    folder, directory, terms, search_path = place
    if "." not in name:
        lookup_loader.add_directory(folder)  # of a role that was included in the meantime
    project.loader.set_basedir(directory)
    variables["ansible_search_path"] = search_path
    templar = api.Templar.itself(loader=project.loader, variables=variables)
    plugin = lookup_loader.get(name, loader=project.loader, templar=templar)
    return values.pack(plugin.run(terms, variables=variables, **options))


def environment_of(_: Project) -> dict[str, str]:
    return dict(os.environ)


def set_variables(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        os.environ.pop(name, None)
        os.environ.update({} if value is None else {name: value})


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
        self.environment: dict[str, str] | None = None  # the home runner's

    def install(self) -> None:
        api.PluginLoader.get.wrap(self.load, lookup_loader)

    def load(self, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plugin, kind = original(name, *args, **kwargs), name.rpartition(".")[2]
        if plugin and not isinstance(plugin, type):
            path = str(api.PluginLoader.original_path(plugin))
            if kind == "first_found":
                around(plugin, "run", self.find_first)
            elif kind == "env" and not (source_of(path) or self.home.is_here):
                around(plugin, "run", self.read_environment)
            elif kind in (*COMMAND_LOOKUPS, *LISTING_LOOKUPS, "password") or uses_machine(path):
                around(plugin, "run", lambda run, *a, **k: self.run(run, (name, path), *a, **k))
            elif source_of(path) and not self.home.is_here:
                around(plugin, "run", functools.partial(self.try_here, (name, path)))
        return plugin

    def try_here(
        self, plugin: tuple[str, str], original: Any, terms: Any, *args: Any, **kwargs: Any
    ) -> Any:
        """A library may use the machine for it."""
        given = [*terms]
        try:
            call = Call(plugin[1], plugin[0])
            return self.watch.call(call, lambda: original(terms, *args, **kwargs))
        except NeedsHome:
            return self.run(original, plugin, given, *args, **kwargs)

    def read_environment(self, original: Any, terms: Any, *args: Any, **kwargs: Any) -> Any:
        """Too many playbooks read HOME for that to need the home runner while it is away."""
        if self.environment is None:
            try:
                self.environment = self.home.call_on(self.home.name, environment_of)
            except Away:
                self.environment = dict(os.environ)
        names = [name for term in terms for name in str(term).split()[:1]]
        own = {name: os.environ.get(name) for name in names}
        set_variables({name: self.environment.get(name) for name in names})
        try:
            return original(terms, *args, **kwargs)
        finally:
            set_variables(own)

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
        if reads_hosts(source):  # only a batch has their variables
            home.refuse(f"the lookup '{name}' reads hostvars and uses its machine")
        text = source_of(source)
        given = named_in(f"{text} {terms}", variables or {}) if text else {}
        place = [os.path.dirname(source), home.project.loader.get_basedir(), [*terms], search_path]
        call = values.pack([name, *moved([place, given, options], home.there)])
        parcel = home.call(look_up, call, is_slow=True)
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
