"""Installs the accelerators: in the zygote what can be done once, and the rest in each batch."""

from __future__ import annotations

import contextlib
import os
from typing import Callable

from ansible.plugins import loader as plugins

from ..cache import Cache
from ..executor.dispatch import Dispatcher
from ..project.project import Project
from ..seam import api, keywords, values
from . import constants, mitogen, payloads, ssh, staging
from .conditions import Conditions
from .facts import Facts
from .hostvars import HostVariables
from .like_hosts import LikeHosts
from .options import Options
from .templates import Templates
from .worker_cache import WorkerCache

WARMING_TEMPLATE = "{{ none is match('') | bool | default(1) }}"
# By which the benchmark measures what one of them gains.
LEFT_OUT = os.environ.get("ANSIBLE_CLUSHIBLE_TEST_WITHOUT")


def install(installers: dict[str, Callable[[], None]]) -> None:
    for name, installer in installers.items():
        if name != LEFT_OUT:
            installer()


def prepare(directory: str) -> None:
    """Before Ansible loads its plugins."""
    install({"payloads": lambda: payloads.install(Cache(directory))})


def configure(project: Project) -> None:
    ssh.install(project.directory)
    if project.order.mitogen:
        mitogen.install()
    if project.accelerate:
        installers = {
            "keywords": keywords.read_directly,
            "constants": constants.install,
            "staging": staging.install,
        }
        install(installers)


def tune_batch(project: Project, dispatcher: Dispatcher) -> Callable[[str], None]:
    """Returns what must be called when a host's variables are changed behind Ansible's back."""
    hostvars = HostVariables(project.inventory, project.variables)
    api.Strategy.init.wrap(mitogen.unpin)
    if dispatcher.inline:
        from .searches import Searches  # it uses entries of the table as it loads

        cache = WorkerCache()
        searches = Searches(cache)
        installers = {
            "templates": Templates(cache).install,
            "searches": searches.install,
            "facts": Facts(dispatcher.inline.words_of).install,
            "options": Options().install,
            "hostvars": lambda: hostvars.install(cache, searches.has_only_stock_vars),
        }
        if api.RELEASE >= (2, 19):
            installers["like-hosts"] = LikeHosts(dispatcher.inline.impure).install
        if api.RELEASE < (2, 16):
            installers["conditions"] = Conditions().install
        install(installers)
        dispatcher.before_task.append(hostvars.begin_task)
        dispatcher.before_fork.append(cache.receive)
    return hostvars.forget


def warm(project: Project, actions: set[str]) -> None:
    """Loads in the zygote what every worker would otherwise load again."""
    if not project.accelerate:
        return
    with contextlib.suppress(Exception):
        values.evaluate(values.trusted(WARMING_TEMPLATE), project.loader, {})
    plugins.shell_loader.get("sh", class_only=True)
    for action in actions | {"normal", "gather_facts", "setup"}:
        with contextlib.suppress(Exception):
            plugins.action_loader.get(action, class_only=True)
            plugins.action_loader.get(f"ansible.legacy.{action}", class_only=True)
