"""What a task can do and see, and where it runs. Threads, localhost, order and parts all ask here.

An action that is not named here may do and see anything.
"""

from __future__ import annotations

import enum
import re
from typing import Any

from ansible import context

from ..seam.callbacks import short_action
from . import commands

LOCAL_NAMES = {"localhost", "127.0.0.1", "::1"}
INCLUDES = {"include", "include_tasks", "include_role"}
SETS_VARIABLES = {"debug", "set_fact", "assert", "fail", "include_vars", "set_stats", "group_by"}
STAYS_IN_ANSIBLE = (
    SETS_VARIABLES | INCLUDES | {"add_host", "meta", "pause", "validate_argument_spec"}
)
GATHERS = {"setup", "gather_facts"}
READS = {"stat", "slurp", "find", "ping", "getent", "fetch", *GATHERS}
PROBES = {"wait_for", "wait_for_connection", "uri"}
WRITES_FILES = set("assemble blockinfile copy file known_hosts lineinfile replace template".split())
# They depend on nothing but their arguments and their own node.
KEEPS_TO_NODE = (WRITES_FILES - {"assemble"}) | GATHERS | {"ping", "package_facts", "service_facts"}
KEEPS_TO_NODE |= set(
    "acl alternatives authorized_key cron cronvar debconf dpkg_selections group hostname ini_file "
    "kernel_blacklist locale_gen modprobe pam_limits seboolean sefcontext selinux sysctl tempfile "
    "timezone user".split()
)
COMMANDS = {"command", "shell", "raw"}
COMMAND_LOOKUPS = {"pipe", "lines"}
SEEING_LOOKUPS = {"url", "dig", "dnstxt", *COMMAND_LOOKUPS}
DESTINATIONS = ("dest", "path", "creates")
PATH_ARGUMENTS = (*DESTINATIONS, "src", "paths", "chdir", "removes")
# A word with a slash in a command line, other than a URL.
PATH_IN_TEXT = re.compile(r"""(?<![^\s'"=,;|&<>(@])[^\s'"=,;|&<>():@]*/[^\s'",;|&<>():]*""")
LOOPBACK = re.compile(r"(\w+://)?(localhost|127\.0\.0\.1|\[?::1\]?)($|[:/])")


class Kind(enum.Enum):
    LOCAL = "never leaves Ansible"
    LOOK = "reads the node, or writes a file on localhost"
    EFFECT = "may change the node"


def name_of(task: Any) -> str:
    """Without its collection."""
    return short_action(task).rpartition(".")[2]


def runs_locally(task: Any, host_is_local: bool) -> bool:
    if short_action(task) in STAYS_IN_ANSIBLE:
        return False
    if task.connection == "local" != context.CLIARGS.get("connection"):
        return True
    return bool(str(task.delegate_to) in LOCAL_NAMES or (host_is_local and not task.delegate_to))


def only_reads(task: Any) -> bool:
    action = short_action(task)
    return action in READS or action.rpartition("_")[2] in ("facts", "info")


def never_changes(task: Any) -> bool:
    """As its author says."""
    return task.changed_when in (False, [False])


def kind_of(task: Any) -> Kind:
    if short_action(task) in STAYS_IN_ANSIBLE:
        return Kind.LOCAL
    is_local_file = short_action(task) in WRITES_FILES and runs_locally(task, False)
    runs_in_check = (task.get_ds() or {}).get("check_mode") is False
    is_look = only_reads(task) or is_local_file or (runs_in_check and never_changes(task))
    return Kind.LOOK if is_look else Kind.EFFECT


def sees_beyond_node(task: Any) -> bool:
    if short_action(task) in STAYS_IN_ANSIBLE:
        return False
    reads_more = task.args.get("remote_src") or task.args.get("validate")
    return bool(name_of(task) not in KEEPS_TO_NODE or reads_more or task.delegate_to)


def is_known(task: Any) -> bool:
    """Whether it could see other hosts' work only in the files that its arguments name."""
    if short_action(task) == "wait_for":
        return not task.args.get("host")
    return name_of(task) in KEEPS_TO_NODE | WRITES_FILES | READS | STAYS_IN_ANSIBLE


def only_looks(module: str, arguments: Any) -> bool:
    """Whether it is a call of `command` whose programs write nothing, whatever it reports."""
    line = arguments.get("_raw_params") or arguments.get("cmd")
    is_plain = module == "ansible.modules.command" and not arguments.get("executable")
    files = commands.files_of(line) if is_plain and isinstance(line, str) else None
    return bool(files and not files.are_written)


def is_probe(task: Any) -> bool:
    """Whether it only tries another machine's port, which any runner can do."""
    if short_action(task) not in PROBES or task.async_val:
        return False
    arguments = task.args
    address = arguments.get("host") or arguments.get("url") or (arguments.get("port") and "::1")
    has_files = any(map(arguments.get, (*PATH_ARGUMENTS, "unix_socket")))
    return not (has_files or LOOPBACK.match(str(address)))


def writes_locally(task: Any, is_local: bool) -> bool:
    if name_of(task) == "fetch" or (name_of(task), task.args.get("mode")) == (
        "synchronize",
        "pull",
    ):
        return True
    return is_local and not (only_reads(task) or is_probe(task) or name_of(task) == "wait_for")
