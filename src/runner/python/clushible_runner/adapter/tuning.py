"""Less work for each task: defaults where the site has said nothing, and warm caches."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.executor import module_common
from ansible.plugins import loader as plugins
from ansible.plugins.action import ActionBase

from . import compat, staging
from .project import Project

NEEDS_TERMINAL = ("must have a tty", "no tty present", "terminal is required")
WARMING_TEMPLATE = "{{ none is match('') | bool | default(1) }}"


def is_default(name: str, **plugin: str) -> bool:
    return bool(constants.config.get_config_value_and_origin(name, **plugin)[1] == "default")


def site_forks() -> int:
    return 0 if is_default("DEFAULT_FORKS") else int(constants.DEFAULT_FORKS)


def use_private_directory(directory: str) -> None:
    """Ansible's own is in the home directory, which runners share and nobody sweeps."""
    # Asking Ansible where this setting came from would make another such directory.
    usual = os.path.join(
        os.path.expanduser(getattr(constants, "ANSIBLE_HOME", "~/.ansible")), "tmp"
    )
    if os.path.dirname(constants.DEFAULT_LOCAL_TMP) == usual:
        shutil.rmtree(constants.DEFAULT_LOCAL_TMP, ignore_errors=True)
        use_temporary_directory(os.path.join(directory, "local"))
    else:
        os.symlink(constants.DEFAULT_LOCAL_TMP, os.path.join(directory, "elsewhere"))


def use_temporary_directory(path: str) -> None:
    os.mkdir(path, 0o700)
    setattr(constants, "DEFAULT_LOCAL_TMP", path)


class PayloadLock:
    """Lets the batches of a runner build each module's payload once between them."""

    def __init__(self, name: str) -> None:
        self.path = os.path.join(constants.DEFAULT_LOCAL_TMP, name.replace("/", "_") + ".lock")

    def __enter__(self) -> None:
        self.descriptor = os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)


class PayloadLocks(dict):  # type: ignore[type-arg]
    def __contains__(self, _: object) -> bool:
        return True

    def __missing__(self, name: str) -> PayloadLock:
        return PayloadLock(name)


def without_pipelining_if_refused(original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
    """Under `requiretty`, sudo refuses before the module starts, so a second try is safe."""
    if not action._connection.become or action._connection.transport != "ssh":
        return original(action, *args, **kwargs)
    was_pipelined = action._connection.get_option("pipelining")
    try:
        result = original(action, *args, **kwargs)
        said = f"{result.get('module_stderr')}{result.get('module_stdout')}"
        if not (was_pipelined and any(words in said for words in NEEDS_TERMINAL)):
            return result
    except AnsibleError as error:
        if not (was_pipelined and any(words in str(error) for words in NEEDS_TERMINAL)):
            raise
    action._connection.set_option("pipelining", False)
    return original(action, *args, **kwargs)


def send_or_hear_why(original: Any, connection: Any, pipe: Any, data: Any, ssh: Any) -> None:
    """An ssh that cannot connect breaks the pipe, and should end the task with its own words."""
    try:
        original(connection, pipe, data, ssh)
    except AnsibleConnectionFailure as failure:
        try:
            ssh.wait(5)
        except subprocess.TimeoutExpired:
            raise failure from None
    with contextlib.suppress(OSError):
        pipe.close()


def configure_ssh(project: Project) -> None:
    """Changes only defaults, so that whatever the site sets, anywhere, wins."""
    for name in ("ssh", "ansible.builtin.ssh"):
        connection = plugins.connection_loader.get(name, class_only=True)
        options = constants.config._plugins["connection"].get(connection._load_name, {})
        if "control_path_dir" in options:
            options["control_path_dir"]["default"] = os.path.join(project.directory, "c")
        if project.accelerate and {"pipelining", "ssh_args"} <= set(options):
            options["pipelining"]["default"] = True
            arguments = options["ssh_args"]["default"]
            options["ssh_args"]["default"] = arguments.replace("Persist=60s", "Persist=1h")
            compat.around(connection, "_send_initial_data", send_or_hear_why)
    if project.accelerate:
        compat.around(ActionBase, "_execute_module", without_pipelining_if_refused)
        staging.install()


def use_mitogen() -> None:
    try:
        import ansible_mitogen.affinity
    except ImportError:
        raise AnsibleError("--mitogen needs Mitogen in Ansible's Python, and it is not there")
    home = os.path.dirname(ansible_mitogen.__file__)
    plugins.strategy_loader.add_directory(os.path.join(home, "plugins", "strategy"))

    def choose(original: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        plain = name.rpartition(".")[2]
        # Mitogen's own strategies ask for the class of the plain one.
        if plain in ("linear", "free", "host_pinned") and not kwargs.get("class_only"):
            name = f"mitogen_{plain}"
        return original(name, *args, **kwargs)

    compat.around(plugins.strategy_loader, "get", choose)


def unpin_mitogen() -> None:
    """It pins its processes to the first cores, where the batches of a runner would collide."""
    affinity: Any = sys.modules.get("ansible_mitogen.affinity")
    if affinity:
        affinity.policy = affinity.Policy()


def configure(project: Project) -> None:
    configure_ssh(project)
    if project.settings["mitogen"]:
        use_mitogen()
    locks = getattr(module_common, "action_write_locks", None)
    if locks and project.accelerate:
        locks.action_write_locks = PayloadLocks()


def warm(project: Project) -> None:
    """Loads in the zygote what every worker would otherwise load again."""
    if not project.accelerate:
        return
    with contextlib.suppress(Exception):
        compat.evaluate(compat.trusted(WARMING_TEMPLATE), project.loader, {})
    plugins.shell_loader.get("sh", class_only=True)
    for action in project.findings.actions | {"normal", "gather_facts", "setup"}:
        with contextlib.suppress(Exception):
            plugins.action_loader.get(action, class_only=True)
            plugins.action_loader.get(f"ansible.legacy.{action}", class_only=True)
