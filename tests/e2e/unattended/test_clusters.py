"""Named clusters share runners, and nothing else."""

from harness.cluster import make_key


def test_two_clusters_have_their_own_keys_locks_and_history(project, cluster, marks, tmp_path):
    cluster.configure(cluster.runners(1), "IdentitiesOnly yes")
    keys = {name: tmp_path / name for name in ("blue", "green")}
    line = r'command="export CLUSHIBLE_TEST_RUNNER={}; eval \"$SSH_ORIGINAL_COMMAND\"" {}'
    lines = [line.format(name, make_key(path)) for name, path in keys.items()]
    cluster.authorized_keys.write_text("\n".join([*lines, ""]))
    tables = [f'[cluster.{name}.ssh]\nidentity_file = "{path}"\n' for name, path in keys.items()]
    project.config.write_text('[clushible]\nrunners = "svc1"\n' + "".join(tables))

    blue = project.start("--cluster", "blue", "-w", "node1", "-e", "hold=node1")
    blue.wait_until(marks.touched, "the first task")
    green = project.run("--cluster", "green", "-w", "node1")
    marks.release()
    results = {"blue": blue.wait(), "green": green}
    assert marks.touched() == {"node1": ["blue", "green"]}
    for name, result in results.items():
        assert result.report["run"] in project.command("show", "--cluster", name).stdout
