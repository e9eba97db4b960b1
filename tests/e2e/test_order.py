"""By default no host overtakes another where a playbook could notice it, and elsewhere it may."""

import contextlib
import json
import os
import subprocess
import sys

import pytest
from harness.namespaces import can_unshare
from harness.scripted import play
from harness.waiting import wait_until

INVENTORY = """
[server]
node1 role=server
[clients]
node[2:4]
[all:vars]
slow="sleep {{ 1.5 * disk | int }}"
own="{{ playbook_dir }}/own.{{ inventory_hostname }}"
disk="{{ ['1'].count(inventory_hostname[-1]) }}"
"""
CASES = {
    "a server": """
        - {shell: "sleep 1.5; seq 4 > seen", when: "'server' in group_names", changed_when: false}
        - {shell: "test $(wc -l < seen) = 4", changed_when: false}
    """,
    "enrolment": """
        - {shell: "{{ slow }}; echo >> seen", delegate_to: node1}
        - {shell: "test $(wc -l < seen) = 4", when: "'clients' in group_names"}
    """,
    "all look at all": """
        - shell: "{{ slow }}; echo >> seen"
        - {shell: "{{ slow }}; test $(wc -l < seen) = 4", changed_when: false}
        - file: {path: seen, state: absent}
    """,
    "a program that is said to change nothing": """
        - {shell: "{{ slow }}; sh {{ playbook_dir }}/enrol", changed_when: false}
        - {command: "sh {{ playbook_dir }}/count", changed_when: false}
    """,
    "a file that is said not to change": """
        - {shell: "{{ slow }}; echo >> seen", changed_when: false}
        - {shell: "test $(wc -l < seen) = 4", changed_when: false}
    """,
    "unchanged hosts list a shared folder": """
        - {command: "{{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {find: {paths: "{{ playbook_dir }}/keys"}, register: keys, failed_when: keys.matched < 4}
    """,
    "unchanged hosts read a shared file": """
        - {command: "{{ slow }}", changed_when: false}
        - lineinfile: {path: "{{ playbook_dir }}/list", line: "{{ inventory_hostname }}"}
        - {command: "grep node1 {{ playbook_dir }}/list", changed_when: false}
    """,
    "unchanged hosts ask a program": """
        - {command: "{{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {command: "sh {{ playbook_dir }}/ask", changed_when: false}
    """,
    "unchanged hosts download from a like host": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - get_url:
            url: "file://{{ playbook_dir }}/alias"
            dest: "{{ playbook_dir }}/got.{{ inventory_hostname }}"
    """,
    "unchanged hosts read a like host's export": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/disks/{{ disk }}/key"}
        - slurp: {src: "{{ playbook_dir }}/mount/key"}
    """,
    "unchanged hosts list a like host's export": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {find: {paths: "{{ playbook_dir }}/all"}, register: keys, failed_when: keys.matched < 4}
    """,
    "unchanged hosts follow a link": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - stat: {path: "{{ playbook_dir }}/alias", follow: true}
          register: key
          failed_when: not key.stat.exists
    """,
    "unchanged hosts search a folder of links": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {shell: "cat {{ playbook_dir }}/links/*", changed_when: false}
    """,
    "a link is made on the way": """
        - {shell: "ln -s alias {{ own }}; {{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - slurp: {src: "{{ own }}"}
    """,
    "a write through a link": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - replace: {name: "{{ playbook_dir }}/alias", regexp: x}
    """,
    "a link in computed arguments": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - {slurp: , module_defaults: {slurp: {src: "{{ playbook_dir }}/alias"}}}
    """,
    "a lookup through a link": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/{{ inventory_hostname }}"}
        - debug: {msg: "{{ lookup('file', 'alias') }}"}
    """,
    "a look through a link comes before the change": """
        - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
        - stat: {path: "{{ playbook_dir }}/all/late"}
          register: late
          failed_when: late.stat.exists
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/late"}
    """,
    "a look comes before the change": """
        - {shell: "{{ slow }}; ! sh {{ playbook_dir }}/ask", changed_when: false}
        - copy: {content: "", dest: "{{ playbook_dir }}/keys/node1"}
    """,
    "a handler": """
        - {debug: , changed_when: true, notify: start, when: role is defined}
        - meta: flush_handlers
        - {shell: "test -e seen", changed_when: false}
    """,
    "includes": """
        - include_tasks: "{{ role | default('client') }}.yml"
    """,
}
WAITS = """
- hosts: all  # makes a host wait before and after it
  vars: {home: "/srv/{{ inventory_hostname }}", peers: "{{ groups.all }}", master: node1.cluster}
  tasks:
    - {command: uname -r, changed_when: false}
    - {file: {path: "{{ home }}", state: directory}, when: ansible_facts.os_family == 'Debian'}
    - {file: {path: "{{ item }}", state: touch}, loop: ["{{ home }}/a"]}
    - {service: {name: chrony, state: started}, register: started}  # may be its server
    - {file: {path: /a}, when: started is changed}
    - {file: {path: /a}, when: ansible_hostname == 'a'}  # by ansible_hostname
    - {file: {path: /a}, when: ansible_facts.default_ipv4.address == 'a'}  # by ansible_facts
    - {file: {path: /a}, when: role is defined}  # by role
    - {file: {path: /a}, when: slow is defined and home is not defined}  # by inventory_hostname
    - {set_fact: {leads: "{{ inventory_hostname == 'x' }}"}}
    - {file: {path: /a}, when: leads}  # by inventory_hostname
    - {command: "start {{ role }}"}  # by role
    - {file: {path: /a}, delegate_to: node1}  # delegate_to
    - {copy: {content: "{{ peers }}", dest: /a}}
    - {getent: {database: hosts}}  # site.yml:17 names hosts through groups
    - {stat: {path: "/net/{{ master }}"}}  # site.yml:19 names hosts through master
    - {command: sinfo, changed_when: false}  # may be its server
    - {stat: {path: "{{ home }}/a"}}  # site.yml:20 may start
    - {stat: {path: /usr/bin}}  # on a host that has changed
    - {find: {paths: /srv}}  # it may share a file with site.yml:5
""".lstrip()


def lay_out(project, tasks):
    """Only a node with a fork server can say that its files are its own."""
    project.inventory(INVENTORY, ssh="playbook_dir }}/keys" in tasks or "own" in tasks)
    head = "- hosts: all\n  gather_facts: false\n  tasks: [import_tasks: tasks.yml]\n"
    project.playbook(head + "  handlers: [{name: start, shell: 'sleep 1.5; touch seen'}]")
    project.write("tasks.yml", tasks)
    project.write("enrol", "echo >> seen")
    project.write("count", "test $(wc -l < seen) = 4")
    project.write("ask", f"test -e {project / 'keys/node1'}")
    project.write("list", "node2\nnode3\nnode4\n")
    for name in ("node2", "node3", "node4"):
        project.write(f"keys/{name}", "")
    (project / "alias").symlink_to("keys/node1")
    (project / "all").symlink_to("keys")
    (project / "links").mkdir()
    (project / "links/first").symlink_to("../alias")
    (project / "mount").symlink_to("disks/1")
    project.write("disks/0/key", "")
    (project / "disks/1").mkdir()
    project.write("server.yml", "- {shell: 'sleep 1.5; touch seen', changed_when: false}")
    project.write("client.yml", "- {shell: 'test -e seen', changed_when: false}")


@pytest.mark.parametrize("case", CASES)
def test_hosts_keep_the_order_of_the_linear_strategy(project, cluster, case):
    lay_out(project, CASES[case])
    result = project.run("-a", "--runners", cluster.runners(2))
    assert result.status == 0
    assert len(result.report["attempts"]) == 2


@pytest.mark.parametrize("case", ["all look at all", "unchanged hosts follow a link"])
@pytest.mark.parametrize("flags", [["--no-accelerate"], ["--nsets", "4", "-f", "1"]], ids=" ".join)
def test_the_order_holds_however_the_hosts_are_run(project, cluster, flags, case):
    lay_out(project, CASES[case])
    assert project.run("-a", "--runners", cluster.runners(2), *flags).status == 0


needs_mounts = pytest.mark.skipif(os.geteuid() or not can_unshare(), reason="it needs to mount")
# node1 is slow, and has node2's `disk` as `mount`. It must not yet see what node2 writes there.
LOOK_THEN_WRITE = """
    - {shell: "{{ slow }}; {{ slow }}", changed_when: false}
    - {stat: {path: "{{ playbook_dir }}/mount/late"}, register: it, failed_when: it.stat.exists}
    - copy: {content: "", dest: "{{ playbook_dir }}/disk/late"}
    """


def lay_out_mount(project, cluster, mount, hosts="node[1:2]"):
    """Runs `mount` in a namespace of node1's own, which has another `disk`."""
    project.inventory(INVENTORY.replace("node1 role=server", hosts).replace("node[2:4]", ""), True)
    project.playbook("- {hosts: all, gather_facts: false, tasks: [import_tasks: tasks.yml]}")
    project.write("tasks.yml", LOOK_THEN_WRITE)
    for folder in ("disk", "mount", "root"):
        (project / folder).mkdir()
    server = cluster.add_server("node1")
    server.kill()
    script = f'cd {project.directory} && {mount} && mount -t tmpfs tmpfs disk && exec "$@"'
    server.prefix = ["unshare", "--mount", "sh", "-c", script, "sh"]
    server.start()


@contextlib.contextmanager
def guest(command, sign):
    with subprocess.Popen(command) as process:
        try:
            wait_until(sign.exists, "the guest")
            yield
        finally:
            process.kill()


def container_with(project, folder):
    """A process with another root, in which that folder is mounted."""
    script = f"""
        cd {project / 'root'}; mount -t tmpfs tmpfs .; cd "$PWD"; mkdir usr data; cp -P /lib* . 2>&-
        mount --bind /usr usr; mount --bind {folder} data; touch data/.up; exec chroot . sleep 170
        """
    return guest(["unshare", "--mount", "sh", "-c", script], folder / ".up")


def chroot_in(_, folder):
    script = f"import os, time; os.chroot({str(folder)!r}); os.mkdir('/.up'); time.sleep(170)"
    return guest([sys.executable, "-c", script], folder / ".up")


@needs_mounts
@pytest.mark.parametrize("start", [container_with, chroot_in])
def test_a_node_keeps_its_turn_at_a_folder_that_its_guest_has(project, cluster, start):
    lay_out_mount(project, cluster, "mount --bind disk mount")
    with start(project, project / "disk"):
        assert project.run("-a").states == {"changed": "node[1-2]"}


@needs_mounts
@pytest.mark.parametrize(
    "way", ["ansible_connection=ssh", "ansible_shell_type=sh", "clushible_fork_server=false"]
)
def test_all_wait_at_files_if_some_hosts_are_reached_another_way(project, cluster, way):
    lay_out_mount(project, cluster, "mount --bind disk mount", f"node1 {way}\nnode2")
    assert project.run("-a").states == {"changed": "node[1-2]"}


needs_fuse = pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="it needs FUSE")


