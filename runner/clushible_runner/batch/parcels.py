"""Large parcels stay with the batch that packed them, and others fetch them piece by piece.

So no line is long, no heartbeat waits behind one, and the controller holds no whole copy. A piece
is asked for only when the one before has come, and once for all the batches of a runner.
"""

from __future__ import annotations

import itertools
import json

from ..executor.aborts import abort
from ..wire.link import request
from ..wire.messages import Request

LONGEST_INLINE = 256 << 10
PIECE = 1 << 20
LIMIT = 256 << 20
MARK = "@"  # begins a reference; a parcel is base64


def is_reference(parcel: str) -> bool:
    return parcel.startswith(MARK)


class Parcels:
    def __init__(self, directory: str, attempt: int) -> None:
        self.directory = directory
        self.attempt = attempt
        self.numbers = itertools.count()
        self.kept: dict[int, str] = {}
        self.older: dict[int, str] = {}

    def offer(self, parcel: str) -> str:
        """What to send in its place."""
        if len(parcel) <= LONGEST_INLINE:
            return parcel
        number = next(self.numbers)
        if len(parcel) <= LIMIT:
            self.kept[number] = parcel
        return MARK + json.dumps([self.attempt, number, len(parcel)])

    def age(self) -> None:
        """At each release. Whoever reads a parcel has done so by the second one after it."""
        self.older, self.kept = self.kept, {}

    def piece(self, question: str) -> str:
        number, offset = json.loads(question[len(MARK) :])
        parcel: str = self.kept.get(number, "") or self.older.get(number, "")
        return parcel[offset : offset + PIECE]

    def fetch(self, parcel: str, place: str) -> str:
        """The parcel that was offered. `place` is that of the task that needs it."""
        if not is_reference(parcel):
            return parcel
        attempt, number, size = json.loads(parcel[len(MARK) :])
        if size > LIMIT:
            abort(
                self.directory,
                f"{place}: its values take {size >> 20} MB between batches, and the limit is "
                f"{LIMIT >> 20} MB; pass them in a file, or use --split none",
            )
        pieces = []
        for offset in range(0, size, PIECE):
            question = MARK + json.dumps([number, offset])
            if attempt == self.attempt:
                pieces.append(self.piece(question))
                continue
            answers = request(self.directory, Request("pull", f"piece/{attempt}", question))
            if not answers:
                abort(self.directory, f"{place}: its values were lost with the batch that had them")
            pieces += answers
        return "".join(pieces)
