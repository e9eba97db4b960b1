"""Compiles payloads' files on the runner, so that not every node has to.

Ansible often runs on a newer Python than the nodes have, but a runner's system Python is usually
the nodes' too. So that one compiles for a node whose magic number it shares.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.machinery
import importlib.util
import marshal
import os
import pathlib
import subprocess
import sys
import types
import warnings
from typing import Any, NamedTuple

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


@functools.lru_cache(maxsize=None)
def magic_of(python: str) -> str | None:
    try:
        return run_python(python, "-c", PRINT_MAGIC).decode()
    except (OSError, subprocess.CalledProcessError):
        return None


class Compiler:
    def __init__(self, site_packages: str, directory: str) -> None:
        """Ansible is installed in `site_packages`. A runner's batches share `directory`."""
        self.site_packages = site_packages
        self.cache = pathlib.Path(directory, "bytecode")

    def compile(self, sources: list[Source], magic: str) -> list[bytes]:
        """Marshalled code for each. It is empty where the node must compile for itself."""
        if magic == MAGIC:
            return [*map(self.compile_here, sources)]
        for python in SYSTEM_PYTHONS if magic and sources else ():
            if magic_of(python) == magic:
                with contextlib.suppress(OSError, subprocess.CalledProcessError):
                    return self.compile_with(python, self.cache / magic, sources)
        return [b""] * len(sources)

    def compile_here(self, source: Source) -> bytes:
        name = f"{SHOWN_ROOT}/{source.path}"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if code := self.installed_code(source):
                return marshal.dumps(renamed(code, name))
            return compile_script.compiled(name, source.text)

    def installed_code(self, source: Source) -> types.CodeType | None:
        """Most files are Ansible's own, which were compiled when it was installed."""
        loader = ReadOnlyLoader("payload", os.path.join(self.site_packages, source.path))
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            if not sys.flags.optimize and loader.get_data(loader.path) == source.text:
                return loader.get_code(loader.name)
        return None

    def compile_with(self, python: str, folder: pathlib.Path, sources: list[Source]) -> list[bytes]:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / "lock"):
            if missing := [source for source in sources if not (folder / source.digest).exists()]:
                files = [(f"{SHOWN_ROOT}/{source.path}", source.text) for source in missing]
                given = marshal.dumps(files, COMMON_MARSHAL_VERSION)
                output = run_python(python, compile_script.__file__, given=given)
                for source, code in zip(missing, marshal.loads(output)):
                    (folder / "new").write_bytes(code)
                    (folder / "new").rename(folder / source.digest)
        return [(folder / source.digest).read_bytes() for source in sources]
