"""The fork server as one program, and the short commands that read and start it on a node."""

from __future__ import annotations

import base64
import functools
import importlib.util
import marshal
import os
import shlex
import zlib

from .. import forkserver

# In the order of import.
FILES = (
    "channel processes view freshness child lock payloads waits modules trial resident apt_answer "
    "dnf_answer shortcuts helpers server"
).split()
GREETING = b"\nclushible fork server\n"
READY = "clushible-helper-is-ready"

# Each file comes as source, and as bytecode for a Python that can run the runner's.
LOADER = """
import binascii, marshal, sys, types, zlib
sys.modules["clushible"] = package = types.ModuleType("clushible")
package.__path__ = []
is_alike = sys.version_info[0] > 2 and __import__("importlib.util").util.MAGIC_NUMBER == {magic!r}
for name, source, code in {files!r}:
    module = sys.modules["clushible." + name] = types.ModuleType("clushible." + name)
    module.__package__ = "clushible"
    setattr(package, name, module)
    data = zlib.decompress(binascii.a2b_base64(code if is_alike else source))
    code = marshal.loads(data) if is_alike else compile(data, "<clushible %s>" % name, "exec")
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
def program() -> bytes:
    files = []
    for name in FILES:
        source = source_of(name)
        code = compile(source, f"<clushible {name}>", "exec", dont_inherit=True)
        files.append((name, packed(source), packed(marshal.dumps(code))))
    return LOADER.format(files=files, magic=importlib.util.MAGIC_NUMBER, greeting=GREETING).encode()


def first_command(interpreter: str) -> str:
    """The shell stays, so that the server can read the environment that the login gave."""
    return f"{interpreter} -c {shlex.quote(FIRST.format(size=len(program())))} $$ && true"


@functools.lru_cache(maxsize=64)
def probe_command(python: str, reads_input: bool) -> str:
    before = "sys.stdin.read();" * reads_input
    code = PROBE.format(code=packed(source_of("view")).decode(), before=before)
    return f"{python} -S -c {shlex.quote(code)}"


def helper_command(python: str, address: str) -> str:
    # In two halves, so that an error which quotes the command does not look like the sign.
    code = HELPER.format(ready=(READY[:9], READY[9:]), address=address, size=len(program()))
    return f"{python} -c {shlex.quote(code)}"
