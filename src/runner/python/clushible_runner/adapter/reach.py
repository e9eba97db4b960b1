"""Which names a task can come to read, through variables, templates and the site's plugins.

Names are found as words, so the answer can be too large but is rarely too small; what it misses
is caught when it happens. A plain read of one member is the word `hostvars.NAME` or
`ansible_facts.NAME`, and any other use is the bare word. A call of a method is also `call:NAME`.
"""

from __future__ import annotations

import functools
import glob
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
PULLS_IN = re.compile(r"""\b(?:include|import|extends|from)\s+(?:['"]([^'"]+)['"]\s*(?!~|\+))?""")
TEMPLATE_LOOKUP = re.compile(r"""template['"]\s*,\s*(?:['"]([^'"]+)['"]\s*[,)])?""")
ANY_TEMPLATE = "*"
FILE = "file:"
LARGEST_FILE = 4 << 20
BY_NAME = {"vars", "varnames"}
PLAY_HOSTS = {"ansible_play_hosts", "ansible_play_batch", "play_hosts"}
PLAY_HOSTS |= {"ansible_current_hosts", "ansible_failed_hosts"}
FIXED = {"inventory_hostname", "inventory_hostname_short", "inventory_dir", "inventory_file"}
FIXED |= {"group_names", "groups", "playbook_dir"}
CONNECTION = re.compile(
    r"ansible_(host|port|user|password|connection|(ssh|become|shell)\w*|\w+_interpreter)$"
)


def is_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


@functools.lru_cache(maxsize=1 << 16)
def expression_words(text: str) -> frozenset[str]:
    words = {FILE + (name or ANY_TEMPLATE) for name in TEMPLATE_LOOKUP.findall(text)}
    words.update(f"call:{name}" for name in re.findall(r"\.(\w+)\s*\(", text))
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
        words.add("hostvars")
    for statement in re.findall(r"\{%.*?%\}", text, re.DOTALL):
        pulled = PULLS_IN.match(statement.lstrip("{%-+ \t\n"))
        if pulled:
            name = pulled[1] or ANY_TEMPLATE
            beside = os.path.join(os.path.dirname(path), name)
            words.add(FILE + (beside if os.path.isfile(beside) else name))
    return frozenset(words)


@functools.lru_cache(maxsize=None)
def templates_named(name: str, search_path: tuple[str, ...]) -> list[str]:
    found = []
    for base in search_path:
        if name == ANY_TEMPLATE:
            found += glob.glob(os.path.join(glob.escape(base), "templates", "**"), recursive=True)
            found += glob.glob(os.path.join(glob.escape(base), "*.j2"))
        else:
            found += [os.path.join(base, "templates", name), os.path.join(base, name)]
    return list(filter(os.path.isfile, found))


class Reach:
    def __init__(self) -> None:
        self.definitions: dict[str, set[str]] = {}  # a lazy variable's or a plugin's own words
        self.inventory_names = set(FIXED)
        self.assigned: set[str] = set()  # by register, set_fact or include_vars
        self.assigns_any = False  # under a name that is only known at run time

    def define(self, variables: Any, in_inventory: bool = False) -> None:
        if not isinstance(variables, Mapping):
            return
        for name, value in variables.items():
            words = words_of(value)
            if words:
                self.definitions.setdefault(str(name), set()).update(words)
            if in_inventory:
                self.inventory_names.add(str(name))

    def closure(self, words: Iterable[str], search_path: tuple[str, ...] = ()) -> set[str]:
        found = set(words)
        queue = list(found)
        for word in queue:
            more = set(self.definitions.get(word.partition("hostvars.")[2] or word, ()))
            if word in BY_NAME:
                more.update(self.definitions)
            if word.startswith(FILE):
                for path in templates_named(word[len(FILE) :], search_path):
                    more |= template_words(path)
            queue.extend(more - found)
            found |= more
        return found

    def connection_words(self) -> set[str]:
        """Variables that every task reads without naming them."""
        return set(filter(CONNECTION.match, self.definitions))

    def is_fixed(self, name: str) -> bool:
        """Whether the inventory alone gives this variable its value, on any host."""
        if self.assigns_any or not (name in self.inventory_names or CONNECTION.match(name)):
            return False
        return not any(
            word in self.assigned
            or word in BY_NAME
            or word.startswith(("hostvars", FILE))
            or (word.startswith(("ansible_", "getent_")) and not CONNECTION.match(word))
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
