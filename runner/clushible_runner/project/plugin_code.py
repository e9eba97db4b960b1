"""What the code of a collection's or a site's plugin shows of it, in its text and on the stack."""

from __future__ import annotations

import contextlib
import functools
import grp
import inspect
import os
import platform
import pwd
import re
import socket
import sys
from pathlib import Path
from typing import Callable

from ansible.plugins.loader import action_loader, filter_loader, lookup_loader, test_loader

from ..seam import api, tasks

LOADERS = dict(action=action_loader, filter=filter_loader, lookup=lookup_loader, test=test_loader)
STARTS_PROGRAMS = re.compile(r"\b(subprocess|os\.system|os\.popen)\b")
USES_FILES = re.compile(
    r"\b(pathlib|glob|shelve|keyring|socket\.get(hostname|fqdn))\b|(?<![\w.])open\("
    r"|\bos\.(path|listdir|scandir|walk|stat)"
)
DOCUMENTATION = re.compile(r"""(?ms)^(DOCUMENTATION|EXAMPLES|RETURN) = r?(['"]{3}).*?\2""")
# Python's audit events.
PROGRAMS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty"}
LISTINGS = ("os.scandir", "os.listdir")
# The functions that ask a machine something, mostly without an event.
OF_PATHS = {(os, name) for name in "stat lstat statvfs access readlink listdir getxattr".split()}
OF_MACHINE = {(os, "uname"), (os, "cpu_count"), (socket, "gethostname"), (platform, "node")}
OF_MACHINE |= {(it, name) for it in (pwd, grp) for name in vars(it) if name.startswith("get")}
OF_NAMES = {(socket, name) for name in vars(socket) if re.match(r"get(\w+by|\w+info)", name)}

OURS = os.path.dirname(os.path.dirname(__file__))
LIBRARIES = ("<frozen", f"{sys.prefix}/lib", f"{sys.base_prefix}/lib", api.HOME, OURS)
# Between a plugin and the machine, these only pass on what it asks for.
HELPERS = (
    *(api.HOME + name for name in "module_utils/ parsing/ config/ plugins/__init__".split()),
    *(f"{api.HOME}utils/{name}" for name in ("path", "hashing", "py3compat")),
    *(f"{OURS}/{name}" for name in "seam/steps wire/looks executor/threads batch/fence".split()),
    *(f"{OURS}/accelerators/{name}" for name in ("options", "searches")),
    *(f"{OURS}/localhost/{name}" for name in "watch hooks environment".split()),
)
# And these work for the runner, whoever calls them.
MACHINERY = re.compile(r"<frozen importlib|/connection(_plugins)?/|/connection\.py|mitogen/")


@functools.lru_cache(maxsize=None)
def file_of(kind: str, name: str) -> str:
    """Empty for Ansible's and Jinja's own."""
    with contextlib.suppress(Exception):
        loader, is_class = LOADERS[kind], kind in ("action", "lookup")
        path = str(loader.find_plugin(name) if is_class else tasks.file_of(loader.get(name)))
        return path if os.path.isfile(path) and not path.startswith(api.HOME) else ""
    return ""


@functools.lru_cache(maxsize=None)
def source_of(path: str) -> str:
    """Empty for Ansible's own."""
    return "" if path.startswith(api.HOME) else Path(path).read_text(errors="replace")


@functools.lru_cache(maxsize=None)
def code_of(path: str) -> str:
    return DOCUMENTATION.sub("", source_of(path))


def starts_programs(path: str) -> bool:
    return bool(STARTS_PROGRAMS.search(code_of(path)))


def uses_machine(path: str) -> bool:
    return starts_programs(path) or bool(USES_FILES.search(code_of(path)))


def is_plugin_code(path: str) -> bool:
    return "/ansible_collections/" in path or not (
        path.startswith(LIBRARIES) or "-packages/" in path
    )


def is_called_by(is_plugin: Callable[[str], bool]) -> bool:
    """Whether a plugin is the caller, by itself or through a library, and not through Ansible."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        path, name = frame.f_code.co_filename, frame.f_code.co_name
        # Its entry point may be in another file than its own.
        is_entry = (
            name == "watched" if path.startswith(OURS) else name == "run" and is_plugin_code(path)
        )
        if is_entry or is_plugin(path):
            return True
        # A library's function may be a filter as it is, with only Ansible's wrapper around it.
        is_helper = path.startswith(HELPERS) or name.endswith(("wrapper", "invoke_plugin", "audit"))
        is_ansible = path.startswith(api.HOME)
        # Ansible's loader looks for a role above the project too.
        if MACHINERY.search(path) or (is_ansible and name.endswith("is_role")):
            return False
        if (is_ansible or path.startswith(OURS)) and not is_helper:
            return False
    return True
