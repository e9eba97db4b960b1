"""Connections on their own, through the program in tests/connection/."""

import json
import subprocess
from types import SimpleNamespace

# libssh2 1.10 leaks a few bytes at each new key exchange, and when it loads an ECDSA key.
LIBRARY_LEAKS = {"LSAN_OPTIONS": "detect_leaks=0"}


class Relay:
    """Calling it connects to svc1, feeds /bin/sh a script and tells how that ended."""

    def __init__(self, project, **job):
        self._project = project
        self._program = project.binary.parent / "tests" / "connection" / "relay"
        self._file = project / "job.json"
        self.job = {"runners": ["svc1"], **job}

    def start(self, script, env=None, **job):
        self._file.write_text(json.dumps({**self.job, **job}, default=str))
        source = self._project / "input"
        source.write_bytes(script if isinstance(script, bytes) else script.encode())
        with open(source) as stdin:
            return subprocess.Popen(
                [self._program, self._file],
                env={**self._project.env, **(env or {})},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )

    def finish(self, process):
        """The fields of the first runner's `Closed`, with `ends` for all of them."""
        try:
            output, errors = process.communicate(timeout=300)
        finally:
            process.kill()
        assert process.returncode == 0, errors[-4000:].decode(errors="replace")
        ends = json.loads(self._file.read_text())
        return SimpleNamespace(output=output, errors=errors, ends=ends, **next(iter(ends.values())))

    def __call__(self, script="echo hello", **how):
        return self.finish(self.start(script, **how))
