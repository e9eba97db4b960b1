"""A site's plugins see the home runner, whichever runner their host has."""

import json
from pathlib import Path

import pytest
from harness.scripted import play
from harness.views import after
from test_localhost import needs_own_tmp, own_files, tmp_of

pytestmark = needs_own_tmp

FILTERS = """
import concurrent.futures, configparser, glob, os, pathlib, platform, socket, subprocess
import jinja2, threading

def swallowing(path):
    try:
        return subprocess.check_output(["cat", path], text=True)
    except BaseException:
        return "swallowed"

def setting(path):
    parser = configparser.ConfigParser()
    parser.read(path)
    return parser["site"]["name"]

def in_thread(path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        return pool.submit(lambda: open(path).read()).result()

def rendered(name):
    return jinja2.Environment(loader=jinja2.FileSystemLoader("/tmp")).get_template(name).render()

def noted(host):
    with open("/tmp/notes", "a") as file:
        return file.write(host)

class FilterModule:
    def filters(self):
        return {
            "text": lambda path: pathlib.Path(path).read_text(),
            "setting": setting,
            "swallowing": swallowing,
            "listed": lambda pattern: (os.path.basename(path) for path in glob.glob(pattern)),
            "machine": lambda _: socket.gethostname() + platform.node(),
            "in_thread": in_thread,
            "rendered": rendered,
            "there": os.path.exists,
            "variable": lambda name: dict(os.environ)[name],
            "noted": noted,
            "named": jinja2.pass_context(lambda context, key: open(context[key]).read()),
            "port": lambda hosts: socket.socket().connect_ex(("127.0.0.1", 1)),
            "handle": lambda _: swallowing("/tmp/store") and threading.Lock(),
            "of_hosts": lambda hosts: swallowing("/tmp/store"),
        }
"""
TEST = """
class TestModule:
    def tests(self):
        return {"stored": lambda text: text == open("/tmp/store").read()}
"""
BY_LIBRARY = """
import linecache
from ansible.plugins.lookup import LookupBase

class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        term = terms.pop()
        if term == "tool":
            path = self._templar.template(variables["sto" + "re"])
            return [__import__("sub" + "process").getoutput(f"cat {path}")]
        if term == "hosts":
            __import__("sub" + "process").getoutput("true")
            return [variables["host" + "vars"][variables["inventory_hostname"]]["group_names"]]
        return [linecache.getline(term, 1).strip()]
"""
ACTION = """
import os, tempfile
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        src, dest = self._task.args["src"], self._task.args["dest"]
        if "note" in self._task.args:
            open(self._task.args["note"], "w").close()
        self._transfer_file(src, dest + ".sent")
        with tempfile.NamedTemporaryFile("w") as made:
            made.write(f"{self._loader.load_from_file(src)} {os.path.exists('/tmp/only.svc1')}")
            made.flush()
            self._transfer_file(made.name, dest + ".made")
        return self._execute_module("ansible.legacy.ping", {}, task_vars=task_vars)
"""
PLUGINS = """
- hosts: all
  gather_facts: false
  vars: {store: "{{ top }}/store", top: /tmp}
  tasks:
    - assert:
        that:
          - store | text == 'svc1' and 'store' | named == 'svc1' and 0 | machine == 'svc1svc1'
          - store | in_thread == 'svc1' == 'store' | rendered and '/tmp/only.svc1' | there
          - "'/tmp/ini' | setting == 'svc1' and '/tmp/only.*' | listed == ['only.svc1']"
          - store | swallowing == 'svc1' and [store] | map('swallowing') | list == ['svc1']
          - "'svc1' is stored and lookup('line', store) == 'svc1' == lookup('line', 'tool')"
          - "'/tmp/only.*' | fileglob == ['/tmp/only.svc1'] == ['/tmp/link' | realpath]"
          - lookup('env', 'SSH_CONNECTION') == lookup('pipe', 'echo $SSH_CONNECTION') != ''
          - lookup('env', 'SSH_CLIENT') == 'SSH_CLIENT' | variable == '$SSH_CLIENT' | expandvars
    - command: echo {{ lookup('env', 'HOME') }} {{ store is exists }} {{ item is exists }}
      loop: [/tmp/a, /tmp/b, /tmp/c]
    - command: echo {{ inventory_hostname[-1] | noted }} {{ store | text }}
      register: echoed
      failed_when: echoed.stdout != "1 svc1"
    - send:
        src: /tmp/store
        dest: "{{ playbook_dir }}/{{ inventory_hostname }}"
        note: "{{ playbook_dir }}/../shared.{{ inventory_hostname }}"
"""
MACHINE = """
import ctypes, pwd, socket, ssl
from grp import getgrnam
from os import stat

def is_user(name):
    try:
        return bool(pwd.getpwnam(name))
    except KeyError:
        return False

def certificate_error(path):
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        return type(error).__name__

def own_address(_):
    with socket.socket() as probe:
        probe.getsockname()
    return open("/proc/self/environ").read().split("CLUSHIBLE_TEST_RUNNER=")[1][:4]

class FilterModule:
    def filters(self):
        return {
            "address": lambda name: socket.gethostbyname(name),
            "resolved": socket.gethostbyname,
            "is_user": is_user,
            "gid": lambda name: getgrnam(name).gr_gid,
            "size": lambda path: stat(path).st_size,
            "certificate_error": certificate_error,
            "own_address": own_address,
            "is_there": lambda path: ctypes.CDLL(None).access(path.encode(), 0) == 0,
        }
"""
COMPILED = """
from ansible.plugins.lookup import LookupBase

class LookupModule(LookupBase):
    def is_there(self, path):
        from ctypes import CDLL
        return CDLL(None).access(path.encode(), 0) == 0

    def run(self, terms, variables=None, **options):
        return [self.is_there(terms[0])]
"""
WITH_OPTION = """
DOCUMENTATION = '''
name: token
options:
  token: {description: A token., default: none, env: [name: SITE_TOKEN]}
'''
from ansible.plugins.lookup import LookupBase

class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        self.set_options(var_options=variables, direct=options)
        return [self.get_option("token")]
"""


