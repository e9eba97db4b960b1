"""Which names a task can come to read, through variables, templates and the site's plugins.

Names are found as words, so the answer can be too large but is rarely too small; what it misses
is caught when it happens. A plain read of one member is the word `hostvars.NAME` or
`ansible_facts.NAME`, and any other use is the bare word. A call of a method is also `call:NAME`,
a template is `file:NAME`, and the file of a `password` lookup is `password:EXPRESSION`.
"""

from __future__ import annotations

import functools
import glob
import itertools
import json
import os
import re
from collections.abc import Mapping
from typing import Any, Iterable

SUBSCRIPT = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
MEMBER = r"""(?:\.(\w+)\b(?!\()|\[\s*['"](\w+)['"]\s*\])"""
OWN_VARIABLES = re.compile(r"hostvars\s*\[\s*inventory_hostname\s*\]")
READS = {
    "hostvars": re.compile(
        rf"""\bhostvars(?:{SUBSCRIPT}|\.\w+){MEMBER}|\bhostvars,\s*['"](\w+)['"]\s*\)"""
    ),
    "ansible_facts": re.compile(
        rf"""\bansible_facts(?:['"]\s*\])?{MEMBER}|\bansible_facts['"],\s*['"](\w+)['"]"""
    ),
}
WORD = re.compile(r"[A-Za-z_]\w*")
JINJA = re.compile(r"\{\{.*?\}\}(?!\})|\{%.*?%\}", re.DOTALL)
PULLS_IN = re.compile(
    r"""(?:include|import|extends|from)\b\s*"""
    r"""(?:['"]([^'"]+)['"](?=\s*(?:[-+]?%\}|as|import|ignore|with)))?"""
)
TEMPLATE_LOOKUP = re.compile(r"""template['"]\s*,\s*(?:['"]([^'"]+)['"]\s*[,)])?""")
PASSWORD_LOOKUP = re.compile(
    r"""\b(?:lookup|query|q)\(\s*['"](?:ansible\.builtin\.)?password['"]\s*,\s*([^,)]+)"""
)
ANY_TEMPLATE = "*"
FILE, PASSWORD = "file:", "password:"
UNREADABLE = {"hostvars", "ansible_facts"}  # the words of code that could read anything
NOT_SEARCHED = {"roles", "collections", "ansible_collections", "site-packages"}
MOST_DIRECTORIES = 2000
LARGEST_FILE = 4 << 20
BY_NAME = {"vars", "varnames"}
PLAY_HOSTS = {"ansible_play_hosts", "ansible_play_batch", "play_hosts"}
PLAY_HOSTS |= {"ansible_current_hosts", "ansible_failed_hosts"}
FIXED = {"inventory_hostname", "inventory_hostname_short", "inventory_dir", "inventory_file"}
FIXED |= {"group_names", "groups", "playbook_dir", "ansible_playbook_python"}
FACTS = ("ansible_", "getent_", "facter_", "ohai_")
CONNECTION = re.compile(
    r"ansible_(host|port|user|password|connection|(ssh|become|shell)\w*|\w+_interpreter)$"
)


def is_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def spelled(value: Any) -> str:
    """The text in a value, leaving vaults shut."""
    return json.dumps(value, default=lambda _: "", skipkeys=True)


@functools.lru_cache(maxsize=1 << 16)
def expression_words(text: str) -> frozenset[str]:
    words = {FILE + (name or ANY_TEMPLATE) for name in TEMPLATE_LOOKUP.findall(text)}
    words.update(f"call:{name}" for name in re.findall(r"\.(\w+)\s*\(", text))
    words.update(PASSWORD + path for path in PASSWORD_LOOKUP.findall(text))
    text = OWN_VARIABLES.sub("own", text)
    for name, pattern in READS.items():
        members = pattern.findall(text)
        words.update(f"{name}.{''.join(groups)}" for groups in members)
        if len(members) < len(re.findall(rf"\b{name}\b", text)):
            words.add(name)
    return frozenset(words | (set(WORD.findall(text)) - set(READS)))


def words_of(value: Any, bare: bool = False) -> set[str]:
    """The words of the Jinja in `value`; `bare` strings are expressions without braces."""
    if isinstance(value, str):
        if bare:
            return set(expression_words(str(value)))
        if not is_template(value):
            return set()
        # A string inside an expression may hold closing braces, so read from first to last.
        text = str(value)
        code = text if re.search(r"""['"][^'"\n]*\}\}""", text) else " ".join(JINJA.findall(text))
        return set(expression_words(code))
    if isinstance(value, Mapping):
        value = [*value.keys(), *value.values()]
    if isinstance(value, (list, tuple)):
        return {word for item in value for word in words_of(item, bare)}
    return set()


