"""A throw-away cluster: an sshd for each runner and one for all nodes, each in a control group.

It has its own network, mount and PID namespaces, with loopback only and a private /root/.ssh,
/root/.ansible and /var/tmp. Capped runners let a few cores stand in for several slow machines.
"""

import contextlib
import os
import pathlib
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time

from .booted import Booted
from .cgroup import Cgroup

RUNNERS = ["svc1", "svc2", "svc3", "svc4"]
NODE_PORT = 2222
MAX_NODES = 999
WORKLOADS = pathlib.Path(__file__).resolve().parents[1] / "workloads"
MARK = "CLUSHIBLE_BENCH_LAB"


class BenchError(Exception):
    pass


def node_names(count):
    if count > MAX_NODES:
        raise BenchError(f"the lab has {MAX_NODES} nodes")
    return [f"node{number:03}" for number in range(1, count + 1)]


def cgroups(directory):
    return {name: Cgroup(f"{directory.name}-{name}") for name in [*RUNNERS, "nodes"]}


def inside():
    return MARK in os.environ and os.getpid() == 1


def enter(argv):
    """Runs this program again inside fresh namespaces, and cleans up after it."""
    with tempfile.TemporaryDirectory(prefix="clushible-bench-", dir="/tmp") as directory:
        groups = cgroups(pathlib.Path(directory)).values()
        try:
            for group in groups:
                group.create()
            unshare = "unshare --net --mount --pid --fork --kill-child --mount-proc".split()
            env = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "HOME": "/root", "LANG": "C.UTF-8"}
            return subprocess.call([*unshare, sys.executable, *argv], env={**env, MARK: directory})
        finally:
            for group in groups:
                while group.cpu.exists() and group.members():  # dying with their namespace
                    time.sleep(0.05)
                group.remove()


def run(*argv):
    subprocess.run(argv, check=True)


class Lab:
    def __init__(self):
        self.directory = pathlib.Path(os.environ[MARK])
        self.project = self.directory / "project"
        self.groups = cgroups(self.directory)
        self.booted = Booted(self.directory)
        shutil.copytree(WORKLOADS, self.project)
        self._isolate()
        self._make_keys()
        self._servers = [self._start_sshd("nodes", "0.0.0.0", NODE_PORT)]
        for number, name in enumerate(RUNNERS, 1):
            self._servers.append(self._start_sshd(name, f"127.0.1.{number}", 22))

    def _isolate(self):
        run("ip", "link", "set", "lo", "up")
        os.makedirs("/run/sshd", exist_ok=True)
        for directory in ("/root/.ssh", "/root/.ansible", "/var/tmp"):
            os.makedirs(directory, mode=0o700, exist_ok=True)
            run("mount", "-t", "tmpfs", "-o", "mode=700", "tmpfs", directory)
        if os.path.exists("/root/.bashrc"):  # a shell's start-up would dominate every figure
            run("mount", "--bind", "/dev/null", "/root/.bashrc")
        lines = [f"127.0.0.1 localhost {socket.gethostname()}"]
        lines += [f"127.0.1.{number} {name}" for number, name in enumerate(RUNNERS, 1)]
        for number, name in enumerate(node_names(MAX_NODES)):
            lines.append(f"127.1.{number // 250}.{number % 250 + 1} {name}")
        (self.directory / "hosts").write_text("\n".join(lines) + "\n")
        run("mount", "--bind", self.directory / "hosts", "/etc/hosts")

    def _make_keys(self):
        ssh = pathlib.Path("/root/.ssh")
        for key in (self.directory / "host_key", ssh / "id_ed25519"):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        shutil.copy(ssh / "id_ed25519.pub", ssh / "authorized_keys")
        public = (self.directory / "host_key.pub").read_text()
        names = [*RUNNERS, f"[node*]:{NODE_PORT}"]
        (ssh / "known_hosts").write_text("".join(f"{name} {public}" for name in names))
        (ssh / "config").write_text("Host node*\n  KexAlgorithms curve25519-sha256\n")

    def _start_sshd(self, name, address, port):
        pid_file = self.directory / f"{name}.pid"
        settings = [
            f"ListenAddress {address}:{port}",
            f"PidFile {pid_file}",
            "UsePAM no",
            "PasswordAuthentication no",
            "StrictModes no",
            "MaxStartups 2000",
            "SetEnv LANG=C.UTF-8",
            "Subsystem sftp internal-sftp",
        ]
        log = self.directory / f"{name}.log"
        argv = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', name]
        argv += ["/usr/sbin/sshd", "-D", "-f", "/dev/null", "-h", self.directory / "host_key"]
        argv += ["-E", log, *(f"-o{setting}" for setting in settings)]
        server = subprocess.Popen(argv, preexec_fn=self.groups[name].join, start_new_session=True)
        while not pid_file.exists():
            if server.poll() is not None:
                raise BenchError(f"the sshd of {name} does not start: {log.read_text()}")
            time.sleep(0.02)
        return server

    def write_inventory(self, count, manager=""):
        nodes = node_names(count)
        groups = {
            "compute": nodes,
            "storage": nodes[::16],
            "frontend": nodes[1::16],
            "accelerated": nodes[3::4],
        }
        text = "".join("\n".join([f"[{name}]", *hosts, ""]) for name, hosts in groups.items())
        text += "[all:vars]\n"
        text += f"manager={manager}\n" if manager else f"ansible_port={NODE_PORT}\n"
        text += "ansible_python_interpreter=/usr/bin/python3\n"
        (self.project / "inventory.ini").write_text(text)
        return nodes

    def reset(self, caps):
        """Ends what the last run left, such as SSH masters that would give the next a head start.

        `caps` has a percentage of one core, or None, for each runner that the next run uses.
        """
        listeners = {server.pid for server in self._servers}
        for group in self.groups.values():
            group.cap(None)
            while left := group.members() - listeners:
                for pid in left:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                time.sleep(0.05)
        with contextlib.suppress(ChildProcessError):  # orphans come to us, as process 1
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        shutil.rmtree("/root/.ansible/cp", ignore_errors=True)
        for name, percent in zip(RUNNERS, caps):
            self.groups[name].cap(percent)
        return RUNNERS[: len(caps)]

    def cpu(self):
        """CPU seconds used so far by the runners, and by the nodes."""
        runners = sum(self.groups[name].seconds() for name in RUNNERS)
        return runners, self.groups["nodes"].seconds() + self.booted.seconds()
