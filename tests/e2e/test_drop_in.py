"""`clushible ansible-playbook` and its link, beside the real program and under its real callers."""

import json
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest
from harness.project import WAIT_FOR_WORKERS
from harness.waiting import wait_until

PLAYBOOK = """
- hosts: localhost
  gather_facts: false
  tasks:
    - debug: {msg: "{{ lookup('env', 'FROM_CALLER') }} {{ ansible_limit | default('all') }}"}
- {hosts: nobody, tasks: [ping: ]}
- name: Nodes
  hosts: all
  gather_facts: false
  roles: [web]
  tasks:
    - name: Greet {{ inventory_hostname }}
      debug: {msg: "{{ item }}"}
      loop: [a, b, c]
      when: item != 'b' or inventory_hostname == 'node3'
    - {debug: {msg: "{{ 'swordfish' }}"}, no_log: true}
    - {debug: {msg: once}, run_once: true}
    - {command: "true", register: tried, until: tried.attempts | default(0) > 1, delay: 0}
    - {fail: {msg: meant}, when: inventory_hostname == 'node2', ignore_errors: true}
    - block: [{fail: {msg: caught}, when: inventory_hostname == 'node1'}]
      rescue: [debug: {msg: rescued}]
    - {include_tasks: more.yml, loop: [1, 2]}
    - {fail: {msg: last}, when: inventory_hostname == 'node4'}
- {hosts: all, gather_facts: false, serial: 2, tasks: [set_stats: {data: {seen: 1}}]}
"""
COUNTER = """
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "counter"

    def v2_playbook_on_start(self, playbook):
        print("start")

    def v2_playbook_on_task_start(self, task, is_conditional):
        print("task", task.get_name())

    def v2_runner_on_ok(self, result):
        print("ok", result._host.name)
        {}

    def v2_playbook_on_stats(self, stats):
        print("stats", *sorted(stats.ok.items()))
"""
PINGS = "- {hosts: all, gather_facts: false, tasks: [{debug: , name: a}, {debug: , name: b}]}"


class Site:
    def __init__(self, project, cluster):
        self.project = project
        self.real = project.ansible or shutil.which("ansible-playbook")
        project.inventory(4)
        project.playbook(PLAYBOOK)
        copy = "{content: 'new\\n', dest: '{{ playbook_dir }}/out/{{ inventory_hostname }}'}"
        project.write("roles/web/tasks/main.yml", f"- {{copy: {copy}, notify: reload}}")
        project.write("roles/web/handlers/main.yml", "- {name: reload, debug: }")
        project.write("more.yml", "- debug: {var: item}")
        self.configure(f'runners = "{cluster.runners(2)}"')
        self.link = project.home / "bin/ansible-playbook"
        self.link.parent.mkdir()
        self.link.symlink_to(project.binary)

    def configure(self, *lines):
        self.lines = [*getattr(self, "lines", []), *lines]
        ansible = f'[ansible]\nplaybook_cmd = "{self.real}"\ntags = "never"\n'
        self.project.config.write_text(ansible + "\n".join(["[clushible]", *self.lines]))

    def start(self, *words, **env):
        shutil.rmtree(self.project / "out", ignore_errors=True)
        (self.project / "out").mkdir()
        return subprocess.Popen(
            words,
            cwd=self.project.directory,
            env={**self.project.env, **WAIT_FOR_WORKERS, "FROM_CALLER": "hello", **env},
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, *words, **env):
        process = self.start(*words, **env)
        stdout, stderr = process.communicate(timeout=300)
        print(*words, stdout, stderr, sep="\n")
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)

    def both(self, *words, **env):
        return [self.run(program, *words, **env) for program in (self.real, self.link)]

    def with_link(self):
        return f"{self.link.parent}:{self.project.env['PATH']}"


@pytest.fixture
def site(project, cluster):
    return Site(project, cluster)


@pytest.fixture
def each_site(project, cluster, ansible):
    return Site(project, cluster)


def sections(text):
    """Within a task, hosts end in any order."""
    text = re.sub(r"/\S*/tmp\w+|\S*ansible-local\S*", "TEMPORARY", text)
    text = re.sub(r"(?<= for )node.*?(?= =>)", lambda m: str(sorted(m[0].split(", "))), text)
    parts = re.split(r"^((?:PLAY|TASK|RUNNING HANDLER|NO MORE) .*)$", text, flags=re.MULTILINE)
    return [sorted(filter(None, part.splitlines())) for part in parts]


