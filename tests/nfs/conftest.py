"""Real NFS clients. These tests run under the kernel that tests/nfs/boot starts."""

import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Cluster, Project  # noqa: E402
from harness.tree import find_binary  # noqa: E402

# Runs a command on machine N: it has its own name, and its own mount at /mnt/shared.
MACHINE = """#!/bin/sh
exec unshare --mount --uts sh -c 'hostname svc$0 && mount --bind /mnt/$0 /mnt/shared &&
  cd /mnt/shared/project && exec "$@"' "$@"
"""
SHARED = Path("/mnt/shared")


class Site:
    """Three machines with the project, the state directory and TMPDIR on one export."""

    def __init__(self, root, cluster, options, export, is_one_client):
        self.served = Path("/srv") / export / root.name
        self.project = project = Project(self.served, cluster, root / "clushible")
        for name in ("tmp", "state"):
            (self.served / name).mkdir()
        subprocess.run(["chmod", "-R", "a+rwX", self.served / "tmp", project.state], check=True)
        source = f"{'/srv' if 'vers=3' in options else ''}/{export}/{root.name}"
        for number in "123":
            Path("/mnt", number).mkdir(exist_ok=True)
            flags = ["-t", "nfs", "-o", f"nosharecache,{options}"]
            # An NFSv4 server tells clients apart by the host name under which they mount.
            name = "svc" if is_one_client else f"svc{number}"
            named = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', name]
            mount = ["mount", *flags, f"127.0.0.{number}:{source}", f"/mnt/{number}"]
            subprocess.run([*named, *mount], check=True)
        SHARED.mkdir(exist_ok=True)
        self.machine = root / "machine"
        controller = f'#!/bin/sh\nexec {self.machine} "$MACHINE" {find_binary()} "$@"\n'
        for path, text in ((self.machine, MACHINE), (project.binary, controller)):
            path.write_text(text)
            path.chmod(0o755)
        project.env.update(
            PATH="/usr/bin:/usr/sbin",
            MACHINE="1",
            TMPDIR=str(SHARED / "tmp"),
            CLUSHIBLE_STATE_DIR=str(SHARED / "state"),
        )
        self.runners = ["--runners", "[2-3]", "--launch-command", f"{self.machine} {{runner}}"]

    def close(self):
        self.project.close()
        subprocess.run(["umount", "--lazy", "/mnt/1", "/mnt/2", "/mnt/3"], check=True)


@pytest.fixture
def mount(tmp_path):
    """Gives the site, with these mount options."""
    cluster, sites = Cluster(), []

    def make(options, export="plain", is_one_client=False):
        sites.append(Site(tmp_path, cluster, options, export, is_one_client))
        return sites[-1]

    yield make
    for site in sites:
        site.close()
    cluster.close()
