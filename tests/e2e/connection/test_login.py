"""SSH as sites have it: which client is chosen, and what happens when the login goes badly."""

import contextlib
import getpass
import socket
import subprocess
import time

import pytest
from harness import wait_until
from harness.cluster import OPENSSH, SYSTEM_PATH, make_key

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


@pytest.mark.parametrize("kind, jump", [("libssh2", False), ("openssh", False), ("openssh", True)])
def test_a_login_dropped_by_max_startups_is_tried_again(relay, cluster, kind, jump):
    cluster.runners(1, settings=["MaxStartups 1"])
    if jump:  # On loopback a drop is a reset. From further away it is a plain close.
        cluster.add_server("jump")
        cluster.configure("svc1", "ProxyJump jump")
    server = cluster["svc1"]
    with socket.create_connection(("127.0.0.1", server.port)) as idle:
        idle.recv(1)
        process = relay.start("echo hello", kind=kind)
        wait_until(lambda: "drop connection" in server.log.read_text(), "the drop")
        # OpenSSH 9.6 and later need a second try to tell a drop from a refusal.
        time.sleep(1)
    end = relay.finish(process)
    assert_reached(end, "")
    assert end.errors == b""


def test_a_close_during_the_login_is_not_taken_for_a_drop(relay):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        options = ["-p", str(server.getsockname()[1])]
        process = relay.start("", kind="openssh", ssh_options=options)
        for _ in range(2):
            with server.accept()[0] as client:
                client.sendall(b"SSH-2.0-closing\r\n")
                client.shutdown(socket.SHUT_WR)
                while client.recv(4096):
                    pass
        assert relay.finish(process).reason.startswith("Connection closed by 127.0.0.1")


def logins(server):
    return server.log.read_text().count("Connection from ")


def test_a_refused_key_is_offered_once(relay, cluster, key):
    """Four refused logins in a row would make sshd 9.8 and later lock this address out."""
    cluster.runners(1, settings=["LogLevel VERBOSE"], penalties=True)
    cluster.configure("svc1", "GSSAPIAuthentication yes", "IgnoreUnknown GSSAPI*")
    accepted = key()
    for count in (1, 2):
        assert "Permission denied (publickey)" in relay().reason
        assert logins(cluster["svc1"]) == count
    assert_reached(relay(identity_file=accepted), "libssh2")


@pytest.mark.parametrize("in_agent", [False, True])
def test_ssh_alone_tries_where_libssh2_lacks_a_key(relay, cluster, key, in_agent):
    cluster.runners(1, settings=["LogLevel VERBOSE"])
    path = key("rsa")
    with agent_with(cluster, path) as env:
        assert_reached(relay(env=env) if in_agent else relay(identity_file=path), "the ssh program")
    assert logins(cluster["svc1"]) == 1


@pytest.mark.skipif(OPENSSH != SYSTEM_PATH, reason="other builds may lack Kerberos")
def test_ssh_tries_kerberos_without_the_refused_key(relay, cluster, key):
    cluster.runners(1, settings=["LogLevel VERBOSE", "GSSAPIAuthentication yes"])
    cluster.configure("svc1", "GSSAPIAuthentication yes")
    key()
    end = relay()
    assert end.chosen[-1].startswith("the ssh program") and "Permission denied" in end.reason
    assert cluster["svc1"].log.read_text().count("Failed publickey") == 1


def test_256_runners_at_once(relay, cluster):
    cluster.add_server("all", hosts="svc*")
    end = relay(runners=[f"svc{number}" for number in range(256)], timeout_ms=120_000)
    assert {(one["status"], one["reason"]) for one in end.ends.values()} == {(0, "")}
    assert end.output == b"hello\n" * 256
