"""--transport git, and what is noticed about a shared project under nfs."""

import os
import time

import pytest
from harness.git import commit, git
from harness.views import after

SHOW = """
- hosts: all
  gather_facts: false
  vars_files: [TOP/more.yml]
  roles: [greet, TOP/extra]
  tasks:
    - debug: {msg: "{{ lookup('pipe', playbook_dir ~ '/tool') }} {{ word }}"}
    - debug: {msg: "{{ more }} {{ lookup('file', 'TOP/note') }} {{ lookup('pipe', 'cat link') }}"}
"""
FILTER = "class FilterModule:\n  def filters(self): return {'named': lambda _: 'from the role'}"


@pytest.fixture
def first_commit(project):
    project.write("../library/greet/tasks/main.yml", "- debug: {msg: from the submodule}")
    commit(project, "../library")
    project.inventory(2)
    project.playbook(SHOW.replace("TOP", str(project.directory)))
    project.write("more.yml", "more: absolute")
    project.write("extra/tasks/main.yml", "- debug: {msg: '{{ 1 | named }}'}")
    project.write("extra/filter_plugins/f.py", FILTER)
    (project / "link").symlink_to(project.write("note", "path"))
    project.write("ansible.cfg", f"[defaults]\nroles_path = {project / 'library'}\n")
    project.write("tool", "#!/bin/sh\necho tool says", 0o755)
    project.write("vars.yml", "word: first")
    git(project, "init", "-q")
    git(project, "submodule", "-q", "add", project / "../library")
    return commit(project)


def run(project, *args):
    paths = ["--playbook", project / "site.yml", "-i", project / "inventory.ini"]
    return project.run("-w", "node[1-2]", *paths, "-e", f"@{project / 'vars.yml'}", *args)


def test_the_commit_reaches_runners_that_cannot_see_the_project(project, cluster, first_commit):
    runners = [
        "--runners",
        cluster.runners(2, settings=after(f"-t tmpfs none {project.directory}")),
    ]
    blind = run(project, *runners)
    assert blind.status == 1 and "site.yml could not be found" in blind.stderr

    project.write("vars.yml", "word: second")
    second_commit = commit(project)
    project.write("vars.yml", "word: edited")
    head = run(project, *runners, "--transport", "git", "--nsets", 2)
    assert (head.status, head.report["commit"]) == (0, second_commit)
    assert "from the submodule" in head.stdout and "tool says second" in head.stdout
    assert "absolute path path" in head.stdout and "from the role" in head.stdout
    assert "uncommitted" in head.stderr and "vars.yml" in head.stderr
    assert {host["runner"] for host in head.hosts.values()} == {"svc1", "svc2"}

    older = run(project, *runners, "--transport", "git", "--git-ref", "HEAD~")
    assert older.report["commit"] == first_commit and "tool says first" in older.stdout


def test_the_cache_is_private_pruned_and_never_stale(project):
    project.inventory(1)
    project.write("note", "committed")
    say = "debug: {msg: \"{{ lookup('pipe', 'cat note; [ -z $SPOIL ] || echo spoilt >note') }}\"}"
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [{say}]}}")
    head = commit(project)
    cache = project.logs / "projects"

    def copy_after_run(**env):
        assert "committed" in project.run("-w", "node1", "--transport", "git", env=env).stdout
        (note,) = cache.glob(f"{head}*/tree/note")
        return note.read_text(), note.stat().st_ctime_ns

    assert copy_after_run(SPOIL="1")[0] == "spoilt\n"
    assert cache.stat().st_mode & 0o777 == 0o700
    for days in (1, 2, 3, 4, 5, 20):
        (cache / f"old{days}").mkdir()
        os.utime(cache / f"old{days}", (0, time.time() - days * 86400))
    assert copy_after_run() == copy_after_run()
    assert sorted(path.name for path in cache.glob("old*")) == ["old1", "old2", "old3", "old4"]


def test_a_vault_password_outside_the_commit_comes_from_the_controller(project, cluster):
    project.inventory(1)
    project.playbook("- {hosts: all, gather_facts: false, tasks: [assert: {that: answer == 42}]}")
    project.write(".gitignore", "vault.key")
    vault = ["--vault-password-file", project.vault("open sesame")]
    commit(project)
    runner = cluster.runners(1, settings=after(f"-t tmpfs none {project.directory}"))
    result = project.run("-w", "node1", "--runners", runner, "--transport", "git", *vault)
    assert (result.status, result.stderr) == (0, "")


def test_what_the_commit_lacks_is_refused(project, first_commit):
    project.playbook(SHOW, "new.yml")
    result = project.run("-w", "node1", "--transport", "git", "--playbook", "new.yml")
    assert result.status == 1 and "'new.yml' is not in commit" in result.stderr
    result = run(project, "--git-ref", "HEAD")
    assert result.status == 1 and "--git-ref needs --transport git" in result.stderr


def test_errors_name_the_users_file_and_not_the_copy(project):
    project.inventory(1)
    playbook = project.playbook("- {hosts: all, tasks: [no_such_module: {}]}")
    commit(project)
    result = project.run("-w", "node1", "--transport", "git")
    assert result.status == 1 and str(playbook) in result.stderr
    assert str(project.logs) not in result.stderr


def test_under_nfs_edits_during_the_run_are_reported(project, marks):
    names = [f"group_vars/all/{letter}.yml" for letter in "abcdef"]
    for name in names:
        project.write(name, "word: first")
    head = commit(project)
    running = project.start("-w", "node1", "-e", "hold=node1")
    running.wait_until(marks.touched, "the first task")
    for name in names:
        project.write(name, "word: other")
    marks.release()
    result = running.wait()
    assert (result.status, result.report["commit"]) == (0, head)
    assert f"edited during the run: {', '.join(names[:5])} and 1 more" in result.stdout
