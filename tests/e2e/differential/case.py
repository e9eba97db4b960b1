"""A case is a playbook for the project beside this file, with settings in its opening comments:

# quick: yes         CI also runs it on the newer Ansible
# part: yes          CI also runs it on a part of the targets
# args: --check      for Ansible, in both runs
# ours: --nsets 6    for clushible only
# targets: n1,n2     instead of n1 to n6
# config: KEY = X    a line for [defaults] in ansible.cfg
# since: 2.18        the first ansible-core whose own result is in order
# lockstep since: 2.18    the same, where only the order of all tasks shows it
# whole: yes         cannot be split
# states: any        the recap does not tell which hosts succeeded
# mitogen: WHY       Mitogen itself gives another result

A playbook that says `done` in a note promises that just the hosts that get there have succeeded.
"""

import dataclasses
import pathlib
import re
import shlex
import shutil
import zlib

HERE = pathlib.Path(__file__).parent
HOSTS = [f"n{number}" for number in range(1, 7)]


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    playbook: str

    def setting(self, key, default=""):
        found = re.search(rf"^# {key}: (.*)$", self.playbook, re.MULTILINE)
        return found[1] if found else default

    def words(self, key):
        return shlex.split(self.setting(key))

    @property
    def targets(self):
        return self.setting("targets", ",".join(HOSTS))

    @property
    def marks_done(self):
        return "say: done" in self.playbook

    @property
    def slow_host(self):
        """The first host or the last, so that either end of the fleet gets to run ahead."""
        return HOSTS[-(zlib.crc32(self.name.encode()) % 2)]

    def lay_out(self, directory):
        shutil.copytree(HERE / "project", directory, dirs_exist_ok=True)
        shutil.rmtree(directory / "out", ignore_errors=True)
        (directory / "out").mkdir()
        (directory / "notes.jsonl").write_text("")
        (directory / "site.yml").write_text(self.playbook)
        with open(directory / "ansible.cfg", "a") as config:
            config.writelines(re.findall(r"^# config: (.*\n)", self.playbook, re.MULTILINE))
        return directory


def written_cases():
    return [Case(path.stem, path.read_text()) for path in sorted(HERE.glob("cases/*.yml"))]
