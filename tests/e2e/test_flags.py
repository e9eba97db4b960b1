"""The flags of the original, those that pass to Ansible, and the ways to look without running."""

import os

import pytest
from harness.scripted import Step, nodes, one_step, play, script


def test_flags_reach_ansible(project, cluster):
    claims = [
        "ansible_check_mode and ansible_diff_mode",
        "ansible_run_tags | sort == ['a', 'b'] and ansible_skip_tags | list == ['c']",
        "list == [1, 2] and word == 'two words' and second_inventory",
    ]
    checks = {"assert": {"that": claims}, "tags": ["a"]}
    script(project, 4, play(checks, {"fail": None}, {"fail": None, "tags": ["b", "c"]}))
    (project / "site.yml").rename(project / "other.yml")
    project.write("more.yml", "all: {vars: {second_inventory: true}}")
    result = project.run(
        *("-w", "node[1-2]", "-w", "node[3-4]", "--runners", cluster.runners(2)),
        *("--project-dir", project.directory, "--playbook", "other.yml"),
        *("-i", "inventory.ini", "-i", "more.yml", "--check", "--diff"),
        *("--tags", "a,b", "--skip-tags", "c", "-e", '{"list": [1, 2]}'),
        *("--", "-e", "word='two words'", "--limit", "all:!node2"),
        cwd=project.home,
    )
    assert (result.status, result.states) == (0, {"ok": "node[1,3-4]"})


def test_a_config_file_of_the_original_works_and_flags_beat_it(project, cluster):
    script(project, 4, play({"debug": None, "tags": ["wanted"]}, {"fail": None, "tags": ["other"]}))
    project.config.write_text(
        f"""
        [core]
        transport = "nfs"
        debug = "false"
        [logging]
        level = "INFO"
        file = "/absent/clushible.log"
        [ansible]
        forks = "2"
        project_dir = "{project.directory}"
        playbook = "site.yml"
        inventory = "inventory.ini"
        vault_passwd_file = "None"
        tags = "other"
        [clushible]
        targets = "node[1-4]"
        runners = "{cluster.runners(1)}"
        valid_targets = "node[1-3]"
        disable_target_validation = true
        nsets = "2"
        """
    )
    result = project.command("--tags", "wanted", report=True, cwd=project.home)
    assert (result.status, result.states) == (0, {"ok": "node[1-4]"})
    assert result.batch_sizes == [2, 2]


@pytest.mark.parametrize("flag", ["--vault-password-file", "--ansible-vault-passwd-file"])
def test_a_vault_password_file_on_the_runners(project, cluster, flag):
    script(project, 2, play({"assert": {"that": "answer == 42"}}))
    key = project.vault("open sesame")
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(1), flag, key.name)
    assert (result.status, result.states) == (0, {"ok": "node[1-2]"})


@pytest.mark.parametrize(
    "flags, batches",
    [
        ("-n 3 --distribution scatter", ["node[1-4]", "node[5-7]", "node[8-10]"]),
        ("-f 4 --distribution pack", ["node[1-4]", "node[5-8]", "node[9-10]"]),
        ("-n 50", nodes(1, 10)),
        ("--split none", ["node[1-10]"]),
    ],
)
def test_partition_only_shows_the_batches(project, flags, batches):
    work = one_step(project, 10)
    result = project.run("-w", "node[1-10]", "--partition-only", *flags.split())
    assert (result.status, work.began) == (0, {})
    assert [word for word in result.stdout.split() if word.startswith("node")] == batches


def test_dry_run_shows_the_command_of_each_batch(project, cluster):
    work = one_step(project, 4)
    flags = ["--runners", cluster.runners(2), "-n", 2, "--tags", "x", "-e", "pin=hunter2"]
    result = project.run("-w", "node[1-4]", "--dry-run", *flags)
    assert (result.status, work.began) == (0, {})
    commands = [line for line in result.stdout.splitlines() if "ansible-playbook" in line]
    assert len(commands) == 2
    assert all("site.yml" in line and "--tags" in line for line in commands)
    assert project.command("show").status == 1


