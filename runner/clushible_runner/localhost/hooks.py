"""The moments at which Ansible looks at a file of localhost, in a worker or in the batch itself."""

from __future__ import annotations

import functools
import os
import re
import time
from typing import Any

import jinja2
from ansible.errors import AnsibleFileNotFound
from ansible.module_utils.parsing.convert_bool import boolean

from ..project.plugin_code import LOADERS, file_of
from ..project.project import Project
from ..seam import api
from ..seam.steps import around
from .facts import Facts
from .files import Files
from .home import Home, revalidate
from .lookups import Lookups, moved
from .plugins import Plugins, kind_of
from .tasks import Tasks
from .watch import Watch

# Ansible's own tests and filters that look at the paths that they are given.
TAKE_PATHS = re.compile(
    r"(ansible\.(builtin|legacy)\.)?(is_)?"
    r"((link_)?exists|dir(ectory)?|(same_)?file|link|mount|realpath|fileglob)"
)


def call_on_paths(_: Project, kind: str, name: str, paths: list[str], options: Any) -> Any:
    revalidate(paths[0])
    return LOADERS[kind].get(name).j2_function(*paths, **options)


class Reads:
    def __init__(self, home: Home, watch: Watch) -> None:
        self.home = home
        self.files, self.environment = watch.files, watch.environment
        self.began = time.time()
        self.beside_templates: set[str] = set()  # folders in which Jinja looks for further ones

    def install(self) -> None:
        api.DataLoader.path_dwim_relative_stack.wrap(self.find_file)
        api.JinjaPlugins.getitem.wrap(self.load_function)
        if not self.home.is_here:
            api.Strategy.load_included_file.wrap(self.load_tasks)
            around(jinja2.FileSystemLoader, "get_source", self.load_template)

    def is_own(self, path: str, search_path: Any = ()) -> bool:
        """A host that is kept from the home runner has had its local tasks here."""
        home = self.home
        if home.is_own(path, search_path) or home.is_here:
            return True
        return bool(home.kept) and os.path.lexists(path) and os.lstat(path).st_ctime > self.began

    def find_file(self, original: Any, loader: Any, paths: Any, *args: Any, **kwargs: Any) -> Any:
        folder, source = [*args, kwargs.get("dirname"), kwargs.get("source")][:2]
        source = (
            os.path.expanduser(source) if isinstance(source, str) and "\0" not in source else ""
        )
        if not source or not (self.home.is_written or os.path.isabs(source) or ".." in source):
            return original(loader, paths, *args, **kwargs)
        task = self.home.task
        follows = not task or boolean(task.args.get("local_follow", True), strict=False)
        places = (
            os.path.join(base, below) for base in (*paths, "") for below in (folder or "", "")
        )
        tried = list(dict.fromkeys(self.home.absolute(os.path.join(p, source)) for p in places))
        for path in tried:
            if self.is_own(path, paths):
                if os.path.isabs(source) or os.path.exists(path):
                    break
                continue
            copy = self.files.find(path, follows)
            if copy and folder == "templates":
                beside = os.path.dirname(copy)
                self.beside_templates |= {beside, os.path.join(beside, "templates")}
            if copy == path:
                break
            if copy:
                return copy
            if os.path.isabs(source) or os.path.exists(path):
                raise AnsibleFileNotFound(file_name=source, paths=[] if len(tried) == 1 else tried)
        return original(loader, paths, *args, **kwargs)

    def load_template(self, original: Any, loader: Any, environment: Any, name: str) -> Any:
        """One that a template outside the project pulls in."""
        if self.beside_templates.isdisjoint(loader.searchpath):
            return original(loader, environment, name)
        below, folders = os.path.join(*jinja2.loaders.split_template_path(name)), []
        for folder in loader.searchpath:
            if folder not in self.beside_templates:
                folders.append(folder)
            elif copy := self.files.find(os.path.join(self.files.original_of(folder), below)):
                folders.append(copy[: -len(below)])
        return original(jinja2.FileSystemLoader(folders, loader.encoding), environment, name)

    def load_tasks(self, original: Any, strategy: Any, file: Any, *args: Any, **kwargs: Any) -> Any:
        """Batches know a task by its file's path, so a copy will not do."""
        home, path = self.home, self.home.absolute(api.IncludedFile.filename(file))
        if not home.is_own(path, api.IncludedFile.task(file).get_search_path()):
            if self.files.find(path) != (path if os.path.exists(path) else ""):
                home.stop(
                    f"the included file '{path}' on {home.runner} is not that of the home runner "
                    f"{home.name}; put it into the project, or use --split none"
                )
        return original(strategy, file, *args, **kwargs)

    def load_function(self, original: Any, plugins: Any, name: Any) -> Any:
        function, home = original(plugins, name), self.home
        if name.rpartition(".")[2] in ("expandvars", "expanduser") and not home.is_here:
            return functools.partial(self.environment.call, function)
        if not TAKE_PATHS.fullmatch(name) or file_of(kind := kind_of(plugins), name):
            return function

        def at_home(*paths: Any, **options: Any) -> Any:
            if not (paths and all(isinstance(path, str) and path for path in paths)):
                return function(*paths, **options)
            if all(self.is_own(os.path.abspath(path)) for path in paths):
                return function(*paths, **options)
            given = [home.there(str.__str__(path)) for path in paths]
            return moved(home.call(call_on_paths, kind, str(name), given, options), home.back)

        return at_home


def describe_machine(_: Project) -> os.uname_result:
    return os.uname()


def install(home: Home) -> None:
    if home.runners in ([], [home.name]):
        return
    files = Files(home)
    watch = Watch(home, files)
    Reads(home, watch).install()
    Lookups(home, files, watch).install()
    if not home.is_here:
        Plugins(home, watch).install()
        Tasks(home, files).install()
        if home.is_named:
            machine = home.call(describe_machine)
            around(os, "uname", lambda _: machine)
        if home.project.has_private_fact_cache():
            Facts(home).install()
