"""Gets a task a server on its node: one that is alive, and that holds the host's lock there."""

from __future__ import annotations

import contextlib
import hashlib
import os
import secrets
import time
from typing import Any, Callable, Iterator

from ..seam import api
from ..wire.settings import Settings
from . import login, masters
from .bytecode import Compiler
from .pool import Pool, Target
from .program import program
from .session import Broken, Reply, Session

# After this long, a node is asked for a sign of life before it gets a module.
DOUBTED_SECONDS = 1
# Longer than Linux takes to give up a connection to a runner that has lost its power.
LOCK_SECONDS = 20 * 60
# For a request that plain Ansible would not wait for, after a task that may have cut the node off.
TIDYING_SECONDS = 10


class Nodes:
    def __init__(
        self,
        pool: Pool,
        settings: Settings,
        locks: bool,
        makes_masters: bool,
        remark: Callable[[str], None],
        check_lease: Callable[[], None],
    ) -> None:
        self.pool = pool
        self.directory = settings.directory
        self.compiler = Compiler(os.path.join(api.HOME, ".."), self.directory)
        self.lease = settings.order.lease
        self.check_lease = check_lease
        self.locks = locks
        self.only_read: set[str] = set()  # hosts that need no lock
        self.remark = remark
        self.makes_masters = makes_masters
        self.attempt = secrets.token_hex(8)
        self.salt = secrets.token_bytes()  # for helper keys, which are hashes that cover passwords

    def reach(self, host: str, action: Any, interpreter: str) -> Target:
        way = login.way_of(api.Action.connection(action))
        target = self.pool.find(host, way)
        if target and time.monotonic() - target.session.last_used > DOUBTED_SECONDS:
            try:
                target.session.ask({"op": "check"})
            except Broken:
                target = None
        if target:
            return target
        made = []

        def watch(session: Session) -> None:
            is_delegate = bool(api.Action.task(action).delegate_to)
            made.append(Target(session, way, interpreter, is_delegate))
            self.pool.add(host, made[0])

        server = program(self.compiler)
        login.log_in(action, interpreter, server, self.makes_masters, watch, self.check_lease)
        self.lock(host, made[0], "")
        return made[0]

    def lock(self, host: str, target: Target, helper: str) -> None:
        """Containers that share a network see each other's locks, and differ in sshd's port."""
        digest = hashlib.sha256(ascii((host, target.session.port)).encode()).hexdigest()[:16]
        deadline, has_told = time.monotonic() + LOCK_SECONDS, False

        def hear(reply: Reply) -> None:
            nonlocal has_told
            if reply.header["op"] == "waiting" and not has_told:
                self.remark(f"{host}: waiting for an earlier attempt that still runs there")
                has_told = True
            if time.monotonic() > deadline:
                raise Broken(f"an earlier attempt still runs there after {LOCK_SECONDS // 60} min")

        request = {
            "op": "lock",
            "helper": helper,
            "name": f"clushible/{digest}" if self.locks and host not in self.only_read else "",
            "attempt": self.attempt,
            "lease": self.lease,
            "changes": target.changes,
        }
        target.session.ask(request, hear=hear)

    def heed(self, host: str, target: Target, reply: Reply) -> None:
        if reply.header.get("may_have_changed"):
            target.private = {}
        if reply.header.get("needs_login"):
            masters.spare(self.directory, host, target.session)

    @contextlib.contextmanager
    def held(self, host: str, target: Target) -> Iterator[None]:
        """While a command runs beside the server, which keeps the lock for it."""
        with contextlib.suppress(Broken):
            target.session.ask({"op": "hold"})
        try:
            yield
        finally:
            with contextlib.suppress(Broken):
                self.heed(
                    host, target, target.session.ask({"op": "resume"}, patience=TIDYING_SECONDS)
                )

    def dismiss_guests(self, host: str) -> None:
        for target in list(self.pool.targets.get(host, ())):
            if target.has_guest:
                target.has_guest = False
                with contextlib.suppress(Broken):
                    target.session.ask({"op": "dismiss"}, patience=TIDYING_SECONDS)
