"""An Ansible project in a temporary directory, and clushible or plain Ansible run on it."""

import json
import os
import re
import subprocess
import textwrap
from dataclasses import dataclass
from typing import Optional

from .waiting import wait_until

COUNTERS = ("ok", "changed", "unreachable", "failed", "skipped", "rescued", "ignored")
RECAP_LINE = re.compile(r"^(\S+)\s+: " + r"\s+".join(rf"{name}=(\d+)" for name in COUNTERS), re.M)
TIMEOUT = 300
# Plain ansible-playbook 2.19 can hang if it terminates a worker that is about to exit.
WAIT_FOR_WORKERS = {
    "ANSIBLE_WORKER_SHUTDOWN_POLL_COUNT": "500",
    "ANSIBLE_WORKER_SHUTDOWN_POLL_DELAY": "0.02",
}


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: Optional[dict] = None  # the JSON report, if one was written

    @property
    def hosts(self):
        return self.report["hosts"]

    @property
    def states(self):
        """State to folded node set."""
        return self.report["states"]

    def in_state(self, state):
        return sorted(host for host, entry in self.hosts.items() if entry["state"] == state)

    @property
    def batch_sizes(self):
        return [attempt["count"] for attempt in self.report["attempts"]]

    @property
    def recap(self):
        """Host to counters, as `Project.reference` gives them: hosts that did nothing are out."""
        counters = {host: {n: entry[n] for n in COUNTERS} for host, entry in self.hosts.items()}
        return {host: row for host, row in counters.items() if any(row.values())}


