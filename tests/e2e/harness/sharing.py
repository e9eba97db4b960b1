"""Diskless nodes, and a playbook that gives each a key and the facts and names of all."""

import json
import shutil

from .boots import boot, booting_nodes

PLAYBOOK = """
- hosts: all
  gather_subset: min
  fact_path: ~/facts
  vars: {ansible_python_interpreter: /usr/bin/python3, ansible_pipelining: true}
  tasks:
    - name: Make the key
      shell: head -c 12 /dev/urandom | base64 > ~/disk/master
      args: {creates: ~/disk/master}
      run_once: true
    - {slurp: {src: ~/disk/master}, run_once: true, register: key}
    - {raw: test ! -e ~/broken, changed_when: false}
    - name: Write what all share
      copy:
        dest: ~/disk/shared
        content: |
          {% for host in groups.all if hostvars[host].ansible_local is defined %}
          {{ hostvars[host].ansible_local.address }} {{ host }}
          {% endfor %}
          {{ ansible_play_hosts_all | join(",") }} {{ motto | default("") }}
          {{ key.content | b64decode }}
"""


def reboot(node):
    shutil.rmtree(node.home / "disk", ignore_errors=True)
    (node.home / "disk").mkdir()
    boot(node)


def give_address(node, address):
    (node.home / "facts").mkdir(exist_ok=True)
    (node.home / "facts/address.fact").write_text(json.dumps(address))


def sharing_nodes(project, cluster, count):
    project.env["ANSIBLE_SSH_ARGS"] = "-oControlMaster=no"
    project.playbook(PLAYBOOK)
    # The nodes are one machine, on which `cat` alone gives each a boot id of its own.
    project.config.write_text("[ansible]\naccelerate = false\n")
    servers = booting_nodes(project, cluster, count)
    for number, node in enumerate(servers, 1):
        reboot(node)
        give_address(node, f"10.0.0.{number}")
    return servers


def shared(nodes):
    return [(node.home / "disk/shared").read_text() for node in nodes]


def of_a_whole_run(nodes):
    key = (nodes[0].home / "disk/master").read_text()
    facts = [json.loads((node.home / "facts/address.fact").read_text()) for node in nodes]
    lines = "".join(f"{fact} {node.name}\n" for fact, node in zip(facts, nodes))
    return [f"{lines}node1,node2,node3 \n{key}"] * len(nodes)
