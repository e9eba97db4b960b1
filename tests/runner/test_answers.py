"""The comparison with the real module, and what the answers make of the files on a node."""

import json
import types

import pytest
from clushible_runner.forkserver import apt_answer, dnf_answer, trial
from clushible_runner.forkserver.resident import is_calm
from clushible_runner.targets import shortcuts
from clushible_runner.targets.session import Reply

REQUEST = {"op": "module", "name": "m", "shortcut": "resident", "is_for_copy": False}


def reply(result, **more):
    body = json.dumps(result).encode()
    return Reply({"op": "done", "size": len(body), **more}, body)


def verdict(monkeypatch, tmp_path, ours, real, looks=(1, 1) * 4):
    """`real` and `looks` are what the node gives, one time after the other."""
    monkeypatch.setattr(shortcuts, "COMPARING", str(tmp_path / "log"))
    real, looks, first = iter(real), iter(looks), reply(ours, shortcut="answer")

    def ask(header, _=b""):
        if header["op"] == "command":
            return reply(next(looks))
        return first if header["shortcut"] else reply(next(real))

    session = types.SimpleNamespace(ask=ask)
    result = json.loads(shortcuts.compare(session, REQUEST, b"", first, "digest").body)
    assert ("different" in (tmp_path / "log").read_text()) == ("failed" in result)
    return result.get("msg", "")


@pytest.mark.parametrize(
    "real, where",
    [
        ([{"a": 1, "b": [2]}], ""),
        ([{"a": 1, "b": [3]}] * 4, "/b/0"),
        ([{"a": True, "b": [2]}] * 4, "/a"),
        ([{"a": 1, "b": [2], "c": None}] * 4, "/c"),
        ([{"b": [2], "a": 1}] * 4, "['']"),
        ([{"a": 5, "b": [2]}, {"a": 6, "b": [2]}], ""),
        ([{"a": 1, "b": [2], "changed": True}], "what it does"),
    ],
)
def test_any_steady_difference_fails(monkeypatch, tmp_path, real, where):
    said = verdict(monkeypatch, tmp_path, {"a": 1, "b": [2]}, real)
    assert where in said and bool(said) == bool(where)


def test_a_silent_change_by_the_real_module_fails(monkeypatch, tmp_path):
    assert "what it does" in verdict(monkeypatch, tmp_path, {"a": 1}, [{"a": 1}], looks=(1, 2))


@pytest.mark.parametrize(
    "output, calm",
    [
        (b'\n{"changed": false, "warnings": []}\n', True),
        (b'{"changed": true}', False),
        (b'{"failed": true}', False),
        (b'{"deprecations": [{}]}', False),
        (b"Hello\n{}", False),
        (b"[]", False),
    ],
)
def test_only_a_result_with_nothing_to_say_is_calm(output, calm):
    assert is_calm(0, output) == calm


def test_of_failures_only_a_missing_file_is_calm():
    assert is_calm(1, b'{"failed": true, "msg": "file (/a) is absent, cannot continue"}')
    assert not is_calm(1, b'{"failed": true, "msg": "file (/a) is directory, cannot continue"}')
    assert not is_calm(1, b"{}")


def test_a_package_is_found_by_its_whole_name_for_each_architecture():
    text = b"\nPackage: ab\nX: 1\n\nPackage: a\nX: 2\nText: t\n X: 9\n\nPackage: a\nX: 3\n"
    assert [record[b"X"] for record in apt_answer.records(text, "a")] == [b"2", b"3"]


def test_every_lifetime_of_metadata_counts():
    settings = b"metadata_expire=6h\n[a]\nmetadata_expire = 90\n[b]\nmetadata_expire=never\n"
    assert dnf_answer.lifetimes(settings) == [48 * 3600, 6 * 3600, 90]


@pytest.mark.parametrize("name, hidden", [("kernel-core", True), ("zsh", True), ("bash", False)])
def test_a_name_that_a_pattern_may_hide_is_left_to_dnf(name, hidden):
    assert dnf_answer.may_be_excluded(name, b"exclude=kernel*,\n  zsh-5.8\nbest=1\n") == hidden


def test_the_state_of_files_is_known_once_they_have_settled(monkeypatch, tmp_path):
    (tmp_path / "a").write_text("1")
    monkeypatch.setattr(trial, "SETTLED_SECONDS", 3600)
    assert trial.state_of(trial.paths_below(str(tmp_path))) is None
    monkeypatch.setattr(trial, "SETTLED_SECONDS", -3600)
    before = trial.state_of(trial.paths_below(str(tmp_path)))
    assert before == trial.state_of(trial.paths_below(str(tmp_path)))
    (tmp_path / "a").write_text("22")
    assert trial.state_of(trial.paths_below(str(tmp_path))) not in (None, before)
