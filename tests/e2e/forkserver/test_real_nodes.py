"""On nodes with systemd, PAM and package managers, we give what plain Ansible gives over SSH."""

import json

import pytest
from harness import wait_until
from harness.machine import PASSWORD
from harness.scripted import play
from harness.systemd import Node, make_repositories

DNF = {"releasever": "1", "use_backend": "{{ 'dnf4' if ansible_version.minor > 14 else omit }}"}
UNIT = "[Service]\nUser=daemon\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=default.target\n"
CIPHER = "ECDHE-RSA-AES128-GCM-SHA256"
POLICY = """
openssl_conf = all
[all]
ssl_conf = ssl
[ssl]
system_default = policy
[policy]
.include /etc/policy
"""
# It notes a value, which a Python expression gives, in a file that is compared afterwards.
NOTE = """
import os, ssl, sys
from concurrent.futures import ThreadPoolExecutor
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({"name": {}, "value": {}})
pool = ThreadPoolExecutor()
value = pool.submit(eval, module.params["value"], globals()).result()
with open("/srv/seen", "a") as file:
    print(module.params["name"], value, file=file)
module.exit_json()
"""


@pytest.fixture
def node(project, cluster):
    project.write(
        "inventory.ini",
        f"""
        node1 ansible_user=admin ansible_become_pass='{PASSWORD}'
        [all:vars]
        ansible_python_interpreter=/usr/bin/python3
        """,
    )
    project.write("library/note.py", NOTE)
    return Node(cluster, "node1")


def note(name, value, **keywords):
    return {"note": {"name": name, "value": value}, **keywords}


def both_give(project, node, *plays, look="cat /srv/seen", env=None):
    """The result, and what `look` prints on the node, which must be as after plain Ansible."""
    project.playbook(json.dumps(plays))
    node.boot()
    short_sockets = {"HOME": str(project.cluster.directory), **(env or {})}
    expected = project.reference(env=short_sockets), node.shell(look)
    node.boot()
    result = project.run("-w", "node1", "-v", "--runners", project.cluster.runners(1), env=env)
    assert (result.recap, node.shell(look)) == expected
    assert "no fork server" not in result.stderr
    return result, expected[1].splitlines()


def test_packages_accounts_and_services(project, ansible, node, tmp_path):
    node.add(make_repositories(tmp_path))
    # Its Python lacks the bindings of apt and dnf, so their modules look for another.
    bare = {"vars": {"ansible_python_interpreter": "/opt/bare/bin/python3"}}
    tasks = [
        {"command": "python3 -m venv --without-pip /opt/bare"},
        {"dnf": {"name": "rpm-one", **DNF}},
        {"dnf": {"name": "rpm-two", **DNF}, **bare},
        {"apt": {"name": "deb-one", "update_cache": True}, **bare},
        {"package_facts": {"manager": "apt"}, **bare},
        note("known", "{{ 'deb-one' in ansible_facts.packages }}"),
        {"user": {"name": "app", "uid": 4300}},
        {"ping": None, "become_user": "app"},
        {"user": {"name": "app", "uid": 4301}},
        {"command": "id -u", "become_user": "app", "loop": [1, 2]},
        {"raw": "userdel app"},
        {"copy": {"dest": "/etc/systemd/system/site.service", "content": UNIT}},
        {"systemd": {"name": "site", "state": "started", "enabled": True, "daemon_reload": True}},
    ]
    look = "cat /srv/seen; ls /usr/share/site; getent passwd app; systemctl is-active site"
    env = {"ANSIBLE_PIPELINING": "true"}
    result, seen = both_give(project, node, play(*tasks, become=True), look=look, env=env)
    assert result.states == {"changed": "node1"}
    assert seen == ["known True", "deb-one", "rpm-one", "rpm-two", "active"]


