"""What a result says beyond its outcome. Nothing under `no_log` or `diff: false` gets through.

The controller folds equal texts, so nothing is added here that would differ between hosts.
"""

from __future__ import annotations

import difflib
import io
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ansible import constants

from ..seam.callbacks import place_of

LONGEST_MESSAGE = 16 << 10
LONGEST_DIFF = 256 << 10  # both sides of the largest file that Ansible compares by default
MOST_ITEMS = 100
MOST_WARNINGS = 10
HIDDEN = "the output is hidden by no_log"
NOT_PRINTED = {"changed", "failed", "skipped", "invocation", "warnings", "deprecations"}
NOT_PRINTED |= {"ansible_loop_var", "ansible_index_var", "ansible_loop", "exception"}
NOT_PRINTED |= {"failed_when_result", "changed_when_result"}


def plain(value: Any, depth: int = 0) -> Any:
    """JSON's own types. Anything else is named, not converted: that could decrypt a vault."""
    if "Vault" in type(value).__name__ or "Encrypted" in type(value).__name__ or depth > 30:
        return "<hidden>"
    if value is None or isinstance(value, (str, bool, int, float)):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [plain(item, depth + 1) for item in value]
    if hasattr(value, "event"):
        return str(value.event.msg)
    return value.isoformat() if hasattr(value, "isoformat") else f"<{type(value).__name__}>"


def cut(text: str, limit: int) -> str:
    """Keeps both ends, since a program tends to say last why it failed."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-(limit // 2) :]
    if "\n" not in head or "\n" not in tail.rstrip():
        return f"{head}[{len(text) - len(head) - len(tail)} characters cut]{tail}"
    # Whole lines come out the same for hosts whose names differ in length.
    head, tail = head[: head.rindex("\n") + 1], tail[tail.index("\n") + 1 :]
    missing = text.count("\n", len(head), len(text) - len(tail))
    return f"{head}[{missing} line{'s' * (missing != 1)} cut]\n{tail}"


def spelled(text: str) -> str:
    """Spells out the bytes that were not UTF-8, which Ansible keeps as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()


