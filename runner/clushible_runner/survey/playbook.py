"""Reads the whole playbook before the run, and lists where hosts observe each other.

It runs in a process of its own, since loading what includes may load changes the plays.
"""

from __future__ import annotations

import collections
import contextlib
import copy
import dataclasses
import gc
from typing import Any, Iterator

from ansible import constants

from ..events import detail
from ..events.names import written_name
from ..events.text import text_of
from ..project.effects import INCLUDES, LOCAL_NAMES, runs_locally, writes_locally
from ..project.project import Project
from ..seam import values
from ..seam.callbacks import meta_of, place_of, short_action
from . import causes, definitions, handlers, loaded, local_files, plugins, ties
from .causes import Hazard
from .expressions import PASSWORD, UNREADABLE, is_template, words_of
from .hazards import Findings
from .order import Order
from .participants import adds_unknown_hosts
from .reading import Tie
from .tags import unmatched_tags
from .walk import Entry, Walk

LINEAR = {"linear", "mitogen_linear", "mitogen"}
FREE = {"free", "host_pinned", "mitogen_free", "mitogen_host_pinned"}
SET_FILTERS = {"difference", "intersect", "symmetric_difference", "union"}


def strategy_of(walk: Walk) -> str:
    """As it is written, if it is a template whose value cannot be known before the run."""
    name = walk.play.strategy
    prompted = {str(prompt.get("name")) for prompt in walk.play.vars_prompt or ()}
    if is_template(name) and not words_of(name) & (UNREADABLE | prompted):
        with contextlib.suppress(Exception):
            name = values.evaluate(name, walk.project.loader, walk.variables)
    return str(name)


def hazards_of_play(play: Any, strategy: str) -> Iterator[Hazard]:
    place, kind = place_of(play), strategy.rpartition(".")[2]
    if play.serial:
        yield Hazard(causes.SERIAL, place)
    if play.max_fail_percentage is not None and kind in LINEAR:
        yield Hazard(causes.MAX_FAIL_PERCENTAGE, place)
    if kind not in LINEAR | FREE:
        yield Hazard(causes.STRATEGY, place, strategy)


def under_free(hazard: Hazard) -> list[Hazard]:
    if hazard.cause.under_free == "whole":
        return [Hazard(causes.UNDER_FREE, hazard.where, hazard.what)]
    return [] if hazard.cause.under_free == "ignored" else [hazard]


def judge(findings: Findings, order: Order, number: int, walk: Walk) -> None:
    strategy = strategy_of(walk)
    findings.hazards += hazards_of_play(walk.play, strategy)
    findings.hazards += handlers.borrowed(walk.entries)
    places = {place_of(entry.task) for entry in walk.entries}
    if walk.project.order.mitogen or "mitogen" in strategy:
        local = (h for h in findings.hazards if h.cause is causes.LOCAL_TASK and h.where in places)
        findings.hazards += [Hazard(causes.UNDER_MITOGEN, hazard.where) for hazard in local]
    waits: dict[str, list[Hazard]] = collections.defaultdict(list)
    if strategy.rpartition(".")[2] in LINEAR and any(len(e.hosts) > 1 for e in walk.entries):
        for hazard in order.find(number, walk.entries):
            waits[hazard.where].append(hazard)
        findings.hazards += waits.pop(place_of(walk.play), [])
    for entry in walk.entries:
        place = place_of(entry.task)
        hazards = findings.of(entry.task, entry.trace)
        for index, hazard in enumerate(hazards):
            if hazard.cause is causes.ANY_ERRORS_FATAL and walk.play.any_errors_fatal:
                hazards[index] = dataclasses.replace(hazard, where=place_of(walk.play))
        if entry.is_opaque:
            hazards.append(Hazard(causes.COMPUTED_INCLUDE, place))
            findings.leads_to_hazard.add(place)
        if strategy.rpartition(".")[2] in FREE:
            hazards = [kept for hazard in hazards for kept in under_free(hazard)]
        # A meeting is a wait too. Only under an opaque include may others follow unseen.
        is_meeting = (hazards or place in findings.leads_to_hazard) and not entry.is_opaque
        findings.hazards += hazards
        findings.hazards += [h for h in waits[place] if not is_meeting or h.cause.remedy != "order"]
        if hazards or place in findings.leads_to_hazard:
            findings.leads_to_hazard.update(entry.within)
            if entry.is_handler or entry.is_opaque:
                findings.plays_with_hazardous_handlers.add(number)


def meetings_among(project: Project, known: Findings, tasks: list[Any]) -> list[Any]:
    """Those of an include's tasks that need a meeting, if the survey has not seen them all.

    It works on a copy of the findings, which must stay equal in batches that did not load them.
    """
    if all(place_of(task) in known.surveyed for task in tasks):
        return []
    findings = Findings()
    findings.reach = copy.deepcopy(known.reach)
    seen: dict[int, Any] = {}
    for task in tasks:
        definitions.collect_from_task(project, findings.reach, task, seen)
    return [task for task in tasks if short_action(task) in INCLUDES or findings.of(task)]


def in_order(hosts: list[str], order: str | None) -> list[str]:
    hosts = sorted(hosts) if order in ("sorted", "reverse_sorted") else hosts
    return hosts[::-1] if str(order).startswith("reverse") else hosts


def has_all(play: Any) -> bool:
    return play.hosts in ("all", ["all"])


