"""Hosts' facts share their equal texts, and are otherwise unchanged."""

import json

from clushible_runner.accelerators import shared_text
from clushible_runner.accelerators.shared_text import SharedText


class Unsafe(str):
    pass


class Tagged(str):
    pass


FACTS = '{"kernel": "6.1.0", "mounts": [{"path": "/var", "size": 1.5, "uuid": null}]}'


def test_equal_keys_and_values_of_two_hosts_are_one_object():
    texts = SharedText([str])
    first, second = (texts.share(json.loads(FACTS)) for _ in range(2))

    assert first == second == json.loads(FACTS)
    assert first["mounts"][0]["path"] is second["mounts"][0]["path"]
    assert [*map(id, first)] == [*map(id, second)]
    assert first["mounts"] is not second["mounts"]


def test_unsafe_text_is_never_replaced_by_a_template_or_the_other_way_round():
    texts = SharedText([str, Unsafe])
    given = ["{{ x }}", Unsafe("{{ x }}"), Tagged("{{ x }}"), "{{ x }}", Tagged("{{ x }}")]
    shared = texts.share(given)

    assert [*map(type, shared)] == [*map(type, given)]
    assert shared[-1] is given[-1]


def test_a_full_table_grows_no_more_and_still_shares(monkeypatch):
    monkeypatch.setattr(shared_text, "MOST_TEXTS", 2)
    texts = SharedText([str])
    first, second = (texts.share(json.loads('["aa", "bb", "cc"]')) for _ in range(2))

    assert first == second
    assert [one is other for one, other in zip(first, second)] == [True, True, False]


def test_a_long_text_is_not_kept():
    texts = SharedText([str])
    long = "x" * 257

    assert texts.share([long, "short"]) == [long, "short"]
    assert list(texts.known[str]) == ["short"]
