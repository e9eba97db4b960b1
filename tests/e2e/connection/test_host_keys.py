"""libssh2 accepts a host key exactly where ssh does. Each case asks ssh too."""

import subprocess

import pytest
from harness.cluster import make_key

from .relay import Relay

# known_hosts, and what `StrictHostKeyChecking yes` says to it: None to accept, or part of why not.
CASES = {
    "plain": ("{name} {key}", None),
    "among others": ("a,{name},b {key} a comment", None),
    "wildcards": ("[127.?.*]:* {key}", None),
    "without the port": ("127.0.0.1 {key}", None),
    "tabs, indent and CRLF": (" \t{name}\t{key}\r\n", None),
    "after bad and long lines": (
        "junk\n{name} ssh-ed25519 !\n|1|\n{long} {other}\n{name} {key}",
        None,
    ),
    "old and new": ("{name} {other}\n{name} {key}", None),
    "only the second type": ("{name} {ecdsa}", None),
    "revoked elsewhere": ("@revoked elsewhere {key}\n{name} {key}", None),
    "empty": ("", "is not known"),
    "commented out": ("#,{name} {key}", "is not known"),
    "another port": ("[127.0.0.1]:1 {key}", "is not known"),
    "negated": ("*,!{name},!127.0.0.1 {key}", "is not known"),
    "unknown marker": ("@trusted {name} {key}", "is not known"),
    "as an authority": ("@cert-authority {name} {key}", "is not known"),
    "changed": ("{name} {other}", "has changed"),
    "changed, right without the port": ("{name} {other}\n127.0.0.1 {key}", "has changed"),
    "revoked": ("{name} {key}\n@revoked * {key}", "is revoked"),
}


@pytest.fixture
def site(project, cluster):
    """A runner with two host keys; returns the words for CASES."""
    words = {"key": cluster.host_key, "long": "x" * 20000}
    words["other"] = make_key(cluster.directory / "other")
    words["ecdsa"] = make_key(cluster.directory / "ecdsa", "ecdsa")
    cluster.runners(1, settings=[f"HostKey {cluster.directory / n}" for n in ("host_key", "ecdsa")])
    return {**words, "name": f"[127.0.0.1]:{cluster['svc1'].port}"}


@pytest.fixture
def relay(project):
    return Relay(project, kind="libssh2")


@pytest.mark.parametrize("case", CASES)
def test_strict_checking(relay, cluster, site, case):
    text, refusal = CASES[case]
    cluster.known_hosts.write_text(text.format(**site))
    for kind in ("libssh2", "openssh"):
        end = relay(kind=kind)
        assert end.opened == (refusal is None), kind
        assert (refusal or "") in end.reason


@pytest.mark.parametrize("strictness", ["accept-new", "no"])
@pytest.mark.parametrize("case", ["changed", "revoked"])
def test_lax_checking(relay, cluster, site, strictness, case):
    cluster.configure("svc1", f"StrictHostKeyChecking {strictness}")
    cluster.known_hosts.write_text(CASES[case][0].format(**site))
    assert relay().opened == relay(kind="openssh").opened == (strictness == "no")


def test_hashed_names_and_a_short_alias(relay, cluster, site):
    cluster.configure("svc1", "HostKeyAlias S1")
    cluster.known_hosts.write_text(f"s1 {site['key']}\n")
    subprocess.run(["ssh-keygen", "-H", "-f", cluster.known_hosts], check=True, capture_output=True)
    assert relay().opened
    cluster.configure("svc1", "HostKeyAlias s2")
    assert not relay().opened


@pytest.mark.parametrize("hashed", ["yes", "no"])
def test_a_new_key_is_remembered_for_ssh(relay, cluster, site, hashed):
    cluster.known_hosts.write_text("a line without an end")
    assert relay(
        ssh_options=["-oStrictHostKeyChecking=accept-new", f"-oHashKnownHosts={hashed}"]
    ).opened
    assert ("127.0.0.1" in cluster.known_hosts.read_text()) == (hashed == "no")
    assert relay(kind="openssh").opened


@pytest.mark.parametrize("case", ["empty", "changed", "revoked"])
def test_a_refused_key_is_final(relay, cluster, site, case):
    cluster.known_hosts.write_text(CASES[case][0].format(**site))
    end = relay(kind="auto")
    assert not end.opened and len(end.chosen) == 1 and end.chosen[0].startswith("libssh2")
    assert "SHA256:" in end.reason


def test_a_host_known_by_rsa_or_a_certificate_goes_through_ssh(relay, cluster):
    rsa, authority = cluster.directory / "rsa", cluster.directory / "ca"
    known = [f"* {make_key(rsa, 'rsa')}", f"@cert-authority * {make_key(authority)}"]
    subprocess.run(
        ["ssh-keygen", "-q", "-s", authority, "-h", "-n", "127.0.0.1", "-I", "x", f"{rsa}.pub"],
        check=True,
    )
    cluster.runners(1, settings=[f"HostKey {rsa}", f"HostCertificate {rsa}-cert.pub"])
    for line in known:
        cluster.known_hosts.write_text(line)
        end = relay(kind="auto")
        assert end.opened and end.chosen[0].startswith("the ssh program")
