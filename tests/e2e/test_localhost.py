"""Runners that each have their own /tmp are one localhost to a playbook."""

import os

import pytest
from harness.namespaces import can_unshare
from test_projects import commit

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not can_unshare(), reason="only root can give a runner its own /tmp"
)

PLAYBOOK = """
- hosts: all
  gather_facts: false
  vars: {out: "{{ playbook_dir }}/out/{{ inventory_hostname }}"}
  tasks:
    - tempfile: {state: directory, prefix: made}
      delegate_to: localhost
      run_once: true
      register: made
    - command: "{{ playbook_dir }}/generate {{ made.path }}"
      delegate_to: localhost
      run_once: true
    - copy: {src: "{{ made.path }}/", dest: "{{ out }}/", mode: preserve}
    - copy: {content: second, dest: "{{ made.path }}/deep/key"}
      delegate_to: localhost
      when: inventory_hostname == 'node4'
    - fetch: {src: "{{ playbook_dir }}/generate", dest: "{{ made.path }}/fetched"}
    - copy:
        dest: "{{ out }}/read"
        content: >-
          {{ lookup('file', made.path ~ '/deep/key') }} {{ lookup('file', '/tmp/unnamed') }}
          {{ lookup('pipe', 'ls ' ~ made.path ~ '/fetched').split() | join(',') }}
    - copy: {content: "{{ lookup('password', '/tmp/password') }}", dest: "{{ out }}/password"}
    - file: {path: "{{ made.path }}", state: absent}
      delegate_to: localhost
      run_once: true
    - stat: {path: "{{ made.path }}"}
      delegate_to: localhost
      register: after
      failed_when: after.stat.exists
"""
RENDERS_ONCE = """
- hosts: all
  gather_facts: false
  tasks:
    - {stat: {path: "{{ playbook_dir }}/files/key"}, delegate_to: localhost, register: before}
    - copy: {content: secret, dest: "{{ playbook_dir }}/files/key"}
      delegate_to: localhost
      run_once: true
      when: not before.stat.exists
    - {tempfile: , delegate_to: localhost, run_once: true, register: made}
    - {template: {src: list.j2, dest: "{{ made.path }}"}, delegate_to: localhost, run_once: true}
    - copy: {src: "{{ item }}", dest: "{{ out }}/{{ inventory_hostname }}/"}
      loop: [key, "{{ made.path }}"]
    - copy:
        content: "{{ lookup('password', 'secrets/db') }}"
        dest: "{{ out }}/{{ inventory_hostname }}.password"
"""
GENERATE = """
    #!/bin/sh
    mkdir $1/deep && echo first > $1/deep/key && chmod 640 $1/deep/key
    seq 400000 > $1/large
    echo unnamed > /tmp/unnamed
"""


def own_files(cluster, runner):
    top = cluster[runner].directory / "tmp" / "top"
    return {path.name: path.read_text() for path in top.iterdir() if path.is_file()}


def test_local_files_reach_every_runner_and_are_gone_afterwards(project, cluster, ansible):
    project.inventory(4)
    project.playbook(PLAYBOOK)
    project.write("generate", GENERATE, mode=0o755)
    runners = cluster.runners(2)
    names = ["svc1", "svc2"]
    for name in names:
        (cluster[name].directory / "tmp/top/unnamed").write_text("old")
    result = project.run("-w", "node[1-4]", "--runners", runners)
    assert result.states == {"changed": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == set(names)
    for out in (project / "out").iterdir():
        assert (out / "deep/key").read_text() == "first\n"
        assert (out / "deep/key").stat().st_mode & 0o777 == 0o640
        assert (out / "large").read_text().split() == [str(n) for n in range(1, 400001)]
        assert (out / "read").read_text() == "second unnamed node1,node2,node3,node4"
    (password,) = {path.read_text() for path in project.directory.glob("out/*/password")}

    for name in names:
        cluster[name].wait_for_clean()
        assert not list(cluster[name].directory.glob("tmp/top/made*"))
    left = [own_files(cluster, name) for name in names]
    assert sorted(files["unnamed"] for files in left) == ["old", "unnamed\n"]
    assert [files["password"] for files in left if "password" in files] == [password + "\n"]
    assert not any(password.encode() in it.read_bytes() for it in project.state.rglob("*.journal"))


@pytest.mark.parametrize("transport", ["nfs", "git"])
def test_a_file_that_is_rendered_once_reaches_all_hosts(project, cluster, tmp_path, transport):
    project.inventory(4)
    project.playbook(RENDERS_ONCE)
    project.write("files/README", "")
    project.write("list.j2", "{{ ansible_play_hosts | join }}")
    commit(project)
    out = tmp_path / "out"
    words = ["-a", "--runners", cluster.runners(2), "--transport", transport, "-e", f"out={out}"]
    result = project.run(*words)
    assert result.states == {"changed": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    for host in result.hosts:
        texts = sorted(path.read_text() for path in (out / host).iterdir())
        assert texts == ["node1node2node3node4", "secret"]
    assert len({path.read_text() for path in out.glob("*.password")}) == 1


def test_different_contents_from_two_runners_stop_the_run(project, cluster):
    project.inventory(2)
    project.write("own", "#!/bin/sh\necho $1 > /tmp/whose", mode=0o755)
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - {command: "./own {{ inventory_hostname }}", delegate_to: localhost}
            - debug: {msg: "{{ lookup('file', '/tmp/whose') }}"}
        """
    )
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(2))
    assert result.status != 0
    assert "wrote different contents to '/tmp/whose'" in result.stdout + result.stderr
