"""The payloads that this server has been sent, and an importer for the current one.

Modules are imported from memory. But the payload is also a real zip file, at the path that their
`__file__` gives, since a module may start another Python from it.
"""

import io
import marshal
import os
import struct
import sys
import types
import zlib

from .channel import write_all

if False:
    from typing import Any, Dict, List

    from .channel import Header

SHOWN_ROOT = "/ansible_payload.zip"  # where tracebacks say that the files are
MEMBER_HEADER = struct.Struct("<26xH2x")  # the length of its name


def native(text):
    # type: (Any) -> str
    return text if isinstance(text, str) else text.encode("utf-8")  # type: ignore[no-any-return]


def nameless_file():
    # type: () -> Any
    if hasattr(os, "memfd_create"):
        return io.open(os.memfd_create("ansible_payload.zip"), "wb")
    import tempfile

    return tempfile.TemporaryFile(dir="/dev/shm")


class Payload(object):
    def __init__(self, members, directory):
        # type: (List[File], bytes) -> None
        self.pieces = [file.member for file in members] + [directory]  # of its zip file
        self.files = dict((file.path, file) for file in members)


class File(object):
    def __init__(self, path, member, code):
        # type: (str, bytes, bytes) -> None
        self.path = path
        self.member = member  # as in a zip file: a header, the name, and the deflated text
        self.marshalled = code
        self.compiled = None  # type: Any

    def source(self):
        # type: () -> bytes
        start = MEMBER_HEADER.size + MEMBER_HEADER.unpack_from(self.member)[0]
        return zlib.decompress(self.member[start:], -zlib.MAX_WBITS)

    def code(self):
        # type: () -> Any
        if self.compiled is None and self.marshalled:
            self.compiled = marshal.loads(zlib.decompress(self.marshalled))
        elif self.compiled is None:
            self.compiled = compile(self.source(), SHOWN_ROOT + "/" + self.path, "exec", 0, True)
        return self.compiled


class Importer(object):
    """With the protocols of Python 2 and of Python 3."""

    def __init__(self):
        # type: () -> None
        if sys.version_info[0] > 2:
            __import__("importlib.util")  # before this importer is asked for it
        self.known = {}  # type: Dict[str, File]
        self.payloads = {}  # type: Dict[str, Payload]
        self.current = Payload([], b"")
        self.zip = nameless_file()
        self.root = "/proc/%s/fd/%d" % (os.readlink("/proc/self"), self.zip.fileno())

    def add(self, header, body):
        # type: (Header, bytes) -> None
        """`body` has the zip's directory, and then each file that is new here with its bytecode."""
        read = io.BytesIO(body).read
        directory = read(header["size"])
        for digest, path, size, code_size in header["new"]:
            self.known[digest] = File(native(path), read(size), read(code_size))
        members = [self.known[digest] for digest in header["files"]]
        self.payloads[header["payload"]] = Payload(members, directory)

    def choose(self, name):
        # type: (str) -> List[File]
        if self.payloads[name] is not self.current:
            self.current = self.payloads[name]
            os.lseek(self.zip.fileno(), 0, os.SEEK_SET)
            archive = b"".join(self.current.pieces)
            write_all(self.zip.fileno(), archive)
            os.ftruncate(self.zip.fileno(), len(archive))
        return list(self.current.files.values())

    def join_path(self):
        # type: () -> None
        """In the fork, as Ansible's wrapper does. Only a package's own path leads into the zip."""
        finders = sys.path_importer_cache  # type: Any
        for path in [path for path in finders if path.startswith(self.root + "/")]:
            if finders[path] is not self:
                del finders[path]
        getattr(sys.modules.get("zipimport"), "_zip_directory_cache", {}).pop(self.root, None)
        sys.path.insert(0, self.root)
        finders[self.root] = None

    def file_of(self, name):
        # type: (str) -> Any
        stem, files = name.replace(".", "/"), self.current.files
        return files.get(stem + "/__init__.py") or files.get(stem + ".py")

    def is_package(self, name):
        # type: (str) -> bool
        return bool(self.file_of(name).path.endswith("/__init__.py"))

    def get_filename(self, name):
        # type: (str) -> str
        return self.root + "/" + str(self.file_of(name).path)

    def get_code(self, name):
        # type: (str) -> Any
        return self.file_of(name).code()

    def get_source(self, name):
        # type: (str) -> Any
        file = self.file_of(name)  # a traceback also asks for __main__
        return file.source().decode("utf-8", "replace") if file else None

    def get_data(self, path):
        # type: (str) -> bytes
        if path[len(self.root) + 1 :] not in self.current.files:
            raise IOError(2, "No such file or directory", path)
        return self.current.files[path[len(self.root) + 1 :]].source()

    def get_resource_reader(self, name):
        # type: (str) -> Any
        import zipimport

        folder = os.path.join(self.root, *name.split(".")[:-1])
        return zipimport.zipimporter(folder).get_resource_reader(name)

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
