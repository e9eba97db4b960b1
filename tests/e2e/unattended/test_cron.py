"""What a run from cron needs: silence, windows, a delay and records."""

import json
import re
import signal
import socket
from datetime import datetime, timedelta, timezone

import pytest


@pytest.fixture
def syslog(project, cluster):
    """Returns the messages since the last call."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as daemon:
        project.env["CLUSHIBLE_SYSLOG_SOCKET"] = str(cluster.directory / "syslog")
        daemon.bind(project.env["CLUSHIBLE_SYSLOG_SOCKET"])

        def receive():
            try:
                return [daemon.recv(65536).decode(), *receive()]
            except BlockingIOError:
                return []

        yield receive


def window(project, opens_in_hours):
    opens = datetime.now(timezone.utc) + timedelta(hours=opens_in_hours)
    hours = f"{opens:%H:%M}-{opens + timedelta(hours=2):%H:%M}"
    project.config.write_text(f'[[window]]\nhours = "{hours}"\ntime_zone = "UTC"\n')
    return f"{opens:%a %F %H:%M} UTC"


def test_a_good_run_is_silent_and_leaves_its_records(project, marks, syslog, tmp_path):
    window(project, -1)
    records = ["--log-file", tmp_path / "log", "--logging-level", "INFO"]
    records += ["--hook", f"cat > {tmp_path}/hooked-$CLUSHIBLE_EXIT"]
    result = project.run("-w", "node[1-2]", "--quiet", "-e", "key=hunter2", *records)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")

    (audit,) = syslog()
    assert re.match(r"<14>.{15} clushible\[\d+\]: exit=0 run=" + result.report["run"], audit)
    assert " changed=2 " in audit and " targets=node[1-2] " in audit
    log = (tmp_path / "log").read_text()
    assert f"INFO exit=0 run={result.report['run']}" in log
    assert "hunter2" not in audit + log
    assert json.loads((tmp_path / "hooked-0").read_text()) == result.report


def test_a_bad_run_reports_and_its_records_cannot_change_the_status(project, marks, syslog):
    records = ["--log-file", "/no/such/log", "--hook", "echo broken pager >&2; exit 7"]
    result = project.run("-w", "node[1-2]", "--quiet", "-e", "broken=node2", *records)
    assert result.status == 2 and "node2" in result.stdout
    assert "warning: cannot write the log file '/no/such/log'" in result.stderr
    assert "warning: the hook exited with 7: broken pager" in result.stderr
    (audit,) = syslog()
    assert audit.startswith("<12>") and " failed=1 " in audit


def test_outside_the_windows_only_checks_run(project, marks, syslog):
    opening = window(project, 3)
    refused = project.run("-w", "node1")
    assert refused.status == 1
    assert f"until {opening}" in refused.stderr and "--outside-window" in refused.stderr
    (audit,) = syslog()
    assert "exit=1" in audit and 'error="no maintenance window' in audit

    skipped = project.run("-w", "node1", "--outside-window", "skip", "--quiet")
    assert (skipped.status, skipped.stdout, skipped.stderr) == (0, "", "")
    assert project.run("-w", "node1", "--check").status == 0
    assert marks.touched() == {}
    assert project.run("-w", "node1", "--outside-window", "run").states == {"changed": "node1"}


def test_the_random_delay_comes_before_any_lock(project, marks):
    delayed = project.start("-w", "node1", "--random-delay", "900h")
    delayed.wait_until(lambda: "starting in" in delayed.stderr, "the delay")
    assert project.run("-w", "node1", "--random-delay", "0.2").status == 0
    delayed.signal(signal.SIGTERM)
    assert delayed.wait().status in (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert marks.touched() == {"node1": ["local"]}
