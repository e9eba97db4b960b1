"""Reads a keyword of a task or a play context without Ansible's search, where that is needless.

Each task and loop item reads some hundreds, and nearly all are set or have nowhere to be inherited
from. Any other read goes to Ansible's own code.
"""

from __future__ import annotations

import functools
from typing import Any

from . import api


def read_directly() -> None:
    unset, context = api.attribute.Sentinel.value, api.play_context.PlayContext.value
    plain, inherited = api.Attribute.get.value, api.InheritedAttribute.get.value
    stored_as = functools.lru_cache(maxsize=None)(lambda name: f"_{name}")

    @functools.wraps(plain)
    def get_plain(keyword: Any, item: Any, kind: Any = None) -> Any:
        value = getattr(item, stored_as(keyword.name), unset)
        return plain(keyword, item, kind) if value is unset else value

    @functools.wraps(inherited)
    def get_inherited(keyword: Any, item: Any, kind: Any = None) -> Any:
        value = getattr(item, stored_as(keyword.name), unset)
        if value is not unset and not keyword.extend:
            return value
        if value is unset and kind is context and not callable(keyword.default):
            return keyword.default
        return inherited(keyword, item, kind)

    api.Attribute.get.replace(get_plain)
    api.InheritedAttribute.get.replace(get_inherited)
