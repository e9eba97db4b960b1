"""Spares a compared module the waits and commands that change none of its results."""

import re
import sys
import time

if False:
    from typing import Any, Dict, List

MOUNT_FACTS = "ansible.module_utils.facts.hardware.linux"
FINDER = "ansible.module_utils.common.process"
PAUSE_SECONDS = 0.0005
PLAIN_UNIT = r"(?m)^(\w[\w.-]*\.service)\s"  # a template would fail the command for all
STATE = "--property=ActiveState"


class Like(object):
    """A module of the standard library as one file of Ansible's sees it."""

    def __init__(self, module, **replaced):
        # type: (Any, Any) -> None
        vars(self).update(vars(module), **replaced)


def start_process(*args, **kwargs):
    # type: (Any, Any) -> Any
    """Python copies the whole process for a `preexec_fn`. Ansible's only sets a umask, if given."""
    prepare = kwargs.get("preexec_fn")
    if prepare and "umask" in prepare.__code__.co_freevars:
        if not prepare.__closure__[prepare.__code__.co_freevars.index("umask")].cell_contents:
            del kwargs["preexec_fn"]
    return sys.modules["subprocess"].Popen(*args, **kwargs)


def select_unless_empty(selector, timeout=None):
    # type: (Any, Any) -> Any
    """If a command ends just after its pipes have closed, Ansible waits a second for nothing."""
    real = type(selector).__base__  # type: Any
    return real.select(selector, timeout) if selector.get_map() else []


def mend_selectors():
    # type: () -> None
    """For every module, since it changes nothing else."""
    basic = sys.modules["ansible.module_utils.basic"]  # type: Any
    kinds = dict(
        (name, type(name, (kind,), {"select": select_unless_empty}))
        for name, kind in vars(basic.selectors).items()
        if name in ("DefaultSelector", "PollSelector")
    )
    basic.selectors = Like(basic.selectors, **kinds)


def wait_for_mounts(seconds):
    # type: (float) -> None
    """Ansible sleeps while threads look at the mounts, and once more when they all have."""
    caller = sys._getframe(1)
    looks = [mount["extra"] for mount in caller.f_locals["results"].values()]
    for _ in range(int(seconds / PAUSE_SECONDS)):
        if all((getattr(look, "ready", None) or look.done)() for look in looks):
            return
        time.sleep(PAUSE_SECONDS)


def find_all_but_unread(arg, *args, **kwargs):
    # type: (str, Any, Any) -> Any
    """`copy` asks `stat` for a checksum, and throws away the file's MIME type and attributes."""
    if arg in ("file", "lsattr"):
        raise ValueError(arg)
    return sys.modules[FINDER].get_bin_path(arg, *args, **kwargs)


class UnitStates(object):
    """`service_facts` starts a shell and a `systemctl` for each unit file that is not loaded."""

    def __init__(self, run):
        # type: (Any) -> None
        self.run = run
        self.loaded = []  # type: List[str]
        self.results = {}  # type: Dict[str, Any]  # by the module's command

    def run_command(self, module, command, **options):
        # type: (Any, Any, Any) -> Any
        result = self.results.get(str(command)) or self.run(module, command, **options)
        words = str(command).split()
        if words[1:2] == ["list-units"]:
            self.loaded = result[1].split()
        elif words[1:2] == ["list-unit-files"]:
            names = [name for name in re.findall(PLAIN_UNIT, result[1]) if name not in self.loaded]
            status, output, _ = self.run(module, [words[0], "show", STATE] + names)
            if not status and len(output.split()) == len(names):
                for name, line in zip(names, output.split()):
                    self.results[" ".join([words[0], "show", name, STATE])] = 0, line + "\n", ""
        return result


def quicken(name, is_for_copy):
    # type: (str, bool) -> None
    basic = sys.modules["ansible.module_utils.basic"]  # type: Any
    if not isinstance(basic.subprocess, Like):
        basic.subprocess = Like(basic.subprocess, Popen=start_process)
    is_brief = is_for_copy and name == "ansible.modules.stat"
    basic.get_bin_path = find_all_but_unread if is_brief else sys.modules[FINDER].get_bin_path
    if name == "ansible.modules.setup":
        __import__(MOUNT_FACTS)
        vars(sys.modules[MOUNT_FACTS])["time"] = Like(time, sleep=wait_for_mounts)
    if name == "ansible.modules.service_facts":
        states = UnitStates(basic.AnsibleModule.run_command)
        basic.AnsibleModule.run_command = lambda *args, **more: states.run_command(*args, **more)
