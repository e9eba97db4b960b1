"""Waits until ansible-playbook has loaded, has it judged, and only then starts the zygote.

Any other Python program that inherits the path is left as it is.
"""

from __future__ import annotations

import gc
import importlib.util
import os
import sys
from typing import Any

LAST_TO_LOAD = "ansible.executor.playbook_executor"


def enter(library: str) -> None:
    from . import check

    directory, verdict = os.path.dirname(library), check.judge()
    mode, reason = verdict.mode, verdict.reason
    rest = [entry for entry in os.environ["PYTHONPATH"].split(os.pathsep) if entry != library]
    os.environ["PYTHONPATH"] = os.pathsep.join(rest)
    if not rest:
        del os.environ["PYTHONPATH"]
    if mode != "basic" and not check.is_as_tested(verdict.like):
        verdicts = importlib.import_module("clushible_runner.selftest.verdicts")
        mode, reason = verdicts.decide(directory, verdict)
    if mode == "basic":
        with open(os.path.join(directory, "declined"), "w") as file:
            file.write(reason)
        sys.exit(1)
    importlib.import_module("clushible_runner.zygote").install(directory, mode, reason)


class Trigger:
    def __init__(self, library: str) -> None:
        self.library = library

    def find_spec(self, name: str, *_: object) -> Any:
        if name != LAST_TO_LOAD:
            return None
        sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, Trigger)]
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_enter(module: Any) -> None:
            execute(module)
            enter(self.library)

        spec.loader.exec_module = execute_and_enter
        return spec


def arm(library: str) -> None:
    # Ansible's start makes little garbage, and each collection in a fork copies pages.
    gc.set_threshold(50_000)
    trigger: Any = Trigger(library)
    sys.meta_path.insert(0, trigger)
