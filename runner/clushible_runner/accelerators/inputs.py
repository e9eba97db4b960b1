"""All that a template's value depends on, where that can be proved."""

from __future__ import annotations

import functools
from typing import Any, Container, Iterator, Mapping, NamedTuple, Tuple

from jinja2 import nodes

from ..survey.expressions import is_template, parsed, text_in

Path = Tuple[str, ...]  # a variable, and the members that are read of it

# They give the same for the same arguments, and read nothing else.
FUNCTIONS = set(
    "abs basename bool boolean changed combine contains count d default defined dict2items dirname "
    "eq equalto failed false falsy first flatten float in int items2dict iterable join last length "
    "list lower map mapping match max min ne none number quote regex regex_escape regex_replace "
    "regex_search reject rejectattr replace search select selectattr sequence skipped sort split "
    "string succeeded success sum ternary trim true truthy undefined upper version".split()
)
METHODS = set("endswith get items keys lower replace split startswith strip upper values".split())
NAMES_A_FUNCTION = {"map": 0, "select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1}
OPERATIONS: tuple[type, ...] = (nodes.Template, nodes.Output, nodes.If, nodes.Literal, nodes.Concat)
OPERATIONS += (nodes.BinExpr, nodes.UnaryExpr, nodes.Compare, nodes.CondExpr, nodes.Helper)
OPERATIONS += (nodes.Getitem, nodes.Slice)
PLAIN = {str, int, bool, type(None)}
MOST_VALUES = 200
MISSING = object()


class Unknown(Exception):
    """The template may depend on anything."""


class Reads(NamedTuple):
    paths: frozenset[Path]
    functions: frozenset[str]


def path_of(node: Any) -> Path:
    """Empty unless it is a variable's member, by keys that are written out."""
    if isinstance(node, nodes.Name):
        return (node.name,)
    key = node.attr if isinstance(node, nodes.Getattr) else None
    key = text_in(node.arg) if isinstance(node, nodes.Getitem) else key
    owner = path_of(node.node) if key and not hasattr(dict, key) else ()
    return owner and (*owner, str(key))


def parts_of(node: Any) -> Iterator[Path | str]:
    """The paths that it reads, and the filters and tests that it applies."""
    if path := path_of(node):
        yield path
        return
    if isinstance(node, (nodes.Filter, nodes.Test)) and not (node.dyn_args or node.dyn_kwargs):
        name = node.name.replace("ansible.builtin.", "")
        place = NAMES_A_FUNCTION.get(name, len(node.args))
        yield from (name, *(text_in(given) or "" for given in node.args[place:][:1]))
    elif isinstance(node, nodes.Call) and getattr(node.node, "attr", "") in METHODS:
        node = nodes.List([node.node.node, *list(node.iter_child_nodes())[1:]])
    elif is_template(text_in(node)) or not isinstance(node, OPERATIONS):
        raise Unknown()
    for child in node.iter_child_nodes():
        yield from parts_of(child)


@functools.lru_cache(maxsize=1 << 13)
def reads_of(text: str) -> Reads | None:
    try:
        parts = set(parts_of(None if text.startswith("#jinja2") else parsed(text)))
    except Unknown:
        return None
    functions = frozenset(part for part in parts if isinstance(part, str))
    paths = frozenset(part for part in parts if isinstance(part, tuple))
    return Reads(paths, functions) if functions <= FUNCTIONS else None


class Inputs:
    """Two with equal `marks` give a template the same, while the first one's `held` are kept."""

    def __init__(self, variables: Mapping[str, Any], foreign: Container[str]) -> None:
        """`foreign` are filters and tests that a site has replaced."""
        self.variables = variables
        self.foreign = foreign
        self.marks: list[Any] = []
        self.held: list[Any] = []  # known by their ids, since Ansible's tags on them count too
        self.used: dict[str, Any] = {}

    def add_template(self, text: str) -> None:
        reads = reads_of(str.__str__(text))
        if reads is None or any(name in self.foreign for name in reads.functions):
            raise Unknown()
        for name, *keys in reads.paths:
            value = self.variables.get(name, MISSING)
            if value is not MISSING:
                self.used[name] = value
            while keys and is_dict(value):
                self.mark(value)
                value = value.get(keys.pop(0), MISSING)
            self.marks.append(len(keys))
            self.add(value)

    def mark(self, value: Any) -> None:
        if type(value) not in (dict, list, str):
            self.held.append(value)
            self.marks.append(id(value))

    def add(self, value: Any) -> None:
        kind, marks = type(value), self.marks
        if len(marks) > MOST_VALUES:
            raise Unknown()
        if kind in PLAIN or value is MISSING:
            marks += kind, value
        elif isinstance(value, (str, int, float)):
            marks.append(kind)
            self.mark(value)
        elif is_dict(value) or getattr(kind, "__getitem__", None) is list.__getitem__:
            marks += kind, len(value)
            self.mark(value)
            for item in (*value, *value.values()) if isinstance(value, dict) else value:
                self.add(item)
        else:
            raise Unknown()
        if is_template(value):
            self.add_template(value)


def is_dict(value: Any) -> bool:
    """Not one that works out its values when they are read."""
    return getattr(type(value), "__getitem__", None) is dict.__getitem__
