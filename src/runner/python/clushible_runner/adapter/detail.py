"""What a result says beyond its outcome. Nothing under `no_log` or `diff: false` gets through."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping
from typing import Any

LONGEST_MESSAGE = 8 << 10
LONGEST_DIFF = 64 << 10
MOST_ITEMS = 100
HIDDEN = "the output is hidden by no_log"
NOT_PRINTED = {"changed", "failed", "skipped", "invocation", "warnings", "deprecations"}
NOT_PRINTED |= {"ansible_loop_var", "ansible_index_var", "ansible_loop", "exception"}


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
    return text if len(text) <= limit else f"{text[:limit]}\n[{len(text) - limit} characters cut]"


def text_of(value: Any, limit: int = LONGEST_MESSAGE) -> str:
    value = plain(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return cut("".join([text, ""]), limit)


def is_hidden(data: Any) -> bool:
    return "censored" in data or bool(data.get("_ansible_no_log"))


def failure(data: Any) -> str:
    parts = [text_of(data[key]).strip() for key in ("msg", "reason") if data.get(key)]
    if data.get("rc") and parts == ["non-zero return code"]:
        parts = [f"non-zero return code {text_of(data['rc'])}"]
    for key in ("stderr", "module_stderr", "stdout", "module_stdout"):
        if data.get(key) and text_of(data[key]).strip():
            parts.append(text_of(data[key]).strip())
            break
    if not parts and data.get("failed_when_result"):
        parts.append(f"failed_when: {text_of(data['failed_when_result'])}")
    return cut("\n".join(parts), LONGEST_MESSAGE)


def printed(data: Any) -> str:
    if "msg" in data:
        return text_of(data["msg"])
    left_out = NOT_PRINTED | {data.get("ansible_loop_var"), data.get("ansible_index_var")}
    names = [name for name in data if name not in left_out and not name.startswith("_ansible")]
    return "\n".join(f"{name}: {text_of(data[name])}" for name in names)


def lines_of(value: Any) -> list[str]:
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(plain(value), sort_keys=True, indent=4) + "\n"
    lines: list[str] = value.splitlines(True)
    if lines and not lines[-1].endswith("\n"):
        lines[-1] += "\n\\ No newline at end of file\n"
    return lines


def diff_of(data: Any) -> str:
    pieces = []
    diffs = data.get("diff") if data.get("changed") else None
    for diff in diffs if isinstance(diffs, list) else [diffs]:
        if not isinstance(diff, Mapping):
            continue
        for side in ("src", "dst"):
            pieces += ["diff skipped: the file is binary\n"] * (f"{side}_binary" in diff)
            pieces += ["diff skipped: the file is too large\n"] * (f"{side}_larger" in diff)
        if "before" in diff and "after" in diff:
            before, after = (
                f"{side}: {text_of(diff[side + '_header'])}" if side + "_header" in diff else side
                for side in ("before", "after")
            )
            old, new = lines_of(diff["before"]), lines_of(diff["after"])
            pieces += difflib.unified_diff(old, new, before, after)
        if diff.get("prepared"):
            pieces.append(text_of(diff["prepared"], LONGEST_DIFF).rstrip("\n") + "\n")
    return cut("".join(pieces), LONGEST_DIFF)


def message_of(data: Any, failed: bool, prints: bool) -> str:
    if is_hidden(data):
        return HIDDEN if failed else ""
    return failure(data) if failed else printed(data) if prints else ""


def item_of(data: Any, outcome: str, prints: bool) -> list[str]:
    label = data.get("_ansible_item_label", data.get(data.get("ansible_loop_var", "item")))
    return [
        "(hidden)" if is_hidden(data) else text_of(label, 200),
        outcome,
        message_of(data, outcome == "failed", prints),
    ]


def describe(data: Any, failed: bool, prints: bool, diffs: bool, items: list[Any]) -> Any:
    """`data` is a result as callbacks get it, and `items` are its loop's, already described."""
    loop = data.get("results") if "ansible_loop_var" not in data else None
    parts = [data, *(loop if isinstance(loop, list) else ())]
    visible = [part for part in parts if isinstance(part, Mapping) and not is_hidden(part)]
    if is_hidden(data):
        visible = []
    warnings = (data.get("warnings") or ()) if len(visible) == len(parts) else ()
    found = {
        "message": message_of(data, failed, prints and loop is None),
        "diff": cut("".join(map(diff_of, visible)), LONGEST_DIFF) if diffs else "",
        "warnings": [text_of(warning) for warning in list(warnings)[:10]],
        "items": sorted(items, key=lambda item: item[1] != "failed")[:MOST_ITEMS]
        if len(items) > MOST_ITEMS
        else items,
    }
    return {key: value for key, value in found.items() if value}
