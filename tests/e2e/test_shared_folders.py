"""Both ends of a shared folder keep their turn, or the run stops."""

import contextlib
import json
import os
import subprocess
import sys

import pytest
from harness.namespaces import can_unshare
from harness.scripted import play
from harness.waiting import wait_until
from test_order import INVENTORY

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
    stopped = assert_stops_at_mount(project)
    assert "failed_when_result" not in stopped.stdout
    assert stopped.hosts["node1"]["state"] == "failed"
    assert "may use" in json.dumps(stopped.hosts["node1"])  # and not its `failed_when`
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
