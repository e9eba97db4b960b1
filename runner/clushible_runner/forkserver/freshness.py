"""Whether a new login or a new Python would differ from this one, after what tasks have done."""

import os
import re
import sys

from . import view
from .processes import read

if False:
    from typing import Any, Dict, List


def stamp(path):
    # type: (Any) -> Any
    try:
        about = os.stat(path)
    except (OSError, ValueError):
        return None
    return about.st_ino, about.st_size, about.st_ctime


def openssl_files(library):
    # type: (bytes) -> List[bytes]
    """Its configuration, which it reads once. The system's crypto policy is included from there."""
    try:
        import ctypes

        ask = ctypes.CDLL(library.decode("utf-8")).CONF_get1_default_config_file
    except (ImportError, OSError, AttributeError, ValueError):
        return []
    ask.restype = ctypes.c_char_p
    paths = [ask()]
    for path in paths:
        named = re.findall(b"(?m)^\\s*\\.include[\\s=]+[\"']?([^\\s\"'#]+)", read(path))
        if os.path.isdir(path) and os.access(path, os.R_OK):
            named = [os.path.join(path, name) for name in os.listdir(path)]
        paths += set(named).difference(paths)
    return paths


def site_files():
    # type: () -> List[Any]
    """What `site` looks for as Python starts, whether or not it is there yet."""
    site = sys.modules.get("site")
    folders = view.attempt(lambda: site and site.getsitepackages() + [site.getusersitepackages()])
    above = os.path.dirname(sys.executable or "")
    paths = [os.path.join(above, up, "pyvenv.cfg") for up in (".", "..")]  # type: List[Any]
    for folder in folders or ():
        paths.append(folder)
        for name in view.attempt(os.listdir, folder) or ():
            if name.endswith(".pth"):
                lines = read(os.path.join(folder, name)).decode("ascii", "replace").splitlines()
                named = [line.rstrip() for line in lines if not re.match(r"#|import\s|$", line)]
                paths += [os.path.join(folder, entry) for entry in [name] + named]
    return paths


class Freshness(object):
    def __init__(self):
        # type: () -> None
        self.view = set(view.look().split())
        self.stamps = {}  # type: Dict[Any, Any]
        self.learn()

    def learn(self):
        # type: () -> None
        """Notes the files that this Python has loaded so far, and where it looks for more."""
        mapped = set(re.findall(b"(?m) (/.*)$", read("/proc/self/maps"))).difference(self.stamps)
        paths = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
        paths += sys.path + site_files() + list(mapped)
        for library in mapped:
            paths += openssl_files(library) if b"/libcrypto" in library else []
        for path in paths:
            if path and path not in self.stamps and path[:6] not in ("/proc/", b"/proc/"):
                self.stamps[path] = stamp(path)

    def why_stale(self, seen):
        # type: (str) -> str
        """`seen` is the view of a Python that has just come the same way."""
        names = [word.partition("=")[0] for word in sorted(self.view ^ set(seen.split()))]
        names += [
            repr(path).lstrip("b") for path, known in self.stamps.items() if stamp(path) != known
        ]
        return names[0] + " has changed" if names else ""