def lay_out_sshfs(project, cluster, hosts="node[1:2]"):
    mount = f"PATH={cluster.path} sshfs -o dir_cache=no node2:$PWD/disk mount"
    lay_out_mount(project, cluster, mount, hosts)


def listed_sshfs(user):
    """A command that makes only the kernel's entry, for tasks that do not enter the mount."""
    options = f"fd=3,rootmode=40000,user_id=$(id -u {user}),group_id=0"
    return f"mount -it fuse.sshfs -o {options} node2: mount 3<>/dev/fuse"


def assert_stops_at_mount(project, *flags):
    stopped = project.run("-a", *flags)
    assert stopped.status and "node1" not in stopped.in_state("ok") + stopped.in_state("changed")
    assert f"may use '{project / 'mount'}/'" in stopped.stdout + stopped.stderr
    return stopped


@needs_mounts
@needs_fuse
def test_sshfs_stops_the_run_unless_hosts_are_in_lockstep(project, cluster):
    lay_out_sshfs(project, cluster)
    assert "failed_when_result" not in assert_stops_at_mount(project).stdout
    (project / "disk/late").unlink(missing_ok=True)
    assert project.run("-a", "--split", "lockstep").states == {"changed": "node[1-2]"}
    elsewhere = """
        - ping:
        - {command: "true", delegate_to: localhost}
        - copy: {content: "", dest: "{{ own }}"}
        - stat: {path: /etc/os-release}
        """
    project.write("tasks.yml", elsewhere)
    assert project.run("-a").status == 0