def test_the_default_callback_prints_one_run(each_site):
    each_site.configure('valid_targets = "node[1-4]"')
    plain, ours = each_site.both("site.yml", "--diff", ANSIBLE_SHOW_CUSTOM_STATS="1")
    assert sections(ours.stdout) == sections(plain.stdout)
    assert ours.returncode == plain.returncode == 2
    assert "hello all" in ours.stdout and "swordfish" not in ours.stdout
    report = each_site.project.command("show", report=True)
    assert report.states == {"ok": "localhost", "changed": "node[1-3]", "failed": "node4"}
    assert {host["runner"] for host in report.hosts.values()} == {"svc1", "svc2"}


def test_json_junit_and_profile_tasks_have_what_they_have_in_plain(each_site):
    site = each_site

    def outline(program, folder):
        ran = site.run(
            program,
            "site.yml",
            ANSIBLE_STDOUT_CALLBACK="json",
            ANSIBLE_CALLBACKS_ENABLED="junit,profile_tasks",
            ANSIBLE_COLLECTIONS_PATH="/usr/lib/python3/dist-packages",
            JUNIT_OUTPUT_DIR=str(site.project.home / folder),
        )
        document, end = json.JSONDecoder().raw_decode(ran.stdout, ran.stdout.index("{\n"))
        tasks = [task for play in document["plays"] for task in play["tasks"]]
        results = [
            (task["task"]["name"], {h: r.get("msg") for h, r in task["hosts"].items()})
            for task in tasks
        ]
        (report,) = (site.project.home / folder).iterdir()
        cases = sorted(case.get("name") for case in ElementTree.parse(report).iter("testcase"))
        profile = sorted(re.findall(r"^(.+?) -+ [\d.]+s$", ran.stdout[end:], re.MULTILINE))
        return document["stats"], results, cases, profile

    plain = outline(site.real, "plain")
    assert all(plain) and outline(site.link, "ours") == plain


@pytest.mark.parametrize(
    "words, tasks",
    [
        (["-l", "node1:node3", "-bf1", "--become-m=su", "-e", ""], "debug: {var: ansible_limit}"),
        (["-c", "ssh", "-e", "ansible_connection=ssh ansible_port=1"], "ping: "),
        ([], "{fail: , when: inventory_hostname == 'node1', any_errors_fatal: true}, ping: "),
        ([], "{debug: , changed_when: true, notify: missing}"),
        ([], "no_such_module: "),
        (["-l", "nobody"], "ping: "),
        (["--no-such-option"], "ping: "),
    ],
    ids=["flags", "unreachable", "fatal", "abort", "syntax", "no host", "unknown"],
)
def test_the_exit_status_is_ansibles(site, words, tasks):
    site.project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [{tasks}]}}")
    plain, ours = site.both("site.yml", *words)
    assert ours.returncode == plain.returncode
    assert ("PLAY RECAP" in ours.stdout) == ("PLAY RECAP" in plain.stdout)
    assert ours.returncode == 0 or ours.stdout + ours.stderr
    if words[:1] == ["-l"] or "any_errors" in tasks:
        assert sections(ours.stdout) == sections(plain.stdout)


def test_what_runs_no_play_goes_to_the_real_program_and_never_back(site):
    wrapper = site.project.write("../wrapper/ansible-playbook", "", mode=0o755)
    wrapper.write_text(f'#!/bin/sh\n{site.project.binary} ansible-playbook "$@"\n')
    site.project.config.write_text("")
    path = f"{wrapper.parent}:{site.with_link()}"
    for words in (["--vers"], ["site.yml", "--list-tasks"], ["--syntax-check", "site.yml"]):
        plain, ours = site.both(*words, PATH=path)
        assert (ours.returncode, ours.stdout) == (0, plain.stdout)
    site.project.playbook(PINGS)
    ran = site.run(site.link, "site.yml", PATH=path)
    assert ran.returncode == 0 and "ok=2" in ran.stdout
    assert len(list(site.project.state.rglob("*.journal"))) == 1


def test_guards_and_locks_hold_also_for_hosts_that_the_playbook_adds(site):
    site.project.playbook(
        """
        - hosts: node1
          gather_facts: false
          tasks:
            - shell: echo {{ new }} ansible_connection=local > more.ini
            - meta: refresh_inventory
        - {hosts: late*, gather_facts: false, tasks: [debug: ]}
        """
    )
    site.configure('protected = "node4,late2"')
    assert "only Ansible's flags work" in site.run(site.link, "site.yml").stderr
    site.project.write("more.ini", "late3")
    assert site.project.command("hold", "late3", "--reason", "repair", "-i", "more.ini").status == 0
    words = [site.link, "site.yml", "-i", "inventory.ini", "-i", "more.ini", "-l", "!node4", "-e"]
    for name, said in (("late2", "protected"), ("late3", "repair"), ("late1", "ok: [late1]")):
        site.project.write("more.ini", "")
        ran = site.run(*words, f"new={name}")
        assert said in ran.stdout + ran.stderr and (ran.returncode == 0) == (name == "late1")
    assert site.project.command("show", report=True).hosts["late1"]["state"] == "ok"
    assert "late1" in site.project.command("show", "--host", "late1").stdout


