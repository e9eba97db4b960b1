"""A playbook that leaves a mark for each host it touches, and can be held or made to fail."""

PLAYBOOK = """
- hosts: all
  gather_facts: false
  tasks:
    - name: Mark
      raw: echo "$CLUSHIBLE_TEST_RUNNER$SLURMD_NODENAME" >> {marks}/{{{{ inventory_hostname }}}}
    - name: Hold
      raw: for i in $(seq 3000); do [ -e {gate} ] && exit; sleep 0.1; done; exit 1
      when: inventory_hostname in (hold | default('')).split(',')
    - name: Break
      fail:
      when: inventory_hostname is regex('^(%s)$' % (broken | default('')))
"""


class Marks:
    """Writes site.yml. `-e hold=a,b` holds hosts until `release`; `-e broken=REGEX` fails them."""

    def __init__(self, project):
        self._marks = project.directory.parent / "marks"
        self._gate = project.directory.parent / "gate"
        self._marks.mkdir()
        self.text = PLAYBOOK.format(marks=self._marks, gate=self._gate)
        project.playbook(self.text)

    def touched(self):
        """Host to the runners that touched it, in order."""
        found = {path.name: path.read_text().split() for path in self._marks.iterdir()}
        return {host: runners for host, runners in found.items() if runners}

    def release(self):
        self._gate.touch()
