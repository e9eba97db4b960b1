"""`clushible nodeset` against Debian's ClusterShell, on seeded input and on the package's files."""

import contextlib
import io
import itertools
import os
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from ClusterShell.CLI.Nodeset import main as their_main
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


@pytest.fixture
def theirs(monkeypatch):
    """The output of ClusterShell's `nodeset`, run in this process since it is slow to start."""

    def run(*args, input=""):
        monkeypatch.setattr("sys.argv", ["nodeset", *args])
        monkeypatch.setattr("sys.stdin", io.StringIO(input + "\n"))  # or it loses a character
        with contextlib.redirect_stdout(io.StringIO()) as output, pytest.raises(SystemExit) as end:
            their_main()
        assert end.value.code == 0, args
        return output.getvalue()

    return run


def random_numbers(dice):
    return ",".join(random_range(dice) for _ in range(dice.randint(1, 5)))


def random_flags(dice, is_range_set):
    action = dice.choice(["-f", "-f", "-f", "-e", "-c"])
    steps = [f"--autostep={step}" for step in (1, 2, 3, 3, 4, "auto", "20%", "60%")]
    parts = ["--contiguous", f"--split={dice.randint(1, 7)}"]
    formats = {"-f": ["%s-ib", "x-%s"], "-e": ["%s:22", "%8s%%"], "-c": ["%d hosts", "%04d"]}
    extras = [
        [f"--slice={dice.randrange(4)}-{dice.randint(4, 20)}/{dice.randint(1, 3)},30"],
        ["-O", dice.choice(formats[action])],
        [dice.choice(parts)],
    ]
    extras = [extra for extra in extras if dice.random() < 0.3]
    flags = [action, *itertools.chain(*extras)]
    if action == "-e" and dice.random() < 0.5:
        flags += ["-S", dice.choice([",", r"\n", r"\t-", ""])]
    # ClusterShell mishandles --autostep and --axis with some of the extras.
    if action == "-f" and not any(flag.startswith(("--slice", "--contiguous")) for flag in flags):
        flags += dice.choice([[], [dice.choice(steps)], [dice.choice(steps)]])
    if action == "-f" and not is_range_set and not extras and dice.random() < 0.6:
        flags.append(f"--axis={dice.choice(['1', '2', '1,3', '2-3', '-1', '-2', '5'])}")
    return flags


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_range_set", [False, True])
def test_command_lines_print_alike(ours, theirs, seed, is_range_set):
    dice = random.Random(seed)

    def operand():
        numbers = random_numbers(dice)
        return numbers if is_range_set else f"{dice.choice('nnnm')}[{numbers}]"

    for _ in range(60):
        args = [*random_flags(dice, is_range_set), *["-R"] * is_range_set, operand()]
        for _ in range(dice.randrange(4)):
            args += [*dice.choice([[], [], ["-x"], ["-X"], ["--intersection"]]), operand()]
        text = f"{operand()} {operand()} # a comment\n{operand()}\n"
        args += dice.choice([[], [], ["-"], ["-x", "-"], ["-i", "-"], ["-X", "-"]])
        assert ours(*args, input=text).stdout == theirs(*args, input=text), (args, text)


@pytest.mark.parametrize("seed", SEEDS)
def test_names_with_several_numbers_print_alike(ours, theirs, seed):
    dice = random.Random(seed)
    for _ in range(40):
        stems = dice.choice(["rn", "xcs"])
        axes = [dice.sample(range(12), dice.randint(1, 12 // len(stems))) for _ in stems]
        share = dice.choice([0.6, 0.9, 1])
        points = [point for point in itertools.product(*axes) if dice.random() < share]
        names = ["".join(f"{stem}{n}" for stem, n in zip(stems, point)) for point in points]
        args, text = random_flags(dice, False), "\n".join([*names, "login", "n1", "n2"])
        assert ours(*args, input=text).stdout == theirs(*args, input=text), (args, text)


@pytest.mark.parametrize(
    "args",
    [
        "-f n[1-4] -x n2 n2",
        "-f -X n[5-8] -x n5 -i n[2-9]",
        "-f n[1-4] -x '' '' n7",
        "-f 'n[1-4]\nn7!n1'",
        "-c n1 -i ''",
        "-f --split 3 n1 -x n1",
        "-f --pick 9 n[1-4]",
        "-R -f 3,-4--2,0-1,-10",
        "-R -e --slice 0-2 3,-4--2,0-1,-10",
        "-f -O @%s rack[1-3]",
        r"-e -S '\x2c\054\0\\n\t' n[1-2]",
    ],
)
def test_corners_print_alike(ours, theirs, args):
    args = shlex.split(args)
    assert ours(*args, input="n[1-6]").stdout == theirs(*args, input="n[1-6]")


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


GROUPS_CONF = """
[Main]
default: roles
autodir: $CFGDIR

[racks]
map: case $GROUP in r1) echo n[1-2];; r2) echo n[3-4];; r3) echo n[5-6];; r4) echo n7;; esac
list: echo r1 r2 'r[3-4]'

[asked]
map: case $GROUP in odd) echo n[1-7/2];; even) echo n[2-6/2];; esac
reverse: case $NODE in *[1357]) echo odd;; *) echo even;; esac
"""


def test_groups_are_listed_and_regrouped_alike(project, ours):
    conf = project.write("site/other.conf", GROUPS_CONF)
    roles = "roles: {all: 'n[1-7]', io: 'n[1-2]', gpu10: n3, gpu9: 'n[3-5]', none: ''}"
    project.write("site/roles.yaml", roles)
    for args in (
        *("--groupsources", "--list-sources -q -s racks", "-f @@racks", "-c @@racks"),
        *("-l", "-lll", "-ll -s racks", "-l -G -s racks", "-L", "-LLL", "-L -s racks"),
        *("-l n1", "-lll n[2-3]", "-ll -a -x n[1-4]", "-LL n3", "-l -s asked n1", "-l n99"),
        *("-r n[1-7]", "-r n[1-5,9]", "-r n9", "-r -s racks n[1-5]", "-r -G -s racks -a"),
        *("-r -s asked n[1-7]!n2", "-r --split 2 -s racks n[1-7]", "-r -O <%s> n[1-2]"),
    ):
        args = ["--groupsconf", str(conf), *args.split()]
        expected = subprocess.run(["nodeset", *args], env=project.env, capture_output=True)
        result = ours(*args)
        assert (result.returncode, expected.returncode) == (0, 0), (args, result.stderr)
        assert result.stdout == expected.stdout.decode(), args


@pytest.mark.parametrize("group", ["@gpus", "@racks:rack9", "@genders:gpus", "@sp:debg", "@st:x"])
def test_a_misspelled_group_is_an_error(shipped, ours, group):
    result = ours("-f", "n1", "-x", group)
    assert (result.returncode, result.stdout) == (1, "")
    assert group.split(":")[-1].lstrip("@") in result.stderr
