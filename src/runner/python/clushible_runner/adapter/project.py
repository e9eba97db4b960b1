"""What the zygote has loaded and learnt, and every batch inherits."""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook import Playbook
from ansible.plugins.loader import become_loader, connection_loader, shell_loader
from ansible.utils.collection_loader import AnsibleCollectionConfig, _collection_finder

from . import compat
from .prompts import Prompts
from .survey.hazards import Findings


def site_forks() -> int:
    """Zero unless the site has set them."""
    origin = constants.config.get_config_value_and_origin("DEFAULT_FORKS")[1]
    return 0 if origin == "default" else int(constants.DEFAULT_FORKS)


class Project:
    def __init__(
        self, directory: str, settings: dict[str, Any], prompts: Prompts, arguments: dict[str, Any]
    ) -> None:
        self.directory = directory
        self.settings = settings
        self.prompts = prompts
        self.arguments = arguments  # of Ansible's PlaybookExecutor
        self.inventory = arguments["inventory"]
        self.variables = arguments["variable_manager"]
        self.loader = arguments["loader"]
        self.accelerate: bool = settings["accelerate"] and compat.can_accelerate()
        self.playbook: Any = None
        self.targets: list[str] = []
        self.findings = Findings()

    def parse(self) -> None:
        path, *others = self.arguments["playbooks"]
        if others:
            raise AnsibleError(
                f"one playbook at a time, but got '{path}' and '{others[0]}'; "
                "join them with import_playbook"
            )
        for loader in () if self.accelerate else (connection_loader, shell_loader, become_loader):
            list(loader.all(class_only=True))
        resource = _collection_finder._get_collection_playbook_path(path)
        if resource:
            path, collection = resource[1:3]
        else:
            collection = _collection_finder._get_collection_name_from_path(path)
        AnsibleCollectionConfig.default_collection = collection or None
        self.playbook = Playbook.load(path, variable_manager=self.variables, loader=self.loader)

    def enter(self, play: Any) -> None:
        self.loader.set_basedir(play._included_path or self.playbook._basedir)

    def hosts_of(self, play: Any) -> list[str] | None:
        """The targets that a play selects as things stand, or None if that cannot be told yet."""
        try:
            self.enter(play)
            pattern = compat.evaluate(play.hosts, self.loader, self.variables.get_vars(play=play))
            hosts = self.inventory.get_hosts(pattern, ignore_restrictions=True)
        except Exception:
            return None
        return [host.name for host in hosts]
