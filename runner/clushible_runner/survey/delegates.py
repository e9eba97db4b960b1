"""The targets to which tasks may be delegated, and how that ties them to the others."""

from __future__ import annotations

from typing import Any, Iterator

from ..project.effects import GATHERS, LOCAL_NAMES, Kind, kind_of
from ..project.project import Project
from ..seam import values
from ..seam.callbacks import place_of, short_action
from .definitions import facts_of
from .expressions import FILE, PASSWORD, READ, is_template, words_of
from .reach import Reach
from .reading import Tie
from .walk import Entry


def delegates_for(project: Project, entry: Entry, name: str) -> set[str]:
    task, host = entry.task, project.inventory.get_host(name)
    variables = project.variables.get_vars(play=entry.play, host=host, task=task)
    loop_var = task.loop_control.loop_var if task.loop_control else "item"
    items: Any = [None]
    if loop_var in words_of(task.delegate_to):
        if task.loop_with not in (None, "items", "list"):
            raise LookupError(task.loop_with)
        items = values.evaluate(task.loop, project.loader, variables)
    return {
        str(values.evaluate(task.delegate_to, project.loader, {**variables, loop_var: item}))
        for item in items
    } - {name}


def delegates_of(project: Project, reach: Reach, entry: Entry) -> list[str]:
    """All of them, if only the run can tell."""
    task, targets = entry.task, set(project.targets) - LOCAL_NAMES
    if not is_template(task.delegate_to):
        return [task.delegate_to] if task.delegate_to in targets else []
    words = reach.closure(words_of([task.delegate_to, task.loop]))
    if any(
        reach.is_set_by_tasks(word) and word != "item" or word.startswith((FILE, READ, PASSWORD))
        for word in words
    ):
        return sorted(targets)
    project.enter(entry.play)
    # Hosts of the same groups mostly agree, and to ask each one takes long.
    alike = {str(project.inventory.get_host(name).get_groups()): name for name in entry.hosts}
    try:
        found = {to for name in alike.values() for to in delegates_for(project, entry, name)}
        if found & targets and words & reach.inventory_names - {"groups"}:
            found = {to for name in entry.hosts for to in delegates_for(project, entry, name)}
    except Exception:
        return sorted(targets)
    return sorted(found & targets)


def gives_facts_away(task: Any) -> bool:
    """A loop that gathers the facts of others gives each host all that it gives any."""
    if not (task.delegate_facts and task.delegate_to):
        return False
    if short_action(task) in GATHERS:
        return not task.loop
    return kind_of(task) is Kind.LOCAL or bool(facts_of(task))


def delegating_ties(
    project: Project, reach: Reach, entries: list[Entry], changed_before: dict[int, frozenset[str]]
) -> Iterator[Tie]:
    """A delegate must be ready for the task, and what the task does to it is part of its run."""
    known: dict[Any, list[str]] = {}
    found: dict[Any, Tie] = {}
    for entry in entries:
        task, kind = entry.task, kind_of(entry.task)
        is_of_facts = gives_facts_away(task) or short_action(task) in GATHERS
        if not task.delegate_to or kind is Kind.LOCAL or is_of_facts:
            continue
        key, place = (id(entry.play), str(task.delegate_to), str(task.loop)), place_of(task)
        if key not in known:
            known[key] = delegates_of(project, reach, entry)
        if changed := [name for name in known[key] if name in changed_before[id(entry)]]:
            found.setdefault((key, "settled"), Tie(place, "delegate_to", changed, "settled"))
        # A bystander runs a `run_once` task anyway.
        need = "worked" if kind is Kind.EFFECT and not entry.is_once else "nothing"
        if known[key]:
            tie = Tie(place, "delegate_to", entry.hosts, need, delegates=known[key])
            found.setdefault((key, need), tie)
    return iter(found.values())
