"""Nodes that boot systemd, from the tests' harness, with this machine's lists of packages."""

import contextlib
import pathlib
import shutil
import sys

sys.path.append(str(pathlib.Path(__file__).resolve().parents[2] / "e2e"))

RPMS = [f"p{number}" for number in range(1, 21)]
APT = ("etc/apt/sources.list", "etc/apt/sources.list.d", "var/lib/apt/lists")


class Booted:
    """What a node of the harness needs of its cluster."""

    authorized_keys = pathlib.Path("/root/.ssh/authorized_keys")
    path = "/usr/bin:/bin:/usr/sbin:/sbin"

    def __init__(self, directory):
        self.directory = directory
        self.servers = {}

    def configure(self, name, line):
        with open("/root/.ssh/config", "a") as config:
            print(f"Host {name}\n{line}\nHostName 127.0.0.1\nHostKeyAlias svc1", file=config)

    def seconds(self):
        texts = [(node.cgroup / "cpu.stat").read_text() for node in self.servers.values()]
        return sum(int(text.split()[1]) for text in texts) / 1e6

    @contextlib.contextmanager
    def running(self, names):
        from harness.systemd import Node, make_repositories  # which need pytest and psutil

        config = pathlib.Path("/root/.ssh/config")
        before, files = config.read_text(), make_repositories(self.directory / "site", RPMS)
        (files / APT[0]).unlink()
        for path in filter(pathlib.Path.exists, (pathlib.Path("/", name) for name in APT)):
            pathlib.Path(f"{files}{path}").parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(path, f"{files}{path}")
        try:
            for name in names:
                node = Node(self, name)
                node.add(files)
                node.boot()
            yield
        finally:
            while self.servers:
                node = self.servers.popitem()[1]
                node.kill()
                shutil.rmtree(node.directory)
            shutil.rmtree(files.parent)
            config.write_text(before)
