"""Starts the one ansible-playbook of this runner, with the adapter on its path."""

from __future__ import annotations

import json
import locale
import os
import shutil
import subprocess
from typing import Any


class Unusable(Exception):
    """This runner cannot do the work; the message says why."""


def has_utf8(name: str) -> bool:
    try:
        locale.setlocale(locale.LC_ALL, name)
    except locale.Error:
        return False
    return locale.nl_langinfo(locale.CODESET) == "UTF-8"


def locale_settings() -> dict[str, str]:
    """Ansible refuses any other encoding than UTF-8, and cron sets none."""
    if has_utf8(""):
        return {}
    return {"LC_ALL": next(filter(has_utf8, ("C.UTF-8", "en_US.UTF-8")), "C.UTF-8")}


def program(name: str) -> list[str]:
    path = shutil.which(name)
    if not path:
        raise Unusable(f"cannot find '{name}' there; install Ansible or set --playbook-cmd")
    with open(path, "rb") as script:
        words = os.fsdecode(script.readline(4096)).split()
    # Under -E or -I, Python would not look at PYTHONPATH.
    if words and words[0].startswith("#!") and "python" in words[0]:
        if any(word.startswith("-") and set(word) & set("EI") for word in words[1:]):
            return [words[0][2:], "-s", path]
    return [path]


def start(order: dict[str, Any], directory: str, logs: str) -> subprocess.Popen[bytes]:
    try:
        os.chdir(order["project"])
    except OSError as error:
        raise Unusable(
            f"cannot enter the project directory '{order['project']}': {error.strerror}; "
            "mount it there or set --project-dir"
        ) from None
    arguments = list(order["arguments"])
    if not arguments[0]:  # `doctor` goes on without a playbook
        arguments[0] = os.path.join(directory, "none.yml")
        with open(arguments[0], "w") as file:
            file.write("- hosts: all\n")
    vault = order["vault_file"]
    vault_is_remote = bool(vault) and not os.access(os.path.expanduser(vault), os.R_OK)
    if vault:
        arguments += ["--ask-vault-pass"] if vault_is_remote else ["--vault-password-file", vault]
    # The adapter takes this limit away. Without the adapter, Ansible stops at the missing file.
    arguments.append(f"--limit=@{directory}/no-adapter")

    settings = {
        **order["adapter"],
        "vault_is_remote": vault_is_remote,
        "logs": logs,
        "shipment": order["shipment"],
    }
    with open(os.path.join(directory, "settings"), "w") as file:
        json.dump(settings, file)
    path = [os.path.join(directory, "lib"), os.environ.get("PYTHONPATH", "")]
    return subprocess.Popen(
        program(order["program"]) + arguments,
        env={
            **os.environ,
            **locale_settings(),
            "PWD": order["project"],
            "PYTHONPATH": os.pathsep.join(filter(None, path)),
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
