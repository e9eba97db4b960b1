"""Whole results, names as Ansible shows them and its own warnings; none of them with a secret."""

import json
import subprocess

import pytest
from harness.altered import PRIVATE_NAMES, altered_ansible
from harness.scripted import play, script
from harness.tree import ANSIBLES, name_of

NOISY = "echo the reason; echo a warning >&2; exit 3"


@pytest.fixture(scope="session")
def renamed(tmp_path_factory):
    return altered_ansible(tmp_path_factory.mktemp("renamed"), renamed=PRIVATE_NAMES)


@pytest.fixture(params=[*ANSIBLES, "basic"], ids=lambda p: p if p == "basic" else name_of(p))
def mode(request, project):
    """Repeats a test for each ansible-playbook, and for the basic mode."""
    is_basic = request.param == "basic"
    project.ansible = request.getfixturevalue("renamed") if is_basic else request.param
    return request.param


def encrypted(project, name, text):
    path = project.write(name, text)
    command = ["ansible-vault", "encrypt", "--vault-password-file", project / "key", path]
    subprocess.run(
        command, env=project.env, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    return path.read_text()


def test_no_secret_reaches_a_journal_a_log_or_a_report(project, cluster, mode):
    project.inventory(2)
    project.write("key", "sesame")
    encrypted(project, "group_vars/all/vault.yml", "in_file: hush-file\npin: 42\n")
    encrypted(project, "extra.yml", "extra: hush-extra\n")
    encrypted(project, "late.yml", "late: hush-late\n")
    encrypted(project, "key.pem", "BEGIN\nhush-line-of-a-key\n")
    inline = encrypted(project, "scratch", "hush-inline").replace("\n", "\n  ")
    project.write("group_vars/all/main.yml", f"loud: '{{{{ pin }}}}'\ninline: !vault |\n  {inline}")
    project.write(
        "library/login.py",
        """
        from ansible.module_utils.basic import AnsibleModule
        module = AnsibleModule({"password": {"no_log": True}})
        module.fail_json(msg="refused " + module.params["password"])
        """,
    )
    made = "{{ 'hush made' | replace(' ', '-') }}"
    tasks = [
        {"name": "A {{ inline | upper }}", "raw": "echo {{ inline }} {{ in_file }} {{ extra }}"},
        {"name": "B {{ loud }}", "debug": {"var": "pin"}},
        {"include_vars": "late.yml", "run_once": True},
        {"name": "C {{ late }}", "raw": "echo {{ late }}; false", "ignore_errors": True},
        {"copy": {"src": "key.pem", "dest": "{{ inventory_hostname }}.pem"}, "check_mode": True},
        {"name": "D {{ 6 * 7 }}", "set_fact": {"token": made}, "no_log": True},
        {"name": "E {{ token }}", "debug": {"msg": "{{ item }}"}, "loop": [made], "no_log": True},
        {"name": "F {{ token }}", "debug": None, "when": "'{{ token }}' != ''", "no_log": True},
        {"name": "G {{ token }}", "debug": None},
        {"login": {"password": "{{ item }}"}, "loop": ["{{ 'hush' }}-item"], "ignore_errors": True},
        {
            "name": "H {{ word }}",
            "login": {"password": "{{ word }}"},
            "vars": {"word": "hush-word"},
        },
    ]
    tasks[7]["ignore_errors"] = True  # newer releases refuse a template in a condition
    project.playbook(json.dumps([play(*tasks)]))
    out = project.directory.parent / "out"
    out.mkdir()
    flags = ["--keep-results", "all", "--diff", "--vault-password-file", "key", "-e", "@extra.yml"]
    flags += ["--report", out / "r.html", "--report", out / "r.xml", "--events", out / "events"]
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(2), "-n", 2, *flags)
    assert result.states == {"failed": "node[1-2]"}
    shown = project.command("show", "--full").stdout
    assert "stdout: |\n      <hidden> <hidden> <hidden>" in shown and "pin: <hidden>" in shown
    assert all(task["shown_name"] == task["name"] for task in result.report["tasks"])
    files = [*out.iterdir(), *project.state.rglob("*"), *cluster.directory.rglob("*.log")]
    texts = [path.read_text(errors="replace") for path in files if path.is_file()]
    for text in (shown, result.stdout, result.stderr, json.dumps(result.report), *texts):
        assert "hush" not in text.lower()


