"""Collects the secrets that this runner has seen, and masks them in text.

Any thread or descendant of the process that calls `share` may add one, as a worker does when it
decrypts a file. They are appended to a log in anonymous shared memory, never to a file. Each
process reads the new entries before it masks anything.
"""

from __future__ import annotations

import base64
import contextlib
import fcntl
import json
import mmap
import os
import re
import struct
import tempfile
import threading
from typing import Any, Iterable, Iterator

MASK = "<hidden>"
LOG_BYTES = 64 << 20
MAX_PLAINTEXT_BYTES = 8 << 20
# Shorter values and lines are not masked, since they would match harmless text.
MIN_VALUE_LENGTH = 4
MIN_LINE_LENGTH = 8
NEVER_MASKED = {"true", "false", "null", "none"}
END = struct.Struct("=q")  # the offset of the log's end; negative once the log has overflowed
ENTRY = struct.Struct("=?I")  # an entry's header: is it a vault's plaintext, and its length


def strings_in(document: Any) -> Iterator[str]:
    pending, seen = [document], set()
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, (dict, list)) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, dict) else value


def parse_yaml(text: str) -> Any:
    """Keeps every scalar as a string. None if the text is not YAML."""
    import yaml

    try:
        return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return None


def spellings(value: str) -> set[str]:
    """The forms to mask: the value, its lines, its JSON, repr and shell quoting, and base64."""
    bare = value.strip()
    if len(bare) < MIN_VALUE_LENGTH or bare.lower() in NEVER_MASKED:
        return set()
    lines = {line.strip() for line in bare.splitlines() if len(line.strip()) >= MIN_LINE_LENGTH}
    quoted = {json.dumps(bare)[1:-1], repr(bare)[1:-1], bare.replace("'", "'\"'\"'")}
    encoded = base64.b64encode(value.encode(errors="replace")).decode()
    return {bare, encoded, *lines, *quoted}


class Secrets:
    def __init__(self) -> None:
        self.memory: mmap.mmap | None = None
        self.lock_file: Any = None
        self.lock = threading.RLock()
        self.read_to = END.size
        self.texts: set[str] = set()
        self.names: set[str] = set()  # of variables that hold a secret
        self.pattern: re.Pattern[str] | None = None
        self.is_incomplete = False  # the log overflowed, so all text is masked

    def share(self, directory: str) -> None:
        self.memory = mmap.mmap(-1, LOG_BYTES)
        END.pack_into(self.memory, 0, END.size)
        self.lock_file = tempfile.TemporaryFile(dir=directory)

    def after_fork(self) -> None:
        self.lock = threading.RLock()

    def append(self, is_decrypted: bool, data: bytes) -> None:
        if self.memory is None:
            return self.add_entry(is_decrypted, data)
        entry = ENTRY.pack(is_decrypted, len(data)) + data
        with self.lock, contextlib.ExitStack() as held:
            fcntl.lockf(self.lock_file, fcntl.LOCK_EX)
            held.callback(fcntl.lockf, self.lock_file, fcntl.LOCK_UN)
            (end,) = END.unpack_from(self.memory)
            if end < 0 or self.memory.find(entry, END.size, end) >= 0:
                return
            fits = end + len(entry) <= LOG_BYTES
            if fits:
                self.memory[end : end + len(entry)] = entry
            END.pack_into(self.memory, 0, end + len(entry) if fits else -1)

    def learn(self, values: Iterable[str]) -> None:
        for value in values:
            if value not in self.texts:
                self.append(False, value.encode(errors="replace"))

    def learn_decrypted(self, plaintext: bytes) -> None:
        self.append(True, plaintext[:MAX_PLAINTEXT_BYTES])

    def add_entry(self, is_decrypted: bool, data: bytes) -> None:
        text = data.decode(errors="replace")
        document = parse_yaml(text) if is_decrypted else None
        if isinstance(document, dict):
            self.names.update(key for key in document if isinstance(key, str))
        structure = document if isinstance(document, (dict, list)) else []
        for value in (text, *strings_in(structure)):
            self.texts |= spellings(value)
        self.pattern = None

    def read_new_entries(self) -> None:
        if self.memory is None or END.unpack_from(self.memory)[0] == self.read_to:
            return
        with self.lock:
            (end,) = END.unpack_from(self.memory)
            self.is_incomplete = self.is_incomplete or end < 0
            while self.read_to < end:
                is_decrypted, length = ENTRY.unpack_from(self.memory, self.read_to)
                start = self.read_to + ENTRY.size
                self.add_entry(is_decrypted, self.memory[start : start + length])
                self.read_to = start + length

    def mask(self, text: str) -> str:
        self.read_new_entries()
        if self.is_incomplete:
            return text and MASK
        if not self.texts:
            return text
        with self.lock:
            if not self.pattern:
                # A long text of several lines is masked line by line, to keep the regex small.
                kept = (t for t in self.texts if len(t) < 4096 or "\n" not in t and "\\n" not in t)
                self.pattern = re.compile("|".join(map(re.escape, sorted(kept, key=len)[::-1])))
            return self.pattern.sub(MASK, text) if self.pattern.pattern else text

    def are_wrapped_in(self, text: str) -> bool:
        """Whether the text holds a secret that line wrapping has broken up."""
        self.read_new_entries()
        joined = "".join(text.split())
        with self.lock:
            return any("".join(secret.split()) in joined for secret in self.texts)

    def found_in(self, data: bytes) -> list[str]:
        self.read_new_entries()
        with self.lock:
            return sorted(text for text in self.texts if text.encode(errors="replace") in data)

    def any(self) -> bool:
        self.read_new_entries()
        return bool(self.texts or self.names)

    def has_name(self, variable: str) -> bool:
        self.read_new_entries()
        return variable in self.names


SECRETS = Secrets()
os.register_at_fork(after_in_child=SECRETS.after_fork)
