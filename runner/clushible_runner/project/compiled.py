"""Finds the compiled code that a plugin may call.

No watch can tell which files or services such code uses, so the plugin must run on the home runner.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import gc
import importlib
import inspect
import itertools
import os
import sys
import types
from typing import Any, Iterable, Iterator

from ..seam import api
from ..wire.looks import Watched
from .plugin_code import OF_MACHINE, OF_NAMES, OF_PATHS, OURS, is_plugin_code

# Their compiled parts only compute.
HARMLESS = set(
    "OpenSSL bcrypt cryptography jinja2 jq jsonschema markupsafe passlib regex requests simplejson "
    "urllib3 yaml".split()
)
# Of Python's own library, these use the machine without an event.
UNWATCHED = {"ctypes", "dbm", "shelve", "spwd", "syslog"}
HOLDERS = (
    dict,
    list,
    tuple,
    types.CellType,
    functools.partial,
    staticmethod,
    classmethod,
    property,
)
MOST_PARTS = 500  # a larger one holds data


def unwrapped(function: Any) -> Any:
    function = inspect.unwrap(function)
    return function.original if isinstance(function, Watched) else function


# The watch replaces them in their modules, and not where they were imported by name.
REPLACED = {
    id(unwrapped(getattr(module, name))): f"{module.__name__}.{name}"
    for module, name in (*OF_PATHS, *OF_MACHINE, *OF_NAMES)
}


def imported_by(code: Any, package: str | None) -> Iterator[Any]:
    steps = list(dis.get_instructions(code)) if dis.opmap["IMPORT_NAME"] in code.co_code else []
    for level, names, step in zip(steps, steps[1:], steps[2:]):
        with contextlib.suppress(Exception):  # the plugin has its own answer to that
            if step.opname == "IMPORT_NAME":
                name = "." * level.argval + step.argval
                module = importlib.import_module(name, package)
                yield module
                for part in names.argval or ():
                    yield getattr(module, part, None) or importlib.import_module(
                        f"{name}.{part}", package
                    )


def named_by(function: Any, owner: Any) -> Iterator[Any]:
    yield function.__closure__, function.__defaults__
    codes = [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        yield from imported_by(code, function.__globals__.get("__package__"))
        for name in code.co_names:
            yield function.__globals__.get(name)
            yield inspect.getattr_static(owner, name, None)


def parts_of(item: Any) -> str | Iterable[Any]:
    """What it may call, or its name if that is compiled. A library counts by whole modules."""
    function = item.__func__ if inspect.ismethod(item) else item
    if inspect.isfunction(function) and is_plugin_code(function.__code__.co_filename):
        return named_by(function, getattr(item, "__self__", None))
    if inspect.isroutine(item) or isinstance(item, Watched):
        if name := REPLACED.get(id(unwrapped(item))):
            return name
    if isinstance(item, HOLDERS):
        return gc.get_referents(item)[:MOST_PARTS]
    name = getattr(item, "__module__", type(item).__module__)
    if not (module := item if inspect.ismodule(item) else sys.modules.get(name)):
        return ()
    top, path = module.__name__.partition(".")[0], getattr(module, "__file__", None) or ""
    is_pythons = path.startswith(os.path.dirname(os.__file__)) and "-packages/" not in path
    if top in UNWATCHED or (path.endswith(".so") and not is_pythons and top not in HARMLESS):
        return top
    if is_pythons or top in HARMLESS or not path or path.startswith((api.HOME, OURS)):
        return ()
    if module is item:
        return vars(module).values()
    return gc.get_referents(item) if is_plugin_code(path) else [module]


@functools.lru_cache(maxsize=None)
def compiled_code_of(plugin: Any) -> str:
    """The name of some that the function or class may call; empty if there is none."""
    found, seen = [plugin], set()
    for item in found:
        with contextlib.suppress(Exception):  # a library's proxy may fail at any look
            parts = parts_of(item)
            if isinstance(parts, str):
                return parts
            for part in itertools.filterfalse(lambda part: id(part) in seen, parts):
                seen.add(id(part))
                found.append(part)
    return ""


def need_of(plugin: Any) -> str:
    """Why it must run on the home runner, for a message; empty if it need not."""
    name = compiled_code_of(plugin)
    return name and f"calls the compiled code of {name}"
