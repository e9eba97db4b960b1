"""Under `--transport git`, Ansible finds in the copy what a playbook names by its absolute path."""

from __future__ import annotations

import os
from typing import Any

from ansible.parsing.dataloader import DataLoader

from . import compat


def install(shipment: dict[str, Any] | None) -> None:
    if not shipment:
        return
    tops, copy = tuple(os.path.join(top, "") for top in shipment["tops"]), shipment["copy"]

    def mapped(path: Any) -> Any:
        """What the commit lacks stays where it is, such as the destination of a `fetch`."""
        for top in tops:
            if isinstance(path, str) and path.startswith(top):
                inside = os.path.join(copy, path[len(top) :].lstrip("/"))
                return inside if os.path.lexists(inside) else path
        return path

    def resolve(original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(*map(mapped, args), **kwargs)

    for name in ("path_dwim", "path_dwim_relative", "path_dwim_relative_stack"):
        if hasattr(DataLoader, name):
            compat.around(DataLoader, name, resolve)
