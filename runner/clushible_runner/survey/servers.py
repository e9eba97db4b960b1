"""The few hosts that the playbook prepares before others use them, for a run on a part."""

from __future__ import annotations

import re
from typing import Callable, Iterable, Iterator

from ..project.effects import Kind, kind_of, sees_beyond_node
from ..project.project import Project
from ..seam.callbacks import place_of
from .expressions import texts_in, words_of
from .reach import Reach
from .reading import Tie
from .walk import Entry

FEW = 3  # a server and its standbys; more are a kind of node, and could not go before a canary
QUOTED_OR_MEMBER = re.compile(r"""(?<=[.'"])[\w-]+""")


class Servers:
    def __init__(self, project: Project, reach: Reach) -> None:
        self.project = project
        self.reach = reach
        targets = set(project.targets)
        members = (
            (name, targets.intersection(host.name for host in group.get_hosts()))
            for name, group in project.inventory.groups.items()
        )
        self.groups = {name: hosts for name, hosts in members if len(hosts) <= FEW}

    def named(self, texts: Iterable[str], words: set[str]) -> set[str]:
        """By name, address or group, in texts that lead to those words."""
        text, reach = "\n".join(texts), self.reach
        found = [reach.hosts_in(text), *(reach.naming.get(word, set()) for word in words)]
        if words & {"groups", "group_names"}:
            found += [self.groups.get(word, set()) for word in QUOTED_OR_MEMBER.findall(text)]
        return set().union(*(hosts for hosts in found if len(hosts) <= FEW))

    def chosen(self, entry: Entry) -> set[str]:
        """Those that a task's condition tells from the many others of its play."""
        words = self.reach.closure(words_of(entry.task.when, bare=True))
        texts = [text for word in words for text in self.reach.texts.get(word, ())]
        found = self.named([*texts_in(entry.task.when), *texts], words)
        for word in words:
            owners = self.reach.owners.get(word, set())
            if len(owners) <= FEW:
                found.update(*(self.groups.get(owner, {owner}) for owner in owners))
        found.intersection_update(entry.hosts)
        return found if len(found) <= FEW and 2 * len(found) < len(entry.hosts) else set()

    def ties(
        self, entries: list[Entry], texts_of: Callable[[Entry], Iterable[str]]
    ) -> Iterator[Tie]:
        """A host that is singled out within a play, or has an earlier play and is named."""
        play = None
        ready: set[str] = set()  # by tasks that few others have
        earlier, used, tied = set(ready), set(ready), set(ready)
        includes: dict[str, set[str]] = {}
        for entry in (entry for entry in entries if not entry.is_handler):
            if entry.play is not play:
                play, earlier, used = entry.play, set(ready), set()
            if earlier - tied:
                used |= earlier & self.named(texts_of(entry), set(entry.trace))
            chosen = self.chosen(entry).union(*(includes.get(place, ()) for place in entry.within))
            includes[place_of(entry.task)] = chosen
            has_others = not (chosen or used.issuperset(entry.hosts))
            if used - tied and has_others and sees_beyond_node(entry.task):
                what = "the use of a host that earlier tasks prepare"
                # Or a hold on one of two GPU nodes would keep runs off the whole fleet.
                place, hosts = place_of(entry.task), sorted(used - tied)
                yield Tie(place, what, hosts, "settled", yields_to_holds=True)
                tied |= used
            if kind_of(entry.task) is Kind.EFFECT and not (entry.is_once or entry.task.delegate_to):
                used |= chosen
                is_of_few = len(entry.hosts) <= min(FEW, len(self.project.targets) - 1)
                ready |= chosen.union(entry.hosts if is_of_few else ())