@needs_mounts
@needs_fuse
def test_sshfs_is_found_on_a_node_whose_fork_server_does_not_start(project, cluster):
    picky = f'#!/bin/sh\n[ "$1" != -c ] && exec {sys.executable} "$@"'
    python = project.write("python", picky, mode=0o755)
    lay_out_sshfs(project, cluster, f"node1 ansible_python_interpreter={python}\nnode2")
    assert "node1: no fork server" in assert_stops_at_mount(project, "-v").stderr
    (project / "disk/late").unlink(missing_ok=True)
    assert project.run("-a", "--split", "lockstep").states == {"changed": "node[1-2]"}


@needs_mounts
@needs_fuse
@pytest.mark.parametrize("look", ["raw: test ! -e PATH", "stat: {path: PATH}, timeout: 99"])
def test_sshfs_is_found_however_the_task_is_run(project, cluster, look):
    lay_out_sshfs(project, cluster)
    look = look.replace("PATH", str(project / "mount/late"))
    write = LOOK_THEN_WRITE.splitlines()[-2].strip()
    project.write("tasks.yml", f"- {{{look}, changed_when: false, ignore_errors: true}}\n{write}")
    assert_stops_at_mount(project)


@needs_mounts
@needs_fuse
def test_another_users_sshfs_counts_only_for_a_task_that_becomes_that_user(project, cluster):
    lay_out_mount(project, cluster, listed_sshfs("nobody"))
    tasks = """
        - {stat: {path: "{{ '/etc' | lower }}"}, become: "{{ becomes }}", become_user: nobody}
        - copy: {content: "", dest: "{{ playbook_dir }}/disk/late"}
        """
    project.write("tasks.yml", tasks)
    assert project.run("-a", "-e", "becomes=no").states == {"changed": "node[1-2]"}
    assert_stops_at_mount(project, "-e", "becomes=yes", "-e", "ansible_pipelining=yes")


