"""Asks the other runners what they have at a path, and carries the newest here, piece by piece.

A copy lies where its original does, with the same mode, until the launcher ends.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import stat
import uuid
from typing import Any, ContextManager, Iterable, Iterator, NamedTuple

from ..carried import DRAFT, Note, stamp_of
from ..file_lock import locked
from ..wire.link import request
from ..wire.messages import ASKED_ONCE, Request
from .files import PIECE, Entry, Files, parents_of, revalidate
from .periods import BEFORE_THE_RUN, Periods

QUESTION = '{"files"'


class Conflict(Exception):
    """Tasks on several runners have given one file different contents."""


class Offer(NamedTuple):
    entry: Entry
    runner: str
    attempt: int


def rebased(path: str, old: str, new: str) -> str:
    """From one runner's copy of a shipped project to another's, which may lie elsewhere."""
    return new + path[len(old) :] if old and f"{path}/".startswith(f"{old}/") else path


class Exchange:
    def __init__(self, directory: str, wave: int, attempt: int, tree: str) -> None:
        """`tree` is this runner's copy of the project under `--transport git`, or empty."""
        self.directory = directory
        self.tree = tree
        self.runner = f"{os.uname().nodename}:{directory}"
        self.attempt = attempt
        self.periods = Periods(directory, wave)
        self.files = Files(directory, self.periods)
        self.writers: dict[str, set[str]] = {}  # the runners whose tasks last named a destination
        self.shared: dict[tuple[str, str], bool] = {}

    def report(self) -> Any:
        """What local tasks here wrote and removed since the last meeting; None if none ran."""
        destinations = self.periods.destinations()
        if destinations is None:
            return None
        return self.runner, self.tree, destinations, self.files.take_removed()

    def apply_reports(self, reports: list[Any]) -> None:
        writers: dict[str, set[str]] = {}
        for runner, tree, destinations, removed in reports:
            for path in destinations:
                writers.setdefault(rebased(path, tree, self.tree), set()).add(runner)
            if removed and runner != self.runner:
                self.files.follow_removals(
                    {rebased(path, tree, self.tree): removed[path] for path in removed}
                )
        self.writers.update(writers)
        self.periods.advance()

    def answer(self, text: str) -> str:
        """It runs beside the main thread. Nothing, if the question is for another batch."""
        question = json.loads(text)
        (topic, subject, *arguments), tree = question["files"], question["tree"]
        if question["from"] == self.runner or question["to"] not in (None, self.attempt):
            return ""
        topics: Any = {"read": self.files.piece, "exists": os.path.lexists}
        try:
            if topic == "list":
                value = self.list_for(tree, subject, *arguments)
            else:
                value = topics[topic](rebased(subject, tree, self.tree), *arguments)
        except OSError as error:
            return json.dumps([self.runner, self.attempt, None, str(error)])
        return json.dumps([self.runner, self.attempt, value, ""])

    def list_for(self, tree: str, paths: list[str], takes_old: bool) -> dict[str, Entry]:
        """By the paths of the asking runner, whose copy of the project is `tree`."""
        moved = {path: own for path in paths if (own := rebased(path, tree, self.tree)) != path}
        found = self.files.describe([path for path in paths if path not in moved], takes_old)
        for own, entry in self.files.describe([*moved.values()], takes_old).items():
            if (path := rebased(own, self.tree, tree)) != own:
                found[path] = entry
        return found

    def ask(self, to: int | None, *what: Any) -> Iterator[tuple[str, int, Any]]:
        text = json.dumps({"files": what, "from": self.runner, "tree": self.tree, "to": to})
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

    def lock(self) -> ContextManager[None]:
        return locked(os.path.join(self.directory, "carrying"))

    def choose(
        self, path: str, offers: list[Offer], own: Entry | None, reads: bool
    ) -> Offer | None:
        """The offer to take. A file of the current period may be half written, and is left out."""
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
        """Whether both runners see one directory there. It looks there for a file made here."""
        directory = next(filter(os.path.isdir, reversed(["/", *parents_of(path)])))
        if (directory, offer.runner) not in self.shared:
            with self.draft(directory) as trial:
                self.shared[directory, offer.runner] = self.ask_one(offer, "exists", trial)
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
            return set_attributes(path, entry, entry.mode | 0o700)
        with self.draft(os.path.dirname(path)) as draft:
            carried.note(Note(draft, [], entry.period))  # in case this process is killed
            with open(draft, "wb") as file:
                file.writelines(pieces)
            if stat.S_ISLNK(entry.mode):
                os.unlink(draft)
                os.symlink(entry.content, draft)
            set_attributes(draft, entry, entry.mode)
            own = self.files.entry(path, self.periods.spans())
            if keeps_own and own and own.period == BEFORE_THE_RUN and not carried.copy_at(path):
                carried.back_up(path)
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
                revalidate(path)
                offer = self.choose(path, offers[path], self.files.entry(path, spans), reads)
                if not offer or self.is_shared(path, offer):
                    continue
                for parent in parents_of(path):
                    if not os.path.isdir(parent):
                        self.put(parent, offers[parent][0].entry, ())
                self.put(path, offer.entry, self.pieces(path, offer))


def set_attributes(path: str, entry: Entry, mode: int) -> None:
    with contextlib.suppress(PermissionError):
        os.lchown(path, *entry.owner)
    if not stat.S_ISLNK(mode):
        os.chmod(path, stat.S_IMODE(mode))
    os.utime(path, ns=(entry.modified, entry.modified), follow_symlinks=False)
