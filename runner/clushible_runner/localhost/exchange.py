"""Asks the other runners what they have at a path, and carries the newest here, piece by piece.

A copy lies where its original does, with the same mode, until the launcher ends.
"""

from __future__ import annotations

import base64
import contextlib
import fcntl
import json
import os
import stat
import uuid
from typing import Any, Iterable, Iterator, NamedTuple

from ..carried import DRAFT, Note, stamp_of
from ..wire.link import request
from ..wire.messages import ASKED_ONCE, Request
from .files import PIECE, Entry, Files, parents_of, refresh
from .periods import BEFORE_THE_RUN, Periods

QUESTION = '{"files"'


class Conflict(Exception):
    """Tasks on several runners have given one file different contents."""


class Offer(NamedTuple):
    entry: Entry
    runner: str
    attempt: int


class Exchange:
    def __init__(self, directory: str, wave: int, attempt: int) -> None:
        self.directory = directory
        self.runner = f"{os.uname().nodename}:{directory}"
        self.attempt = attempt
        self.periods = Periods(directory, wave)
        self.files = Files(directory, self.periods)
        self.writers: dict[str, set[str]] = {}  # the runners whose tasks last named a destination
        self.shared: dict[tuple[str, str], bool] = {}

    def report(self) -> Any:
        """For all batches, if local tasks have run here since the last meeting."""
        destinations = self.periods.destinations()
        if destinations is None:
            return None
        return self.runner, destinations, self.files.take_removed()

    def hear(self, reports: list[Any]) -> None:
        writers: dict[str, set[str]] = {}
        for runner, destinations, removed in reports:
            for path in destinations:
                writers.setdefault(path, set()).add(runner)
            if removed and runner != self.runner:
                self.files.follow_removals(removed)
        self.writers.update(writers)
        self.periods.advance()

    def answer(self, text: str) -> str:
        """It runs beside the main thread. Nothing, if the question is for another batch."""
        question = json.loads(text)
        topic, *arguments = question["files"]
        if question["from"] == self.runner or question["to"] not in (None, self.attempt):
            return ""
        topics: Any = {
            "list": self.files.describe,
            "read": self.files.piece,
            "see": os.path.lexists,
        }
        try:
            return json.dumps([self.runner, self.attempt, topics[topic](*arguments), ""])
        except OSError as error:
            return json.dumps([self.runner, self.attempt, None, str(error)])

    def ask(self, to: int | None, *what: Any) -> Iterator[tuple[str, int, Any]]:
        text = json.dumps({"files": what, "from": self.runner, "to": to})
        key = f"files/{self.periods.current}" if to is None else ASKED_ONCE + uuid.uuid4().hex
        for parcel in request(self.directory, Request("pull", key, text)):
            runner, attempt, value, problem = json.loads(parcel)
            if problem:
                raise OSError(problem)
            yield runner, attempt, value

    def ask_one(self, offer: Offer, *what: Any) -> Any:
        for _, _, value in self.ask(offer.attempt, *what):
            return value
        raise OSError("the runner that has it was lost")

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        with open(os.path.join(self.directory, "carrying"), "a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # a worker may have inherited it

    def choose(
        self, path: str, offers: list[Offer], own: Entry | None, reads: bool
    ) -> Offer | None:
        """The offer to take. What is being written in this period has not happened yet."""
        writers = self.writers.get(path, set())
        offers = [offer for offer in offers if offer.entry.period < self.periods.current]
        if not offers:
            return None
        best = max(
            offers, key=lambda it: (it.entry.period, it.runner in writers, it.entry.modified)
        )
        period = best.entry.period
        if own and (stat.S_ISDIR(own.mode) or own.period > period):
            return None
        if period != BEFORE_THE_RUN:
            peers = [it for it in (own, *(o.entry for o in offers)) if it and it.period == period]
            if reads and stat.S_ISREG(best.entry.mode):
                if len({(peer.size, peer.content) for peer in peers}) > 1:
                    raise Conflict(path)
            is_wanted = not own or own.period < period
        elif own:
            is_wanted = best.runner in writers and self.runner not in writers
        else:
            is_wanted = reads or any(top in self.writers for top in (*parents_of(path), path))
        return best if is_wanted and not (own and own.equals(best.entry)) else None

    def is_shared(self, path: str, offer: Offer) -> bool:
        """Whether both runners see one directory there. Only a trial tells that for certain."""
        directory = next(filter(os.path.isdir, reversed(["/", *parents_of(path)])))
        if (directory, offer.runner) not in self.shared:
            with self.draft(directory) as trial:
                self.shared[directory, offer.runner] = self.ask_one(offer, "see", trial)
        return self.shared[directory, offer.runner]

    @contextlib.contextmanager
    def draft(self, directory: str) -> Iterator[str]:
        path = os.path.join(directory, DRAFT + uuid.uuid4().hex)
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        try:
            yield path
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)

    def put(self, path: str, entry: Entry, pieces: Iterable[bytes], keeps_own: bool = True) -> None:
        carried = self.files.carried
        if stat.S_ISDIR(entry.mode):
            os.mkdir(path, 0o700)
            carried.note(Note(path, stamp_of(path), entry.period))
            return dress(path, entry, entry.mode | 0o700)
        with self.draft(os.path.dirname(path)) as draft:
            carried.note(Note(draft, [], entry.period))  # in case this process is killed
            with open(draft, "wb") as file:
                file.writelines(pieces)
            if stat.S_ISLNK(entry.mode):
                os.unlink(draft)
                os.symlink(entry.content, draft)
            dress(draft, entry, entry.mode)
            own = self.files.entry(path, self.periods.spans())
            if keeps_own and own and own.period == BEFORE_THE_RUN and not carried.copy_at(path):
                carried.set_aside(path)
            carried.note(Note(path, stamp_of(draft), entry.period))
            os.rename(draft, path)

    def pieces(self, path: str, offer: Offer) -> Iterator[bytes]:
        entry = offer.entry
        for offset in range(0, entry.size if stat.S_ISREG(entry.mode) else 0, PIECE):
            yield base64.b64decode(self.ask_one(offer, "read", path, offset, entry.modified))

    def fetch(self, paths: list[str], reads: bool, takes_empty: bool) -> None:
        """`reads`: Ansible itself is about to read them; else a local task only names them."""
        offers: dict[str, list[Offer]] = {}
        for runner, attempt, entries in self.ask(None, "list", paths, reads):
            for path, fields in entries.items():
                entry = Entry(*fields)
                if takes_empty or entry.size or stat.S_ISDIR(entry.mode):
                    offers.setdefault(path, []).append(Offer(entry, runner, attempt))
        if not offers:
            return
        with self.lock():
            spans = self.periods.spans()
            for path in sorted(offers):
                refresh(path)
                offer = self.choose(path, offers[path], self.files.entry(path, spans), reads)
                if not offer or self.is_shared(path, offer):
                    continue
                for parent in parents_of(path):
                    if not os.path.isdir(parent):
                        self.put(parent, offers[parent][0].entry, ())
                self.put(path, offer.entry, self.pieces(path, offer))


def dress(path: str, entry: Entry, mode: int) -> None:
    with contextlib.suppress(PermissionError):
        os.lchown(path, *entry.owner)
    if not stat.S_ISLNK(mode):
        os.chmod(path, stat.S_IMODE(mode))
    os.utime(path, ns=(entry.modified, entry.modified), follow_symlinks=False)
