"""Playbooks whose progress a test can see and hold, so that a fault strikes at a known moment."""

import yaml

# Signs in, then waits for as long as the host is held at this step.
STEP = (
    "cd {{ playbook_dir | quote }}/steps/NAME && "
    "echo $CLUSHIBLE_TEST_RUNNER >> {{ inventory_hostname }}.began && "
    "while [ -e {{ inventory_hostname }}.held ]; do sleep 0.1; done; "
    "echo $CLUSHIBLE_TEST_RUNNER >> {{ inventory_hostname }}.ended; "
    "[ ! -e {{ inventory_hostname }}.broken ]"
)


def nodes(first, last):
    return [f"node{number}" for number in range(first, last + 1)]


class Step:
    """One task. Nodes with the local connection run it on their runner, and die with that."""

    def __init__(self, project, name, **keywords):
        self.directory = project / "steps" / name
        self.directory.mkdir(parents=True)
        self.task = {"name": name, "raw": STEP.replace("NAME", name), **keywords}

    def _signed(self, suffix):
        found = {path.stem: path.read_text().split() for path in self.directory.glob(f"*.{suffix}")}
        return {host: runners for host, runners in found.items() if runners}

    @property
    def began(self):
        """Each host that began the step, with the runner of each time that it did."""
        return self._signed("began")

    @property
    def ended(self):
        return self._signed("ended")

    def began_on(self, runner):
        return sorted(host for host, runners in self.began.items() if runner in runners)

    def hold(self, *hosts):
        for host in hosts:
            (self.directory / f"{host}.held").touch()
        return self

    def fail(self, *hosts):
        for host in hosts:
            (self.directory / f"{host}.broken").touch()
        return self

    def release(self):
        """No host is held or fails any more."""
        for path in [*self.directory.glob("*.held"), *self.directory.glob("*.broken")]:
            path.unlink()


def play(*tasks, hosts="all", **keywords):
    """Tasks are steps or mappings."""
    tasks = [getattr(task, "task", task) for task in tasks]
    return {"hosts": hosts, "gather_facts": False, **keywords, "tasks": tasks}


def script(project, count, *plays):
    project.inventory(count)
    project.playbook(yaml.safe_dump(list(plays), sort_keys=False, width=1000))


def one_step(project, count):
    work = Step(project, "work")
    script(project, count, play(work))
    return work
