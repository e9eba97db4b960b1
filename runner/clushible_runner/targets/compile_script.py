"""A program for a Python other than Ansible's: compiles the files that it is given on stdin.

Its release may be as old as 3.6, and it can import nothing of ours.
"""

import marshal
import sys


def compiled(name: str, text: bytes) -> bytes:
    """Empty if the file is no valid Python for this release."""
    try:
        return marshal.dumps(compile(text, name, "exec", 0, True, 0))
    except (SyntaxError, ValueError):
        return b""


if __name__ == "__main__":
    marshal.dump([compiled(*file) for file in marshal.load(sys.stdin.buffer)], sys.stdout.buffer)
