"""`--mitogen`: its strategies stand in for Ansible's."""

from __future__ import annotations

import os
import sys
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins import loader as plugins

from ..seam import api


def install() -> None:
    try:
        import ansible_mitogen.affinity
    except ImportError:
        raise AnsibleError("--mitogen needs Mitogen in Ansible's Python, and it is not there")
    home = os.path.dirname(ansible_mitogen.__file__)
    plugins.strategy_loader.add_directory(os.path.join(home, "plugins", "strategy"))

    def choose(original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plain = name.rpartition(".")[2]
        # Mitogen's own strategies ask for the class of the plain one.
        if plain in ("linear", "free", "host_pinned") and not kwargs.get("class_only"):
            name = f"mitogen_{plain}"
        return original(name, *args, **kwargs)

    api.PluginLoader.get.wrap(choose, plugins.strategy_loader)


def unpin(original: Any, *arguments: Any) -> None:
    """Mitogen pins its processes to the first cores, where a runner's batches would collide."""
    affinity: Any = sys.modules.get("ansible_mitogen.affinity")
    if affinity:
        affinity.policy = affinity.Policy()
    original(*arguments)
