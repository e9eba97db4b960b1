"""The moments at which Ansible needs a local file, in a worker or in the batch's own process."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Any, Iterable, Iterator

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import lookup_loader

from ..project import local_tasks
from ..project.local_tasks import DESTINATIONS, LOCAL_NAMES, PATH_ARGUMENTS, PATH_IN_TEXT
from ..project.project import Project
from ..seam import api
from ..seam.callbacks import short_action
from ..seam.table import around
from ..wire.link import request
from ..wire.messages import Request
from .exchange import Conflict, Exchange
from .files import parents_of, revalidate

LONGEST_COMMAND = 1 << 16
COMMAND_LOOKUPS = {"pipe", "lines"}


def strings(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, (list, tuple)):
            yield from strings(value)
        elif isinstance(value, str) and 0 < len(value) < LONGEST_COMMAND and "\0" not in value:
            yield str(value)


def fetched_to(arguments: Any, host: str) -> str:
    source, destination = str(arguments.get("src")), str(arguments.get("dest"))
    if not boolean(arguments.get("flat"), strict=False):
        return f"{destination}/{host}/{source}"
    return destination + os.path.basename(source) if destination.endswith("/") else destination


class Hooks:
    def __init__(self, project: Project, exchange: Exchange) -> None:
        self.project = project
        self.exchange = exchange
        self.shared_top = (
            None if project.order.shipment else os.path.join(project.order.project, "")
        )
        self.fresh: dict[str, int] = {}  # the period in which each was last read

    def install(self) -> None:
        api.Action.run.wrap(self.run_action)
        api.DataLoader.path_dwim_relative_stack.wrap(self.find_file)
        api.PluginLoader.get.wrap(self.load_lookup, lookup_loader)

    def absolute(self, name: str) -> str:
        """Of the directory that holds it, if the name has wildcards."""
        path = os.path.join(self.project.loader.get_basedir(), os.path.expanduser(name))
        while re.search("[*?]", path) and not os.path.lexists(path):
            path = os.path.dirname(path)
        return "/" + os.path.abspath(path).lstrip("/")

    def is_in_project(self, path: str) -> bool:
        return bool(self.shared_top and f"{path}/".startswith(self.shared_top))

    def need(self, names: Iterable[str], reads: bool, is_password: bool = False) -> None:
        """Brings these paths up to date. No other runner is asked until a local task has run."""
        periods = self.exchange.periods
        is_needless = periods.current == periods.first and not is_password
        if is_needless and reads:
            return
        paths = set(map(self.absolute, names))
        paths = {path for path in paths if not reads or self.fresh.get(path) != periods.current}
        for path in sorted(paths.union(*map(parents_of, paths))):
            revalidate(path)
        if is_needless:
            return
        try:
            if elsewhere := sorted(path for path in paths if not self.is_in_project(path)):
                self.exchange.fetch(elsewhere, reads, takes_empty=not is_password)
        except Conflict as conflict:
            text = (
                f"local tasks on several runners wrote different contents to '{conflict}'; write "
                "it with run_once, give each host its own file, or use --split none"
            )
            request(self.project.directory, Request("abort", text=text))
            raise AnsibleError(text) from None
        except OSError as error:
            raise AnsibleError(f"cannot carry a local file from another runner: {error}") from None
        self.fresh.update((path, periods.current) for path in paths if reads)

    def run_action(self, original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
        task = api.Action.task(action)
        variables = kwargs.get("task_vars") or (args[1] if len(args) > 1 else None) or {}
        host, name = str(variables.get("inventory_hostname")), short_action(task)
        is_local = local_tasks.runs_locally(task, host in LOCAL_NAMES)
        destinations = [*strings(map(task.args.get, DESTINATIONS))] if is_local else []
        if name == "fetch":
            destinations = [fetched_to(task.args, host)]
        if is_local:
            texts = strings(value for key, value in task.args.items() if key != "content")
            named = [path for text in texts for path in PATH_IN_TEXT.findall(text)]
            self.need([*named, *strings(map(task.args.get, PATH_ARGUMENTS))], reads=False)
        if local_tasks.may_write(task, is_local):
            self.need(destinations, reads=False)
            self.exchange.periods.begin_task([*map(self.absolute, destinations)])
        return original(action, *args, **kwargs)

    def find_file(self, original: Any, loader: Any, paths: Any, *args: Any, **kwargs: Any) -> Any:
        folder, source = [*args, kwargs.get("dirname"), kwargs.get("source")][:2]
        bases = [*paths, *(os.path.dirname(p) for p in paths if p.endswith("/tasks")), ""]
        for name in (os.path.expanduser(text) for text in strings([source])):
            folders = [os.path.join(base, below) for base in bases for below in (folder or "", "")]
            self.need((os.path.join(below, name) for below in folders), reads=True)
        return original(loader, paths, *args, **kwargs)

    def load_lookup(self, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plugin, kind = original(name, *args, **kwargs), name.rpartition(".")[2]
        if plugin and not isinstance(plugin, type):
            if kind in COMMAND_LOOKUPS or kind == "password":
                around(plugin, "run", self.password if kind == "password" else self.command)
        return plugin

    def command(self, original: Any, terms: Any, *args: Any, **kwargs: Any) -> Any:
        self.need((path for term in strings(terms) for path in PATH_IN_TEXT.findall(term)), False)
        return original(terms, *args, **kwargs)

    def password(self, original: Any, terms: Any, *args: Any, **kwargs: Any) -> Any:
        """Each runner generates a missing file, and all take the first that is reported."""
        paths = {self.absolute(re.split(r"\s+\w+=", term)[0]) for term in strings(terms)}
        paths = {path for path in paths if path != os.devnull and not self.is_in_project(path)}
        if paths:
            self.need(paths, reads=True, is_password=True)
            with self.exchange.lock():
                old = set(filter(os.path.lexists, paths))
                original(terms, *args, **kwargs)
                for path in paths:
                    self.agree_on(path, is_new=path not in old)
        return original(terms, *args, **kwargs)

    def agree_on(self, path: str, is_new: bool) -> None:
        exchange, own = self.exchange, ""
        with contextlib.suppress(OSError), open(path, errors="surrogateescape") as file:
            own = file.read()
        entry = exchange.files.entry(path, [])
        # A salt is added when one is first needed.
        key = f"{exchange.periods.current - exchange.periods.first}/{' salt=' in own}/{path}"
        agreed = request(self.project.directory, Request("agree", f"password/{key}", own))
        if entry and agreed != own:
            exchange.put(
                path, entry, [agreed.encode(errors="surrogateescape")], keeps_own=not is_new
            )
