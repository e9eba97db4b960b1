"""What a host answers to -m, and to `clushible facts`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import detail, whole
from .text import masked, readable, text_of

LARGEST_FACT = 256 << 10
MISSING = object()


def answer(data: Any) -> str:
    """A command's output, or else all that the module returned."""
    if "rc" in data and "stdout" in data:
        # ssh says this at the end of each `raw`, with the host's address.
        lines = text_of(data.get("stderr") or "").splitlines()
        errors = [line for line in lines if not line.startswith("Shared connection to ")]
        output = text_of(data["stdout"]).rstrip()
        return "\n".join(filter(None, [output, *(f"stderr: {line}" for line in errors)]))
    values = whole.visible(data)
    facts = values.pop("ansible_facts", {})
    if isinstance(facts, Mapping):
        values.update({k: v for k, v in facts.items() if k != "discovered_interpreter_python"})
    keys = sorted(detail.own_keys(values))
    return text_of(detail.named_texts({text_of(key): readable(values[key]) for key in keys}))


def value_at(value: Any, path: list[str]) -> Any:
    """A key may have dots in it, as a VLAN's interface has."""
    if not path:
        return value
    if isinstance(value, list) and path[0].isdigit() and int(path[0]) < len(value):
        return value_at(value[int(path[0])], path[1:])
    for count in range(len(path), 0, -1) if isinstance(value, dict) else ():
        key = ".".join(path[:count])
        for spelling in (key, key.replace("-", "_")):
            if spelling in value:
                return value_at(value[spelling], path[count:])
    return MISSING


def facts(data: Any, names: list[str]) -> list[list[str]]:
    """An item for each name, with the value as JSON, or nothing if the host has no such fact."""
    given = {} if detail.is_hidden(data) else masked(data.get("ansible_facts") or {})
    known = {**{key.replace("ansible_", "", 1): given[key] for key in given}, **given}
    known["ansible_facts"] = dict(known)
    values = ((name, value_at(known, name.split("."))) for name in names)
    return [[n, "ok", "" if v is MISSING else whole.dumped(v, LARGEST_FACT)] for n, v in values]
