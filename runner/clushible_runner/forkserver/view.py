"""What a Python has been given by the login, by `become` and by its own start.

The runner sends this file's text the way that plain Ansible would send a module. A server compares
that probe's view with the one that it began with. The probe does without `site` and `os`, which are
half of Python's start; freshness.py watches what `site` reads.
"""

import _locale  # type: ignore[import]
import binascii
import posix
import sys
import time

if False:
    from typing import Any

MARK = "clushible-view"
# These differ from one login to the next, however little has changed.
OF_ONE_LOGIN = ("SSH_", "XDG_SESSION_", "SUDO_COMMAND", "SUDO_TTY", "KRB5CCNAME", "SHLVL")


def attempt(function, *arguments):
    # type: (Any, Any) -> Any
    try:
        return function(*arguments)
    except Exception:
        return None


def text_of(name):
    # type: (str) -> str
    """Of a file in /proc/self. Latin-1 on Python 3, and bytes on Python 2."""
    with open("/proc/self/" + name, "rb") as file:
        return "".join(map(chr, bytearray(file.read())))


def look():
    # type: () -> str
    """A word for each thing seen: its name, and a checksum in place of its value."""
    mask, locale = posix.umask(0), _locale.setlocale(_locale.LC_ALL)
    posix.umask(mask)
    flags = repr(sys.flags).replace("no_site=1", "no_site=0")
    seen = {
        "account": (posix.getuid(), posix.getgid(), sorted(posix.getgroups())),
        "umask": mask,
        "priority": posix.nice(0),
        "Python": (sys.executable, sys.version, flags, sys.getfilesystemencoding()),
        "timezone": (time.tzname, time.timezone, time.altzone),
        "locale": attempt(_locale.setlocale, _locale.LC_ALL, ""),
    }
    _locale.setlocale(_locale.LC_ALL, locale)  # the C library keeps the files mapped for modules
    for name in ("cwd", "root", "exe"):
        seen[name] = attempt(lambda: posix.stat("/proc/self/" + name)[1:3])
    for name in ("limits", "attr/current"):
        seen[name] = attempt(text_of, name)
    for entry in text_of("environ").split("\0"):
        name, _, value = entry.partition("=")
        if not name.startswith(OF_ONE_LOGIN) and name not in ("_", "TERM"):
            seen["$" + "".join(c if " " < c < "~" else "?" for c in name)] = value
    return " ".join("%s=%x" % (n, binascii.crc32(repr(seen[n]).encode("utf-8"))) for n in seen)
