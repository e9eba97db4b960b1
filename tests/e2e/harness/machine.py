"""A node with an /etc of its own, a user `admin` and real sudo. It needs root."""

import os
import shlex

import pytest

from .cluster import Server
from .namespaces import HIDE_ANSIBLE, can_unshare

PASSWORD = "sésame ouvre-toi"
BOOT = """
mount -t tmpfs tmpfs {ram} && mkdir {ram}/up {ram}/work {ram}/run {ram}/log
mount -t overlay overlay -o lowerdir=/etc,upperdir={ram}/up,workdir={ram}/work /etc
mkdir -p {ram}/run/sshd && mount --bind {ram}/run /run && mount --bind {ram}/log /var/log
useradd --non-unique --uid 4242 --home-dir {home} --shell /bin/bash admin
echo admin:{password} | chpasswd --crypt-method SHA256 && chown admin {home} {tmp}
printf '%s\\n' {sudoers} >/etc/sudoers
echo 'permit admin' >/etc/doas.conf
exec "$@"
"""


def start_machine(project, *sudoers, settings=()):
    """It answers to node1, as admin. sudo's logs of input and output are in its `logs`."""
    if os.geteuid() != 0 or not can_unshare():
        pytest.skip("a node with its own users needs root")
    cluster = project.cluster
    cluster.directory.chmod(0o755)
    server = cluster.servers["machine"] = Server(cluster, "machine", settings)
    (ram := server.directory / "ram").mkdir()
    rules = shlex.join([f"Defaults iolog_dir={server.logs}, !compress_io, !fqdn", *sudoers])
    paths = {"ram": ram, "home": server.home, "tmp": server.tmp}
    boot = BOOT.format(password=shlex.quote(PASSWORD), sudoers=rules, **paths)
    server.prefix = ["unshare", "--mount", "sh", "-ec", HIDE_ANSIBLE + boot, "sh"]
    server.start()
    cluster.configure("node1", f"Port {server.port}")
    project.write(
        "inventory.ini", "node1 ansible_user=admin ansible_python_interpreter=/usr/bin/python3"
    )
    return server
