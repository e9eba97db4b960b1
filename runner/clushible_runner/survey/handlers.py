"""Finds handlers that a task may notify though its own batch has not loaded them."""

from __future__ import annotations

import collections
from typing import Iterator

from ..seam import api
from ..seam.callbacks import place_of
from . import causes
from .causes import Hazard
from .expressions import is_template, texts_in
from .walk import Entry


def borrowed(entries: list[Entry]) -> Iterator[Hazard]:
    """For one play. One host's `include_role` gives its handlers to all hosts."""
    optional = {
        place_of(entry.task)
        for entry in entries
        if entry.task.when or entry.task.loop or any(map(is_template, texts_in(entry.task.args)))
    }
    # For each topic and each handler of it, the ways in which that is loaded.
    ways: dict[str, dict[str, list[set[str]]]] = collections.defaultdict(dict)
    roles: dict[str, str] = {}
    for entry in entries:
        handler, role = entry.task, api.Task.role(entry.task)
        if entry.is_handler and role and isinstance(handler, api.Handler.itself):
            roles[place_of(handler)] = api.Role.role_path(role)
            for topic in texts_in([handler.name, getattr(handler, "listen", ())]):
                known = ways[topic].setdefault(place_of(handler), [])
                known.append(optional.intersection(entry.within))
    for entry in entries:
        role = api.Task.role(entry.task)
        for topic in texts_in(entry.task.notify):
            for place, conditions in ways.get(topic.rpartition(" : ")[2], {}).items():
                is_own = role and api.Role.role_path(role) == roles[place]
                if not (is_own or any(needed <= set(entry.within) for needed in conditions)):
                    yield Hazard(causes.BORROWED_HANDLER, place_of(entry.task), topic)
