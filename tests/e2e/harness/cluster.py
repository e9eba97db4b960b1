"""Private OpenSSH servers on loopback, as runners and nodes, for root or an ordinary user.

Keys, known hosts and ssh_config live in a temporary directory. An `ssh` first on PATH adds
`-F` with that config, so neither clushible nor Ansible reads ~/.ssh or /etc/ssh.
$CLUSHIBLE_TEST_OPENSSH is the prefix of another OpenSSH, to use as client and as server.
"""

import contextlib
import functools
import os
import random
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil

from .namespaces import with_own_tmp, without_ansible
from .waiting import wait_until

SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
# Where ssh and sshd come from.
PREFIX = os.environ.get("CLUSHIBLE_TEST_OPENSSH")
OPENSSH = f"{PREFIX}/bin:{PREFIX}/sbin" if PREFIX else SYSTEM_PATH


def openssh(name):
    program = shutil.which(name, path=OPENSSH)
    assert program, f"there is no {name} in {OPENSSH}"
    return os.path.abspath(program)


@functools.cache
def sshd_has_penalties():
    check = [openssh("sshd"), "-t", "-f", "/dev/null", "-oPerSourcePenalties=no"]
    return b"Bad configuration option" not in subprocess.run(check, capture_output=True).stderr


def make_key(path, kind="ed25519", passphrase=""):
    """Generates a key pair and returns the public half as `TYPE BASE64`."""
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
    return " ".join(Path(f"{path}.pub").read_text().split()[:2])


