"""A runner that would load other files than the home runner gets no hosts."""

import json
import os
import shutil
import subprocess

import pytest
from harness.scripted import Step, play
from harness.views import after
from test_localhost import needs_own_tmp, tmp_of

pytestmark = needs_own_tmp

VARS_PLUGIN = """
import subprocess
from ansible.plugins.vars import BaseVarsPlugin

class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities, cache=True):
        return {"word": subprocess.getoutput("cat /tmp/word")} if entities[0].name == "all" else {}
"""
HELLO = """
from ansible.plugins.action import ActionBase
from ansible_collections.site.base.plugins.module_utils.word import WORD

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"failed": WORD != "right"}
"""
INVENTORY = """
from ansible.plugins.inventory import BaseInventoryPlugin

class InventoryModule(BaseInventoryPlugin):
    NAME = "site.own.none"
"""
IMPORTED = """
class FilterModule:
    def __init__(self):
        self.word = open("/tmp/imported").read()

    def filters(self):
        return {"imported": lambda _: self.word}
"""


@pytest.mark.parametrize(
    "path, text, flags, named",
    [
        ("roles/r/defaults/main.yml", "word: {}", [], "'/tmp/roles/r'"),
        ("hosts/group_vars/all.yml", "word: {}", ["-i", "/tmp/hosts"], "'/tmp/hosts/group_vars'"),
        ("hosts/more", "[all:vars]\nword={}", ["-i", "/tmp/hosts"], "'/tmp/hosts/more'"),
        ("extra.yml", "word: {}", ["-e", "@/tmp/extra.yml"], "'/tmp/extra.yml'"),
        ("word", "{}", [], "the result of vars plugins"),
        ("imported", "{}", ["-e", "word={{0|imported}}"], "'/tmp/imported'"),
    ],
)
def test_a_runner_that_loads_other_files_is_left_out(project, cluster, path, text, flags, named):
    project.inventory(4)
    project.playbook("- {hosts: all, gather_facts: false, roles: [/tmp/roles/r]}")
    if path == "word":
        project.write("vars_plugins/stored.py", VARS_PLUGIN)
    if path == "imported":
        project.write("filter_plugins/imported.py", IMPORTED)
    runners = cluster.runners(3)
    words = {"svc1": "odd", "svc2": "right", "svc3": "right"}
    for name, word in words.items():
        files = {
            "roles/r/tasks/main.yml": "- assert: {that: word == 'right'}",
            "roles/unused": name,
            "roles/r/meta/.galaxy_install_info": name,
        }
        for below, content in {**files, path: text.format(word)}.items():
            (tmp_of(cluster, name) / below).parent.mkdir(parents=True, exist_ok=True)
            (tmp_of(cluster, name) / below).write_text(content)
    flags = ["-i", "inventory.ini", *flags]
    result = project.run("-a", "--runners", runners, "--localhost", "svc2", "--nsets", 3, *flags)
    assert result.states == {"ok": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc2", "svc3"}
    assert f"{named} is not the same there as on svc2" in result.stdout + result.stderr


def test_vaulted_values_of_a_vars_plugin_are_compared(project, cluster, ansible):
    project.inventory(2)
    project.playbook("- {hosts: all, gather_facts: false, tasks: [debug: ]}")
    plugin = VARS_PLUGIN.replace('{"word": subprocess.getoutput("cat /tmp/word")}', "LOAD")
    project.write(
        "vars_plugins/stored.py", plugin.replace("LOAD", "loader.load_from_file('/tmp/v')")
    )
    runners = cluster.runners(2)
    for number in (1, 2):
        text = f"unused: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3{number}\n"
        (tmp_of(cluster, f"svc{number}") / "v").write_text(text)
    result = project.run("-a", "--runners", runners, "--nsets", 2)
    assert {host["runner"] for host in result.hosts.values()} == {"svc1"}
    assert "the result of vars plugins is not the same there" in result.stdout


def test_a_runner_with_other_settings_in_its_environment_is_left_out(project, cluster):
    project.inventory(2)
    project.playbook(json.dumps([play({"debug": None})]))
    odd = """
        #!/bin/sh
        [ $(hostname) = svc1 ] || export ANSIBLE_HASH_BEHAVIOUR=merge
        exec ansible-playbook "$@"
        """
    flags = ["--runners", cluster.runners(2), "--nsets", 2]
    result = project.run("-a", *flags, "--playbook-cmd", project.write("odd", odd, mode=0o755))
    assert {host["runner"] for host in result.hosts.values()} == {"svc1"}
    assert "the variable ANSIBLE_HASH_BEHAVIOUR is not the same there" in result.stdout


def test_the_home_runner_reads_a_dynamic_inventory(project, cluster):
    project.inventory(4)
    script = """#!/bin/sh\necho '{"all": {"vars": {"word": "'$(hostname)'"}}}'"""
    project.write("dynamic", script, mode=0o755)
    project.playbook("- {hosts: all, gather_facts: false, tasks: [assert: {that: word == home}]}")
    runners = cluster.runners(2)
    for home in ("svc1", "svc2"):
        flags = ["-i", "inventory.ini", "-i", "dynamic", "-e", f"home={home}"]
        result = project.run("-a", "--runners", runners, "--localhost", home, *flags)
        assert result.states == {"ok": "node[1-4]"}


def test_collections_beside_ansible_are_compared_by_content(project, cluster, tmp_path, ansible):
    project.inventory(3)
    project.playbook(json.dumps([play({"site.own.hello": None})]))
    for name, word in {"svc1": "right", "svc2": "right", "svc3": "odd"}.items():
        packages = tmp_path / name / "site-packages"
        files = {
            "own/plugins/action/hello.py": HELLO,
            "base/plugins/module_utils/word.py": f"WORD = '{word}'",
            "base/MANIFEST.json": "{}",
        }
        for below, text in files.items():
            path = packages / "ansible_collections/site" / below
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        cluster.add_server(name, env={"PYTHONPATH": packages})
    result = project.run("-a", "--runners", cluster.runners(3), "--nsets", 3)
    assert result.states == {"ok": "node[1-3]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    assert "'ansible_collections/site/base/plugins' is not the same there" in result.stdout


def test_a_runner_in_another_time_zone_is_left_out_if_that_shows(project, cluster):
    project.inventory(2)
    cluster.add_server("svc2", env={"TZ": "ODD-5:17"})
    for message, used in {"{{ now() }}": {"svc1"}, "no time": {"svc1", "svc2"}}.items():
        project.playbook(json.dumps([play({"debug": {"msg": message}})]))
        result = project.run("-a", "--runners", cluster.runners(2), "--nsets", 2)
        assert {host["runner"] for host in result.hosts.values()} == used


def run_with_stale(project, cluster, tmp_path, path, margin=0, stale="word: stale"):
    """svc3 sees another version of that file, or none."""
    project.inventory(3)
    padded = "#" * margin + "\n{}\n" + "#" * margin
    if stale:
        project.write(path, padded.format(stale))
    shutil.copytree(project.directory, tmp_path / "stale", copy_function=shutil.copy)
    project.write(path, padded.format("word: fresh"))
    cluster.add_server("svc3", settings=after(f"--bind {tmp_path}/stale {project.directory}"))
    # Without --nsets, the run might end before a slow runner has answered.
    return lambda *flags: project.run("-a", "--runners", cluster.runners(3), "--nsets", 3, *flags)


@pytest.mark.parametrize("path", ["vars.yml", "group_vars/all.yml", "files/f", "page.j2"])
def test_a_runner_with_a_stale_mount_is_left_out(project, cluster, tmp_path, path):
    for name in ("vars.yml", "page.j2"):
        project.write(name, "{}")
    task = {"debug": {"msg": "{{ lookup('template', 'page.j2') }}"}}
    project.playbook(json.dumps([play(task, vars_files=["vars.yml"])]))
    margin = 0 if path == "files/f" else 9 << 20 if path == "vars.yml" else 1 << 16
    result = run_with_stale(project, cluster, tmp_path, path, margin)()
    assert (result.status, result.states) == (0, {"ok": "node[1-3]"})
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    assert f"'{path.split('/')[0]}' is not the same there as on svc1" in result.stdout
    assert "batches on svc[1-2];" in result.stdout


def delay_login(cluster, tmp_path, name):
    login = tmp_path / "login"
    login.write_text('#!/bin/sh\nsleep 10\neval "$SSH_ORIGINAL_COMMAND"')
    login.chmod(0o755)
    cluster.add_server(name, settings=[f"ForceCommand {login}"])


@pytest.mark.parametrize("path", ["group_vars/all.yml", "more.yml"])
def test_a_late_home_runner_is_waited_for(project, cluster, tmp_path, path):
    """Its variables count, and so do the targets of its inventory."""
    project.inventory(2)
    project.write("more.yml", "new: {hosts: {node1: }}")
    project.write("group_vars/all.yml", "word: fresh")
    project.playbook(json.dumps([play({"assert": {"that": "word == 'fresh'"}})]))
    stale = shutil.copytree(project.directory, tmp_path / "stale")
    (stale / path).write_text("new: {hosts: {node2: }}" if path == "more.yml" else "word: stale")
    cluster.add_server("svc2", settings=after(f"--bind {stale} {project.directory}"))
    delay_login(cluster, tmp_path, "svc1")
    flags = ["-i", "inventory.ini", "-i", "more.yml", "--runners", cluster.runners(2)]
    result = project.run("-w", "@inventory:new", *flags)
    assert (result.status, result.states) == (0, {"ok": "node1"})
    assert result.hosts["node1"]["runner"] == "svc1"


@pytest.mark.parametrize("stage", ["login", "ansible"])
def test_a_home_runner_that_hangs_at_the_start_is_lost(project, cluster, stage):
    project.inventory(1)
    project.playbook(json.dumps([play({"debug": None})]))
    hang = '#!/bin/sh\n[ $(hostname) != svc1 ] || exec sleep 170\nexec ansible-playbook "$@"\n'
    flags = ["--runners", cluster.runners(2), "--runner-timeout", 5]
    if stage == "login":
        cluster["svc1"].freeze()
    result = project.run("-a", *flags, "--playbook-cmd", project.write("hang", hang, mode=0o755))
    assert (result.status, result.hosts["node1"]["runner"]) == (0, "svc2")
    assert ("silent for" if stage == "login" else "has not read the project") in result.stderr


def test_runners_that_differ_are_refused_while_the_home_runner_is_away(project, cluster, tmp_path):
    project.playbook(json.dumps([play({"debug": {"var": "word"}})]))
    run = run_with_stale(project, cluster, tmp_path, "group_vars/all.yml")
    delay_login(cluster, tmp_path, "svc2")
    cluster.runners(3)
    cluster.down("svc1")
    result = run()
    assert result.status and not result.in_state("ok")
    assert "which is right: 'group_vars' is not the same on svc" in result.stdout + result.stderr


OUT = "{{ out }}/{{ inventory_hostname }}"
# Each has the file, how it differs, and a task that the survey's digests do not protect.
READERS = {
    "a computed name": ("note", {}, {"copy": {"src": "{{ 'no' ~ 'te' }}", "dest": OUT}}),
    "ignored errors": (
        "note",
        {},
        {"copy": {"content": "{{ lookup('file', 'no' ~ 'te', errors='ignore') }}.", "dest": OUT}},
    ),
    "an ignored condition": (
        "note",
        {},
        {
            "copy": {"src": "note", "dest": OUT},
            "when": "q('file', 'no' ~ 'te', errors='ignore') > []",
        },
    ),
    "an ignored task": ("note", {}, {"copy": {"src": "note", "dest": OUT}, "ignore_errors": True}),
    "a large file": ("files/f", {"margin": 9 << 20}, {"copy": {"src": "f", "dest": OUT}}),
    "a large folder": ("files/z", {}, {"copy": {"src": "z", "dest": OUT}}),
    "a new file": ("data/.new", {"stale": ""}, {"copy": {"src": "data", "dest": OUT}}),
    "a first choice": (
        "data/new",
        {"stale": ""},
        {"copy": {"src": "{{ lookup('first_found', ['data/new', 'data/old']) }}", "dest": OUT}},
    ),
    "rsync": ("data/f", {}, {"ansible.posix.synchronize": {"src": "data/", "dest": OUT}}),
    "a plugin": ("note", {}, {"copy": {"content": "{{ 'note' | read }}", "dest": OUT}}),
    "a role's module": (
        "more/late/library/unused.py",
        {},
        {"include_role": {"name": "{{ lookup('pipe', 'echo more') }}/late"}},
    ),
    "a collection": (
        "collections/ansible_collections/site/late/plugins/module_utils/unused.py",
        {},
        {"include_role": {"name": "{{ lookup('pipe', 'echo site') }}.late.r"}},
    ),
}
READ = """
class FilterModule:
    def filters(self):
        return {"read": lambda name: open(name).read()}
"""


def lay_out_reader(project, tmp_path, case):
    (tmp_path / "out").mkdir()
    project.write("data/old", "")
    project.write("filter_plugins/read.py", READ)
    for role in ("more/late", "collections/ansible_collections/site/late/roles/r"):
        project.write(
            f"{role}/tasks/main.yml", json.dumps([{"copy": {"content": ".", "dest": OUT}}])
        )
    for number in range(5000 if case == "a large folder" else 0):
        project.write(f"files/{number}", "")
    project.playbook(json.dumps([play(READERS[case][2], vars={"out": str(tmp_path / "out")})]))


@pytest.mark.parametrize("case", READERS)
def test_no_host_gets_a_stale_file(project, cluster, tmp_path, ansible, case):
    if case == "rsync" and not str(ansible).startswith("/usr/"):
        pytest.skip("only the system's Ansible has ansible.posix")
    lay_out_reader(project, tmp_path, case)
    path, how, _ = READERS[case]
    result = run_with_stale(project, cluster, tmp_path, path, **how)()
    assert result.status
    assert f"'{path}' is not the same on svc3 as on svc1" in result.stdout
    spared = {name for name, host in result.hosts.items() if host["runner"] == "svc3"}
    assert spared.isdisjoint(os.listdir(tmp_path / "out"))
    assert {result.hosts[name]["state"] for name in spared} <= {"failed", "not_run"}


@pytest.mark.parametrize("case", sorted(READERS.keys() - {"rsync"}))
def test_a_runner_may_have_a_copy_of_the_project(project, cluster, tmp_path, case):
    lay_out_reader(project, tmp_path, case)
    path, how, _ = READERS[case]
    how = {**how, "stale": "word: fresh"}
    result = run_with_stale(project, cluster, tmp_path, path, **how)()
    assert (result.status, result.states) == (0, {"changed": "node[1-3]"})
    assert len({host["runner"] for host in result.hosts.values()}) == 3


@pytest.mark.parametrize("change", ["chmod 600 templates/1/t", "ln -sfn 1 templates/latest"])
def test_modes_and_links_are_compared(project, cluster, tmp_path, change):
    for name in "12":
        project.write(f"templates/{name}/t", name)
    (project / "templates/latest").symlink_to("2")
    project.playbook(json.dumps([play({"debug": None})]))
    shutil.copytree(project.directory, tmp_path / "odd", symlinks=True)
    subprocess.run(change.split(), cwd=tmp_path / "odd", check=True)
    project.inventory(2)
    shutil.copy(project / "inventory.ini", tmp_path / "odd")
    cluster.add_server("svc2", settings=after(f"--bind {tmp_path}/odd {project.directory}"))
    result = project.run("-a", "--runners", cluster.runners(2), "--nsets", 2)
    assert result.status == 0 and "'templates' is not the same there" in result.stdout


def test_what_the_survey_has_compared_is_not_compared_again(project, cluster, tmp_path):
    """The survey passes over an editor's backup, and the names in the folder would not."""
    project.write("group_vars/all/word.yml", "word: same")
    project.playbook(json.dumps([play({"debug": {"var": "word"}})]))
    result = run_with_stale(project, cluster, tmp_path, "group_vars/all/word.yml~", stale="")()
    assert (result.status, len({host["runner"] for host in result.hosts.values()})) == (0, 3)


@pytest.mark.parametrize("word, status", [("old", 0), ("new", 2)])
def test_a_role_that_a_local_task_rewrites_is_compared_again(project, cluster, word, status):
    project.inventory(2)
    project.playbook("- {hosts: all, gather_facts: false, roles: [/tmp/r]}")
    write = {"copy": {"content": f"word: {word}", "dest": "/tmp/r/vars/made.yml"}}
    read = {"include_vars": "made.yml"}
    tasks = [read, {**write, "delegate_to": "localhost", "run_once": True}, read]
    runners = cluster.runners(2)
    for name in ("svc1", "svc2"):
        for path, text in {
            "tasks/main.yml": json.dumps(tasks),
            "vars/made.yml": "word: old",
        }.items():
            (tmp_of(cluster, name) / "r" / path).parent.mkdir(parents=True)
            (tmp_of(cluster, name) / "r" / path).write_text(text)
    result = project.run("-a", "--runners", runners, "--nsets", 2)
    assert result.status == status
    assert ("made.yml' is not the same on svc2" in result.stdout) == bool(status)


def test_a_stale_file_that_has_stopped_a_run_leaves_the_runner_out(project, cluster, tmp_path):
    lay_out_reader(project, tmp_path, "a computed name")
    run = run_with_stale(project, cluster, tmp_path, "note")
    first, second = run(), run()
    assert first.status and second.status == 0
    assert "'note' is not the same there" in second.stdout


@pytest.mark.parametrize("is_copy", [False, True])
def test_without_the_home_runner_only_shared_files_count(project, cluster, tmp_path, is_copy):
    project.inventory(2)
    (tmp_path / "steps").mkdir()
    (project / "steps").symlink_to(tmp_path / "steps")
    work, out = Step(project, "work").hold("node1", "node2"), tmp_path / "out"
    out.mkdir()
    read = READERS["a computed name"][2]
    project.playbook(json.dumps([play(work, read, vars={"out": str(out)})]))
    project.write("note", "stale")
    shutil.copytree(project.directory, tmp_path / "copy", symlinks=True)
    project.write("note", "fresh")
    if is_copy:
        cluster.add_server("svc2", settings=after(f"--bind {tmp_path}/copy {project.directory}"))
    flags = ["--runners", cluster.runners(2), "--nsets", 2, "--retries", 1, "--runner-timeout", 5]
    run = project.start("-a", *flags)
    run.wait_until(lambda: len(work.began) == 2, "hosts in the step")
    cluster["svc1"].kill()
    work.release()
    result = run.wait()
    assert [path.read_text() for path in out.iterdir()] == ([] if is_copy else ["fresh"] * 2)
    assert bool(result.status) == ("svc1 is lost, so '" in result.stdout) == is_copy


def test_what_a_run_has_written_makes_no_late_runner_odd(project, cluster):
    project.inventory(1)
    project.write("files/old", "")
    both = "until [ $(grep -c runner_[jl] events) = 2 ]; do sleep 0.1; done"
    task = {"shell": f"rm files/old; touch files/new; timeout 100 sh -c '{both}'"}
    project.playbook(json.dumps([play(task)]))
    wait = f"timeout 100 sh -c 'until [ -e {project / 'files/new'} ]; do sleep 0.1; done'"
    login = project.write("login", f'#!/bin/sh\n{wait}\neval "$SSH_ORIGINAL_COMMAND"', mode=0o755)
    cluster.add_server("svc2", settings=[f"ForceCommand {login}"])
    result = project.run("-a", "--runners", cluster.runners(2), "--events", "events")
    assert (result.status, result.states) == (0, {"changed": "node1"})
    assert (project / "events").read_text().count("runner_joined") == 2


def test_a_collection_of_the_inventory_makes_no_runner_odd(project, cluster):
    project.inventory(2)
    project.playbook(json.dumps([play({"debug": None})]))
    project.write("collections/ansible_collections/site/own/plugins/inventory/none.py", INVENTORY)
    project.write("dynamic.yml", "plugin: site.own.none")
    flags = ["-i", "inventory.ini", "-i", "dynamic.yml", "--nsets", 2]
    result = project.run("-a", "--runners", cluster.runners(2), *flags)
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    assert "warning" not in result.stdout
