"""Secrets are asked or read once, reach every batch, and show nowhere."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import termios

import psutil
import pytest
from harness.scripted import Step, play, script

SECRET = "correct-horse-battery"
# The playbook must not hold the secret either.
IS_SECRET = "| replace('-', ' ') == 'correct horse battery'"


class Terminal:
    """A run whose controlling terminal and standard input is a pty."""

    def __init__(self, project, *args):
        self.master, self.slave = pty.openpty()
        self.shown = ""
        self.run = project.start(
            *args,
            stdin=self.slave,
            stderr=self.slave,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.shown += os.read(self.master, 65536).decode(errors="replace")
        return self.shown

    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)

    def answer(self, prompt, text, hidden=True):
        self.run.wait_until(lambda: prompt in self.read() and self.echoes() != hidden, prompt)
        os.write(self.master, text.encode() + b"\n")

    def wait(self):
        self.run.wait_until(lambda: self.read() is None or self.run.process.poll() is not None)
        print(self.read())
        assert self.echoes()
        os.close(self.master)
        os.close(self.slave)
        return self.run.wait()


def files_holding(secret, *directories):
    paths = (path for directory in directories for path in directory.rglob("*"))
    return [path for path in paths if path.is_file() and secret.encode() in path.read_bytes()]


def processes_showing(secret, processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if secret in " ".join([*process.cmdline(), *process.environ().values()]):
                found.append(process.cmdline())
    return found


def assert_hidden(project, cluster, run):
    processes = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
    for server in cluster.servers.values():
        processes += server.processes()
    assert processes_showing(SECRET, processes) == []
    assert files_holding(SECRET, project.directory.parent, cluster.directory) == []


@pytest.fixture
def ask_vault(project):
    project.vault(SECRET).unlink()


def test_prompts_are_asked_once_and_their_answers_show_nowhere(
    project, cluster, ansible, ask_vault
):
    project.write(
        "become_plugins/witness.py",
        '''
        from ansible.plugins.become import BecomeBase

        DOCUMENTATION = """
        name: witness
        options:
          become_user: {default: somebody}
          become_pass: {}
        """

        class BecomeModule(BecomeBase):
            name = "witness"

            def build_become_command(self, cmd, shell):
                assert self.get_option("become_pass").replace("-", " ") == "correct horse battery"
                return cmd
        ''',
    )
    work = Step(project, "work", become=True, become_method="witness").hold("node1", "node4")
    checks = {"assert": {"that": ["answer == 42", f"token {IS_SECRET}", "colour == 'blue'"]}}
    prompts = [
        {"name": "token", "prompt": "Token"},
        {"name": "colour", "prompt": "Colour", "private": False, "default": "blue"},
    ]
    script(project, 4, play(checks, work, vars_prompt=prompts))
    flags = ["--runners", cluster.runners(2), "--ask-vault-pass", "--ask-become-pass"]
    terminal = Terminal(project, "-w", "node[1-4]", *flags)
    for asked in (1, 2):  # in either order
        terminal.run.wait_until(lambda: terminal.read().count("password") == asked, "a prompt")
        terminal.answer("password", SECRET)
    terminal.answer("Token", SECRET)
    terminal.answer("Colour", "", hidden=False)
    terminal.run.wait_until(lambda: terminal.read() and len(work.began) == 4, "all hosts")
    assert_hidden(project, cluster, terminal.run)
    work.release()
    result = terminal.wait()
    assert (result.status, result.states) == (0, {"changed": "node[1-4]"})
    assert terminal.shown.count("Token") == 1 and SECRET not in terminal.shown
    assert files_holding(SECRET, project.directory.parent, cluster.directory) == []


def test_a_wrong_vault_password_stops_the_run_before_it_starts(project, ask_vault):
    work = Step(project, "work")
    script(project, 2, play(work))
    terminal = Terminal(project, "-w", "node[1-2]", "--ask-vault-pass")
    terminal.answer("password", "wrong")
    assert (terminal.wait().status, work.began) == (1, {})
    assert "ecrypt" in terminal.shown


def test_an_interrupt_at_a_prompt_restores_the_terminal(project):
    script(project, 2, play({"debug": None}))
    terminal = Terminal(project, "-w", "node[1-2]", "--ask-vault-pass")
    terminal.run.wait_until(lambda: "password" in terminal.read() and not terminal.echoes())
    os.write(terminal.master, b"\x03")
    assert terminal.wait().status in (128 + signal.SIGINT, -signal.SIGINT)


def test_a_prompting_pause_asks_once_on_the_controller(project, cluster, ansible):
    ask = {"pause": {"prompt": "Which release"}, "register": "asked", "run_once": True}
    script(project, 4, play(ask, {"assert": {"that": "asked.user_input == 'twelve'"}}))
    terminal = Terminal(project, "-w", "node[1-4]", "--runners", cluster.runners(2))
    terminal.answer("Which release", "twelve", hidden=False)
    result = terminal.wait()
    assert (result.status, result.states) == (0, {"ok": "node[1-4]"})
    assert terminal.shown.count("Which release") == 1


def test_a_vault_file_that_only_the_controller_can_read(project, cluster):
    # On one machine, only a descriptor of the controller is a file that its runners lack.
    path = project.vault(SECRET)
    with open(path) as key:
        descriptor = fcntl.fcntl(key, fcntl.F_DUPFD, 200)
    path.unlink()
    work = Step(project, "work").hold("node1")
    script(project, 2, play({"assert": {"that": "answer == 42"}}, work))
    flags = ["--runners", cluster.runners(2), "--vault-password-file", f"/dev/fd/{descriptor}"]
    run = project.start("-w", "node[1-2]", *flags, pass_fds=[descriptor])
    os.close(descriptor)
    run.wait_until(lambda: len(work.began) == 2, "both hosts")
    assert_hidden(project, cluster, run)
    run.signal(signal.SIGKILL)
    cluster["svc1"].wait_for_clean()
    cluster["svc2"].wait_for_clean()


def test_no_log_keeps_results_out_of_journal_logs_and_reports(project, cluster, ansible):
    secret = "{{ 'correct horse battery' | replace(' ', '-') }}"
    tasks = [
        {"set_fact": {"token": secret}, "run_once": True},
        {"debug": {"msg": "{{ hostvars.node1.token }}"}},
        {"debug": {"msg": "{{ item }}"}, "loop": [secret]},
        {"include_tasks": "inner.yml", "loop": [secret]},
        {"fail": {"msg": secret}, "when": "inventory_hostname == 'node1'"},
        {"raw": f"echo {secret}; false"},
    ]
    project.write("inner.yml", "- debug:")
    script(project, 2, play(*({**task, "no_log": True} for task in tasks)))
    reports = ["--report", project / "r.html", "--report", project / "r.xml"]
    result = project.run("-w", "node[1-2]", "--runners", cluster.runners(2), "-vvv", *reports)
    assert (result.status, result.states) == (2, {"failed": "node[1-2]"})
    assert files_holding(SECRET, project.directory.parent, cluster.directory) == []
    logs = [*cluster["svc1"].logs.rglob("*"), *cluster["svc2"].logs.rglob("*")]
    assert logs and all(path.stat().st_mode & 0o077 == 0 for path in logs)
