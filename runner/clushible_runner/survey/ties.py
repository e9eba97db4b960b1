"""Finds where a host's result depends on other hosts, and what must be done on those to give it."""

from __future__ import annotations

import re
from typing import Any, Iterator

from ..project.effects import GATHERS, Kind, kind_of, runs_locally
from ..project.project import Project
from ..seam import api
from ..seam.callbacks import meta_of, place_of, short_action
from ..seam.tasks import registered_names
from . import causes
from .delegates import delegating_ties, gives_facts_away
from .expressions import FILE, is_template, texts_in
from .hazards import Findings, bypasses_host_loop, search_path_of
from .paths import templates_like
from .plugins import words_in_filter
from .reach import PLAY_HOSTS, text_of
from .reading import Reading, Tie, Wanted, key_of
from .servers import Servers
from .sources import Sources, Writers, fact_in
from .stops import stopping_ties
from .walk import Entry

WHOLE_LISTS = {"ansible_play_hosts_all", "ansible_limit"}
ONLY_SAYS = {"assert", "debug", "fail", "pause"}
MEMBER = re.compile(r"""[.'"]\s*([A-Za-z_]\w*)""")
FOREIGN_FILTER = re.compile(r"\|\s*(?!ansible\.builtin)(\w+\.\w+\.\w+)")
NEEDS = ("nothing", "settled", "worked")


def is_once(entry: Entry) -> bool:
    """Whether it runs on one host for all, and leaves more than a message."""
    task = entry.task
    if entry.is_handler or task.implicit:
        return False
    if short_action(task) in ONLY_SAYS and not (task.register or task.notify):
        return False
    is_keyword = task.run_once and not meta_of(task) and not is_template(task.run_once)
    is_linear_once = is_keyword and not entry.is_free
    return bool(entry.is_on_localhost or is_linear_once or bypasses_host_loop(task, task.action))


def is_local_once(entry: Entry, *actions: str) -> bool:
    is_local = runs_locally(entry.task, entry.is_on_localhost)
    return entry.is_once and is_local and short_action(entry.task) in actions


def is_in_rescue(task: Any) -> bool:
    while (parent := api.Task.parent(task)) is not None:
        if any(
            api.Task.uuid(part) == api.Task.uuid(task) for part in getattr(parent, "rescue", ())
        ):
            return True
        task = parent
    return False


def name_of(entry: Entry) -> str:
    return "run_once" if entry.task.run_once else meta_of(entry.task) or short_action(entry.task)


