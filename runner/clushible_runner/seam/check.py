"""Decides from the table how much of clushible can work on the Ansible at hand.

A shape says nothing of behaviour. So unless that Ansible is, file for file, one that was tested,
the verdict here is only the most that the self-test may confirm.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import inspect
import os
import textwrap
from typing import NamedTuple

from .table import Entry, Release, entries_for, release_of, rows

WHOLE = "ansible"  # the row of tested.txt that has the digest of all files
NOT_RUN_HERE = ("modules", "galaxy", "__pycache__")


class Verdict(NamedTuple):
    mode: str
    like: Release = ()  # the tested release whose entries apply
    reason: str = ""


def spell(release: Release) -> str:
    return ".".join(map(str, release))


def version() -> str:
    from ansible.release import __version__

    return str(__version__)


def tested() -> list[Release]:
    return [release_of(word) for word in next(rows("tested.txt")).split()]


def recorded(release: Release) -> dict[str, str]:
    column = tested().index(release)
    _, *lines = map(str.split, rows("tested.txt"))
    return {line[-1]: line[column] for line in lines}


@functools.lru_cache(maxsize=None)
def fingerprint(function: object) -> str:
    """Of the code's text without comments and docstring, so that it is equal on every Python."""
    source = textwrap.dedent(inspect.getsource(function))  # type: ignore[arg-type]
    lines = source.splitlines()
    definition = ast.parse(source).body[0]
    if isinstance(definition, ast.FunctionDef) and ast.get_docstring(definition) is not None:
        del lines[definition.body[0].lineno - 1 : definition.body[0].end_lineno]
    code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    return hashlib.sha256("\n".join(code).encode()).hexdigest()[:8]


def digest_of(package: str) -> str:
    """Of its code and settings, less the modules, which run unchanged."""
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(set(folders).difference(NOT_RUN_HERE))
        for name in sorted(name for name in names if name.endswith((".py", ".txt", ".yml"))):
            with contextlib.suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                digest.update(os.fsencode(file.name[len(package) :]) + b"\0" + file.read())
    return digest.hexdigest()[:8]


@functools.lru_cache(maxsize=None)
def installed() -> str:
    import ansible

    return digest_of(ansible.__path__[0])


def is_as_tested(release: Release) -> bool:
    return recorded(release)[WHOLE] == installed()


def faults(like: Release) -> list[tuple[Entry, str]]:
    found = []
    for entry in entries_for(like):
        try:
            fault = entry.fault()
        except Exception as error:  # whatever an unknown Ansible raises on import
            fault = f"cannot be examined ({type(error).__name__})"
        if fault:
            found.append((entry, fault))
    return found


@functools.lru_cache(maxsize=None)
def judge() -> Verdict:
    try:
        release = release_of(version())
    except (ImportError, ValueError):
        return Verdict("basic", (), "ansible.release.__version__ is missing or not a version")
    like = max((other for other in tested() if other <= release), default=tested()[0])
    found = faults(like)
    for loss, mode in (("split", "basic"), ("speed", "unaccelerated")):
        for entry, fault in found:
            if entry.loss == loss:
                return Verdict(mode, like, f"{entry} {fault}")
    return Verdict("full", like)
