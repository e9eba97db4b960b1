"""The nodeset command at scale, at its limits, and on an inventory."""

import random
import resource

RACKS = "[compute:children]\nr1\nr2\n[r1]\nn[1:3]\n[r2]\nn[4:6]\n[gpu]\nn6\n[leaders]\nsvc[1:2]\n"


def test_a_million_hosts(project):
    assert project.command("nodeset", "-c", "r[1-1000]n[1-1000]").stdout == "1000000\n"


def test_unrelated_numbers_survive_a_fold(project):
    dice = random.Random(1)
    names = {"a{}b{}c{}d{}e{}".format(*dice.choices(range(9999), k=5)) for _ in range(10_000)}
    folded = project.command("nodeset", "-f", input="\n".join(names)).stdout
    assert set(project.command("nodeset", "-e", input=folded).stdout.split()) == names


def test_what_is_beyond_the_limits_takes_no_memory(project):
    def narrow():
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    sanitized = b"__asan_init" in project.binary.read_bytes()
    levels = [f"  g{n}: &g{n} [{f'*g{n - 1},' * 9}]" for n in range(1, 20)]
    project.write("groups/groups.d/bomb.yaml", "\n".join(["s:", "  g0: &g0 n1", *levels]))
    for pattern in ("n[1-99999]c[1-99999]", "@g19"):
        args = ("nodeset", "-c", pattern, "--groups-dir", "groups")
        result = project.command(*args, preexec_fn=None if sanitized else narrow)
        assert result.status == 1 and "the limit of" in result.stderr


def test_inventory_groups_need_no_runner(project):
    project.inventory(RACKS)
    result = project.command("nodeset", "-ve", "-S", r"\n", "@compute!@gpu!@inventory:r1")
    assert result.stdout == "n4\nn5\n"
    assert "@compute is @inventory:compute" in result.stderr


def test_where_nodeset_differs_from_clustershell(project):
    def printed(line, input=""):
        return project.command("nodeset", *line.split(), input=input).stdout

    assert printed("-f -x n2 n[1-3]") == "n[1,3]\n"
    assert printed("-f n[1-3] -i -", input="") == "\n"
    assert printed("-f -I -1 n[1-3]") == "n3\n"
    assert printed("-f --split 2 --axis 2 r[1-4]n[1-2]") == (
        "r1n[1-2],r2n[1-2]\nr3n[1-2],r4n[1-2]\n"
    )


def test_pick_takes_that_many_at_random(project):
    picks = {project.command("nodeset", "-e", "--pick", 5, "n[100-999]").stdout for _ in range(2)}
    assert len(picks) == 2
    for names in map(str.split, picks):
        assert len(set(names) & {f"n{number}" for number in range(100, 1000)}) == 5


def test_bad_flags_of_nodeset_are_named(project):
    for line, words in {
        "-f -e n1": "needs one of",
        "-f --split 2 --contiguous n1": "not both",
        "-f --autostep few n1": "--autostep: expected a count",
        "-f -I first n1": "--slice: expected numbers",
        "-e -O %s%s n1": "-O: expected text with one %s",
        "-e -O %d n1": "-O: expected text with one %s",
        "-e -O %999999999s n1": "-O: expected text with one %s",
        "-R -f n1": "expected numbers",
        "-f - -x -": "only once",
        "-l --groupsconf missing.conf": "missing.conf",
    }.items():
        result = project.command("nodeset", *line.split(), input="")
        assert (result.status, result.stdout) == (1, "") and words in result.stderr, line
