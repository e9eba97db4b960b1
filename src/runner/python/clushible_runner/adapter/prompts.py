"""Ansible's questions go to the controller, which asks each once. Answers stay in memory."""

from __future__ import annotations

import collections
import datetime
import getpass
import sys
import time
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import action_loader
from ansible.utils.display import Display

from ..link import request
from . import compat


class Prompts:
    def __init__(self, directory: str, vault_is_remote: bool) -> None:
        self.directory = directory
        self.vault_is_remote = vault_is_remote
        self.scope = "start"  # the same question in another scope is another question
        self.asked: collections.Counter[str] = collections.Counter()
        self.pauses: collections.Counter[str] = collections.Counter()
        self.pause_key = ""

    def ask(self, text: str, private: bool, piped: bool = False) -> str | None:
        """None if there is nobody to ask; `piped` allows the controller's standard input."""
        key = f"{self.scope}/{text}"
        self.asked[key] += 1
        question = {"key": f"{key}/{self.asked[key]}", "text": text, "echo": not private}
        answer: str | None = request(self.directory, kind="ask", piped=piped, **question)
        return answer

    def secret(self, prompt: str = "Password: ", private: bool = True, **_: Any) -> str:
        if self.vault_is_remote and prompt.startswith("Vault password"):
            self.vault_is_remote = False
            password, problem = request(self.directory, kind="vault")
            if problem:
                raise AnsibleError(problem)
            return str(password)
        answer = self.ask(prompt, private, piped=self.scope == "start")
        if answer is None:
            raise AnsibleError(f"there is no terminal on which to ask '{prompt.strip()}'")
        return answer

    def variable(self, original: Any, display: Any, name: str, *args: Any) -> Any:
        class Terminal:
            @staticmethod
            def isatty() -> bool:
                return bool(request(self.directory, kind="terminal"))

        real = sys.__stdin__
        setattr(sys, "__stdin__", Terminal)
        try:
            value = original(display, name, *args)
        finally:
            setattr(sys, "__stdin__", real)
        # An encrypted answer has a random salt, and every batch must have the same one.
        key = f"{self.scope}/{name}"
        agreed = request(self.directory, kind="agree", key=key, text=compat.pack(value))
        return compat.unpack(agreed, None)

    def install(self) -> None:
        setattr(getpass, "getpass", self.secret)
        Display.prompt = staticmethod(lambda msg, private=False: self.secret(msg, private))
        compat.around(Display, "do_var_prompt", self.variable)

    def pause(self, original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
        options = action._task.args
        if set(options) - {"prompt", "echo"}:
            return original(action, *args, **kwargs)
        echo = boolean(options.get("echo", True))
        text = options.get("prompt", "Press enter to continue, Ctrl+C to interrupt")
        start, began = datetime.datetime.now(), time.monotonic()
        self.scope += f"/{self.pause_key}"
        answer = self.ask(f"[{action._task.get_name().strip()}]\n{text}: ", not echo)
        if answer is None:
            return original(action, *args, **kwargs)
        seconds = time.monotonic() - began
        return {
            "changed": False,
            "rc": 0,
            "stderr": "",
            "stdout": f"Paused for {round(seconds / 60, 2)} minutes",
            "start": str(start),
            "stop": str(datetime.datetime.now()),
            "delta": int(seconds),
            "echo": echo,
            "user_input": answer,
        }

    def prepare_pause(self, host: Any, task: Any) -> None:
        """Before the fork. The host's count of pauses tells this one from its earlier ones."""
        self.pauses[host.name] += 1
        self.pause_key = f"{host.name}/{self.pauses[host.name]}"
        action = action_loader.get(task.action, class_only=True, collection_list=task.collections)
        if action and "asks_controller" not in vars(action):
            action.asks_controller = True
            compat.around(action, "run", self.pause)
