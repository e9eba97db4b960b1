"""Works out once, for all hosts and items, what Ansible makes of a keyword with a constant value.

A task, its blocks and its play context have some hundred keywords, which Ansible copies, templates
and converts at each item. Where that has left a constant as it was, it is not done again.
"""

from __future__ import annotations

import copy
import functools
import re
import sys
import threading
from typing import Any, Container, Iterator, Mapping, NamedTuple

from ..seam import api

CONSTANT_TYPES = {type(None), bool, int, str}  # exactly these: a subclass may carry tags
VARYING = re.compile("[{#]|__omit")  # may be a template, or stand for `omit`
MOST_VALUES = 4096


class Keyword(NamedTuple):
    name: str
    stored_as: str
    has_own_rule: bool  # a method of its own validates it, which may go by anything
    is_left_alone: bool  # while it is not set
    settled: set[tuple[type, Any]]  # values that validation has left as they were


class Few(Mapping[str, Any]):
    """Stands in for an item's table of keywords, and shortens this thread's next loop over it.

    Any other use gets the whole table: Ansible's results thread reads and copies the same tasks.
    """

    def __init__(self, item: Any, names: Container[str]) -> None:
        self.item = item
        self.names = names
        self.table = api.Keywords.fattributes(type(item))
        self.thread: int | None = threading.get_ident()

    def __enter__(self) -> None:
        api.Keywords.fattributes.set(self.item, self)

    def __exit__(self, *_: object) -> None:
        self.thread = None
        vars(self.item).pop(api.Keywords.fattributes.name, None)

    def __iter__(self) -> Iterator[str]:
        if self.thread != threading.get_ident():
            return iter(self.table)
        self.__exit__()
        return filter(self.names.__contains__, self.table)

    def __getitem__(self, name: str) -> Any:
        return self.table[name]

    def __len__(self) -> int:
        return len(self.table)


@functools.lru_cache(maxsize=None)
def keywords_of(kind: type) -> tuple[list[Keyword], list[str]]:
    """Those that stand for themselves, and the names of those that have an alias."""
    simple, aliased = [], []
    for name, about in api.Keywords.fattributes(kind).items():
        if about.alias:
            aliased.append(name)
            continue
        has_method = any(hasattr(kind, f"_{verb}_{name}") for verb in ("post_validate", "get_attr"))
        has_own_rule = has_method or about.required or getattr(about, "extend", False)
        is_idle = kind is api.Block.itself and not (about.static or about.always_post_validate)
        is_empty = kind is api.play_context.PlayContext.value and about.default is None
        is_left_alone = is_idle or (is_empty and not has_own_rule)
        simple.append(Keyword(name, sys.intern(f"_{name}"), has_own_rule, is_left_alone, set()))
    return simple, aliased


class Validated(NamedTuple):
    """A task's keywords that hold no template, by where they are stored."""

    before: dict[str, Any]
    after: dict[str, Any]
    varying: set[str]  # the names of the others


VALIDATED: dict[str, Validated] = {}  # by the task's id


def may_vary(value: Any) -> bool:
    if isinstance(value, (list, dict)):
        return any(map(may_vary, (*value, *value.values()) if isinstance(value, dict) else value))
    return (
        bool(VARYING.search(value)) if isinstance(value, str) else type(value) not in CONSTANT_TYPES
    )


def validate_task(original: Any, task: Any, templar: Any) -> Any:
    """Its keywords are all its own by now. `args` also goes by its action and its defaults."""
    stored, known = vars(task), VALIDATED.get(api.Task.uuid(task))
    if known and known.before.items() <= stored.items():
        stored.update((name, copy.copy(value)) for name, value in known.after.items())
        with Few(task, known.varying):
            return original(task, templar)
    places = {name: f"_{name}" for name in api.Keywords.fattributes(task)}
    fixed = {name for name in places if not may_vary(stored.get(places[name], task))} - {"args"}
    if any(task.environment or ()):  # a malformed one warns each host
        fixed.discard("environment")
    before = {places[name]: copy.copy(stored[places[name]]) for name in fixed}
    result = original(task, templar)
    after = {
        place: copy.copy(stored[place])
        for place, value in before.items()
        if (type(stored[place]), stored[place]) != (type(value), value)
    }
    if len(VALIDATED) < MOST_VALUES:
        VALIDATED[api.Task.uuid(task)] = Validated(before, after, places.keys() - fixed)
    return result


def validate(original: Any, item: Any, templar: Any) -> Any:
    """Only for the classes whose objects are all validated alike; includes are not."""
    if type(item) is api.Task.itself:
        return validate_task(original, item, templar)
    if type(item) not in (api.Block.itself, api.play_context.PlayContext.value):
        return original(item, templar)
    stored, unset = vars(item), api.attribute.Sentinel.value
    simple, aliased = keywords_of(item.__class__)
    wanted, tried = set(aliased), []
    for keyword in simple:
        value = stored.get(keyword.stored_as, unset)
        if value is unset and keyword.is_left_alone:
            continue
        if type(value) in CONSTANT_TYPES and not keyword.has_own_rule:
            if (type(value), value) in keyword.settled:
                continue
            tried.append((keyword, value))
        wanted.add(keyword.name)
    with Few(item, wanted):
        result = original(item, templar)
    for keyword, value in tried:
        is_same = stored.get(keyword.stored_as, unset) is value
        if is_same and not VARYING.search(str(value)) and len(keyword.settled) < MOST_VALUES:
            keyword.settled.add((type(value), value))
    return result


def duplicate(original: Any, item: Any) -> Any:
    stored, unset = vars(item), api.attribute.Sentinel.value
    simple, aliased = keywords_of(item.__class__)
    with Few(item, aliased):
        new = original(item)
    copied = vars(new)
    for keyword in simple:
        value = stored.get(keyword.stored_as, unset)
        is_fixed = value is None or value is unset or isinstance(value, (str, int))
        copied[keyword.stored_as] = value if is_fixed else copy.copy(value)
    return new


def install() -> None:
    api.Keywords.post_validate.wrap(validate)
    api.Keywords.copy.wrap(duplicate)
