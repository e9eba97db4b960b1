"""SSH as sites have it: which client is chosen, and what happens when the login goes badly."""

import contextlib
import getpass
import socket
import subprocess

import pytest
from harness import wait_until
from harness.cluster import make_key

from .relay import LIBRARY_LEAKS, Relay

both_clients = pytest.mark.parametrize("kind", ["libssh2", "openssh"])


@pytest.fixture
def relay(project):
    return Relay(project, kind="auto")


@pytest.fixture
def key(cluster):
    """Makes a key, and the only one that the servers accept."""

    def make(kind="ed25519", passphrase=""):
        path = cluster.directory / "other"
        cluster.authorized_keys.write_text(make_key(path, kind, passphrase) + "\n")
        return path

    return make


@contextlib.contextmanager
def agent_with(cluster, *keys):
    path = cluster.directory / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.DEVNULL) as agent:
        try:
            env = {"SSH_AUTH_SOCK": str(path)}
            add = ["/usr/bin/ssh-add", "-q", *keys]
            wait_until(lambda: subprocess.run(add, env=env).returncode == 0, "the agent")
            cluster.configure("svc*", "IdentityAgent SSH_AUTH_SOCK")
            yield env
        finally:
            agent.terminate()


def assert_reached(end, how):
    assert (end.reason, end.output) == ("", b"hello\n")
    assert end.chosen[-1].startswith(how)


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_libssh2_logs_in_with_a_key_file(relay, cluster, key, kind):
    cluster.runners(1)
    end = relay(identity_file=key(kind), env=LIBRARY_LEAKS if kind == "ecdsa" else {})
    assert_reached(end, "libssh2, because nothing here needs")


@pytest.mark.parametrize("kind, how", [("ed25519", "lib"), ("ecdsa", "lib"), ("rsa", "the ssh")])
def test_the_agent_logs_in(relay, cluster, key, kind, how):
    cluster.runners(1)
    path = key(kind)
    with agent_with(cluster, cluster.key, path) as env:
        path.unlink()
        assert_reached(relay(env=env), how)
        cluster.configure("svc1", "IdentitiesOnly yes")
        assert "Permission denied" in relay(env=env).reason
        assert_reached(relay(env=env, identity_file=f"{path}.pub"), how)


def test_an_rsa_key_goes_through_ssh(relay, cluster, key):
    cluster.runners(1)
    cluster.key.unlink()
    path = key("rsa")
    assert_reached(relay(identity_file=path), f"the ssh program, because '{path}' is an RSA key")
    refused = relay(identity_file=path, kind="libssh2")
    assert refused.reason.endswith("is an RSA key; use --ssh auto")


def test_a_certificate_goes_through_ssh(relay, cluster):
    authority = cluster.directory / "ca"
    make_key(authority)
    sign = ["ssh-keygen", "-q", "-s", authority, "-I", "me", "-n", getpass.getuser()]
    subprocess.run([*sign, f"{cluster.key}.pub"], check=True)
    cluster.authorized_keys.write_text("")
    cluster.runners(1, settings=[f"TrustedUserCAKeys {authority}.pub"])
    assert_reached(relay(), f"the ssh program, because '{cluster.key}' has a certificate")


def test_a_jump_host_goes_through_ssh(relay, cluster):
    cluster.runners(2)
    cluster.configure("svc1", "ProxyJump svc2")
    assert_reached(relay(), "the ssh program, because ProxyJump is set")
    assert "Accepted publickey" in cluster["svc2"].log.read_text()
    assert not relay(kind="libssh2").opened
    cluster["svc2"].kill()
    assert "Connection refused" in relay().reason


def test_the_agent_is_forwarded_by_ssh(relay, cluster):
    cluster.runners(1)
    cluster.configure("svc1", "ForwardAgent yes")
    with agent_with(cluster, cluster.key) as env:
        end = relay("ssh-add -l >/dev/null && echo hello", env=env)
    assert_reached(end, "the ssh program, because ForwardAgent is set")


@pytest.mark.parametrize(
    "setting", ["Ciphers chacha20-poly1305@openssh.com", "MACs hmac-sha1", "Ciphers aes128-cbc"]
)
def test_libssh2_speaks_no_weak_algorithm_and_ssh_takes_over(relay, cluster, setting):
    cluster.runners(1, settings=[setting])
    cluster.configure("svc1", "Ciphers +aes128-cbc")
    assert "handshake failed" in relay(kind="libssh2").reason
    assert_reached(relay(), "the ssh program, because libssh2 failed")


def test_settings_for_a_terminal_do_no_harm(relay, cluster):
    cluster.runners(1)
    cluster.configure("svc1", "RequestTTY force", "RemoteCommand tmux")
    assert_reached(relay(kind="openssh"), "the ssh program")


def test_a_missing_ssh_is_an_error_where_it_is_needed(relay, cluster):
    cluster.runners(1)
    assert relay(env={"PATH": "/none"}, kind="openssh").reason.startswith("cannot run 'ssh'")
    end = relay(env={"PATH": "/none"}, ssh_options=["-F", cluster.ssh_config])
    assert end.reason.startswith("cannot run 'ssh'")


def test_a_wrong_ssh_option_is_named(relay):
    assert "Bad configuration option: prot" in relay(ssh_options=["-oProt=1"]).reason


@both_clients
def test_the_user_and_options_are_used(relay, cluster, kind):
    server = cluster.add_server("other")
    assert_reached(relay(kind=kind, ssh_options=["-p", str(server.port)]), "")
    end = relay(kind=kind, runners=["other"], user="no-such-user")
    assert not end.opened and "no-such-user" in end.reason and "denied" in end.reason


@both_clients
def test_a_key_with_a_passphrase_is_not_asked_for(relay, cluster, key, kind):
    cluster.runners(1)
    assert "denied" in relay(kind=kind, identity_file=key(passphrase="secret")).reason


@both_clients
def test_a_runner_that_is_down_says_so(relay, kind):
    end = relay(kind=kind)
    assert not end.opened and "Connection refused" in end.reason


@both_clients
def test_a_silent_server_times_out(relay, cluster, kind):
    cluster.runners(1)
    cluster["svc1"].freeze()
    cluster.configure("svc1", "ConnectTimeout 1")
    end = relay(kind=kind)
    assert not end.opened and "timed out" in end.reason


@both_clients
def test_a_login_that_hangs_times_out(relay, cluster, kind):
    cluster.runners(1, settings=["ForceCommand sleep 300"])
    end = relay(kind=kind, timeout_ms=500)
    assert not end.opened and "timed out" in end.reason


@both_clients
def test_a_shell_that_runs_nothing_is_quoted(relay, cluster, kind):
    cluster.runners(1, settings=["ForceCommand echo account closed"])
    end = relay(kind=kind)
    assert not end.opened and end.reason.endswith("ran no command: account closed")


@both_clients
def test_a_login_dropped_by_max_startups_is_tried_again(relay, cluster, kind):
    cluster.runners(1, settings=["MaxStartups 1"])
    server = cluster["svc1"]
    with socket.create_connection(("127.0.0.1", server.port)) as idle:
        idle.recv(1)
        process = relay.start("echo hello", kind=kind)
        wait_until(lambda: "drop connection" in server.log.read_text(), "the drop")
    assert_reached(relay.finish(process), "")


def test_256_runners_at_once(relay, cluster):
    cluster.add_server("all", hosts="svc*")
    end = relay(runners=[f"svc{number}" for number in range(256)], timeout_ms=120_000)
    assert {(one["status"], one["reason"]) for one in end.ends.values()} == {(0, "")}
    assert end.output == b"hello\n" * 256