def test_a_failure_shows_its_evidence_and_names_are_filled_in(project, cluster, mode):
    project.write("inner.yml", "- {name: 'Install {{ item }}', debug: {msg: done}}")
    project.write(
        "callback_plugins/clumsy.py",
        """
        from ansible.plugins.callback import CallbackBase
        class CallbackModule(CallbackBase):
            CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NEEDS_ENABLED = 2.0, "aggregate", False
            def v2_playbook_on_play_start(self, play):
                raise ValueError("clumsy")
        """,
    )
    project.write("callback_plugins/broken.py", "import nosuchlibrary")
    tolerated = [
        {"raw": "echo 7", "register": "r", "failed_when": "r.stdout | int > 5"},
        {
            "raw": "echo down",
            "register": "r",
            "until": "'up' in r.stdout",
            "retries": 1,
            "delay": 0,
        },
        {"include_vars": "absent.yml"},
    ]
    tasks = [
        {"name": "Restart {{ svc }}", "raw": "true"},
        {"name": "Greet {{ inventory_hostname }}", "debug": {"msg": "hello"}},
        {"name": "Give {{ inventory_hostname[-1] | int * 10 }} shares", "debug": {"msg": "given"}},
        {"include_tasks": "inner.yml", "loop": ["vim", "git"]},
        *({**task, "ignore_errors": True} for task in tolerated),
        {"name": "Probe", "shell": NOISY, "when": "inventory_hostname != 'node4'"},
    ]
    script(project, 4, play({"debug": None}, hosts="nowhere"), play(*tasks, vars={"svc": "slurmd"}))
    flags = ["--runners", cluster.runners(2), "-n", 2, "--report", project / "r.html"]
    result = project.run("-w", "node[1-4]", *flags)
    assert result.states == {"changed": "node4", "failed": "node[1-3]"}
    for text in (
        "node[1-4]: changed [Restart slurmd]\n",
        "node[1-4]: ok [Greet <host>]: hello\n",
        "node[1-4]: ok [Give <...> shares]: given\n",
        "node[1-4]: ok [Install vim]: done\nnode[1-4]: ok [Install git]: done\n",
        "failed_when is true: r.stdout | int > 5\n    7\n",
        "until is still false at attempt 1: 'up' in r.stdout\n    down\n",
        "Could not find or access 'absent.yml'",
        "[Probe]:\n    non-zero return code 3\n    stdout: the reason\n    stderr: a warning\n",
        f"clushible show {result.report['run']} --host node1 --full\n",
    ):
        assert text in result.stdout
    notices = [notice["text"] for notice in result.report["notices"]]
    for word in ("nowhere", "clumsy", "nosuchlibrary"):
        assert len([text for text in notices if word in text]) == 1, word
    assert not [text for text in notices if "non-zero" in text]
    first = result.report["tasks"][0]
    assert (first["name"], first["shown_name"]) == ("Restart {{ svc }}", "Restart slurmd")

    assert project.command("show", "--task", "slurmd", "--nodeset").stdout == "node[1-4]\n"
    assert "[Give 30 shares]" in project.command("show", "-w", "node3", "--task", "30").stdout
    full = project.command("show", "--host", "node2", "--task", "Probe", "--full").stdout
    assert f"node2: failed [Probe]\n    changed: true\n    cmd: {NOISY}\n    delta: 0:" in full
    assert "node[1-3]: failed [Probe], as on" in project.command("show", "--full").stdout
    assert "none was kept" in project.command("show", "--task", "slurmd", "--full").stdout
    assert "cmd: echo the reason" in (project / "r.html").read_text()


def test_a_large_result_is_cut_to_the_limit_and_stored_once(project):
    script(project, 4, play({"shell": "seq 400000; echo {{ inventory_hostname }}"}))
    result = project.run("-w", "node[1-4]", "--keep-results", "changed")
    assert result.status == 0
    (journal,) = project.state.rglob("*.journal")
    assert 1 << 18 < journal.stat().st_size < (1 << 20) + 10_000
    full = project.command("show", "--host", "node3", "--full").stdout
    assert " lines cut]\n" in full and "      400000\n      node3\n" in full


