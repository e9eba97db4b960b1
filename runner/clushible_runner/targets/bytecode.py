"""Compiles payloads' files on the runner, so that not every node has to.

Ansible often runs on a newer Python than the nodes have, but a runner's system Python is usually
the nodes' too. So that one compiles for a node whose magic number it shares.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.machinery
import importlib.util
import marshal
import os
import subprocess
import sys
import types
import warnings
import zlib
from typing import Any, NamedTuple

from ..cache import Cache
from ..file_lock import locked
from ..forkserver.payloads import SHOWN_ROOT
from . import compile_script

MAGIC = importlib.util.MAGIC_NUMBER.hex()
SYSTEM_PYTHONS = ("/usr/bin/python3", "/usr/libexec/platform-python")
PRINT_MAGIC = "import importlib.util; print(importlib.util.MAGIC_NUMBER.hex(), end='')"
COMMON_MARSHAL_VERSION = 2


class Source(NamedTuple):
    digest: str
    path: str
    text: bytes

    @classmethod
    def of(cls, path: str, text: bytes) -> Source:
        return cls(hashlib.sha256(path.encode() + b"\0" + text).hexdigest()[:16], path, text)

    @property
    def shown(self) -> str:
        """In tracebacks."""
        return self.path if self.path.startswith("<") else f"{SHOWN_ROOT}/{self.path}"


class ReadOnlyLoader(importlib.machinery.SourceFileLoader):
    def set_data(self, *_: Any, **__: Any) -> None:
        pass


def renamed(code: types.CodeType, name: str) -> types.CodeType:
    """With `name` as its file in tracebacks."""
    constants = (renamed(c, name) if isinstance(c, types.CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=name, co_consts=tuple(constants))


def run_python(python: str, *arguments: str, given: bytes = b"") -> bytes:
    words = [python, "-I", "-S", *arguments]
    return subprocess.run(words, input=given, capture_output=True, check=True).stdout


class Compiler:
    def __init__(self, site_packages: str, directory: str) -> None:
        """Ansible is installed in `site_packages`. A runner's batches share `directory`."""
        self.site_packages = site_packages
        self.cache = Cache(directory)
        self.turn = os.path.join(directory, "compiling")

    @functools.cached_property
    def others(self) -> dict[str, str]:
        """The system's Pythons of another release, by their magic numbers."""
        found = {}
        for python in SYSTEM_PYTHONS:
            with contextlib.suppress(OSError, subprocess.CalledProcessError):
                version = f"{os.path.realpath(python)} {os.stat(python).st_ctime_ns}".encode()
                ask = functools.partial(run_python, python, "-c", PRINT_MAGIC)
                found[self.cache.get(ask, b"magic", version).decode()] = python
        return {magic: found[magic] for magic in found if magic != MAGIC}

    def compile(self, sources: list[Source], magic: str) -> list[bytes]:
        """Marshalled and deflated code for each; empty where the node must compile for itself."""
        if magic != MAGIC and magic not in self.others:
            return [b""] * len(sources)
        keys = {source: (b"code", magic.encode(), source.digest.encode()) for source in sources}
        with locked(self.turn):
            codes = {source: self.cache.find(*keys[source]) for source in sources}
            missing = [source for source in codes if codes[source] is None]
            for source, code in zip(missing, self.compile_anew(missing, magic)):
                codes[source] = self.cache.keep(code and zlib.compress(code), *keys[source])
        return [codes[source] or b"" for source in sources]

    def compile_anew(self, sources: list[Source], magic: str) -> list[bytes]:
        """None at all if that Python fails."""
        if magic == MAGIC or not sources:
            return [*map(self.compile_here, sources)]
        files = [(source.shown, source.text) for source in sources]
        given = marshal.dumps(files, COMMON_MARSHAL_VERSION)
        try:
            output = run_python(self.others[magic], compile_script.__file__, given=given)
        except (OSError, subprocess.CalledProcessError):
            return []
        return list(marshal.loads(output))

    def compile_here(self, source: Source) -> bytes:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if code := self.installed_code(source):
                return marshal.dumps(renamed(code, source.shown))
            return compile_script.compiled(source.shown, source.text)

    def installed_code(self, source: Source) -> types.CodeType | None:
        """Most files are Ansible's own, which were compiled when it was installed."""
        loader = ReadOnlyLoader("payload", os.path.join(self.site_packages, source.path))
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            if not sys.flags.optimize and loader.get_data(loader.path) == source.text:
                return loader.get_code(loader.name)
        return None
