"""The fork server as one program, and the short commands that read and start it on a node."""

from __future__ import annotations

import base64
import functools
import os
import shlex
import zlib

from .. import forkserver
from .bytecode import MAGIC, Compiler, Source

# In the order of import.
FILES = (
    "channel processes view freshness child lock payloads waits modules trial resident apt_answer "
    "dnf_answer shortcuts helpers mounts sharing server"
).split()
GREETING = b"\nclushible fork server\n"
READY = "clushible-helper-is-ready"

# Each file comes as source, and as bytecode for the runner's Pythons.
LOADER = """
import binascii, marshal, sys, types, zlib
sys.modules["clushible"] = package = types.ModuleType("clushible")
package.__path__ = []
magic = sys.version_info[0] > 2 and __import__("importlib.util").util.MAGIC_NUMBER
magic = magic and binascii.hexlify(magic).decode()
for name, source, codes in {files!r}:
    module = sys.modules["clushible." + name] = types.ModuleType("clushible." + name)
    module.__package__ = "clushible"
    setattr(package, name, module)
    data = zlib.decompress(binascii.a2b_base64(codes.get(magic, source)))
    code = marshal.loads(data) if magic in codes else compile(data, "<clushible %s>" % name, "exec")
    exec(code, module.__dict__)
module.main(p, s, b"" if s else {greeting!r})
"""
# The working directory is taken off the path before anything is imported.
START = "import sys;sys.path[:]=filter(None,sys.path);"
FIRST = START + "import io;s=0;p=io.open(0,'rb',closefd=False).read({size});exec(p)"
PROBE = START + (
    "import binascii,zlib;exec(zlib.decompress(binascii.a2b_base64('{code}')));"
    "{before}print('\\n'+MARK+' '+look())"
)
HELPER = START + (
    "import os,socket;os.write(1,b'{ready[0]}'+b'{ready[1]}\\n');"
    "a,b=sys.stdin.readline().encode().split();s=socket.socket(socket.AF_UNIX);"
    "s.connect(b'\\0'+b'{address}');s.sendall(a);f=s.makefile('rb');"
    "f.read(len(b))==b or sys.exit(1);p=f.read({size});exec(p)"
)


def packed(data: bytes) -> bytes:
    return base64.b64encode(zlib.compress(data))


def source_of(name: str) -> bytes:
    with open(os.path.join(forkserver.__path__[0], f"{name}.py"), "rb") as file:
        return file.read()


@functools.lru_cache(maxsize=None)
def program(compiler: Compiler) -> bytes:
    def make() -> bytes:
        sources = [Source.of(f"<clushible {name}>", source_of(name)) for name in FILES]
        codes = {magic: compiler.compile(sources, magic) for magic in magics}
        files = [
            (
                name,
                packed(source.text),
                {m: base64.b64encode(c[n]) for m, c in codes.items() if c[n]},
            )
            for n, (name, source) in enumerate(zip(FILES, sources))
        ]
        return LOADER.format(files=files, greeting=GREETING).encode()

    magics = [MAGIC, *compiler.others]
    return compiler.cache.get(make, b"program", " ".join(magics).encode())


def first_command(interpreter: str, size: int) -> str:
    """The shell stays, so that the server can read the environment that the login gave."""
    return f"{interpreter} -c {shlex.quote(FIRST.format(size=size))} $$ && true"


@functools.lru_cache(maxsize=64)
def probe_command(python: str, reads_input: bool) -> str:
    before = "sys.stdin.read();" * reads_input
    code = PROBE.format(code=packed(source_of("view")).decode(), before=before)
    return f"{python} -S -c {shlex.quote(code)}"


def helper_command(python: str, address: str, size: int) -> str:
    # In two halves, so that an error which quotes the command does not look like the sign.
    code = HELPER.format(ready=(READY[:9], READY[9:]), address=address, size=size)
    return f"{python} -c {shlex.quote(code)}"
