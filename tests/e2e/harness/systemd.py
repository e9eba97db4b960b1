"""A node like a real one: systemd, PAM, sudo, apt and dnf, and no Ansible. It needs root."""

import contextlib
import hashlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from .machine import PASSWORD
from .namespaces import can_unshare
from .waiting import wait_until

PACKAGES = ("one", "two", "three")  # each owns /usr/share/site/NAME
SSHD = """
[Unit]
After=dbus.service systemd-logind.service
[Service]
RuntimeDirectory=sshd
ExecStartPre=/bin/chmod 600 /etc/node/host_key
ExecStart=/usr/sbin/sshd -D -f /etc/node/sshd_config
"""
SSHD_CONFIG = """
ListenAddress 127.0.0.1:{port}
HostKey /etc/node/host_key
AuthorizedKeysFile /etc/node/authorized_keys
PidFile none
UsePAM yes
PasswordAuthentication no
KbdInteractiveAuthentication no
Subsystem sftp internal-sftp
"""
SUDOERS = """
Defaults secure_path=/usr/sbin:/usr/bin
root ALL=(ALL) ALL
admin ALL=(ALL) ALL
"""
SPEC = """
Name: site
Version: 1
Release: 1
Summary: site
License: MIT
BuildArch: noarch
%description
%install
mkdir -p %{{buildroot}}/usr/share/site && cd %{{buildroot}}/usr/share/site && touch {names}
"""
SUBPACKAGE = """
%package -n rpm-{0}
Summary: site
%description -n rpm-{0}
%files -n rpm-{0}
/usr/share/site/rpm-{0}
"""


def write_files(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def make_repositories(top, packages=PACKAGES):
    """Files that give a node the packages deb-NAME for apt, and rpm-NAME for dnf."""
    work, files = top / "work", top / "files"
    rpms, debs = files / "srv/rpms", files / "srv/debs"
    spec = SPEC.format(names=" ".join(f"rpm-{name}" for name in packages))
    write_files(work, {"site.spec": spec + "".join(map(SUBPACKAGE.format, packages))})
    debs.mkdir(parents=True)
    places = ["--define", f"_topdir {work}", "--define", f"_rpmdir {rpms}"]
    subprocess.run(["rpmbuild", "--quiet", "-bb", *places, work / "site.spec"], check=True)
    subprocess.run(["createrepo_c", "--quiet", rpms], check=True)
    index = ""
    for name in (f"deb-{name}" for name in packages):
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nDescription: site\n"
        write_files(work / name, {"DEBIAN/control": control, f"usr/share/site/{name}": ""})
        (work / name / "DEBIAN").chmod(0o755)
        deb = debs / f"{name}.deb"
        subprocess.run(["dpkg-deb", "--build", work / name, deb], check=True, capture_output=True)
        digest = hashlib.sha256(deb.read_bytes()).hexdigest()
        index += f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n\n"
    sources = {
        "srv/debs/Packages": index,
        "etc/apt/sources.list": "deb [trusted=yes] file:/srv/debs ./\n",
        "etc/yum.repos.d/site.repo": "[site]\nname=site\nbaseurl=file:///srv/rpms\ngpgcheck=0\n",
    }
    write_files(files, sources)
    return files


def own_cgroup(name):
    """Below that of the tests, in the unified hierarchy."""
    tops = [
        part.mountpoint for part in psutil.disk_partitions(all=True) if part.fstype == "cgroup2"
    ]
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    paths = [line[3:] for line in lines if line.startswith("0::")]
    if os.geteuid() != 0 or not (can_unshare() and tops and paths and os.access(tops[0], os.W_OK)):
        pytest.skip("a node with systemd needs root, and control groups that it can write")
    return Path(tops[0] + paths[0], name)


class Node:
    """Answers to `name` as root and as admin, whom sudo asks for the password of `machine`."""

    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name
        self.cgroup = own_cgroup(f"{cluster.directory.name}-{name}")
        self.directory = cluster.directory / name
        self.files = self.directory / "files"
        (self.directory / "ram").mkdir(parents=True)
        self._init, self.port = None, 0
        cluster.servers[name] = self

    def add(self, files):
        """For the next boot: a directory, or a dictionary of texts by their paths below /."""
        if isinstance(files, dict):
            write_files(self.files, files)
        else:
            shutil.copytree(files, self.files, dirs_exist_ok=True)

    def boot(self):
        """From the clean image, also if it is running."""
        self.kill()
        with socket.create_server(("127.0.0.1", self.port)) as free:
            self.port = free.getsockname()[1]
        self.add(
            {
                "etc/systemd/system/ssh.service": SSHD,
                "etc/node/sshd_config": SSHD_CONFIG.format(port=self.port),
                "etc/node/host_key": (self.cluster.directory / "host_key").read_text(),
                "etc/node/authorized_keys": self.cluster.authorized_keys.read_text(),
                "etc/node/passwords": f"admin:{PASSWORD}\n",
                "etc/sudoers": SUDOERS,
                "etc/default/locale": "",
            }
        )
        subprocess.run(["chmod", "-R", "u=rwX,go=rX", self.files], check=True)
        self.cgroup.mkdir()
        join = ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', self.cgroup]
        unshare = "unshare --mount --uts --ipc --cgroup --pid --fork --kill-child --mount-proc"
        script = [Path(__file__).with_name("boot-node"), self.name, self.directory / "ram"]
        self._init = subprocess.Popen(
            [*join, "setpriv", "--pdeathsig=KILL", *unshare.split(), *script, self.files],
            stdin=subprocess.DEVNULL,
            env={"PATH": self.cluster.path},
            umask=0o022,
        )
        self.cluster.configure(self.name, f"Port {self.port}")
        wait_until(self._is_listening, f"the sshd of {self.name}")
        return self

    def _is_listening(self):
        assert self._init.poll() is None, f"{self.name} does not boot"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def shell(self, command):
        """Its output, as root."""
        words = ["ssh", f"root@{self.name}", command]
        how = {"env": {"PATH": self.cluster.path}, "stdin": subprocess.DEVNULL, "text": True}
        return subprocess.run(words, stdout=subprocess.PIPE, **how).stdout

    def kill(self):
        if self._init:
            self._init.kill()
            self._init.wait()
            self._init = None
            wait_until(self._remove_cgroups, f"the end of {self.name}")

    def _remove_cgroups(self):
        for directory, _, _ in os.walk(self.cgroup, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(directory)
        return not self.cgroup.exists()
