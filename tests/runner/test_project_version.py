"""Which files make the project's version."""

import os

import pytest
from clushible_runner.launcher.project_version import Listing

PLAYBOOK = """
- import_playbook: plays/db.yml
- hosts: all
  vars_files: ["os/{{ ansible_os_family }}.yml"]
  roles: [../outside/by_path]
  tasks:
    - include_role: {name: ../outside/by_path}
    - copy: src=motd dest=out/copied.yml
    - copy: {src: "{{ playbook_dir }}/tree/", dest: /etc}
    - copy:
        src: "{{ item }}"
        dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}.yml"
    - file: state=touch path=/etc/passwd
    - slurp: src=/proc/uptime
    - shell: date >> {{ playbook_dir }}/out/log.yml
    - debug: msg={{ lookup('file', playbook_dir + '/id.pub') }}
"""
COUNTED = """
    site.yml ansible.cfg plays/db.yml plays/templates/a os/RedHat.yml motd tree/a/b id.pub extra.yml
    roles/r/files/blob group_vars/all filter_plugins/f.py ../outside/by_path/tasks/main.yml
    collections/ansible_collections/a/installed/MANIFEST.json
    collections/ansible_collections/a/own/plugins/m.py
    ../outside/inventory/hosts ../outside/inventory/host_vars/n1 ../outside/roles/r/tasks/main.yml
""".split()
IGNORED = """
    other.yml README.md ansible.log state/runs/1 out/log.yml out/copied.yml roles/r/.git/index
    roles/r/files/.blob.swp collections/ansible_collections/a/installed/plugins/m.py
""".split()


@pytest.fixture
def listing(tmp_path, monkeypatch):
    top = tmp_path / "project"
    for name in (*COUNTED, *IGNORED):
        path = tmp_path / os.path.normpath(f"project/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")
    (top / "site.yml").write_text(PLAYBOOK)
    (top / "ansible.cfg").write_text(
        "[defaults]\ninventory = ../outside/inventory/hosts ; ours\nroles_path = ../outside/roles\n"
    )
    (top / "roles/loop").symlink_to(top / "roles")
    monkeypatch.chdir(top)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    return lambda: Listing(["site.yml", "--extra-vars=@extra.yml"]).text()


def test_it_has_what_the_playbook_can_read_and_not_what_it_writes(listing):
    names = [os.path.relpath(line.split(" ", 1)[1]) for line in listing().splitlines()]
    assert sorted(names) == sorted(COUNTED)


def test_content_counts_and_time_does_not(listing):
    before = listing()
    os.utime("motd", (0, 0))
    assert listing() == before
    with open("motd", "w") as file:
        file.write("new")
    assert listing() != before
