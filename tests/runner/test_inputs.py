"""A template is taken for the same only where all that it reads is."""

import pytest
from clushible_runner.accelerators.inputs import Inputs, Unknown

VARIABLES = {
    "a": "{{ b.x }}",
    "b": {"x": 1, "y": 2},
    "c": ["{{ d }}"],
    "d": "text",
    "loop": "{{ loop }}",
}


def marks(text, foreign=(), **changed):
    inputs = Inputs({**VARIABLES, **changed}, foreign)
    inputs.add(text)
    return inputs.marks


@pytest.mark.parametrize(
    "text, changed, is_same",
    [
        ("{{ a }}", {"d": "other", "b": {"x": 1, "y": 3}}, True),
        ("{{ a }}", {"b": {"x": 2}}, False),
        ("{{ a }}", {"b": {"x": True}}, False),
        ("{{ b.items() | list }}", {"b": {"x": 1, "y": 3}}, False),
        ("{{ b.get('y') }}", {"b": {"x": 1, "y": 3}}, False),
        ("{{ b[d] | default(0) }}", {"d": "x"}, False),
        ("{{ c | map('upper') | join }}", {"d": "other"}, False),
        ("{{ e is defined }}", {"e": None}, False),
        ("{{ b.z.w is defined }}", {"b": {"z": {}}}, False),
        ("{% if d %}x{% else %}{{ e }}{% endif %}", {"e": 1}, False),
    ],
)
def test_what_a_template_depends_on(text, changed, is_same):
    assert (marks(text) == marks(text, **changed)) == is_same


@pytest.mark.parametrize(
    "text",
    [
        "{{ 9 | random }}",
        "{{ lookup('env', 'A') }}",
        "{{ now() }}",
        "{{ d is exists }}",
        "{{ loop }}",
    ]
    + [
        "{{ c | map('shuffle') }}",
        "{{ c | select(d) }}",
        "{{ c.append(1) }}",
        "{{ d | x.y.upper }}",
    ]
    + ["{{ d | trim }}", "{{ '{{ d }}' }}", "{% set x = 1 %}", "{{ d", "{{ hostvars.n.x }}"],
)
def test_any_other_is_evaluated_each_time(text):
    with pytest.raises(Unknown):
        marks(text, {"trim"}, hostvars=object())
