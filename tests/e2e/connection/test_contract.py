"""What connection.hpp promises, held against every kind of connection."""

import random

import pytest
from harness import wait_until

from .relay import LIBRARY_LEAKS, Relay

SSH_KINDS = ["libssh2", "openssh"]


@pytest.fixture(params=["local", "launch", *SSH_KINDS])
def relay(request, project, cluster):
    if request.param == "launch":
        return Relay(project, kind="auto", launch_command=["env", "CLUSHIBLE_TEST_RUNNER={runner}"])
    if request.param in SSH_KINDS:
        cluster.runners(1, settings=["RekeyLimit 2M"])
    return Relay(project, kind=request.param)


over_ssh = pytest.mark.parametrize("relay", SSH_KINDS, indirect=True)


@pytest.mark.parametrize("status", [0, 3])
def test_streams_and_status_arrive_apart(relay, status):
    end = relay(f"echo $CLUSHIBLE_TEST_RUNNER; echo warning >&2; exit {status}")
    assert end.output == (b"local\n" if relay.job["kind"] == "local" else b"svc1\n")
    assert (end.errors, end.opened, end.status, end.reason) == (b"warning\n", True, status, "")
    assert len(end.chosen) == 1


def test_megabytes_flow_on_all_streams_at_once(relay, project):
    data = random.Random(1).randbytes(12 << 20)
    program = project.write("it's $(a) program", "#!/bin/sh\ntee /dev/stderr | cat\n", 0o755)
    end = relay(data, program=program, env=LIBRARY_LEAKS if relay.job["kind"] == "libssh2" else {})
    assert (end.status, end.reason) == (0, "")
    assert end.output == data and end.errors == data


def test_a_command_may_end_without_reading_its_input(relay):
    end = relay(b"echo bye; exit 4\n" + b"#" * (8 << 20), finish=False)
    assert (end.output, end.status) == (b"bye\n", 4)


def test_death_by_a_signal_is_no_exit(relay):
    end = relay("echo last; kill -9 $$")
    assert (end.output, end.opened, end.status) == (b"last\n", True, None)
    assert end.reason


def test_a_missing_program_is_named(relay):
    end = relay("", program="/no/such/program")
    assert end.status != 0
    assert "/no/such/program" in end.reason + end.errors.decode()


def test_a_dropped_connection_ends_the_input_and_frees_the_loop(relay, project):
    seen, release = project / "seen", project / "release"
    script = f"echo up; cat; touch {seen}; until [ -e {release} ]; do sleep 0.1; done\n"
    try:
        end = relay(script, finish=False, drop_on_output=True)
        assert not hasattr(end, "opened")
        wait_until(seen.exists, "end of file on the runner")
    finally:
        release.touch()


@over_ssh
def test_a_power_loss_is_no_exit(relay, cluster):
    process = relay.start("echo up; sleep 300\n", finish=False)
    assert process.stdout.read(3) == b"up\n"
    cluster["svc1"].kill()
    end = relay.finish(process)
    assert (end.opened, end.status) == (True, None)
    assert end.reason.startswith("the connection was lost")


@over_ssh
def test_the_login_shell_neither_adds_output_nor_eats_input(relay, cluster):
    (cluster["svc1"].home / ".bashrc").write_text("printf 'Welcome'; read -t 0.2 answer\n")
    assert relay("echo hello\n").output == b"hello\n"