@needs_mounts
@needs_fuse
def test_a_task_that_sets_off_an_automount_stops_the_run_and_owes_its_handler(project, cluster):
    # A `touch` that mounts stands in for the automounter. Only node1 has a mount on `root`.
    lay_out_mount(project, cluster, "mount -t tmpfs tmpfs root")
    touch = f"#!/bin/sh\ncd {project.directory}; ! mountpoint -q root || {listed_sshfs('root')}"
    path = f"{project.write('bin/touch', touch, mode=0o755).parent}:{os.environ['PATH']}"
    task = {"command": "touch {{ playbook_dir }}/mount/a", "environment": {"PATH": path}}
    task |= {"notify": "mark", "when": "again is undefined"}
    handler = {"name": "mark", "file": {"path": "{{ own }}", "state": "touch"}}
    write = {"copy": {"content": "", "dest": "{{ playbook_dir }}/disk/late"}}
    project.playbook(json.dumps([play({"ping": None}, task, write, handlers=[handler])]))
    assert_stops_at_mount(project)
    assert not (project / "own.node1").exists()
    assert project.run("-a", "--split", "lockstep", "-e", "again=yes").status == 0
    assert (project / "own.node1").exists()


def test_a_raw_task_that_a_check_skips_needs_no_login(project, cluster):
    project.inventory(2, ssh=True)
    cluster.down("node2")
    tasks = {"raw": "test -e /etc/passwd"}, {"raw": f"touch {project / 'a'}"}
    project.playbook(json.dumps([play(*tasks)]))
    assert project.run("-a", "--check").status == 0


