"""Stops the run before a runner uses a file that is not the same there as on the surveyor.

The survey has compared the usual places. Any other file of the project, of a role or of a
collection is compared when Ansible first looks for it. Once the surveyor is lost, only files on a
file system that it shared are used.
"""

from __future__ import annotations

import contextlib
import contextvars
import glob
import json
import os
import pathlib
import re
import stat
import sys
from typing import Any, Callable, Iterable, Iterator

from ansible import constants

from ..events.detail import within_project
from ..executor import threads
from ..launcher.project_files import OF_CODE, VARIABLE_FOLDERS, digest_of
from ..project.digests import Listing, code_in, digest_of_whole, is_within, portable
from ..project.project import Project, imported_collections, is_below
from ..seam import api
from ..wire.looks import FILE, FOLDER, NAMES, PATTERN, TREE, WRITES, Look
from ..wire.messages import Start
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


def origin_of(project: Project) -> str:
    """Equal on two runners only if they have one and the same project."""
    if project.shipped_copy:
        return ""
    playbooks = filter(os.path.isfile, filter(project.holds, project.arguments["playbooks"]))
    return ascii([os.stat(project.order.project).st_ino, *map(identity_of, playbooks)])


def view_of(project: Project) -> str:
    """What batches must know of the surveyor, even if it is lost."""
    return json.dumps([origin_of(project), sorted(map(portable, project.compared))])


def unlike(ours: dict[str, Any], theirs: dict[str, Any]) -> set[str]:
    return {path for path in {*ours, *theirs} if ours.get(path) != theirs.get(path)}


class Comparisons:
    def __init__(self, home: Home, order: Start) -> None:
        self.home, self.project = home, home.project
        project = home.project
        self.surveyor = order.surveyor if order.view else home.runner  # the basic mode has no view
        self.origin, places = json.loads(order.view) if order.view else ("", [])
        surveyed = set(places)
        self.covered = {path for path in project.compared if portable(path) in surveyed}
        tops = [project.order.project, *project.directories.values(), *constants.DEFAULT_ROLES_PATH]
        self.tops = {os.path.abspath(top) for top in tops} | {os.path.realpath(top) for top in tops}
        sent = project.directory, project.shipped_copy, constants.DEFAULT_LOCAL_TMP
        self.sent = [folder for folder in sent if folder]
        self.settled: set[tuple[str, str, str]] = set()
        self.marks = pathlib.Path(project.directory, "compared")  # for all of this runner's batches

    def install(self, before_task: list[Any]) -> None:
        """Also compares what the zygote has read."""
        if self.surveyor == self.home.runner:
            return
        self.tops |= {path for path in self.project.compared if not is_below(path, self.tops)}
        self.marks.mkdir(exist_ok=True)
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
        if not (wanted := sorted(set(self.wanted(looks)))):
            return
        if (done := self.marks / digest_of(ascii((since.get(), wanted)).encode())).exists():
            return
        lost = self.marks / "lost"
        try:
            # A task may still be handed to a worker afterwards, so it keeps the baton.
            with threads.setting(threads.current, None):
                (self.require_shared if lost.exists() else self.compare)(wanted)
        except Away:
            lost.touch()
            self.require_shared(wanted)
        done.touch()

    def require_shared(self, looks: list[Look]) -> None:
        project = self.project
        is_same = origin_of(project) == self.origin
        for look, found in zip(looks, identities_of(project, looks)):
            unsure = [p for p in map(located, found) if not is_same or project.may_differ(p)]
            unsure += [look[1]] if not is_same and project.holds(look[1]) else []
            if unsure:
                self.home.stop(
                    f"{self.surveyor} is lost, so '{within_project(unsure[0])}' on "
                    f"{self.home.runner} cannot be compared with it, and they share no file "
                    "system there; run again, with --localhost if that runner stays away"
                )

    def compare(self, looks: list[Look]) -> None:
        both = self.home.runner, self.surveyor
        for look, *pair in zip(looks, *(self.home.call_on(r, identities_of, looks) for r in both)):
            if paths := self.differences(both, look, pair):
                self.home.stop(
                    f"'{within_project(min(paths))}' is not the same on {both[0]} as on {both[1]}; "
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
