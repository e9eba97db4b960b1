"""Under `--transport git`, Ansible finds in the copy what a playbook names by its absolute path."""

from __future__ import annotations

import os
from typing import Any

from ..seam import api


def install(shipment: dict[str, Any] | None) -> None:
    if not shipment:
        return
    tops, copy = tuple(os.path.join(top, "") for top in shipment["tops"]), shipment["copy"]

    def mapped(path: Any) -> Any:
        """What the commit lacks stays where it is, such as the destination of a `fetch`."""
        for top in tops:
            if isinstance(path, str) and f"{path}/".startswith(top):
                inside = copy + path[len(top) - 1 :]
                return inside if os.path.lexists(inside) else path
        return path

    def with_arguments(original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(*map(mapped, args), **{name: mapped(kwargs[name]) for name in kwargs})

    def find_role(original: Any, *args: Any, **kwargs: Any) -> Any:
        name, path = original(*args, **kwargs)
        return name, mapped(path)

    for entry in (
        api.DataLoader.path_dwim,
        api.DataLoader.path_dwim_relative,
        api.DataLoader.path_dwim_relative_stack,
        api.DataLoader.set_basedir,
        api.Playbook.load_playbook_data,
    ):
        entry.wrap(with_arguments)
    api.RoleDefinition.load_role_path.wrap(find_role)
