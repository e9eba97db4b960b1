"""The script behind Ansible's password file flags: it gets the password from the controller."""

import sys

from ..wire.link import request
from ..wire.messages import Request
from ..wire.settings import Settings


def main(directory: str, prompt: str) -> None:
    if prompt.startswith("Vault") and Settings.load(directory).vault_is_remote:
        answer, problem = request(directory, Request("vault"))
    else:
        answer = request(directory, Request("ask", f"start/{prompt}/1", prompt, piped=True))
        problem = answer is None and f"there is no terminal on which to ask '{prompt.strip()}'"
    if problem:
        sys.exit(problem)
    print(answer)
