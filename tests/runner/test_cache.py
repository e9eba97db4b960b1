"""The cache is used only where nobody else can write, and a run does without it."""

import os
import shutil

import pytest
from clushible_runner import cache


def launch(tmp_path, name, source="one"):
    (tmp_path / name / "lib").mkdir(parents=True)
    (tmp_path / name / "lib/a.py").write_text(source)
    (tmp_path / "logs").mkdir(0o700, exist_ok=True)
    cache.attach(str(tmp_path / name), str(tmp_path / "logs"), {"a.py": source})
    return cache.Cache(str(tmp_path / name))


@pytest.mark.parametrize(
    "mode, source, is_kept", [(0o700, "one", True), (0o700, "two", False), (0o777, "one", False)]
)
def test_a_later_run_of_the_same_code_finds_what_was_kept(tmp_path, mode, source, is_kept):
    launch(tmp_path, "first").keep(b"old", b"key")
    (tmp_path / "logs").chmod(mode)
    assert launch(tmp_path, "second", source).get(lambda: b"new", b"key") == (
        b"old" if is_kept else b"new"
    )


def test_it_may_be_removed_during_a_run(tmp_path):
    kept = launch(tmp_path, "first")
    shutil.rmtree(tmp_path / "logs")
    assert kept.get(lambda: b"made", b"key") == b"made"


def test_an_old_one_is_removed(tmp_path):
    old = tmp_path / "logs/cache-old"
    old.mkdir(parents=True)
    os.utime(old, (0, 0))
    launch(tmp_path, "first")
    assert not old.exists()
