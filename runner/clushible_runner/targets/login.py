"""Starts a node's servers with the commands that Ansible's ssh and become plugins would run."""

from __future__ import annotations

import contextvars
import os
import re
import secrets
import time
from typing import Any, Callable, NamedTuple

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..executor.threads import setting
from ..forkserver.channel import frame
from ..forkserver.view import MARK
from ..seam import api
from . import program
from .session import NoServer, Reply, Session

# Of the options of Ansible's ssh plugin, those that decide whom it logs in as, and where.
WAY = "port remote_user ssh_executable ssh_args ssh_common_args ssh_extra_args control_path"
WAY += " private_key_file host_key_checking"
SSH_FAILED = 255
USUAL_ARGUMENTS = "-C -o ControlMaster=auto -o ControlPersist=60s"


class Unserved(BaseException):
    """The fork server cannot do this exactly, and has started nothing. It says why."""


class Captured(BaseException):
    """Carries the command that Ansible was about to give to ssh."""


class Unfit(Unserved):
    """Just this call cannot be served."""


is_capturing = contextvars.ContextVar("capturing", default=False)
is_direct = contextvars.ContextVar("direct", default=False)  # commands go straight to ssh


class Way(NamedTuple):
    address: tuple[Any, Any]
    options: list[Any]


def password_of(connection: Any) -> Any:
    return connection.get_option("password") or api.Connection.play_context(connection).password


def way_of(connection: Any) -> Way:
    context = api.Connection.play_context(connection)
    options = [connection.get_option(name) for name in WAY.split()]
    address = connection.get_option("host"), context.remote_addr
    return Way(address, [*options, context.executable, password_of(connection)])


def wrapped_command(action: Any, command: str, becomes: bool) -> str:
    """With the task's shell and become method around it."""
    try:
        with setting(is_capturing, True):
            api.Action.low_level_execute_command(action, command, sudoable=becomes)
    except Captured as captured:
        return str(captured.args[0])
    raise Unfit("its action runs commands in a way of its own")


def ssh_words(connection: Any) -> list[bytes]:
    address = api.Connection.play_context(connection).remote_addr
    connection.host = connection.get_option("host") or address
    binary = connection.get_option("ssh_executable")
    words: list[bytes] = api.Ssh.build_command(connection, binary, "ssh", connection.host)
    if words[0] == b"sshpass":
        for descriptor in connection.sshpass_pipe:
            os.close(descriptor)
        connection.sshpass_pipe = None
    return words[words.index(os.fsencode(binary)) :]


def log_in(
    action: Any,
    interpreter: str,
    server: bytes,
    makes_master: bool,
    watch: Callable[[Session], None],
    check_lease: Callable[[], None],
) -> None:
    """`watch` gets the session as soon as it can be hung up."""
    connection = api.Action.connection(action)
    ssh, has_password = ssh_words(connection), password_of(connection)
    if has_password:
        if b"controlpersist" not in b" ".join(ssh).lower():
            raise Unserved("a login by password needs ControlPersist")
        # Ansible gives the password, and the master that it leaves serves us.
        with setting(is_direct, True):
            connection.exec_command("true", sudoable=False)
        ssh.insert(1, b"-oBatchMode=yes")
    if connection.get_option("ssh_args") == USUAL_ARGUMENTS:
        # Payloads are deflated already, and zlib is slower than a cluster's links.
        ssh.remove(b"-C")
    if not makes_master:
        ssh.insert(1, b"-oControlMaster=no")
    command = wrapped_command(
        action, program.first_command(interpreter, len(server)), becomes=False
    )
    try:
        session = Session(ssh, command, server, check_lease)
    except OSError as error:
        raise Unserved(f"cannot start ssh: {error.strerror}") from None
    watch(session)
    try:
        session.greet()
    except NoServer as failure:
        tries_again = has_password or int(connection.get_option("reconnection_retries"))
        if failure.status == SSH_FAILED and not tries_again:
            raise unreachable(connection, str(failure).rstrip()) from None
        raise Unserved(f"it did not start, and ssh ended with status {failure.status}") from None


def probe(action: Any, python: str, is_pipelined: bool) -> str:
    """What a module would be given now, by way of a login and `become` of its own.

    Ansible makes them, so a wrong password is its own error. Empty if Python did not start.
    """
    command, given = program.probe_command(python, is_pipelined), b"\n" if is_pipelined else None
    with setting(is_direct, True):
        done = api.Action.low_level_execute_command(action, command, sudoable=True, in_data=given)
    found = re.search(f"^{MARK} (.*)", done["stdout"], re.MULTILINE)
    return found[1] if found else ""


def unreachable(connection: Any, why: str) -> Exception:
    why = (
        "<error censored due to no log>" if api.Connection.play_context(connection).no_log else why
    )
    failure: Exception = AnsibleConnectionFailure(f"Failed to connect to the host via ssh: {why}")
    return failure


class BecomeDialogue:
    """Answers the password prompt, which the become plugin's own methods recognise."""

    def __init__(self, connection: Any, session: Session) -> None:
        self.become = connection.become
        self.context = api.Connection.play_context(connection)
        self.session = session
        self.deadline = time.monotonic() + 2 + (connection.get_option("timeout") or 0)
        self.output = b""
        self.has_answered = False
        self.is_wrong = False

    def hear(self, reply: Reply) -> None:
        become = self.become
        self.output = (self.output + reply.body)[-(1 << 16) :]
        if not become or self.is_wrong:
            return
        lines = self.output.splitlines(True)
        is_prompt = become.expect_prompt() and any(map(become.check_password_prompt, lines))
        if self.has_answered and (is_prompt or become.check_incorrect_password(self.output)):
            self.is_wrong = True
        if self.is_wrong or time.monotonic() > self.deadline:
            self.session.send(frame({"op": "give up"}))
        elif is_prompt:
            password = become.get_option("become_pass", playcontext=self.context)
            self.session.send(frame({"op": "input"}, f"{password}\n".encode()))
            self.output, self.has_answered = b"", True


def start_helper(
    action: Any, session: Session, header: dict[str, Any], python: str, only_to_become: bool
) -> Reply | None:
    """`python` may begin with variables. None if become turns out to change no user."""
    address, become = f"clushible-{secrets.token_hex(8)}", api.Action.connection(action).become
    if become:
        become.success = ""
    start = program.helper_command(python, address, len(session.program))
    command = wrapped_command(action, start, becomes=True)
    if only_to_become and not become.success:
        return None
    header = {**header, "op": "helper", "address": address, "ready": program.READY}
    dialogue = BecomeDialogue(api.Action.connection(action), session)
    reply = session.ask({**header, "command": command}, hear=dialogue.hear)
    if dialogue.is_wrong:
        # Not left to Ansible, whose try would count against the account again.
        raise AnsibleError(f"Incorrect {become.name} password")
    if reply.header["op"] != "done":
        raise Unserved(str(reply.header.get("reason")))
    return reply
