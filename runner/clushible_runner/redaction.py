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
import shlex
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
VARIABLE = re.compile(r"[a-z_][a-z0-9_]*")
FIELD_WORDS = {
    word.rstrip("s")
    for word in """
        access account address admin api auth cert certificate client comment content data database
        db default domain email enabled file gid group hash home host id key login mode name owner
        pass passphrase passwd password path port private public pw role root secret server shell
        ssh state token type uid uri url user username value vault
    """.split()
}
EXPRESSION = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
LONGEST_PHRASE = 4096
END = struct.Struct("=q")  # the offset of the log's end; negative once the log has overflowed
ENTRY = struct.Struct("=?I")  # an entry's header: is it a vault's plaintext, and its length


def is_field_name(key: str) -> bool:
    """A key such as `db_password` says what its value is. Any other may be the secret itself."""
    return all(word.rstrip("s") in FIELD_WORDS for word in re.split(r"[_-]", key.lower()))


def strings_in(document: Any) -> Iterator[str]:
    """Its values and its keys, less those at the top that name a variable."""
    pending, seen = [document], set()
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, (dict, list)) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, dict) else value
            for key in value if isinstance(value, dict) else ():
                if not (is_field_name(key) or value is document and VARIABLE.fullmatch(key)):
                    yield key


def fixed_parts(template: str) -> Iterator[str]:
    """The text between its expressions, and the strings in them. A result has only these."""
    if not EXPRESSION.search(template):
        return
    yield from EXPRESSION.split(template)
    for expression in EXPRESSION.findall(template):
        yield from (quoted[1:-1] for quoted in QUOTED.findall(expression))


def words_of(value: str) -> list[str]:
    """As `command` splits it."""
    try:
        return shlex.split(value)
    except ValueError:
        return value.split()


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
        self.phrases: set[tuple[str, ...]] = set()  # the words of values that a shell would split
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
            if value not in self.texts and spellings(value):
                self.append(False, value.encode(errors="replace"))

    def learn_decrypted(self, plaintext: bytes) -> None:
        self.append(True, plaintext[:MAX_PLAINTEXT_BYTES])

    def add_entry(self, is_decrypted: bool, data: bytes) -> None:
        text = data.decode(errors="replace")
        document = parse_yaml(text) if is_decrypted else None
        if isinstance(document, dict):
            self.names.update(key for key in document if isinstance(key, str))
        structure = document if isinstance(document, (dict, list)) else []
        values = [*strings_in(structure)]
        # The parts of a variables file's text would be its own keys and punctuation.
        parts = [part for value in values or [text] for part in fixed_parts(value)]
        for value in (text, *values, *parts):
            self.texts |= spellings(value)
            words = words_of(value) if spellings(value) and len(value) < LONGEST_PHRASE else []
            if words and words != [value.strip()]:
                self.phrases.add(tuple(words))
        self.pattern = None

    def split_in(self, words: list[Any]) -> set[int]:
        """The places in a list of arguments that a secret was split into.

        A program may then repeat any of those words alone, so each becomes a secret itself.
        """
        self.read_new_entries()
        if not self.phrases or not all(isinstance(word, str) for word in words):
            return set()
        with self.lock:
            phrases = list(self.phrases)
        joined = "\0".join(words)
        places: set[int] = set()
        for phrase in phrases:
            start = -1
            while (start := joined.find("\0".join(phrase), start + 1)) >= 0:
                first = joined.count("\0", 0, start)
                places.update(range(first, first + len(phrase)))
                self.learn([*phrase, repr(list(phrase))[2:-2], json.dumps(phrase)[2:-2]])
        return places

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
