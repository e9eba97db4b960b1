"""A module's payload as a zip file in pieces. A node gets each file, and its bytecode, once."""

from __future__ import annotations

import hashlib
import io
import struct
import zipfile
import zlib
from typing import Any, Container

from .bytecode import Compiler, Source

# The zip format: what a member's header and its row in the directory share, and the last record.
ABOUT = struct.Struct("<5H3I2H")
ROW_END = struct.Struct("<3H2I")
END = struct.Struct("<4s4H2IH")
VERSION, UTF8_NAME, FIRST_DAY = 20, 1 << 11, 1 << 5 | 1
VERSION_FILE = "ansible/__init__.py"


def member_of(source: Source) -> bytes:
    name, data = source.path.encode(), zlib.compress(source.text, 1)[2:-4]
    sizes = zlib.crc32(source.text), len(data), len(source.text), len(name), 0
    about = ABOUT.pack(VERSION, UTF8_NAME, zipfile.ZIP_DEFLATED, 0, FIRST_DAY, *sizes)
    return b"PK\3\4" + about + name + data


def directory_of(members: list[bytes]) -> bytes:
    """What makes a zip file of those members."""
    rows, offset = b"", 0
    for member in members:
        about = member[4 : 4 + ABOUT.size]
        name = member[4 + ABOUT.size :][: ABOUT.unpack(about)[-2]]
        rows += b"PK\1\2" + about[:2] + about + ROW_END.pack(0, 0, 0, 0, offset) + name
        offset += len(member)
    return rows + END.pack(b"PK\5\6", 0, 0, len(members), len(members), len(rows), offset, 0)


class Files:
    """All that a batch has seen, packed for sending."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.sources: dict[str, Source] = {}  # by digest
        self.members: dict[str, bytes] = {}  # by digest
        self.packed: dict[tuple[str, str], bytes] = {}  # by digest and magic number

    def add(self, path: str, text: bytes) -> str:
        source = Source.of(path, text)
        if source.digest not in self.sources:
            self.sources[source.digest] = source
            self.members[source.digest] = member_of(source)
        return source.digest

    def pack(self, digests: list[str], magic: str) -> list[bytes]:
        """Bytecode for a Python with that magic number; empty where that cannot be had."""
        new = [self.sources[digest] for digest in digests if (digest, magic) not in self.packed]
        python = [source for source in new if source.path.endswith(".py")]
        codes = dict(zip(python, self.compiler.compile(python, magic)))
        for source in new:
            self.packed[source.digest, magic] = codes.get(source, b"")
        return [self.packed[digest, magic] for digest in digests]


class Payload:
    def __init__(self, archive: bytes, name: str, files: Files) -> None:
        self.name = name
        self.files = files
        with zipfile.ZipFile(io.BytesIO(archive)) as given:
            digests = {path: files.add(path, given.read(path)) for path in given.namelist()}
        self.members = list(digests.values())
        self.directory = directory_of([files.members[digest] for digest in self.members])
        self.digest = hashlib.sha256(" ".join([name, *self.members]).encode()).hexdigest()[:16]
        # Equal in the patch releases that have not touched this module or what it imports.
        code = sorted(digests[path] for path in digests if path != VERSION_FILE)
        self.code_digest = hashlib.sha256(" ".join([name, *code]).encode()).hexdigest()[:16]

    def message(self, has: Container[str], magic: str) -> tuple[dict[str, Any], bytes]:
        new, files = [digest for digest in self.members if digest not in has], self.files
        sizes, pieces = [], [self.directory]
        for digest, code in zip(new, files.pack(new, magic)):
            sizes.append(
                (digest, files.sources[digest].path, len(files.members[digest]), len(code))
            )
            pieces += files.members[digest], code
        header = {"op": "payload", "payload": self.digest, "files": self.members, "new": sizes}
        return {**header, "size": len(self.directory)}, b"".join(pieces)
