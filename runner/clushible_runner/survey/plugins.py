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

from ..project.plugin_code import code_of, source_of, starts_programs, uses_machine
from ..seam import api, tasks
from .expressions import AT_HOME, UNREADABLE, WHOLE_AT_HOME, is_template
from .reach import PLAY_HOSTS, Reach, text_of

LOADERS = dict(action=action_loader, filter=filter_loader, lookup=lookup_loader, test=test_loader)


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


def file_of(kind: str, name: str) -> str:
    """Empty unless it is a site's or a collection's."""
    with contextlib.suppress(Exception):
        if is_template(name) or name.startswith("ansible.builtin."):
            return ""
        loader = LOADERS[kind]
        path = (
            loader.find_plugin(name)
            if kind in ("action", "lookup")
            else tasks.file_of(loader.get(name))
        )
        return str(path) if source_of(path) else ""
    return ""


def words_in_plugin(kind: str, name: str) -> set[str]:
    """The lists of the play's hosts that it names, and where it must run.

    A read of `hostvars` needs no such look, since it is caught when it happens.
    """
    text, words, what = "", set(), f"the {kind} '{name}'"
    if kind in ("filter", "test"):
        with contextlib.suppress(Exception):
            plugin = LOADERS[kind].get(name)
            text = " ".join(strings_in(getattr(plugin, "j2_function", plugin), set()))
    elif path := file_of(kind, name):
        text = source_of(path)
        if starts_programs(path) or (kind == "lookup" and uses_machine(path)):
            words.add(AT_HOME + what)
        if starts_programs(path) and (kind == "action" or "hostvars" in code_of(path)):
            words.add(f"{WHOLE_AT_HOME}{what}, which starts programs and needs its batch,")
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
