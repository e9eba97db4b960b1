"""Lets the `apt` module ask dpkg's own records, in place of a cache of all that can be installed.

That is enough for a package that is wanted, installed and marked as manual, and for one that is
unwanted and not there. The module would also fail, or repair, if apt could not open its cache.
"""

import functools
import os
import re
import sys

from .processes import read
from .trial import LEFT_OUT_OF_APT, Unusable, paths_below, require, state_of

if False:
    from typing import Any, Dict, List, Optional, Tuple

    from .trial import Trial

SETTINGS = "/etc/apt"
LISTS = "/var/lib/apt/lists"
MARKS = "/var/lib/apt/extended_states"
STATUS = "/var/lib/dpkg/status"
PLACES = {
    "Dir::Etc::parts": SETTINGS + "/apt.conf.d",
    "Dir::Etc::sourcelist": SETTINGS + "/sources.list",
    "Dir::Etc::sourceparts": SETTINGS + "/sources.list.d",
    "Dir::Etc::preferences": SETTINGS + "/preferences",
    "Dir::Etc::preferencesparts": SETTINGS + "/preferences.d",
    "Dir::State::lists": LISTS,
    "Dir::State::extended_states": MARKS,
    "Dir::State::status": STATUS,
}
INSTALLED = (b"install ok installed", b"hold ok installed")
REMOVED = b"deinstall ok config-files"
SMALL_LIST_BYTES = 1 << 16


def records(text, name):
    # type: (bytes, str) -> List[Dict[bytes, bytes]]
    """The fields of each paragraph about that package. `text` begins with a newline."""
    found, head = [], b"\nPackage: " + name.encode("ascii") + b"\n"
    start = text.find(head)
    while start >= 0:
        end = text.find(b"\n\n", start + 1)
        lines = text[start : end if end >= 0 else None].split(b"\n")
        found.append(dict(line.partition(b": ")[::2] for line in lines))
        start = text.find(head, start + 1)
    return found


class Packages(object):
    def __init__(self, params):
        # type: (Dict[str, Any]) -> None
        self.params = params
        self.status, self.marks = b"\n" + read(STATUS), b"\n" + read(MARKS)
        self.native = records(self.status, "dpkg")[0][b"Architecture"]

    def status_of(self, _, name, relation, version, *__, **___):
        # type: (Any, str, Optional[str], Optional[str], Any, Any) -> Tuple[bool, bool, None, bool]
        """Whether it is installed, and in that version; a better version; whether it has files."""
        require(re.match(r"[a-z0-9][a-z0-9+.-]+\Z", name))
        found = records(self.status, name)
        if self.params["state"] == "absent":
            if self.params["purge"]:
                lists = [file for file in os.listdir("/var/lib/dpkg/info") if ".list" in file]
                require(not found and name not in [re.split(r":|\.list", f)[0] for f in lists])
            require(all(record[b"Status"] == REMOVED for record in found))
            return False, False, None, False
        require(self.params["state"] == "present" and len(found) == 1)
        require(found[0][b"Status"] in INSTALLED)
        require(found[0][b"Architecture"] in (self.native, b"all"))
        require(not relation or (relation, version) == ("=", found[0][b"Version"].decode()))
        require(all(mark[b"Auto-Installed"] == b"0" for mark in records(self.marks, name)))
        return True, True, None, True


def is_as_published(path, releases):
    # type: (str, bytes) -> bool
    import hashlib
    import subprocess

    digest = hashlib.sha256()
    unpack = ["/usr/lib/apt/apt-helper", "cat-file", path]
    process = subprocess.Popen(unpack, stdout=subprocess.PIPE)  # type: Any
    for piece in iter(lambda: os.read(process.stdout.fileno(), 1 << 16), b""):
        digest.update(piece)
    return not process.wait() and digest.hexdigest().encode("ascii") in releases


def open_cache(native, folder):
    # type: (bytes, str) -> None
    """With apt's own library, in memory, and without the large lists that are known to be sound."""
    for name in LEFT_OUT_OF_APT:
        del sys.modules[name]
    __import__("apt.debfile")
    library = sys.modules["apt_pkg"]  # type: Any
    config = library.config
    require(all(config.find_file(key).rstrip("/") == PLACES[key] for key in PLACES))
    require(config["APT::Architecture"] == native.decode())
    paths = [os.path.join(LISTS, name) for name in os.listdir(LISTS)]
    releases = b"".join(read(path) for path in paths if path.endswith("Release"))
    for path in paths:
        is_read = re.search("_Packages|_Translation-", path) and os.path.exists(path)
        is_large = is_read and os.path.getsize(path) > SMALL_LIST_BYTES
        if not (is_large and releases and is_as_published(path, releases)):
            os.symlink(path, os.path.join(folder, os.path.basename(path)))
    config["Dir::State::lists"] = folder
    config["Dir::Cache::pkgcache"] = config["Dir::Cache::srcpkgcache"] = ""
    cache = library.Cache(None)
    library.DepCache(cache)
    library.PackageRecords(cache)
    library.SourceList().read_main_list()
    policy = library.Policy(cache)
    require(policy.read_pinfile(config.find_file("Dir::Etc::preferences")))
    require(policy.read_pindir(config.find_file("Dir::Etc::preferencesparts")))


def require_sound_cache(trial, native):
    # type: (Trial, bytes) -> None
    import shutil  # late, like the others: a server that only relays is to stay small
    import tempfile

    lists = [os.path.join(LISTS, name) for name in sorted(os.listdir(LISTS)) if "_" in name]
    state = state_of(paths_below(SETTINGS) + lists + [MARKS, STATUS, "/var/lib/dpkg/arch"])
    if state and state == trial.notes.get("apt"):
        return
    folder = tempfile.mkdtemp(prefix="ansible-apt-")
    try:
        pid = os.fork()  # so that the library's memory is given back
        if not pid:
            try:
                open_cache(native, folder)
                os._exit(0)
            finally:
                os._exit(1)
        require(os.waitpid(pid, 0)[1] == 0)
    finally:
        shutil.rmtree(folder)
    trial.notes["apt"] = state


def take_over(trial, module, names):
    # type: (Trial, Any, Dict[str, Any]) -> None
    """`names` are the module's globals. It goes on with its own `main`."""
    require(os.geteuid() == 0 and "APT_CONFIG" not in os.environ)
    require(not os.listdir("/var/lib/dpkg/updates"))  # dpkg is at work, or was cut off
    require(module.get_bin_path("apt-mark") in ("/usr/bin/apt-mark", "/bin/apt-mark"))
    packages = Packages(module.params)
    names.update(
        get_best_parsable_locale=lambda *_: "C",
        get_cache=lambda *_: object(),
        package_status=packages.status_of,
        mark_installed=lambda *_, **__: None,
        mark_installed_manually=lambda *_: None,
        PolicyRcD=Unusable,
    )
    trial.last_check = functools.partial(require_sound_cache, trial, packages.native)
