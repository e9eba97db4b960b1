"""Remembers where plugins and variable files are. Ansible searches for them at every task."""

from __future__ import annotations

import contextlib
import copy
import functools
import json
import os
from typing import Any

import jinja2.defaults
from ansible.plugins import loader as plugins

from ..project.project import has_only_stock_vars
from ..seam import api
from .worker_cache import WorkerCache

LOADERS = {each.subdir: each for _, each in api.loaders.get_all_plugin_loaders() if each.subdir}
# Ansible imports all of these before it starts, with the libraries of WinRM and Paramiko.
LOADED_ON_DEMAND = (plugins.connection_loader, plugins.shell_loader, plugins.become_loader)
JINJAS_OWN = {*jinja2.defaults.DEFAULT_FILTERS, *jinja2.defaults.DEFAULT_TESTS}


def is_stock_action(loader: Any, name: str, *_: Any, **options: Any) -> bool:
    """Whether a miss is final: the action could only be in folders that Ansible lists once."""
    is_short = "." not in name and not options.get("collection_list")
    is_stock = is_short or name.startswith(("ansible.builtin.", "ansible.legacy."))
    return loader is plugins.action_loader and is_stock


class Searches:
    def __init__(self, cache: WorkerCache) -> None:
        self.cache = cache
        self.found: dict[Any, Any] = {}
        self.is_reading_variables = False

    def install(self) -> None:
        self.cache.receivers["plugin"] = self.look_up
        api.PluginLoader.find_plugin_with_context.wrap(self.find_plugin)
        api.PluginLoader.all.wrap(self.list_plugins)
        for loader in (plugins.filter_loader, plugins.test_loader):
            api.PluginLoader.get.wrap(functools.partial(self.load_filter, loader), loader)
        api.Variables.get_vars.wrap(self.get_variables)
        api.DataLoader.load_from_file.wrap(self.load_file)
        for module in (api.variables, api.vars_plugins):
            module.get_vars_from_path.wrap(self.variables_beside)

    def look_up(self, kind: str, args: Any, kwargs: Any) -> None:
        LOADERS[kind].find_plugin_with_context(*args, **kwargs)
        if LOADERS[kind] in LOADED_ON_DEMAND:
            with contextlib.suppress(Exception):
                LOADERS[kind].get(args[0], class_only=True)

    def find_plugin(self, original: Any, loader: Any, *args: Any, **kwargs: Any) -> Any:
        """A missing plugin may be installed later and a deprecated one must warn: skip both."""
        key = (id(loader), len(api.PluginLoader.extra_dirs(loader)), ascii((args, kwargs)))
        if key not in self.found:
            context = original(loader, *args, **kwargs)
            is_settled = context.resolved or is_stock_action(loader, *args, **kwargs)
            if not is_settled or context.deprecated or context.error_list:
                return context
            self.found[key] = context
            if LOADERS.get(loader.subdir) is loader:
                # Through JSON, since marshal refuses Ansible's subclasses of str and list.
                self.cache.send("plugin", loader.subdir, *json.loads(json.dumps([args, kwargs])))
        context = copy.copy(self.found[key])
        context.redirect_list = list(context.redirect_list)
        return context

    def load_filter(self, loader: Any, original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        """Caches that no plugin overrides a filter of Jinja's, which costs a directory scan."""
        key = (id(loader), len(api.PluginLoader.extra_dirs(loader)), name)
        if key in self.found:
            return None
        plugin = original(name, *args, **kwargs)
        if plugin is None and name in JINJAS_OWN:
            self.found[key] = None
        return plugin

    def list_plugins(self, original: Any, loader: Any, *args: Any, **kwargs: Any) -> Any:
        if loader in LOADED_ON_DEMAND and kwargs == {"class_only": True}:
            return iter(())
        if args or kwargs != {"path_only": True}:
            return original(loader, *args, **kwargs)
        key = (id(loader), len(api.PluginLoader.extra_dirs(loader)))
        if key not in self.found:
            self.found[key] = list(original(loader, path_only=True))
        return iter(self.found[key])

    def has_only_stock_vars(self) -> bool:
        key = ("stock", len(api.PluginLoader.extra_dirs(plugins.vars_loader)))
        if key not in self.found:
            self.found[key] = has_only_stock_vars()
        return bool(self.found[key])

    def variables_beside(
        self, original: Any, loader: Any, path: str, entities: Any, stage: str
    ) -> Any:
        """Ansible's own plugin reads each file once too, but looks again for a missing folder."""
        if not self.has_only_stock_vars() or not isinstance(entities, list) or not entities:
            return original(loader, path, entities, stage)
        kind = type(entities[0]).__name__.lower()
        exists = os.access(f"{path}/{kind}_vars", os.F_OK)
        key = (path, stage, kind, exists, *(entity.name for entity in entities))
        if key not in self.found:
            self.found[key] = original(loader, path, entities, stage)
        return dict(self.found[key])

    def get_variables(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        before, self.is_reading_variables = self.is_reading_variables, True
        try:
            return original(*args, **kwargs)
        finally:
            self.is_reading_variables = before

    def load_file(self, original: Any, loader: Any, *args: Any, **kwargs: Any) -> Any:
        """A file of `vars_files` is read at every task, but parsed only when it has changed."""
        if not self.is_reading_variables or kwargs.get("cache") not in (False, "vaulted"):
            return original(loader, *args, **kwargs)
        try:
            with open(loader.path_dwim(args[0]), "rb") as file:
                key, content = ("file", file.name, ascii(kwargs)), file.read()
        except OSError:
            return original(loader, *args, **kwargs)
        if self.found.get(key, (None,))[0] != content:
            self.found[key] = content, original(loader, *args, **kwargs)
        return self.found[key][1]
