"""Sends the work of local tasks, and the files of `fetch`, to the home runner."""

from __future__ import annotations

import os
import tempfile
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import action_loader, become_loader, connection_loader

from ..project import effects
from ..project.effects import LOCAL_NAMES
from ..project.project import Project
from ..seam import api, values
from ..seam.callbacks import place_of
from ..seam.steps import around
from ..wire.looks import TREE
from .files import Files
from .home import Home


def execute(project: Project, command: str, data: Any, sudoable: bool, state: str) -> Any:
    """On the home runner, through Ansible's own local connection."""
    directory, options, become_name, become_state = values.unpack(state, project.loader)
    connection = connection_loader.get("local", api.play_context.PlayContext.value(), None)
    connection.cwd = directory
    for name, value in options.items():
        connection.set_option(name, value)
    if become_name:
        become = become_loader.get(become_name)
        vars(become).update(become_state)
        connection.set_become_plugin(become)
    return connection.exec_command(command, data, sudoable)


def fetched_to(arguments: Any, host: str) -> str:
    source, destination = str(arguments.get("src")), str(arguments.get("dest"))
    if not boolean(arguments.get("flat"), strict=False):
        return f"{destination}/{host}/{source}"
    return destination + os.path.basename(source) if destination.endswith("/") else destination


class Tasks:
    def __init__(self, home: Home, files: Files) -> None:
        self.home = home
        self.files = files
        self.goes_home = False  # a task on the local connection has a worker to itself

    def install(self) -> None:
        api.PluginLoader.get.wrap(self.load_action, action_loader)
        names = ("local", "ansible.builtin.local")
        for plugin in {connection_loader.get(name, class_only=True) for name in names}:
            api.Local.exec_command.wrap(self.execute_command, plugin)
            api.Local.put_file.wrap(self.put_file, plugin)
            api.Local.fetch_file.wrap(self.fetch_file, plugin)

    def load_action(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        action = original(*args, **kwargs)
        if action and not kwargs.get("class_only"):
            around(action, "run", lambda run, *a, **k: self.run_action(run, action, *a, **k))
        return action

    def belongs_home(self, task: Any, host: str) -> bool:
        if host in self.home.kept and not task.run_once:
            return False
        if effects.runs_locally(task, host in LOCAL_NAMES):
            return not effects.is_probe(task)
        if effects.name_of(task) != "synchronize" or task.delegate_to:
            return False
        end = str(task.args.get("dest" if task.args.get("mode") == "pull" else "src"))
        return not self.home.is_own(self.home.absolute(end), task.get_search_path())

    def run_action(self, original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
        task = api.Action.task(action)
        variables = kwargs.get("task_vars") or (args[1] if len(args) > 1 else None) or {}
        host = str(variables.get("inventory_hostname"))
        if place_of(task) or task.action != "async_status":  # which Ansible adds for the same task
            self.goes_home = self.belongs_home(task, host)
            self.home.task = task
        if effects.name_of(task) == "synchronize" and not (self.goes_home or task.delegate_to):
            self.check_source(task)
        if effects.name_of(task) == "fetch" and isinstance(task.args.get("dest"), str):
            if not self.home.is_own(self.home.absolute(fetched_to(task.args, host))):
                return self.fetch(task, host, lambda: original(*args, **kwargs))
        if effects.name_of(task) == "include_vars" and os.path.isabs(str(task.args.get("dir"))):
            if not self.home.is_own(self.home.absolute(task.args["dir"]), task.get_search_path()):
                return self.include_folder(task, lambda: original(*args, **kwargs))
        return original(*args, **kwargs)

    def check_source(self, task: Any) -> None:
        """Only rsync will read its files."""
        project, role = self.home.project, api.Task.role(task)
        base = api.Role.role_path(role) if role else project.loader.get_basedir()
        if task.args.get("mode") != "pull" and (source := str(task.args.get("src") or "")):
            project.looks.check(TREE, project.loader.path_dwim_relative(base, "files", source))

    def include_folder(self, task: Any, run: Any) -> Any:
        given = task.args["dir"]
        if not (copy := self.files.find(self.home.absolute(given))):
            raise AnsibleError(f"{given} directory does not exist")
        task.args["dir"] = copy
        try:
            result = run()
        finally:
            task.args["dir"] = given
        loaded = result.get("ansible_included_var_files", [])
        loaded[:] = map(self.files.original_of, loaded)
        return result

    def fetch(self, task: Any, host: str, run: Any) -> Any:
        """Into a private folder that has the home runner's file, which so gives `changed`."""
        home, given = self.home, task.args["dest"]
        destination = home.absolute(given) + "/" * given.endswith("/")
        target = home.absolute(fetched_to(task.args, host))
        with tempfile.TemporaryDirectory(dir=home.project.directory) as private:
            os.makedirs(private + os.path.dirname(target))
            try:
                self.files.download(home.there(target), private + target)
            except (FileNotFoundError, IsADirectoryError) as error:
                os.unlink(private + target)
                if isinstance(error, IsADirectoryError):
                    os.mkdir(private + target)
            task.args["dest"] = private + destination
            try:
                result = run()
            finally:
                task.args["dest"] = given
            if fetched := result.get("dest"):
                result["dest"] = fetched[len(private) :]
                if result.get("changed"):
                    self.upload(fetched, result["dest"])
        return result

    def upload(self, source: str, target: str, is_module: bool = False) -> None:
        try:
            self.files.upload(source, self.home.there(str(target)), is_module)
        except OSError as error:
            raise AnsibleError(f"cannot write '{target}' on the home runner: {error}") from None

    def execute_command(
        self, original: Any, connection: Any, cmd: Any, in_data: Any = None, sudoable: bool = True
    ) -> Any:
        if not self.goes_home:
            return original(connection, cmd, in_data, sudoable)
        home, become = self.home, connection.become
        state = (
            connection.cwd and home.there(os.fsdecode(connection.cwd)),
            connection.get_options(),
            become and api.PluginLoader.load_name(become),
            become and vars(become),
        )
        arguments = home.there(os.fsencode(cmd)), in_data and home.there(bytes(in_data)), sudoable
        status, *outputs = home.call(execute, *arguments, values.pack(state), is_slow=True)
        return (status, *map(home.back, outputs))

    def put_file(self, original: Any, connection: Any, source: str, target: str) -> None:
        if not self.goes_home:
            return original(connection, source, target)  # type: ignore[no-any-return]
        self.upload(os.fsdecode(source), target, "AnsiballZ_" in os.path.basename(target))

    def fetch_file(self, original: Any, connection: Any, source: str, target: str) -> None:
        if not self.goes_home:
            return original(connection, source, target)  # type: ignore[no-any-return]
        try:
            self.files.download(self.home.there(self.home.absolute(source)), target)
        except OSError as error:
            raise AnsibleError(f"cannot read '{source}' on the home runner: {error}") from None
