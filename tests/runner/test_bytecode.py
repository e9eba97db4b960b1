"""A node gets bytecode only if a Python on the runner has its magic number."""

import importlib.util
import io
import marshal
import sys
import zipfile
import zlib

import pytest
from clushible_runner.forkserver.payloads import Importer
from clushible_runner.targets import bytecode
from clushible_runner.targets.bytecode import Compiler
from clushible_runner.targets.payload import Files, Payload

THEIRS = importlib.util.MAGIC_NUMBER.hex()
SOURCES = {"lib/good.py": b"answer = 42", "lib/bad.py": b"print 42", "lib/data.json": b"{}"}
NO_CODE = [b""] * len(SOURCES)


@pytest.fixture(params=["the same Python", "the system's Python"])
def compiles(request, monkeypatch):
    if request.param == "the system's Python":
        monkeypatch.setattr(bytecode, "MAGIC", "newer")
        monkeypatch.setattr(bytecode, "SYSTEM_PYTHONS", ("/no/python", sys.executable))


def sent(directory, magic):
    (directory / "cache").mkdir(parents=True, exist_ok=True)
    files = Files(Compiler("/no/packages", str(directory)))
    digests = [files.add(path, text) for path, text in SOURCES.items()]
    return [data and zlib.decompress(data) for data in files.pack(digests, magic)]


def test_what_compiles_is_sent_as_bytecode(compiles, tmp_path):
    good, *rest = sent(tmp_path, THEIRS)
    code, names = marshal.loads(good), {}
    exec(code, names)

    assert (names["answer"], code.co_filename) == (42, "/ansible_payload.zip/lib/good.py")
    assert rest == [b"", b""]


@pytest.mark.parametrize("magic", ["", "None", "330d0d0a", "../../etc"])
def test_any_other_python_compiles_for_itself(compiles, tmp_path, magic):
    assert sent(tmp_path, magic) == NO_CODE


def test_a_second_batch_compiles_nothing_again(monkeypatch, tmp_path):
    monkeypatch.setattr(bytecode, "MAGIC", "newer")
    monkeypatch.setattr(bytecode, "SYSTEM_PYTHONS", (sys.executable,))
    first = sent(tmp_path, THEIRS)
    monkeypatch.setattr(bytecode.compile_script, "__file__", "/no/script")

    assert sent(tmp_path, THEIRS) == first != NO_CODE
    assert sent(tmp_path / "another run", THEIRS) == NO_CODE


def test_a_node_gets_each_file_once_and_makes_a_whole_zip_of_each_payload(tmp_path):
    files, node, sizes = Files(Compiler("/no/packages", str(tmp_path))), Importer(), []
    for sources in (SOURCES, {**SOURCES, "é/__init__.py": b""}):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as made:
            for path, text in sources.items():
                made.writestr(path, text)
        payload = Payload(archive.getvalue(), "module", files)
        header, body = payload.message(node.known, THEIRS)
        sizes.append(len(header["new"]))
        node.add(header, body)
        assert {file.path: file.source() for file in node.choose(payload.digest)} == sources
        with zipfile.ZipFile(node.root) as real:
            assert {path: real.read(path) for path in real.namelist()} == sources
    assert sizes == [3, 1]
