"""From the names that a task reads to the tasks that give them their values, and so on back."""

from __future__ import annotations

import collections
import fnmatch
import re
from typing import Any, Iterable

from ..project.effects import GATHERS, INCLUDES
from ..project.project import Project
from ..seam import api
from ..seam.callbacks import place_of, short_action
from ..seam.tasks import registered_names
from . import definitions
from .expressions import NAMED, PARSER
from .reach import CONNECTION, FACTS, FIXED, PLAY_HOSTS, Reach
from .walk import Entry

# Ansible's own variables, which begin as facts do.
MAGIC = re.compile(
    r"ansible_(play_\w+|loop\w*|index_var|check_mode|diff_mode|forks|limit|managed|version"
    r"|verbosity|(run|skip)_tags|search_path|config_file|inventory_sources|failed_\w+"
    r"|\w*role_\w+|collection_name|delegated_vars|pipelining|remote_tmp|private_key_file)"
)
JINJA = {*PARSER.filters, *PARSER.tests, "item"}


def fact_in(word: str, reach: Reach) -> str:
    """The fact that a word reads, as `ansible_facts` names it; empty if it reads none."""
    if word.startswith("ansible_facts."):
        return word.partition(".")[2]
    is_other = MAGIC.fullmatch(word) or CONNECTION.match(word) or word in FIXED | PLAY_HOSTS
    if is_other or not word.startswith(FACTS) or word in reach.inventory_names:
        return ""
    return word if word == "ansible_local" else re.sub("^ansible_", "", word)


class Writers:
    """The tasks of a playbook by the variables that they set."""

    def __init__(self, project: Project, reach: Reach, entries: list[Entry], seen: Any) -> None:
        self.reach = reach
        self.by_name: dict[str, list[Entry]] = collections.defaultdict(list)
        self.guessed: dict[str, list[Entry]] = collections.defaultdict(list)  # modules' facts
        self.of_any: list[Entry] = []
        self.by_action: dict[str, list[Entry]] = collections.defaultdict(list)
        self.includes: dict[str, list[Entry]] = collections.defaultdict(list)
        self.order = {id(entry): index for index, entry in enumerate(entries)}
        for entry in entries:
            project.enter(entry.play)
            own, action = Reach(), short_action(entry.task)
            definitions.collect_from_task(project, own, entry.task, seen)
            guessed = definitions.facts_of(entry.task).difference(registered_names(entry.task))
            guessed = set() if action in ("set_fact", "include_vars", "add_host") else guessed
            for name in own.assigned - guessed if action != "add_host" else ():
                self.by_name[name].append(entry)
            for name in guessed - (JINJA - reach.inventory_names):
                self.guessed[name].append(entry)
            self.by_action[action].append(entry)
            if action in INCLUDES:
                self.includes[place_of(entry.task)].append(entry)
            is_public = action == "include_role" and entry.task.public
            if is_public or (own.assigns_any or own.has_guessed) and action not in INCLUDES:
                self.of_any.append(entry)

    def seen_by(self, reader: Entry, name: str, givers: list[Entry]) -> list[Entry]:
        """Those whose value of the variable the reader may find on its own hosts."""
        hosts, found = set(reader.hosts), []
        for giver in sorted(givers, key=lambda entry: -self.order[id(entry)]):
            if giver.is_handler or reader.is_handler or giver.task.delegate_facts:
                found.append(giver)
            elif self.order[id(giver)] < self.order[id(reader)] and hosts & set(giver.hosts):
                found.append(giver)
                # `register` sets it even if the task is skipped or fails.
                is_near = giver.play is reader.play and giver.within == reader.within
                is_near = is_near and api.Task.parent(giver.task) is api.Task.parent(reader.task)
                if is_near and name in registered_names(giver.task):
                    hosts = set()
        return found


class Sources:
    """Grows to all that the words given to it depend on, on one host."""

    def __init__(self, writers: Writers) -> None:
        self.writers = writers
        self.entries: dict[int, Entry] = {}
        self.names: set[str] = set()
        self.facts: set[str] = set()
        self.all_facts = False

    def add(self, entries: Iterable[Entry], words: Iterable[str] = ()) -> None:
        """What a `run_once` task reads is its own host's business, and is left out."""
        pending = [*entries, *self.writers_of(words)]
        while pending:
            entry = pending.pop()
            if id(entry) not in self.entries:
                self.entries[id(entry)] = entry
                for place in entry.within:
                    pending += self.writers.includes[place]
                pending += [] if entry.is_once else self.writers_of(entry.trace, entry)

    def writers_of(self, words: Iterable[str], reader: Entry | None = None) -> list[Entry]:
        """With a `reader`, the words are that task's own variables, and else any host's."""
        writers, found = self.writers, []
        words = set(words)
        own = None if any(word.startswith("hostvars") for word in words) else reader
        for word in words:
            names = [word]
            if word.startswith(NAMED):
                names = fnmatch.filter(writers.by_name, word[len(NAMED) :])
            if word == "ansible_facts" or word.startswith((NAMED + "ansible", NAMED + "*")):
                self.all_facts = True
                found += self.gathering("")
            elif fact := fact_in(word, writers.reach):
                self.facts.add(fact)
                names.append(fact)
                found += self.gathering(fact)
            elif word == "groups" or word == "group_names":
                found += writers.by_action["group_by"]
            for name in names:
                if givers := writers.by_name.get(name, []) + writers.guessed.get(name, []):
                    self.names.add(name)
                    found += writers.seen_by(own, name, givers) if own else givers
            found += writers.of_any if word.isidentifier() and word not in JINJA else []
        return found

    def gathering(self, fact: str) -> list[Entry]:
        actions = ["getent"] if fact.startswith("getent_") else GATHERS
        return [entry for action in actions for entry in self.writers.by_action[action]]
