"""show, runs, history, compare, status and @last, over journals that the tests write."""

import os

import pytest
from harness.journal import Journal

OLD, NEW = "20260102-030405-000aaa", "20260103-030405-000bbb"


def record(project, states, changes=(), ended=True, **start):
    run = Journal([f"n{i + 1}" for i in range(len(states))], **{"user": "admin", **start})
    run.attempt("svc1", range(len(states)))
    stamp, mount = run.task("Stamp", "site.yml:3"), run.task("Mount", "site.yml:7")
    for host, state in enumerate(states):
        run.result(host, stamp, "changed" if host in changes else "ok", took=1000)
        if state in ("failed", "unreachable"):
            run.result(host, mount, state, "no luck")
        if state:
            run.end(host, state)
    return run.save(project.state, ended)


@pytest.fixture
def past(project):
    project.env.update(TZ="UTC", SUDO_USER="admin", CLUSHIBLE_UNATTENDED="0")
    record(project, ["changed", "failed", "changed", "unreachable"], {0, 2}, id=OLD)
    states = ["changed", "changed", "failed", "failed", "ok"]
    record(project, states, {0, 1}, id=NEW, unix_ms=1767409445000)
    return project


def test_runs_lists_the_newest_first(past):
    record(past, ["ok", None], ended=False, id="20260101-0", user="root", unattended=True)
    assert past.command("runs").stdout.splitlines() == [
        "RUN                     STARTED           BY           PLAYBOOK  TOOK  EXIT  HOSTS",
        f"{NEW}  2026-01-03 03:04  admin        site.yml  5.0s  2     1 ok, 2 changed, 2 failed",
        f"{OLD}  2026-01-02 03:04  admin        site.yml  4.0s  2     "
        "2 changed, 1 failed, 1 unreachable",
        "20260101-0              2026-01-02 03:04  root (cron)  site.yml  2.0s  died  1 ok, 1 lost",
    ]
    assert len(past.command("runs", "--last", "1").stdout.splitlines()) == 2


def test_history_follows_one_host(past):
    assert past.command("history", "n2").stdout.splitlines() == [
        "RUN                     STARTED           BY     PLAYBOOK  TOOK  STATE    CHANGED  CAUSE",
        f"{NEW}  2026-01-03 03:04  admin  site.yml  1.0s  changed  1",
        f"{OLD}  2026-01-02 03:04  admin  site.yml  1.0s  failed   0        Mount",
    ]


def test_compare_tells_what_broke_what_was_mended_and_what_always_changes(past):
    result = past.command("compare")
    assert result.stdout == past.command("compare", "aaa", "bbb").stdout
    assert result.stdout.split("\n\n")[1:] == [
        "Newly failing\nn3: failed [Mount], was changed",
        "Still failing\nn4: failed [Mount], was unreachable",
        "Mended\nn2: changed, was failed",
        "Changed in both runs: not idempotent, or undone in between\nn1: [Stamp] at site.yml:3",
        "Not compared\nn5: only in the second run\n",
    ]


@pytest.mark.parametrize(
    "words, hosts",
    [
        ("--state failed", "n[3-4]"),
        (f"{OLD} --state unfinished", "n[2,4]"),
        ("--state ok,changed --host n[2-9]", "n[2,5]"),
        ("--task stamp", "n[1-2]"),
        ("--state lost", ""),
    ],
)
def test_hosts_print_as_a_bare_node_set(past, words, hosts):
    result = past.command("show", "--nodeset", *words.split())
    assert (result.status, result.stdout, result.stderr) == (0, hosts + "\n", "")


def test_the_default_run_is_this_persons_also_as_a_group(past):
    record(past, ["failed"], id="20260104-0", user="operator")
    record(past, ["failed"], id="20260105-0", unattended=True)
    assert past.command("show", report=True).report["run"] == NEW
    assert past.command("nodeset", "-f", "@last:failed").stdout == "n[3-4]\n"


def test_a_cut_or_damaged_journal_gives_what_it_has(past):
    path = past.state / f"runs/{NEW}.journal"
    whole = path.read_bytes()
    os.truncate(path, len(whole) - 15)
    result = past.command("show", report=True)
    assert result.states["lost"] == "n5" and not result.report["ended"]
    assert "the journal has no end" in result.stdout
    path.write_bytes(whole[:-15] + bytes(15))
    assert "the journal is damaged at byte" in past.command("show").stdout


def test_events_and_fields_of_a_later_version_are_passed_over(project):
    run = Journal(["n1"])
    run.add(99, "a new kind")
    run.add("notice", False, "still read", "a new field")
    assert "note: still read" in project.command("show", run.save(project.state)).stdout


def test_a_newer_format_is_refused_and_left_alone(past):
    newer = past.state / "runs/20270101-0.journal"
    newer.write_text("clushible journal 2\n")
    shown, listed = past.command("show"), past.command("runs")
    assert shown.status == 1 and "use a newer clushible" in shown.stderr
    assert listed.status == 0 and "use a newer clushible" in listed.stderr and NEW in listed.stdout
    assert newer.read_text() == "clushible journal 2\n"


@pytest.mark.parametrize(
    "words, message",
    [
        ("show zzz", "there is no run 'zzz'"),
        ("show 2026", "'2026' fits 2 runs"),
        ("show ./ansible.cfg", "is not a journal"),
        ("show --state broken", "unknown state 'broken'"),
        ("show --host n77", "'n77' is not among the targets"),
        ("show --task nothing", "has 'nothing' in its name"),
        ("history", "name a host"),
        ("history n77", "has the host 'n77'"),
        ("compare aaa", "no run of 'site.yml' comes before"),
    ],
)
def test_a_bad_question_gets_its_reason(past, words, message):
    result = past.command(*words.split())
    assert (result.status, result.stdout) == (1, "")
    assert message in result.stderr


def test_an_empty_state_directory_is_no_fault_and_is_not_created(project):
    assert project.command("status").stdout == "no run is in progress\n"
    assert project.command("runs").status == 0
    assert "there is no run by" in project.command("show").stderr
    assert not project.state.exists()
