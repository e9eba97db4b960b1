"""Answers for the `dnf` module from rpm's database, without loading the repositories.

They play no part for a package that is wanted and installed, or unwanted and not there, unless dnf
would refresh them or fail. So the real module must first have found nothing to do, in this server
and with the same options and settings, and no metadata may have expired since.
"""

import glob
import os
import re
import sys
import time

from .processes import read
from .trial import paths_below, require, state_of

if False:
    from typing import Any, Dict, List

    from .trial import Trial

SETTINGS = ("/etc/dnf", "/etc/yum", "/etc/yum.repos.d", "/etc/distro.repos.d", "/etc/rpm")
CACHE = "/var/cache/dnf"
OTHER_WORK = (
    "allow_downgrade autoremove bugfix conf_file download_only enable_plugin exclude list security "
    "update_cache update_only"
)
OTHER_PLACES = b"(?m)^\\s*(cachedir|reposdir|pluginpath|varsdir|installroot|includepkgs)\\b"
# Those of dnf-plugins-core that neither hide packages nor act each time that dnf starts.
PASSIVE_PLUGINS = (
    "builddep changelog config_manager copr debug debuginfo-install download groups_manager "
    "generate_completion_cache needs_restarting repoclosure repodiff repograph repomanage reposync"
)
# dnf might read a dot, or a digit after a hyphen, as an architecture or a version.
PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_+]*(-[A-Za-z][A-Za-z0-9_+]*)*\Z")
UNITS = {b"": 1, b"s": 1, b"m": 60, b"h": 3600, b"d": 86400}
USUAL_LIFETIME = 48 * 3600


def values_of(key, settings):
    # type: (bytes, bytes) -> List[bytes]
    """In any section, with the lines that continue them."""
    return re.findall(b"(?m)^\\s*(?:" + key + b")\\s*=(.*(?:\\n[ \\t]+.*)*)", settings)


def lifetimes(settings):
    # type: (bytes) -> List[float]
    found = [USUAL_LIFETIME]  # type: List[float]
    for value in values_of(b"metadata_expire", settings):
        if value.strip() not in (b"-1", b"never"):
            number, unit = re.findall(b"\\A([0-9.]+)([smhd]?)\\Z", value.strip().lower())[0]
            found.append(float(number) * UNITS[unit])
    return found


def may_be_excluded(name, settings):
    # type: (str, bytes) -> bool
    """`exclude` hides installed packages too. A pattern is judged by how it begins."""
    patterns = b" ".join(values_of(b"exclude|excludepkgs", settings)).replace(b",", b" ").split()
    heads = [re.split(r"[*?[$]", pattern.decode("ascii"))[0] for pattern in patterns]
    return any(name.startswith(head) or head.startswith(name) for head in heads)


def dnf_folder():
    # type: () -> str
    folders = [os.path.join(folder, "dnf") for folder in sys.path]
    return [folder for folder in folders if os.path.exists(folder + "/const.py")][0]


def require_ready(trial, params):
    # type: (Trial, Dict[str, Any]) -> bytes
    """The text of the settings, if dnf would start as it did when it last had nothing to do."""
    now, plugins = time.time(), dnf_folder() + "-plugins"
    files, metadata = paths_below(*SETTINGS), sorted(glob.glob(CACHE + "/*/repodata/*"))
    settings = b"\n".join(read(path) for path in files if path.endswith((".conf", ".repo")))
    require(not re.search(OTHER_PLACES, settings))
    for path in glob.glob(plugins + "/*.py"):
        require(os.path.basename(path)[:-3] in PASSIVE_PLUGINS.split())
    require(not glob.glob(CACHE + "/*.pid") + glob.glob("/var/lib/dnf/*.pid"))
    require(read(CACHE + "/expired_repos.json").strip() in (b"", b"[]"))
    options = sorted(item for item in params.items() if item[0] not in ("name", "pkg", "state"))
    code = [plugins, dnf_folder(), "/etc/os-release"]
    state = state_of(files + metadata + code, options, sorted(os.environ.items()))
    require(state)
    trial.hopes["dnf %s" % state] = now
    since = trial.notes["dnf %s" % state]
    for lifetime in lifetimes(settings):
        ends = [os.path.getmtime(path) + lifetime for path in metadata]
        require(since <= now and not any(since - 2 <= end <= now + 2 for end in ends))
    return settings


def is_absent(name, database):
    # type: (str, Any) -> bool
    """dnf also removes what provides the name, and tries it as a shorter name with a version."""
    parts = name.split("-")
    for count in range(1, len(parts)):
        for package in database.dbMatch("name", "-".join(parts[:count])):
            require(package["version"] not in (parts[count], parts[count].encode("ascii")))
    return not any(database.dbMatch(index, name).count() for index in ("name", "providename"))


def take_over(trial, module, _):
    # type: (Trial, Any, Dict[str, Any]) -> None
    params, names = module.params, module.params["name"]
    require(names and params["installroot"] == "/" and params["state"] != "latest")
    require(not any(params.get(option) for option in OTHER_WORK.split()))
    for option in ("enablerepo", "disablerepo"):  # the module would split these in its result
        require("," not in "".join(params[option]))
    settings = require_ready(trial, params)
    is_unwanted = params["state"] in ("absent", "removed")
    database = __import__("rpm").TransactionSet()
    for name in names:
        require(PLAIN_NAME.match(name) and not may_be_excluded(name, settings))
        # The old module takes two hyphens for a version and a release. Keys are not packages.
        require((trial.release >= (2, 17) or name.count("-") < 2) and name != "gpg-pubkey")
        require(
            is_absent(name, database) if is_unwanted else database.dbMatch("name", name).count()
        )
    database.closeDB()
    results = []
    if is_unwanted and trial.release >= (2, 18):  # it passes on dnf's own words
        require(b"VERSION='4.14." in read(dnf_folder() + "/const.py"))
        results = ["No match for argument: " + name for name in names]
    module.exit_json(msg="Nothing to do", changed=False, results=results, rc=0)
