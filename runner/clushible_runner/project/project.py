"""What the zygote has loaded and learnt, and every batch inherits."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.loader import become_loader, connection_loader, shell_loader

from ..seam import api, values
from ..wire.settings import Settings
from .prompts import Prompts


def site_forks() -> int:
    """Zero unless the site has set them."""
    origin = constants.config.get_config_value_and_origin("DEFAULT_FORKS")[1]
    return 0 if origin == "default" else int(constants.DEFAULT_FORKS)


class Project:
    def __init__(self, settings: Settings, prompts: Prompts, arguments: dict[str, Any]) -> None:
        self.settings = settings
        self.directory = settings.directory
        self.order = settings.order
        self.prompts = prompts
        self.arguments = arguments  # of Ansible's PlaybookExecutor
        self.inventory = arguments["inventory"]
        self.variables = arguments["variable_manager"]
        self.loader = arguments["loader"]
        self.accelerate = self.order.accelerate and api.MODE == "full"
        self.playbook: Any = None
        self.targets: list[str] = []

    def parse(self) -> None:
        path, *others = self.arguments["playbooks"]
        if others:
            raise AnsibleError(
                f"one playbook at a time, but got '{path}' and '{others[0]}'; "
                "join them with import_playbook"
            )
        for loader in () if self.accelerate else (connection_loader, shell_loader, become_loader):
            list(loader.all(class_only=True))
        resource = api.collections.get_collection_playbook_path(path)
        if resource:
            path, collection = resource[1:3]
        else:
            collection = api.collections.get_collection_name_from_path(path)
        api.collection_loader.AnsibleCollectionConfig.value.default_collection = collection or None
        self.playbook = api.Playbook.load.value(path, self.variables, self.loader)
        if self.order.inquiry["module"]:  # its playbook is in a temporary directory
            api.Playbook.basedir.set(self.playbook, os.getcwd())

    def directory_of(self, play: Any) -> str:
        return str(api.Play.included_path(play) or api.Playbook.basedir(self.playbook))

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
