"""The moments at which Ansible looks at a file of localhost, in a worker or in the batch itself."""

from __future__ import annotations

import os
import time
from typing import Any

from ansible.errors import AnsibleError, AnsibleFileNotFound
from ansible.module_utils.parsing.convert_bool import boolean

from ..project.project import Project
from ..seam import api
from .facts import Facts
from .files import Files
from .home import Home, revalidate
from .lookups import Lookups
from .tasks import Tasks

PATH_TESTS = {"exists": "exists", "link_exists": "lexists", "directory": "isdir", "dir": "isdir"}
PATH_TESTS.update(file="isfile", link="islink", mount="ismount", same_file="samefile")


def test_path(_: Project, test: str, *paths: str) -> bool:
    revalidate(paths[0])
    return bool(getattr(os.path, test)(*paths))


class Reads:
    def __init__(self, home: Home, files: Files) -> None:
        self.home = home
        self.files = files
        self.began = time.time()

    def install(self) -> None:
        api.DataLoader.path_dwim_relative_stack.wrap(self.find_file)
        api.JinjaPlugins.getitem.wrap(self.load_test)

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
            try:
                copy = self.files.reach(path, follows)
            except OSError as error:
                raise AnsibleError(f"cannot read '{path}' on the home runner: {error}") from None
            if copy == path:
                break
            if copy:
                return copy
            if os.path.isabs(source) or os.path.exists(path):
                raise AnsibleFileNotFound(file_name=source, paths=[] if len(tried) == 1 else tried)
        return original(loader, paths, *args, **kwargs)

    def load_test(self, original: Any, plugins: Any, name: Any) -> Any:
        function = original(plugins, name)
        test = PATH_TESTS.get(str(name).replace("ansible.builtin.", "").replace("is_", ""))
        if not test:
            return function

        def at_home(*paths: Any) -> Any:
            if not all(isinstance(path, str) and path for path in paths):
                return function(*paths)
            whole = [os.path.join(os.getcwd(), path) for path in paths]
            if all(map(self.is_own, whole)):
                return function(*paths)
            return self.home.call(test_path, test, *(self.home.there(path) for path in whole))

        return at_home


def install(home: Home) -> None:
    if home.runners in ([], [home.name]):
        return
    files = Files(home)
    Reads(home, files).install()
    Lookups(home, files).install()
    if not home.is_here:
        Tasks(home, files).install()
        if home.project.has_private_fact_cache():
            Facts(home).install()
