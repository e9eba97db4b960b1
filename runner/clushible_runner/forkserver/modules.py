"""Keeps the files of modules' payloads, and runs a module from them in a fork.

The server itself imports only what every module does, and runs none of a module's own code.
"""

import atexit
import gc
import locale
import marshal
import os
import sys
import traceback
import types
import zlib

if False:
    from typing import Any, Dict

    from .channel import Header

ROOT = "/ansible_payload.zip"  # where tracebacks say that the files are
# Files beyond this many are compiled only in a fork, until the payload is used again.
FEW_FILES = 12


def native(text):
    # type: (Any) -> str
    return text if isinstance(text, str) else text.encode("utf-8")  # type: ignore[no-any-return]


def load_locale():
    # type: () -> None
    """Maps the locale's files once, since each module calls setlocale. The C library keeps them."""
    before = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "")
    except locale.Error:
        return
    locale.setlocale(locale.LC_ALL, before)


class File(object):
    def __init__(self, path, source, code):
        # type: (str, bytes, bytes) -> None
        self.path = path
        self.source = source
        self.marshalled = code
        self.compiled = None  # type: Any

    def code(self):
        # type: () -> Any
        if self.compiled is None and self.marshalled:
            self.compiled = marshal.loads(self.marshalled)
        elif self.compiled is None:
            self.compiled = compile(self.source, ROOT + "/" + self.path, "exec", 0, True)
        return self.compiled


class Importer(object):
    """Imports from the current payload, with the protocols of Python 2 and of Python 3."""

    def __init__(self):
        # type: () -> None
        self.files = {}  # type: Dict[str, File]

    def file_of(self, name):
        # type: (str) -> Any
        stem = name.replace(".", "/")
        return self.files.get(stem + "/__init__.py") or self.files.get(stem + ".py")

    def is_package(self, name):
        # type: (str) -> bool
        return bool(self.file_of(name).path.endswith("/__init__.py"))

    def get_filename(self, name):
        # type: (str) -> str
        return ROOT + "/" + str(self.file_of(name).path)

    def get_code(self, name):
        # type: (str) -> Any
        return self.file_of(name).code()

    def get_source(self, name):
        # type: (str) -> Any
        file = self.file_of(name)  # a traceback also asks for __main__
        return file.source.decode("utf-8", "replace") if file and file.source else None

    def get_data(self, path):
        # type: (str) -> bytes
        if path[len(ROOT) + 1 :] not in self.files:
            raise IOError(2, "No such file or directory", path)
        return self.files[path[len(ROOT) + 1 :]].source

    def find_spec(self, name, *_):
        # type: (str, Any) -> Any
        import importlib.util

        loader = self  # type: Any
        return importlib.util.spec_from_loader(name, loader) if self.file_of(name) else None

    def create_module(self, _):
        # type: (Any) -> None
        return None

    def exec_module(self, module):
        # type: (Any) -> None
        exec(self.get_code(module.__name__), module.__dict__)

    def find_module(self, name, _=None):
        # type: (str, Any) -> Any
        return self if self.file_of(name) else None

    def load_module(self, name):
        # type: (str) -> Any
        module = sys.modules.setdefault(name, types.ModuleType(name))
        module.__dict__.update(__file__=self.get_filename(name), __loader__=self)
        if self.is_package(name):
            folder, finder = os.path.dirname(self.get_filename(name)), self  # type: Any, Any
            module.__dict__["__path__"] = [folder]
            sys.path_importer_cache[folder] = finder  # where runpy looks
        try:
            self.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
        return sys.modules[name]


class Modules(object):
    def __init__(self):
        # type: () -> None
        if sys.version_info[0] > 2:
            __import__("importlib.util")  # before the importer, which needs it
        self.known = {}  # type: Dict[str, File]
        self.payloads = {}  # type: Dict[str, Dict[str, File]]
        self.importer = Importer()
        self.warm = {}  # type: Dict[str, File]
        self.entry = {}  # type: Dict[str, Any]
        self.used = set()  # type: Any
        self.overriding = set()  # type: Any

    def add(self, header, body):
        # type: (Header, bytes) -> None
        """Takes in a payload. `body` has the files that were missing, and then the entry's code."""
        offset = 0
        for digest, path, size in header["new"]:
            source, _, code = zlib.decompress(body[offset : offset + size]).partition(b"\0")
            file = self.known.setdefault(digest, File(native(path), source, code))
            file.source = file.source or source
            offset += size
        files = [self.known[digest] for digest in header["files"]]
        self.importer.files = dict((file.path, file) for file in files)
        if not self.entry:
            self.warm_up(body[offset:])
        self.payloads[header["payload"]] = self.importer.files
        # A project's own module_utils may take the place of a file that is already imported.
        if any(self.importer.file_of(name) not in (None, self.warm[name]) for name in self.warm):
            self.overriding.add(header["payload"])

    def warm_up(self, entry):
        # type: (bytes) -> None
        importer = self.importer  # type: Any
        sys.meta_path.insert(0, importer)
        gc.disable()
        exec(compile(entry, "<entry>", "exec", 0, True), self.entry)
        if importer.file_of("ansible.modules"):
            __import__("ansible.modules")  # an empty package
        load_locale()
        self.warm = dict((name, importer.file_of(name)) for name in list(sys.modules))
        self.warm = dict((name, file) for name, file in self.warm.items() if file)
        getattr(gc, "freeze", int)()  # so that a fork's collections copy no pages
        gc.enable()

    def choose(self, payload):
        # type: (str) -> None
        files = self.importer.files = self.payloads[payload]
        cold = [file for file in files.values() if not file.compiled and file.path.endswith(".py")]
        for file in cold if payload in self.used or len(cold) <= FEW_FILES else ():
            try:
                file.code()
            except (SyntaxError, ValueError):
                pass  # the module will meet it, if it imports that file
        self.used.add(payload)

    def write_zip(self):
        # type: () -> str
        """For a module that starts itself again under another Python."""
        import shutil
        import tempfile
        import zipfile

        directory = tempfile.mkdtemp(prefix="ansible_payload_")
        atexit.register(shutil.rmtree, directory, True)
        path = os.path.join(directory, "ansible_payload.zip")
        with zipfile.ZipFile(path, "w") as archive:
            for file in self.importer.files.values():
                archive.writestr(file.path, file.source)
        return path

    def run(self, header, arguments):
        # type: (Header, bytes) -> int
        """In the fork. It ends as the interpreter would, but without tearing itself down."""
        status = 1  # type: Any
        try:
            for name, value in header["environment"].items():
                getattr(os, "environb", os.environ)[name.encode("utf-8")] = value.encode("utf-8")
            if "random" in sys.modules and sys.version_info < (3, 7):
                sys.modules["random"].seed()
            if header["payload"] in self.overriding:
                for name in [name for name in sys.modules if name.split(".")[0] == "ansible"]:
                    del sys.modules[name]
            library = self.write_zip() if header["needs_zip"] else ROOT
            self.entry["run"](native(header["name"]), library, arguments, header["details"])
        except SystemExit as end:
            status = end.code
        except BaseException:
            status = report_uncaught()
        if not isinstance(status, int) and status is not None:
            sys.stderr.write("%s\n" % status)
            status = 1
        leave()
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
    threading = sys.modules.get("threading")  # type: Any
    for thread in threading.enumerate() if threading else ():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    atexit._run_exitfuncs()
    getattr(sys, "exc_clear", int)()
    gc.collect()  # which closes the files that the module has left open
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
