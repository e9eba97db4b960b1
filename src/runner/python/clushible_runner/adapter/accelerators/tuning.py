"""What the zygote does once, so that no batch or worker has to."""

from __future__ import annotations

import contextlib

from ansible.plugins import loader as plugins

from .. import compat
from ..project import Project
from . import mitogen, payloads, ssh

WARMING_TEMPLATE = "{{ none is match('') | bool | default(1) }}"


def configure(project: Project) -> None:
    ssh.configure(project)
    if project.settings["mitogen"]:
        mitogen.install()
    if project.accelerate:
        payloads.install()


def warm(project: Project) -> None:
    """Loads in the zygote what every worker would otherwise load again."""
    if not project.accelerate:
        return
    with contextlib.suppress(Exception):
        compat.evaluate(compat.trusted(WARMING_TEMPLATE), project.loader, {})
    plugins.shell_loader.get("sh", class_only=True)
    for action in project.findings.actions | {"normal", "gather_facts", "setup"}:
        with contextlib.suppress(Exception):
            plugins.action_loader.get(action, class_only=True)
            plugins.action_loader.get(f"ansible.legacy.{action}", class_only=True)