class Server:
    """One sshd. Its sessions have their own HOME, TMPDIR and launcher log directory."""

    def __init__(self, cluster, name, settings=(), env=None, penalties=False):
        self.name = name
        self.port = None
        self.directory = cluster.directory / name
        self.home, self.tmp, self.logs = (self.directory / part for part in ("h", "t", "logs"))
        for directory in (self.home, self.tmp):
            directory.mkdir(parents=True)
        cluster.make_logs(self.logs)
        self.log = self.directory / "sshd.log"
        own_tmp = self.directory / "tmp", cluster.shared
        self.prefix = without_ansible() if name == "nodes" else with_own_tmp(*own_tmp)
        self.env = {
            "HOME": self.home,
            "TMPDIR": self.tmp,
            "PATH": cluster.path,
            "LANG": "C.UTF-8",
            "CLUSHIBLE_RUNNER_LOG_DIR": self.logs,
            "CLUSHIBLE_TEST_RUNNER": name,
            **(env or {}),
            "CLUSHIBLE_TEST_SERVER": self.directory,
        }
        defaults = [
            f"HostKey {cluster.directory / 'host_key'}",
            f"AuthorizedKeysFile {cluster.authorized_keys}",
            "UsePAM no",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            "StrictModes no",
            "PermitUserRC no",
            "MaxStartups 500",
            "Subsystem sftp internal-sftp",
        ]
        # Every client here has one address, which a test of refused logins would lock out.
        if sshd_has_penalties() and not penalties:
            defaults.append("PerSourcePenalties no")
        given = {line.split()[0] for line in settings}
        self.settings = [line for line in defaults if line.split()[0] not in given] + [*settings]
        self._sshd = None

    def start(self):
        """Starts listening; after `kill`, on the same port."""
        pid_file, config = self.directory / "sshd.pid", self.directory / "sshd_config"
        variables = " ".join(f'"{name}={value}"' for name, value in self.env.items())
        for _ in range(20):
            # Below the ephemeral range, so that no outgoing connection takes it while we are down.
            port = self.port or random.SystemRandom().randrange(12000, 32000)
            lines = [
                f"ListenAddress 127.0.0.1:{port}",
                f"PidFile {pid_file}",
                f"SetEnv {variables}",
            ]
            config.write_text("\n".join(lines + self.settings) + "\n")
            pid_file.unlink(missing_ok=True)
            self._sshd = subprocess.Popen(
                [*self.prefix, openssh("sshd"), "-D", "-f", config, "-E", self.log],
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
            wait_until(lambda: pid_file.exists() or self._sshd.poll() is not None, "sshd")
            if pid_file.exists():
                self.port = port
                return
        raise RuntimeError(f"sshd does not start: {self.log.read_text()}")

    def processes(self):
        """What runs on this server besides the listening sshd, orphans included."""
        found = set()
        if self._sshd and self._sshd.poll() is None:
            found.update(psutil.Process(self._sshd.pid).children(recursive=True))
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.environ().get("CLUSHIBLE_TEST_SERVER") == str(self.directory):
                    found.add(process)
        return [process for process in found if _is_alive(process)]

    def wait_for_clean(self):
        """No process and no temporary file is left here."""
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not self.processes() and not list(self.tmp.iterdir()), timeout=30)
        left = [*(process.cmdline() for process in self.processes()), *self.tmp.iterdir()]
        assert not left, left

    def freeze(self):
        """A hang: every process stops, and connections stay open."""
        self._sshd.send_signal(signal.SIGSTOP)
        stopped = set()
        while fresh := set(self.processes()) - stopped:
            _send(fresh, signal.SIGSTOP)
            stopped |= fresh

    def thaw(self):
        _send(self.processes(), signal.SIGCONT)
        self._sshd.send_signal(signal.SIGCONT)

    def kill(self):
        """A power loss: nothing gets to clean up."""
        self.freeze()
        _send(self.processes(), signal.SIGKILL)
        self._sshd.kill()
        self._sshd.wait()

    def restart(self):
        self.kill()
        self.start()


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _send(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


class Cluster:
    """Servers by name, and the client's set-up for reaching them. Starts with none."""

    def __init__(self, shared=(), verdicts=None):
        """Each runner has its own /tmp and /var/tmp, but for the folders that hold `shared`.

        All keep the self-test's verdicts in `verdicts`, so that no test pays for another's again.
        """
        self.verdicts = verdicts
        if os.geteuid() == 0:
            # root's sshd needs it, and leaves it empty. Debian's has another than OpenSSH's own.
            os.makedirs("/var/empty" if PREFIX else "/run/sshd", exist_ok=True)
        # Short, because sockets are made below it.
        self.directory = Path(tempfile.mkdtemp(prefix="cl", dir="/tmp"))
        self.shared = [self.directory, *shared]
        self.servers = {}
        self.key = self.directory / "id"
        self.host_key = make_key(self.directory / "host_key")
        self.authorized_keys = self.directory / "authorized_keys"
        self.authorized_keys.write_text(make_key(self.key) + "\n")
        self.known_hosts = self.directory / "known_hosts"
        self.known_hosts.write_text(f"[127.0.0.1]:* {self.host_key}\n")
        self.ssh_config = self.directory / "ssh_config"
        self._blocks = []
        self._unused = socket.socket()  # bound but not listening: it refuses connections
        self._unused.bind(("127.0.0.1", 0))
        self.closed_port = self._unused.getsockname()[1]
        self._write_config()

        programs = self.directory / "bin"
        programs.mkdir()
        self.path = f"{programs}:{SYSTEM_PATH}"
        for name in ("ssh", "sftp", "scp"):
            real = openssh(name)
            script = f'#!/bin/sh\nexec {real} -F {shlex.quote(str(self.ssh_config))} "$@"\n'
            (programs / name).write_text(script)
            (programs / name).chmod(0o755)

    def make_logs(self, directory):
        directory.mkdir(0o700)
        if self.verdicts:
            (directory / "self-test").symlink_to(self.verdicts)

    def __getitem__(self, name):
        return self.servers[name]

    def add_server(self, name, hosts=None, settings=(), env=None, penalties=False):
        """Starts an sshd that answers to `hosts` (ssh_config patterns; default: its name)."""
        server = self.servers[name] = Server(self, name, settings, env, penalties)
        server.start()
        self.configure(hosts or name, f"Port {server.port}")
        return server

    def runners(self, count, **how):
        """Starts svc1 to svcCOUNT and returns them as a node set, for --runners."""
        for number in range(1, count + 1):
            if f"svc{number}" not in self.servers:
                self.add_server(f"svc{number}", **how)
        return "svc1" if count == 1 else f"svc[1-{count}]"

    def nodes(self):
        """The one sshd behind every name that is no runner and not `down`."""
        if "nodes" not in self.servers:
            self.servers["nodes"] = Server(self, "nodes")
            self.servers["nodes"].start()
            self._write_config()
        return self.servers["nodes"]

    def down(self, *hosts):
        """Connections to these runners or nodes are refused from now on."""
        self.configure(" ".join(hosts), f"Port {self.closed_port}")

    def configure(self, hosts, *lines):
        """Adds a Host block to ssh_config. It wins over earlier ones."""
        self._blocks.insert(0, "\n  ".join([f"Host {hosts}", *lines]))
        self._write_config()

    def _write_config(self):
        port = self.servers["nodes"].port if "nodes" in self.servers else self.closed_port
        defaults = [
            "Host *",
            "HostName 127.0.0.1",
            f"Port {port}",
            f"IdentityFile {self.key}",
            "IdentityAgent none",
            f"UserKnownHostsFile {self.known_hosts}",
            "GlobalKnownHostsFile /dev/null",
            "UpdateHostKeys no",
            "KexAlgorithms curve25519-sha256",
        ]
        draft = self.ssh_config.with_suffix(".new")
        draft.write_text("\n".join([*self._blocks, "\n  ".join(defaults)]) + "\n")
        draft.replace(self.ssh_config)

    def close(self):
        for server in self.servers.values():
            server.kill()
        self._unused.close()
        shutil.rmtree(self.directory, ignore_errors=True)
