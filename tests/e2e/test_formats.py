"""Each report format, from journals: golden files, validators and text that tries to be more.

UPDATE_GOLDEN=1 rewrites tests/golden/.
"""

import json
import os
import shutil
import subprocess

import jsonschema
import junitparser
import pytest
from harness.journal import Journal
from harness.tree import TOP, report_schema

TESTS = TOP / "tests"
RUN = "20260102-030405-000abc"
HOSTILE = "a\x1b[2J\r\0\udcff\u202e\uffff\"\\'</script><img src=x>]]>&{0}\nn9: ok"


@pytest.fixture
def sample(project):
    """A project whose one run is the journal of format 1."""
    (project.state / "runs").mkdir(parents=True)
    shutil.copy(TESTS / "fixtures/format-1.journal", project.state / f"runs/{RUN}.journal")
    project.env["TZ"] = "UTC"
    return project


@pytest.fixture
def hostile(project):
    """A project whose one run has HOSTILE wherever text can be."""
    texts = ("user", "cluster", "controller", "summary", "playbook", "commit", "split")
    run = Journal([HOSTILE, "n2"], **dict.fromkeys(texts, HOSTILE))
    run.add("notice", True, HOSTILE)
    run.attempt(HOSTILE, [0, 1])
    run.add("runner_lost", HOSTILE, HOSTILE)
    task = run.task(HOSTILE, HOSTILE)
    items = [(HOSTILE, "failed", HOSTILE)]
    run.result(0, task, "failed", HOSTILE + "x" * 300_000, HOSTILE, [HOSTILE], items, took=2000)
    run.add("handler_notified", 0, run.task(HOSTILE, handler=True))
    run.add("stats_set", '{"a":' + "[" * 100_000 + "]" * 100_000 + "}")
    run.end(0, "failed")
    run.end(1, "lost", HOSTILE)
    run.save(project.state)
    return project


@pytest.fixture(scope="session")
def promtool(binary):
    """Debian has it only in the server's package, which is unpacked so that no server starts."""
    cache = binary.parent / "prometheus"
    cache.mkdir(exist_ok=True)
    unpacked = cache / "usr/bin/promtool"
    if not shutil.which("promtool") and not unpacked.exists() and shutil.which("apt-get"):
        subprocess.run(["apt-get", "download", "-qq", "prometheus"], cwd=cache)
        for package in cache.glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", package, cache], check=True)
    return shutil.which("promtool") or shutil.which(unpacked) or pytest.skip("no promtool")


def written(project, name):
    assert project.command("show", RUN, "--report", name).status == 0
    return (project / name).read_text()


def check_golden(name, text):
    path = TESTS / "golden" / name
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(text)
    assert text == path.read_text()


@pytest.mark.parametrize(
    "name, flags",
    [
        ("report.txt", []),
        ("colour.txt", ["--color", "always", "--task", "motd"]),
        ("headers.txt", ["--no-coll-header", "--state", "changed"]),
        ("uncollated.txt", ["--no-collate", "--task", "motd"]),
        ("host.txt", ["--host", "n5"]),
    ],
)
def test_golden_text(sample, name, flags):
    check_golden(name, sample.command("show", RUN, *flags).stdout)


@pytest.mark.parametrize("name", ["report.json", "report.xml", "report.prom"])
def test_golden_file(sample, name):
    check_golden(name, written(sample, name))


def test_no_format_shows_the_values_of_extra_vars(sample):
    assert b"hunter2" in (TESTS / "fixtures/format-1.journal").read_bytes()
    for name in ("r.json", "r.xml", "r.prom", "r.html"):
        assert "hunter2" not in written(sample, name)


@pytest.mark.parametrize("run", ["sample", "hostile"])
def test_json_follows_its_schema(request, run):
    text = written(request.getfixturevalue(run), "r.json")
    assert text.isascii()
    schema = report_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    jsonschema.validate(json.loads(text), schema)
    # Reports of earlier releases lack `edited`.
    assert [key for key in json.loads(text) if key != "edited"] == schema["required"]


@pytest.mark.parametrize("run, counts", [("sample", (12, 1, 6, 1)), ("hostile", (2, 1, 1, 0))])
def test_a_junit_parser_counts_what_the_file_claims(request, run, counts):
    text = written(request.getfixturevalue(run), "r.xml")
    (suite,) = junitparser.JUnitXml.fromstring(text.encode())
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == counts
    suite.update_statistics()
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == counts


def test_promtool_accepts_the_metrics(hostile, promtool):
    for text in (written(hostile, "r.prom"), (TESTS / "golden/report.prom").read_text()):
        done = subprocess.run(
            [promtool, "check", "metrics"], input=text.encode(), stderr=subprocess.PIPE
        )
        assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("command", ["show", "status", "compare", "runs", "history"])
def test_text_from_nodes_neither_steers_a_terminal_nor_starts_a_line(hostile, command):
    operands = {"runs": [], "history": ["n2"], "compare": [RUN, RUN]}.get(command, [RUN])
    result = hostile.command(command, *operands)
    assert "a\\x1b[2J" in result.stdout
    assert not set(result.stdout) & set("\x1b\r\0\ufffd\u202e")
    assert "\nn9: ok" not in result.stdout
    assert len(result.stdout) < 100_000


def test_many_distinct_results_are_cut_short_until_asked_for(project):
    run = Journal([f"n{i}" for i in range(1, 61)])
    task = run.task("serial number")
    for host in range(60):
        run.result(host, task, "ok", f"S{host}")
    run.save(project.state)
    assert "n[51-60]: ok [serial number] in other ways" in project.command("show", RUN).stdout
    assert "n60: ok [serial number]: S59" in project.command("show", RUN, "--task", "ser").stdout


@pytest.mark.parametrize(
    "name, message",
    [
        ("r.txt", "end it in .json, .xml, .html or .prom"),
        ("missing/r.json", "No such file or directory"),
        ("ansible.cfg/r.json", "Not a directory"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused(sample, name, message):
    result = sample.command("show", RUN, "--report", name)
    assert (result.status, result.stdout) == (1, "")
    assert message in result.stderr
