"""Listens to the vault and to Display, and fills in templates, in either mode.

The basic mode has no table to check these names against, so none of them may fail a run. Without
the vault's tap, all text counts as secret if a vault is in use.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
from types import FrameType
from typing import Any, Callable, Iterator

from ..redaction import SECRETS

VAULT_HEADER = b"$ANSIBLE_VAULT"
VAULT = re.compile(r"(\$ANSIBLE_VAULT;\S+)((?:\s+[0-9a-f]+\r?$)+)", re.MULTILINE)
# Callbacks print a result's warnings and errors through these.
RESULT_PRINTERS = {"_handle_warnings", "_handle_exception"}


def tap_vault() -> None:
    try:
        from ansible.parsing.vault import VaultLib

        original = VaultLib.decrypt_and_get_vault_id
    except (ImportError, AttributeError):
        from ansible import constants, context

        flags = ("vault_ids", "vault_password_files", "ask_vault_pass")
        keys = ("DEFAULT_VAULT_IDENTITY_LIST", "DEFAULT_VAULT_PASSWORD_FILE")
        given = [*map(context.CLIARGS.get, flags), *(getattr(constants, key, "") for key in keys)]
        SECRETS.is_incomplete = any(given)
        return

    @functools.wraps(original)
    def decrypt(*args: Any, **kwargs: Any) -> Any:
        found = original(*args, **kwargs)
        SECRETS.learn_decrypted(bytes(found[0]))
        return found

    VaultLib.decrypt_and_get_vault_id = decrypt


def reopen_vaults(loader: Any, sources: list[str]) -> None:
    """Finds the vault values that Ansible read before `tap_vault` was installed."""
    paths = [*getattr(loader, "_FILE_CACHE", ()), *sources]
    paths += [os.path.join(top, name) for s in sources for top, _, n in os.walk(s) for name in n]
    for path in filter(os.path.isfile, paths):
        # One that cannot be opened now was not opened before.
        with contextlib.suppress(Exception), open(path, "rb") as file:
            if file.read(len(VAULT_HEADER)) == VAULT_HEADER:
                loader._get_file_contents(path)


def open_vaults(loader: Any, texts: list[str]) -> None:
    """Makes their secrets known. One that does not open is for other hosts than these."""
    for header, body in (found for text in texts for found in VAULT.findall(text)):
        with contextlib.suppress(Exception):
            loader._vault.decrypt("\n".join([header, *body.split()]))


def callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def is_printing_result() -> bool:
    return any(frame.f_code.co_name in RESULT_PRINTERS for frame in callers())


def is_giving_up() -> bool:
    """Whether Display was called for the error with which ansible-playbook ends."""
    names = {frame.f_code.co_name for frame in callers()}
    return "cli_executor" in names and "run" not in names


def is_under_no_log() -> bool:
    """Whether the caller is running a task with `no_log`."""
    for frame in callers():
        if frame.f_code.co_filename.endswith("task_executor.py"):
            with contextlib.suppress(Exception):
                return bool(frame.f_locals["self"]._task.no_log)
    return False


def tap_display(hear: Callable[[str], str]) -> list[str]:
    """`hear` gets each message and returns what to print. Returns the warnings that came before."""
    try:
        from ansible.utils.display import Display

        original = Display.display
    except (ImportError, AttributeError):
        return []

    @functools.wraps(original)
    def display(self: Any, msg: Any, *args: Any, **kwargs: Any) -> Any:
        return original(self, hear(msg) if isinstance(msg, str) else msg, *args, **kwargs)

    Display.display = display
    return [text for kind in ("_warns", "_deprecations") for text in getattr(Display(), kind, ())]


def variables_for(play: Any, host: Any, task: Any) -> Any:
    return play.get_variable_manager().get_vars(play=play, host=host, task=task)


def fill_in(template: Any, task: Any, variables: Any) -> Any:
    from ansible.template import Templar

    return Templar(loader=task.get_loader(), variables=variables).template(template)


def as_documents(extra_variables: list[str]) -> list[str]:
    """Each value of -e as the text of a file that means the same."""
    if not extra_variables:
        return []
    from ansible.parsing.splitter import parse_kv

    return [text if text[0] in "[{" else json.dumps(parse_kv(text)) for text in extra_variables]
