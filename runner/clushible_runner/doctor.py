"""The runner's part of `clushible doctor`: hashes the project, tries the vaults, pings hosts."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from typing import Any, Iterator

from ansible import constants
from ansible.errors import AnsibleError

from .events import detail
from .events.text import text_of
from .project import inventory, temporary
from .project.project import Project, site_forks
from .seam import api, results
from .survey.playbook import survey
from .wire.messages import DoctorChecks

BESIDE_PLAYBOOK = ("group_vars", "host_vars", "vars", "tasks", "templates", "files")
# Only a file's size and this many of its first bytes are hashed.
READ_BYTES = 4 << 20
MAX_VAULTS = 200
VAULT = re.compile(
    rb"(?:\A|!vault\s*\|[-+]?\s*)(\$ANSIBLE_VAULT;.*)((?:\n[ \t]*[0-9a-f]+\r?$)+)", re.MULTILINE
)
# The play keywords, or their prefixes, that affect how a host is reached.
CONNECTION_KEYWORDS = ("connection", "remote_user", "port", "vars", "vars_files", "become")
OUTCOMES = {f"v2_runner_on_{name}": name for name in ("ok", "failed", "unreachable")}


def files_below(top: str) -> Iterator[str]:
    if os.path.isfile(top):
        yield top
    errors: list[OSError] = []
    for directory, children, names in os.walk(top, onerror=errors.append):
        children[:] = sorted(name for name in children if name not in (".git", "__pycache__"))
        paths = (os.path.join(directory, name) for name in sorted(names))
        yield from filter(os.path.isfile, paths)
    yield from (error.filename for error in errors if isinstance(error, PermissionError))


def roots_of(project: Project) -> set[str]:
    """What to hash: the files that Ansible parsed, their roles, and the folders it searches."""
    survey(project)  # this also makes Ansible parse the included files
    sources = [os.path.abspath(path) for path in project.sources()]
    roots = {constants.CONFIG_FILE or "", *sources}
    for base in (
        *map(api.Playbook.basedir, project.playbooks),
        *(os.path.dirname(path) for path in sources),
    ):
        roots |= {os.path.abspath(os.path.join(base, name)) for name in BESIDE_PLAYBOOK}
    for path in (os.path.abspath(str(name)) for name in api.DataLoader.FILE_CACHE(project.loader)):
        role = re.match(r".*/roles/[^/]+(?=/)", path)
        roots.add(role[0] if role else path)
    roots = {path for path in roots if os.path.exists(path)}
    directories = tuple(f"{path}/" for path in (project.directory, *filter(os.path.isdir, roots)))
    return {path for path in roots if not path.startswith(directories)}


def display_path(path: str) -> str:
    return os.path.relpath(path) if path.startswith(os.getcwd() + "/") else path


def can_decrypt(project: Project, vault: re.Match[bytes]) -> bool:
    try:
        api.DataLoader.vault(project.loader).decrypt(
            b"\n".join([vault[1].strip(), *vault[2].split()])
        )
    except AnsibleError:
        return False
    return True


def read_project(project: Project) -> DoctorChecks:
    digests, unreadable = {}, []
    vaults: dict[str, bool] = {}
    for root in sorted(roots_of(project)):
        digest = hashlib.sha256()
        for path in files_below(root):
            try:
                with open(path, "rb") as file:
                    size, start = os.fstat(file.fileno()).st_size, file.read(READ_BYTES)
            except OSError:
                unreadable.append(display_path(path))
                continue
            digest.update(ascii((os.path.relpath(path, root), size)).encode() + start)
            found = list(VAULT.finditer(start)) if size <= READ_BYTES else []
            if found and len(vaults) < MAX_VAULTS:
                vaults[display_path(path)] = all(can_decrypt(project, vault) for vault in found)
        digests[display_path(root)] = digest.hexdigest()[:16]
    return DoctorChecks(
        site_forks(),
        digests=digests,
        unreadable=unreadable,
        opened=[path for path in vaults if vaults[path]],
        closed=[path for path in vaults if not vaults[path]],
    )


def ping_as(project: Project, keywords: Mapping[str, Any], hosts: list[str]) -> dict[str, Any]:
    """Pings with a play's keywords, without the site's callbacks, which would record a run."""
    answers: dict[str, Any] = {}

    def on_callback(method: str, result: Any = None, *_: Any, **__: Any) -> None:
        if method in OUTCOMES:
            message = detail.message_of(results.data_of(result), OUTCOMES[method] != "ok", None)
            answers[results.host_of(result).name] = (OUTCOMES[method], message)

    seconds = max(1, round(project.order.task_timeout))
    task = {"ansible.builtin.ping": {}, "tags": ["always"], "timeout": seconds}
    source = {
        name: value for name, value in keywords.items() if name.startswith(CONNECTION_KEYWORDS)
    }
    source.pop("vars_prompt", None)
    source.update(hosts=["all", "localhost"], gather_facts=False, tasks=[task])
    inventory.limit_to(project.inventory, hosts)
    manager = api.TaskQueue.itself(**task_queue_arguments(project), forks=len(hosts))
    manager.load_callbacks, manager.send_callback = lambda: None, on_callback
    problem = "Ansible gave no result"
    try:
        manager.run(api.Play.load.value(source, project.variables, project.loader))
    except AnsibleError as error:
        problem = text_of(str(error))
    finally:
        manager.cleanup()
    return {host: answers.get(host, ("failed", problem)) for host in hosts}


def task_queue_arguments(project: Project) -> dict[str, Any]:
    return {name: value for name, value in project.arguments.items() if name != "playbooks"}


def ping(project: Project, hosts: list[str]) -> dict[str, Any]:
    """Pings each host with the keywords of the first play that selects it."""
    answers: dict[str, Any] = {}
    temporary.keep_sockets_in(project.directory)
    for play in (*project.plays(), None):
        project.inventory.subset(None)
        project.inventory.clear_pattern_cache()
        selected = project.hosts_of(play) or () if play else hosts
        waiting = [host for host in hosts if host in selected and host not in answers]
        if waiting:
            answers.update(ping_as(project, play.get_ds() if play else {}, waiting))
    return answers
