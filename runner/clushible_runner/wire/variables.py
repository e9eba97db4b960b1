"""Keeps the values of -e off command lines and out of files. The launcher holds them in memory.

In their place Ansible is given the names of missing files, so it stops if nobody supplies them.
"""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from .link import request
from .messages import Request

FLAG = "--extra-vars="
UNLINKED = " (deleted)"  # what /proc adds to the path of such a file
QUESTION = Request("variables")


def path_of(directory: str, number: int) -> str:
    return os.path.join(directory, f"no-zygote-{number}{UNLINKED}")


def stand_in(directory: str, number: int) -> str:
    return f"{FLAG}@{path_of(directory, number)}"


def withhold(arguments: list[str], directory: str) -> list[str]:
    """Takes the values out of `arguments`. The names of files stay."""
    values: list[str] = []
    for at, word in enumerate(arguments):
        if word.startswith(FLAG) and word[len(FLAG) :][:1] not in "@/.":
            arguments[at] = stand_in(directory, len(values))
            values.append(word[len(FLAG) :])
    return values


def fetch(directory: str) -> list[str]:
    return list(request(directory, QUESTION))


def restored(arguments: list[str], directory: str) -> list[str]:
    """For an ansible-playbook that we are inside of."""
    words = {stand_in(directory, n): FLAG + value for n, value in enumerate(fetch(directory))}
    return [words.get(word, word) for word in arguments]


@contextlib.contextmanager
def offered(directory: str, documents: list[str]) -> Iterator[None]:
    """For any other: meanwhile, the missing names are links to files that are already unlinked.

    Ansible resolves links before it opens a file. So each has the name that /proc gives its file,
    and resolves to itself.
    """
    with contextlib.ExitStack() as stack:
        for number, document in enumerate(documents):
            link = path_of(directory, number)
            name = link[: -len(UNLINKED)]
            file = stack.enter_context(open(name, "xb", buffering=0))
            os.unlink(name)
            file.write(document.encode())
            os.symlink(f"/proc/{os.getpid()}/fd/{file.fileno()}", link)
            stack.callback(os.unlink, link)
        yield
