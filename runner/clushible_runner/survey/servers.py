"""The hosts that the playbook prepares before others use them, for a run on a part."""

from __future__ import annotations

import functools
import re
from typing import Callable, Iterable, Iterator, Sized

from ..project.effects import Kind, kind_of, sees_beyond_node
from ..project.project import Project
from ..seam.callbacks import place_of
from .expressions import texts_in, words_of
from .reach import Reach
from .reading import Tie
from .walk import Entry

FEW = 3  # a server and its standbys; more may be a kind of node, such as those with GPUs
QUOTED_OR_MEMBER = re.compile(r"""(?<=[.'"])[\w-]+""")
# The test of whether a host belongs to a group gives no name.
LISTED_GROUP = re.compile(r"hostname\s+(?:not\s+)?in\W+groups|\bgroups\W+(?:get\W+)?([\w-]+)")
NODE_RANGE = re.compile(r"\w\[\d+-\d")
WORD = re.compile(r"\w+")
CLAUSES = re.compile(r"\n|\band\b|\bor\b")
NEGATION = re.compile(r"\bnot\b|!=")


@functools.lru_cache(maxsize=None)
def matches_of(form: re.Pattern[str], text: str) -> frozenset[str]:
    return frozenset(form.findall(text))


@functools.lru_cache(maxsize=None)
def without_negations(condition: str) -> str:
    return "\n".join(part for part in CLAUSES.split(condition) if not NEGATION.search(part))


def few_of(sets: Iterable[set[str]]) -> set[str]:
    return set().union(*(hosts for hosts in sets if len(hosts) <= FEW))


class Servers:
    def __init__(self, project: Project, reach: Reach) -> None:
        self.project = project
        self.reach = reach
        self.hosts_in = functools.lru_cache(maxsize=None)(reach.hosts_in)
        targets = set(project.targets)
        self.groups = {
            name: targets.intersection(host.name for host in group.get_hosts())
            for name, group in project.inventory.groups.items()
        }

    def is_minority(self, hosts: Sized) -> bool:
        return 2 * len(hosts) < len(self.project.targets)

    def by_name(self, texts: list[str], words: set[str]) -> list[set[str]]:
        """Or by address, in texts that lead to those words."""
        in_variables = map(self.reach.naming.get, words - {"groups"})
        return [set().union(*map(self.hosts_in, texts)), *filter(None, in_variables)]

    def by_group(self, texts: list[str], words: set[str], form: re.Pattern[str]) -> list[set[str]]:
        if words.isdisjoint({"groups", "group_names"}):
            return []
        names = set().union(*(matches_of(form, text) for text in texts))
        return [self.groups[name] for name in names & self.groups.keys()]

    def named(self, texts: list[str], words: set[str]) -> set[str]:
        """A text with most hosts or a range of them, such as slurm.conf, shows only the few."""
        by_name = self.by_name(texts, words)
        few = few_of(by_name + self.by_group(texts, words, QUOTED_OR_MEMBER))
        listed = set().union(*by_name, *self.by_group(texts, words, LISTED_GROUP))
        has_range = any(matches_of(NODE_RANGE, text) for text in texts)
        return few | listed if self.is_minority(listed) and not has_range else few

    def in_condition(self, texts: list[str], words: set[str]) -> list[set[str]]:
        """The hosts and groups that it names, or whose own variables it reads."""
        found = self.by_name(texts, words) + self.by_group(texts, words, QUOTED_OR_MEMBER)
        for word in words:
            owners = self.reach.owners.get(word, set())
            if len(owners) <= FEW:
                found += (self.groups.get(owner, {owner}) for owner in owners)
        return found

    def chosen(self, entry: Entry) -> tuple[set[str], set[str]]:
        """The few that a task's condition tells from the many; and any minority that it picks."""
        words = self.reach.closure(words_of(entry.task.when, bare=True))
        behind = (text for word in words for text in self.reach.texts.get(word, ()))
        texts = [*texts_in(entry.task.when), *behind]
        few = few_of(self.in_condition(texts, words)).intersection(entry.hosts)
        affirmed = [*map(without_negations, texts)]
        spelled = set().union(*(matches_of(WORD, text) for text in affirmed))
        sets = self.in_condition(affirmed, words & spelled)
        more = set().union(*filter(self.is_minority, sets)).intersection(entry.hosts)
        return (few if len(few) <= FEW and 2 * len(few) < len(entry.hosts) else set()), more

    def ties(
        self, entries: list[Entry], texts_of: Callable[[Entry], Iterable[str]]
    ) -> Iterator[Tie]:
        """Hosts that tasks have prepared apart, once others name them; a few in their own play."""
        play = None
        ready: set[str] = set()  # by tasks that most others do not have
        played, used, tied = set(ready), set(ready), set(ready)
        includes: dict[str, tuple[set[str], set[str]]] = {}
        for entry in (entry for entry in entries if not entry.is_handler):
            if entry.play is not play:
                play, ready, used = entry.play, ready | played, set()
            few, more = self.chosen(entry)
            for outer in filter(None, map(includes.get, entry.within)):
                few, more = few | outer[0], more | outer[1]
            includes[place_of(entry.task)] = few, more
            if ready - tied:
                used |= (ready - more) & self.named([*texts_of(entry)], set(entry.trace))
            has_others = not (few or used.issuperset(entry.hosts))
            if used - tied and has_others and sees_beyond_node(entry.task):
                what = "the use of a host that earlier tasks prepare"
                # Or a hold on one of two GPU nodes would keep runs off the whole fleet.
                place, hosts = place_of(entry.task), sorted(used - tied)
                yield Tie(place, what, hosts, "settled", yields_to_holds=True)
                tied |= used
            if kind_of(entry.task) is Kind.EFFECT and not (entry.is_once or entry.task.delegate_to):
                used |= few
                ready |= few | more
                is_of_few = len(entry.hosts) <= min(FEW, len(self.project.targets) - 1)
                played.update(entry.hosts if is_of_few or self.is_minority(entry.hosts) else ())
