"""Write files whole, and never outside the project through a link."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from record.errors import RecordError

Place = str | os.PathLike[str]
"""A path as a caller gives it."""

_OWN_FILES = ("record.db", "record.db-journal", "record.db-wal", "record.db-shm", "journal")


def inside(root: Path, path: Path | str) -> Path:
    """Where a write to `path` would land. Refuses if that is outside the project, or in `.git`.

    Call it before writing to any path that a project's files name, since those may be a
    stranger's. `path` is absolute or relative to `root`.
    """
    top, real = Path(os.path.realpath(root)), Path(os.path.realpath(root / path))
    if real.is_relative_to(top) and ".git" not in map(str.lower, real.relative_to(top).parts):
        return real
    name = os.path.relpath(root / path, root)
    raise RecordError(
        f"{name} leads to {real}, and record writes only among the project's own files."
        " Put a real file or folder in its place.",
        code="outside-project",
        path=name,
    )


def guard_own_files(root: Path) -> None:
    """Refuse a project whose store, journal or `.record` folder leads outside it."""
    for name in (*_OWN_FILES, ".record"):
        if os.path.islink(root / name):
            inside(root, name)
    for link in _links_below(root / ".record", set()):
        inside(root, link)


def _links_below(folder: Path, visited: set[str]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    with suppress(OSError), os.scandir(folder) as items:
        for item in items:
            if item.is_symlink():
                yield Path(item.path)
            # Each command has a new folder for the files that it replaces, and those may be many.
            if item.is_dir() and folder.name != "replaced":
                yield from _links_below(Path(item.path), visited)


def draft_of(path: Path) -> Path:
    """A free name beside a file, under which to write it before it is moved into place."""
    return path.with_name(f".{path.name[:50]}.{os.urandom(6).hex()}.tmp")


def write_whole(path: Path, chunks: Iterable[bytes], *, durable: bool = False) -> None:
    """The file appears complete or not at all; with `durable`, that outlasts a power cut.

    A file that was there passes on its permissions. A link that was there is replaced.
    """
    draft = draft_of(path)
    try:
        with draft.open("xb") as file:
            with suppress(OSError):
                if stat.S_ISREG(mode := path.lstat().st_mode):
                    os.fchmod(file.fileno(), stat.S_IMODE(mode))
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):  # Some network file systems cannot.
            os.fsync(folder)
        os.close(folder)
