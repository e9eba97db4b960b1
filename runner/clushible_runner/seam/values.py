"""Templating, and carrying Ansible's values from one runner to another."""

from __future__ import annotations

import base64
import io
import pickle
from typing import Any

from ..redaction import SECRETS
from . import api

HAS_TRUST = api.RELEASE >= (2, 19)  # only text that is marked as trusted is a template


def evaluate(value: Any, loader: Any, variables: Any) -> Any:
    return api.Templar.itself(loader=loader, variables=variables).template(value)


def is_unsafe(text: str) -> bool:
    """Before 2.19."""
    return hasattr(text, "__UNSAFE__")


def trusted(text: str) -> Any:
    return api.template.trust_as_template(text) if HAS_TRUST else text


def ciphertext_of(value: Any) -> str:
    """Empty unless it is a vaulted value."""
    return str(api.Encrypted.ciphertext(value)) if isinstance(value, api.Encrypted.itself) else ""


def load_trusted(loader: Any, path: str) -> Any:
    return loader.load_from_file(path, **({"trusted_as_template": True} if HAS_TRUST else {}))


def pack(value: Any) -> str:
    """A value for another runner, with its marks of trust and without the vault's passwords.

    The secrets in it follow, since that runner may never decrypt them itself.
    """
    vault = api.vault.VaultLib.value

    class Packer(pickle.Pickler):
        def persistent_id(self, item: Any) -> str | None:
            return "vault" if isinstance(item, vault) else None

    buffer = io.BytesIO()
    Packer(buffer, 4).dump(value)
    pickle.dump(SECRETS.found_in(buffer.getvalue()), buffer, 4)
    return base64.b64encode(buffer.getvalue()).decode()


def unpack(text: str, loader: Any) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, _: Any) -> Any:
            return api.DataLoader.vault(loader)

    buffer = io.BytesIO(base64.b64decode(text))
    value = Unpacker(buffer).load()
    SECRETS.learn(pickle.load(buffer))
    return value
