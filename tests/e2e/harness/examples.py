"""A copy of examples/ that changes nothing outside a temporary directory."""

import shutil

from .tree import TOP


def enter_examples(project):
    """Makes examples/hpc the project. Returns the directory that holds each node's files."""
    root = project.directory.parent
    shutil.copytree(TOP / "examples", root / "examples")
    project.directory = root / "examples/hpc"
    project.write(
        "group_vars/compute.yml",
        f"""
        ansible_connection: local
        ansible_python_interpreter: /usr/bin/python3
        ansible_remote_tmp: {root}/remote
        site_root: "{root}/nodes/{{{{ inventory_hostname }}}}"
        """,
    )
    return root / "nodes"
