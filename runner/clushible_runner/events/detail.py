"""What a result says beyond its outcome. Nothing under `no_log` or `diff: false` gets through.

The controller folds equal texts, so nothing is added here that would differ between hosts.
"""

from __future__ import annotations

import difflib
import io
import json
import hashlib
import os
import re
from collections.abc import Mapping
from typing import Any, Callable

from ansible import constants

from ..redaction import MASK, SECRETS
from ..seam.callbacks import place_of
from .text import as_written, masked, readable, text_of, without_scratch

LONGEST_DIFF = 256 << 10  # both sides of the largest file that Ansible compares by default
MOST_ITEMS = 100
MOST_WARNINGS = 10
HIDDEN = "the output is hidden by no_log"
NOT_PRINTED = {"changed", "failed", "skipped", "invocation", "warnings", "deprecations"}
NOT_PRINTED |= {"ansible_loop_var", "ansible_index_var", "ansible_loop", "exception"}
NOT_PRINTED |= {"failed_when_result", "changed_when_result"}
USUAL_KEYS = {"changed", "failed", "msg", "rc", "stdout", "stderr", "results"}

Printer = Callable[[Any], str]  # of a result that succeeded


def within_project(place: str) -> str:
    """A task's file and line, the same wherever the project is checked out."""
    project = os.path.join(os.getcwd(), "")
    return as_written(place[len(project) :] if place.startswith(project) else place)


def shown_place(task: Any) -> str:
    return within_project(place_of(task))


def is_hidden(data: Any) -> bool:
    return "censored" in data or bool(data.get("_ansible_no_log"))


def is_skipped_by_check(data: Any, action: str) -> bool:
    """A condition or an empty loop gives its reason, which `no_log` hides."""
    if is_hidden(data):
        return action in ("command", "shell", "raw", "script")
    parts = data.get("results") or [data]
    return any("skip_reason" not in part and "skipped_reason" not in part for part in parts)


def is_item(part: Any) -> bool:
    return isinstance(part, Mapping) and ("ansible_loop_var" in part or is_hidden(part))


def mark_hidden(stats: dict[str, Any]) -> None:
    """Marks what `set_stats` returned under `no_log`, with the key that AWX uses."""
    if stats.get("data"):
        stats["data"] = {**stats["data"], "_ansible_no_log": True}


def shown_stats(custom: Any) -> str:
    """The stats of the run and of each host, without those marked as hidden."""
    shown = {
        owner: {key: MASK for key in stats if key != "_ansible_no_log"}
        if "_ansible_no_log" in stats
        else stats
        for owner, stats in masked(custom).items()
    }
    return text_of(shown, 1 << 24) if shown else ""


def streams(data: Any, told: str = "") -> str:
    """A command's output, unless `told` already has it. Two streams are labelled."""
    keys = ("stdout", "module_stdout", "stderr", "module_stderr")
    found = {key[-6:]: text_of(data[key]).strip() for key in keys if data.get(key)}
    found = {name: text for name, text in found.items() if text not in told}
    return named_texts(found) if len(found) > 1 else "".join(found.values())


def named_texts(texts: dict[str, str]) -> str:
    return "\n".join(name + (":\n" if "\n" in t else ": ") + t for name, t in texts.items())


def condition(task: Any, keyword: str) -> str:
    """As written, and empty if it is inherited."""
    source = task.get_ds() if task else None
    given = source.get(keyword, "") if isinstance(source, dict) else ""
    parts = [text_of(part, 500) for part in (given if isinstance(given, list) else [given])]
    return ": " + " and ".join(parts) if any(parts) and given is not True else ""


def failure(data: Any, task: Any) -> str:
    parts = [readable(data[key]).strip() for key in ("msg", "reason") if data.get(key)]
    if isinstance(data.get("message"), str) and (not parts or "ansible_included_var_files" in data):
        parts.append(text_of(data["message"]).strip())
    if data.get("rc") and len(parts) == 1 and "non-zero return code" in parts[0]:
        parts = [f"non-zero return code {text_of(data['rc'])}"]
    elif data.get("rc"):
        parts.append(f"return code {text_of(data['rc'])}")
    if "assertion" in data and parts == ["Assertion failed"]:
        parts = [f"assertion failed: {text_of(data['assertion'])}"]
    verdict = data.get("failed_when_result")
    if isinstance(verdict, str):
        parts.append(text_of(verdict))  # why the condition could not be evaluated
    elif verdict:
        parts.append("failed_when is true" + condition(task, "failed_when"))
    if data.get("attempts") and (until := condition(task, "until")):
        parts.append(f"until is still false at attempt {text_of(data['attempts'])}{until}")
    parts.append(streams(data, "\n".join(parts)))
    return "\n".join(filter(None, parts))


def own_keys(data: Any) -> list[str]:
    left_out = NOT_PRINTED | {data.get("ansible_loop_var"), data.get("ansible_index_var")}
    return [name for name in data if name not in left_out and not name.startswith("_ansible")]


def printed(data: Any) -> str:
    """By `debug`."""
    if "msg" in data:
        return readable(data["msg"])
    texts = {
        text_of(name): MASK if SECRETS.has_name(name) else readable(data[name])
        for name in own_keys(data)
    }
    return named_texts(texts)


