"""One ssh to one node, with a fork server at its end. All that the node says is only data."""

from __future__ import annotations

import contextlib
import json
import math
import os
import re
import select
import socket
import subprocess
import tempfile
import time
from typing import Any, Callable, Iterable, Iterator, NamedTuple

from ..executor.threads import waiting
from ..forkserver.channel import SIZES, frame
from .program import GREETING

PING_SECONDS = 2
LONGEST_BANNER = LONGEST_HEADER = 1 << 20
LONGEST_BOOT = 100


class Broken(Exception):
    """The connection has ended."""


class NoServer(Exception):
    """ssh has ended without starting one."""

    def __init__(self, status: int | None, errors: str) -> None:
        super().__init__(errors)
        self.status = status


class Reply(NamedTuple):
    header: dict[str, Any]
    body: bytes


class Session:
    """A worker that is forked later can use it too, since the node keeps all of its state."""

    def __init__(
        self, ssh: list[bytes], command: str, program: bytes, check_lease: Callable[[], None]
    ) -> None:
        """`ssh` ends with the node's name. `command` reads the program."""
        self.program = program
        self.ssh = ssh
        self.check_lease = check_lease
        self.patience = math.inf  # how long the node may be silent in the current request
        self.socket, theirs = socket.socketpair()
        self.errors = tempfile.TemporaryFile()
        self.received = bytearray()
        self.home = self.boot = self.port = ""
        self.answers = 0  # that this process has had
        self.last_used = time.monotonic()
        with theirs:
            words = [*ssh[:-1], b"-T", ssh[-1], os.fsencode(command)]
            end = theirs.fileno()
            self.process = subprocess.Popen(words, stdin=end, stdout=end, stderr=self.errors)
        self.socket.setblocking(False)

    def greet(self) -> None:
        """Login scripts may print what they like before. ssh has its own limits on connecting."""
        with self.closed_on_error(), waiting():
            self.send_program()
        self.last_used = time.monotonic()

    def send_program(self) -> None:
        try:
            self.send(self.program)
            while GREETING not in self.received:
                if len(self.received) > LONGEST_BANNER:
                    raise Broken("its login scripts print without end")
                self.wait(select.POLLIN, None)
                self.read()
            del self.received[: self.received.index(GREETING) + len(GREETING)]
            hello = self.receive().header
            self.home, self.boot = str(hello.get("home")), str(hello.get("boot"))[:LONGEST_BOOT]
            self.port = str(hello.get("port"))
        except Broken:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(PING_SECONDS)
            self.errors.seek(0)
            errors = self.errors.read(LONGEST_BANNER).decode(errors="replace")
            raise NoServer(self.process.returncode, errors) from None
        finally:
            self.errors.close()

    def wait(self, event: int, seconds: float | None) -> bool:
        poll = select.poll()
        poll.register(self.socket, event)
        return bool(poll.poll(seconds and seconds * 1000))

    def read(self) -> None:
        try:
            data = self.socket.recv(1 << 18)
        except OSError:
            data = b""
        if not data:
            raise Broken("the connection was closed")
        self.received += data

    def send(self, data: bytes) -> None:
        view = memoryview(data)
        while view:
            try:
                view = view[self.socket.send(view) :]
            except BlockingIOError:
                self.wait(select.POLLOUT, None)
            except OSError:
                raise Broken("the connection was closed") from None

    def take(self, size: int) -> bytes:
        """A silent node may be stalled or cut off. The pings let TCP tell if it is gone."""
        silent = 0
        while len(self.received) < size:
            if self.wait(select.POLLIN, PING_SECONDS):
                self.read()
                silent = 0
                continue
            silent += PING_SECONDS
            if silent >= self.patience:
                raise Broken(f"it has not answered for {silent} s")
            self.send(frame({"op": "ping"}))
        data = bytes(self.received[:size])
        del self.received[:size]
        return data

    def receive(self) -> Reply:
        header_size, body_size = SIZES.unpack(self.take(SIZES.size))
        with contextlib.suppress(ValueError, RecursionError):
            header = header_size < LONGEST_HEADER and json.loads(self.take(header_size))
            if isinstance(header, dict) and "op" in header:
                return Reply(header, self.take(body_size))
        raise Broken("it sent something that is not our protocol")

    def ask(
        self,
        header: dict[str, Any],
        body: bytes = b"",
        more: Iterable[bytes] = (),
        hear: Callable[[Reply], None] = lambda reply: None,
        patience: float = math.inf,
    ) -> Reply:
        """The final reply. `more` are further frames to send, and `hear` gets the other replies."""
        self.patience = patience
        with self.closed_on_error(), waiting():
            self.check_lease()
            self.send(frame(header, body))
            for data in more:
                self.send(data)
            while (reply := self.receive()).header["op"] not in ("done", "declined"):
                hear(reply)
            while self.received:  # late pings, of which a forked worker must not get half
                self.receive()
        self.last_used = time.monotonic()
        self.answers += 1
        return reply

    @contextlib.contextmanager
    def closed_on_error(self) -> Iterator[None]:
        """Hangs up after any error: the stream is out of step, and the command must end."""
        try:
            yield
        except BaseException:
            self.hang_up()
            raise

    def hang_up(self) -> None:
        """From any thread, and for every process that has inherited the socket."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def is_open(self) -> bool:
        poll = select.poll()
        poll.register(self.socket, select.POLLRDHUP)
        return not poll.poll(0)

    def close(self) -> None:
        self.hang_up()
        self.socket.close()

    def to_master(self, command: bytes) -> list[bytes]:
        return [*self.ssh[:-1], b"-O", command, self.ssh[-1]]

    def stop_master(self) -> None:
        """ssh's control master then ends as soon as it is unused."""
        with contextlib.suppress(OSError):
            nowhere = subprocess.DEVNULL
            subprocess.Popen(self.to_master(b"stop"), stdin=nowhere, stdout=nowhere, stderr=nowhere)

    def master_pid(self) -> int:
        """Zero if there is no control master."""
        with waiting():
            said = subprocess.run(self.to_master(b"check"), input=b"", capture_output=True).stderr
        found = re.search(rb"\(pid=(\d+)\)", said)
        return int(found[1]) if found else 0