def text_of(value: Any, limit: int = LONGEST_MESSAGE) -> str:
    value = plain(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return spelled(cut(text, limit))


def readable(value: Any) -> str:
    """As `text_of`, but a structure that is too long for one line gets several."""
    value = plain(value)
    text = text_of(value)
    if isinstance(value, str) or len(text) <= 100:
        return text
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return text_of("\n".join(value))
    return text_of(json.dumps(value, ensure_ascii=False, indent=2, sort_keys=True))


def without_scratch(text: str) -> str:
    """Ansible's temporary directory differs between runners, and is gone when anyone reads this."""
    scratch = constants.DEFAULT_LOCAL_TMP
    if scratch not in text:
        return text
    return re.sub(re.escape(scratch) + r"(/tmp\w{8}\b)?", "<tmp>", text)


def within_project(place: str) -> str:
    """A task's file and line, the same wherever the project is checked out."""
    project = os.path.join(os.getcwd(), "")
    return text_of(place[len(project) :] if place.startswith(project) else place)


def shown_place(task: Any) -> str:
    return within_project(place_of(task))


def is_hidden(data: Any) -> bool:
    return "censored" in data or bool(data.get("_ansible_no_log"))


def mark_hidden(stats: dict[str, Any]) -> None:
    """Adds AWX's mark to what `set_stats` returned under `no_log`."""
    if stats.get("data"):
        stats["data"] = {**stats["data"], "_ansible_no_log": True}


def shown_stats(custom: Any) -> str:
    """What `set_stats` gathered for the run and for each host, less the values beside a mark."""
    shown = {
        owner: {key: "<hidden>" for key in stats if key != "_ansible_no_log"}
        if "_ansible_no_log" in stats
        else stats
        for owner, stats in plain(custom).items()
    }
    return text_of(shown, 1 << 24) if shown else ""


def failure(data: Any) -> str:
    parts = [readable(data[key]).strip() for key in ("msg", "reason") if data.get(key)]
    if data.get("rc") and len(parts) == 1 and "non-zero return code" in parts[0]:
        parts = [f"non-zero return code {text_of(data['rc'])}"]
    if "assertion" in data and parts == ["Assertion failed"]:
        parts = [f"assertion failed: {text_of(data['assertion'])}"]
    verdict = data.get("failed_when_result")
    if isinstance(verdict, str):
        parts.append(text_of(verdict))  # why the condition could not be evaluated
    elif verdict and not data.get("rc"):
        parts.append("failed_when is true")
    # The error output alone if there is any: the rest tends to differ between hosts.
    keys = ("stderr", "module_stderr", "stdout", "module_stdout")
    outputs = (text_of(data[key]).strip() for key in keys if data.get(key))
    output = next(filter(None, outputs), "")
    if not any(output in part for part in parts):
        parts.append(output)
    return "\n".join(filter(None, parts))


def printed(data: Any) -> str:
    if "msg" in data:
        return readable(data["msg"])
    left_out = NOT_PRINTED | {data.get("ansible_loop_var"), data.get("ansible_index_var")}
    names = [name for name in data if name not in left_out and not name.startswith("_ansible")]
    texts = ((text_of(name), readable(data[name])) for name in names)
    return "\n".join(name + (":\n" if "\n" in text else ": ") + text for name, text in texts)


def lines_of(value: Any) -> list[str]:
    value = "" if value is None else plain(value)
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


def warnings_of(data: Any) -> list[str]:
    found = []
    for key, prefix in (("warnings", ""), ("deprecations", "deprecated: ")):
        given = plain(data.get(key)) or []
        for warning in given if isinstance(given, list) else [given]:
            text = warning.get("msg", warning) if isinstance(warning, dict) else warning
            found.append(prefix + without_scratch(text_of(text)))
    return list(dict.fromkeys(found))[:MOST_WARNINGS]


def message_of(data: Any, failed: bool, prints: bool) -> str:
    if is_hidden(data):
        return HIDDEN if failed else ""
    return without_scratch(failure(data) if failed else printed(data) if prints else "")


def item_of(data: Any, outcome: str, prints: bool) -> list[str]:
    label = data.get("_ansible_item_label", data.get(data.get("ansible_loop_var", "item")))
    return [
        "(hidden)" if is_hidden(data) else text_of(label, 200),
        "unreachable" if data.get("unreachable") else outcome,
        message_of(data, outcome == "failed", prints),
    ]


def shortened(items: list[Any]) -> list[Any]:
    """Keeps failed items before others, and says how many of each outcome are left out."""
    if len(items) <= MOST_ITEMS:
        return items
    items = sorted(items, key=lambda item: item[1] in ("ok", "changed"))
    rest = [outcome for _, outcome, _ in items[MOST_ITEMS:]]
    counts = [[f"{rest.count(outcome)} more", outcome, ""] for outcome in dict.fromkeys(rest)]
    return items[:MOST_ITEMS] + counts


def describe(data: Any, failed: bool, prints: bool, diffs: bool, items: list[Any]) -> Any:
    """`data` is a result as callbacks get it, and `items` are its loop's, already described."""
    results = data.get("results")
    loop = [
        part
        for part in (results if isinstance(results, list) else ())
        if isinstance(part, Mapping) and ("ansible_loop_var" in part or is_hidden(part))
    ]
    visible = [] if is_hidden(data) else [data, *(part for part in loop if not is_hidden(part))]
    # Of a loop whose items were unreachable, Ansible says that all were completed.
    is_told = loop and not is_hidden(data) and data.get("msg") == "All items completed"
    found = {
        "message": "" if is_told else message_of(data, failed, prints and not loop),
        "diff": text_of("".join(map(diff_of, visible)), LONGEST_DIFF) if diffs else "",
        # A loop's warnings are gathered without saying which item gave them.
        "warnings": warnings_of(data) if len(visible) > len(loop) else [],
        "items": shortened(items),
    }
    return {key: value for key, value in found.items() if value}
