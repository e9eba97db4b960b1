"""A project's git repository."""

import subprocess


def git(project, *args, directory="."):
    settings = ["-c", "user.name=t", "-c", "user.email=t@localhost"]
    argv = ["git", *settings, "-c", "protocol.file.allow=always", *map(str, args)]
    return subprocess.check_output(
        argv, cwd=project / directory, env=project.env, text=True
    ).strip()


def commit(project, directory="."):
    for args in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "x"]):
        git(project, *args, directory=directory)
    return git(project, "rev-parse", "HEAD", directory=directory)
