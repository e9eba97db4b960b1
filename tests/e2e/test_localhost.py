"""Runners that each have their own /tmp are one localhost to a playbook."""

import os

import pytest
from harness.namespaces import can_unshare
from test_projects import commit

pytestmark = needs_own_tmp = pytest.mark.skipif(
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
ONE_MACHINE = """
- hosts: all
  gather_facts: false
  vars: {out: "{{ playbook_dir }}/{{ inventory_hostname }}", ansible_async_dir: /tmp/jobs}
  tasks:
    - assert: {that: ["'/tmp/part.node1' is not exists", "'/tmp/stale' is not file"]}
    - {shell: "echo > /tmp/part.{{ inventory_hostname }}", delegate_to: localhost}
    - {command: ./count, delegate_to: localhost, register: count, failed_when: count.stdout != "4"}
    - assert:
        that:
          - "'/tmp/part.node1' is exists and '/tmp/part.node4' is ansible.builtin.file"
          - query('fileglob', '/tmp/part.*') | length == 4
          - lookup('first_found', ['/tmp/stale', '/tmp/part.node4']) == '/tmp/part.node4'
    - {fetch: {src: "{{ playbook_dir }}/count", dest: /tmp/fetched}, register: first}
    - {fetch: {src: "{{ playbook_dir }}/count", dest: /tmp/fetched}, register: second}
    - assert: {that: [first is changed, second is not changed, "first.dest[:12] == '/tmp/fetched'"]}
    - {command: "true", async: 60, poll: 1, delegate_to: localhost}
    - {command: ls /tmp/part.node1, delegate_to: localhost, become: true, become_method: su}
    - shell: cd /tmp; mkdir v1 v2 next; echo 1 > v1/f; echo 2 > v2/f; echo 3 > next/f; ln -s v1 now
      delegate_to: localhost
      run_once: true
    - copy: {src: /tmp/now/f, dest: "{{ out }}.1"}
    - {shell: ln -sfn v2 /tmp/now, delegate_to: localhost, run_once: true}
    - copy: {src: /tmp/now/f, dest: "{{ out }}.2"}
    - {shell: rm -r /tmp/v2; mv /tmp/next /tmp/v2, delegate_to: localhost, run_once: true}
    - copy: {src: /tmp/now/, dest: "{{ out }}.3"}
    - shell: test "$(cat {{ out }}.1 {{ out }}.2 {{ out }}.3/f | tr -cd 0-9)" = 123
"""
OUTSIDE = """
- hosts: all
  gather_facts: false
  vars: {store: "{{ top }}/store", top: /tmp, word: {say: "{{ of }}"}, of: of}
  vars_files: [/tmp/vars/a.yml]
  tasks:
    - {include_vars: {dir: /tmp/vars, name: folder}, register: loaded}
    - template: {src: /tmp/main.j2, dest: "{{ playbook_dir }}/{{ inventory_hostname }}.out"}
"""
LOOKUP = """
from ansible.plugins.lookup import LookupBase

class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        with open(self._templar.template(variables["store"])) as file:
            return [terms[0]["say"] + options["then"][0] + file.read()]
"""
PASSWORD = """
- hosts: all
  gather_facts: false
  tasks:
    - copy:
        content: "{{ lookup('password', '/tmp/db') }}"
        dest: "{{ playbook_dir }}/{{ inventory_hostname }}.password"
"""
GENERATE = """
    #!/bin/sh
    mkdir $1/deep && echo first > $1/deep/key && chmod 640 $1/deep/key
    seq 400000 > $1/large
    echo unnamed > /tmp/unnamed
"""


def tmp_of(cluster, runner):
    return cluster[runner].directory / "tmp" / "top"


def own_files(cluster, runner):
    paths = filter(os.path.isfile, tmp_of(cluster, runner).iterdir())
    return {path.name: path.read_text() for path in paths}


def test_local_files_reach_every_runner_and_are_only_at_home(project, cluster, ansible):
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
    assert own_files(cluster, "svc1") == {"unnamed": "unnamed\n", "password": password + "\n"}
    assert own_files(cluster, "svc2") == {"unnamed": "old"}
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


def test_all_hosts_see_one_machine(project, cluster, ansible):
    project.inventory(4)
    project.playbook(ONE_MACHINE)
    project.write("count", "#!/bin/sh\ncat /tmp/part.* | wc -l", mode=0o755)
    runners = cluster.runners(2)
    (tmp_of(cluster, "svc2") / "stale").touch()
    result = project.run("-a", "--runners", runners)
    assert result.states == {"changed": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    assert len(list(tmp_of(cluster, "svc1").glob("fetched/node*/**/count"))) == 4
    assert not list(tmp_of(cluster, "svc2").glob("fetched"))
    assert own_files(cluster, "svc2") == {"stale": ""}


def test_what_is_outside_the_project_is_the_home_runners(project, cluster, ansible):
    project.inventory(4)
    project.playbook(OUTSIDE)
    project.write("lookup_plugins/stored.py", LOOKUP)
    runners = cluster.runners(2)
    main = "{{ a }} {{ folder.a }} {{ loaded.ansible_included_var_files[0] }} {% include 'part' %} "
    main += "{{ lookup('stored', word, then=[' ']) }} {{ template_host }}"
    for name in ("svc1", "svc2"):
        (tmp_of(cluster, name) / "vars").mkdir()
        files = {"vars/a.yml": f"a: {name}", "part": name, "store": name, "main.j2": main}
        for path, text in files.items():
            (tmp_of(cluster, name) / path).write_text(text)
    result = project.run("-a", "--runners", runners)
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    texts = [path.read_text() for path in project.directory.glob("*.out")]
    assert texts == ["svc1 svc1 /tmp/vars/a.yml svc1 of svc1 svc1"] * 4


def test_only_probes_and_kept_hosts_stay_on_their_runner(project, cluster):
    project.inventory(3)
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - {shell: "touch /tmp/{{ inventory_hostname }}", delegate_to: localhost}
            - {file: {path: /tmp/once, state: touch}, delegate_to: localhost, run_once: true}
        """
    )
    project.config.write_text(
        '[[placement]]\ntargets = "node1"\nallowed = "svc2"\n'
        '[[placement]]\ntargets = "node2"\nallowed = "svc[1-2]"\nprimary = "svc2"\n'
    )
    assert project.run("-a", "--runners", cluster.runners(2)).status == 0
    assert own_files(cluster, "svc1").keys() == {"node2", "node3", "once"}
    assert own_files(cluster, "svc2").keys() == {"node1"}

    probe = "{wait_for: {timeout: 1}, delegate_to: localhost}"
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [{probe}]}}")
    assert project.run("-a", "--runners", "svc2").status == 0


def passwords(project):
    return {path.read_text() for path in project.directory.glob("*.password")}


def test_a_password_is_never_made_anew(project, cluster):
    project.inventory(4)
    project.playbook(PASSWORD)
    runners = cluster.runners(2)
    # As an earlier release may have left it.
    (tmp_of(cluster, "svc2") / "db").write_text("kept\n")
    cluster.down("svc9")
    lacking = project.run("-a", "--runners", "svc1,svc9")
    assert lacking.status != 0 and "svc9, which may have it, is away" in lacking.stderr
    assert project.run("-a", "--runners", runners).status == 0
    assert passwords(project) == {"kept"}
    assert own_files(cluster, "svc1") == own_files(cluster, "svc2") == {"db": "kept\n"}

    away = project.run("-a", "--runners", "svc2")
    assert away.status == 1
    assert "the lookup 'password' at site.yml:4 needs the home runner svc1" in away.stderr
    moved = project.run("-a", "--runners", "svc2", "--localhost", "svc2")
    assert moved.states == {"ok": "node[1-4]"}
    assert "needs the home runner svc2" in project.run("-a", "--runners", "svc1").stderr
    assert "is none of the runners" in project.run("-a", "--localhost", "svc3").stderr


def test_a_fact_cache_on_a_runners_disk_is_the_home_runners(project, cluster, ansible):
    project.inventory(4)
    cache = "fact_caching = jsonfile\nfact_caching_connection = /tmp/facts\n"
    project.write("ansible.cfg", f"[defaults]\ninventory = inventory.ini\n{cache}")
    play = "- {hosts: all, gather_facts: false, tasks: [%s]}"
    project.playbook(play % "set_fact: {own: '{{ inventory_hostname }}', cacheable: true}")
    runners = cluster.runners(2)
    assert project.run("-a", "--runners", runners, "-n", "2").status == 0
    assert len(list(tmp_of(cluster, "svc1").glob("facts/*"))) == 4
    project.playbook(
        play % "assert: {that: \"hostvars.node1.own ~ hostvars.node4.own == 'node1node4'\"}"
    )
    assert project.run("-w", "node[2-3]", "--runners", runners).status == 0


def test_a_timeout_ends_the_command_on_the_home_runner(project, cluster):
    project.inventory(2)
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          connection: local
          vars: {own: "/tmp/{{ inventory_hostname }}"}
          tasks:
            - block: [raw: "flock {{ own }} sleep 100"]
              always: [raw: "flock {{ own }} touch {{ own }}."]
        """
    )
    flags = ["--runners", cluster.runners(2), "-n", "2", "--task-timeout", "3"]
    assert project.run("-a", *flags).states == {"timed_out": "node[1-2]"}
    assert own_files(cluster, "svc1").keys() == {"node1", "node1.", "node2", "node2."}