def lines_of(value: Any) -> list[str]:
    value = "" if value is None else masked(value)
    if not isinstance(value, str):
        value = json.dumps(value, sort_keys=True, indent=4) + "\n"
    # Not `splitlines`, which would also end a line at a form feed or a carriage return.
    lines = io.StringIO(value, newline="\n").readlines()
    if lines and not lines[-1].endswith("\n"):
        lines[-1] += "\n\\ No newline at end of file\n"
    return lines


def diff_of(data: Any) -> str:
    pieces = []
    diffs = data.get("diff") if data.get("changed") else None
    for diff in diffs if isinstance(diffs, list) else [diffs]:
        if not isinstance(diff, Mapping):
            continue
        if "src_binary" in diff or "dst_binary" in diff:
            pieces.append("diff skipped: the file is binary\n")
        if "src_larger" in diff or "dst_larger" in diff:
            pieces.append("diff skipped: the file is too large\n")
        if "before" in diff and "after" in diff:
            before, after = (
                f"{side}: {text_of(diff[side + '_header'])}" if side + "_header" in diff else side
                for side in ("before", "after")
            )
            old, new = lines_of(diff["before"]), lines_of(diff["after"])
            pieces += difflib.unified_diff(old, new, before, after, n=constants.DIFF_CONTEXT)
        if diff.get("prepared"):
            pieces.append(text_of(diff["prepared"], LONGEST_DIFF).rstrip("\n") + "\n")
    return without_scratch("".join(pieces))


def digest_of_change(data: Any, task: Any) -> str:
    """Of what a diff may hide or leave out. It is compared, and never shown or stored."""
    parts = [part for part in (data, *(data.get("results") or ())) if isinstance(part, Mapping)]
    diffs = [part.get("diff") for part in parts]
    diffs = [diff for some in diffs for diff in (some if isinstance(some, list) else [some])]
    wanted = [diff.get("after") for diff in diffs if isinstance(diff, Mapping)]
    items = [part.get(part.get("ansible_loop_var")) for part in parts]
    arguments = {name: task.args[name] for name in task.args if not name.startswith("_ansible")}
    text = json.dumps([arguments, items, wanted], default=str, skipkeys=True)
    text = re.sub(r"/[0-9a-f]{40,}-[0-9a-f]{16}\b", "", without_scratch(text))  # the commit's copy
    return hashlib.sha256(text.encode()).hexdigest()


def warnings_of(data: Any) -> list[str]:
    found = []
    for key, prefix in (("warnings", ""), ("deprecations", "deprecated: ")):
        given = masked(data.get(key)) or []
        for warning in given if isinstance(given, list) else [given]:
            text = warning.get("msg", warning) if isinstance(warning, dict) else warning
            found.append(prefix + without_scratch(text_of(text)))
    return list(dict.fromkeys(found))[:MOST_WARNINGS]


def message_of(data: Any, failed: bool, prints: Printer | None, task: Any = None) -> str:
    if is_hidden(data):
        return HIDDEN if failed else ""
    return without_scratch(failure(data, task) if failed else prints(data) if prints else "")


def label_of(data: Any) -> str:
    label = data.get("_ansible_item_label", data.get(data.get("ansible_loop_var", "item")))
    return "(hidden)" if is_hidden(data) else text_of(label, 200)


def item_of(data: Any, outcome: str, prints: Printer | None, task: Any) -> list[str]:
    return [
        label_of(data),
        "unreachable" if data.get("unreachable") else outcome,
        message_of(data, outcome == "failed", prints, task),
    ]


def shortened(items: list[Any]) -> list[Any]:
    """Keeps failed items before others, and says how many of each outcome are left out."""
    if len(items) <= MOST_ITEMS:
        return items
    items = sorted(items, key=lambda item: item[1] in ("ok", "changed"))
    rest = [outcome for _, outcome, _ in items[MOST_ITEMS:]]
    counts = [[f"{rest.count(outcome)} more", outcome, ""] for outcome in dict.fromkeys(rest)]
    return items[:MOST_ITEMS] + counts


def describe(data: Any, failed: bool, prints: Printer | None, task: Any, items: list[Any]) -> Any:
    """`data` is a result as callbacks get it, and `items` are its loop's, already described."""
    results = data.get("results")
    loop = list(filter(is_item, results if isinstance(results, list) else ()))
    visible = [] if is_hidden(data) else [data, *(part for part in loop if not is_hidden(part))]
    # Of a loop whose items were unreachable, Ansible says that all were completed.
    is_told = loop and not is_hidden(data) and data.get("msg") == "All items completed"
    found = {
        "message": "" if is_told else message_of(data, failed, None if loop else prints, task),
        "diff": text_of("".join(map(diff_of, visible)), LONGEST_DIFF) if task.diff else "",
        # A loop's warnings are gathered without saying which item gave them.
        "warnings": warnings_of(data) if len(visible) > len(loop) else [],
        "items": shortened(items),
    }
    return {key: value for key, value in found.items() if value}
