"""--canary, --max-failures and --tolerate-unreachable."""


def test_a_failed_canary_leaves_the_fleet_alone(project, cluster, marks):
    project.inventory(400)
    runners = cluster.runners(2)
    result = project.run("-w", "node[1-400]", "--runners", runners, "--canary=4", "-e", "broken=.*")
    assert result.status == 2
    assert result.states == {"failed": "node[1-4]", "not_run": "node[5-400]"}
    assert sorted(marks.touched()) == ["node1", "node2", "node3", "node4"]


def test_a_good_canary_lets_each_host_run_once(project, marks):
    result = project.run("-w", "node[1-6]", "--canary", "2")
    assert (result.status, result.states) == (0, {"changed": "node[1-6]"})
    assert marks.touched() == {f"node{n}": ["local"] for n in range(1, 7)}


def test_max_failures_stops_the_rollout(project, marks):
    project.inventory(40)
    limits = ["--forks", "2", "--distribution", "pack", "--max-failures", "1"]
    result = project.run("-w", "node[1-40]", *limits, "-e", "broken=.*", "--split", "free")
    assert result.status == 2
    assert set(result.states) == {"failed", "not_run"}
    assert 2 <= len(marks.touched()) <= 4

    # All hosts come as far as the task at which they wait.
    result = project.run("-w", "node[1-40]", *limits, "-e", "broken=.*")
    assert (result.status, len(marks.touched())) == (2, 40)


def test_a_few_dead_nodes_are_tolerated(project, cluster, marks):
    project.inventory(4, ssh=True)
    cluster.down("node3", "node4")
    tolerated = project.run("-w", "node[1-3]", "--tolerate-unreachable", "34%")
    assert (tolerated.status, tolerated.states["unreachable"]) == (0, "node3")
    assert project.run("-w", "node[1-4]", "--tolerate-unreachable", "1").status == 4