@functools.lru_cache(maxsize=None)
def text_of(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read(LARGEST_FILE)
    except OSError:
        return ""


@functools.lru_cache(maxsize=None)
def template_words(path: str) -> frozenset[str]:
    text = text_of(path)
    words = words_of(text, bare=text.startswith("#jinja2:"))
    if text.startswith("$ANSIBLE_VAULT"):
        words |= UNREADABLE
    for statement in re.findall(r"\{%.*?%\}", text, re.DOTALL):
        pulled = PULLS_IN.match(statement.lstrip("{%-+ \t\n"))
        if pulled:
            name = pulled[1] or ANY_TEMPLATE
            beside = os.path.join(os.path.dirname(path), name)
            words.add(FILE + (beside if os.path.isfile(beside) else name))
    return frozenset(words)


@functools.lru_cache(maxsize=None)
def templates_named(name: str, search_path: tuple[str, ...]) -> list[str]:
    paths = (os.path.join(base, sub, name) for base in search_path for sub in ("templates", ""))
    return [os.path.abspath(path) for path in paths if os.path.isfile(path)]


def templates_below(base: str) -> list[str]:
    """What a computed name is likely to mean: all in `templates`, and any other `.j2`."""
    found = glob.glob(os.path.join(glob.escape(base), "templates", "**"), recursive=True)
    for directory, folders, names in itertools.islice(os.walk(base), MOST_DIRECTORIES):
        folders[:] = sorted(f for f in folders if f not in NOT_SEARCHED and not f.startswith("."))
        found += [os.path.join(directory, name) for name in names if name.endswith(".j2")]
    return [os.path.abspath(path) for path in found if os.path.isfile(path)]


class Reach:
    def __init__(self) -> None:
        self.definitions: dict[str, set[str]] = {}  # a lazy variable's or a plugin's own words
        self.inventory_names = set(FIXED)
        self.assigned: set[str] = set()  # by register, set_fact, include_vars or a module's facts
        self.assigns_any = False  # under a name that is only known at run time
        self.templates: set[str] = set()  # those that were read
        self.words_below: dict[str, set[str]] = {}

    def define(self, variables: Any, in_inventory: bool = False) -> None:
        if not isinstance(variables, Mapping):
            return
        for name, value in variables.items():
            words = words_of(value)
            if words:
                self.definitions.setdefault(str(name), set()).update(words)
            if in_inventory:
                self.inventory_names.add(str(name))

    def read(self, paths: list[str]) -> set[str]:
        self.templates.update(paths)
        return {word for path in paths for word in template_words(path)}

    def words_in(self, template: str, search_path: tuple[str, ...]) -> set[str]:
        if template != ANY_TEMPLATE:
            return self.read(templates_named(template, search_path))
        for base in set(search_path) - set(self.words_below):
            self.words_below[base] = self.read(templates_below(base))
        return {word for base in search_path for word in self.words_below[base]}

    def closure(self, words: Iterable[str], search_path: tuple[str, ...] = ()) -> set[str]:
        found = set(words)
        queue = list(found)
        for word in queue:
            more = set(self.definitions.get(word.partition("hostvars.")[2] or word, ()))
            if word in BY_NAME:
                more.update(self.definitions)
            if word.startswith(FILE):
                more |= self.words_in(word[len(FILE) :], search_path)
            queue.extend(more - found)
            found |= more
        return found

    def connection_words(self) -> set[str]:
        """Variables that every task reads without naming them."""
        return set(filter(CONNECTION.match, self.definitions))

    def is_set_by_tasks(self, word: str) -> bool:
        is_fact = word.startswith(FACTS) and not CONNECTION.match(word) and word not in FIXED
        return is_fact or word in self.assigned

    def connection_inputs(self) -> set[str]:
        """What tasks may set, and so change how a host is reached."""
        names = self.closure(self.connection_words()) | set(filter(CONNECTION.match, self.assigned))
        return set(filter(self.is_set_by_tasks, names))

    def is_fixed(self, name: str) -> bool:
        """Whether the inventory alone gives this variable its value, on any host."""
        if self.assigns_any or not (name in self.inventory_names or CONNECTION.match(name)):
            return False
        return not any(
            self.is_set_by_tasks(word) or word in BY_NAME or word.startswith(("hostvars", FILE))
            for word in self.closure([name])
        )

    def shared_read(self, words: set[str]) -> str:
        """A word by which `words` see what other hosts did, or nothing."""
        for word in sorted(words):
            if word in PLAY_HOSTS or word == "hostvars":
                return word
            if word.startswith("hostvars.") and not self.is_fixed(word.partition(".")[2]):
                return "hostvars"
        return ""
