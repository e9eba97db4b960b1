"""A task's result as the strategy has it, before it is converted for callbacks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Iterator

from . import api

IS_UNIFIED = api.RELEASE >= (2, 21)  # an object with fields, in place of a dictionary


def host_of(result: Any) -> Any:
    return api.Result.host(result)


def task_of(result: Any) -> Any:
    return api.Result.task(result)


def data_of(result: Any) -> Any:
    if IS_UNIFIED:
        return result.utr.as_result_dict(for_round_trip=True)
    return api.Result.return_data(result) if api.RELEASE >= (2, 19) else api.Result.result(result)


def is_failed(result: Any) -> bool:
    return bool(result.utr.failed if IS_UNIFIED else result.is_failed())


def is_unreachable(result: Any) -> bool:
    return bool(result.utr.unreachable if IS_UNIFIED else result.is_unreachable())


def is_skipped(result: Any) -> bool:
    return bool(result.utr.skipped if IS_UNIFIED else result.is_skipped())


def unreachable(host: Any, task: Any, message: str) -> Any:
    """`task` is a copy, which is changed so that nothing can ignore or register this."""
    task.ignore_unreachable, task.register = False, None
    data = {"unreachable": True, "msg": message}
    if IS_UNIFIED:
        unified = api.Unified.from_action_result_dict.value(data)
        return api.Result.itself(host=host, task=task, utr=unified)
    return api.Result.itself(host, task, data, {})


def hidden_stats(result: Any) -> Iterator[dict[str, Any]]:
    """What `set_stats` returned under `no_log`, each as a dictionary with the key `data`."""
    if IS_UNIFIED:
        whole = result.utr
        parts = [(p.stats, whole.no_log or p.no_log) for p in (whole, *(whole.loop_results or ()))]
    else:
        whole = data_of(result)
        items = whole.get("results")
        parts = [
            (p.get("ansible_stats"), whole.get("_ansible_no_log") or p.get("_ansible_no_log"))
            for p in (whole, *(items if isinstance(items, list) else ()))
            if isinstance(p, Mapping)
        ]
    return (stats for stats, hidden in parts if hidden and isinstance(stats, dict))