class Ties:
    def __init__(
        self, project: Project, findings: Findings, entries: list[Entry], seen: Any
    ) -> None:
        self.project = project
        self.findings = findings
        self.reach = findings.reach
        self.entries = entries
        self.seen = seen
        self.reading = Reading()
        self.reading.is_gathered = any(
            entry.play.gather_facts is not False or short_action(entry.task) in GATHERS
            for entry in entries
        )
        self.found: dict[Any, Tie] = {}
        self.after_effects: set[int] = set()
        self.changed_before: dict[int, frozenset[str]] = {}  # the hosts, by entry
        changed: frozenset[str] = frozenset()
        plays: set[int] = set()
        for entry in entries:
            entry.is_once = is_once(entry)
            self.changed_before[id(entry)] = changed
            if id(entry.play) in plays or not changed.isdisjoint(entry.hosts):
                self.after_effects.add(id(entry))
            is_effect = kind_of(entry.task) is Kind.EFFECT and not entry.task.delegate_to
            if is_effect and not (entry.is_once or entry.is_handler or id(entry.play) in plays):
                plays.add(id(entry.play))
                changed = changed.union(entry.hosts)
        self.has_local_tempfile = any(is_local_once(entry, "tempfile") for entry in entries)

    def add(self, entry: Entry, what: str, hosts: list[str] | None = None, **traits: Any) -> None:
        """Of equal ties in a play, the first stands for all."""
        tie = Tie(place_of(entry.task), what, entry.hosts if hosts is None else hosts, **traits)
        self.found.setdefault((id(entry.play), hosts is None, *sorted(traits.items())), tie)

    def need_of(self, entry: Entry) -> str:
        """What a host must have been through for this task to give there what a whole run gives."""
        kind = kind_of(entry.task)
        if entry.is_handler or is_in_rescue(entry.task):
            return "worked"
        # Each pass makes the temporary file anew, and a command might fill it otherwise each time.
        if self.has_local_tempfile and is_local_once(entry, "command", "shell", "script", "raw"):
            return "worked"
        if kind is Kind.EFFECT and not entry.is_once:
            return "worked"
        is_on_node = kind is not Kind.LOCAL and not (
            entry.task.delegate_to or entry.is_on_localhost
        )
        return "settled" if is_on_node and id(entry) in self.after_effects else "nothing"

    def texts_of(self, entry: Entry) -> Iterator[str]:
        task = entry.task
        yield from texts_in([task.args, task.when, task.loop, task.environment])
        for word in entry.trace:
            yield from self.reach.texts.get(word, ())
            if word.startswith(FILE):
                self.project.enter(entry.play)
                yield from map(text_of, templates_like(word[len(FILE) :], search_path_of(task)))

    def words_of_others(self, entry: Entry) -> set[str]:
        """What the task may read of other hosts that tasks have set there."""
        names = {word[9:] for word in entry.trace if word.startswith("hostvars.")}
        if "hostvars" in entry.trace:
            # A host's variables are passed on whole, so any member that is spelled out may be read.
            text = "\n".join(self.texts_of(entry))
            spelled = set(MEMBER.findall(text)).union(
                *map(words_in_filter, set(FOREIGN_FILTER.findall(text)))
            )
            is_plugin = not entry.trace.keys().isdisjoint(self.reach.plugins)
            names |= {name for name in spelled if name.rstrip("_") != "ansible"}
            is_computed = any(name.startswith("ansible") and name.endswith("_") for name in spelled)
            names |= {"ansible_facts"} if is_plugin or is_computed else set()
        elif "ansible_facts" in names and "ansible_facts" not in entry.trace:
            names ^= {"ansible_facts"}
            names |= {word for word in entry.trace if word.startswith("ansible_facts.")}
        return self.reach.closure(name for name in names if not self.is_fixed(name))

    def is_fixed(self, name: str) -> bool:
        return name in self.reach.inventory_names and self.reach.is_fixed(name)

    def find(self) -> Reading:
        reading, findings = self.reading, self.findings
        reads = [(entry, self.words_of_others(entry)) for entry in self.entries]
        reads = [(entry, words) for entry, words in reads if words]
        for entry in self.entries:
            for word in sorted(entry.trace.keys() & (WHOLE_LISTS | PLAY_HOSTS)):
                is_left = word in PLAY_HOSTS
                self.add(entry, word, minds_down=is_left, minds_failed=is_left)
                reading.minds_who_is_left |= is_left
        for tie in (
            *stopping_ties(self.entries),
            *Servers(self.project, self.reach).ties(self.entries, self.texts_of),
            *delegating_ties(self.project, self.reach, self.entries, self.changed_before),
        ):
            self.found[id(tie)] = tie
        writing = {hazard.where for hazard in findings.hazards if hazard.cause is causes.LOCAL_FILE}
        giving = [
            entry
            for entry in self.entries
            if entry.is_once
            or (place_of(entry.task) in writing and kind_of(entry.task) is not Kind.LOCAL)
            or gives_facts_away(entry.task)
        ]
        reading.shared.tasks |= {
            key_of(entry.task) for entry in giving if place_of(entry.task) in writing
        }
        if any("groups" in entry.trace for entry in self.entries):
            grouping = [entry for entry in self.entries if short_action(entry.task) == "group_by"]
            giving, reading.shares_groups = giving + grouping, bool(grouping)
        if reads or giving or self.gives_values():
            self.follow(reads, giving)
        for hazard in findings.hazards:
            if hazard.cause.hides_tasks:
                tie = Tie(hazard.where, hazard.what, self.project.targets, "worked")
                self.found.setdefault("unreadable", tie)
        reading.ties = list(self.found.values())
        return reading

    def is_gathered_late(self, reader: Entry) -> bool:
        """Whether its facts may have been gathered after a task has changed a host."""
        plays = set()
        for entry in self.entries:
            is_first = id(entry.play) not in plays and entry.play.gather_facts is not False
            plays.add(id(entry.play))
            gathers = is_first or short_action(entry.task) in GATHERS
            if gathers and id(entry) in self.after_effects:
                return True
            if entry is reader:
                break
        return False

    def gives_values(self) -> bool:
        return any(tie.stops == "never" for tie in self.found.values())

    def follow(self, reads: list[tuple[Entry, set[str]]], giving: list[Entry]) -> None:
        reading = self.reading
        writers = Writers(self.project, self.reach, self.entries, self.seen)
        of_all, read = Sources(writers), Sources(writers)
        for entry, words in reads:
            direct = Sources(writers)
            direct.writers_of(words)
            if (direct.all_facts or direct.facts) and reading.is_gathered:
                # Only tasks write the local facts. Others that they change show during the run.
                is_made = "ansible_local" in direct.facts and self.is_gathered_late(entry)
                need = "settled" if is_made else "nothing"
                self.add(entry, "the facts in hostvars", self.project.targets, need=need)
            read.writers_of(words)
            if direct.names or direct.facts or direct.all_facts or writers.of_any:
                of_all.add([], words)
        of_all.add(giving)
        if self.gives_values() or of_all.entries:
            self.add_dropouts(of_all, writers)
        for entry in self.entries:
            if id(entry) in of_all.entries:
                self.add_source(entry, of_all, writers)
        if of_all.facts & {"hostname", "fqdn", "nodename"} or of_all.all_facts:
            for entry in writers.by_action["hostname"]:
                self.add(entry, "the name that this task gives a host", need="settled")
        self.note(of_all, reading.of_all)
        self.note_shared(read, writers)
        reading.unknown = {
            name
            for name, givers in writers.by_name.items()
            if any(id(e) not in of_all.entries for e in givers)
        }

    def add_dropouts(self, of_all: Sources, writers: Writers) -> None:
        """Who is in which play, and for how long. A check that would cost more is left out."""
        of_all.add(entry for entry in self.entries if meta_of(entry.task) == "end_host")
        if any(not entry.has_sure_hosts for entry in self.entries):
            of_all.add(writers.by_action["group_by"])
        for entry in (*writers.by_action["fail"], *writers.by_action["assert"]):
            inputs = Sources(writers)
            inputs.add([entry])
            is_free = all(e is entry or key in of_all.entries for key, e in inputs.entries.items())
            has_facts = of_all.all_facts or (not inputs.all_facts and inputs.facts <= of_all.facts)
            if (
                is_free
                and has_facts
                and self.need_of(entry) == "nothing"
                and not entry.task.run_once
            ):
                of_all.add([entry])

    def add_source(self, entry: Entry, of_all: Sources, writers: Writers) -> None:
        need = self.need_of(entry)
        if not entry.is_once:
            registered = ", ".join(registered_names(entry.task)) or "the result"
            what = f"{registered} of this {name_of(entry)}, which others read,"
            self.add(entry, what, need=need, minds_failed=True)
            return
        inputs = Sources(writers)
        inputs.add(inputs.writers_of(entry.trace, entry))
        # Those that all hosts run have their own ties.
        own = [e for key, e in inputs.entries.items() if key not in of_all.entries]
        need = max([need, *map(self.need_of, own)], key=NEEDS.index)
        includes = [e for place in entry.within for e in writers.includes[place]]
        is_chosen = any(
            e.task.when or e.task.loop or any(map(is_template, texts_in(e.task.args)))
            for e in includes
        )
        is_first = entry.has_sure_hosts and not (
            is_chosen or entry.play.serial or is_in_rescue(entry.task)
        )
        is_first = is_first and entry.play.order != "shuffle"
        traits = {"minds_down": True, "minds_failed": True, "is_once": True}
        traits["changes"] = kind_of(entry.task) is Kind.EFFECT and not (
            entry.task.delegate_to or runs_locally(entry.task, entry.is_on_localhost)
        )
        self.add(entry, name_of(entry), None, need=need, takes_first=is_first, **traits)
        self.note(inputs, self.reading.of_leaders)
        self.reading.once.add(key_of(entry.task))
        if own or (inputs.facts or inputs.all_facts) and not of_all.all_facts:
            self.reading.once_with_inputs.add(key_of(entry.task))
        if short_action(entry.task) == "fetch":
            self.reading.shared.tasks.add(key_of(entry.task))

    def note(self, sources: Sources, wanted: Wanted) -> None:
        wanted.tasks |= {key_of(entry.task) for entry in sources.entries.values()}
        wanted.facts |= sources.facts
        wanted.all_facts |= sources.all_facts

    def note_shared(self, read: Sources, writers: Writers) -> None:
        """Whose change makes the readers stale: what they read of others, and of `run_once`."""
        words = set().union(*(entry.trace for entry in self.entries if not entry.is_once))
        of_once = {
            name
            for name in words & writers.by_name.keys()
            if any(e.is_once for e in writers.by_name[name])
        }
        # A temporary file's name is new in each run, and says nothing of what the file holds.
        temporary = {n for e in writers.by_action["tempfile"] for n in registered_names(e.task)}
        self.reading.shared_names = (read.names | of_once) - temporary
        for entry in self.entries:
            if any(w in self.reading.shared_names or w.startswith("hostvars") for w in entry.trace):
                self.reading.spelled.update(MEMBER.findall("\n".join(self.texts_of(entry))))
        self.reading.shared.facts, self.reading.shared.all_facts = read.facts, read.all_facts


def reads_inventory(findings: Findings, entries: list[Entry]) -> bool:
    """Whether an edit to one host's `host_vars` could reach another, other than through tasks."""
    reach = findings.reach
    for entry in entries:
        if any(
            "host_vars" in text
            for text in (*entry.trace, *texts_in([entry.task.args, entry.play.vars_files]))
        ):
            return True
        for word in (word for word in entry.trace if word.startswith("hostvars")):
            name = word.rpartition(".")[2] if word.startswith("hostvars.") else ""
            is_set = name == "ansible_facts" or fact_in(name, reach) or name in reach.assigned
            if not is_set or name in reach.inventory_names:
                return True
    return findings.may_delegate
