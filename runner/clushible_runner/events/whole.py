"""A task's whole result as JSON, less its secrets and what only repeats other parts."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from ..redaction import MASK, SECRETS
from ..seam.callbacks import short_action
from . import detail
from .text import cut, masked, spelled, without_scratch

LARGEST_RESULT = 1 << 20  # in characters
KEPT = {"failed": (), "changed": ("changed",), "all": ("changed", "ok", "skipped")}
# `invocation` has the arguments as an action got them, before a module could mask any.
LEFT_OUT = {"invocation", "diff", "ansible_loop", "ansible_loop_var", "ansible_index_var"}
COPIES = {"stdout_lines": "stdout", "stderr_lines": "stderr"}
DECLARED_SECRET = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
# For releases whose results do not say which arguments were secret.
SECRET_ARGUMENT = re.compile(r"(?!update_)(\w+_)?(password|passwd|passphrase|secret|token|api_key)")


def note_secret_arguments(data: Any, task: Any) -> None:
    """Learns no_log arguments and the words of a split secret, which other text may repeat."""
    if isinstance(data.get("cmd"), list):
        SECRETS.split_in(data["cmd"])
    invocation = data.get("invocation")
    told = invocation.get("module_args") if isinstance(invocation, Mapping) else None
    for key, value in task.args.items():
        # Declared so only to keep it out of the node's log. Ansible shows it in the diff.
        is_content = key == "content" and short_action(task) == "copy"
        if isinstance(value, str) and "{{" not in value and not is_content:
            is_declared = isinstance(told, Mapping) and told.get(key) == DECLARED_SECRET
            if is_declared or (told is None and SECRET_ARGUMENT.fullmatch(key)):
                SECRETS.learn([value])


def visible(data: Any, is_item: bool = False) -> Any:
    if detail.is_hidden(data):
        return {"censored": detail.HIDDEN}
    kept = {
        key: value
        for key, value in data.items()
        if key not in LEFT_OUT
        and not str(key).startswith("_ansible")
        and not (key in COPIES and COPIES[key] in data)
    }
    if masked(kept.get("exception")) == "(traceback unavailable)":
        del kept["exception"]
    if is_item:
        kept[data["ansible_loop_var"]] = detail.label_of(data)
    results = kept.get("results")
    if isinstance(results, list):
        kept["results"] = [
            visible(part, True) if detail.is_item(part) else part for part in results
        ]
        # A loop's warnings are gathered without saying which item gave them.
        if any(detail.is_item(part) and detail.is_hidden(part) for part in results):
            kept = {key: kept[key] for key in ("changed", "failed", "results") if key in kept}
    if isinstance(kept.get("ansible_facts"), Mapping):
        kept["ansible_facts"] = without_secret_variables(kept["ansible_facts"])
    return without_secret_variables(kept, but=detail.USUAL_KEYS)


def without_secret_variables(values: Any, but: Any = ()) -> dict[str, Any]:
    return {k: MASK if k not in but and SECRETS.has_name(k) else v for k, v in values.items()}


def shrunk(value: Any, length: int) -> Any:
    """With no text over `length`, and no list or dictionary over a sixteenth of it."""
    count = length // 16
    if isinstance(value, str):
        return cut(value, length)
    if isinstance(value, list):
        rest = [f"[{len(value) - count} more cut]"] * (len(value) > count)
        return [shrunk(item, length) for item in value[:count]] + rest
    if isinstance(value, dict):
        kept = {cut(key, length): shrunk(value[key], length) for key in list(value)[:count]}
        return {**kept, "...": f"[{len(value) - count} more cut]"} if len(value) > count else kept
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def dumped(value: Any, limit: int = LARGEST_RESULT) -> str:
    """Valid JSON within the limit: the longest texts and lists give way first."""

    def readable(part: Any) -> Any:
        if isinstance(part, dict):
            return {spelled(key): readable(item) for key, item in part.items()}
        if isinstance(part, list):
            return list(map(readable, part))
        return spelled(without_scratch(part)) if isinstance(part, str) else part

    value, length = readable(masked(value)), limit
    while True:
        value_cut = shrunk(value, length)
        text = json.dumps(value_cut, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
        if len(text) <= limit:
            return text
        length //= 2


def as_json(data: Any) -> str:
    """Empty for a result under `no_log`."""
    return "" if detail.is_hidden(data) else dumped(visible(data))
