"""The playbooks, inventory and variables that the zygote loads, and every batch inherits."""

from __future__ import annotations

import os
import sys
from typing import Any, Iterable

from ansible import constants, context
from ansible.plugins.loader import become_loader, cache_loader, connection_loader
from ansible.plugins.loader import module_loader, shell_loader, vars_loader

from .. import scratch
from ..seam import api, values
from ..wire.looks import Looks
from ..wire.settings import Settings
from . import inventory
from .prompts import Prompts

STOCK_VARS = {"host_group_vars", "ansible.builtin.host_group_vars"}


def site_forks() -> int:
    """Zero unless the site has set them."""
    origin = constants.config.get_config_value_and_origin("DEFAULT_FORKS")[1]
    return 0 if origin == "default" else int(constants.DEFAULT_FORKS)


def file_cache() -> Any:
    """A new instance of the site's fact cache, if that keeps files."""
    plugin = cache_loader.get(constants.CACHE_PLUGIN)
    plugin = getattr(plugin, "__wrapped__", plugin)
    return plugin if isinstance(plugin, api.FileCache.itself) else None


def has_only_stock_vars() -> bool:
    return set(constants.VARIABLE_PLUGINS_ENABLED) <= STOCK_VARS and all(
        path.startswith(api.HOME) for path in vars_loader.all(path_only=True)
    )


def imported_collections() -> set[str]:
    """Their folders."""
    names = (name for name in [*sys.modules] if name.startswith("ansible_collections."))
    return {path for name in names if name.count(".") == 2 for path in sys.modules[name].__path__}


def is_below(path: str, tops: Iterable[str]) -> bool:
    return f"{path}/".startswith(tuple(os.path.join(top, "") for top in tops))


class Project:
    def __init__(
        self, settings: Settings, prompts: Prompts, looks: Looks, arguments: dict[str, Any]
    ) -> None:
        self.settings = settings
        self.directory = settings.directory
        self.order = settings.order
        self.shipped_copy: str = (self.order.shipment or {}).get("copy", "")
        self.prompts = prompts
        self.looks = looks
        self.arguments = arguments  # of Ansible's PlaybookExecutor
        self.inventory = arguments["inventory"]
        self.collections_of_inventory = imported_collections()
        self.variables = arguments["variable_manager"]
        self.loader = arguments["loader"]
        self.accelerate = self.order.accelerate
        self.playbooks: list[Any] = []
        self.directories: dict[int, str] = {}  # of the plays, by their ids
        self.targets: list[str] = []
        self.compared: set[str] = set()  # the places of which the survey has made digests

    def parse(self) -> None:
        for directory in context.CLIARGS.get("module_path") or ():
            module_loader.add_directory(directory)
        for loader in () if self.accelerate else (connection_loader, shell_loader, become_loader):
            list(loader.all(class_only=True))
        self.playbooks = [self.load(path) for path in self.arguments["playbooks"]]
        # Each batch's executor asks for them in this order.
        pending = iter(self.playbooks)
        api.Playbook.load.replace(staticmethod(lambda *args, **kwargs: next(pending)))

    def load(self, path: str) -> Any:
        resource = api.collections.get_collection_playbook_path(path)
        if resource:
            path, collection = resource[1:3]
        else:
            collection = api.collections.get_collection_name_from_path(path)
        api.collection_loader.AnsibleCollectionConfig.value.default_collection = collection or None
        playbook = api.Playbook.load.value(path, self.variables, self.loader)
        if self.order.inquiry["module"]:  # its playbook is in a temporary directory
            api.Playbook.basedir.set(playbook, os.getcwd())
        for play in playbook.get_plays():
            directory = api.Play.included_path(play) or api.Playbook.basedir(playbook)
            self.directories[id(play)] = str(directory)
        return playbook

    def plays(self) -> list[Any]:
        return [play for playbook in self.playbooks for play in playbook.get_plays()]

    def limit_to(self, names: list[str]) -> str:
        """Gives `ansible_limit`, which is empty if there is no limit."""
        if self.order.no_limit and len(names) == len(self.targets):
            self.inventory.subset(self.order.inquiry["limit"] or None)
            return str(self.order.inquiry["limit"])
        # Under --no-limit, add_host is still to make some of them.
        inventory.limit_to(self.inventory, names, may_lack=self.order.no_limit)
        return ",".join(names)

    def directory_of(self, play: Any) -> str:
        return self.directories[id(play)]

    def variables_of(self, play: Any) -> Any:
        """Only its own, if the others cannot be had before the plays ahead of it have run."""
        try:
            return self.variables.get_vars(play=play)
        except Exception:
            return dict(play.vars)

    def has_only_memory_for_facts(self) -> bool:
        return str(constants.CACHE_PLUGIN).rpartition(".")[2] == "memory"

    def has_private_fact_cache(self) -> bool:
        """Whether facts are kept in files that other runners may not see."""
        plugin = None if self.has_only_memory_for_facts() else file_cache()
        return plugin is not None and not self.is_shared(api.FileCache.cache_dir(plugin))

    def holds(self, path: str) -> bool:
        top = self.shipped_copy or self.order.project
        return is_below(os.path.realpath(path), [os.path.realpath(top)])

    def is_shared(self, path: str) -> bool:
        """Whether every runner is known to see what one of them writes there."""
        return (self.holds(path) and not self.shipped_copy) or scratch.is_on_network(path)

    def may_differ(self, path: str) -> bool:
        """Between runners. The file system that has the project is taken to be shared."""
        is_of_run = self.holds(path) or is_below(path, [self.directory])
        if is_of_run or not (self.order.has_peers and os.path.exists(path)):
            return False
        is_beside = not self.shipped_copy and scratch.mount_of(path) == scratch.mount_of(os.curdir)
        return not (is_beside or self.is_shared(path))

    def sources(self) -> list[str]:
        return [source for source in api.Inventory.sources(self.inventory) if source]

    def enter(self, play: Any) -> None:
        self.loader.set_basedir(self.directory_of(play))

    def hosts_of(self, play: Any) -> list[str] | None:
        """The targets that a play selects as things stand, or None if that cannot be told yet."""
        try:
            self.enter(play)
            pattern = values.evaluate(play.hosts, self.loader, self.variables.get_vars(play=play))
            hosts = self.inventory.get_hosts(pattern, ignore_restrictions=True)
        except Exception:
            return None
        return [host.name for host in hosts]
