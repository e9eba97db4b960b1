"""The files that a command line uses, if all its programs are known to use nothing else."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

KEYWORDS = set("! { } do done elif else exec fi if then until while".split())
INNER_SHELL = re.compile(r"(?<![^\s;&|(])(/usr)?(/bin/)?(ba|da)?sh -c ")
WITHOUT_FILES = set(": date echo exit false hostname id nproc printf pwd seq set sleep".split())
WITHOUT_FILES |= {"tr", "true", "uname", "whoami"}
READERS = set("cat cd cmp cut diff grep head ls readlink stat tail wc".split())
WRITERS = set("chmod chown cp ln mkdir mv rm rmdir tee touch".split())
SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
REDIRECTION = re.compile(r"\d*(?:(>)+|<)\s*(&\d|[^\s;&|()<>]+)")
TESTED_FILE = re.compile(r" -[^nzao ] +(\S+)")
OWN = "\0"  # in a pattern: the host's name
OPERAND = re.compile(rf"(?!-|\d[\d.]*$).*[\w*/.~{OWN}]")


class Files(NamedTuple):
    paths: list[str]
    are_written: bool


def files_of(line: str) -> Files | None:
    """Quotes count for nothing, so quoted text may be taken for a program, but hides none."""
    lines = []
    while found := SUBSTITUTION.search(line):
        lines.append(found[1] or found[2] or "")
        line = f"{line[:found.start()]}*{line[found.end():]}"
    text = re.sub(r"\$\{?\w+\}?", "*", re.sub("['\"]", "", "\n".join([line, *lines])))
    redirected = [r for r in REDIRECTION.findall(text) if r[1] != os.devnull and r[1][0] != "&"]
    paths, are_written = [path for _, path in redirected], any(out for out, _ in redirected)
    for command in re.split(r"[;&|()\n]", INNER_SHELL.sub(";", REDIRECTION.sub(" ", text))):
        words = command.split()
        polls = words[:1] in (["until"], ["while"])  # and so waits for its file by itself
        while words and words[0] in KEYWORDS:
            del words[0]
        program = re.sub(r"^(/usr)?/bin/", "", words[0]) if words else ":"
        if program in ("[", "[[", "test"):
            paths += () if polls else TESTED_FILE.findall(command)
        elif program in READERS | WRITERS:
            paths += [*filter(OPERAND.match, words[1:])] or ["."] * (program == "ls")
            are_written |= program in WRITERS
        elif program not in WITHOUT_FILES:
            return None
    return None if re.search("/dev/(tcp|udp)/", text) else Files(paths, are_written)
