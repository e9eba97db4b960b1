"""The files that a computed name may mean, as glob patterns."""

from __future__ import annotations

import fnmatch
import functools
import glob
import itertools
import os
import re
from collections.abc import Mapping
from typing import Any, Callable

from jinja2 import nodes

from .expressions import ANYTHING, glob_of, is_template, parsed, text_in, texts_in

NOT_SEARCHED = {"roles", "collections", "ansible_collections", "site-packages"}
MOST_DIRECTORIES = 2000
MAGIC = ("ansible_", "role_")  # Ansible sets such variables over the extra ones


def pattern_of(value: Any, fill: Callable[[Any], str | None] = lambda _: None) -> str:
    if not isinstance(value, str):
        return ANYTHING
    text = next(texts_in(value))
    return glob_of(parsed(text), fill) if is_template(text) else glob.escape(text)


def first_found(terms: Any) -> list[str]:
    """The candidates of that lookup."""
    if isinstance(terms, list):
        return [pattern for term in terms for pattern in first_found(term)]
    if not isinstance(terms, Mapping):
        return [pattern_of(terms)]
    folders = first_found(terms.get("paths") or "")
    return [os.path.join(*pair) for pair in itertools.product(folders, first_found(terms["files"]))]


def value_of(node: Any, name: str, item: Any) -> Any:
    """Of `item`, `item.src` or `item['src']`."""
    if isinstance(node, (nodes.Getattr, nodes.Getitem)):
        owner = value_of(node.node, name, item)
        key = node.attr if isinstance(node, nodes.Getattr) else text_in(node.arg)
        return owner.get(key) if isinstance(owner, Mapping) else None
    return item if isinstance(node, nodes.Name) and node.name == name else None


def patterns_of(value: Any, task: Any) -> list[str]:
    """For an argument of the task. A loop that is written out gives a pattern for each item."""
    name = task.loop_control.loop_var if task.loop_control else "item"
    text = str(value).strip()
    try:
        if task.loop_with == "first_found" and re.fullmatch(rf"{{{{\s*{name}\s*}}}}", text):
            return first_found(task.loop)
        if call := re.fullmatch(
            r"""{{\s*lookup\(['"][\w.]*first_found['"],\s*(\w+)\)\s*}}""", text
        ):
            return first_found(task.vars[call[1]])
    except KeyError:
        return [ANYTHING]
    is_written_out = isinstance(task.loop, list) and task.loop_with in (None, "items", "list")
    items = task.loop if is_written_out else [None]
    fills = (functools.partial(fill_known, task, name, item) for item in items)
    return list(dict.fromkeys(pattern_of(value, fill) for fill in fills))


def fill_known(task: Any, loop_var: str, item: Any, node: Any) -> str:
    """The loop's item, or an extra variable, which only the loop's and Ansible's own override."""
    manager = task.get_variable_manager()
    if manager and isinstance(node, nodes.Name) and not node.name.startswith(MAGIC):
        if node.name not in (loop_var, task.loop_control and task.loop_control.index_var):
            return pattern_of(manager.extra_vars.get(node.name))
    return pattern_of(value_of(node, loop_var, item))


def is_computed(pattern: str) -> bool:
    return "*" in pattern.replace("[*]", "") or "<" in pattern


def placed(pattern: str, directories: Mapping[str, str]) -> str:
    """Replaces `<playbook_dir>` and its like with their paths, or with `*` if unknown."""

    def directory(found: re.Match[str]) -> str:
        path = directories.get(found[1])
        return glob.escape(os.path.abspath(path)) if path else ANYTHING

    return re.sub(r"<(\w+)>", directory, pattern)


def matches(pattern: str, directories: list[str]) -> list[str]:
    patterns = (os.path.join(glob.escape(base), pattern) for base in directories)
    return sorted({os.path.abspath(path) for whole in patterns for path in glob.glob(whole)})


@functools.lru_cache(maxsize=None)
def templates_below(base: str) -> list[str]:
    """All in `templates`, and any other `.j2`."""
    found = glob.glob(os.path.join(glob.escape(base), "templates", "**"), recursive=True)
    for directory, folders, names in itertools.islice(os.walk(base), MOST_DIRECTORIES):
        folders[:] = sorted(f for f in folders if f not in NOT_SEARCHED and not f.startswith("."))
        found += [os.path.join(directory, name) for name in names if name.endswith(".j2")]
    return [os.path.abspath(path) for path in found if os.path.isfile(path)]


@functools.lru_cache(maxsize=None)
def templates_like(pattern: str, search_path: tuple[str, ...]) -> list[str]:
    folders = [os.path.join(base, below) for base in search_path for below in ("templates", "")]
    if not is_computed(pattern):
        folders = ["/"] if pattern.startswith("/") else folders
        return list(filter(os.path.isfile, matches(pattern, folders)))
    ending = "*/" + placed(pattern, {}).lstrip("./")
    return sorted(
        {p for base in search_path for p in fnmatch.filter(templates_below(base), ending)}
    )
