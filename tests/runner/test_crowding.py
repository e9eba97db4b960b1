"""On a runner whose cores are all busy, only the sure forks are used."""

import io

from clushible_runner.executor import crowding as module


def test_an_overload_admits_no_more_than_one_worker_within_a_connection_timeout(monkeypatch):
    crowding = module.Crowding()
    crowding.is_confined = False
    load = b"9 9 9 100000/100001 5"
    monkeypatch.setitem(module.__dict__, "open", lambda *_, **__: io.BytesIO(load))

    crowding.last_change -= 5
    assert crowding.is_crowded()
    crowding.last_change -= 6
    assert not crowding.is_crowded()
    crowding.note_change()
    crowding.last_look -= 1
    load = b"9 9 9 1/100001 5"
    assert not crowding.is_crowded()
