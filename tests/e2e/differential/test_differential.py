"""A split run gives the recap, side effects and order of one real `ansible-playbook --limit`.

CLUSHIBLE_TEST_FULL=1       every case instead of the quick share, in every mode
CLUSHIBLE_TEST_SEEDS=N      how many generated playbooks that includes (30)
CLUSHIBLE_TEST_CACHE=DIR    keeps the reference runs for next time

    CLUSHIBLE_TEST_FULL=1 python3 -m pytest tests/e2e/differential -k run_once_fails-exact
"""

import os
import pathlib

import pytest
from harness.tree import MITOGEN

from .case import written_cases
from .generate import generated_case
from .outcome import Outcome, differences
from .reference import reference, release_of

MODES = {
    "exact": [],
    "unaccelerated": ["--no-accelerate"],
    "lockstep": ["--split", "lockstep"],
    "mitogen": ["--mitogen"],
}


def selection():
    written = written_cases()
    if os.environ.get("CLUSHIBLE_TEST_FULL"):
        seeds = range(int(os.environ.get("CLUSHIBLE_TEST_SEEDS", 30)))
        return [(case, mode) for mode in MODES for case in [*written, *map(generated_case, seeds)]]
    quick = [(case, "exact") for case in written if case.setting("quick")]
    others = enumerate(mode for mode in MODES if mode != "exact")
    return quick + [(generated_case(seed), mode) for seed, mode in others]


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    path = pathlib.Path(os.environ.get("CLUSHIBLE_TEST_CACHE") or tmp_path_factory.mktemp("cache"))
    path.mkdir(parents=True, exist_ok=True)
    return path


def split_faults(case, expected, report):
    """Being exact is easy for one batch, so the run must also have used both runners."""
    if report["split"] == "whole":
        return [] if case.setting("whole") else ["the run was not split"]
    if report["split"] == "independent":  # a runner that is slow to start may get no host
        return [] if len(report["attempts"]) > 1 else ["there was one batch"]
    runners = {report["hosts"].get(host, {}).get("runner") for host in expected.hosts}
    if len(expected.hosts) == len(case.targets.split(",")) and len(runners - {None, ""}) < 2:
        return [f"all hosts ran on {runners}"]
    return []


@pytest.mark.parametrize(
    "case, mode", [pytest.param(*pair, id=f"{pair[0].name}-{pair[1]}") for pair in selection()]
)
def test_same(case, mode, ansible, project, cluster, cache, tmp_path):
    since = case.setting(f"{mode} since") or case.setting("since", "0")
    if release_of(ansible) < tuple(map(int, since.split("."))):
        pytest.skip("this Ansible lets hosts run ahead of others' handlers; see docs/split.md")
    if mode == "mitogen" and not (MITOGEN.exists() and ansible.startswith("/usr/bin/")):
        pytest.skip("this Ansible has no Mitogen")
    if mode == "mitogen" and case.setting("mitogen"):
        pytest.skip(f"Mitogen differs: {case.setting('mitogen')}")
    expected = reference(case, ansible, project.env, tmp_path / "reference", cache)

    case.lay_out(project.directory)
    (project / f"slow.{case.slow_host}").touch()
    words = [*MODES[mode], *case.words("ours"), *case.words("args")]
    result = project.run("-w", case.targets, "--runners", cluster.runners(2), *words)
    if not result.report:
        pytest.fail(f"no report, exit status {result.status}:\n{result.stderr}", pytrace=False)

    found = Outcome.collect(project.directory, result.status, result.report)
    faults = differences(case, expected, found, lockstep=mode == "lockstep")
    faults += split_faults(case, expected, result.report)
    if faults:
        print(f"{case.playbook}\n$ ansible-playbook\n{expected.output}")
        pytest.fail("\n\n".join(faults), pytrace=False)