@pytest.mark.parametrize(
    "flags, most",
    [
        ("--forks 2", 4),
        ("--fscale 1", 2 * len(os.sched_getaffinity(0))),
        ("--max-hosts 3", 3),
    ],
)
@pytest.mark.parametrize("plays", [1, 2], ids=["independent", "coordinated"])
def test_limits_on_the_hosts_in_flight_hold(project, cluster, flags, most, plays):
    count = "mkdir -p in/{0}; sleep 0.4; ls in | wc -l >> counts; rmdir in/{0}"
    task = {"raw": f"cd {project.directory}; " + count.format("{{ inventory_hostname }}")}
    script(project, 8, *[play({"debug": None})] * (plays - 1), play(task))
    result = project.run("-w", "node[1-8]", "--runners", cluster.runners(2), *flags.split())
    assert (result.status, result.states) == (0, {"changed": "node[1-8]"})
    assert max(map(int, (project / "counts").read_text().split())) <= most


def hazardous(project, count):
    elect = Step(project, "elect", run_once=True)
    script(project, count, play(elect))
    return elect


@pytest.mark.parametrize(
    "split, times, batches",
    [("exact", 1, 2), ("lockstep", 1, 2), ("independent", 2, 2), ("none", 1, 1)],
)
def test_split_modes(project, cluster, split, times, batches):
    elect = hazardous(project, 4)
    flags = ["--runners", cluster.runners(2), "-n", 2, "--split", split]
    result = project.run("-w", "node[1-4]", *flags)
    assert (result.status, len(elect.began), len(result.batch_sizes)) == (0, times, batches)
    warned = "run_once" in result.stderr and "site.yml:4" in result.stderr
    assert warned == (split == "independent")


def test_lint_names_hazards_and_the_mode(project):
    elect = hazardous(project, 4)
    result = project.command("lint", "--playbook", "site.yml")
    assert elect.began == {}
    for text in ("site.yml:4", "run_once", "coordinated"):
        assert text in result.stdout
    script(project, 4, play({"debug": None}))
    result = project.command("lint", "--playbook", "site.yml")
    assert (result.status, result.stdout) == (0, "mode: uncoordinated (no host observes another)\n")
    result = project.command("lint", "--playbook", "site.yml", "--split", "independent")
    assert result.stdout == "mode: independent (each batch is a run of its own)\n"


def with_an_unknown_strategy(project, count):
    project.write(
        "strategy_plugins/homegrown.py",
        """
        from ansible.plugins.strategy.linear import StrategyModule as Linear

        class StrategyModule(Linear):
            pass
        """,
    )
    elect = Step(project, "elect", run_once=True)
    script(project, count, play(elect, strategy="homegrown"))
    return elect


def test_what_cannot_be_coordinated_runs_whole_with_a_notice(project, cluster):
    elect = with_an_unknown_strategy(project, 4)
    result = project.run("-w", "node[1-4]", "--runners", cluster.runners(2))
    assert (result.status, list(elect.began), result.batch_sizes) == (0, ["node1"], [4])
    assert "site.yml:1" in result.stderr and "--split" in result.stderr


def test_a_large_fleet_is_not_run_whole_unasked(project):
    elect = with_an_unknown_strategy(project, 501)
    result = project.run("-w", "node[1-501]")
    assert (result.status, elect.began) == (1, {})
    assert "--split" in result.stderr


def test_a_skipped_localhost_play_gets_a_notice(project):
    script(project, 2, play({"fail": None}, hosts="localhost"), play({"debug": None}))
    result = project.run("-w", "node[1-2]")
    assert result.status == 0 and "localhost" in result.stderr


def test_flush_cache_clears_the_facts_of_the_targets_only(project, cluster, ansible):
    keep = {"set_fact": {"old": "yes", "cacheable": True}, "tags": "keep"}
    look = {"assert": {"that": "old is defined"}, "tags": "look"}
    script(project, 3, play(keep, look))
    with open(project / "ansible.cfg", "a") as config:
        config.write("fact_caching = jsonfile\nfact_caching_connection = facts\n")
    project.reference("--tags", "keep")
    flags = ["--runners", cluster.runners(2), "--tags", "look", "--", "--flush-cache"]
    assert project.run("-w", "node[1-2]", *flags).states == {"failed": "node[1-2]"}
    assert project.reference("--tags", "look")["node3"]["failed"] == 0
