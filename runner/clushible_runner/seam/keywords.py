"""Reads and sets a keyword of a task or a play context without Ansible's needless work.

Each task and loop item reads some hundreds, and nearly all are set or have nowhere to be inherited
from. Any other read goes to Ansible's own code.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

from . import api


def read_directly() -> None:
    unset, context = api.attribute.Sentinel.value, api.play_context.PlayContext.value
    plain, inherited = api.Attribute.get.value, api.InheritedAttribute.get.value
    store = api.Attribute.set.value
    # Python finds an attribute much sooner by an interned name.
    stored_as = functools.lru_cache(maxsize=None)(lambda name: sys.intern(f"_{name}"))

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

    @functools.wraps(store)
    def set_plain(keyword: Any, item: Any, value: Any) -> None:
        if keyword.alias is None:
            setattr(item, stored_as(keyword.name), value)
        else:
            store(keyword, item, value)

    api.Attribute.set.replace(set_plain)
    api.Attribute.get.replace(get_plain)
    api.InheritedAttribute.get.replace(get_inherited)
