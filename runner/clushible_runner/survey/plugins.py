"""The site's plugins that name `hostvars` or the play's hosts, and so may read other hosts."""

from __future__ import annotations

import contextlib
import glob
import importlib.util
import inspect
import os
import types
from typing import Any, Iterator

from ansible.plugins.loader import action_loader, filter_loader, lookup_loader, test_loader

from ..project.compiled import need_of
from ..project.plugin_code import (
    LOADERS,
    code_of,
    file_of,
    source_of,
    starts_programs,
    uses_machine,
)
from ..seam import api
from .expressions import AT_HOME, UNREADABLE, WHOLE_AT_HOME
from .reach import PLAY_HOSTS, Reach, text_of


def files_of(loader: Any) -> Iterator[str]:
    for directory in (*api.PluginLoader.extra_dirs(loader), *(loader.config or ())):
        yield from glob.glob(os.path.join(glob.escape(str(directory)), "*.py"))


def functions_in(path: str, holder: str, method: str) -> dict[str, Any]:
    """The filters or tests of a file, by name. Ansible warns of one that cannot be imported."""
    with contextlib.suppress(Exception):
        spec: Any = importlib.util.spec_from_file_location("surveyed_plugin", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return dict(getattr(getattr(module, holder)(), method)())
    return {}


def strings_in(function: Any, seen: set[Any]) -> Iterator[str]:
    """The string constants of a function, and of the functions and methods that it names."""
    owner, function = getattr(function, "__self__", None), inspect.unwrap(function)
    function = getattr(function, "__func__", function)
    if not isinstance(function, types.FunctionType) or function in seen:
        return
    seen.add(function)
    codes = [] if function.__code__.co_filename.startswith(api.HOME) else [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        yield from (value for value in code.co_consts if isinstance(value, str))
        for name in code.co_names:
            named = function.__globals__.get(name, getattr(owner, name, None))
            if isinstance(named, str):
                yield named
            elif inspect.isroutine(named):
                yield from strings_in(named, seen)


def words_in_filter(name: str) -> set[str]:
    """The names that a collection's filter spells out. If it cannot be read, it may read facts."""
    try:
        plugin = filter_loader.get(name)
        strings = set(strings_in(getattr(plugin, "j2_function", plugin), set()))
    except Exception:
        strings = set()
    return set(filter(str.isidentifier, strings)) or {"ansible_facts"}


def words_in_plugin(kind: str, name: str) -> set[str]:
    """The lists of the play's hosts that it names, and where it must run.

    A read of `hostvars` needs no such look, since it is caught when it happens.
    """
    if not (path := file_of(kind, name)):
        return set()
    text, need, words, what = source_of(path), "", set(), f"the {kind} '{name}'"
    with contextlib.suppress(Exception):  # Ansible says so if it cannot be loaded
        if kind in ("filter", "test"):
            code = LOADERS[kind].get(name).j2_function
            text = " ".join(strings_in(code, set()))
        else:
            code = LOADERS[kind].get(name, class_only=True)
        need = need_of(code)
    if kind in ("action", "lookup") and starts_programs(path):
        need = "starts programs"
    if need or (kind == "lookup" and uses_machine(path)):
        words.add(AT_HOME + what)
    if need and (kind == "action" or (kind == "lookup" and "hostvars" in code_of(path))):
        words.add(f"{WHOLE_AT_HOME}{what}, which {need} and needs its batch,")
    return words | {word for word in ("ansible_play_hosts_all", *PLAY_HOSTS) if word in text}


def collect(reach: Reach) -> None:
    reach.words_in_plugin = words_in_plugin
    reach.edges.clear()

    def note(name: str, text: str) -> None:
        if words := {
            word for word in ("hostvars", "ansible_play_hosts_all", *PLAY_HOSTS) if word in text
        }:
            reach.plugins.setdefault(name, set()).update(words | UNREADABLE)

    for path in (*files_of(action_loader), *files_of(lookup_loader)):
        note(os.path.basename(path)[:-3], text_of(path))
    for loader, holder, method in (
        (filter_loader, "FilterModule", "filters"),
        (test_loader, "TestModule", "tests"),
    ):
        for path in files_of(loader):
            for name, function in functions_in(path, holder, method).items():
                note(name, " ".join(strings_in(function, set())))
                if need_of(function):
                    what = f"the {method[:-1]} '{name}'"
                    reach.plugins.setdefault(name, set()).add(AT_HOME + what)
