"""What plugins read while they are loaded. Ansible has done that unwatched, so it is done again.

It spoils the process, which must end soon.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import runpy
import sys
from typing import Any, Iterable

from ..project.plugin_code import LISTINGS, PROGRAMS, is_called_by, is_plugin_code


def load(path: str) -> None:
    _, is_in_collection, below = path.rpartition("/ansible_collections/")
    if is_in_collection:
        name = below[: -len(".py")].replace("/", ".")
        found = vars(importlib.import_module(f"ansible_collections.{name}"))
    else:
        found = runpy.run_path(path)
    if "ActionModule" in found:
        found["ActionModule"](*[None] * 6)
    for holder in found.keys() & {"FilterModule", "TestModule", "LookupModule"}:
        plugin = found[holder]()
        getattr(plugin, "filters", getattr(plugin, "tests", dict))()


class Imports:
    def __init__(self, plugins: Iterable[str]) -> None:
        self.read: set[str] = set()
        self.starts_programs: set[str] = set()  # the plugins that do
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__file__", None)
            if file and is_plugin_code(file) and not hasattr(module, "__path__"):
                del sys.modules[name]
        self.plugin = ""
        sys.addaudithook(self.audit)
        for self.plugin in plugins:
            with contextlib.suppress(Exception):  # Ansible says so if a task needs it
                load(self.plugin)
        self.plugin = ""

    def audit(self, event: str, args: Any) -> None:
        is_read = event in LISTINGS or (event == "open" and not args[2] & os.O_ACCMODE)
        if self.plugin and (is_read or event in PROGRAMS) and is_called_by(is_plugin_code):
            if not is_read:
                self.starts_programs.add(self.plugin)
            elif isinstance(args[0], (str, bytes, os.PathLike)):
                self.read.add(os.fsdecode(args[0]))
