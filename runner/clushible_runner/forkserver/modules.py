"""Runs a module from its payload, in a fork.

The server itself imports only what every module does, and runs none of a module's own code.
"""

import atexit
import gc
import os
import sys
import traceback

from .payloads import Importer, native
from .processes import let_background_settle
from .waits import mend_selectors, quicken

if False:
    from typing import Any, Dict

    from .channel import Header
    from .payloads import File

# Files beyond this many are compiled only in a fork, until the payload is used again.
FEW_FILES = 12


class Modules(object):
    def __init__(self):
        # type: () -> None
        self.importer = Importer()
        self.warm = {}  # type: Dict[str, File]
        self.entry = {}  # type: Dict[str, Any]
        self.used = set()  # type: Any
        self.overriding = set()  # type: Any

    def add(self, header, body):
        # type: (Header, bytes) -> None
        self.importer.add(header, body)
        self.importer.choose(header["payload"])
        if not self.entry:
            self.warm_up(header["entry"])
        # A project's own module_utils may take the place of a file that is already imported.
        if any(self.importer.file_of(name) not in (None, self.warm[name]) for name in self.warm):
            self.overriding.add(header["payload"])

    def warm_up(self, entry):
        # type: (str) -> None
        importer = self.importer  # type: Any
        sys.meta_path.insert(0, importer)
        gc.disable()
        exec(compile(native(entry), "<entry>", "exec", 0, True), self.entry)
        mend_selectors()
        if importer.file_of("ansible.modules"):
            __import__("ansible.modules")  # an empty package
        self.warm = dict((name, importer.file_of(name)) for name in list(sys.modules))
        self.warm = dict((name, file) for name, file in self.warm.items() if file)
        getattr(gc, "freeze", int)()  # so that a fork's collections copy no pages
        gc.enable()

    def choose(self, payload):
        # type: (str) -> None
        files = self.importer.choose(payload)
        cold = [file for file in files if not file.compiled and file.path.endswith(".py")]
        for file in cold if payload in self.used or len(cold) <= FEW_FILES else ():
            try:
                file.code()
            except (SyntaxError, ValueError, TypeError):
                pass  # the module will meet it, if it imports that file
        self.used.add(payload)

    def run(self, header, arguments):
        # type: (Header, bytes) -> int
        """In the fork."""
        return finish(self.call(header, arguments), header)

    def call(self, header, arguments):
        # type: (Header, bytes) -> Any
        """What the module gives to `sys.exit`."""
        status = 1  # type: Any
        try:
            for name, value in header["environment"].items():
                getattr(os, "environb", os.environ)[name.encode("utf-8")] = value.encode("utf-8")
            if "random" in sys.modules and sys.version_info < (3, 7):
                sys.modules["random"].seed()
            if header["payload"] in self.overriding:
                for name in [name for name in sys.modules if name.split(".")[0] == "ansible"]:
                    del sys.modules[name]
            self.importer.join_path()
            name, root = native(header["name"]), self.importer.root
            if header["shortcut"]:
                quicken(name, header["is_for_copy"])
            self.entry["run"](name, root, arguments, header["details"])
        except SystemExit as end:
            status = end.code
        except BaseException:
            status = report_uncaught()
        return status


def finish(status, header):
    # type: (Any, Header) -> int
    """Ends as the interpreter would, but without tearing itself down."""
    if not isinstance(status, int) and status is not None:
        sys.stderr.write("%s\n" % status)
        status = 1
    leave()
    if header["terminal"] is not None:
        let_background_settle()
    return status or 0


def report_uncaught():
    # type: () -> Any
    """The exit status. Modules such as `file` report their errors through a hook of their own."""
    kind, error, trace = sys.exc_info()  # type: Any, Any, Any
    try:
        sys.excepthook(kind, error, trace)
    except SystemExit as end:
        return end.code
    except BaseException:
        traceback.print_exc()
    return 1


def leave():
    # type: () -> None
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()  # tells thread pools to end, and joins all threads
    atexit._run_exitfuncs()
    getattr(sys, "exc_clear", int)()
    gc.collect()  # which closes the files that the module has left open
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
