"""Where the failures of some hosts stop the others."""

from __future__ import annotations

from typing import Iterator

from ..seam.callbacks import place_of
from .reading import Tie
from .walk import Entry


def tie_of(part: object, what: str, entry: Entry, stops: str) -> Tie:
    tie = Tie(place_of(part), what, entry.hosts, minds_failed=True, stops=stops)
    tie.takes_first = stops == "at_all"
    return tie


def stopping_ties(entries: list[Entry]) -> Iterator[Tie]:
    later: set[str] = set()
    for entry in reversed({id(entry.play): entry for entry in entries}.values()):
        play = entry.play
        if play.serial or play.max_fail_percentage is not None:
            yield tie_of(
                play, "serial" if play.serial else "max_fail_percentage", entry, "at_share"
            )
        elif not later.issubset(entry.hosts):
            yield tie_of(play, "the start of the next play", entry, "at_all")
        later.update(entry.hosts)
    fatal = {id(entry.play): entry for entry in reversed(entries) if entry.task.any_errors_fatal}
    for entry in fatal.values():
        yield tie_of(entry.task, "any_errors_fatal", entry, "at_any")
