"""Finds the tasks at which hosts could notice that they have overtaken each other.

coordination/order.py has the rule that makes a host wait at them.
"""

from __future__ import annotations

from typing import Iterator

from ..coordination.order import Traits
from ..events import detail
from ..project import effects
from ..project.commands import Files
from ..project.effects import INCLUDES, Kind
from ..project.project import Project
from ..seam.callbacks import meta_of, place_of, short_action
from . import causes
from .causes import Hazard
from .differences import MAYBE, SURELY, Differences, arguments_of
from .expressions import FILE, texts_in
from .footprints import Footprints, extent_of, looked_up
from .hazards import Findings, search_path_of
from .paths import templates_like
from .reach import PLAY_HOSTS
from .walk import Entry

LISTS_OF_HOSTS = {"groups", "ansible_play_hosts_all", "inventory_hostnames", *PLAY_HOSTS}
OWN = {"inventory_hostname", "inventory_hostname_short"}


class Order:
    def __init__(self, project: Project, findings: Findings) -> None:
        self.project = project
        self.findings = findings
        self.reach = findings.reach
        self.differences = Differences(project, self.reach, "group_by" in findings.actions)
        self.footprints = Footprints(project, self.differences)

    def naming(self, entry: Entry) -> str:
        """How the task names other hosts, if it does."""
        task = entry.task
        for word in entry.trace.keys() - self.reach.connection_words - OWN:
            if word in LISTS_OF_HOSTS or word in self.reach.naming:
                return word
            if word.startswith("hostvars"):
                return "hostvars"
            if word.startswith(FILE):
                paths = templates_like(word[len(FILE) :], search_path_of(task))
                if any(map(self.reach.hosts_in_file, paths)):
                    return "its template"
        is_named = self.reach.hosts_in(" ".join(texts_in(arguments_of(task))))
        return "delegate_to" if task.delegate_to else "its arguments" if is_named else ""

    def is_reached_in_several_ways(self, entry: Entry) -> bool:
        """A host without a fork server, such as a chroot, may lie on another node's own disk."""
        words = ("ansible_connection", "ansible_shell_type", "clushible_fork_server")
        return any(self.differences.degree_of(word, entry, False) == SURELY for word in words)

    def traits_of(
        self, entry: Entry, files: Files | None, is_within_choice: bool
    ) -> tuple[Traits, str]:
        """Also what singles its hosts out."""
        task, differences = entry.task, self.differences
        is_local = effects.runs_locally(task, entry.is_on_localhost)
        kind, found = effects.kind_of(task), differences.in_condition(entry)
        differences.note(entry, is_within_choice or found.degree == SURELY)
        sees = effects.sees_beyond_node(task) or is_local or files is None
        sees |= bool(looked_up(entry.trace.keys()))
        traits = Traits.REACHES if kind is not Kind.LOCAL or sees else Traits.NONE
        traits |= Traits.SEES if sees else Traits.NONE
        # Such a command starts nothing, and `Footprints.watching` follows its files.
        is_quiet = files and effects.never_changes(task) and short_action(task) in effects.COMMANDS
        may_start = kind is Kind.EFFECT and sees and not is_quiet
        if may_start:
            found = max(found, differences.in_arguments(entry))
        if effects.writes_locally(task, is_local):
            return traits | Traits.SINGLES, "it may write on localhost"
        if kind is Kind.EFFECT and task.delegate_to and not effects.is_probe(task):
            return traits | Traits.SINGLES, "delegate_to"
        has_effect = kind is Kind.EFFECT or short_action(task) in INCLUDES or task.notify
        if has_effect and found.degree == SURELY:
            return traits | Traits.SINGLES, f"by {found.word}"
        stirs = may_start and (found.degree == MAYBE or effects.never_changes(task))
        return traits | (Traits.STIRS if stirs else Traits.NONE), ""

    def find(self, number: int, entries: list[Entry]) -> Iterator[Hazard]:
        """For the entries of one linear play."""
        findings, is_first, may_have_changed, named = self.findings, True, False, ""
        for entry in entries:
            findings.traits.setdefault(place_of(entry.task), Traits.NONE)
        entries = [e for e in entries if not (e.task.implicit or meta_of(e.task))]
        files = list(map(self.footprints.of, entries))
        watching = self.footprints.watching(entries, files)
        actors, may_share = [*filter(acts, entries)], False
        acting = {p for e in actors for p in e.within}  # includes
        watchful = {p for e, how in zip(entries, watching) if how for p in e.within}
        chosen: set[str] = set()
        is_mixed = any(self.is_reached_in_several_ways(entry) for entry in entries[:1])
        for entry, used, how in zip(entries, files, watching):
            task, place = entry.task, place_of(entry.task)
            traits, why = self.traits_of(entry, used, not chosen.isdisjoint(entry.within))
            if short_action(task) in INCLUDES:
                choice = self.differences.in_arguments(entry, by_name=True)
                if choice.degree == SURELY:
                    traits, why = traits | Traits.SINGLES, f"by {choice.word}"
                chosen |= {place} if why else set()
                if place not in acting and not entry.is_opaque:
                    traits, why = traits & ~Traits.SINGLES, ""
                elif why and (choice.degree == SURELY or task.loop):
                    # Batches must agree on the order of the files.
                    findings.leads_to_hazard.add(place)
                    yield Hazard(causes.CHOSEN_INCLUDE, place, source=why)
            # A host that passes over such an include has come to its tasks too.
            traits |= Traits.SINGLES if how or place in watchful else Traits.NONE
            if is_first and not entry.is_handler:
                is_first = not (Traits.REACHES in traits or task.notify or entry.is_opaque)
                traits &= ~(Traits.REACHES | Traits.SEES)  # nothing has come before it
            naming = self.naming(entry)
            traits |= Traits.NAMES | Traits.STIRS if naming else Traits.NONE
            findings.traits[place] = traits | findings.traits[place]
            findings.files.setdefault(place, set())
            if used and Traits.SINGLES not in traits and any(it is not entry for it in actors[:2]):
                extent = extent_of(task, used)
                may_share |= bool(extent)
                if extent and is_mixed:
                    findings.traits[place] |= Traits.SINGLES
                else:
                    findings.files[place] |= extent
            if (why and task.notify) or ((why or how) and entry.is_handler):
                findings.plays_with_singling_handlers.add(number)

            if Traits.STIRS in traits:
                what = f"names hosts through {naming}" if naming else "may start something unseen"
                named = f"{detail.shown_place(task)} {what}"
            if why or entry.is_opaque:
                yield Hazard(causes.SINGLES_OUT, place, source=why)
            elif how and len(entries) > 1:
                yield Hazard(causes.MAY_WATCH, place, source=how)
            elif Traits.SEES in traits and named:
                yield Hazard(causes.SEES_NAMED, place, source=named)
                named = named if Traits.STIRS in traits else ""
            elif Traits.SEES in traits and may_have_changed:
                yield Hazard(causes.SEES_CHANGED, place)
            may_have_changed |= acts(entry)
        if may_share:
            yield Hazard(causes.SHARED_FILES, place_of(entries[0].play))


def acts(entry: Entry) -> bool:
    task = entry.task
    is_local = effects.runs_locally(task, entry.is_on_localhost)
    return bool(
        effects.kind_of(task) is Kind.EFFECT
        or effects.writes_locally(task, is_local)
        or entry.is_opaque
        or task.notify
    )
