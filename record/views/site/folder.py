"""Write a site's files: only those that changed, and never over a file that someone else wrote.

Each file ends in two comments. The *recipe* says what it was made from, so the next build can tell
whether it would come out the same. The *seal* is a hash of its name and content, which tells an
untouched file of ours from an edited one, a copy and a stranger's. There is no list beside them
that an interrupted build could leave out of step.
"""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from record.errors import RecordError
from record.support.files import Place, write_whole
from record.support.text import count, some
from record.views.site.addresses import FOLDERS

_SEAL = re.compile(rb"\n(?:<!--|/\*) record site ([0-9a-f]{64}) (?:-->|\*/)\n\Z")
_SEAL_BYTES = 100
_RECIPE = re.compile(rb"(?:<!--|/\*) made from (.*) (?:-->|\*/)")
_NOT_IN_A_COMMENT = str.maketrans({mark: f"\\u{ord(mark):04x}" for mark in "<>*"})


class Recipe(NamedTuple):
    hash: str
    """Of all that went into a file."""
    consulted: list[str]
    """The codes and refs that it looked up, whether or not they were found."""
    warnings: list[str]


class SiteFolder:
    def __init__(self, folder: Place) -> None:
        self._given, self.path = folder, Path(folder)
        for path in (self.path, *(self.path / name for name in FOLDERS)):
            if os.path.lexists(path) and not path.is_dir():
                raise RecordError(
                    f"{path} is not a folder. Move it, or name another folder.",
                    code="not-a-folder",
                    path=str(path),
                )
            if path != self.path and path.is_symlink():
                raise RecordError(
                    f"{path} is a link, which leads out of the site. Remove it.",
                    code="linked-folder",
                    path=str(path),
                )
        self._recipes: dict[str, bytes] = {}
        """Of each untouched file of an earlier site; empty if it has none."""
        self.edited: list[str] = []
        """The files of an earlier site that someone has changed or copied."""

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other build, whose older pages might otherwise land on top of ours."""
        self.path.mkdir(parents=True, exist_ok=True)
        handle = os.open(self.path, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network file systems cannot lock a folder.
                fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)

    def inspect(self, wanted: Collection[str]) -> None:
        """Learn what is there, and refuse if someone else's file has a name that is wanted."""
        listed = {item.name: item for item in _items(self.path) if item.name in wanted}
        present = list(listed)
        self._read(listed)
        for inner in FOLDERS:
            listed = {f"{inner}/{item.name}": item for item in _items(self.path / inner)}
            present += listed
            self._read(listed)
        if blocked := [name for name in present if name in wanted and name not in self._recipes]:
            raise RecordError(
                f"{count(len(blocked), 'file')} in {self._given} ({some(blocked)}) did not come"
                " from `record site`, or changed since. Move them, or name another folder.",
                code="foreign-files",
                paths=blocked,
            )

    def recipe(self, name: str) -> Recipe | None:
        kept = self._recipes.get(name)
        return Recipe(*json.loads(kept)) if kept else None

    def remove_all_but(self, wanted: Collection[str]) -> list[str]:
        removed = [name for name in self._recipes if name not in wanted]
        for name in removed:
            (self.path / name).unlink()
        return removed

    def write(self, name: str, text: str, recipe: Recipe | None = None) -> None:
        start, end = ("<!--", "-->") if name.endswith(".html") else ("/*", "*/")
        if recipe:
            listed = json.dumps(recipe, separators=(",", ":")).translate(_NOT_IN_A_COMMENT)
            text += f"\n{start} made from {listed} {end}"
        content, path = text.encode(), self.path / name
        seal = f"\n{start} record site {_hash(name, content)} {end}\n"
        if not path.parent.is_dir():
            path.parent.mkdir()
        write_whole(path, [content, seal.encode()])

    def _read(self, files: Mapping[str, os.DirEntry[str]]) -> None:
        for name, item in files.items():
            if not (
                name.endswith((".html", ".js", ".css")) and item.is_file(follow_symlinks=False)
            ):
                continue
            with open(item, "rb", buffering=0) as file:
                whole = file.read()
            if not (seal := _SEAL.search(whole, max(len(whole) - _SEAL_BYTES, 0))):
                continue
            end = seal.start()
            if seal[1].decode() == _hash(name, memoryview(whole)[:end]):
                recipe = _RECIPE.fullmatch(whole, whole.rfind(b"\n", 0, end) + 1, end)
                self._recipes[name] = recipe[1] if recipe else b""
            else:
                self.edited.append(name)


def _items(folder: Path) -> list[os.DirEntry[str]]:
    return sorted(os.scandir(folder), key=lambda item: item.name) if folder.is_dir() else []


def _hash(name: str, content: bytes | memoryview) -> str:
    hasher = hashlib.sha256(os.fsencode(name) + b"\0")
    hasher.update(content)
    return hasher.hexdigest()
