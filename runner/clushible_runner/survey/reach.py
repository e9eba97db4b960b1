"""Which names a task can come to read, through variables, templates and the site's plugins.

Only what a task can reach is parsed. A read that it misses stops the run (batch/hostvars.py).
"""

from __future__ import annotations

import fnmatch
import functools
import glob
import os
import re
from collections.abc import Mapping
from typing import Any, Callable, Iterable

from .expressions import BY_NAME, FILE, NAMED, OF_HOST, PARSER, PLUGIN, UNREADABLE
from .expressions import is_template, text_words, texts_in
from .paths import is_computed, templates_like

LARGEST_FILE = 4 << 20
PLAY_HOSTS = {"ansible_play_hosts", "ansible_play_batch", "play_hosts"}
PLAY_HOSTS |= {"ansible_current_hosts", "ansible_failed_hosts"}
FIXED = {"inventory_hostname", "inventory_hostname_short", "inventory_dir", "inventory_file"}
FIXED |= {"group_names", "groups", "playbook_dir", "ansible_playbook_python"}
FACTS = ("ansible_", "getent_", "facter_", "ohai_")
ADDRESS = re.compile(r"\w[\w.-]*")
CONNECTION = re.compile(
    r"ansible_(host|port|user|password|connection|(ssh|become|shell)\w*|\w+_interpreter)$"
)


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
    words = set(UNREADABLE if text.startswith("$ANSIBLE_VAULT") else text_words(text))
    for word in [word for word in words if word.startswith(FILE) and not is_computed(word)]:
        beside = os.path.join(glob.escape(os.path.dirname(path)), word[len(FILE) :])
        if glob.glob(beside):
            words ^= {word} ^ {FILE + beside}
    return frozenset(words)


def no_words(kind: str, name: str) -> Iterable[str]:
    return ()


class Reach:
    def __init__(self, targets: Iterable[str] = ()) -> None:
        self.targets = set(targets)
        self.texts: dict[str, set[str]] = {}  # the Jinja in each variable's definitions
        self.edges: dict[Any, list[str]] = {}  # a cache of `words_behind`
        self.plugins: dict[str, set[str]] = {}
        self.words_in_plugin: Callable[[str, str], Iterable[str]] = no_words  # of a collection
        self.connection_words: set[str] = set()  # every task reads these without naming them
        self.inventory_names = set(FIXED)
        self.owners: dict[str, set[str]] = {}  # the hosts and groups that define each variable
        self.chosen_by: dict[str, set[str]] = {}  # the words in the name of a variable's file
        self.addresses: dict[str, str] = {}  # the target that each name or address means
        self.naming: dict[str, set[str]] = {}  # the other targets whose names a variable has
        self.named_in_files: dict[str, set[str]] = {}
        self.assigned: set[str] = set()  # by register, set_fact, include_vars or a module's facts
        self.assigns_any = False  # under a name that is only known at run time
        self.templates: set[str] = set()  # those that were read, as are the next
        self.variable_files: set[str] = set()
        # If the files of an include_vars were guessed, a run stops when one sets a variable that
        # the survey took for fixed.
        self.has_guessed = self.is_settled = False
        self.taken_as_fixed: set[str] = set()

    def hosts_in(self, text: str) -> set[str]:
        """The targets whose name or address the text has."""
        words = (part for word in ADDRESS.findall(text) for part in (word, word.split(".")[0]))
        return {self.addresses[word] for word in words if word in self.addresses}

    def hosts_in_file(self, path: str) -> set[str]:
        if path not in self.named_in_files:
            self.named_in_files[path] = self.hosts_in(text_of(path))
        return self.named_in_files[path]

    def define(self, variables: Any, owner: str = "", own: str = "") -> None:
        """`owner` is the inventory's host or group that has them. `own` is the host that has."""
        if not isinstance(variables, Mapping):
            return
        for key, value in variables.items():
            name = "".join(texts_in(key))
            written = set(texts_in(value))
            if others := self.addresses and self.hosts_in(" ".join(written)) - {own or owner}:
                self.naming.setdefault(name, set()).update(others)
            if texts := set(filter(is_template, written)):
                self.texts.setdefault(name, set()).update(texts)
                self.edges.clear()
                if CONNECTION.match(name):
                    self.connection_words.add(name)
            if owner:
                self.inventory_names.add(name)
                self.owners.setdefault(name, set()).add(owner)

    def words_behind(self, word: str, search_path: tuple[str, ...]) -> Iterable[str]:
        if word.startswith(FILE):
            paths = templates_like(word[len(FILE) :], search_path)
            self.templates.update(paths)
            if is_computed(word):
                return [FILE + glob.escape(path) for path in paths]
            return [inner for path in paths for inner in template_words(path)]
        if word.startswith(OF_HOST):
            # Changes to a host that is no target are replayed in every batch.
            host, _, read = word[len(OF_HOST) :].rpartition(" ")
            if host not in self.targets:
                return read.split(".")[1:]
            return UNREADABLE if read == "hostvars" else [read]
        if word.startswith(PLUGIN):
            return self.words_in_plugin(*word[len(PLUGIN) :].split(" ", 1))
        if word.startswith(NAMED):
            return fnmatch.filter(self.texts, word[len(NAMED) :])
        name = word.partition("hostvars.")[2] or word
        return set(self.plugins.get(name, ())).union(*map(text_words, self.texts.get(name, ())))

    def trace(self, words: Iterable[str], search_path: tuple[str, ...] = ()) -> dict[str, str]:
        """Each word that `words` lead to, with the variable, template or plugin that holds it."""
        found = dict.fromkeys(sorted(words), "")
        queue, edges = list(found), self.edges
        for word in queue:
            behind = edges.get(word)
            if behind is None:
                # Only a template's name means different things in different roles.
                key = (word, search_path) if word.startswith(FILE) else word
                if key not in edges:
                    edges[key] = sorted(self.words_behind(word, search_path))
                behind = edges[key]
            for inner in behind:
                if inner not in found:
                    found[inner] = word
                    queue.append(inner)
        return found

    def closure(self, words: Iterable[str], search_path: tuple[str, ...] = ()) -> set[str]:
        return set(self.trace(words, search_path))

    def is_set_by_tasks(self, word: str) -> bool:
        is_fact = word.startswith(FACTS) and not CONNECTION.match(word) and word not in FIXED
        return is_fact or word in self.assigned

    def connection_inputs(self) -> set[str]:
        """What tasks may set, and so change how a host is reached."""
        names = self.closure(self.connection_words) | set(filter(CONNECTION.match, self.assigned))
        return set(filter(self.is_set_by_tasks, names.difference(PARSER.filters)))

    def is_fixed(self, name: str) -> bool:
        """Whether the inventory alone gives this variable its value, on any host."""
        if self.assigns_any or not (name in self.inventory_names or CONNECTION.match(name)):
            return False
        if self.has_guessed and self.is_settled and name not in self.taken_as_fixed:
            return False
        words = self.closure([name])
        if any(
            self.is_set_by_tasks(word) or word in BY_NAME or word.startswith(("hostvars", FILE))
            for word in words
        ):
            return False
        if self.has_guessed:
            self.taken_as_fixed |= words
        return True

    def shared_read(self, words: Iterable[str]) -> str:
        """The first word by which `words` see what other hosts did, or nothing."""
        for word in words:
            if word in PLAY_HOSTS or word == "hostvars":
                return word
            if word.startswith("hostvars.") and not self.is_fixed(word.partition(".")[2]):
                return word
        return ""
