"""Runs the callbacks in a child, and stands between that and the controller.

It stores what the controller sends in a file, so that a slow callback holds up no batch. It passes
on what the callbacks print, and says how they have ended.
"""

from __future__ import annotations

import codecs
import collections
import contextlib
import os
import select
import signal
import sys
import tempfile
from typing import IO, Any, Iterator, NoReturn

from .. import processes
from ..project.project import Project
from ..seam import replay
from ..wire import messages
from ..wire.link import Link
from . import records
from .backlog import Backlog
from .player import Player, divert_warnings

READY, DONE = b"ready", b"done"  # lines of the child to its parent; any other is a notice
WRITTEN = f'["{messages.Written.kind}"'.encode()
POLL_SECONDS = 0.05  # for the child's end, since a daemon may keep its output open


def lines_in(spool: int, doorbell: int) -> Iterator[list[bytes]]:
    """Whatever whole lines have come since the last time."""
    offset, rest = 0, b""
    while True:
        data = os.pread(spool, 4 << 20, offset)
        if not data and not os.read(doorbell, 1 << 16):
            os._exit(1)
        offset += len(data)
        *lines, rest = (rest + data).split(b"\n")
        yield lines


def play(project: Project, printed: list[Any], spool: int, doorbell: int, status: int) -> None:
    inquiry, news = project.order.inquiry, open(status, "w", encoding="utf-8", closefd=False)
    replay.set_arguments(subset=inquiry["limit"] or None)
    replay.set_arguments(**({"forks": inquiry["forks"]} if inquiry["forks"] else {}))
    if not inquiry["as_ansible"]:
        divert_warnings(lambda text: print(text, file=news, flush=True))
    player = Player(project)
    backlog = Backlog(tempfile.TemporaryFile(dir=project.directory))
    pieces: dict[bytes, list[bytes]] = collections.defaultdict(list)
    player.begin(printed)
    os.write(status, READY + b"\n")
    has_ended = False
    for lines in lines_in(spool, doorbell):
        for line in lines:
            if not line.startswith(records.PIECE.encode()):
                message = messages.decode(line)
                has_ended = isinstance(message, messages.End)
                mark = tuple(getattr(message, "key", [sys.maxsize]))
                backlog.mark = max(backlog.mark, mark)
                continue
            batch, _, piece = line[1:].partition(b" ")
            pieces[batch].append(piece[1:])
            if piece.startswith(records.LAST_PIECE.encode()):
                chunk = records.chunk_of(pieces.pop(batch))
                player.learn(batch, chunk)
                backlog.slow.update(chunk.slow)
                backlog.mark = max([backlog.mark, *chunk.opened])
                for record in chunk.records:
                    backlog.add(*record)
        for due in backlog.due():
            player.play(due)
        if has_ended:
            return player.end()
        sys.stdout.flush()


class Supervisor:
    def __init__(self, link: Link, spool: IO[bytes], doorbell: int, outputs: list[int]) -> None:
        self.link = link
        self.spool = spool
        self.doorbell = doorbell
        self.errors = outputs[1:]
        self.decoders = {end: codecs.getincrementaldecoder("utf-8")("replace") for end in outputs}
        self.is_writing = False
        self.is_done = False
        self.rest = self.unheard = b""

    def receive(self) -> None:
        data = self.link.socket.recv(1 << 20)
        if not data:
            processes.die()
        *lines, self.rest = (self.rest + data).split(b"\n")
        kept = [line + b"\n" for line in lines if not line.startswith(WRITTEN)]
        self.is_writing &= len(kept) == len(lines)
        if kept:
            self.spool.writelines(kept)
            self.spool.flush()
            with contextlib.suppress(BlockingIOError, BrokenPipeError):
                os.write(self.doorbell, b".")

    def pass_on(self, end: int) -> None:
        if not (data := os.read(end, 1 << 20)):
            del self.decoders[end]
        elif text := self.decoders[end].decode(data):
            self.link.send(messages.Output(end in self.errors, text))
            self.is_writing = True

    def hear(self, news: bytes) -> None:
        *lines, self.unheard = (self.unheard + news).split(b"\n")
        for line in lines:
            if line == DONE:
                self.is_done = True
            else:
                self.link.send(
                    messages.Ready() if line == READY else messages.Notice(line.decode())
                )

    def run(self, child: int, status: int) -> str:
        """Gives the fault, once the child has ended and all that it printed is written."""
        how = None
        while True:
            ends = [self.link.socket.fileno(), *[status] * (how is None and status >= 0)]
            ends += [] if self.is_writing else self.decoders
            ready = select.select(ends, [], [], POLL_SECONDS if self.decoders else 0.005)[0]
            if how is not None and not ready and not self.is_writing:
                return "" if self.is_done else f"their process {processes.describe_status(how)}"
            for end in ready:
                if end == self.link.socket.fileno():
                    self.receive()
                elif end == status:
                    self.hear(news := os.read(status, 1 << 16))
                    status = status if news else -1
                elif not self.is_writing:
                    self.pass_on(end)
            if how is None and not ready and (ended := os.waitpid(child, os.WNOHANG))[0]:
                how = ended[1]


def run_child(project: Project, terminal: messages.Callbacks, *arguments: Any) -> NoReturn:
    replay.set_up_terminal(terminal.has_colour, terminal.columns)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(line_buffering=terminal.is_joined)  # type: ignore[attr-defined]
    play(project, *arguments)
    os.write(arguments[-1], DONE + b"\n")
    sys.exit()  # runs atexit handlers and joins threads, which a callback may need


def start(project: Project, zygote: Link, terminal: messages.Callbacks, printed: list[Any]) -> None:
    link = Link(project.directory, "c")
    sys.stdout.flush()
    with contextlib.suppress(OSError):
        if os.fork() == 0:
            zygote.abandon()
            supervise(project, link, terminal, printed)
    link.abandon()


def supervise(
    project: Project, link: Link, terminal: messages.Callbacks, printed: list[Any]
) -> NoReturn:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        spool = tempfile.TemporaryFile(dir=project.directory)
        doorbell, status = os.pipe(), os.pipe()
        outputs = [os.pipe() for _ in range(1 if terminal.is_joined else 2)]
        child = os.fork()
    except OSError:
        os._exit(1)
    if child == 0:
        link.abandon()
        os.close(doorbell[1])
        os.dup2(outputs[0][1], 1)
        os.dup2(outputs[-1][1], 2)
        run_child(project, terminal, printed, spool.fileno(), doorbell[0], status[1])
    try:
        for end in (doorbell[0], status[1], *(pipe[1] for pipe in outputs)):
            os.close(end)
        os.set_blocking(doorbell[1], False)
        supervisor = Supervisor(link, spool, doorbell[1], [pipe[0] for pipe in outputs])
        link.send(messages.Played(supervisor.run(child, status[0])))
    finally:
        os._exit(0)
