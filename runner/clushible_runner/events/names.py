"""A task's name as it is written, and as Ansible shows it for one host."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Iterator

from ..redaction import SECRETS
from ..seam import taps
from ..seam.callbacks import short_action
from .text import as_written, is_encrypted

LONGEST_NAME = 500
MOST_VALUES = 5000  # that are looked at for one name
TEMPLATE = re.compile(r"\{[{%].*?(?:[}%]\}|$)", re.S)
PATH = re.compile(r"[A-Za-z_]\w*(?:\.\w+)*")
LOOKUP = re.compile(r"\b(lookup|query|q)\s*\(")
NEVER_SECRET = {"_raw_params", "cmd", "name", "path", "dest", "src", "state", "msg"}
DECRYPTS = {"unvault", "vault"}
# Each holds all variables or hosts. What a template takes from one, it also names.
CATALOGUES = {"vars", "hostvars", "groups", "ansible_facts", "play_hosts", "ansible_play_batch"}
CATALOGUES |= {"ansible_play_hosts", "ansible_play_hosts_all"}


def own_name(task: Any) -> Any:
    source = task.get_ds()
    return source.get("name") if isinstance(source, dict) else task.name


def with_role(task: Any, name: Any) -> str:
    shown, own = str(task.get_name()), str(task.name or task.action)
    role = shown[: -len(own)] if shown.endswith(f" : {own}") else ""
    return as_written(role + as_written(name, LONGEST_NAME))


def written_name(task: Any) -> str:
    return with_role(task, own_name(task) or short_action(task))


def is_templated(task: Any) -> bool:
    name = own_name(task)
    return isinstance(name, str) and bool(TEMPLATE.search(name))


class Origins:
    """Follows a value's templates through the variables, without evaluating any."""

    def __init__(self, value: Any, variables: Any) -> None:
        self.variables = variables
        self.paths: set[str] = set()
        self.has_lookup = False
        self.has_secret = self.search([value])

    def search(self, pending: list[Any]) -> bool:
        for _ in range(MOST_VALUES):
            if not pending:
                return False
            value = pending.pop()
            if is_encrypted(value):
                return True
            if isinstance(value, Mapping):
                pending += value.values()
            elif isinstance(value, (list, tuple)):
                pending += value
            elif isinstance(value, str):
                if SECRETS.mask(value) != value:
                    return True
                for path in self.new_paths(value):
                    if any(part in DECRYPTS or SECRETS.has_name(part) for part in path):
                        return True
                    pending += self.values_at(path)
        return True

    def new_paths(self, text: str) -> Iterator[list[str]]:
        for expression in TEMPLATE.findall(text):
            self.has_lookup = self.has_lookup or bool(LOOKUP.search(expression))
            for path in PATH.findall(re.sub(r"[\])]\.", " ", expression)):
                if path not in self.paths:
                    self.paths.add(path)
                    yield path.split(".")

    def values_at(self, path: list[str]) -> list[Any]:
        if path[0] in CATALOGUES:
            return [self.variables.get(part) for part in path if part not in CATALOGUES]
        value = self.variables.get(path[0])
        for part in path[1:]:
            if not isinstance(value, Mapping) or part not in value:
                break
            value = value[part]
        return [value]


def shares_variables(task: Any, variables: Any) -> bool:
    """Whether the name uses a variable of an argument that the module may declare secret."""
    suspects = [value for key, value in task.args.items() if key not in NEVER_SECRET]
    arguments = Origins(suspects, variables)
    return arguments.has_secret or bool(Origins(own_name(task), variables).paths & arguments.paths)


def note_secret_variables(task: Any, variables: Any) -> None:
    """What a task registers or sets is secret if it has no_log, or took in a secret."""
    made = [*task.args] if short_action(task) == "set_fact" else []
    registered = task.register or ()
    made += [registered] if isinstance(registered, str) else registered
    if made and (task.no_log or SECRETS.any() and Origins(task.args, variables()).has_secret):
        SECRETS.names.update(name for name in made if name != "cacheable")


def shown_name(task: Any, variables: Any, banner: str) -> str:
    """Empty if the name must stay as written. `banner` is what Ansible itself made of it."""
    template = own_name(task)
    origins = Origins(template, variables)
    if task.no_log or origins.has_secret:
        return ""
    # A lookup may run a command, which must not happen more often than under plain Ansible.
    name = banner if origins.has_lookup else str(taps.fill_in(template, task, variables))
    # Filling it in may have opened a vault.
    if name == template or SECRETS.mask(name) != name or "<< error" in name:
        return ""
    return with_role(task, name.strip()) if name.strip() else ""
