"""What a Python has been given by the login, by `become` and by its own start.

The runner sends this file's text the way that plain Ansible would send a module. A server compares
that probe's view with the one that it began with.
"""

import _locale  # type: ignore[import]
import binascii
import os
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


def look():
    # type: () -> str
    """A word for each thing seen: its name, and a checksum in place of its value."""
    mask, locale = os.umask(0), _locale.setlocale(_locale.LC_ALL)
    os.umask(mask)
    seen = {
        "account": (os.getuid(), os.getgid(), sorted(os.getgroups())),
        "umask": mask,
        "priority": os.nice(0),
        "Python": (sys.executable, sys.path, tuple(sys.flags), sys.getfilesystemencoding()),
        "timezone": (time.tzname, time.timezone, time.altzone),
        "locale": attempt(_locale.setlocale, _locale.LC_ALL, ""),
    }
    _locale.setlocale(_locale.LC_ALL, locale)  # the C library keeps the files mapped for modules
    for name in ("cwd", "root", "exe"):
        seen[name] = attempt(lambda: os.stat("/proc/self/" + name)[1:3])
    for name in ("limits", "attr/current"):
        seen[name] = attempt(lambda: open("/proc/self/" + name).read())
    for name, value in os.environ.items():
        if not name.startswith(OF_ONE_LOGIN) and name not in ("_", "TERM"):
            seen["$" + "".join(c if " " < c < "~" else "?" for c in name)] = value
    return " ".join("%s=%x" % (n, binascii.crc32(repr(seen[n]).encode("utf-8"))) for n in seen)
