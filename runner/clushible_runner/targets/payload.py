"""A module's payload as a zip file, and the bytecode of its files, which a node gets once."""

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
        """Bytecode for a Python with that magic number; empty where that cannot be had."""
        new = [self.sources[digest] for digest in digests if (digest, magic) not in self.packed]
        python = [source for source in new if source.path.endswith(".py")]
        codes = dict(zip(python, self.compiler.compile(python, magic)))
        for source in new:
            code = codes.get(source)
            self.packed[source.digest, magic] = zlib.compress(code, 1) if code else b""
        return [self.packed[digest, magic] for digest in digests]


class Payload:
    def __init__(self, archive: bytes, name: str, files: Files) -> None:
        self.name = name
        self.files = files
        self.members: list[str] = []  # digests
        small = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(archive)) as given, zipfile.ZipFile(small, "w") as made:
            for member in given.infolist():
                source = given.read(member)
                self.members.append(files.add(member.filename, source))
                made.writestr(member, source, zipfile.ZIP_DEFLATED, 1)
        self.archive = small.getvalue()
        self.digest = hashlib.sha256(" ".join([name, *self.members]).encode()).hexdigest()[:16]

    def message(self, has: Container[str], magic: str) -> tuple[dict[str, Any], bytes]:
        new = [digest for digest in self.members if digest not in has]
        packed, known = self.files.pack(new, magic), self.files.sources
        sizes = [(digest, known[digest].path, len(data)) for digest, data in zip(new, packed)]
        header = {"op": "payload", "payload": self.digest, "files": self.members, "new": sizes}
        return {**header, "size": len(self.archive)}, b"".join([self.archive, *packed])