def test_raw_output_is_ansibles_own_and_is_not_stored(project, cluster, mode):
    script(project, 2, play({"name": "Probe", "raw": "echo only-in-raw"}))
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(2), "--raw", "-vvv")
    assert result.status == 0 and "==> batch 1 on svc" in result.stdout
    for text in ("\nTASK [Probe] ***", "\n<node1> EXEC ", "\nchanged: [node2] => {", "PLAY RECAP"):
        assert text in result.stdout
    assert not [p for p in project.state.rglob("*.journal") if b"only-in-raw" in p.read_bytes()]


def test_one_module_and_facts_give_folded_answers(project, cluster, mode):
    project.inventory(4)
    project.write("group_vars/all.yml", "release: '6.1'")
    project.write("host_vars/node3.yml", "release: '5.14'")
    common = ["-w", "node[1-4]", "--runners", cluster.runners(2), "--playbook-cmd", project.ansible]
    result = project.command(*common, "-m", "shell", "--args", "echo {{ release }}")
    assert result.stdout.startswith("node[1-2,4]: 6.1\nnode3: 5.14 (unlike 3 others)\n\n")

    test = "cat {{ playbook_dir }}/{{ inventory_hostname }}"
    for name in ("node1", "node2", "node3"):
        project.write(name, "there")
    assert project.command(*common, "--args", test).status == 2

    names = ["system", "ansible_python.version.major", "nosuch"]
    facts = project.command("facts", *common, "--json", *names)
    found = {
        name: [(v["hosts"], v["value"]) for v in values]
        for name, values in json.loads(facts.stdout)["facts"].items()
    }
    assert found == {name: [("node[1-4]", v)] for name, v in zip(names, ["Linux", 3, None])}

    project.write("node4", "here too")
    again = project.command("retry")
    assert (again.status, again.stdout.splitlines()[0]) == (0, "node4: here too")


def test_a_module_heeds_check_and_guards_and_leaves_the_fleets_state_alone(project):
    project.inventory(2)
    touch = ["-w", "node[1-2]", "-m", "copy", "--args", '{"dest": "made", "content": "a"}']
    checked = project.command(*touch, "--check")
    assert checked.stdout.startswith("node[1-2]: changed") and not (project / "made").exists()
    assert "without --check" in project.command("apply").stderr
    assert project.command(*touch, "--protected", "node2").status == 1
    assert "place of a playbook" in project.command(*touch, "site.yml").stderr
    shell = ["-w", "node[1-2]", "-m", "shell"]
    assert "with --args" in project.command(*shell, "-a", "uname -r").stderr
    skipped = project.command(*shell, "--args", "true", "--check").stdout
    assert "node[1-2]: warning [shell]: skipped: Command would have run" in skipped
    assert "node1" not in project.command("hosts").stdout
    facts = project.command("facts", "-w", "node[1-2]", "--check", "system", "nosuch")
    assert facts.stdout.startswith(
        "system\nnode[1-2]: Linux\n\nnosuch\nnode[1-2]: (no such fact)\n"
    )
    assert "--check has no effect" in facts.stderr


def test_the_content_of_a_copy_shows_in_its_diff(project, ansible):
    script(project, 1, play({"copy": {"dest": "motd", "content": "Welcome here\n"}}))
    assert "+Welcome here" in project.run("-w", "node1", "--check", "--diff").stdout


def test_the_listing_flags_need_no_ansible_on_the_controller(project, cluster, mode):
    work = [{"name": "Touch", "raw": "touch ran", "tags": "a"}, {"debug": None, "tags": "b"}]
    script(project, 4, play(*work))
    flags = ["--list-hosts", "--list-tasks", "--list-tags", "--tags", "a"]
    plain = subprocess.run(
        [project.ansible, "site.yml", "--limit", "node2", *flags],
        cwd=project.directory,
        env=project.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    runner = ["--runners", cluster.runners(1)]
    listed = project.run("-w", "node2", *runner, *flags)
    assert (listed.status, listed.stdout) == (0, plain.stdout) and "Touch" in plain.stdout
    assert project.run(*runner, "--syntax-check").stdout == "\nplaybook: site.yml\n"
    project.playbook("- {hosts: nosuch}")
    assert project.run(*runner, "--list-hosts").stderr.count("ignoring: nosuch") == 1
    project.playbook("- {hosts: all, tasks: [{nosuchmodule: 1}]}")
    broken = project.run(*runner, "--syntax-check")
    assert broken.status == 1 and "nosuchmodule" in broken.stderr
    assert not (project / "ran").exists() and not list(project.state.rglob("*.journal"))
