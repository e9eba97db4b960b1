"""Whether a new login or a new Python would differ from this one, after what tasks have done."""

import os
import pwd
import sys

if False:
    from typing import Any, List, Optional

IN_ETC = """
    bash.bashrc bashrc csh.cshrc default/locale doas.conf environment ld.so.cache ld.so.preload
    locale.conf localtime login.defs nsswitch.conf profile selinux/config ssh/sshrc sudo.conf
    sudoers zshenv zsh/zshenv
"""
FOLDERS_IN_ETC = "pam.d profile.d security security/limits.d sudoers.d"
IN_HOME = """
    .bash_profile .bashrc .cshrc .local/lib .pam_environment .profile .ssh/environment .ssh/rc
    .tcshrc .zshenv
"""


def stamp(path):
    # type: (str) -> Any
    try:
        about = os.stat(path)
    except OSError:
        return None
    return about.st_ino, about.st_size, about.st_ctime


def names_in(folder):
    # type: (str) -> List[str]
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except OSError:
        return []


class Freshness(object):
    def __init__(self):
        # type: () -> None
        folders = ["/etc/" + name for name in FOLDERS_IN_ETC.split()]
        self.paths = ["/etc/" + name for name in IN_ETC.split()] + folders
        # A change in PAM's stack is seen by its folder, since tools replace those files whole.
        self.paths += [path for folder in folders[1:] for path in names_in(folder)]
        self.paths += [os.path.expanduser("~/" + name) for name in IN_HOME.split()]
        self.paths += [sys.executable, "/usr/lib/locale", "/usr/lib/locale/locale-archive"]
        self.paths += sys.path
        self.stamps = [stamp(path) for path in self.paths]
        try:
            self.user = pwd.getpwuid(os.getuid()).pw_name
        except KeyError:
            self.user = ""
        self.accounts_stamps = None  # type: Optional[List[Any]]
        self.accounts = self.read_accounts()

    def read_accounts(self):
        # type: () -> List[bytes]
        """The user's own entry and groups, so that a task which adds others does not count."""
        paths, user = ["/etc/passwd", "/etc/group"], self.user.encode("utf-8", "replace")
        stamps = [stamp(path) for path in paths]
        if stamps == self.accounts_stamps:
            return self.accounts
        self.accounts_stamps, found = stamps, []
        for path in filter(os.path.exists, paths):
            with open(path, "rb") as file:
                for line in file.read().splitlines():
                    fields = line.split(b":")
                    if path == paths[0] and fields[0] == user:
                        found.append(line)
                    elif path == paths[1] and user in fields[-1].split(b","):
                        found.append(b":".join(fields[:-1]))
        return found

    def why_stale(self):
        # type: () -> str
        for path, known in zip(self.paths, self.stamps):
            if (known or os.access(path, os.F_OK)) and stamp(path) != known:
                return path + " has changed"
        return "" if self.read_accounts() == self.accounts else "the user's account has changed"
