"""Tell libraries from project files, and find their versions without importing them."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from functools import lru_cache

_STDLIB = os.path.dirname(os.__file__) + os.sep
_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep


def is_installed(path: str) -> bool:
    return "/site-packages/" in path + "/" or "/dist-packages/" in path + "/"


def is_library(path: str) -> bool:
    return is_installed(path) or (path + os.sep).startswith((_STDLIB, _OURS))


@lru_cache(maxsize=1)
def _distributions(folders: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """Each distribution's version and metadata folder, read from the folders' names alone."""
    found: dict[str, tuple[str, str]] = {}
    for folder in reversed(folders):
        if is_installed(folder) and os.path.isdir(folder):
            for item in sorted(os.listdir(folder)):
                stem, suffix = os.path.splitext(item)
                if suffix in (".dist-info", ".egg-info"):
                    name, _, version = stem.partition("-")
                    name = name.lower().replace("_", "-").replace(".", "-")
                    found[name] = (version.partition("-py")[0], os.path.join(folder, item))
    return found


def installed() -> dict[str, str]:
    """The version of Python and of everything installed, as they are now."""
    _distributions.cache_clear()
    versions = {name: version for name, (version, _) in _distributions(tuple(sys.path)).items()}
    return {**versions, "python": sys.version.split()[0]}


@lru_cache(maxsize=None)  # noqa: UP033
def _top_names(metadata: str) -> frozenset[str]:
    for index in ("RECORD", "top_level.txt"):
        path = os.path.join(metadata, index)
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as lines:
                return frozenset(line.split("/")[0].split(".")[0].strip() for line in lines)
    return frozenset()


@lru_cache(maxsize=None)  # noqa: UP033
def _providers(module: str) -> dict[str, str]:
    known = _distributions(tuple(sys.path))
    namesake = module.lower().replace("_", "-")
    if namesake in known and module in _top_names(known[namesake][1]):
        return {namesake: known[namesake][0]}
    return {name: version for name, (version, at) in known.items() if module in _top_names(at)}


def versions_of(modules: Iterable[str]) -> dict[str, str]:
    """The versions of Python and of the distributions that provide these top-level modules."""
    versions = {"python": sys.version.split()[0]}
    for module in modules:
        versions.update(_providers(module))
    return versions


def loaded(names: Iterable[str]) -> tuple[set[str], list[str]]:
    """Sort imported modules into installed top-level names, and files that are no library's."""
    libraries, files = set(), []
    for name in names:
        try:
            # Not getattr, which would wake a lazy module.
            path = object.__getattribute__(sys.modules[name], "__dict__").get("__file__")
        except (AttributeError, KeyError):
            continue
        if not isinstance(path, str) or path.startswith(_OURS):
            continue
        if is_installed(path):
            libraries.add(path.rpartition("-packages/")[2].split("/")[0].split(".")[0])
        elif not is_library(path):
            files.append(path)
    return libraries, files
