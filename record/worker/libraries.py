"""Tell libraries from project files, and find their versions without importing them."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from urllib.parse import unquote, urlsplit

from record.worker import quiet

_STDLIB = os.path.dirname(os.__file__) + os.sep
_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_LISTED_HASH = len("sha256=") + 43


def is_installed(path: str) -> bool:
    return "/site-packages/" in path + "/" or "/dist-packages/" in path + "/"


def is_library(path: str) -> bool:
    return is_installed(path) or (path + os.sep).startswith((_STDLIB, _OURS))


_SITES = tuple(os.path.abspath(folder) for folder in sys.path if is_installed(folder))
_OWN_SITES = tuple({f"{form(at)}/" for at in _SITES for form in (str, os.path.realpath)})


def is_own_library(path: str) -> bool:
    """Whether it is in this very Python's standard library, or in a package installed for it."""
    closed = path + os.sep
    if is_installed(path):
        return closed.startswith(_OWN_SITES)
    return closed.startswith((_STDLIB, _OURS))


def site_folders() -> tuple[str, ...]:
    """The folders in which this process finds installed packages."""
    return _SITES


def top_name(path: str) -> str:
    """The installed top-level module that a file belongs to; "" if there is none."""
    if not is_installed(path) or path.startswith(_OURS) or path.endswith(".pth"):
        return ""
    inside = path.rpartition("-packages/")[2].removeprefix("__pycache__/")
    name = inside.partition("/")[0].partition(".")[0]
    return name if name.isidentifier() else ""


def distributions(folders: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """Each distribution's version and metadata folder, read from the folders' names alone."""
    found: dict[str, tuple[str, str]] = {}
    for folder in reversed(folders):
        if is_installed(folder) and os.path.isdir(folder):
            for item in sorted(os.listdir(folder)):
                stem, suffix = os.path.splitext(item)
                if suffix in (".dist-info", ".egg-info"):
                    name, _, version = stem.partition("-")
                    name = name.lower().replace("_", "-").replace(".", "-")
                    metadata = os.path.join(folder, item)
                    found[name] = (version.partition("-py")[0] + _build(metadata), metadata)
    return found


def _read(metadata: str, name: str) -> str:
    with suppress(OSError), open(f"{metadata}/{name}", encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""


def _build(metadata: str) -> str:
    """Tells apart installs from a folder or from git, where one version covers many builds."""
    if not os.path.exists(metadata + "/direct_url.json") or "conda" in _read(metadata, "INSTALLER"):
        return ""
    files = sorted(
        line
        for line in _read(metadata, "RECORD").splitlines()
        if not line.startswith("..") and ".dist-info/" not in line and ".pyc," not in line
    )
    return f" (build {hashlib.sha256(json.dumps(files).encode()).hexdigest()[:8]})"


def hand_edits(metadata: str) -> str:
    """A mark for a library's version if any of its modules was changed after it was installed."""
    edited = []
    try:
        installed = os.stat(metadata + "/RECORD").st_mtime + 1
    except OSError:
        return ""
    for path, listed, size in _modules(os.path.dirname(metadata), _read(metadata, "RECORD")):
        try:
            status = os.stat(path)
            if status.st_mtime > installed or size != str(status.st_size):
                content = hashlib.sha256(quiet.read(path)).digest()
                now = "sha256=" + urlsafe_b64encode(content).decode().rstrip("=")
                edited += [now] if now != listed else []
        except OSError:
            continue
    return (
        f" (edited {hashlib.sha256(json.dumps(edited).encode()).hexdigest()[:8]})" if edited else ""
    )


@lru_cache(maxsize=32)
def _modules(site: str, listing: str) -> list[tuple[str, str, str]]:
    """The path, hash and size of each module in a library's list of installed files."""
    rows = ([*line.rsplit(",", 2), "", ""][:3] for line in listing.splitlines())
    return [
        (f"{site}/{name}", listed, size)
        for name, listed, size in rows
        if name.endswith(".py") and len(listed) == _LISTED_HASH and "/tests/" not in name
    ]


@lru_cache(maxsize=1)
def _own_distributions() -> dict[str, tuple[str, str]]:
    return distributions(_SITES)


def own_packages() -> dict[str, str]:
    """The version of everything that is installed for this Python."""
    return {name: version for name, (version, _) in _own_distributions().items()}


@lru_cache(maxsize=None)  # noqa: UP033
def provides(module: str) -> bool:
    """Whether a top-level module is installed for this Python."""
    return is_installed_in(module, _SITES)


def is_installed_in(module: str, folders: Iterable[str]) -> bool:
    names = (module, f"{module}.py", *(module + suffix for suffix in EXTENSION_SUFFIXES))
    return any(os.path.exists(f"{folder}/{name}") for folder in folders for name in names)


@lru_cache(maxsize=None)  # noqa: UP033
def _top_names(metadata: str) -> frozenset[str]:
    lines = (_read(metadata, "RECORD") or _read(metadata, "top_level.txt")).splitlines()
    return frozenset(line.split("/")[0].split(".")[0].strip() for line in lines)


@lru_cache(maxsize=1)
def _editables() -> list[tuple[str, str, str]]:
    """The folder, name and version of each editable install."""
    found = []
    for name, (version, metadata) in _own_distributions().items():
        with suppress(ValueError, KeyError):
            origin = json.loads(_read(metadata, "direct_url.json"))
            if origin["dir_info"]["editable"]:
                found.append((unquote(urlsplit(origin["url"]).path) + "/", name, version))
    return found


@lru_cache(maxsize=None)  # noqa: UP033
def _providers(module: str) -> dict[str, str]:
    known = _own_distributions()
    namesake = module.lower().replace("_", "-")
    names = [namesake] if namesake in known and module in _top_names(known[namesake][1]) else []
    names = names or [name for name, (_, at) in known.items() if module in _top_names(at)]
    return {name: known[name][0] + hand_edits(known[name][1]) for name in names}


def versions_of(modules: Iterable[str], sources: Iterable[str]) -> dict[str, str]:
    """The versions of Python, and of whatever provides these top-level modules and these files.

    An editable install's files can stay as they were while another copy is installed in its place.
    """
    versions = {"python": sys.version.split()[0]}
    for module in filter(None, modules):
        versions.update(_providers(module))
    for path in sources:
        versions.update({name: v for at, name, v in _editables() if path.startswith(at)})
    return versions


def files_of(modules: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The file of each of these imported modules that has one."""
    for name in modules:
        try:
            # Not getattr, which would wake a lazy module.
            path = object.__getattribute__(sys.modules[name], "__dict__").get("__file__")
        except (AttributeError, KeyError):
            continue
        if isinstance(path, str) and not path.startswith(_OURS):
            yield name, path


def loaded(modules: Iterable[str]) -> tuple[set[str], list[str]]:
    """Sort imported modules into installed top-level names, and files that are no library's."""
    paths = [path for _, path in files_of(modules)]
    libraries = {top_name(path) for path in paths if is_installed(path)}
    return libraries, [path for path in paths if not is_library(path)]
