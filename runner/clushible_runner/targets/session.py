"""One ssh to one node, with a fork server at its end. All that the node says is only data."""

from __future__ import annotations

import contextlib
import json
import os
import select
import socket
import subprocess
import tempfile
import time
from typing import Any, Callable, Iterable, Iterator, NamedTuple

from ..executor.threads import waiting
from ..forkserver.channel import SIZES, frame
from .program import GREETING, program

PING_SECONDS = 2
LONGEST_BANNER = LONGEST_HEADER = 1 << 20
LONGEST_BOOT = 100


class Broken(Exception):
    """The connection has ended, or the node has been silent for too long."""

    def __init__(self, reason: str, is_silent: bool = False) -> None:
        super().__init__(reason)
        self.is_silent = is_silent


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

    def __init__(self, ssh: list[bytes], command: str, patience: float) -> None:
        """`ssh` ends with the node's name. `patience` is how long the node may be silent."""
        self.ssh = ssh
        self.patience = patience
        self.socket, theirs = socket.socketpair()
        self.errors = tempfile.TemporaryFile()
        self.received = bytearray()
        self.home = self.boot = ""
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
            self.send(program())
            while GREETING not in self.received:
                if len(self.received) > LONGEST_BANNER:
                    raise Broken("its login scripts print without end")
                self.wait(select.POLLIN, None)
                self.read()
            del self.received[: self.received.index(GREETING) + len(GREETING)]
            hello = self.receive().header
            self.home, self.boot = str(hello.get("home")), str(hello.get("boot"))[:LONGEST_BOOT]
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
                if not self.wait(select.POLLOUT, self.patience):
                    raise Broken(f"it has taken nothing for {self.patience:g} s", True) from None
            except OSError:
                raise Broken("the connection was closed") from None

    def take(self, size: int) -> bytes:
        silent = 0
        while len(self.received) < size:
            if self.wait(select.POLLIN, PING_SECONDS):
                self.read()
                silent = 0
                continue
            silent += PING_SECONDS
            if silent >= self.patience:
                raise Broken(f"it has not answered for {silent} s", is_silent=True)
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
    ) -> Reply:
        """The final reply. `more` are further frames to send, and `hear` gets the other replies."""
        with self.closed_on_error(), waiting():
            self.send(frame(header, body))
            for data in more:
                self.send(data)
            while (reply := self.receive()).header["op"] not in ("done", "declined"):
                hear(reply)
            while self.received:  # late pongs, of which a forked worker must not get half
                self.receive()
        self.last_used = time.monotonic()
        self.answers += 1
        return reply

    @contextlib.contextmanager
    def closed_on_error(self) -> Iterator[None]:
        """Hangs up after any error: the stream is out of step, and the command must end."""
        try:
            yield
        except BaseException as error:
            self.hang_up()
            if isinstance(error, Broken) and error.is_silent:
                self.process.kill()
                with waiting():  # or the next login would reuse the dead control master
                    master = self.tell_master("exit")
                    if master:
                        master.wait()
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

    def tell_master(self, command: str) -> subprocess.Popen[bytes] | None:
        """`stop` lets ssh's control master end when it is unused, and `exit` ends it at once."""
        with contextlib.suppress(OSError):
            words = [*self.ssh[:-1], b"-O", command.encode(), self.ssh[-1]]
            nowhere = subprocess.DEVNULL
            return subprocess.Popen(words, stdin=nowhere, stdout=nowhere, stderr=nowhere)
        return None
