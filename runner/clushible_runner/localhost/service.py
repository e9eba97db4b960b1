"""Answers the calls of other runners. A call is one of our functions and its arguments, pickled."""

from __future__ import annotations

import collections
import contextlib
import os
import pickle
import select
import signal
from typing import Any

from .. import processes
from ..project.project import Project
from ..wire import letters
from ..wire.link import READ_BYTES, Lines, Link

AT_ONCE_PER_CORE = 16
LEAST_AT_ONCE = 32
POLL_SECONDS = 0.02  # for the end of a slow call


def outcome_of(project: Project, function: Any, arguments: Any) -> bytes:
    try:
        return pickle.dumps((function(project, *arguments), None), 4)
    except (OSError, KeyError) as error:  # how Python says that a file or a user is missing
        return pickle.dumps((None, error), 4)
    except Exception as error:  # Ansible's own cannot be pickled
        return pickle.dumps((None, str(error) or type(error).__name__), 4)


class Service:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.line = Link(project.directory, letters.SERVICE).socket
        self.bodies: dict[bytes, list[bytes]] = collections.defaultdict(list)  # by address
        self.queued: dict[bytes, tuple[Any, Any]] = {}
        self.running: dict[int, bytes] = {}  # by process
        self.most = max(LEAST_AT_ONCE, AT_ONCE_PER_CORE * len(os.sched_getaffinity(0)))

    def withdraw(self, prefix: bytes) -> None:
        """The task that asked has ended, as by a timeout, or its runner is lost."""
        for address in (*self.bodies, *self.queued):
            if address.startswith(prefix):
                self.bodies.pop(address, None)
                self.queued.pop(address, None)
        for pid in [pid for pid, address in self.running.items() if address.startswith(prefix)]:
            processes.kill_descendants(pid)
            processes.send(pid, signal.SIGKILL)

    def take(self, line: bytes) -> None:
        runner, number, body = line.split(b" ", 2)
        address = b"%s %s " % (runner, number)
        if not body:
            return self.withdraw(address if number.isdigit() else runner + b" ")
        self.bodies[address].append(body)
        if body.startswith(letters.LAST):
            function, arguments, is_slow = pickle.loads(letters.joined(self.bodies.pop(address)))
            if is_slow:
                self.queued[address] = function, arguments
            else:
                letters.send(self.line, outcome_of(self.project, function, arguments), address)

    def fork(self, address: bytes, function: Any, arguments: Any) -> None:
        if pid := os.fork():
            self.running[pid] = address
            return
        try:
            self.line.close()
            os.setsid()  # as a worker does, so that a daemon that it starts outlives the run
            outcome = outcome_of(self.project, function, arguments)
            letters.send(Link(self.project.directory, letters.ANSWERER).socket, outcome, address)
            os._exit(0)
        finally:
            os._exit(1)

    def advance(self) -> None:
        while self.running and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            address = self.running.pop(ended[0])
            if ended[1]:
                self.line.sendall(address + b"\n")
        while self.queued and len(self.running) < self.most:
            address = next(iter(self.queued))
            try:
                self.fork(address, *self.queued.pop(address))
            except OSError as error:
                letters.send(self.line, pickle.dumps((None, error), 4), address)

    def run(self) -> None:
        lines = Lines()
        while True:
            if select.select([self.line], [], [], POLL_SECONDS if self.running else None)[0]:
                if not (data := self.line.recv(READ_BYTES)):
                    return
                for line in lines.feed(data):
                    self.take(line)
            self.advance()


def start(project: Project, zygote_link: Link) -> None:
    """In a fork of the zygote."""
    try:
        if os.fork():
            return
    except OSError:
        return Link(project.directory, letters.SERVICE).socket.close()
    try:
        zygote_link.abandon()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        with contextlib.suppress(OSError):
            Service(project).run()
    finally:
        os._exit(0)
