"""Installs the accelerators: in the zygote what can be done once, and the rest in each batch."""

from __future__ import annotations

import contextlib
from typing import Callable

from ansible.plugins import loader as plugins

from ..executor.dispatch import Dispatcher
from ..project.project import Project
from ..seam import api, keywords, tty_parser, values
from . import mitogen, payloads, ssh, staging
from .conditions import Conditions
from .facts import Facts
from .hostvars import HostVariables
from .options import Options
from .templates import Templates
from .worker_cache import WorkerCache

WARMING_TEMPLATE = "{{ none is match('') | bool | default(1) }}"


def configure(project: Project) -> None:
    ssh.install(project.directory)
    if project.order.mitogen:
        mitogen.install()
    if project.accelerate:
        keywords.read_directly()
        payloads.install()
        staging.install()
        if api.RELEASE >= (2, 19):
            tty_parser.install()


def tune_batch(project: Project, dispatcher: Dispatcher) -> Callable[[str], None]:
    """Returns what must be called when a host's variables are changed behind Ansible's back."""
    hostvars = HostVariables(project.inventory, project.variables)
    api.Strategy.init.wrap(mitogen.unpin)
    if project.accelerate:
        from .searches import Searches  # it uses entries of the table as it loads

        cache = WorkerCache()
        Templates(cache).install()
        searches = Searches(cache)
        searches.install()
        Facts().install()
        Options().install()
        if api.RELEASE < (2, 16):
            Conditions().install()
        hostvars.install(cache, searches.has_only_stock_vars)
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
