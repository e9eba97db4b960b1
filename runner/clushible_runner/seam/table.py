"""Reads split.txt and speed.txt. An entry checks itself against Ansible, and gives access."""

from __future__ import annotations

import functools
import importlib
import inspect
import os
import types
from typing import Any, Callable, Iterator, Tuple

from .steps import around

Release = Tuple[int, ...]
HERE = os.path.dirname(os.path.abspath(__file__))


def release_of(version: str) -> Release:
    return tuple(int(part) for part in version.split(".")[:2])


def spans(releases: str, release: Release) -> bool:
    """Whether `all`, `2.19-`, `-2.18` or `2.15-2.18` takes in the release."""
    if releases == "all":
        return True
    first, last = releases.split("-")
    return release_of(first or "0") <= release <= release_of(last or "99")


def function_in(member: Any) -> Any:
    inner = getattr(member, "__func__", None) or getattr(member, "fget", member)
    return inspect.unwrap(inner) if callable(inner) else None


def parameters_of(function: Any) -> list[str]:
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [name for name in names if name not in ("self", "cls")]


@functools.lru_cache(maxsize=None)
def names_used_by(owner: type) -> set[Any]:
    """The attributes that its methods read or set. No object is made, since that has effects."""
    names: set[Any] = {*dir(owner), *getattr(owner, "__annotations__", ())}
    for base in owner.__mro__:
        for member in vars(base).values():
            if isinstance(member, (types.FunctionType, property)):
                code = getattr(function_in(member), "__code__", None)
                names.update(code.co_names + code.co_consts if code else ())
    return names


class Owner:
    """A class or a module. Its entries are its attributes, less the underscores around them."""

    def __init__(self, alias: str, path: str) -> None:
        self.alias = alias
        self.path = path

    @functools.cached_property
    def itself(self) -> Any:
        module, _, name = self.path.partition(":")
        found = importlib.import_module(module)
        return getattr(found, name) if name else found

    def __getattr__(self, name: str) -> Entry:
        raise AttributeError(f"the seam's table has no '{self.alias}.{name}' for this release")


class Entry:
    """A value in a module or a class."""

    def __init__(self, owner: Owner, shape: str, loss: str, purpose: str) -> None:
        self.owner = owner
        self.shape = shape
        self.name = shape.lstrip(".").partition("(")[0]
        self.loss = loss
        self.purpose = purpose

    def __str__(self) -> str:
        return f"{self.owner.path.replace(':', '.')}.{self.name}"

    @property
    def value(self) -> Any:
        return getattr(self.owner.itself, self.name)

    def fault(self) -> str:
        """How Ansible differs from the entry; empty if it does not."""
        return "" if hasattr(self.owner.itself, self.name) else "is missing"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Calls it. A method takes its object first, and follows that object's overrides."""
        if isinstance(self.owner.itself, type):
            return getattr(args[0], self.name)(*args[1:], **kwargs)
        return self.value(*args, **kwargs)

    def set(self, holder: Any, value: Any) -> None:
        setattr(holder, self.name, value)

    def replace(self, value: Any) -> None:
        self.set(self.owner.itself, value)

    def wrap(self, wrapper: Callable[..., Any], holder: Any = None) -> None:
        """Calls go to `wrapper`, with the original first. `holder` narrows it to one object."""
        around(self.owner.itself if holder is None else holder, self.name, wrapper)


class Field(Entry):
    """An attribute of a class's objects."""

    def fault(self) -> str:
        return "" if self.name in names_used_by(self.owner.itself) else "is missing"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return getattr(args[0], self.name, *args[1:])


class Function(Entry):
    @property
    def function(self) -> Any:
        return function_in(self.value)

    def fault(self) -> str:
        if super().fault():
            return super().fault()
        wanted = self.shape.partition("(")[2].rstrip(")").replace(",", " ").split()
        found = parameters_of(self.function)
        if wanted[-1:] == ["..."]:
            wanted[-1:] = found[len(wanted) - 1 :]
        return "" if found == wanted else f"takes ({', '.join(found)})"


class Trait(Entry):
    """Whether a function uses a name. It tells apart patch releases that behave differently."""

    def __init__(self, owner: Owner, shape: str, loss: str, purpose: str) -> None:
        super().__init__(owner, shape, loss, purpose)
        self.within, self.name = shape.split("?")

    def fault(self) -> str:
        return ""

    @property
    def value(self) -> bool:
        code = function_in(getattr(self.owner.itself, self.within)).__code__
        return self.name in code.co_names + code.co_varnames


def kind_of(shape: str) -> type[Entry]:
    if shape.startswith("."):
        return Field
    return Trait if "?" in shape else Function if "(" in shape else Entry


def rows(name: str) -> Iterator[str]:
    with open(os.path.join(HERE, name), encoding="utf-8") as file:
        yield from (line.rstrip() for line in file if line.strip() and not line.startswith("#"))


@functools.lru_cache(maxsize=None)
def entries_for(release: Release) -> list[Entry]:
    entries = []
    owners: dict[str, Owner] = {}
    for loss in ("split", "speed"):
        owner: Owner | None = None
        for row in rows(f"{loss}.txt"):
            if not row.startswith(" "):
                alias, _, path, *releases = row.split()
                applies = spans("".join(releases) or "all", release)
                owner = owners.setdefault(alias, Owner(alias, path)) if applies else None
                continue
            head, _, purpose = row.partition(" # ")
            span, shape = head.strip().split(None, 1)
            if owner and spans(span, release):
                entry = kind_of(shape)(owner, shape, loss, purpose)
                setattr(owner, entry.name.strip("_"), entry)
                entries.append(entry)
    return entries
