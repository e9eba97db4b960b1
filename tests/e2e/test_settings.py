"""The commands and files that help with settings: config, init, help, man pages, completion."""

import subprocess
import tomllib

import pytest
from harness.tree import TOP

RACKS = "[compute:children]\nr1\nr2\n[r1]\nn[1:3]\n[r2]\nn[4:6]\n[gpu]\nn6\n[leaders]\nsvc[1:2]\n"


def test_config_shows_each_origin(project):
    project.config.write_text('[ansible]\nforks = 8\nplaybook = "a.yml"\n')
    own = project.home / ".config/clushible/clushible.toml"
    own.parent.mkdir(parents=True)
    own.write_bytes("[ansible]\r\nforks = 9\r\n".encode("utf-16"))
    shown = project.command("config", "-n", "3").stdout
    lines = {" ".join(line.split()) for line in shown.splitlines()}
    assert lines >= {
        f"forks = 9 # {own}:2",
        f'playbook = "a.yml" # {project.config}:3',
        "nsets = 3 # --nsets",
        "retries = 0 # default",
        f'state_dir = "{project.state}" # $CLUSHIBLE_STATE_DIR',
    }


def test_the_shipped_config_changes_nothing(project):
    shipped = project.command("config", "-c", TOP / "etc/clushible.toml")
    assert (shipped.status, shipped.stdout) == (0, project.command("config").stdout)


def test_init_writes_what_it_finds(project):
    project.inventory(RACKS)
    (project / "ansible.cfg").unlink()
    project.playbook("---\n-   name: Converge\n    hosts: all\n", "playbooks/converge.yml")
    project.write("requirements.yml", "- name: some.role\n")
    assert project.command("init", "--forks", "9").status == 0
    written = (project / "clushible.toml").read_text()
    assert tomllib.loads(written) == {
        "ansible": {
            "playbook": "playbooks/converge.yml",
            "inventory": "inventory.ini",
            "project_dir": str(project.directory),
            "forks": 9,
        },
        "clushible": {"valid_targets": "n[1-6],svc[1-2]", "runners": "svc[1-2]"},
    }
    assert project.command("config", "-c", "clushible.toml").status == 0

    again = project.command("init")
    assert again.status == 1 and "'clushible.toml' exists" in again.stderr
    assert (project / "clushible.toml").read_text() == written


def test_init_does_not_guess_between_playbooks(project):
    for name in ("a.yml", "b.yml"):
        project.playbook("- hosts: all\n", name)
    result = project.command("init")
    assert result.status == 1 and "a.yml, b.yml; choose one with --playbook" in result.stderr


def test_help_fits_one_screen_whatever_the_config(project):
    project.config.write_text("broken")
    lines = project.command("--help").stdout.splitlines()
    assert lines == project.command("help").stdout.splitlines()
    assert 10 < len(lines) <= 24 and max(map(len, lines)) <= 80


def test_man_pages_are_clean():
    pages = sorted(TOP.glob("man/*"))
    done = subprocess.run(["mandoc", "-Tlint", "-Wwarning", *pages], capture_output=True, text=True)
    assert (len(pages), done.stdout, done.returncode) == (3, "", 0)


@pytest.mark.parametrize(
    "line, word, expected",
    [
        ("nodes", "nodes", ["nodeset"]),
        ("--dist", "--dist", ["--distribution"]),
        ("--ssh ", "", ["auto", "libssh2", "openssh"]),
        ("--split=lo", "lo", ["lockstep"]),
        ("-w 'n1,@ra", "n1,@ra", ["n1,@racks:"]),
        ("-x @racks:r", "r", ["r1", "r2"]),
        ("nodeset -f @r1", "@r1", ["@r1"]),
        ("nodeset --r", "--r", ["--rangeset", "--regroup"]),
        ("--playbook s", "s", []),
        ("-w n1 st", "st", []),
        ("show --state unr", "unr", ["unreachable"]),
    ],
)
def test_bash_completion(project, line, word, expected):
    project.write("g/groups.d/a.yaml", "racks:\n  r1: n1\n  r2: n2\n  r$(x): n3\n")
    (project / "ansible.cfg").unlink()
    project.config.write_text(f'[clushible]\ngroups_dir = "{project / "g"}"\n')
    script = """. "$1"; COMP_LINE="clushible $3"; COMP_POINT=${#COMP_LINE}
                _clushible "$2" "$4"; echo "${COMPREPLY[@]}" """
    arguments = [TOP / "etc/completions/clushible.bash", project.binary, line, word]
    shown = subprocess.check_output(
        ["bash", "-c", script, "bash", *arguments],
        env=project.env,
        cwd=project.directory,
        text=True,
    )
    assert shown.split() == expected


def test_zsh_completion(project):
    script = """words=($2 --split=lo) CURRENT=2 PREFIX=--split=lo
                compadd() { print -r -- $@[-1] }; . $1"""
    arguments = [TOP / "etc/completions/_clushible", project.binary]
    shown = subprocess.check_output(["zsh", "-fc", script, "zsh", *arguments], env=project.env)
    assert shown == b"--split=lockstep\n"
