"""Which tasks work on localhost's files, and which of those files they name."""

from __future__ import annotations

import re
from typing import Any

from ansible import context

from ..seam.callbacks import short_action

LOCAL_NAMES = {"localhost", "127.0.0.1", "::1"}
STAYS_IN_ANSIBLE = {"debug", "set_fact", "assert", "fail", "add_host", "group_by", "meta", "pause"}
STAYS_IN_ANSIBLE |= {"set_stats", "include_vars", "include_tasks", "include_role"}
READS_ONLY = {"stat", "slurp", "find", "wait_for", "setup", "gather_facts", "ping"}
DESTINATIONS = ("dest", "path", "creates")
PATH_ARGUMENTS = (*DESTINATIONS, "src", "paths", "chdir", "removes")
# A word with a slash in a command line, other than a URL.
PATH_IN_TEXT = re.compile(r"""(?<![^\s'"=,;|&<>(@])[^\s'"=,;|&<>():@]*/[^\s'",;|&<>():]*""")


def runs_locally(task: Any, host_is_local: bool) -> bool:
    if short_action(task) in STAYS_IN_ANSIBLE:
        return False
    if task.connection == "local" != context.CLIARGS.get("connection"):
        return True
    return bool(str(task.delegate_to) in LOCAL_NAMES or (host_is_local and not task.delegate_to))


def may_write(task: Any, is_local: bool) -> bool:
    action = short_action(task).rpartition(".")[2]
    if action == "fetch" or (action == "synchronize" and task.args.get("mode") == "pull"):
        return True
    return is_local and action not in READS_ONLY
