"""Ansible's values as text that may be stored: without secrets, valid, and of bounded length."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, Callable

from ansible import constants

from ..redaction import MASK, SECRETS

LONGEST_MESSAGE = 16 << 10


def is_encrypted(value: Any) -> bool:
    return "Vault" in type(value).__name__ or "Encrypted" in type(value).__name__


def plain(value: Any, mask: Callable[[str], str] = str, depth: int = 0) -> Any:
    """JSON's own types. Anything else is named, not converted: that could decrypt a vault."""
    if is_encrypted(value) or depth > 30:
        return MASK
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, (int, float)):
        return MASK if mask(str(value)) == MASK else value
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, bytes):
        return mask(value.decode(errors="backslashreplace"))
    if isinstance(value, Mapping):
        return {mask(str(key)): plain(item, mask, depth + 1) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        split = SECRETS.split_in(list(value)) if mask is not str else ()
        return [
            MASK if n in split else plain(item, mask, depth + 1) for n, item in enumerate(value)
        ]
    if hasattr(value, "event"):
        return mask(str(value.event.msg))
    return value.isoformat() if hasattr(value, "isoformat") else f"<{type(value).__name__}>"


def masked(value: Any) -> Any:
    """ansible-core 2.22 masks secrets too, but only in the batches that have seen them."""
    return plain(value, lambda text: SECRETS.mask(text).replace("$REDACTED$", MASK))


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
    value = masked(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return spelled(cut(text, limit))


def as_written(value: Any, limit: int = LONGEST_MESSAGE) -> str:
    """Without masking, so that names from the playbook are equal in all batches."""
    return spelled(cut(str(plain(value)), limit))


def readable(value: Any) -> str:
    """As `text_of`, but a structure that is too long for one line gets several."""
    value = masked(value)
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
