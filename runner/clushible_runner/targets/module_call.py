"""One call of one module through a host's fork server. It is sent only where it has not started."""

from __future__ import annotations

import dataclasses
import hashlib
import os
import re
import time
from typing import Any

from ..seam import api, modules
from . import login
from .login import Unfit, Unserved
from .payload import Payload
from .pool import Pool, Target
from .session import Broken, Reply, Session

# Python, the C library or Ansible's own code reads these as it starts.
READ_AT_START = re.compile(
    r"(PYTHON|LD_|LC_|LANG|LOCPATH|TZ|HOME|TMP|TEMP|_?ANSIBLE|GLIBC|MALLOC|OPENSSL|SSL|VIRTUAL_ENV)"
)
PLAIN_INTERPRETER = re.compile(r"/[\w./+-]+")
PLAIN_PATH = re.compile(r"(~|~?/[\w./+@-]*)", re.ASCII)
BECOME_OPTIONS = ("become_user", "become_exe", "become_flags", "become_pass")
# After this long, a node is asked for a sign of life before it gets a module.
DOUBTED_SECONDS = 1
MOST_TRIES = 8


@dataclasses.dataclass
class Prepared:
    """What stands in for Ansible's wrapper of a module."""

    payload: Payload
    interpreter: str
    arguments: bytes
    details: dict[str, Any]
    environment: dict[str, Any]


def terminal_of(connection: Any, is_pipelined: bool) -> str | None:
    """The TERM of the terminal that ssh would ask for, or None if it would not."""
    words = " ".join(
        connection.get_option(f"ssh_{kind}args") or "" for kind in ("", "common_", "extra_")
    )
    is_forced = re.search(r"(?i)(^|\s)-tt\b|RequestTTY[= ]force", words)
    has_terminal = is_forced or (connection.get_option("use_tty") and not is_pipelined)
    return os.environ.get("TERM", "") if has_terminal else None


def outputs_of(reply: Reply) -> tuple[int, bytes, bytes]:
    status, size = reply.header.get("status"), reply.header.get("size")
    if not (isinstance(status, int) and isinstance(size, int)):
        raise Broken("it sent something that is not our protocol")
    return status, reply.body[:size], reply.body[size:]


class ModuleCall:
    def __init__(self, pool: Pool, host: str, action: Any, lease: float) -> None:
        self.pool = pool
        self.host = host
        self.action = action
        self.connection = api.Action.connection(action)
        self.lease = lease
        self.is_pipelined = api.Action.is_pipelining_enabled(action, "new")
        self.prepared: Prepared | None = None
        self.directory = ""  # which the server makes for this call, as Ansible would have

    def reach(self, interpreter: str) -> Target:
        way = login.way_of(self.connection)
        target = self.pool.find(self.host, way)
        if target and time.monotonic() - target.session.last_used > DOUBTED_SECONDS:
            try:
                target.session.ask({"op": "check"})
            except Broken:
                target = None
        if not target:
            target = self.log_in(way, interpreter)
        return target

    def log_in(self, way: Any, interpreter: str) -> Target:
        made = []

        def watch(session: Session) -> None:
            is_delegate = bool(api.Action.task(self.action).delegate_to)
            made.append(Target(session, way, interpreter, is_delegate))
            self.pool.add(self.host, made[0])

        login.log_in(self.action, interpreter, self.pool.has_one_task, watch)
        return made[0]

    def name_directory(self, interpreter: str) -> None:
        """Without pipelining a module gets the login user's temporary directory."""
        action, shell = self.action, api.Connection.shell(self.connection)
        if self.is_pipelined or shell.tmpdir or api.Action.is_become_unprivileged(action):
            return
        base = str(action.get_shell_option("remote_tmp", default="~/.ansible/tmp"))
        if not PLAIN_PATH.fullmatch(base):
            api.Action.make_tmp_path(action)
            return
        base = self.reach(interpreter).session.home + base[1:] if base[0] == "~" else base
        self.directory = os.path.join(base, api.Shell.generate_temp_dir_name(shell))

    def split_environment(self, prepared: Prepared) -> tuple[str, dict[str, str]]:
        """Splits `environment`: what must be set before Python starts, and what a fork can set."""
        given = {str(name): str(value) for name, value in prepared.environment.items()}
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in given):
            raise Unfit("its environment has a name that only a shell can judge")
        is_found_by_path = not PLAIN_INTERPRETER.fullmatch(prepared.interpreter)
        early = {
            name: value
            for name, value in given.items()
            if is_found_by_path or READ_AT_START.match(name) or not value.isprintable()
        }
        prefix = api.Connection.shell(self.connection).env_prefix(**early)
        return prefix, {name: given[name] for name in given if name not in early}

    def helper_key(self, target: Target, prefix: str, interpreter: str) -> str:
        become = self.connection.become
        if not (become or prefix or interpreter != target.interpreter):
            return ""
        context = api.Connection.play_context(self.connection)
        how = become and [become.get_option(name, playcontext=context) for name in BECOME_OPTIONS]
        spelled = ascii((become and become.name, how, prefix, interpreter, self.is_pipelined))
        key = hashlib.sha256(self.pool.salt + spelled.encode()).hexdigest()[:16]
        return "" if key in target.direct else key

    def run(self) -> tuple[int, bytes, bytes]:
        prepared, task = self.prepared, api.Task.uuid(api.Action.task(self.action))
        assert prepared
        prefix, environment = self.split_environment(prepared)
        common: dict[str, Any] = {
            "terminal": terminal_of(self.connection, self.is_pipelined),
            "patience": self.lease,
        }
        for _ in range(MOST_TRIES):
            target = self.reach(prepared.interpreter)
            key = self.helper_key(target, prefix, prepared.interpreter)
            probes = target.may_have_changed and target.last_task != task
            probes = probes and not self.pool.has_one_task
            target.may_have_changed, target.last_task = target.may_have_changed and not probes, task
            request = {
                **common,
                "op": "module",
                "helper": key,
                "probe": probes,
                "directory": self.directory,
                "payload": prepared.payload.digest,
                "name": prepared.payload.name,
                "needs_zip": prepared.payload.needs_zip,
                "details": prepared.details,
                "environment": environment,
            }
            reply = target.session.ask(request, prepared.arguments)
            if reply.header["op"] == "done":
                target.may_have_changed |= b'"changed": true' in reply.body
                return outputs_of(reply)
            if reply.header.get("lacks") == "helper":
                is_like_first = not prefix and prepared.interpreter == target.interpreter
                python = f"{prefix} {prepared.interpreter}".strip()
                header: dict[str, Any] = {**common, "key": key}
                if not login.start_helper(
                    self.action, target.session, header, python, is_like_first
                ):
                    target.direct.add(key)
                continue
            if reply.header.get("lacks") == "payload":
                has = set(map(str, reply.header.get("has") or ()))
                header, body = prepared.payload.message(has, str(reply.header.get("magic")))
                header.update(common, helper=key)
                reply = target.session.ask(header, body + modules.ENTRY)
            if reply.header.get("stale"):
                self.pool.drop(self.host, target)
            elif reply.header.get("reason"):
                raise Unserved(str(reply.header["reason"]))
        raise Unserved("what a login gives keeps changing")
