"""The folders in which Ansible searches by itself, with a digest of each file in them.

Names can be templated, and a local script can read its neighbours, so all their files count.
"""

from __future__ import annotations

import configparser
import contextlib
import glob
import hashlib
import itertools
import os
import re
import stat
from typing import Iterator

from ..wire.looks import stamp_of

VARIABLE_FOLDERS = ("group_vars", "host_vars")
FOLDERS = (*VARIABLE_FOLDERS, "roles", "collections", "vars", "tasks", "handlers", "templates")
FOLDERS_OF_CODE = ("files", "library", "module_utils")
OF_CODE = re.compile(rf".*/({'|'.join(FOLDERS_OF_CODE[1:])}|\w+_plugins)")
CONFIG_FILES = ("ansible.cfg", "~/.ansible.cfg", "/etc/ansible/ansible.cfg")
DEFAULT_PATHS = {
    "roles_path": "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles",
    "collections_path": "~/.ansible/collections",
    "library": "",
    "module_utils": "",
}
MAX_FILES = 100_000
# Of a larger file, only the size and this many bytes at each end are hashed.
HASHED_BYTES = 8 << 20


class TooManyFiles(Exception):
    pass


def digest_of(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()


def digest_of_file(path: str, size: int, ends: int = HASHED_BYTES) -> str:
    with open(path, "rb") as file:
        content = file.read(ends)
        if size > ends:
            file.seek(size - ends)
            content += file.read(ends)
    return digest_of(b"%d " % size + content)


def settings_in(config: str) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(inline_comment_prefixes=";", interpolation=None)
    with contextlib.suppress(configparser.Error, UnicodeError):  # Ansible reports these itself
        parser.read(config, "utf-8")
    return parser


def configured_paths() -> Iterator[tuple[str, str]]:
    """(setting, path) for ansible.cfg and each path in it that Ansible loads files from."""
    names = [os.path.expanduser(name) for name in (os.getenv("ANSIBLE_CONFIG", ""), *CONFIG_FILES)]
    config = next((name for name in names if os.path.isfile(name)), "")
    parser = settings_in(config)
    given = dict(parser["defaults"]) if "defaults" in parser else {}
    if "collections_paths" in given:
        given.setdefault("collections_path", given["collections_paths"])
    wanted = {**DEFAULT_PATHS, "inventory": "/etc/ansible/hosts"}
    wanted.update((key, "") for key in given if key.endswith("plugins"))
    yield "config", config
    for key, default in wanted.items():
        variable = os.getenv(f"ANSIBLE_{key.upper()}", "")
        base = "" if variable else os.path.dirname(config)
        for path in (variable or given.get(key, default)).split("," if key == "inventory" else ":"):
            if path.strip():
                yield key, os.path.join(base, os.path.expanduser(os.path.expandvars(path.strip())))


def usual_places(arguments: list[str]) -> Iterator[str]:
    """For these arguments of ansible-playbook, in the project's directory."""

    def values_of(flag: str) -> list[str]:
        return [word[len(flag) :] for word in arguments if word.startswith(flag)]

    for playbook in itertools.takewhile(lambda word: not word.startswith("-"), arguments):
        directory = os.path.dirname(playbook)
        yield playbook
        yield from (os.path.join(directory, name) for name in (*FOLDERS, *FOLDERS_OF_CODE))
        yield from sorted(glob.glob(os.path.join(glob.escape(directory), "*_plugins")))
    inventories = values_of("--inventory=")
    is_inventory_given = bool(inventories)
    for key, path in configured_paths():
        if key != "inventory":
            yield path
        elif not is_inventory_given:
            inventories.append(path)
    for inventory in (os.path.expanduser(path) for path in inventories):
        yield inventory
        for name in VARIABLE_FOLDERS if os.path.exists(inventory) else ():
            yield os.path.join(os.path.dirname(inventory), name)
    for path in values_of("--extra-vars=@") + ":".join(values_of("--module-path=")).split(":"):
        yield os.path.expanduser(path)


class Tree:
    """The files at and below some paths."""

    most: float = MAX_FILES

    def __init__(self, paths: list[str]) -> None:
        self.digests: dict[str, str] = {}
        self.stamps: dict[str, str] = {}
        self.folders: dict[str, str] = {}  # the first path to each
        self.changed = 0.0  # when a file or a folder last did
        for path in paths:
            self.add(path)

    def digest(self, path: str, status: os.stat_result) -> str:
        return digest_of_file(path, status.st_size)

    def names_in(self, folder: str) -> list[str]:
        """An installed collection is large, so its manifest, with its version, stands for it."""
        names = os.listdir(folder)
        is_collection = folder.split("/")[-3:-2] == ["ansible_collections"]
        return ["MANIFEST.json"] if is_collection and "MANIFEST.json" in names else names

    def add(self, path: str) -> None:
        with contextlib.suppress(OSError):
            status = os.stat(path)
            self.changed = max(self.changed, status.st_ctime)
            if stat.S_ISDIR(status.st_mode):
                self.add_folder(path)
            elif stat.S_ISREG(status.st_mode) and path not in self.digests:
                if len(self.digests) >= self.most:
                    raise TooManyFiles
                self.digests[path] = self.digest(path, status)
                self.stamps[path] = stamp_of(status)

    def add_folder(self, path: str) -> None:
        real = os.path.realpath(path)
        if real in self.folders:
            if os.path.islink(path) and path != self.folders[real]:
                self.digests[path] = digest_of(
                    os.fsencode(os.path.relpath(self.folders[real], path))
                )
            return
        self.folders[real] = path
        for name in sorted(self.names_in(path)):
            is_ignored = name in (".git", "__pycache__") or name.endswith(("~", ".swp", ".retry"))
            if not is_ignored and not name.startswith((".nfs", ".#", "#")):
                self.add(os.path.join(path, name))
