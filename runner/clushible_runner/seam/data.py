"""Pickles that can hold only data, since the controller may read them and trusts no runner."""

from __future__ import annotations

import inspect
import io
import pickle
from collections.abc import Mapping, Sequence, Set
from typing import Any

from . import api

# No class of these modules acts on the machine when it is made.
MODULES = {
    "datetime",
    "ansible._internal._datatag._tags",
    "ansible.module_utils._internal._datatag",
    "ansible.module_utils._internal._datatag._tags",
    "ansible.module_utils._internal._messages",
    "ansible.module_utils.common.sentinel",
    "ansible.parsing.yaml.objects",
    "ansible.playbook.handler",
    "ansible.playbook.handler_task_include",
    "ansible.playbook.loop_control",
    "ansible.playbook.role_include",
    "ansible.playbook.task",
    "ansible.playbook.task_include",
    "ansible.utils.sentinel",
    "ansible.utils.unsafe_proxy",
}
CLASSES = {
    "ansible._internal._task.UnifiedTaskResult",
    "ansible.parsing.vault.EncryptedString",
    *(f"builtins.{name}" for name in "bytearray complex dict frozenset list range set".split()),
}
FACTORY = "_instance_factory"  # the method that makes a tagged value


def is_data(form: type) -> bool:
    return form.__module__ in MODULES or f"{form.__module__}.{form.__qualname__}" in CLASSES


def the_vault() -> None:
    """Stands for the vault, so that its passwords stay behind."""


def factory_of(form: Any, name: str) -> Any:
    if name != FACTORY or not isinstance(form, type):
        raise pickle.UnpicklingError(f"a runner has asked for the attribute '{name}'")
    return getattr(form, name)


def same(value: Any) -> Any:
    return value


class Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """An object of another class goes as the nearest plain value."""
        if is_data(type(value)) or value is same or value is the_vault or value is getattr:
            return NotImplemented
        if isinstance(value, type) and is_data(value):
            return NotImplemented
        if inspect.ismethod(value) and value.__name__ == FACTORY:
            return NotImplemented
        if isinstance(value, api.vault.VaultLib.value):
            return the_vault, ()
        for form, nearest in NEAREST:
            if isinstance(value, form):
                return same, (nearest(value),)
        return same, (str(value),)


NEAREST: Any = (
    (str, lambda text: "".join(text)),
    *((form, form) for form in (bytes, int, float)),
    (Mapping, dict),
    ((Sequence, Set), list),
)


class Unpickler(pickle.Unpickler):
    loader: Any = None

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("builtins", "getattr"):
            return factory_of
        if (module, name) == (__name__, same.__name__):
            return same
        if (module, name) == (__name__, the_vault.__name__):
            return lambda: api.DataLoader.vault(self.loader)
        if module in MODULES or f"{module}.{name}" in CLASSES:
            found = super().find_class(module, name)
            if isinstance(found, type) and is_data(found):
                return found
        raise pickle.UnpicklingError(f"a runner has sent '{module}.{name}', which is not data")


def dumps(value: Any) -> bytes:
    buffer = io.BytesIO()
    Pickler(buffer, 4).dump(value)
    return buffer.getvalue()


def loads(data: bytes, loader: Any = None) -> Any:
    unpickler = Unpickler(io.BytesIO(data))
    unpickler.loader = loader
    return unpickler.load()
