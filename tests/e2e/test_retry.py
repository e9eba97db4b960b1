"""`retry` and `--retries` take up just what is left, and owed handlers are not forgotten."""

from harness.scripted import Step, nodes, one_step, play, script


def test_retry_runs_the_unfinished_hosts_with_the_same_options(project, cluster):
    project.inventory(8, ssh=True)
    cluster.down("node4")
    project.playbook(
        """
        - hosts: all
          gather_facts: false
          serial: [2, 2, 4]
          tasks:
            - {raw: "true", check_mode: false, changed_when: false, tags: x}
            - assert:
                that:
                  - ansible_check_mode and word == 'two words'
                  - inventory_hostname not in ['node2', 'node3'] or 'mended' is exists
              tags: x
            - fail:
        """.replace(
            "'mended'", f"'{project / 'mended'}'"
        )
    )
    flags = ["--runners", cluster.runners(2), "--check", "--tags", "x", "-e", "word='two words'"]
    first = project.run("-w", "node[1-8]", *flags)
    assert first.states == {
        "ok": "node1",
        "failed": "node[2-3]",
        "unreachable": "node4",
        "not_run": "node[5-8]",
    }
    assert project.command("show", report=True).hosts == first.hosts

    preview = project.command("retry", "--state", "unreachable,failed", "--dry-run", "-n", 1)
    assert "--limit=node2,node3,node4\n" in preview.stdout and "--extra-vars=..." in preview.stdout
    assert "two words" not in preview.stdout + preview.stderr
    assert "--user has no effect" in project.command("show", "--user", "root").stderr

    project.write("mended", "")
    cluster.configure("node4", f"Port {cluster.nodes().port}")
    second = project.command("retry", "--nsets", 2, report=True, cwd=project.home)
    assert (second.status, second.states) == (0, {"ok": "node[2-8]"})
    assert {entry["runner"] for entry in second.hosts.values()} == {"svc1", "svc2"}
    assert "node[2-8]" in second.stderr and "--check" in second.stderr

    third = project.command("retry", report=True)
    assert (third.status, third.report) == (0, None)


def test_an_unreachable_host_is_tried_as_often_as_asked(project, cluster):
    project.inventory(2, ssh=True)
    cluster.down("node2")
    project.playbook("- {hosts: all, gather_facts: false, tasks: [raw: id]}")
    result = project.run("-w", "node[1-2]", "--retries", 2)
    assert (result.status, result.states) == (4, {"changed": "node1", "unreachable": "node2"})
    assert [entry["attempts"] for entry in result.hosts.values()] == [1, 3]


def with_a_handler(project, count):
    write = {"copy": {"content": "x", "dest": f"{project.directory}/{{{{ inventory_hostname }}}}"}}
    work = Step(project, "work")
    handlers = [{"name": "Restart slurmd", "debug": None}]
    script(project, count, play({**write, "notify": "Restart slurmd"}, work, handlers=handlers))
    return work


def owed(result):
    return [(entry["name"], entry["hosts"]) for entry in result.report["owed_handlers"]]


def test_a_handler_that_a_failure_skipped_is_named_and_again_by_retry(project, ansible):
    work = with_a_handler(project, 2).fail("node2")
    first = project.run("-w", "node[1-2]")
    assert owed(first) == [("Restart slurmd", "node2")]
    assert "Restart slurmd" in first.stdout
    work.release()
    second = project.command("retry", report=True)
    assert second.in_state("changed") == ["node2"]
    assert "Restart slurmd" in second.stdout + second.stderr


def test_a_handler_owed_on_a_lost_runner_is_named(project, cluster, ansible):
    work = with_a_handler(project, 1).hold("node1")
    run = project.start("-w", "node1", "--runners", cluster.runners(1), "--runner-timeout", 5)
    run.wait_until(lambda: work.began, "the task after the change")
    run.wait_until(lambda: "work" in project.command("status").stdout, "the journal")
    cluster["svc1"].kill()
    assert owed(run.wait()) == [("Restart slurmd", "node1")]


def test_a_failed_canary_spares_the_rest(project, cluster):
    work = one_step(project, 40).fail(*nodes(1, 40))
    result = project.run("-w", "node[1-40]", "--runners", cluster.runners(2), "--canary", 4)
    assert (result.status, len(work.began), len(result.in_state("not_run"))) == (2, 4, 36)


def test_a_host_that_is_cut_off_in_a_task_that_notifies_is_named(project, ansible):
    work = Step(project, "work").hold("node2")
    project.write("more.yml", "- {debug: {}, loop: [1, 2]}\n- {debug: {}, when: false}")
    tasks = [{"include_tasks": "more.yml"}, {"meta": "noop"}, work.task]
    handlers = [{"name": "Restart slurmd", "debug": {}}]
    script(project, 2, play({"block": tasks, "notify": "Restart slurmd"}, handlers=handlers))
    warning = "node2: [work] was cut off, and may have made a change without its handler\n"
    first = project.run("-w", "node[1-2]", "--task-timeout", 5)
    assert warning in first.stdout and first.stdout.count("cut off") == 1
    work.release()
    second = project.command("retry")
    assert warning in second.stderr and "cut off" not in second.stdout
