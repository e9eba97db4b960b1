"""A batch's way to the home runner, and which paths it need not ask about."""

from __future__ import annotations

import contextlib
import os
import pickle
import sys
from typing import Any, Callable, Iterable, NoReturn, TypeVar

from ansible import constants
from ansible.errors import AnsibleError

from ..executor import threads
from ..executor.aborts import abort
from ..project.project import Project, is_below
from ..wire import letters
from ..wire.messages import Start, from_ranges

Result = TypeVar("Result")
Text = TypeVar("Text", str, bytes)


class Away(Exception):
    """A runner that was called cannot be reached."""


def own_paths(project: Project) -> list[str]:
    """Those that are in a task's text and may differ between runners."""
    return [project.shipped_copy, sys.executable]


def revalidate(path: str, done: set[str] | None = None) -> None:
    """An open makes NFS drop its cached attributes, and a directory's negative lookups."""
    done = set() if done is None else done
    if path in done:
        return
    done.add(path)
    revalidate(os.path.dirname(path), done)
    with contextlib.suppress(OSError):
        if os.path.isdir(path) or os.path.isfile(path):
            os.close(os.open(path, os.O_RDONLY))


class Home:
    def __init__(self, project: Project, order: Start, is_written: bool, is_named: bool) -> None:
        """`is_written`: the playbook may write local files. `is_named`: it has localhost's name."""
        self.project = project
        self.name, self.runner, self.runners = order.home, order.runner, order.runners
        self.is_here = order.home == order.runner
        self.is_written, self.is_named = is_written, is_named
        self.kept = {project.targets[host] for host in from_ranges(order.kept)}
        self.task: Any = None  # the one whose action began last in this process
        self.pairs: list[tuple[str, str]] | None = None

    def call_on(
        self, runner: str, function: Callable[..., Result], *arguments: Any, is_slow: bool = False
    ) -> Result:
        """`function` gets that runner's project first. A slow one runs in a process of its own."""
        if runner == self.runner:
            return function(self.project, *arguments)
        answer = None
        if runner in self.runners:
            question = pickle.dumps((function, arguments, is_slow), 4)
            with threads.waiting():
                answer = letters.ask(self.project.directory, self.runners.index(runner), question)
        if answer is None:
            raise Away(runner)
        value, error = pickle.loads(answer)
        if error is not None:
            raise AnsibleError(error) if isinstance(error, str) else error
        return value  # type: ignore[no-any-return]

    def call(
        self, function: Callable[..., Result], *arguments: Any, is_slow: bool = False
    ) -> Result:
        try:
            return self.call_on(self.name, function, *arguments, is_slow=is_slow)
        except Away:
            self.stop(f"a task needs the home runner {self.name}, and that is away")

    def stop(self, reason: str) -> NoReturn:
        abort(self.project.directory, reason)

    def refuse(self, what: str) -> NoReturn:
        """Of work that cannot be sent there."""
        self.stop(f"{what}, so it must run on the home runner {self.name}; use --split none")

    def translated(self, text: Text, is_back: bool) -> Text:
        if self.pairs is None:
            pairs = zip(own_paths(self.project), self.call(own_paths))
            self.pairs = [(own, theirs) for own, theirs in pairs if own != theirs]
        for old, new in (pair[::-1] if is_back else pair for pair in self.pairs):
            if isinstance(text, bytes):
                text = text.replace(os.fsencode(old), os.fsencode(new))
            else:
                text = text.replace(old, new)
        return text

    def there(self, text: Text) -> Text:
        return self.translated(text, is_back=False)

    def back(self, text: Text) -> Text:
        return self.translated(text, is_back=True)

    def absolute(self, name: str) -> str:
        path = os.path.join(self.project.loader.get_basedir(), os.path.expanduser(name))
        return "/" + os.path.abspath(path).lstrip("/")

    def is_own(self, path: str, search_path: Iterable[str] = ()) -> bool:
        """Whether this runner has what the home runner has there: the project, or its roles."""
        project = self.project
        if is_below(path, [project.directory, constants.DEFAULT_LOCAL_TMP]):
            return True
        tops = [project.order.project, *project.directories.values(), *search_path]
        if not self.is_written:
            return is_below(path, map(os.path.abspath, tops))
        if project.shipped_copy:  # which local tasks may have changed at home
            tops = [
                top for top in tops if not is_below(os.path.abspath(top), [project.shipped_copy])
            ]
        if is_below(path, map(os.path.abspath, tops)):
            revalidate(path)
        return is_below(os.path.realpath(path), map(os.path.realpath, tops))
