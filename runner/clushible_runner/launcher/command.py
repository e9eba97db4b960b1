"""Starts this runner's ansible-playbook as the zygote, or else the basic mode's server."""

from __future__ import annotations

import locale
import os
import shutil
import subprocess
import sys

from ..wire.messages import Open
from ..wire.settings import HASH_SEED, Settings
from . import one_module

BASIC_SERVER = (
    "import sys; sys.path.append(sys.argv[1]); from clushible_runner.basic import server; "
)
BASIC_SERVER += "server.main(*sys.argv[2:])"


class Unusable(Exception):
    """This runner cannot do the work; the message says why."""


def has_utf8(name: str) -> bool:
    try:
        locale.setlocale(locale.LC_ALL, name)
    except locale.Error:
        return False
    return locale.nl_langinfo(locale.CODESET) == "UTF-8"


def locale_settings() -> dict[str, str]:
    """Ansible refuses a locale that is not UTF-8, and cron sets no locale."""
    if has_utf8(""):
        return {}
    return {"LC_ALL": next(filter(has_utf8, ("C.UTF-8", "en_US.UTF-8")), "C.UTF-8")}


def command_line_of(name: str) -> list[str]:
    path = shutil.which(name)
    if not path:
        raise Unusable(f"cannot find '{name}' there; install Ansible or set --playbook-cmd")
    with open(path, "rb") as script:
        words = os.fsdecode(script.readline(4096)).split()
    # Bypass a shebang line with -E or -I, which would make Python ignore our PYTHONPATH.
    if words and words[0].startswith("#!") and "python" in words[0]:
        if any(word.startswith("-") and set(word) & set("EI") for word in words[1:]):
            return [words[0][2:], "-s", path]
    return [path]


def prepare(order: Open, directory: str, logs: str) -> Settings:
    try:
        os.chdir(order.project)
    except OSError as error:
        raise Unusable(
            f"cannot enter the project directory '{order.project}': {error.strerror}; "
            "mount it there or set --project-dir"
        ) from None
    if order.inquiry["module"]:
        order.arguments[0] = one_module.write_playbook(order.inquiry, directory)
    # The values may be secrets, so `order` keeps only the names when it is saved to a file.
    os.environ.update(order.environment)
    # If the program is a link to clushible, this makes it hand over to the real one.
    os.environ["CLUSHIBLE_PASSED"] = ":"
    config = order.environment.get("ANSIBLE_CONFIG")
    order.environment = dict.fromkeys(order.environment, "")
    if config and not os.path.exists(os.path.expanduser(os.path.expandvars(config))):
        raise Unusable(
            f"ANSIBLE_CONFIG names '{config}', which is not there; put it in the project"
        )
    if not order.arguments[0]:  # `doctor` can run without a playbook
        order.arguments[0] = os.path.join(directory, "none.yml")
        with open(order.arguments[0], "w") as file:
            file.write("- hosts: all\n")
    vault = order.vault_file
    vault_is_remote = bool(vault) and not os.access(os.path.expanduser(vault), os.R_OK)
    if vault:
        flags = ["--ask-vault-pass"] if vault_is_remote else ["--vault-password-file", vault]
        order.arguments += flags
    settings = Settings(order, directory, logs, command_line_of(order.program), vault_is_remote)
    settings.save()
    return settings


def spawn(settings: Settings, words: list[str], **variables: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        words,
        env={**os.environ, **locale_settings(), "PWD": settings.order.project, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )


def start_zygote(settings: Settings) -> subprocess.Popen[bytes]:
    # A safety catch. The zygote removes this limit; if our code is not loaded, Ansible fails on
    # the missing file instead of running on every host.
    limit = f"--limit=@{settings.directory}/no-zygote"
    path = [os.path.join(settings.directory, "lib"), os.environ.get("PYTHONPATH", "")]
    words = [*settings.command, *settings.order.arguments, limit]
    # Filters such as `difference` give the order of a set, which must be the same on all runners.
    seed = os.environ.get("PYTHONHASHSEED", "")
    seed = seed if seed.isdigit() else HASH_SEED
    return spawn(
        settings, words, PYTHONPATH=os.pathsep.join(filter(None, path)), PYTHONHASHSEED=seed
    )


def basic_mode_reason(settings: Settings, errors: str) -> str:
    """Why ansible-playbook exited without becoming the zygote; empty if it just failed."""
    declined = os.path.join(settings.directory, "declined")
    if os.path.exists(declined):
        with open(declined) as file:
            reason = file.read()
        os.unlink(declined)
        return reason
    if f"{settings.directory}/no-zygote" in errors.replace("\n", ""):
        return "clushible was not loaded into it, as when a wrapper replaces PYTHONPATH"
    return ""


def start_basic(settings: Settings, reason: str) -> subprocess.Popen[bytes]:
    library = os.path.join(settings.directory, "lib")
    return spawn(
        settings, [sys.executable, "-ISc", BASIC_SERVER, library, settings.directory, reason]
    )
