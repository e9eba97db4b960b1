"""The controller's opening message with the launcher's additions, for the processes below it."""

from __future__ import annotations

import dataclasses
import json
import os

from .messages import Open, Start

HASH_SEED = "1442968193"  # any number that a site is unlikely to have set itself


@dataclasses.dataclass
class Settings:
    order: Open
    directory: str  # the launcher's private one
    logs: str
    command: list[str]  # the site's ansible-playbook
    vault_is_remote: bool  # only the controller has the password file

    def log_of(self, batch: Start) -> str:
        """Empty if there is no directory for logs."""
        return self.logs and os.path.join(self.logs, f"run-{batch.run}-{batch.attempt}.log")

    def save(self) -> None:
        with open(os.path.join(self.directory, "settings"), "w") as file:
            json.dump(self, file, default=vars)

    @staticmethod
    def load(directory: str) -> Settings:
        with open(os.path.join(directory, "settings")) as file:
            fields = json.load(file)
        return Settings(Open(**fields.pop("order")), **fields)
