"""Walks through results and facts without Ansible's general machinery, as far as they are JSON."""

from __future__ import annotations

from typing import Any

from ..seam import api

SCALARS = {str, int, float, bool, type(None)}
INTERNAL = "_ansible_"


def to_native(original: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
    def convert(item: Any) -> Any:
        kind = type(item)
        if kind is dict and set(map(type, item)) <= SCALARS:
            return {key: it if type(it) in SCALARS else convert(it) for key, it in item.items()}
        if kind is list:
            return [it if type(it) in SCALARS else convert(it) for it in item]
        return original(item, *args, **kwargs)

    return convert(value)


def has_internal_keys(value: Any) -> bool:
    """True also for whatever only Ansible can judge."""
    if type(value) is dict:
        if any(type(key) is not str or key.startswith(INTERNAL) for key in value):
            return True
        value = value.values()
    elif type(value) is not list:
        return True
    return any(has_internal_keys(item) for item in value if type(item) not in SCALARS)


def strip_keys(original: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
    return original(value, *args, **kwargs) if has_internal_keys(value) else value


def install() -> None:
    api.clean.strip_internal_keys.wrap(strip_keys)
    if api.RELEASE >= (2, 19):
        api.utils_vars.transform_to_native_types.wrap(to_native)