def survey(project: Project) -> Findings:
    gc.disable()  # this process ends soon, and a collection would copy all of the zygote's pages
    # A play's group may be made by an earlier play. The batches have the site's own setting.
    setattr(constants, "HOST_PATTERN_MISMATCH", "ignore")
    # A vault that cannot be opened should stop the run before it starts.
    for hosts in filter(None, map(project.hosts_of, project.plays())):
        project.variables.get_vars(host=project.inventory.get_host(hosts[0]))
        break
    try:
        return examine_plays(project)
    except Exception as error:
        # One batch needs no findings, and gives the right result.
        findings = Findings()
        findings.is_complete, findings.may_delegate = False, True
        findings.hazards.append(Hazard(causes.SURVEY_FAILED, "", type(error).__name__))
        findings.hazards.append(Hazard(causes.LOCAL_TASK, ""))
        findings.reading.ties.append(Tie("", findings.hazards[0].what, project.targets, "worked"))
        return findings


def examine_plays(project: Project) -> Findings:
    findings = Findings()
    has_localhost = not LOCAL_NAMES.isdisjoint(project.targets)
    findings.reach.targets = {*project.targets, *(LOCAL_NAMES if has_localhost else ())}
    plays = project.plays()
    definitions.collect_from_inventory(project, findings.reach, plays)
    walks: dict[int, Walk] = {}
    entries: list[Entry] = []
    seen: dict[int, Any] = {}
    may_grow = False
    for number, play in enumerate(plays):
        hosts = project.hosts_of(play)
        if hosts == [] and set(play.hosts if isinstance(play.hosts, list) else [play.hosts]) <= (
            LOCAL_NAMES
        ):
            findings.hazards.append(Hazard(causes.LOCALHOST_PLAY, place_of(play)))
            continue
        if hosts == [] and not may_grow and not (walks and is_template(str(play.hosts))):
            continue
        if walks:
            findings.hazards.append(Hazard(causes.LATER_PLAY, place_of(play)))
        walks[number], findings.last_play = Walk(project, play), number
        findings.tasks += walks[number].length() * len(hosts or ()) / max(len(project.targets), 1)
        is_regrouped = may_grow and not has_all(play)
        definitions.collect_from_play(project, findings.reach, play, hosts or [])
        is_sure = hosts is not None and not (
            is_regrouped or is_template(str(play.hosts)) and number
        )
        ordered = in_order(hosts or [], play.order) if is_sure else project.targets
        is_free = strategy_of(walks[number]).rpartition(".")[2] in FREE
        for entry in walks[number].entries:
            entry.hosts, entry.has_sure_hosts, entry.is_free = ordered, is_sure, is_free
            if entry.is_handler:
                findings.handlers.add((written_name(entry.task), text_of(play.get_name(), 500)))
            entry.sets = definitions.collect_from_task(project, findings.reach, entry.task, seen)
            action = short_action(entry.task)
            findings.actions.add(action)
            findings.surveyed.add(place_of(entry.task))
            findings.reach.assigns_any |= entry.is_opaque
            findings.may_delegate |= entry.is_opaque or entry.task.delegate_to not in (
                None,
                *LOCAL_NAMES,
            )
            may_grow |= entry.is_opaque or action in ("add_host", "group_by")
            may_grow |= meta_of(entry.task) == "refresh_inventory"
            entry.is_on_localhost = bool(hosts) and set(hosts or ()) <= LOCAL_NAMES
            entries.append(entry)
    plugins.collect(findings.reach)

    for entry in entries:
        project.enter(entry.play)
        entry.trace = findings.trace(entry.task)
    for hazard in local_files.find(project, findings, entries):
        findings.hazards.append(hazard)
        if hazard.cause is causes.LOCAL_FILE:
            findings.leads_to_hazard.add(hazard.where)
    order = Order(project, findings)
    for number, walk in walks.items():
        project.enter(walk.play)
        judge(findings, order, number, walk)
    for entry in adds_unknown_hosts(project, entries) if project.order.no_limit else ():
        findings.hazards.append(Hazard(causes.UNKNOWN_HOSTS, place_of(entry.task)))
    if project.has_private_fact_cache():
        findings.hazards.append(Hazard(causes.FACT_CACHE, ""))
    findings.uses_sets = any(not SET_FILTERS.isdisjoint(entry.trace) for entry in entries)
    if constants.RETRY_FILES_ENABLED:
        findings.hazards.append(Hazard(causes.RETRY_FILE, ""))
    findings.reading = ties.Ties(project, findings, entries, seen).find()
    findings.reads_inventory = ties.reads_inventory(findings, entries)
    findings.writes_locally = any(
        entry.is_opaque
        or writes_locally(entry.task, runs_locally(entry.task, entry.is_on_localhost))
        for entry in entries
    ) or any(word.startswith(PASSWORD) for entry in entries for word in entry.trace)
    if project.order.inquiry["compares"] and not any(entry.is_opaque for entry in entries):
        for entry in {(id(e.play), *e.task.get_search_path()): e for e in entries}.values():
            for folder in map(detail.within_project, entry.task.get_search_path()):
                findings.roles.setdefault(folder, set()).update(entry.hosts)
    findings.unmatched_tags = unmatched_tags(project, walks)
    if project.order.has_peers:
        loaded.note(project, findings, entries)
    findings.reach.is_settled = True
    return findings
