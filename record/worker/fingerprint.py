"""How each kind of input is summed up, both when a check reads it and when a view looks again.

kind          what is compared
source        the bytes, with line endings made uniform; of a notebook, the code cells
python NAME   the code that the run can reach in a Python source (see `record.reach`)
data          the exact bytes
folder        the names in it
siblings      the names that match a pattern such as `folder/*.R`, or `folder/*/` for folders
data-files    the names of all the project's data files, for a run that was not fully watched
presence      whether it is a file, a folder or absent
link          where a symbolic link leads
variable      the value of the environment variable of that name, or of all that match `PREFIX*`
cache HASH    that it is absent, or has this hash, as a run left it
built-on HASH nothing: the run amended a file with this hash, and inherits what that was made from
destination   nothing: it is a folder that the run worked in, which a replay must make
terms         the options that decide how the check is run and judged
"""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

from record.worker import quiet

SOURCE, PYTHON, DATA, FOLDER, SIBLINGS = "source", "python", "data", "folder", "siblings"
DATA_FILES, PRESENCE, LINK, VARIABLE = "data-files", "presence", "link", "variable"
DESTINATION, OPTIONS = "destination", "terms"
CACHE, BUILT_ON, APPENDED_TO = "cache ", "built-on ", "appended-to "
CONTENTS = (SOURCE, DATA, FOLDER, SIBLINGS)
"""The kinds of input whose contents a run read. The others only describe its surroundings."""

ABSENT = "absent"
UNREADABLE = "unreadable"
CHANGED = "changed while the check ran"

# These come and go without anyone having changed the research.
_UNLISTED = {
    *("__pycache__", ".git", ".record", ".venv", ".DS_Store"),
    *(".ipynb_checkpoints", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
}
_NOT_DATA = (
    *(".md", ".markdown", ".rst", ".qmd", ".rmd", ".tex", ".typ", ".bib", ".sty", ".cls", ".docx"),
    *(".odt", ".pdf", ".svg", ".html", ".css", ".js", ".aux", ".bbl", ".blg", ".log", ".toc"),
    *(".py", ".pyc", ".ipynb", ".swp", "~", ".gitignore", ".gitattributes", "record.toml"),
)
_PROSE_NAMES = ("readme", "license", "licence", "changelog", "record.db", ".ds_store")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def source_digest(content: bytes) -> str:
    return digest(content.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


def read_source(path: str) -> bytes:
    """The part of a source file that runs: all of it, or a notebook with only its code cells."""
    content = quiet.read(path)
    if not path.lower().endswith(".ipynb"):
        return content
    try:
        notebook = json.loads(content)
        kernel = notebook.get("metadata", {}).get("kernelspec", {})
        cells: list[dict[str, object]] = [
            {
                "cell_type": "code",
                "source": "".join(cell["source"]).replace("\r\n", "\n"),
                "metadata": {"tags": tags} if tags else {},
                "outputs": [],
                "execution_count": None,
            }
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
            for tags in [cell.get("metadata", {}).get("tags")]
        ]
        language = {"language": kernel["language"]} if "language" in kernel else {}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return content  # The run says what is wrong with it.
    metadata = {"kernelspec": language} if language else {}
    reduced = {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}
    return json.dumps(reduced, indent=1).encode()


def variables_named(name: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The variable of this name if it is set; for "PREFIX*", all that start like that."""
    if not name.endswith("*"):
        return {name: environment[name]} if name in environment else {}
    return {key: environment[key] for key in sorted(environment) if key.startswith(name[:-1])}


def variable(name: str, environment: Mapping[str, str]) -> str:
    values = variables_named(name, environment)
    value = "\0".join(map("=".join, values.items())) if name.endswith("*") else values.get(name)
    return _slow_hash(name, value or "") if values else ABSENT


@lru_cache(maxsize=256)
def _slow_hash(name: str, value: str) -> str:
    """The hash is shared, and the value may be a password, so each guess should cost something."""
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), os.fsencode(name), 10_000).hex()


@lru_cache(maxsize=1)
def account_home() -> str:
    """What ~ stands for in the name of an installed file, whatever HOME is set to."""
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir.rstrip("/") or "/nonexistent"
    except KeyError:
        return "/nonexistent"


def stamp(path: str) -> str:
    """Tells one build of an installed file from another, without reading it."""
    try:
        status = os.stat(account_home() + path[1:] if path[:2] == "~/" else path)
    except OSError:
        return ABSENT
    return f"{status.st_size} {status.st_mtime_ns // 10**9}"


def signature(path: str) -> str:
    """Changes whenever the file does: unlike its modification time, ctime cannot be set."""
    try:
        status = quiet.stat(path)
    except OSError:
        return ABSENT
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def is_settled(signature: str, now: int) -> bool:
    """A file written just now could be written again within one tick of its clock, unnoticed."""
    changed = 0 if signature == ABSENT else int(signature.split()[2])
    grain = 0.05e9 if changed % 10**7 else 2.1e9
    return 0 < changed < now - grain


def listing(kind: str, path: str) -> bytes:
    """The names in a folder, one to a line, with a slash after each folder."""
    if kind == DATA_FILES:
        return os.fsencode("\n".join(sorted(data_files(path))))
    folder, pattern = os.path.split(path.rstrip("/")) if kind == SIBLINGS else (path, "*")
    only_folders = kind == SIBLINGS and path.endswith("/")
    descriptor = quiet.opener(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with os.scandir(descriptor) as items:
            names = [
                item.name + ("/" if item.is_dir() else "")
                for item in items
                if (pattern == "*" or fnmatchcase(item.name, pattern))
                and (item.is_dir() or not only_folders)
                and item.name not in _UNLISTED
                and not item.name.startswith("record.db")
            ]
    finally:
        os.close(descriptor)
    return os.fsencode("\n".join(sorted(names)))


def data_files(root: str) -> Iterator[str]:
    """Each file below `root` that is not prose, Python, installed software or the record's own."""
    entered = set()
    for folder, folders, files in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        installed = folder != root and ("pyvenv.cfg" in files or "conda-meta" in folders)
        if real in entered or installed:
            folders.clear()
            continue
        entered.add(real)
        skipped = ("__pycache__", "node_modules", "renv", "journal" if folder == root else "")
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in skipped)
        for name in files:
            if not (name.lower().endswith(_NOT_DATA) or name.lower().startswith(_PROSE_NAMES)):
                yield os.path.join(folder, name)[len(root) :].lstrip("/")


def names(listed: bytes) -> list[str]:
    return os.fsdecode(listed).split("\n") if listed else []


def fingerprint(kind: str, path: str) -> str:
    """The fingerprint of a file or a folder, as it is now."""
    if kind == DESTINATION:
        return "folder"
    try:
        if kind == LINK:
            return f"to {os.readlink(path)}" if os.path.islink(path) else ABSENT
        if kind == PRESENCE:
            return "folder" if stat.S_ISDIR(quiet.stat(path).st_mode) else "file"
        if kind in (FOLDER, SIBLINGS, DATA_FILES):
            return digest(listing(kind, path))
        if kind == SOURCE:
            return source_digest(read_source(path))
        with open(path, "rb", buffering=0, opener=quiet.opener) as file:
            hasher = hashlib.sha256()
            while chunk := file.read(1 << 16):
                hasher.update(chunk)
            return hasher.hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except OSError:
        return UNREADABLE