def asserting(project, *conditions):
    lines = "".join(f"\n        - {condition!r}" for condition in conditions)
    project.playbook(
        f"- hosts: all\n  gather_facts: false\n  tasks:\n  - assert:\n      that:{lines}"
    )


@pytest.fixture
def plugins(project, cluster):
    """Gives the flags of a run with a site's plugins, on runners whose files differ."""
    project.inventory(4)
    project.write("filter_plugins/site.py", FILTERS)
    project.write("test_plugins/stored.py", TEST)
    project.write("lookup_plugins/line.py", BY_LIBRARY)
    project.write("action_plugins/send.py", ACTION)
    runners = cluster.runners(2)
    for name in ("svc1", "svc2"):
        for path, text in {
            "store": name,
            "ini": f"[site]\nname={name}",
            f"only.{name}": "",
        }.items():
            (tmp_of(cluster, name) / path).write_text(text)
        (tmp_of(cluster, name) / "r/tasks").mkdir(parents=True)
        (tmp_of(cluster, name) / "r/tasks/main.yml").write_text(f"- debug: msg={name}")
        (tmp_of(cluster, name) / "link").symlink_to(f"only.{name}")
    return "-a", "--runners", runners, "--nsets", 2


def test_a_sites_plugins_see_the_home_runner(project, cluster, ansible, plugins):
    project.playbook(PLUGINS)
    result = project.run(*plugins)
    assert result.states == {"changed": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}
    assert [path.read_text() for path in project.directory.glob("*.sent")] == ["svc1"] * 4
    assert [path.read_text() for path in project.directory.glob("*.made")] == ["svc1 True"] * 4
    assert set(own_files(cluster, "svc1")["notes"]) == set("1234")
    assert "notes" not in own_files(cluster, "svc2")


@pytest.mark.parametrize(
    "task, reason",
    [
        ("debug: {msg: '{{ hostvars | of_hosts }}'}", "the filter 'of_hosts' starts a program"),
        ("debug: {msg: \"{{ lookup('line', 'hosts') }}\"}", "uses its machine and reads hostvars"),
        (
            "include_role: {name: '{{ 0 | string | replace(0, \"/tmp/r\") }}'}",
            "'/tmp/r/tasks/main.yml' is not the same on svc2",
        ),
        ("include_tasks: '{{ \"lmy.niam/sksat/r/pmt/\" | reverse }}'", "main.yml' on svc2 is not"),
        ("debug: {msg: '{{ hostvars | port }}'}", "the filter 'port' connects to its own machine"),
        ("debug: {msg: '{{ 0 | handle | string }}'}", "and gives what cannot be sent"),
        ("send: {src: a, dest: b, note: /tmp/notes}", "the action 'send' writes '/tmp/notes'"),
    ],
)
def test_what_cannot_go_home_stops_the_run(project, cluster, plugins, task, reason):
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [{task}]}}")
    result = project.run(*plugins)
    assert result.status and reason in result.stdout + result.stderr
    assert "notes" not in own_files(cluster, "svc2")