class Running:
    """A clushible in the background. Its output goes to files, so it never blocks on a pipe."""

    def __init__(self, argv, files, report, input=None, **popen):
        self._stdout, self._stderr = files.with_suffix(".out"), files.with_suffix(".err")
        self._report = report
        files.write_text(input or "")
        with open(files) as stdin, open(self._stdout, "w") as out, open(self._stderr, "w") as err:
            streams = {"stdin": stdin, "stdout": out, "stderr": err}
            self.process = subprocess.Popen(argv, start_new_session=True, **{**streams, **popen})
        self.pid = self.process.pid

    @property
    def stdout(self):
        return self._stdout.read_text(errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_text(errors="replace")

    def signal(self, number):
        self.process.send_signal(number)

    def wait_until(self, condition, what="a condition"):
        """As the free function, but fails at once if clushible has ended."""

        def check():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"ended before {what}:\n{self.stdout}{self.stderr}"
            return value

        return wait_until(check, what)

    def wait(self, timeout=TIMEOUT):
        try:
            status = self.process.wait(timeout)
        finally:
            self.process.kill()
            print(f"$ {' '.join(self.process.args)}\n{self.stdout}{self.stderr}")
        written = self._report and self._report.exists()
        report = json.loads(self._report.read_text()) if written else None
        return Result(status, self.stdout, self.stderr, report)


class Project:
    """Has site.yml and inventory.ini once `playbook` and `inventory` have been called.

    The controller's environment is `env` and nothing else. Set `ansible` to use another
    ansible-playbook in `run`, `start` and `reference`.
    """

    def __init__(self, root, cluster, binary):
        self.cluster = cluster
        self.binary = binary
        self.ansible = None
        self.directory = root / "project"
        self.state = root / "state"
        self.home, self.tmp, self._files = root / "home", cluster.directory / "t", root / "output"
        for directory in (self.directory, self.home, self.tmp, self._files):
            directory.mkdir(parents=True, exist_ok=True)
        self.config = root / "clushible.toml"  # empty, so that no site's file is found
        self.config.touch()
        self.logs = root / "logs"
        cluster.make_logs(self.logs)
        self.env = {
            "PATH": cluster.path,
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "LANG": "C.UTF-8",
            "CLUSHIBLE_CONFIG": str(self.config),
            "CLUSHIBLE_STATE_DIR": str(self.state),
            "CLUSHIBLE_RUNNER_LOG_DIR": str(self.logs),
            "CLUSHIBLE_SYSLOG_SOCKET": str(root / "syslog"),
            "CLUSHIBLE_TEST_RUNNER": "local",
            "CLUSTERSHELL_CFGDIR": str(self.home / "clustershell"),
            **{name: os.environ[name] for name in os.environ if name.endswith("SAN_OPTIONS")},
        }
        self._started = []
        self.write("ansible.cfg", "[defaults]\ninventory = inventory.ini\n")

    def __truediv__(self, name):
        return self.directory / name

    def write(self, name, text, mode=None):
        """Writes a file of the project, without the text's common indentation."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        if mode is not None:
            path.chmod(mode)
        return path

    def playbook(self, text, name="site.yml"):
        return self.write(name, text)

    def inventory(self, hosts, ssh=False):
        """Writes inventory.ini. `hosts` is INI text, or a count of hosts: node1, node2, ...

        Nodes use Ansible's local connection, or with `ssh` the cluster's node server.
        """
        if isinstance(hosts, int):
            hosts = f"[compute]\nnode[1:{hosts}]\n"
        if ssh:
            self.cluster.nodes()
        variables = [
            f"ansible_connection={'ssh' if ssh else 'local'}",
            "ansible_python_interpreter=/usr/bin/python3",
            f"ansible_remote_tmp={self.cluster.directory / 'remote'}",
        ]
        if ssh:
            # Ansible's default would leave masters behind, and its sockets under a long HOME.
            variables.append("ansible_ssh_args=-oControlMaster=no")
        text = "\n".join([textwrap.dedent(hosts), "[all:vars]", *variables, ""])
        return self.write("inventory.ini", text)

    def vault(self, password):
        """Gives every host `answer: 42` in an encrypted file. Returns the password's file."""
        key = self.write("vault.key", password)
        path = self.write("group_vars/all.yml", "answer: 42")
        subprocess.run(
            ["ansible-vault", "encrypt", "--vault-password-file", key, path],
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
        return key

    def start(self, *args, **how):
        """Starts a run with a JSON report; of site.yml, unless `args` name a playbook."""
        args = [str(arg) for arg in args]
        ours = [] if "--playbook" in args else ["--playbook", "site.yml"]
        if self.ansible and "--playbook-cmd" not in args:
            ours += ["--playbook-cmd", self.ansible]
        return self.start_command(*ours, *args, report=True, **how)

    def run(self, *args, **how):
        return self.start(*args, **how).wait()

    def start_command(self, *args, report=False, env=None, **how):
        """Starts clushible with just `args`. `how` has `input` and arguments of Popen."""
        files = self._files / str(len(self._started))
        args = [str(arg) for arg in args]
        path = files.with_suffix(".json") if report else None
        if path:
            end = args.index("--") if "--" in args else len(args)
            args[end:end] = ["--report", str(path)]
        how = {"cwd": self.directory, "env": {**self.env, **(env or {})}, **how}
        self._started.append(Running([str(self.binary), *args], files, path, **how))
        return self._started[-1]

    def command(self, *args, **how):
        """For example `command("retry", report=True)` or `command("nodeset", "-f", input=...)`."""
        return self.start_command(*args, **how).wait()

    def reference(self, *args, playbook="site.yml", env=None):
        """The recap of one plain ansible-playbook, in the form of `Result.recap`."""
        done = subprocess.run(
            [self.ansible or "ansible-playbook", playbook, *map(str, args)],
            cwd=self.directory,
            env={**self.env, **WAIT_FOR_WORKERS, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        print(f"$ {' '.join(done.args)}\n{done.stdout}{done.stderr}")
        assert "PLAY RECAP" in done.stdout, "plain Ansible gave no recap"
        rows = RECAP_LINE.findall(done.stdout.rpartition("PLAY RECAP")[2])
        recap = {host: dict(zip(COUNTERS, map(int, numbers))) for host, *numbers in rows}
        return {host: row for host, row in recap.items() if any(row.values())}

    def close(self):
        for running in self._started:
            running.process.kill()
            running.process.wait()
