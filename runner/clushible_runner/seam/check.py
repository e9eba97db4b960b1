"""Decides from the table how much of clushible works on the Ansible at hand.

A tested release must have every entry in its stated shape. Any other must also have the very code
of one tested release in each listed function, since a shape says nothing about behaviour.
"""

from __future__ import annotations

import ast
import functools
import hashlib
import inspect
import textwrap
from typing import NamedTuple

from .table import Entry, Function, Release, entries_for, release_of, rows

MODES = ("full", "unaccelerated", "basic")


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


def faults(like: Release, compares_code: bool) -> list[tuple[Entry, str]]:
    prints = recorded(like) if compares_code else {}
    found = []
    for entry in entries_for(like):
        try:
            fault = entry.fault()
            if not fault and compares_code and isinstance(entry, Function):
                if fingerprint(entry.function) != prints.get(str(entry)):
                    fault = f"is not as in {spell(like)}"
        except Exception as error:  # whatever an unknown Ansible raises on import
            fault = f"cannot be examined ({type(error).__name__})"
        if fault:
            found.append((entry, fault))
    return found


def verdict_as(like: Release, compares_code: bool) -> Verdict:
    found = faults(like, compares_code)
    for loss, mode in (("split", "basic"), ("speed", "unaccelerated")):
        for entry, fault in found:
            if entry.loss == loss:
                return Verdict(mode, like, f"{entry} {fault}")
    return Verdict("full", like)


def neighbours(release: Release) -> list[Release]:
    """The tested releases before and after one that is not."""
    later = [other for other in tested() if other > release]
    return later[:1] + [other for other in tested() if other < release][-1:]


@functools.lru_cache(maxsize=None)
def judge() -> Verdict:
    try:
        release = release_of(version())
    except (ImportError, ValueError):
        return Verdict("basic", (), "ansible.release.__version__ is missing or not a version")
    if release in tested():
        return verdict_as(release, compares_code=False)
    verdicts = [verdict_as(other, compares_code=True) for other in neighbours(release)]
    return min(verdicts, key=lambda verdict: MODES.index(verdict.mode))
