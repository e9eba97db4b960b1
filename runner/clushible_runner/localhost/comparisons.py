"""Stops the run before a runner uses a file that is not the same there as on the surveyor.

The survey has compared the usual places. Any other file of the project, of a role or of a
collection is compared when Ansible first looks for it.
"""

from __future__ import annotations

import contextlib
import contextvars
import glob
import os
import pathlib
import re
import stat
import sys
from itertools import takewhile
from typing import Any, Callable, Iterable, Iterator

from ansible import constants

from ..events.detail import within_project
from ..executor import threads
from ..launcher.project_files import OF_CODE, VARIABLE_FOLDERS, digest_of
from ..project.digests import Listing, code_in, digest_of_whole, is_within, portable
from ..project.project import Project, imported_collections, is_below
from ..seam import api
from ..wire.looks import FILE, FOLDER, NAMES, PATTERN, TREE, WRITES, Look
from .files import PIECE, identity_of
from .home import Away, Home, revalidate

CODE = re.compile(rf"{OF_CODE.pattern}|.*/ansible_collections/\w+/\w+/(meta|plugins)")
MOST_TRIES = 4  # what changes more often is being written, and has no right content
# The task, if the playbook writes local files: what was equal before it may differ now.
since: contextvars.ContextVar[str] = contextvars.ContextVar("since", default="")


def located(path: str) -> str:
    """On this runner."""
    name = portable(path)
    collection = name.split("/")[:3]
    for top in (path[: -len(name)], *sys.path) if name != path else ():
        if os.path.isdir(os.path.join(top, *collection)):
            return os.path.join(top, name)
    return path


def described(look: Look, describe: Callable[[str], Any], fresh: set[str]) -> dict[str, Any]:
    """Each file or folder that the look finds."""
    mark, path = look[0], located(look[1])
    revalidate(path, fresh)
    paths = [path]
    if mark == TREE:
        paths = list(Listing(paths).digests)
    elif mark == PATTERN:
        paths = glob.glob(path)
    elif mark == NAMES:
        paths = [*glob.glob(glob.escape(path) + "/*"), *glob.glob(glob.escape(path) + "/.*")]
    found = {}
    for each in sorted(paths):
        with contextlib.suppress(OSError, ValueError):
            found[portable(each)] = describe(each)
    return found


def identities_of(_: Project, looks: list[Look]) -> list[dict[str, Any]]:
    fresh: set[str] = set()
    return [described(look, identity_of, fresh) for look in looks]


def contents_of(_: Project, look: Look) -> dict[str, Any]:
    def content_of(path: str) -> Any:
        mode = os.stat(path).st_mode
        link = look[0] == TREE and os.path.islink(path) and os.readlink(path)
        is_read = stat.S_ISREG(mode) and look[0] in (FILE, TREE)
        return link, (mode, digest_of_whole(path)) if is_read else stat.S_IFMT(mode)

    return described(look, content_of, set())


def places_of(project: Project) -> set[str]:
    return set(map(portable, project.compared))


def unlike(ours: dict[str, Any], theirs: dict[str, Any]) -> set[str]:
    return {path for path in {*ours, *theirs} if ours.get(path) != theirs.get(path)}


