"""Resolves a connection's options once. Ansible does so for each task, and for each loop item."""

from __future__ import annotations

import argparse
import copy
import functools
import inspect
import json
import os
import types
from typing import Any

from ..seam import api, tasks

PLUGIN_TYPES = ("connection", "shell", "become")
PLAIN_TYPES = (str, int, float, type(None))
MOST_KEPT = 4096
FOR_EACH_MODULE = {"DISPLAY_TRACEBACK", "DEFAULT_NO_TARGET_SYSLOG", "TARGET_LOG_INFO"}
FOR_EACH_MODULE |= {"PYTHON_MODULE_RLIMIT_NOFILE", "DEFAULT_MODULE_COMPRESSION"}


@functools.lru_cache(maxsize=64)
def parse(options: str, words: tuple[str, ...]) -> Any:
    own, *added = json.loads(options)
    parser = argparse.ArgumentParser(**own)
    for flags, settings in added:
        parser.add_argument(*flags, **settings)
    return parser.parse_known_args(words)


class Parser:
    """From 2.19 on, each ssh connection builds an ArgumentParser to find `-t` in its arguments."""

    def __init__(self, **settings: Any) -> None:
        self.options: list[Any] = [settings]

    def add_argument(self, *flags: str, **settings: str) -> None:
        self.options.append((flags, settings))

    def parse_known_args(self, words: list[str]) -> Any:
        return parse(json.dumps(self.options), tuple(words))


class Options:
    """The cache key has the variables, keywords and environment. Config and flags never change."""

    def __init__(self) -> None:
        self.keywords: dict[tuple[str, str], list[str]] = {}
        self.resolved: dict[Any, Any] = {}
        self.listed: dict[Any, list[str]] = {}

    def install(self) -> None:
        if api.RELEASE >= (2, 19):
            api.Config.get_plugin_options_and_origins.wrap(self.resolve)
        else:
            api.Config.get_plugin_options.wrap(self.resolve)
        api.Config.get_plugin_options_from_var.wrap(self.list_once)
        api.Config.get_plugin_vars.wrap(self.list_once)
        api.Config.get_config_value.wrap(self.setting)
        for plugin in tasks.ssh_plugins() if api.RELEASE >= (2, 19) else ():
            names = inspect.unwrap(plugin.__init__).__globals__
            names["argparse"] = types.SimpleNamespace(
                **{**vars(argparse), "ArgumentParser": Parser}
            )

    def setting(self, original: Any, config: Any, name: str, *more: Any, **given: Any) -> Any:
        """Those that are read for each module. Their defaults are not templates."""
        if name not in FOR_EACH_MODULE or more or given.keys() - {"variables"}:
            return original(config, name, *more, **given)
        definition = api.Config.get_configuration_definitions(config)[name]
        variables = given.get("variables") or ()
        if any(entry["name"] in variables for entry in definition.get("vars") or ()):
            return original(config, name, **given)
        key = id(config), name, *(os.getenv(entry["name"]) for entry in definition.get("env") or ())
        if key not in self.resolved:
            self.resolved[key] = original(config, name, **given)
        value = self.resolved[key]
        return value if isinstance(value, PLAIN_TYPES) else copy.copy(value)

    def keywords_of(self, config: Any, plugin_type: str, name: str) -> list[str]:
        if not self.keywords.get((plugin_type, name)):
            found = self.keywords[plugin_type, name] = []
            definitions = api.Config.get_configuration_definitions(config, plugin_type, name)
            for option, definition in definitions.items():
                found += [option, *definition.get("aliases", ())]
                found += [entry["name"] for entry in definition.get("keyword") or ()]
        return self.keywords[plugin_type, name]

    def resolve(self, original: Any, config: Any, *plugin: Any, **given: Any) -> Any:
        keys, variables = given.get("keys"), given.get("variables")
        is_usual = len(plugin) == 2 and plugin[0] in PLUGIN_TYPES and not given.get("direct")
        if not is_usual or not keys or variables is None:
            return original(config, *plugin, **given)
        keywords = self.keywords_of(config, *plugin)
        inputs = [(word, keys[word]) for word in keywords if word in keys]
        inputs += [pair for pair in variables.items() if pair[1] != {}]
        if not keywords or not all(isinstance(value, PLAIN_TYPES) for _, value in inputs):
            return original(config, *plugin, **given)
        kinds = [type(value) for _, value in inputs]  # since 1 == True
        key = plugin, *inputs, *kinds, *os.environb.items()
        if key not in self.resolved:
            if len(self.resolved) >= MOST_KEPT:
                self.resolved.clear()
            self.resolved[key] = original(config, *plugin, **given)
        found = self.resolved[key]
        return tuple(map(own_copy, found)) if isinstance(found, tuple) else own_copy(found)

    def list_once(self, original: Any, config: Any, *where: str) -> list[str]:
        """A plugin's variables, or with a variable's name as well, the options that it sets."""
        if where not in self.listed:
            if not self.keywords_of(config, *where[:2]):  # the plugin is not loaded yet
                return list(original(config, *where))
            self.listed[where] = original(config, *where)
        return list(self.listed[where])


def own_copy(options: dict[str, Any]) -> dict[str, Any]:
    """A plugin changes its options, and the lists in them."""
    return {
        name: value if isinstance(value, PLAIN_TYPES) else copy.copy(value)
        for name, value in options.items()
    }
