"""Writes down each result as a site's callback gets it, less what differs between any two runs."""

import importlib
import json
import os
import sys
from collections.abc import Mapping
from typing import Any

from ansible.plugins.callback import CallbackBase

sys.path.append(os.environ["CLUSHIBLE_LIBRARY"])
callbacks = importlib.import_module("clushible_runner.seam.callbacks")
sys.path.pop()

COUNTERS = ("ok", "changed", "unreachable", "failures", "skipped", "rescued", "ignored")
VARYING = "start end delta src invocation exception warnings deprecations after_header".split()


def comparable(value: Any) -> Any:
    if isinstance(value, Mapping):
        kept = (key for key in value if key not in VARYING and not key.startswith("_ansible"))
        return {key: comparable(value[key]) for key in kept}
    if isinstance(value, (list, tuple)):
        return [comparable(item) for item in value]
    if value is None or isinstance(value, (int, float)):
        return value
    return str(value).replace(os.getcwd(), ".")


def write(host: str, *what: Any) -> None:
    with open(os.path.join("seen", host), "a") as file:
        print(json.dumps([host, *what]), file=file)


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "witness"
    CALLBACK_NEEDS_ENABLED = False

    def note(self, outcome: str, result: Any, *_: Any) -> None:
        task = callbacks.task_of(result)
        if not callbacks.meta_of(task):
            name = task.get_ds().get("name")
            write(
                callbacks.host_of(result).name, name, outcome, comparable(callbacks.data_of(result))
            )

    def v2_runner_on_ok(self, result: Any) -> None:
        self.note("ok", result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.note("ignored" if ignore_errors else "failed", result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.note("skipped", result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.note("unreachable", result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self.note("item", result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        """Of a split run, the counters that the controller gets are compared."""
        for host in stats.processed if "clushible_runner.zygote" not in sys.modules else ():
            write(host, "the recap", [stats.summarize(host)[name] for name in COUNTERS])