@pytest.mark.parametrize("flags", [[], ["--canary", "1"], ["--split", "independent"]], ids=str)
def test_callbacks_see_one_run_under_our_own_name(site, flags):
    site.project.playbook(PINGS)
    site.project.write("callback_plugins/counter.py", COUNTER.format(""))
    result = site.project.run("-a", "--tags", "all", *flags)
    hosts = [f"ok node{number}" for number in range(1, 5)]
    lines = result.stdout.splitlines()[:12]
    assert [*lines[:2], *sorted(lines[2:6]), lines[6], *sorted(lines[7:11]), lines[11]] == [
        *("start", "task a", *hosts, "task b", *hosts),
        "stats ('node1', 2) ('node2', 2) ('node3', 2) ('node4', 2)",
    ]
    assert "TASK [" not in result.stdout and len(result.report["attempts"]) > 1


@pytest.mark.parametrize("trouble", ["import os; os._exit(3)", "1 / 0"])
def test_a_crashing_callback_loses_no_result(site, trouble):
    site.project.playbook(PINGS)
    site.project.write("callback_plugins/counter.py", COUNTER.format(trouble))
    result = site.project.run("-a", "--tags", "all")
    assert result.states == {"ok": "node[1-4]"}
    assert ("get no more results" in result.stdout) == ("exit" in trouble)


def test_callbacks_run_at_home_if_this_machine_has_no_ansible(site):
    site.project.playbook(PINGS)
    site.project.write("callback_plugins/counter.py", COUNTER.format("print(WHERE)"))
    with open(site.project / "callback_plugins/counter.py", "a") as file:
        file.write("import os\nWHERE = 'on ' + os.environ['CLUSHIBLE_TEST_RUNNER']\n")
    assert "on local" in site.run(site.link, "site.yml").stdout
    check = '[ "$CLUSHIBLE_TEST_RUNNER" != local ]'
    script = f'#!/bin/sh\n{check} && exec {site.real} "$@"\n'
    site.real = site.project.write("picky", script, mode=0o755)
    site.configure()
    assert "on svc1" in site.run(site.link, "site.yml").stdout


@pytest.mark.skipif(not shutil.which("ansible-runner"), reason="needs ansible-runner")
def test_ansible_runner_gets_the_events_of_plain_and_can_cancel(site):
    def start(path, name):
        words = ["run", site.project.home, "--project-dir", site.project.directory, "-i", name]
        return site.start("ansible-runner", *words, "-p", "site.yml", PATH=path)

    def events(path, name):
        start(path, name).communicate(timeout=300)
        folder = site.project.home / "artifacts" / name
        found = [json.loads(path.read_text()) for path in folder.glob("job_events/*.json")]
        found = [it for it in found if it["event"] not in ("verbose", "warning")]
        data = [{**it["event_data"], "event": it["event"]} for it in found]
        keys = ("event", "play", "task", "task_path", "role", "host", "ok", "failures", "changed")
        rows = [json.dumps([it.get(key) for key in keys], sort_keys=True) for it in data]
        return Counter([*rows, *((folder / name).read_text() for name in ("status", "rc"))])

    assert events(site.with_link(), "ours") == events(site.project.env["PATH"], "plain")

    site.project.playbook("- {hosts: all, gather_facts: false, tasks: [raw: 'touch a; sleep 99']}")
    process = start(site.with_link(), "cancelled")
    wait_until((site.project / "a").exists)
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=60)
    assert (site.project.home / "artifacts/cancelled/status").read_text() == "canceled"
    wait_until(lambda: not any(site.project.cluster[f"svc{n}"].processes() for n in (1, 2)))


@pytest.mark.skipif(not shutil.which("ara-manage"), reason="needs ARA")
@pytest.mark.skipif(not os.environ.get("CLUSHIBLE_TEST_FULL"), reason="takes a minute")
def test_ara_records_one_playbook_with_every_result(site):
    plugins = "/usr/lib/python3/dist-packages/ara/plugins/callback"
    env = {"ARA_BASE_DIR": str(site.project.home / "ara")}
    site.both("site.yml", ANSIBLE_CALLBACK_PLUGINS=plugins, **env)

    def listed(*words):
        return json.loads(site.run("ara", *words, "-f", "json", "--limit", "999", **env).stdout)

    ours, plain = listed("playbook", "list")
    keys = ("status", "hosts", "tasks", "results")
    assert [ours[key] for key in keys] == [plain[key] for key in keys] and ours["results"] > 30
