"""The words that give a plain ansible-playbook its hosts and its passwords."""

from __future__ import annotations

import os
import re
import shlex
import sys

from ..wire.settings import Settings

LIBRARY = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
# Ansible has no terminal here, so each --ask flag becomes a script that asks the controller.
PROMPT_FLAGS = {
    "--ask-vault-pass": ("--vault-password-file", "Vault password: "),
    "--ask-become-pass": ("--become-password-file", "BECOME password: "),
    "--ask-pass": ("--connection-password-file", "SSH password: "),
}
PASSWORD_SCRIPT = (
    "import sys; sys.path.append(sys.argv[1]); from clushible_runner.plain import password; "
)
PASSWORD_SCRIPT += "password.main(*sys.argv[2:])"


def without_prompts(settings: Settings) -> list[str]:
    """The arguments after the playbook, with password scripts in place of the --ask flags."""
    words = []
    for word in settings.order.arguments[1:]:
        if word in PROMPT_FLAGS:
            flag, prompt = PROMPT_FLAGS[word]
            path = os.path.join(settings.directory, flag.lstrip("-"))
            command = [sys.executable, "-ISc", PASSWORD_SCRIPT, LIBRARY, settings.directory, prompt]
            with open(os.open(path, os.O_CREAT | os.O_WRONLY, 0o700), "w") as script:
                script.write(f"#!/bin/sh\nexec {shlex.join(command)}\n")
            word = f"{flag}={path}"
        words.append(word)
    return words


def limit_file(directory: str, names: list[str]) -> str:
    """Returns the flag. A name with pattern characters, such as `!`, is written as a regex."""
    assert names, "an empty limit would select every host"
    is_plain = re.compile(r"\w[\w.-]*$").match
    patterns = (name if is_plain(name) else f"~^{re.escape(name)}$" for name in names)
    path = os.path.join(directory, "limit")
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.writelines(f"{pattern}\n" for pattern in patterns)
    return f"--limit=@{path}"