def test_split_free_lets_hosts_overtake(project):
    lay_out(project, CASES["a server"].replace("sleep 1.5", "until [ -e tried ]; do :; done"))
    tasks = (project / "tasks.yml").read_text().replace("= 4", "= 4 || ! touch tried")
    project.write("tasks.yml", tasks)
    assert project.run("-a", "--split", "free").in_state("failed")


def test_a_hung_host_holds_up_no_converged_one(project, cluster):
    lay_out(
        project,
        """
        - shell: "[ {{ inventory_hostname[-1] }} != 2 ] || until [ -e own*4 ]; do sleep .1; done"
          args: {chdir: "{{ playbook_dir }}"}
          changed_when: false
        - file: {path: "{{ playbook_dir }}/keys", state: directory}
        - import_tasks: many.yml
        - {command: "touch {{ own }}", changed_when: false}
        """,
    )
    project.write("many.yml", '- stat: {path: "{{ own }}"}\n' * 40)
    flags = ["--runners", cluster.runners(2), "--task-timeout", "60"]
    assert project.run("-a", *flags).states == {"ok": "node[1-4]"}


def test_a_handler_makes_nobody_wait_before_it_can_be_notified(project):
    project.inventory(INVENTORY, ssh=True)
    (project / "facts").mkdir()
    hung = f"[ $NODE != node2 ] || until [ -e {project / 'end.node4'} ]; do sleep .1; done; echo 0"
    project.write("facts/hung.fact", f"#!/bin/sh\n{hung}", mode=0o755)
    project.playbook(
        """
        - hosts: all
          fact_path: "{{ playbook_dir }}/facts"
          gather_subset: min
          environment: {NODE: "{{ inventory_hostname }}"}
          tasks:
            - {file: {path: "{{ playbook_dir }}/facts", state: directory}, notify: restart}
            - command: "touch {{ playbook_dir }}/end.{{ inventory_hostname }}"
              changed_when: false
          handlers: [{name: restart, service: {name: none, state: restarted}}]
        """
    )
    assert project.run("-a", "--task-timeout", "60").states == {"ok": "node[1-4]"}


def test_a_hung_host_is_waited_for_until_the_task_timeout(project):
    lay_out(project, "[{command: sleep 100, when: role is defined}, ping: ]")
    result = project.run("-a", "--task-timeout", "3")
    assert result.states == {"timed_out": "node1", "ok": "node[2-4]"}


def test_lint_says_where_hosts_may_wait_and_why(project):
    project.inventory(INVENTORY)
    project.playbook(WAITS)
    found = json.loads(project.command("lint", "--json", "site.yml").stdout)
    expected = {n: line.partition("  # ")[2] for n, line in enumerate(WAITS.splitlines(), 1)}
    said = {wait["line"]: f"{wait['cause']} {wait['consequence']}" for wait in found["waits"]}
    assert said.keys() == {number for number in expected if expected[number]}
    assert {number: text for number, text in said.items() if expected[number] not in text} == {}
    free = project.command("lint", "--split", "free", "site.yml").stdout
    assert free == "mode: uncoordinated (no host observes another)\n"


def test_a_looped_include_has_the_order_of_the_loop(project, cluster, ansible):
    loop = """
        - include_tasks: say.yml
          loop: [a, b, c]
          when: item == 'c' or inventory_hostname != 'node1'
        """
    lay_out(project, loop)
    project.write("say.yml", "- shell: printf {{ item }} >> said.{{ inventory_hostname }}")
    assert project.run("-a", "--runners", cluster.runners(2), "-f", "1").status == 0
    assert {(project / f"said.node{n}").read_text() for n in (2, 3, 4)} == {"abc"}