class Comparisons:
    def __init__(self, home: Home, surveyor: str) -> None:
        self.home, self.project = home, home.project
        project = home.project
        # The first that answers counts.
        self.references = [*takewhile(home.runner.__ne__, filter(None, [surveyor, *home.runners]))]
        self.covered: set[str] = set()  # the places that are in both surveys
        tops = [project.order.project, *project.directories.values(), *constants.DEFAULT_ROLES_PATH]
        self.tops = {os.path.abspath(top) for top in tops} | {os.path.realpath(top) for top in tops}
        sent = project.directory, project.shipped_copy, constants.DEFAULT_LOCAL_TMP
        self.sent = [folder for folder in sent if folder]
        self.settled: set[tuple[str, str, str]] = set()
        self.marks = pathlib.Path(project.directory, "compared")  # for all of this runner's batches

    def install(self, before_task: list[Any]) -> None:
        """Also compares what the zygote has read."""
        if not self.references:
            return
        self.tops |= {path for path in self.project.compared if not is_below(path, self.tops)}
        self.marks.mkdir(exist_ok=True)
        self.with_reference(self.learn_places)
        self.project.looks.check = self.check
        api.RoleDefinition.load_role_path.wrap(self.find_role)
        collections = api.collection_loader.AnsibleCollectionConfig.value
        collections.on_collection_load += self.load_collection
        imports = ((FILE, path) for path in code_in(imported_collections()))
        self.require([*self.project.looks.told, *imports])
        if self.home.is_written:
            self.covered = {place for place in self.covered if not self.may_be_rewritten(place)}
            before_task.append(lambda _, task: since.set(api.Task.uuid(task)))

    def may_be_rewritten(self, place: str) -> bool:
        """By a local task, on the home runner's disk alone."""
        is_read_once = CODE.fullmatch(place) or os.path.basename(place) in VARIABLE_FOLDERS
        return not is_read_once and self.project.may_differ(place)

    def with_reference(self, work: Callable[[str], None]) -> None:
        """A task may still be handed to a worker afterwards, so it keeps the baton."""
        for runner in self.references:
            if not (away := self.marks / digest_of(runner.encode())).exists():
                try:
                    with threads.setting(threads.current, None):
                        return work(runner)
                except Away:
                    away.touch()

    def learn_places(self, runner: str) -> None:
        theirs = self.home.call_on(runner, places_of)
        self.covered = {path for path in self.project.compared if portable(path) in theirs}

    def find_role(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        name, path = original(*args, **kwargs)
        self.tops.add(os.path.abspath(path))
        return name, path

    def load_collection(self, collection_name: str, collection_path: str) -> None:
        self.require((FILE, path) for path in code_in([collection_path]))

    def check(self, mark: str, path: str) -> None:
        if (key := (since.get(), mark, path)) not in self.settled:
            self.require([(mark, path)])
            self.settled.add(key)

    def is_covered(self, mark: str, path: str) -> bool:
        """By the survey."""
        if mark == NAMES:
            return is_within(self.covered, f"{path}/")
        return mark != TREE and (path in self.covered or is_within(self.covered, path))

    def wanted(self, looks: Iterable[Look]) -> Iterator[Look]:
        """What is outside all that Ansible loads is read from the home runner."""
        for mark, given in looks:
            path = str.__str__(os.path.abspath(given))
            plain = re.sub(r"\[([*?[])\]", r"\1", path) if mark == PATTERN else path
            if mark == WRITES or self.is_covered(mark, plain) or is_below(plain, self.sent):
                continue
            forms = plain, os.path.realpath(plain)
            if "/ansible_collections/" in path or any(is_below(it, self.tops) for it in forms):
                is_file = mark in (FILE, FOLDER)
                yield (TREE if CODE.fullmatch(path) else FILE) if is_file else mark, path

    def require(self, looks: Iterable[Look]) -> None:
        wanted = sorted(set(self.wanted(looks)))
        name = ascii((since.get(), wanted))
        if wanted and not (done := self.marks / digest_of(name.encode())).exists():
            self.with_reference(lambda runner: self.compare(runner, wanted))
            done.touch()

    def compare(self, runner: str, looks: list[Look]) -> None:
        both = self.home.runner, runner
        for look, *pair in zip(looks, *(self.home.call_on(r, identities_of, looks) for r in both)):
            if paths := self.differences(both, look, pair):
                self.home.stop(
                    f"'{within_project(min(paths))}' is not the same on {both[0]} as on {runner}; "
                    "mend the mount or the copy, or leave that runner out"
                )

    def differences(self, both: tuple[str, str], look: Look, identities: list[Any]) -> set[str]:
        """A shared file that is being written differs too, but it does not stay as it is."""
        call = self.home.call_on
        for _ in range(MOST_TRIES):
            if odd := unlike(*identities):
                is_slow = sum(size for _, size, *_ in identities[1].values()) > PIECE
                odd &= unlike(*(call(r, contents_of, look, is_slow=is_slow) for r in both))
            if not odd:
                break
            before, identities = identities, [call(r, identities_of, [look])[0] for r in both]
            if odd := odd.difference(*map(unlike, before, identities)):
                return odd
        return set()
