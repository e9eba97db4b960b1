"""Slips and questions of everyday use, and what clushible says to them."""

import re
import subprocess

import pytest
from harness.scripted import play, script


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("-w node1 -a site.yml", "but -w names hosts too"),
        ("-a --hostfile list site.yml", "but --hostfile names hosts too"),
        ("lint -aw node1 site.yml", "but -w names hosts too"),
        ("-w node1 -m shell -a uptime", "give the module's arguments with --args"),
        ("-w node1 --args uptime --playbook site.yml", "but 'site.yml' was given too"),
        ("-w node1 -c local site.yml", "give --connection local"),
        ("-w node1 -c absent.toml site.yml", "absent.toml': No such file"),
        ("-w node1 --state failed site.yml", "only after the command retry or show or hosts"),
        ("--host node1 site.yml", "only after the command show or hosts"),
        ("--hostfile latin site.yml", "latin:2: this is not UTF-8 text; save it as UTF-8"),
    ],
)
def test_a_slip_is_refused_with_its_cure(project, line, complaint):
    script(project, 2, play({"debug": None}))
    (project / "latin").write_bytes("node1\n# café\n".encode("latin-1"))
    result = project.command(*line.split())
    assert (result.status, result.stdout) == (1, "")
    assert complaint in result.stderr


def test_init_and_doctor_say_what_is_left_to_do(project):
    script(project, 1, play({"debug": None}))
    advice = "for the cron line or the timer, set targets under [clushible]"
    assert advice in project.command("init").stderr
    assert "./clushible.toml is not read; give -c" in project.command("doctor").stdout
    checked = project.command("-c", "clushible.toml", "doctor").stdout
    assert advice in checked and "is not read" not in checked

    config = project / "clushible.toml"
    config.write_text(config.read_text().replace("[clushible]", '[clushible]\ntargets = "node1"'))
    assert advice not in project.command("-c", config, "doctor").stdout


def test_compare_blames_no_task_for_an_edit(project):
    def compared(word):
        script(project, 1, play({"debug": {"msg": word}, "changed_when": True, "name": "Say"}))
        assert project.run("-w", "node1").status == 0
        return project.command("compare").stdout

    compared("old")
    edited, same = compared("new"), compared("new")
    assert "The project changed" in edited and "node1: [Say]" in edited
    assert "idempotent" not in edited
    assert "not idempotent" in same and "The project changed" not in same


def test_help_says_what_each_command_is_for(project):
    short = project.command("--help").stdout.partition("Commands:")[2]
    names = re.findall(r"(?m)^  (\S+)", project.command("--help-all").stdout.split("Commands:")[1])
    assert "doctor" in names
    for name in names:
        assert re.search(rf"  {name} +[A-Z]\w+,? \w+", short), name


def test_with_diff_an_odd_answer_is_shown_against_the_common_one(project):
    project.inventory("node[1:2] word=same\nnode3 word=odd\n")
    ask = ["-w", "node[1-3]", "-m", "shell", "--args", "seq 20; echo {{ word }}; seq 21 40"]
    shown = project.command(*ask, "--diff").stdout
    odd = shown[shown.index("node3: ") :].partition("\n\n")[0]
    assert [line.strip() for line in odd.splitlines()] == [
        "node3: differs from node[1-2] (unlike 2 others)",
        *("@@ -18,7 +18,7 @@", "18", "19", "20", "-same", "+odd", "21", "22", "23"),
    ]
    assert "edited during the run" not in shown
    assert shown.count("    40\n") == 1
    assert "    odd\n    21\n" in project.command("show", "--host", "node3").stdout
    assert project.command(*ask).stdout.count("    40\n") == 2
    assert "The project changed" not in project.command("compare").stdout


@pytest.mark.parametrize(
    "args",
    [
        *("-c -O result-%s", "-c -O %5s", "-c -O %.1f", "-c -O %03d", "-c -O %s%% --split 2"),
        *("-q -f", "-qe", "--quiet -c", "-q -f n7"),
    ],
)
def test_nodeset_prints_what_clustershell_prints(project, args):
    words = ["nodeset", *args.split(), "n[1-3]"]
    expected = subprocess.run(words, env=project.env, capture_output=True, text=True, check=True)
    result = project.command(*words)
    assert (result.status, result.stdout) == (0, expected.stdout)


@pytest.mark.parametrize(
    "flags, unknown",
    [
        ("-t tpyo", ["tpyo"]),
        ("-t web,tpyo --skip-tags reboot,rebot", ["rebot", "tpyo"]),
        ("-t outer,inner,elsewhere,untagged", []),
    ],
)
def test_a_tag_that_no_task_has_gets_a_notice(project, flags, unknown):
    project.write("more.yml", "- {debug: {}, tags: inner}")
    ours = play(
        {"block": [{"debug": None, "tags": ["reboot"]}], "tags": "web"},
        {"include_tasks": "more.yml", "tags": "outer"},
    )
    script(project, 2, ours, play({"debug": None}, hosts="node2", tags=["elsewhere"]))
    result = project.run("-w", "node1", *flags.split())
    assert result.status == 0
    assert re.findall(r"no task has the tag '(\w+)'", result.stdout) == unknown
