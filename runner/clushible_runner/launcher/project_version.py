"""The project's version, for `--stale` and `apply`: a digest of each file that a playbook may read.

The files are found by pattern matching, without Ansible, while that starts. Other files in the
project, such as logs, reports and other playbooks, can change without making a host stale.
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
import threading
from typing import Iterator

# Ansible searches these beside a playbook. Names can be templated, so all their files count.
VARIABLE_FOLDERS = ("group_vars", "host_vars")
FOLDERS = (*VARIABLE_FOLDERS, "roles", "collections", "vars", "tasks", "handlers", "templates")
CODE_FOLDERS = ("files", "library", "module_utils", "*_plugins")
CONFIG_FILES = ("ansible.cfg", "~/.ansible.cfg", "/etc/ansible/ansible.cfg")
DEFAULT_PATHS = {
    "roles_path": "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles",
    "collections_path": "~/.ansible/collections",
    "library": "",
    "module_utils": "",
}
SOURCE_SUFFIXES = (".yml", ".yaml", ".j2")
MAX_FILES = 100_000
MAX_SCANNED_BYTES = 1 << 18
# Of a larger file, only the size and this many bytes at each end are hashed.
HASHED_BYTES = 8 << 20

PLAYBOOK_DIR = re.compile(r"\{\{\s*playbook_dir\s*\}\}|\bplaybook_dir\s*[~+]\s*['\"]")
PATH = r"(?:[\w./*@+-]|\{\{[^{}\n]*\}\})+"
NAMED_INPUT = re.compile(
    r"(?:\b(?:src|file|dir|script|include_vars)(?:: +|=)"
    rf"|\(['\"][\w.]*(?:file|fileglob|template|ini)['\"],\s*)['\"]?({PATH})(?![\w./*@+=:{{-])"
)
NAMED_OUTPUT = re.compile(rf"(?:\b(?:dest|path|creates|removes)(?:: +|=)|> *)['\"]?{PATH}")


class TooManyFiles(Exception):
    pass


def input_patterns(text: str) -> set[str]:
    """Glob patterns for the files that a YAML file or a template may read."""
    text = NAMED_OUTPUT.sub("\n", PLAYBOOK_DIR.sub(".", text))
    found = set(NAMED_INPUT.findall(text))
    # Expressions are also searched inside, as in `{{ lookup('first_found', ['a.yml']) }}`.
    words = re.findall(PATH, text) + re.findall(r"(?<=')[\w./-]+(?=')", text)
    found.update(word for word in words if word.endswith(SOURCE_SUFFIXES))
    patterns = {re.sub(r"\{\{.*?\}\}", "*", name) for name in found}
    return {pattern for pattern in patterns if pattern.strip("*./")}


def configured_paths() -> Iterator[tuple[str, str]]:
    """(setting, path) for ansible.cfg and each path in it that Ansible loads files from."""
    names = [os.path.expanduser(name) for name in (os.getenv("ANSIBLE_CONFIG", ""), *CONFIG_FILES)]
    config = next((name for name in names if os.path.isfile(name)), "")
    parser = configparser.ConfigParser(inline_comment_prefixes=";", interpolation=None)
    with contextlib.suppress(configparser.Error, UnicodeError):  # Ansible reports these itself
        parser.read(config, "utf-8")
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


class Listing:
    """Walks from the playbooks to all that they name. The working directory is the project's."""

    def __init__(self, arguments: list[str]) -> None:
        self.top = os.path.join(os.getcwd(), "")
        self.digests: dict[str, str] = {}
        self.folders: set[str] = set()
        self.playbook_dirs: set[str] = set()
        self.patterns: set[tuple[str, str]] = set()
        self.to_scan: list[tuple[str, str]] = []

        def values_of(flag: str) -> list[str]:
            return [word[len(flag) :] for word in arguments if word.startswith(flag)]

        for playbook in itertools.takewhile(lambda word: not word.startswith("-"), arguments):
            self.add_playbook(playbook)
        inventories = values_of("--inventory=")
        is_inventory_given = bool(inventories)
        for key, path in configured_paths():
            if key != "inventory":
                self.add(path)
            elif not is_inventory_given:
                inventories.append(path)
        for inventory in (os.path.expanduser(path) for path in inventories):
            self.add(inventory)
            for name in VARIABLE_FOLDERS if os.path.exists(inventory) else ():
                self.add(os.path.join(os.path.dirname(inventory), name))
        for path in values_of("--extra-vars=@") + ":".join(values_of("--module-path=")).split(":"):
            self.add(os.path.expanduser(path))
        while self.to_scan:
            self.scan(*self.to_scan.pop())

    def add_playbook(self, path: str) -> None:
        self.add(path)
        directory = os.path.dirname(os.path.abspath(path))
        if directory not in self.playbook_dirs:
            self.playbook_dirs.add(directory)
            for name in (*FOLDERS, *CODE_FOLDERS):
                for folder in sorted(glob.glob(os.path.join(glob.escape(directory), name))):
                    self.add(folder)

    def scan(self, source: str, text: str) -> None:
        directory = os.path.dirname(source)
        for name in re.findall(rf"import_playbook:\s+['\"]?({PATH})", PLAYBOOK_DIR.sub(".", text)):
            self.add_playbook(os.path.join(directory, name))
        # A role can be named by its path.
        roles = re.findall(r"(?:role:|name:|^\s*-) +['\"]?([\w.-]*/[\w./-]+)", text, re.M)
        for base in sorted({directory, *self.playbook_dirs}):
            for role in (os.path.join(base, name) for name in roles):
                if os.path.isdir(os.path.join(role, "tasks")):
                    self.add(role)
        for pattern in sorted(input_patterns(text)):
            # An absolute path outside the project is most likely a path on the node.
            is_in_project = pattern.startswith(
                (self.top, *(f"{path}/" for path in self.playbook_dirs))
            )
            if pattern[0] == "/" and not is_in_project and not pattern.endswith(SOURCE_SUFFIXES):
                continue
            for base in sorted({directory, *self.playbook_dirs}):
                if (base, pattern) not in self.patterns:
                    self.patterns.add((base, pattern))
                    for path in sorted(glob.glob(os.path.join(glob.escape(base), pattern))):
                        self.add(path)

    def add(self, path: str) -> None:
        with contextlib.suppress(OSError):
            status = os.stat(path)
            path = os.path.abspath(path)
            if stat.S_ISDIR(status.st_mode):
                self.add_folder(path)
            elif stat.S_ISREG(status.st_mode) and path not in self.digests:
                self.add_file(path, status.st_size)

    def add_folder(self, path: str) -> None:
        real = os.path.realpath(path)
        if real in self.folders:
            return
        self.folders.add(real)
        names = sorted(os.listdir(path))
        # An installed collection is large, so its manifest, which has its version, stands for it.
        for name in ["MANIFEST.json"] if "MANIFEST.json" in names else names:
            is_ignored = name in (".git", "__pycache__") or name.endswith(("~", ".swp", ".retry"))
            if not is_ignored and not name.startswith((".nfs", ".#", "#")):
                self.add(os.path.join(path, name))

    def add_file(self, path: str, size: int) -> None:
        if len(self.digests) >= MAX_FILES:
            raise TooManyFiles
        with open(path, "rb") as file:
            content = file.read(HASHED_BYTES)
            digest = hashlib.blake2b(b"%d " % size + content, digest_size=8)
            if size > HASHED_BYTES:
                file.seek(size - HASHED_BYTES)
                digest.update(file.read(HASHED_BYTES))
        self.digests[path] = digest.hexdigest()
        is_source = path.endswith(SOURCE_SUFFIXES) or not self.playbook_dirs
        if is_source and size <= MAX_SCANNED_BYTES:
            self.to_scan.append((path, content.decode(errors="replace")))

    def text(self) -> str:
        lines = []
        for path, digest in self.digests.items():
            name = path[len(self.top) :] if path.startswith(self.top) else path
            lines.append((name if name.isprintable() else ascii(name), digest))
        return "".join(f"{digest} {name}\n" for name, digest in sorted(lines))


class Lister(threading.Thread):
    """A thread, so that a large project or a hung mount cannot block the launcher."""

    def __init__(self, arguments: list[str]) -> None:
        super().__init__(daemon=True)
        self.arguments = arguments
        self.listing = ""  # stays empty if there are too many files
        self.start()

    def run(self) -> None:
        with contextlib.suppress(TooManyFiles):
            self.listing = Listing(self.arguments).text()
