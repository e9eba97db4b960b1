"""Gets into the site's own ansible-playbook, whatever wraps it, through PYTHONPATH.

Any other Python program that inherits the path is left as it is.
"""

import gc
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


class Trigger:
    """Installs the adapter once Ansible has imported its playbook executor."""

    def find_spec(self, name: str, *_: object) -> Any:
        if name == "ansible":
            # Its start makes little garbage, and each collection in a fork copies pages.
            gc.set_threshold(50_000)
        if name != "ansible.executor.playbook_executor":
            return None
        sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, Trigger)]
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_install(module: Any) -> None:
            execute(module)
            importlib.import_module("clushible_runner.adapter.zygote").install(HERE)

        spec.loader.exec_module = execute_and_install
        return spec


def run_the_sites_own() -> None:
    others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


trigger: Any = Trigger()
sys.meta_path.insert(0, trigger)
run_the_sites_own()
