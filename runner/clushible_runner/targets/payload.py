"""The files of a module's payload, each of which a node gets once."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.machinery
import importlib.util
import io
import marshal
import os
import sys
import types
import warnings
import zipfile
import zlib
from typing import Any, Container

from ..forkserver.modules import ROOT
from ..seam import api

MAGIC = importlib.util.MAGIC_NUMBER.hex()


class ReadOnlyLoader(importlib.machinery.SourceFileLoader):
    def set_data(self, *_: Any, **__: Any) -> None:
        pass


def renamed(code: types.CodeType, name: str) -> types.CodeType:
    """With `name` as its file in tracebacks."""
    constants = (renamed(c, name) if isinstance(c, types.CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=name, co_consts=tuple(constants))


class File:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.source = source
        self.packed: dict[bool, bytes] = {}

    def pack(self, as_bytecode: bool) -> bytes:
        if as_bytecode not in self.packed:
            code = self.bytecode() if as_bytecode and self.path.endswith(".py") else b""
            self.packed[as_bytecode] = zlib.compress(b"\0" + code if code else self.source, 1)
        return self.packed[as_bytecode]

    def bytecode(self) -> bytes:
        name = f"{ROOT}/{self.path}"
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                code = self.installed_code() or compile(self.source, name, "exec", 0, True, 0)
        except (SyntaxError, ValueError):
            return b""
        return marshal.dumps(renamed(code, name))

    def installed_code(self) -> types.CodeType | None:
        """Most files are Ansible's own, which were compiled when it was installed."""
        loader = ReadOnlyLoader("payload", os.path.join(api.HOME, "..", self.path))
        with contextlib.suppress(OSError):
            if not sys.flags.optimize and loader.get_data(loader.path) == self.source:
                return loader.get_code(loader.name)
        return None


class Payload:
    def __init__(self, archive: bytes, name: str, files: dict[str, File]) -> None:
        """`files` are all that this batch has seen, by their digests."""
        self.name = name
        with zipfile.ZipFile(io.BytesIO(archive)) as members:
            sources = {path: members.read(path) for path in members.namelist()}
        self.is_usable = not any(b"\0" in source for source in sources.values())
        self.needs_zip = any(
            b"respawn_module" in source and not path.endswith("/respawn.py")
            for path, source in sources.items()
        )
        self.files: dict[str, File] = {}
        for path, source in sources.items():
            digest = hashlib.sha256(path.encode() + b"\0" + source).hexdigest()[:16]
            self.files[digest] = files.setdefault(digest, File(path, source))
        self.digest = hashlib.sha256(" ".join([name, *self.files]).encode()).hexdigest()[:16]

    def message(self, has: Container[str], magic: Any) -> tuple[dict[str, Any], bytes]:
        """A module that starts itself under another Python needs its files as source."""
        new = {
            key: file.pack(magic == MAGIC and not self.needs_zip)
            for key, file in self.files.items()
            if key not in has or self.needs_zip
        }
        sizes = [(key, self.files[key].path, len(data)) for key, data in new.items()]
        header = {"op": "payload", "payload": self.digest, "files": list(self.files), "new": sizes}
        return header, b"".join(new.values())
