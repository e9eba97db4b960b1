"""What real playbooks look like in the report, the journal and the stream of events."""

import json
import re
import resource
import subprocess

import jsonschema
from harness.tree import report_schema

FILES = ["r.json", "r.xml", "r.prom", "r.html"]
REPORTS = [word for name in FILES for word in ("--report", name)]


def sections(project, report):
    """The lines under each title, with the project's directory left out."""
    blocks = report.replace(f"{project.directory}/", "").strip().split("\n\n")
    return {title: lines for title, *lines in map(str.splitlines, blocks)}


def test_equal_diffs_fold_though_names_times_and_temporary_paths_differ(project, cluster, ansible):
    project.inventory("node[8:12]")
    for host in range(8, 13):
        project.write(f"node{host}/motd", "edited by hand\n" if host == 11 else "Welcome\n")
    project.write("motd.j2", "# made {{ now() }}\nWelcome to {{ inventory_hostname }}\n")
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - name: Motd
              template: {src: motd.j2, dest: "{{ playbook_dir }}/{{ inventory_hostname }}/motd"}
        """
    )
    result = project.run("-w", "node[8-12]", "--runners", cluster.runners(2), "--check", "--diff")

    assert result.status == 0
    lines = sections(project, result.stdout)["Changes that would be made"]
    assert [line for line in lines if not line.startswith(" ")] == [
        "node[8-10,12]: changed [Motd]",
        "node11: changed [Motd] (unlike 4 others)",
    ]
    assert lines[1:3] == ["    --- before: <host>/motd", "    +++ after: <tmp>/motd.j2"]
    assert lines[4:7] == ["    -Welcome", "    +# made <time>", "    +Welcome to <host>"]
    assert "    -edited by hand" in lines


def test_each_kind_of_result_is_shown_as_what_it_is_and_again_from_the_journal(
    project, cluster, ansible
):
    project.inventory(3)
    project.write(
        "library/grumble.py",
        """
        #!/usr/bin/python
        from ansible.module_utils.basic import AnsibleModule
        module = AnsibleModule({})
        module.warn("the clock drifts")
        module.exit_json(results=["not a loop"])
        """,
    )
    project.playbook(
        r"""
        - hosts: all
          gather_facts: false
          vars: {results: [up, down]}
          tasks:
            - {name: Greet, debug: {msg: "I am {{ inventory_hostname }}"}}
            - {name: Variable, debug: {var: results}}
            - {name: Grumble, grumble: {}}
            - name: Loop
              debug: {msg: "{{ item }}!"}
              loop: [a, b]
              changed_when: item == 'b'
              notify: Restart
            - {name: Probe, assert: {that: 1 > 2}, ignore_errors: true}
            - block: [{name: Try, fail: {msg: oh no}}]
              rescue: [{set_fact: {mended: true}}]
            - name: Break
              raw: printf '\033[2J\377\nnode1:\040ok' >&2; exit 3
              when: inventory_hostname == 'node3'
          handlers:
            - {name: Restart, set_fact: {up: true}, changed_when: true}
        """
    )
    words = ["--playbook", "site.yml", "--playbook-cmd", ansible, "--events", "events", *REPORTS]
    live = project.command("-w", "node[1-3]", "--runners", cluster.runners(2), *words)

    assert live.status == 2
    shown = sections(project, live.stdout)
    assert shown["Output"] == [
        "node[1-3]: ok [Greet]: I am <host>",
        'node[1-3]: ok [Variable]: results: ["up", "down"]',
    ]
    assert shown["Changes"] == [
        "node[1-3]: changed [Loop]",
        "    ok (item=a): a!",
        "    changed (item=b): b!",
        "node[1-2]: changed [handler: Restart]",
    ]
    assert shown["Warnings"] == ["node[1-3]: warning [Grumble]: the clock drifts"]
    assert shown["Rescued and ignored errors"] == [
        "node[1-3]: ignored [Probe]: assertion failed: 1 > 2",
        "node[1-3]: rescued [Try]: oh no",
    ]
    assert shown["Failures"] == [
        "node3: failed [Break]:",
        "    non-zero return code 3",
        r"    \x1b[2J\xff",
        "    node1: ok",
        "    at site.yml:16",
    ]
    assert shown["Handlers still owed"] == ["node3: handler [Restart] was notified but never ran"]

    events = [json.loads(line) for line in (project / "events").read_text().splitlines()]
    assert [events[0]["event"], events[-1]["event"]] == ["run_started", "run_ended"]
    assert events[0]["tasks"] == 8
    ends = {event["host"]: event["state"] for event in events if event["event"] == "host_ended"}
    assert ends == {"node1": "changed", "node2": "changed", "node3": "failed"}

    written = {name: (project / name).read_text() for name in FILES}
    jsonschema.validate(json.loads(written["r.json"]), report_schema())
    for name in FILES:
        (project / name).unlink()
    assert project.command("show", *REPORTS).stdout == live.stdout
    assert {name: (project / name).read_text() for name in FILES} == written


def test_what_no_log_and_diff_false_hide_is_nowhere(project, ansible):
    project.inventory(1)
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          vars: {secret: hunter2, file: "{{ playbook_dir }}/key"}
          tasks:
            - {copy: {content: "{{ secret }}", dest: "{{ file }}"}, diff: false}
            - {lineinfile: {line: "{{ secret }}3", path: "{{ file }}"}, diff: "{{ 1 > 2 }}"}
            - {copy: {content: "{{ secret }}4", dest: "{{ file }}"}, no_log: true}
            - {set_stats: {data: {key: "{{ secret }}"}}, no_log: true}
            - {copy: {content: in the open, dest: "{{ file }}.pub"}}
            - name: With {{ secret }}
              fail: {msg: "{{ item }}"}
              loop: ["{{ secret }}", harmless]
              no_log: "{{ item == secret }}"
        """
    )
    result = project.run("-w", "node1", "--diff", "-vvv", "--events", "events", *REPORTS)

    assert result.status == 2
    assert "changed [copy at site.yml:9]\n" in result.stdout and "+in the open" in result.stdout
    assert result.report["stats"] == {"_run": {"key": "<hidden>"}}
    assert "failed (item=(hidden)): the output is hidden by no_log" in result.stdout
    kept = [*project.state.glob("runs/*"), *project.logs.rglob("*"), project / "events"]
    for path in kept + [project / name for name in FILES]:
        assert path.is_dir() or b"hunter2" not in path.read_bytes(), path
    assert "hunter2" not in result.stdout + result.stderr


def test_a_journal_that_runs_out_of_room_costs_a_warning_and_not_the_report(project, cluster):
    project.inventory(2)
    project.playbook(
        "[{hosts: all, gather_facts: false, tasks: [fail: {msg: \"{{ 'x' * 9000 }}\"}]}]"
    )
    done = subprocess.run(
        [project.binary, "-w", "node[1-2]", "--runners", cluster.runners(1), "site.yml"],
        cwd=project.directory,
        env=project.env,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert done.returncode == 2
    assert len(re.findall("warning: cannot write the journal .*: File too large", done.stderr)) == 1
    assert "x" * 9000 in done.stdout
    assert "to run 2 hosts again: the same command with -w 'node[1-2]'" in done.stdout
    assert project.command("show", "--state", "unfinished", "--nodeset").stdout == "node[1-2]\n"
