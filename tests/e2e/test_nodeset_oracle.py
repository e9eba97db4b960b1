"""`clushible nodeset` against Debian's ClusterShell, on seeded input and on the package's files."""

import itertools
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from ClusterShell.NodeSet import NodeSet, NodeSetParseError

SHIPPED = Path("/etc/clustershell")
SEEDS = range(int(os.environ.get("CLUSHIBLE_TEST_SEEDS", 3)))  # more, for a wider search


@pytest.fixture
def ours(project):
    def run(*args, input=""):
        return subprocess.run(
            [project.binary, "nodeset", *args],
            env=project.env,
            input=input,
            capture_output=True,
            text=True,
        )

    return run


def random_range(dice):
    first = dice.choice([0, 1, 2, 5, 8, 9, 10, 97])
    last = first + dice.randrange(8)
    width = dice.choice([1, 1, 1, 2, 3])
    form = dice.choice(["{0}", "{0}-{1}", "{0}-{1}", "{0}-{1}/{2}"])
    return form.format(f"{first:0{width}}", f"{last:0{width}}", dice.randint(1, 3))


def random_term(dice, stems):
    term = ""
    for stem in stems:
        ranges = ",".join(random_range(dice) for _ in range(dice.randint(1, 3)))
        forms = [f"[{ranges}]"] * 7 + [f"1[{random_range(dice)}]", "2[0-3,07]", f"[{ranges}]0", "3"]
        term += stem + dice.choice(forms)
    return term + dice.choice(["", "", "", "-ib"])


def random_pattern(dice):
    stems = dice.choice(["n", "n", "rn", "xcs"])
    pattern = random_term(dice, stems)
    for _ in range(dice.randrange(4)):
        pattern += dice.choice(",,!&^") + random_term(dice, stems)
    return pattern


@pytest.mark.parametrize("seed", SEEDS)
def test_patterns_name_the_same_hosts(ours, seed):
    dice = random.Random(seed)
    compared = 0
    for _ in range(80):
        pattern = random_pattern(dice)
        result = ours("-e", pattern)
        try:
            expected = set(NodeSet(pattern))
        except NodeSetParseError:
            continue
        assert result.returncode == 0, (pattern, result.stderr)
        assert set(result.stdout.split()) == expected, pattern
        compared += 1
    assert compared > 30


@pytest.mark.parametrize("seed", SEEDS)
def test_names_fold_and_expand_alike(ours, seed):
    dice = random.Random(seed)
    for _ in range(40):
        stems = dice.choice(["n", "rn", "xcs", "xcsb"])
        numbers = ["0", "1", "2", "3", "8", "9", "10", "11", "99", "100", "01", "02", "09", "010"]
        axes = [dice.sample(numbers, dice.randint(1, 12 // len(stems))) for _ in stems]
        share = dice.choice([0.3, 0.7, 0.95, 1])
        names = [
            "".join(itertools.chain(*zip(stems, point)))
            for point in itertools.product(*axes)
            if dice.random() < share
        ] + ["login"]
        expected, text = NodeSet.fromlist(names), "\n".join(names)
        assert ours("-f", input=text).stdout == f"{expected}\n"
        assert ours("-e", input=text).stdout.split() == list(expected)
        expected.fold_axis = [-1]
        assert ours("-f", "--last-axis", input=text).stdout == f"{expected}\n"


SINFO = """#!/bin/sh
case "$*" in
  *"-p debug") echo 'n[01-04]' ;;
  *"-t idle") printf 'n[01-02]\\nn07\\n' ;;
  *"-t drained" | *"-p "*) ;;
  *"-t "*) exit 1 ;;
  *%R) echo debug ;;
  *%T) echo 'idle*' ;;
  *) echo 'n[01-08]' ;;
esac
"""


@pytest.fixture
def shipped(project):
    """The package's files with its examples turned on. Only sinfo is a stand-in."""
    directory = Path(project.env["CLUSTERSHELL_CFGDIR"])
    shutil.copytree(SHIPPED, directory)
    for name in ("groups.conf.d/slurm.conf", "groups.conf.d/genders.conf", "groups.d/cluster.yaml"):
        (directory / f"{name}.example").rename(directory / name)
    genders = project.write("genders", "n[1-3] compute,ALL\nn3 gpu\nn9 os=rhel9\n")
    project.write("bin/nodeattr", f'#!/bin/sh\nexec /usr/bin/nodeattr -f {genders} "$@"\n', 0o755)
    project.write("bin/sinfo", SINFO, 0o755)
    project.env["PATH"] = f"{project / 'bin'}:{project.env['PATH']}"


@pytest.mark.parametrize(
    "args",
    [
        "@compute!@gpu @oss",
        "-a -x example1*",
        "@roles:* @cpu:hsw",
        "@racks:rack[1-2],@racks:rack5",
        "@racks:*&example?",
        "@@racks",
        "-s cpu @ivy^@*",
        "@genders:compute!@genders:gpu @genders:os=rhel9",
        "@sp:debug!@slurmstate:idle",
        "@st:* -x @st:drained",
        "n[1-9] -x n2 -i n[1-5] -X n[5-6]",
    ],
)
def test_shipped_group_files_work_unchanged(project, shipped, ours, args):
    expected = subprocess.run(
        ["nodeset", "-f", *args.split()], env=project.env, capture_output=True, text=True
    )
    assert expected.stdout.strip(), expected.stderr
    assert ours("-f", *args.split()).stdout == expected.stdout


@pytest.mark.parametrize("group", ["@gpus", "@racks:rack9", "@genders:gpus", "@sp:debg", "@st:x"])
def test_a_misspelled_group_is_an_error(shipped, ours, group):
    result = ours("-f", "n1", "-x", group)
    assert (result.returncode, result.stdout) == (1, "")
    assert group.split(":")[-1].lstrip("@") in result.stderr