def test_an_action_that_starts_programs_runs_whole_at_home(project, plugins):
    starts = "self._task.args['src'] = __import__('subprocess').getoutput('ls /tmp/only.*')\n"
    project.write(
        "action_plugins/send.py", ACTION.replace("src, dest =", starts + 8 * " " + "src, dest =")
    )
    task = "send: {dest: '{{ playbook_dir }}/{{ inventory_hostname }}'}"
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [{task}]}}")
    result = project.run(*plugins, "--localhost", "svc2")
    assert result.states == {"ok": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc2"}
    assert "the action 'send', which starts programs" in result.stdout + result.stderr


def test_a_lookup_that_starts_programs_and_names_hostvars_runs_whole(project, plugins):
    project.write("lookup_plugins/line.py", BY_LIBRARY.replace('" + "', ""))
    asserting(project, "lookup('line', 'hosts') == ['compute']")
    result = project.run(*plugins)
    assert result.states == {"ok": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1"}


def test_an_action_with_compiled_code_runs_whole_at_home(project, plugins):
    looks = "import ctypes; assert ctypes.CDLL(None).access(b'/tmp/only.svc1', 0) == 0; src, dest ="
    project.write("action_plugins/send.py", ACTION.replace("src, dest =", looks))
    task = "send: {src: /tmp/store, dest: '{{ playbook_dir }}/{{ inventory_hostname }}'}"
    project.playbook(f"- {{hosts: all, gather_facts: false, tasks: [{task}]}}")
    result = project.run(*plugins)
    assert result.states == {"ok": "node[1-4]"}
    assert "which calls the compiled code of ctypes" in result.stdout + result.stderr


def test_names_users_and_compiled_code_are_the_home_runners(project, cluster, ansible):
    project.inventory(4)
    project.write("filter_plugins/machine.py", MACHINE)
    project.write("lookup_plugins/there.py", COMPILED)
    added = {"hosts": "192.0.2.7 vault", "passwd": "site:x:77:77::/:", "group": "site:x:77:"}
    for name, line in added.items():
        project.write(name, f"{Path('/etc', name).read_text()}{line}\n")
    mounts = " && mount ".join(f"--bind {project / name} /etc/{name}" for name in added)
    cluster.add_server("svc1", settings=after(mounts))
    (tmp_of(cluster, "svc1") / "only").write_text("no certificate")
    asserting(
        project,
        "'vault' | address == 'vault' | resolved == '192.0.2.7'",
        "'site' | is_user and not 'nobody else' | is_user and 'site' | gid == 77",
        "'/tmp/only' | certificate_error == 'SSLError' and 0 | own_address == 'svc1'",
        "'/tmp/only' | size == 14 and '/tmp/only' | is_there and lookup('there', '/tmp/only')",
    )
    result = project.run("-a", "--runners", cluster.runners(2), "--nsets", 2)
    assert result.states == {"ok": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}


@pytest.mark.parametrize("read", ["lookup('env', 'SITE_TOKEN')", "lookup('token')"])
def test_the_home_runners_environment_is_not_guessed(project, cluster, ansible, read):
    project.inventory(2)
    project.write("lookup_plugins/token.py", WITH_OPTION)
    project.write("filter_plugins/site.py", FILTERS)
    cluster.add_server("svc1", env={"SITE_TOKEN": "right"})
    flags = ["-a", "--runners", cluster.runners(2), "--nsets", 2]
    asserting(project, f"{read} == 'right'", "lookup('env', 'HOME') | there")
    result = project.run(*flags)
    assert result.states == {"ok": "node[1-2]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}

    cluster["svc1"].kill()
    asserting(project, f"{read} == 'right'", "lookup('env', 'HOME') != ''")
    away = project.run(*flags)
    assert (
        away.status and "that is away; to use another value, give --env SITE_TOKEN" in away.stdout
    )
    assert project.run(*flags, "--env", "SITE_TOKEN=right").states == {"ok": "node[1-2]"}


def test_a_helper_that_is_named_like_one_of_ansibles_sees_home(project, plugins):
    top = "collections/ansible_collections/site/own/plugins"
    project.write(
        f"{top}/module_utils/kinds.py", "def is_role(path):\n    return open(path).read()"
    )
    project.write(
        f"{top}/filter/kinds.py",
        """
        from ..module_utils.kinds import is_role

        class FilterModule:
            def filters(self):
                return {"kind": lambda path: is_role(path)}
        """,
    )
    asserting(project, "'/tmp/store' | site.own.kind == 'svc1'")
    result = project.run(*plugins)
    assert result.states == {"ok": "node[1-4]"}
    assert {host["runner"] for host in result.hosts.values()} == {"svc1", "svc2"}


def test_synchronize_from_the_project_needs_no_home_runner(project, cluster, tmp_path):
    project.inventory(2)
    project.write("data/f", "sent")
    ends = {"src": "data/", "dest": f"{tmp_path}/" + "{{ inventory_hostname }}"}
    project.playbook(json.dumps([play({"ansible.posix.synchronize": ends})]))
    runners = cluster.runners(3)
    cluster["svc1"].kill()
    assert project.run("-a", "--runners", runners, "--nsets", 2).states == {"changed": "node[1-2]"}
    assert [(tmp_path / f"node{number}/f").read_text() for number in (1, 2)] == ["sent"] * 2
