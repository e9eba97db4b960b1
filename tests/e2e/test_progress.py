"""Live progress and `status`, as a terminal shows them. The terminal is a private tmux."""

import shlex
import subprocess

import pytest
from harness import wait_until
from harness.scripted import Step, play, script


class Terminal:
    def __init__(self, project):
        self.project = project

    def tmux(self, *words):
        socket = self.project.cluster.directory / "tmux"
        return subprocess.check_output(
            ["tmux", "-S", socket, "-f", "/dev/null", *words],
            cwd=self.project.directory,
            env=self.project.env,
            text=True,
        )

    def start(self, name, *words, env=(), below=0):
        command = shlex.join(["env", *env, str(self.project.binary), *words])
        line = f"seq {below}; {command}; echo exit $?; read _"
        self.tmux("new", "-d", "-s", name, "-x100", "-y30", line)

    def text(self, name, *flags):
        """All that was ever shown, and not erased again."""
        return self.tmux("capture-pane", "-t", name, "-p", "-S", "-", *flags)

    def wait_for(self, name, *parts):
        def showing():
            text = self.text(name)
            return all(part in text for part in parts) and text

        try:
            return wait_until(showing, repr(parts))
        finally:
            print(self.text(name))


@pytest.fixture
def terminal(project):
    terminal = Terminal(project)
    yield terminal
    terminal.tmux("kill-server")


def test_a_run_and_its_status_show_who_failed_and_who_is_awaited(project, terminal):
    mount, install = Step(project, "mount").fail("node2"), Step(project, "install").hold("node3")
    script(project, 3, play(mount, install))
    terminal.start("run", "-w", "node[1-3]", "site.yml")
    frame = ["1 failed", "node2: failed [mount]", "Waiting for", " node3 [install]"]
    terminal.wait_for("run", *frame)
    terminal.start("status", "status", env=["NO_COLOR=1"], below=40)
    terminal.wait_for("status", *frame)
    assert "\x1b[31m" in terminal.text("run", "-e")
    assert "\x1b" not in terminal.text("status", "-e")
    assert " node3 [install]" in project.command("status").stdout

    terminal.tmux("resize-window", "-t", "status", "-x", "24")
    wait_until(lambda: "[mount]" not in terminal.text("status", "-J"), "a narrower frame")
    assert terminal.text("status").count("Waiting for") == 1

    install.release()
    for name, status in (("run", 2), ("status", 0)):
        text = terminal.wait_for(name, "Recap", f"\nexit {status}")
        assert "Waiting for" not in text and "% in" not in text


@pytest.mark.parametrize(
    "keywords", [{}, {"max_fail_percentage": 0}, {"any_errors_fatal": True}, {"strategy": "free"}]
)
def test_under_serial_a_host_is_done_when_its_turn_is_over(project, keywords):
    work = Step(project, "work").hold("node2")
    script(project, 2, play(work, serial=1, **keywords))
    run = project.start("-w", "node[1-2]")
    run.wait_until(lambda: "node2" in work.began)
    run.wait_until(lambda: "1 changed, 1 running" in project.command("status").stdout)
    work.release()
    assert run.wait().states == {"changed": "node[1-2]"}
