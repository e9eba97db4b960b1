"""Nodes that have an sshd and a boot id each. HOME stands for a node's disk."""

import shutil
import uuid

CAT = """
#!/bin/sh
case $1 in */boot_id) shift; set -- "$HOME/boot_id" "$@" ;; esac
exec {} "$@"
"""


def boot(server):
    (server.home / "boot_id").write_text(f"{uuid.uuid4()}\n")


def booting_nodes(project, cluster, count):
    """Only the inventory knows their ports."""
    cat = project.write("../bin/cat", CAT.format(shutil.which("cat")), mode=0o755)
    env = {"PATH": f"{cat.parent}:{cluster.path}"}
    servers = [cluster.add_server(f"node{n}", "unused", env=env) for n in range(1, count + 1)]
    lines = [f"{server.name} sshd_port={server.port}" for server in servers]
    lines += ["[all:vars]", "ansible_port={{ hostvars[inventory_hostname].sshd_port }}"]
    project.write("inventory.ini", "\n".join(lines))
    for server in servers:
        boot(server)
    return servers
