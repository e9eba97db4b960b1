"""The values of -e and of the environment, and vault values that a task has taken apart."""

import grp
import json
import os
import stat

from harness.journal import Journal
from harness.scripted import Step, play, script
from test_secrets import processes_showing
from test_whole_results import encrypted, mode, renamed  # noqa: F401


def readable_by_others(project):
    files = [path for path in project.state.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() for path in files if path.stat().st_mode & stat.S_IRGRP)


def test_a_vault_value_is_hidden_when_split_filled_in_or_a_key(project, mode):  # noqa: F811
    project.inventory(1)
    project.write("key", "sesame")
    secrets = """
        phrase: hush-one of "hush two" hush-three
        url: "https://u:hush-url@{{ inventory_hostname }}/{{ 'hush-quoted' | trim }}"
        tokens: {hush-key: {user: ann}}
    """
    encrypted(project, "group_vars/all.yml", secrets)
    tasks = [
        {"command": "ls --color={{ item }} {{ phrase }}", "loop": ["never"], "register": "listed"},
        {"fail": {"msg": "it was {{ listed.results[0].cmd }}"}},
        {"command": "ls {{ url }}"},
        {"fail": {"msg": "user {{ item.key }}"}, "loop": "{{ tokens | dict2items }}"},
        {"debug": {"msg": "{{ tokens }}"}},
    ]
    project.playbook(json.dumps([play(*tasks, ignore_errors=True)]))
    result = project.run("-w", "node1", "--vault-password-file", "key", "--keep-results", "all")
    shown = project.command("show", "--full").stdout
    assert result.hosts["node1"]["ignored"] == 4 and "user <hidden>" in shown
    assert "cannot access '<hidden>'" in shown and "--color=never" in shown
    journal = next(project.state.glob("runs/*.journal")).read_text(errors="replace")
    for text in (shown, result.stdout, json.dumps(result.report), journal):
        assert "hush" not in text and '"of"' not in text and "- of" not in text


def test_extra_variables_show_in_no_process_and_no_shared_file(
    project, cluster, mode  # noqa: F811
):
    group = grp.getgrgid(os.getegid()).gr_name
    project.config.write_text(f'[history]\ngroup = "{group}"\n')
    work = Step(project, "work").hold("node1").fail("node1")
    facts = [
        "token | reverse == 'é a-hsuh'",
        "b[0] | reverse == 'b-hsuh'",
        "c == 'node1'",
        "d == 2",
    ]
    script(project, 1, play({"assert": {"that": facts}}, work))
    project.write("more.yml", "d: 1")
    given = ["token='hush-a é' c={{ inventory_hostname }}", "@more.yml", "{b: [hush-b], d: 2}"]
    flags = ["--runners", cluster.runners(1), *(f"--extra-vars={text}" for text in given)]
    run = project.start("-w", "node1", *flags)
    run.wait_until(lambda: work.began, "the host")
    assert processes_showing("hush", cluster["svc1"].processes()) == []
    files = [path for path in cluster["svc1"].tmp.rglob("*") if not path.is_symlink()]
    stored = b"".join(path.read_bytes() for path in files if path.is_file())
    assert b"hush-a" not in stored and b"hush-b" not in stored
    (work.directory / "node1.held").unlink()
    assert run.wait().states == {"failed": "node1"}
    assert b"more.yml" in readable_by_others(project) and b"hush" not in readable_by_others(project)

    work.release()
    assert project.command("retry", report=True).states == {"changed": "node1"}
    assert "work" in project.run("--list-tasks", *flags).stdout


def test_retry_is_refused_without_the_withheld_values(project):
    script(project, 1, play({"fail": None}))
    project.run("-w", "node1", "-e", "token=hush")
    next(project.state.glob("runs/*.secrets")).unlink()
    refused = project.command("retry")
    assert refused.status == 1 and "cannot read the variables of run" in refused.stderr


def test_a_journal_that_holds_the_values_itself_is_retried_with_them(project):
    script(project, 1, play({"assert": {"that": "token == 'kept'"}}))
    replay = [
        f"--project-dir={project.directory}",
        "--playbook=site.yml",
        "--extra-vars=token=kept",
    ]
    journal = Journal(["node1"], replay=replay, directory=str(project.directory))
    journal.end(0, "failed")
    assert project.command("retry", journal.save(project.state), report=True).status == 0


def test_nothing_that_others_read_depends_on_a_password(project):
    project.config.write_text(f'[history]\ngroup = "{grp.getgrgid(os.getegid()).gr_name}"\n')
    script(project, 1, play({"debug": None}))
    flags = ["-w", "node1", "--stale", "1d", "--events", project.home / "events"]
    project.run(*flags, "-e", "a=1", env={"ANSIBLE_BECOME_PASS": "one"})
    start = json.loads((project.home / "events").read_text().splitlines()[0])
    assert start["id"] and not {"replay", "options", "environment", "whole"} & set(start)
    assert b"ANSIBLE_BECOME_PASS=" not in readable_by_others(project)

    project.run(*flags, "-e", "a=1", env={"ANSIBLE_BECOME_PASS": "two"})
    assert len(list(project.state.glob("runs/*.journal"))) == 1
    project.run(*flags, "-e", "a=2")
    assert len(list(project.state.glob("runs/*.journal"))) == 2
