"""Control groups that count and cap CPU time, on cgroup v1 and v2."""

import pathlib

ROOT = pathlib.Path("/sys/fs/cgroup")
PERIOD_US = 100_000


class Cgroup:
    def __init__(self, name):
        self.unified = (ROOT / "cgroup.controllers").exists()
        self.cpu = ROOT / name if self.unified else ROOT / "cpu" / name
        self.account = ROOT / name if self.unified else ROOT / "cpuacct" / name

    def create(self):
        if self.unified and "cpu" not in (ROOT / "cgroup.subtree_control").read_text().split():
            (ROOT / "cgroup.subtree_control").write_text("+cpu")
        for directory in (self.cpu, self.account):
            directory.mkdir(exist_ok=True)  # on most v1 systems the two are one

    def remove(self):
        for directory in (self.cpu, self.account):
            if directory.exists():
                directory.rmdir()

    def join(self):
        for directory in (self.cpu, self.account):
            (directory / "cgroup.procs").write_text("0")

    def members(self):
        return {int(pid) for pid in (self.cpu / "cgroup.procs").read_text().split()} - {0}

    def cap(self, percent):
        """Limits the group to this share of one core; None lifts the limit."""
        quota = percent and percent * PERIOD_US // 100
        if self.unified:
            (self.cpu / "cpu.max").write_text(f"{quota or 'max'} {PERIOD_US}")
        else:
            (self.cpu / "cpu.cfs_period_us").write_text(str(PERIOD_US))
            (self.cpu / "cpu.cfs_quota_us").write_text(str(quota or -1))

    def seconds(self):
        if self.unified:
            fields = dict(map(str.split, (self.account / "cpu.stat").read_text().splitlines()))
            return int(fields["usage_usec"]) / 1e6
        return int((self.account / "cpuacct.usage").read_text()) / 1e9
