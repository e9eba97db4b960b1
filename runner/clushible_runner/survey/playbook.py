"""Reads the whole playbook before the run, and lists where hosts observe each other.

It runs in a process of its own, since loading what includes may load changes the plays.
"""

from __future__ import annotations

import copy
import dataclasses
from typing import Any, Iterator

from ansible.errors import AnsibleError

from ..project.project import Project
from ..seam.callbacks import place_of, short_action
from . import definitions, includes, local_files
from .hazards import INCLUDES, LOCAL_NAMES, Cause, Findings, Hazard
from .reach import is_template

LINEAR = {"linear", "mitogen_linear", "mitogen"}
FREE = {"free", "host_pinned", "mitogen_free", "mitogen_host_pinned"}
NEED_LINEAR = {Cause.BYPASSES_HOST_LOOP, Cause.COMPUTED_ACTION, Cause.THROTTLE, Cause.GROUP_BY}
MOST_INCLUDES = 2000


@dataclasses.dataclass
class Entry:
    task: Any
    within: tuple[str, ...]  # the places of the includes that lead to it
    is_handler: bool
    is_opaque: bool = False


class Walk:
    """Every task that a play may run, given the tags."""

    def __init__(self, project: Project, play: Any) -> None:
        self.project = project
        self.play = play
        self.variables = project.variables.get_vars(play=play)
        self.budget = MOST_INCLUDES
        self.entries = list(self.walk(play.compile(), (), False))
        # After the tasks, whose roles have added to them.
        self.entries += self.walk(play.compile_roles_handlers() + play.handlers, (), True)

    def length(self) -> int:
        """About how many results a host gives, for the estimate of a playbook's first run."""
        actions = [short_action(e.task) for e in self.entries if not e.is_handler]
        return len(actions) - actions.count("meta") + (self.play.gather_facts is not False)

    def walk(self, blocks: list[Any], within: tuple[str, ...], handlers: bool) -> Iterator[Entry]:
        for block in blocks:
            block = block if handlers else block.filter_tagged_tasks(self.variables)
            for task in block.get_tasks():
                entry, place = Entry(task, within, handlers), place_of(task)
                yield entry
                if short_action(task) in INCLUDES and place not in within:
                    self.budget -= 1
                    known = len(self.play.handlers)
                    loaded = (
                        includes.load(task, self.play, self.project) if self.budget > 0 else None
                    )
                    entry.is_opaque = loaded is None or includes.is_guess(task)
                    yield from self.walk(loaded or [], (*within, place), handlers)
                    yield from self.walk(self.play.handlers[known:], (*within, place), True)


def strategy_of(play: Any) -> str:
    return str(play.strategy).rpartition(".")[2]


def hazards_of_play(play: Any) -> Iterator[Hazard]:
    place = place_of(play)
    if play.serial:
        yield Hazard(Cause.SERIAL, place)
    if play.max_fail_percentage is not None and strategy_of(play) in LINEAR:
        yield Hazard(Cause.MAX_FAIL_PERCENTAGE, place)
    if strategy_of(play) not in LINEAR | FREE:
        yield Hazard(Cause.STRATEGY, place, str(play.strategy))


def under_free(hazard: Hazard) -> list[Hazard]:
    """The free strategies ignore some keywords, and have no moment at which to meet for others."""
    if hazard.cause in (Cause.RUN_ONCE, Cause.ANY_ERRORS_FATAL, Cause.COMPUTED_INCLUDE):
        return []
    if hazard.cause in NEED_LINEAR:
        return [Hazard(Cause.UNDER_FREE, hazard.where, hazard.what)]
    return [hazard]


def judge(findings: Findings, number: int, walk: Walk) -> None:
    findings.hazards += hazards_of_play(walk.play)
    for entry in walk.entries:
        place = place_of(entry.task)
        hazards = findings.of(entry.task)
        if entry.is_opaque:
            hazards.append(Hazard(Cause.COMPUTED_INCLUDE, place))
            findings.leads_to_hazard.add(place)
        if strategy_of(walk.play) in FREE:
            hazards = [kept for hazard in hazards for kept in under_free(hazard)]
        findings.hazards += hazards
        if hazards or place in findings.leads_to_hazard:
            findings.leads_to_hazard.update(entry.within)
            if entry.is_handler or entry.is_opaque:
                findings.plays_with_hazardous_handlers.add(number)


def meetings_among(project: Project, known: Findings, tasks: list[Any]) -> list[Any]:
    """Those of an include's tasks that need a meeting, if the survey has not seen them all.

    What is learnt here is not kept, since batches that did not load them must judge alike later.
    """
    if all(place_of(task) in known.surveyed for task in tasks):
        return []
    findings = Findings()
    findings.reach = copy.deepcopy(known.reach)
    roles: set[int] = set()
    for task in tasks:
        definitions.collect_from_task(project, findings.reach, task, roles)
    return [task for task in tasks if short_action(task) in INCLUDES or findings.of(task)]


def survey(project: Project) -> Findings:
    try:
        return examine_plays(project)
    except AnsibleError:
        raise
    except Exception as error:
        # One batch needs no findings, and gives the right result.
        findings = Findings()
        findings.is_complete, findings.may_delegate = False, True
        findings.hazards.append(Hazard(Cause.SURVEY_FAILED, "", type(error).__name__))
        return findings


def examine_plays(project: Project) -> Findings:
    findings = Findings()
    plays = project.playbook.get_plays()
    definitions.collect_from_inventory(project, findings.reach, plays)
    walks: dict[int, Walk] = {}
    tasks: list[tuple[Any, bool]] = []
    roles: set[int] = set()
    may_grow = False
    for number, play in enumerate(plays):
        hosts = project.hosts_of(play)
        if hosts == [] and set(play.hosts if isinstance(play.hosts, list) else [play.hosts]) <= (
            LOCAL_NAMES
        ):
            findings.hazards.append(Hazard(Cause.LOCALHOST_PLAY, place_of(play)))
            continue
        if hosts == [] and not may_grow and not (walks and is_template(str(play.hosts))):
            continue
        if walks:
            findings.hazards.append(Hazard(Cause.LATER_PLAY, place_of(play)))
        elif hosts:
            # A vault that cannot be opened should stop the run before it starts.
            project.variables.get_vars(host=project.inventory.get_host(hosts[0]))
        walks[number], findings.last_play = Walk(project, play), number
        findings.tasks += walks[number].length() * len(hosts or ()) / max(len(project.targets), 1)
        definitions.collect_from_play(project, findings.reach, play, hosts or [])
        for entry in walks[number].entries:
            definitions.collect_from_task(project, findings.reach, entry.task, roles)
            action = short_action(entry.task)
            findings.actions.add(action)
            findings.surveyed.add(place_of(entry.task))
            findings.reach.assigns_any |= entry.is_opaque
            findings.may_delegate |= entry.is_opaque or entry.task.delegate_to not in (
                None,
                *LOCAL_NAMES,
            )
            may_grow |= entry.is_opaque or action in ("add_host", "group_by")
            tasks.append((entry.task, bool(hosts) and set(hosts or ()) <= LOCAL_NAMES))
    definitions.collect_from_plugins(findings.reach)

    for task, hazard in local_files.find(findings, tasks, not project.order.shipment):
        findings.hazards.append(hazard)
        findings.leads_to_hazard.add(place_of(task))
    for number, walk in walks.items():
        project.enter(walk.play)
        judge(findings, number, walk)
    return findings
