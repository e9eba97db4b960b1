"""Notes what each include loads, so that the flow can give those tasks their places."""

from __future__ import annotations

import hashlib
import json
from typing import TYPE_CHECKING, Any

from ansible.playbook.role_include import IncludeRole
from ansible.plugins.strategy import StrategyBase

from .. import compat, detail
from .step import Loaded

if TYPE_CHECKING:
    from .sharing import Sharing


class Loading:
    def __init__(self, sharing: Sharing) -> None:
        self.sharing = sharing
        self.project = sharing.project
        self.included: Any = None  # the file that the strategy is loading

    def install(self) -> None:
        compat.around(StrategyBase, "_copy_included_file", self.copy_include)
        compat.around(StrategyBase, "_load_included_file", self.load_file)
        compat.around(IncludeRole, "get_block_list", self.load_role)

    def copy_include(self, original: Any, strategy: Any, included: Any) -> Any:
        self.included = included
        return original(strategy, included)

    def signature_of(self, included: Any) -> str:
        """The same on every runner, though each has its own `omit` and copy of a shipment."""
        identity = detail.plain([included._filename, included._args, included._vars])
        text = json.dumps(identity, sort_keys=True, ensure_ascii=False)
        text = text.replace(getattr(self.project.variables, "_omit_token", ""), "")
        text = text.replace((self.project.settings["shipment"] or {}).get("copy", ""), "")
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    def note_loaded(self, included: Any, blocks: list[Any], handlers: list[Any]) -> None:
        flow = self.sharing.flow
        if flow and included:
            signature = self.signature_of(included)
            signature += "+" * sum(f.signature.startswith(signature) for f in flow.loaded)
            tasks = [task for block in blocks for task in block.get_tasks()]
            hosts = frozenset(host.name for host in included._hosts)
            added = [handler for block in handlers for handler in block.block]
            flow.loaded.append(Loaded(signature, hosts, tasks, added))

    def load_file(self, original: Any, strategy: Any, included: Any, **arguments: Any) -> Any:
        blocks = original(strategy, included, **arguments)
        self.note_loaded(included, blocks, [])
        return blocks

    def load_role(self, original: Any, include: Any, *args: Any, **kwargs: Any) -> Any:
        included, self.included = self.included, None
        blocks, handlers = original(include, *args, **kwargs)
        if included and included._is_role:
            self.note_loaded(included, blocks, handlers)
        return blocks, handlers
