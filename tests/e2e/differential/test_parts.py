"""After a run on all, a run on a random part gives its hosts what one plain run on all does.

A part that is refused by hand is run unattended, and must then take in the hosts that it needs.
CI runs a sample. CLUSHIBLE_TEST_FULL=1 runs every case; see test_differential.py for more.
"""

import os
import random

import pytest
from harness.tree import ANSIBLES, name_of

from .case import written_cases
from .generate import generated_case
from .outcome import Outcome, part_differences
from .reference import reference
from .test_differential import cache, is_comparable  # noqa: F401


def selection(ansible):
    cases = [case for case in written_cases() if "," in case.targets]
    if os.environ.get("CLUSHIBLE_TEST_FULL"):
        return [
            *cases,
            *map(generated_case, range(int(os.environ.get("CLUSHIBLE_TEST_SEEDS", 30)))),
        ]
    return [case for case in cases if case.setting("part") and ansible == ANSIBLES[0]]


PARTS = [
    pytest.param(ansible, case, id=f"{name_of(ansible)}-{case.name}")
    for ansible in ANSIBLES
    for case in selection(ansible)
    if is_comparable(case, "exact", ansible) and "independent" not in case.words("ours")
]


@pytest.mark.parametrize("ansible, case", PARTS, indirect=["ansible"])
def test_part(case, ansible, project, cluster, cache, tmp_path, record_property):  # noqa: F811
    expected = reference(case, ansible, project.env, tmp_path / "reference", cache)
    case.lay_out(project.directory)
    words = ["--runners", cluster.runners(2), *case.words("ours"), *case.words("args")]
    whole = project.run("-w", case.targets, *words)
    case.lay_out(project.directory)

    hosts, chance = case.targets.split(","), random.Random(case.name)
    part = ",".join(chance.sample(hosts, chance.randint(1, len(hosts) // 2)))
    words += ["-w", part, "--within", case.targets]
    result = project.run(*words)
    record_property("refused", not result.report)
    if not result.report:
        assert result.status == 1 and "This would work:" in result.stderr
        assert (project / "notes.jsonl").read_text() == ""
        result = project.run(*words, env={"CLUSHIBLE_UNATTENDED": "1"})

    found = Outcome.collect(project.directory, result.status, result.report)
    assert set(part.split(",")) <= set(found.hosts)
    if faults := part_differences(expected, found, bool(whole.report["owed_handlers"])):
        print(f"{case.playbook}\n$ ansible-playbook\n{expected.output}")
        pytest.fail("\n\n".join(faults), pytrace=False)