@pytest.mark.parametrize(
    "plays",
    [
        """
        - hosts: all
          gather_facts: false
          tasks:
            - {copy: {content: "", dest: "{{ playbook_dir }}/up"}, when: "'last' in group_names"}
            - {command: "test -e {{ playbook_dir }}/up", changed_when: false}
        """,
        """
        - {hosts: last, gather_facts: false, tasks: [copy: {content: "", dest: "{{ up }}"}]}
        - hosts: all
          gather_facts: false
          tasks:
            - {shell: "test -e {{ up }} && echo {{ groups.last[0] }}", changed_when: false}
        """,
    ],
    ids=["in its play", "in an earlier play"],
)
def test_a_server_goes_before_the_hosts_that_use_it(project, plays):
    project.inventory("node[1:3]\n[last]\nnode4\n[all:vars]\nup={{ playbook_dir }}/up")
    project.playbook(plays)
    refused = project.run("-w", "node1", "--within", "node[1-4]")
    assert (refused.status, refused.report) == (1, None) and "node4" in refused.stderr
    assert project.command("hold", "node4", "--reason", "repair").status == 0
    assert project.run("-a", "--partition-only").status == 0
    assert project.command("release", "node4").status == 0
    assert project.run("-a", "--canary", "1").states == {"ok": "node[1-3]", "changed": "node4"}
    assert project.run("-w", "node1", "--within", "node[1-4]").states == {"ok": "node1"}


def test_a_server_goes_first_though_the_task_that_names_it_leaves_it_out(project):
    project.inventory(4)
    look = {"stat": {"path": "/net/node4/a"}, "when": "inventory_hostname != 'node4'"}
    plays = play({"command": "export"}, hosts="node4"), play(look, {"command": "mount -a"})
    project.playbook(json.dumps(plays))
    refused = project.run("-w", "node1", "--within", "node[1-4]", "--partition-only")
    assert refused.status == 1 and "node4" in refused.stderr


def test_too_few_canaries_for_the_servers_are_refused_with_their_number(project):
    project.inventory("node[1:3]\n[servers]\nnode[4:5]")
    tasks = """[{command: start, when: "'servers' in group_names"}, command: use]"""
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: {tasks}}}")
    refused = project.run("-a", "--canary", "1")
    assert refused.status == 1 and "--canary 2" in refused.stderr.replace("=", " ")


ON_DISKS = {"command": "export", "when": "'disks' in group_names"}
ELSEWHERE = {"when": "'disks' not in group_names"}
USE = {"command": "mount {{ groups.disks | join(':') }}"}


def write_of(content):
    return [{"copy": {"content": content, "dest": "/etc/a"}}, {"command": "restart"}]


@pytest.mark.parametrize(
    "plays, is_needed",
    [
        ([("all", [ON_DISKS, USE])], True),
        ([("disks", [{"command": "export"}]), ("compute", [USE])], True),
        ([("all", [ON_DISKS, *write_of("{{ groups['disks'] }}")])], True),
        ([("all", [ON_DISKS, *write_of("{{ stores }}")])], True),
        ([("disks", [{"command": "export"}]), ("all", [{**USE, **ELSEWHERE}])], True),
        ([("all", [USE, ON_DISKS])], False),
        ([("all", [{**ON_DISKS, **ELSEWHERE}, USE])], False),
        ([("all", [ON_DISKS, *write_of("node[1-7],{{ groups.disks }}")])], False),
        ([("all", [ON_DISKS, {"command": "restart"}])], False),
        ([("all", [ON_DISKS, {**ON_DISKS, **USE}, {"command": "restart"}])], False),
        ([("all", [ON_DISKS, *write_of("{{ groups.disks + groups.compute }}")])], False),
        (
            [("all", [ON_DISKS, *write_of("{{ inventory_hostname in (groups.disks or []) }}")])],
            False,
        ),
    ],
)
def test_a_larger_group_goes_first_only_if_others_name_it(project, plays, is_needed):
    project.inventory(
        "[compute]\nnode[1:7]\n[disks]\nio[1:5]\n[all:vars]\nstores=io1,io2,io3,io4,io5"
    )
    project.playbook(json.dumps([play(*tasks, hosts=hosts) for hosts, tasks in plays]))
    result = project.run("-w", "node1", "--within", "node[1-7],io[1-5]", "--partition-only")
    assert (result.status, "io[1-5]" in result.stderr) == (int(is_needed), is_needed)
