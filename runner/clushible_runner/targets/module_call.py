"""One call of one module through a host's fork server. It is sent only where it has not started."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import os
import re
from typing import Any

from ansible import constants

from ..seam import api, modules, tasks
from . import login, shortcuts
from .login import Unfit, Unserved
from .mount_check import MountCheck
from .nodes import Nodes
from .payload import Payload
from .pool import Target
from .session import Broken, Reply

# Python, the C library or Ansible's own code reads these as it starts.
READ_AT_START = re.compile(
    r"(PYTHON|LD_|LC_|LANG|LOCPATH|TZ|HOME|TMP|TEMP|_?ANSIBLE|GLIBC|MALLOC|OPENSSL|SSL|VIRTUAL_ENV)"
)
PLAIN_PATH = re.compile(r"(~|~?/[\w./+@-]*)", re.ASCII)
BECOME_OPTIONS = ("become_user", "become_exe", "become_flags", "become_pass")
MOST_TRIES = 16
COPY = os.path.join(api.HOME, "plugins/action/copy.py")


@dataclasses.dataclass
class Prepared:
    """What stands in for Ansible's wrapper of a module."""

    payload: Payload
    interpreter: str
    arguments: bytes
    details: dict[str, Any]
    environment: dict[str, Any]
    checks: bool  # it can change nothing, as in check mode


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
    def __init__(self, nodes: Nodes, host: str, action: Any, check: MountCheck) -> None:
        self.nodes = nodes
        self.host = host
        self.action = action
        self.check = check
        self.connection = api.Action.connection(action)
        self.is_pipelined = api.Action.is_pipelining_enabled(action, "new")
        self.terminal = terminal_of(self.connection, self.is_pipelined)
        self.prepared: Prepared | None = None
        self.directory = ""  # which the server makes for this call, as Ansible would have

    def reach(self, interpreter: str) -> Target:
        return self.nodes.reach(self.host, self.action, interpreter)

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

    def split_environment(self, prepared: Prepared, is_wrapper: bool) -> tuple[str, dict[str, str]]:
        """Splits `environment`: what must be set before Python starts, and what a fork can set."""
        given = {str(name): str(value) for name, value in prepared.environment.items()}
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in given):
            raise Unfit("its environment has a name that only a shell can judge")
        early = {
            name: value
            for name, value in given.items()
            if is_wrapper or READ_AT_START.match(name) or not value.isprintable()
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
        key = hashlib.sha256(self.nodes.salt + spelled.encode()).hexdigest()[:16]
        return "" if key in target.direct else key

    def start_helper(self, target: Target, key: str, python: str) -> None:
        header = {"terminal": self.terminal, "key": key}
        is_like_first = python == target.interpreter
        reply = login.start_helper(self.action, target.session, header, python, is_like_first)
        if reply:
            target.has_guest |= bool(reply.header.get("is_guest"))
            self.nodes.lock(self.host, target, key)
        else:
            target.direct.add(key)

    def run(self) -> tuple[int, bytes, bytes]:
        """The server says what it lacks for the module, one thing at a time."""
        prepared = self.prepared
        assert prepared
        interpreter, payload, arguments = prepared.interpreter, prepared.payload, prepared.arguments
        for _ in range(MOST_TRIES):
            target = self.reach(interpreter)
            prefix, environment = self.split_environment(prepared, interpreter in target.wrappers)
            key = self.helper_key(target, prefix, interpreter)
            python = f"{prefix} {interpreter}".strip()
            request = {
                "op": "module",
                "helper": key,
                "terminal": self.terminal,
                "changes": target.changes,
                "checks": prepared.checks,
                "directory": self.directory,
                "files": self.check.files,
                "payload": payload.digest,
                "name": payload.name,
                "details": prepared.details,
                "interpreter": interpreter,
                "environment": environment,
                "shortcut": "" if constants.DEFAULT_DEBUG else shortcuts.shortcut_for(payload),
                "release": api.RELEASE,
                "is_for_copy": tasks.file_of(self.action) == COPY,
            }
            reply = target.session.ask(request, arguments)
            if reply.header["op"] == "done":
                if shortcuts.COMPARING and request["shortcut"]:
                    digest = payload.code_digest
                    reply = shortcuts.compare(target.session, request, arguments, reply, digest)
                self.nodes.heed(self.host, target, reply)
                if mount := reply.header.get("mount"):
                    self.check.stop_after(mount)
                return outputs_of(reply)
            if mount := reply.header.get("mount"):
                self.check.refuse(mount)
            lacks = reply.header.get("lacks")
            if lacks == "helper":
                self.start_helper(target, key, python)
            elif lacks == "environment":
                target.wrappers.add(interpreter)
            elif lacks == "probe":
                view = login.probe(self.action, python, self.is_pipelined)
                with contextlib.suppress(Broken):  # the module has not started
                    reply = target.session.ask({"op": "compare", "helper": key, "view": view})
            elif lacks == "payload":
                has = set(map(str, reply.header.get("has") or ()))
                header, body = payload.message(has, str(reply.header.get("magic")))
                reply = target.session.ask({**header, "helper": key, "entry": modules.ENTRY}, body)
            if why := reply.header.get("stale"):
                self.nodes.remark(f"{self.host}: a new fork server, since {why}")
                self.nodes.pool.drop(self.host, target)
            elif reply.header.get("reason"):
                raise Unserved(str(reply.header["reason"]))
        raise Unserved("what a login gives keeps changing")
