"""A split run gives the recap, side effects and order of one real `ansible-playbook --limit`.

The system's Ansible runs every written case in the exact mode, and any other a share of them.

CLUSHIBLE_TEST_FULL=1       every case, in every mode, on every Ansible
CLUSHIBLE_TEST_SEEDS=N      how many generated playbooks that includes (30)
CLUSHIBLE_TEST_CACHE=DIR    keeps the reference runs for next time

    CLUSHIBLE_TEST_FULL=1 python3 -m pytest tests/e2e/differential -k run_once_fails-exact
"""

import os
import pathlib

import pytest
from harness.tree import ANSIBLES, name_of

from .case import written_cases
from .generate import generated_case, watching_case
from .outcome import Outcome, differences
from .reference import reference, release_of

MODES = {
    "exact": [],
    "unaccelerated": ["--no-accelerate"],
    "lockstep": ["--split", "lockstep"],
    "mitogen": ["--mitogen"],
    "ssh": [],  # the hosts are a real sshd, with fork servers
}


def selection(ansible):
    written = written_cases()
    if os.environ.get("CLUSHIBLE_TEST_FULL"):
        seeds = range(int(os.environ.get("CLUSHIBLE_TEST_SEEDS", 30)))
        cases = [*written, *map(generated_case, seeds), *map(watching_case, seeds)]
        return [(case, mode) for mode in MODES for case in cases]
    exact = [(case, "exact") for case in written if ansible == ANSIBLES[0] or case.setting("quick")]
    exact += [(case, "ssh") for case in written if case.name.startswith("modules_")]
    exact += [(watching_case(seed), "exact") for seed in range(3 if ansible == ANSIBLES[0] else 1)]
    others = enumerate(mode for mode in MODES if mode != "exact")
    return exact + [(generated_case(seed), mode) for seed, mode in others]


def is_comparable(case, mode, ansible):
    """Not where the reference itself is out of order, or Mitogen differs: docs/differences.md."""
    since = case.setting(f"{mode} since") or case.setting("since", "0")
    if release_of(ansible) < tuple(map(int, since.split("."))):
        return False
    if mode == "mitogen" and not os.environ.get("CLUSHIBLE_TEST_FULL"):
        return ansible == ANSIBLES[0]
    return not (mode == "mitogen" and case.setting("mitogen"))


COMPARISONS = [
    pytest.param(ansible, case, mode, id=f"{name_of(ansible)}-{case.name}-{mode}")
    for ansible in ANSIBLES
    for case, mode in selection(ansible)
    if is_comparable(case, mode, ansible)
]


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


def reach_by_ssh(project, cluster):
    cluster.nodes()
    inventory, local = project / "inventory.ini", "ansible_connection=local"
    ssh = f"ansible_connection=ssh\nansible_remote_tmp={cluster.directory / 'remote'}"
    assert local in inventory.read_text()
    inventory.write_text(inventory.read_text().replace(local, ssh))


@pytest.mark.parametrize("ansible, case, mode", COMPARISONS, indirect=["ansible"])
def test_same(case, mode, ansible, project, cluster, cache, tmp_path):
    expected = reference(case, ansible, project.env, tmp_path / "reference", cache)

    case.lay_out(project.directory)
    if mode == "ssh":
        reach_by_ssh(project, cluster)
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
