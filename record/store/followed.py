"""The followed places, and a quick way to tell whether any file in them has changed."""

import hashlib
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from record.rules.subjects import FOLLOWED
from record.store import history
from record.store.database import local_value, set_local
from record.worker.fingerprint import is_settled

SUFFIXES = (".md", ".markdown", ".txt")
UNWANTED_FOLDERS = ("__pycache__", "node_modules", "site-packages")

_ASKED_HERE, _TROUBLES = "followed here", "followed troubles"
_STEER_READING = (".gitignore", ".record-export.json")


class Unreadable(NamedTuple):
    path: str
    line: int
    cause: str
    entry: str | None


def places(db: Connection) -> dict[str, str | None]:
    """Each followed file or folder, with the kind that bare numbers mean in it."""
    return {name: about["kind"] for name, about in sorted(history.values(db, FOLLOWED).items())}


def lies_in(path: str, place: str) -> bool:
    if place == ".":
        return not path.startswith(("/", "../"))
    return path == place or path.startswith(f"{place}/")


def is_asked_here(db: Connection, place: str) -> bool:
    """Whether this clone's own user asked to follow the place, and not merely its journal."""
    return place in (local_value(db, _ASKED_HERE) or ())


def note_asked_here(db: Connection, names: Iterable[str]) -> None:
    set_local(db, _ASKED_HERE, sorted({*(local_value(db, _ASKED_HERE) or ()), *names}))


def note_troubles(db: Connection, files: Sequence[Unreadable], said: Sequence[str]) -> None:
    """Remember what was amiss when the followed files were last read."""
    now = {"unreadable": [list(each) for each in files], "warnings": list(said)}
    if now != _troubles(db):
        set_local(db, _TROUBLES, now)


def unreadable(db: Connection) -> list[Unreadable]:
    return [Unreadable(*each) for each in _troubles(db)["unreadable"]]


def warnings(db: Connection) -> list[str]:
    return list(_troubles(db)["warnings"])


def _troubles(db: Connection) -> dict[str, list[Any]]:
    return local_value(db, _TROUBLES) or {"unreadable": [], "warnings": []}


def fingerprint(root: Path, db: Connection) -> str | None:
    """Changes whenever a followed file or the settings do; "" if nothing is followed.

    None if a file was written so lately that another write could go unnoticed.
    """
    followed = places(db)
    if not followed:
        return ""
    began, names, stats = time.time_ns(), [repr(followed)], list[os.stat_result]()
    for name in ("record.toml", ".gitignore", *followed):
        path = os.path.join(root, name)
        with suppress(OSError, ValueError):
            if os.path.isdir(path):
                _look_in(path, names, stats)
            else:
                stats.append(os.stat(path))
            names.append(name)
    numbers = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for s in stats]
    latest = max((each[2] for each in numbers), default=1)
    if not is_settled(f"0 0 {latest} 0", began):
        return None
    listed = hashlib.sha256("\0".join(names).encode(errors="replace")).hexdigest()[:32]
    return f"{listed} {hash(tuple(numbers)):x}"


def _look_in(path: str, names: list[str], stats: list[os.stat_result]) -> None:
    below = []
    # Through a descriptor, the system need not walk the whole path again for each file.
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with os.scandir(folder) as items:
            for item in items:
                name = item.name
                if item.is_dir(follow_symlinks=False):
                    below.append(name)
                elif name.lower().endswith(SUFFIXES) or name in _STEER_READING:
                    names.append(name)
                    try:
                        stats.append(item.stat())
                    except OSError:
                        names.append("is a broken link")
    finally:
        os.close(folder)
    for name in below:
        if not name.startswith(".") and name not in UNWANTED_FOLDERS:
            with suppress(OSError):
                _look_in(f"{path}/{name}", names, stats)
                names.append(name)
