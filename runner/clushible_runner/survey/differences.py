"""Whether a task's condition or arguments tell the hosts of its play apart."""

from __future__ import annotations

import re
from typing import Any, Iterable, NamedTuple

from ..project.project import Project
from ..seam.callbacks import short_action
from ..seam.tasks import registered_names
from .expressions import COMPARES, texts_in, words_of
from .reach import Reach
from .sources import fact_in
from .walk import Entry

ALIKE, MAYBE, SURELY = range(3)  # in the middle: by what only the node can tell
NAMES = {"inventory_hostname", "inventory_hostname_short"}
FACTS_OF_A_KIND = re.compile(
    r"(distribution|kernel|python|selinux|virtualization|user)\w*|os_family|(pkg|service)_mgr"
    r"|system|architecture|machine|apparmor|lsb|env|fips|date_time"
)
FACTS_OF_ONE_HOST = re.compile(
    r"hostname|fqdn|nodename|(ansible_)?local|machine_id|product_(serial|uuid)|interfaces"
    r"|(default|all)_ipv[46]\w*|(eth|en|ib|bond)\w*\d\w*"
)
# A host that has changed waits by itself, and one that has failed is no longer there.
OUTCOME = re.compile(r"\b\w+(\.|\s+is\s+(not\s+)?)(changed|failed|skipped|succe\w+)\b")


class Difference(NamedTuple):
    degree: int = ALIKE
    word: str = ""


class Differences:
    """It learns the variables that tasks set, so `note` must get them in the order of the run."""

    def __init__(self, project: Project, reach: Reach, regroups: bool) -> None:
        self.project = project
        self.reach = reach
        self.regroups = regroups
        self.set_by_tasks: dict[str, int] = {}
        self.behind: dict[str, set[str]] = {}  # the words in the value of a set_fact
        self.dividers: dict[int, set[str]] = {}

    def dividers_of(self, entry: Entry) -> set[str]:
        """The play's hosts, and the groups that have some of them but not all."""
        if id(entry.play) not in self.dividers:
            hosts = set(entry.hosts)
            found = self.dividers[id(entry.play)] = set(hosts)
            for name, group in self.project.inventory.groups.items():
                if 0 < sum(host.name in hosts for host in group.get_hosts()) < len(hosts):
                    found.add(name)
        return self.dividers[id(entry.play)]

    def closure(self, words: Iterable[str]) -> set[str]:
        found = self.reach.closure(words)
        return found.union(*(self.behind.get(word, ()) for word in found))

    def degree_of(self, word: str, entry: Entry, by_name: bool) -> int:
        dividers, fact = self.dividers_of(entry), fact_in(word, self.reach)
        if word in NAMES or FACTS_OF_ONE_HOST.fullmatch(fact):
            return SURELY if by_name else ALIKE
        if word == "group_names":
            return SURELY if self.regroups or len(dividers) > len(entry.hosts) else ALIKE
        if word in self.project.variables.extra_vars:
            return ALIKE
        if not dividers.isdisjoint(self.reach.owners.get(word, ())):
            return SURELY
        is_unknown = word == "ansible_facts" or (fact and not FACTS_OF_A_KIND.fullmatch(fact))
        of_file = self.reach.chosen_by.get(word, set()) - self.reach.chosen_by.keys()
        return max(
            MAYBE if is_unknown else self.set_by_tasks.get(word, ALIKE),
            self.among(of_file, entry, by_name=True).degree if of_file else ALIKE,
        )

    def among(self, words: Iterable[str], entry: Entry, by_name: bool = False) -> Difference:
        """A value with the host's name in it is what like hosts have, unless it is compared."""
        found = self.closure(words)
        by_name = by_name or COMPARES in found
        every = (Difference(self.degree_of(word, entry, by_name), word) for word in sorted(found))
        return max(every, key=lambda difference: difference.degree, default=Difference())

    def in_condition(self, entry: Entry) -> Difference:
        """Of `when`, and of a loop whose length is not written out."""
        task = entry.task
        found = self.among(words_of(task.when, bare=True), entry, by_name=True)
        if found.degree == MAYBE:
            rest = [OUTCOME.sub("true", text) for text in texts_in(task.when)]
            found = self.among(words_of(rest, bare=True), entry, by_name=True)
        is_written_out = isinstance(task.loop, list) and not task.loop_with
        return max(found, self.among(() if is_written_out else words_of(task.loop), entry))

    def in_arguments(self, entry: Entry, by_name: bool = False) -> Difference:
        return self.among(words_of(arguments_of(entry.task)), entry, by_name)

    def note(self, entry: Entry, is_singled_out: bool) -> None:
        action, registered = short_action(entry.task), set(registered_names(entry.task))
        for name in entry.sets:
            degree = SURELY if is_singled_out else MAYBE if name in registered else ALIKE
            if action == "set_fact":
                words = self.closure(words_of([entry.task.args.get(name), entry.task.loop]))
                self.behind.setdefault(name, set()).update(words)
            elif action == "include_vars":
                degree = max(degree, self.in_arguments(entry, by_name=True).degree)
            self.set_by_tasks[name] = max(degree, self.set_by_tasks.get(name, ALIKE))


def arguments_of(task: Any) -> list[Any]:
    return [task.action, task.args, task.loop]
