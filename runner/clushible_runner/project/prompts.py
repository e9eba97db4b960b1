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

from ..seam import api, values
from ..seam.steps import around
from ..wire.link import request
from ..wire.messages import Request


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
        question = Request("ask", f"{key}/{self.asked[key]}", text, not private, piped)
        answer: str | None = request(self.directory, question)
        return answer

    def secret(self, prompt: str = "Password: ", private: bool = True, **_: Any) -> str:
        if self.vault_is_remote and prompt.startswith("Vault password"):
            self.vault_is_remote = False
            password, problem = request(self.directory, Request("vault"))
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
                return bool(request(self.directory, Request("terminal")))

        real = sys.__stdin__
        setattr(sys, "__stdin__", Terminal)
        try:
            value = original(display, name, *args)
        finally:
            setattr(sys, "__stdin__", real)
        # An encrypted answer has a random salt, and every batch must have the same one.
        key = f"{self.scope}/{name}"
        agreed = request(self.directory, Request("agree", key, values.pack(value)))
        return values.unpack(agreed, None)

    def install(self) -> None:
        setattr(getpass, "getpass", self.secret)
        api.Display.prompt.replace(
            staticmethod(lambda msg, private=False: self.secret(msg, private))
        )
        api.Display.do_var_prompt.wrap(self.variable)

    def pause(self, original: Any, action: Any, *args: Any, **kwargs: Any) -> Any:
        task = api.Action.task(action)
        options = task.args
        if set(options) - {"prompt", "echo"}:
            return original(action, *args, **kwargs)
        echo = boolean(options.get("echo", True))
        text = options.get("prompt", "Press enter to continue, Ctrl+C to interrupt")
        start, began = datetime.datetime.now(), time.monotonic()
        self.scope += f"/{self.pause_key}"
        answer = self.ask(f"[{task.get_name().strip()}]\n{text}: ", not echo)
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
            around(action, "run", self.pause)
