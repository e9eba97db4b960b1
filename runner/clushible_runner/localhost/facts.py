"""Keeps a fact cache that is not on a shared file system on the home runner's disk."""

from __future__ import annotations

from typing import Any

from ..project.project import Project, file_cache
from ..seam import api, values
from .home import Home


def use_cache(project: Project, method: str, parcel: str) -> str:
    """On the home runner. Empty for a host that it does not have."""
    try:
        return values.pack(getattr(file_cache(), method)(*values.unpack(parcel, project.loader)))
    except KeyError:
        return ""


class Facts:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.known: dict[str, Any] = {}  # None where the cache has nothing

    def install(self) -> None:
        api.FileCache.get.replace(lambda _, key: self.get(key))
        api.FileCache.contains.replace(lambda _, key: self.find(key) is not None)
        api.FileCache.set.replace(lambda _, key, value: self.change("set", key, value))
        api.FileCache.delete.replace(lambda _, key: self.change("delete", key))

    def call(self, method: str, *arguments: Any) -> Any:
        parcel = self.home.call(use_cache, method, values.pack(arguments))
        return values.unpack(parcel, self.home.project.loader) if parcel else None

    def find(self, key: str) -> Any:
        if key not in self.known:
            self.known[key] = self.call("get", key)
        return self.known[key]

    def get(self, key: str) -> Any:
        if self.find(key) is None:
            raise KeyError(key)
        return self.known[key]

    def change(self, method: str, key: str, *value: Any) -> None:
        self.known[key] = value[0] if value else None
        self.call(method, key, *value)
