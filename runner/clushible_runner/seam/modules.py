"""How Ansible wraps a Python module for a node, taken apart so that the parts can travel alone."""

from __future__ import annotations

import base64
import dataclasses
import json
import os
import pathlib
import re
from typing import Any, NamedTuple

from ansible import constants
from ansible.plugins.loader import module_utils_loader

from . import api, check
from .table import parameters_of

HAS_LOADER = api.RELEASE >= (2, 19)

# What the wrapper does on the node. The imports run once, and `run` for each module.
# `forget` undoes what a calm module has left in Ansible's own code, and says whether it could.
OLD_ENTRY = """
import runpy, sys
from ansible.module_utils import basic
def run(name, library, arguments, details):
    from ansible.module_utils import basic
    basic._ANSIBLE_ARGS = arguments
    known = dict(_module_fqn=name, _modlib_path=library)
    runpy.run_module(name, known, "__main__", True)
    print('{"failed": true, "msg": "New-style module did not handle its own exit"}')
    sys.exit(1)
def forget():
    return True
"""
NEW_ENTRY = """
from ansible.module_utils._internal._ansiballz import _loader
from ansible.module_utils.common.json import Direction, get_module_encoder
for direction in Direction:
    try:
        get_module_encoder("legacy", direction)  # nearly every module's profile
    except ValueError:
        pass
def run(name, library, arguments, details):
    from ansible.module_utils._internal._ansiballz import _loader
    if "secrets" in details:
        details["secrets"] = frozenset(details["secrets"])
    _loader.run_module(
        json_params=arguments, module_fqn=name, modlib_path=library, extensions={}, **details
    )
def forget():
    import sys
    from ansible.module_utils._internal import _traceback
    _traceback._module_tracebacks_enabled_events = None
    secrets = sys.modules.get("ansible.module_utils._internal._secrets")
    return not (secrets and secrets._secret_masker._secrets)
"""
ENTRY = NEW_ENTRY if HAS_LOADER else OLD_ENTRY
ARCHIVE = re.compile(rb"""^(?:    ZIPDATA = |zip_data=)["']+""", re.MULTILINE)
NAME = re.compile(rb"(?:^module_fqn|run_module\(mod_name)='([\w.-]+)'", re.MULTILINE)


class Wrapped(NamedTuple):
    """What is the same for every call of a module."""

    archive: bytes
    name: str
    built: Any
    interpreter: tuple[str, list[str]]  # as the module's first line names it


def arguments_of(entry: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    return {**dict(zip(parameters_of(entry.function), args)), **kwargs}


def take_apart(built: Any, path: str) -> Wrapped | None:
    """None for any but a plain Python module."""
    text = built.b_module_data if HAS_LOADER else built[0]
    archive = b"_ANSIBALLZ_WRAPPER" in text[:2000] and ARCHIVE.search(text)
    if not archive:
        return None
    start = archive.end()
    end = text.index(text[start - 1 : start], start)
    code = text[:start] + text[end:]  # a hundredth of the whole
    name = NAME.search(code)
    if not name or (b"\nextensions={}," not in code if HAS_LOADER else b"import coverage" in code):
        return None
    with open(path, "rb") as file:
        interpreter, words = api.module_common.extract_interpreter(file.readline())
    data = base64.b64decode(text[start:end])
    rest = dataclasses.replace(built, b_module_data=b"") if HAS_LOADER else None
    return Wrapped(data, name[1].decode(), rest, (interpreter or "/usr/bin/python", words))


def identity_of(path: str) -> bytes:
    """Equal whenever the module's payload is. Empty unless all of that is Ansible's own."""
    loader = module_utils_loader
    folders = (*api.PluginLoader.extra_dirs(loader), *(loader.config or ()))
    if not path.startswith(api.HOME) or any(map(os.path.exists, folders)):
        return b""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("_ANSIBLE"))
    return ascii((check.installed(), path, settings)).encode() + pathlib.Path(path).read_bytes()


def sets_descriptor_limit(call: dict[str, Any]) -> bool:
    name = "PYTHON_MODULE_RLIMIT_NOFILE"
    return bool(constants.config.get_config_value(name, variables=call["task_vars"]))


def shebang_for(wrapped: Wrapped, call: dict[str, Any]) -> str:
    """It raises Ansible's own error if the interpreter is yet to be discovered."""
    interpreter, words = wrapped.interpreter
    found = api.module_common.get_shebang(interpreter, call["task_vars"], call["templar"], words)
    return str(found[0])


def encode_arguments(wrapped: Wrapped, call: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """The module's arguments, and the details that the entry needs with them."""
    arguments = {"ANSIBLE_MODULE_ARGS": call["module_args"]}
    if not HAS_LOADER:
        encoder = api.module_common.AnsibleJSONEncoder.value
        return json.dumps(arguments, cls=encoder, vault_to_text=True).encode(), {}
    details = {"profile": wrapped.built.serialization_profile}
    direction = api.module_common.Direction.value.CONTROLLER_TO_MODULE
    encoder = api.module_common.get_module_encoder(details["profile"], direction)
    text = json.dumps(arguments, cls=encoder)
    if api.RELEASE >= (2, 22):
        details["secrets"] = list(api.secrets.secret_masker.value.secrets_in_json(text))
    return text.encode(), details


def built_with(wrapped: Wrapped, shebang: str, data: bytes) -> Any:
    """What Ansible's builder would return, with `data` in place of the wrapper."""
    if HAS_LOADER:
        return dataclasses.replace(wrapped.built, b_module_data=data, shebang=shebang)
    return data, "new", shebang