def test_a_module_sees_what_earlier_tasks_did_to_its_way_in(project, ansible, node):
    wrapper = '#!/bin/sh\nexec /opt/${VERSION:-one}/bin/python3 "$@"\n'
    node.add(
        {"opt/python": wrapper, "etc/ssl/openssl.cnf": POLICY, "etc/policy": "", "srv/v": "old"}
    )
    node.add({"root/.profile": "export SITE=$(cat /srv/v)\n"})
    library = "d=$(python3 -c 'import site; print(site.getusersitepackages())')"
    venvs = "for v in one two; do python3 -m venv --without-pip /opt/$v; done; chmod +x /opt/python"
    wrapped = {"vars": {"ansible_python_interpreter": "/opt/python"}}
    site = note("profile", "os.environ['SITE']", become_flags="-S -i")
    ciphers = "[c['name'] for c in ssl.SSLContext().get_ciphers() if c['protocol'] != 'TLSv1.3']"
    local = {"delegate_to": "localhost", "become": False}
    tasks = [
        {"shell": venvs},
        note("python", "sys.prefix", **wrapped),
        note("python", "sys.prefix", environment={"VERSION": "two"}, **wrapped),
        note("ctype", "os.environ.get('LC_CTYPE')", environment={"LANG": "C.UTF-8"}),
        {"shell": f"{library}; mkdir -p $d; echo 'value = 1' >$d/fresh.py"},
        note("library", "__import__('fresh').value"),
        {"shell": f"{library}; echo /srv/later >$d/site.pth"},
        note("later", "'/srv/later' in sys.path"),
        {"shell": "mkdir /srv/later"},
        note("later", "'/srv/later' in sys.path"),
        site,
        {"shell": "echo new >/srv/v"},
        site,
        note("many", f"len({ciphers}) > 1"),
        {"shell": f"echo CipherString = {CIPHER} >/etc/policy"},
        note("ciphers", ciphers),
        {"shell": "usermod -aG staff admin; chmod 666 /srv/seen"},
        note("staff", "50 in os.getgroups()", become=False),
        {"raw": "rm -f ~/.ansible/cp/*", **local},
        note("staff", "50 in os.getgroups()", become=False),
        {"shell": "echo admin:other | chpasswd --crypt-method SHA256"},
        note("root", "'without the password'"),
    ]
    result, seen = both_give(project, node, play(*tasks, become=True))
    assert result.states == {"failed": "node1"} and "Incorrect sudo password" in result.stdout
    assert seen == [
        "python /opt/one",
        "python /opt/two",
        "ctype None",
        "library 1",
        "later False",
        "later True",
        "profile old",
        "profile new",
        "many True",
        f"ciphers ['{CIPHER}']",
        "staff False",
        "staff True",
    ]


def test_rights_that_another_host_has_taken_away_are_gone(project, node):
    node.boot()
    with open(project / "inventory.ini", "a") as inventory:
        inventory.write("[directory]\nldap ansible_host=node1 ansible_user=root\n")
    ping = play({"ping": None}, hosts="node1", become=True)
    revoke = play({"raw": "sed -i /admin/d /etc/sudoers"}, hosts="ldap")
    project.playbook(json.dumps([ping, revoke, ping]))
    result = project.run("-w", "node1,ldap", "-n", 1)
    assert result.states == {"failed": "node1", "changed": "ldap"}
    assert result.hosts["node1"]["ok"] == 1


def test_every_command_that_nohup_starts_lives(project, node):
    node.boot()
    start = {"shell": "nohup sleep 99 >/dev/null 2>&1 &", "loop": [*range(60)]}
    project.playbook(json.dumps([play(start, {"shell": "sleep 98 >/dev/null 2>&1 &"})]))
    assert project.run("-w", "node1").status == 0
    assert node.shell("pgrep -cfx 'sleep 99'; pgrep -cfx 'sleep 98'").split() == ["60", "0"]


@pytest.mark.parametrize("kills", ["yes", "no"])
def test_a_job_keeps_its_login_only_where_a_logout_would_kill_it(project, cluster, node, kills):
    node.add({"etc/systemd/logind.conf": f"[Login]\nKillUserProcesses={kills}\n"})
    node.boot()
    job = "while [ ! -e /srv/go ]; do sleep 0.1; done; touch /tmp/done"
    project.playbook(json.dumps([play({"shell": job, "async": 100, "poll": 0})]))
    assert project.run("-w", "node1", "--runners", cluster.runners(1)).status == 0
    wait_until(lambda: not list(cluster["svc1"].tmp.iterdir()), "the runner's clean-up")
    if kills == "no":
        cluster["svc1"].wait_for_clean()
    node.shell("sleep 1; touch /srv/go")
    wait_until(lambda: node.shell("ls /tmp/done 2>/dev/null"), "the job's end", timeout=20)
