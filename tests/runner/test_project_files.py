"""Which files make the project's version before Ansible has looked for any."""

import os

import pytest
from clushible_runner.launcher.project_files import Tree, usual_places

COUNTED = """
    site.yml ansible.cfg extra.yml roles/r/files/blob group_vars/all filter_plugins/f.py
    roles/r/files/MANIFEST.json collections/ansible_collections/a/installed/MANIFEST.json
    collections/ansible_collections/a/own/plugins/m.py
    ../outside/inventory/hosts ../outside/inventory/host_vars/n1 ../outside/roles/r/tasks/main.yml
""".split()
IGNORED = """
    other.yml README.md ansible.log state/runs/1 roles/r/.git/index
    roles/r/files/.blob.swp collections/ansible_collections/a/installed/plugins/m.py
""".split()


@pytest.fixture
def digests(tmp_path, monkeypatch):
    top = tmp_path / "project"
    for name in (*COUNTED, *IGNORED):
        path = tmp_path / os.path.normpath(f"project/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")
    (top / "ansible.cfg").write_text(
        "[defaults]\ninventory = ../outside/inventory/hosts ; ours\nroles_path = ../outside/roles\n"
    )
    (top / "roles/loop").symlink_to(top / "roles")
    monkeypatch.chdir(top)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    arguments = ["site.yml", "--extra-vars=@extra.yml"]
    return lambda: Tree([path for path in usual_places(arguments) if path]).digests


def test_it_has_the_places_where_ansible_searches(digests):
    assert sorted(map(os.path.relpath, digests())) == sorted([*COUNTED, "roles/loop"])


def test_content_counts_and_time_does_not(digests):
    before = digests()
    os.utime("extra.yml", (0, 0))
    assert digests() == before
    with open("extra.yml", "w") as file:
        file.write("new")
    assert digests() != before


def test_it_counts_to_which_of_its_folders_a_link_leads(digests):
    found = []
    for name in ("1.0", "2.0"):
        os.makedirs(f"templates/{name}")
    for name in ("1.0", "2.0"):
        os.symlink(name, "templates/latest")
        found.append(digests())
        os.unlink("templates/latest")
    assert found[0] != found[1]
