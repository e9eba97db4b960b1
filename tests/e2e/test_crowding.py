"""On a runner whose cores are all busy, only the sure forks are used."""

import importlib.util
import io

from harness.tree import TOP

ADAPTER = TOP / "src/runner/python/clushible_runner/adapter"
SOURCE = ADAPTER / "accelerators/crowding.py"


def test_an_overload_admits_no_more_than_one_worker_within_a_connection_timeout(monkeypatch):
    spec = importlib.util.spec_from_file_location("crowding", SOURCE)
    module = importlib.util.module_from_spec(spec)
    exec(compile(SOURCE.read_text(), SOURCE, "exec"), module.__dict__)
    crowding = module.Crowding()
    load = b"9 9 9 100000/100001 5"
    monkeypatch.setitem(module.__dict__, "open", lambda *_, **__: io.BytesIO(load))

    crowding.last_change -= 5
    assert crowding.is_crowded()
    crowding.last_change -= 6
    assert not crowding.is_crowded()
    crowding.note_change()
    load = b"9 9 9 1/100001 5"
    assert not crowding.is_crowded()
