"""The files of a module's payload, each of which a node gets once."""

from __future__ import annotations

import hashlib
import io
import zipfile
import zlib
from typing import Any, Container

from .bytecode import Compiler, Source


class Files:
    """All that a batch has seen, packed for sending."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.sources: dict[str, Source] = {}  # by digest
        self.packed: dict[tuple[str, str], bytes] = {}  # by digest and magic number

    def add(self, path: str, text: bytes) -> str:
        digest = hashlib.sha256(path.encode() + b"\0" + text).hexdigest()[:16]
        self.sources.setdefault(digest, Source(digest, path, text))
        return digest

    def pack(self, digests: list[str], magic: str) -> list[bytes]:
        """As bytecode for a Python with that magic number if that can be had, or else as source."""
        new = [self.sources[digest] for digest in digests if (digest, magic) not in self.packed]
        python = [source for source in new if source.path.endswith(".py")]
        codes = dict(zip(python, self.compiler.compile(python, magic)))
        for source in new:
            data = b"\0" + codes[source] if codes.get(source) else source.text
            self.packed[source.digest, magic] = zlib.compress(data, 1)
        return [self.packed[digest, magic] for digest in digests]


class Payload:
    def __init__(self, archive: bytes, name: str, files: Files) -> None:
        self.name = name
        self.files = files
        with zipfile.ZipFile(io.BytesIO(archive)) as members:
            sources = {path: members.read(path) for path in members.namelist()}
        self.is_usable = not any(b"\0" in source for source in sources.values())
        self.needs_zip = any(
            b"respawn_module" in source and not path.endswith("/respawn.py")
            for path, source in sources.items()
        )
        self.members = [files.add(path, source) for path, source in sources.items()]  # digests
        self.digest = hashlib.sha256(" ".join([name, *self.members]).encode()).hexdigest()[:16]

    def message(self, has: Container[str], magic: str) -> tuple[dict[str, Any], bytes]:
        """A module that starts itself under another Python needs its files as source."""
        new = [digest for digest in self.members if digest not in has or self.needs_zip]
        packed = self.files.pack(new, "" if self.needs_zip else magic)
        known = self.files.sources
        sizes = [(digest, known[digest].path, len(data)) for digest, data in zip(new, packed)]
        header = {"op": "payload", "payload": self.digest, "files": self.members, "new": sizes}
        return header, b"".join(packed)
