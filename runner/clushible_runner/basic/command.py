"""Runs the site's ansible-playbook with our callback, and reads the lines that it sends."""

from __future__ import annotations

import json
import os
import select
import socket
import subprocess
import tempfile
from typing import Any, Iterator

from ..plain.arguments import LIBRARY
from ..wire.link import read_lines
from ..wire.settings import Settings

HERE = os.path.dirname(os.path.abspath(__file__))
PLUGINS = os.path.join(HERE, "callback_plugins")
STDERR_TAIL_BYTES = 1 << 16


class Call:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.directory = tempfile.mkdtemp(prefix="", dir=settings.directory)
        self.errors = ""
        self.status = 0

    def write(self, name: str, text: str) -> str:
        path = os.path.join(self.directory, name)
        with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(text)
        return path

    def run(self, words: list[str], variables: dict[str, str], **job: Any) -> Iterator[bytes]:
        """Yields the callback's lines. The callback undoes `variables`, so tasks never see them."""
        job.update(directory=self.directory, launcher=self.settings.directory, library=LIBRARY)
        job.update(environment={name: os.environ.get(name) for name in variables})
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(os.path.join(self.directory, "socket"))
            listener.listen(1)
            process = subprocess.Popen(
                [*self.settings.command, *words],
                env={**os.environ, **variables, "CLUSHIBLE_JOB": json.dumps(job)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=(errors := tempfile.TemporaryFile(dir=self.directory)),
            )
            while not select.select([listener], [], [], 0.05)[0] and process.poll() is None:
                pass
            if select.select([listener], [], [], 0)[0]:
                with listener.accept()[0] as connection:
                    yield from filter(None, read_lines(connection))
        self.status = process.wait()
        with errors:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - STDERR_TAIL_BYTES))
            self.errors = errors.read().decode(errors="replace").strip()
