"""What a batch tells that process: each call that Ansible has made to its callbacks.

A record's key is its place in one run: the round, and then the task's key within it. Records come
in chunks, each a pickle in base64 over one or more lines.
"""

from __future__ import annotations

import base64
from typing import Any, NamedTuple, Tuple

from ..seam import data

Key = Tuple[int, ...]
ROUNDS_OF_A_PLAY = 100_000
LONGEST_LINE = 1 << 20
PIECE, MORE, LAST_PIECE = "~", "+", "."
# Within a round, the keys of what is no task.
BEFORE_PLAY, PLAY_START, PLAY_END = -2, -1, 1 << 30
# Among the records of one key.
FIRST, EACH, LAST = range(3)
TASK_STARTS = {"v2_playbook_on_task_start", "v2_playbook_on_handler_task_start"}


class Record(NamedTuple):
    key: Key
    turn: int  # FIRST and LAST are given once, however many batches have them
    position: int  # of its host, in the order of the play
    content: bytes


class Chunk(NamedTuple):
    records: list[tuple[Any, ...]]  # each as `Record`
    tasks: list[bytes]  # the next that the batch has numbered
    secrets: list[str]
    opened: list[Key]  # the first task of a round: no batch still has a record before it
    slow: list[Key]  # tasks whose name depends on the host, so that the first host's must be known


def lines_of(chunk: Chunk) -> list[str]:
    text = base64.b64encode(data.dumps(tuple(chunk))).decode()
    starts = range(0, len(text), LONGEST_LINE)
    return [
        PIECE + (LAST_PIECE if start == starts[-1] else MORE) + text[start : start + LONGEST_LINE]
        for start in starts
    ]


def chunk_of(pieces: list[bytes]) -> Chunk:
    return Chunk(*data.loads(base64.b64decode(b"".join(pieces))))
