"""The project's files as they are now, summed up in the way that a run's inputs are."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from record import reach
from record.project import Project
from record.rules.run import Manifest
from record.state.software import Software
from record.support import local_state
from record.support.files import write_whole
from record.support.local_state import HashCache
from record.worker import fingerprint as fp
from record.worker import quiet

Item = tuple[str, str, str]
"""An input: (kind, path, fingerprint)."""

_MOST_REMEMBERED = 20_000


def python_kind(path: str, entry_points: Mapping[str, Sequence[str] | None]) -> str:
    """The kind of a Python source, which also says what is called in it from outside."""
    if path not in entry_points:
        return fp.PYTHON
    names = entry_points[path]
    return f"{fp.PYTHON} *" if names is None else " ".join([f"{fp.PYTHON}:", *names])


def _entry_points(sources: Manifest) -> dict[str, list[str] | None]:
    return {
        path: None if kind.endswith("*") else kind.split()[1:]
        for kind, path, *_ in sources
        if kind != fp.PYTHON
    }


class Workspace:
    """Looks at each file once, so that one view sees one state of the project."""

    def __init__(self, root: Path, python: str) -> None:
        self.software = Software(root, python)
        self._root, self._prefix = root, f"{root}/"
        self._seen: dict[tuple[str, str], str] = {}
        self._real_folders: dict[str, str] = {}
        self._outlines: dict[str, reach.Outline] = {}
        self._learned: dict[str, str] = {}

    @classmethod
    def of(cls, project: Project) -> "Workspace":
        return cls(project.root, project.python)

    def fingerprint(self, kind: str, name: str) -> str:
        value = self._seen.get((kind, name))
        if value is None:
            if kind == fp.DATA:
                value = self._hashes.of(self._path(name))
            elif kind.startswith(fp.CACHE):
                value = self.fingerprint(fp.DATA, name)
                value = fp.ABSENT if kind == fp.CACHE + value else value
            elif kind.startswith((fp.BUILT_ON, fp.APPENDED_TO)):
                value = ""
            elif kind == fp.VARIABLE:
                value = fp.variable(name, self.software.variables)
            else:
                value = fp.fingerprint(kind, self._path(name))
            self._seen[kind, name] = value
        return value

    def now(self, inputs: Manifest, options: str, fixed: Mapping[str, str]) -> list[Item]:
        """These inputs, given by kind and path, with the fingerprints that they would get now.

        `options` is the fingerprint of the check's options, and `fixed` the variables they set.
        """
        found: list[Item] = []
        python = []
        for kind, path, *_ in inputs:
            if kind == fp.OPTIONS:
                value = options
            elif kind == fp.VARIABLE and fixed:
                value = fp.variable(path, {**self.software.variables, **fixed})
            elif kind.startswith(fp.PYTHON):
                python.append(len(found))
                value = self.fingerprint(fp.SOURCE, path)
            else:
                value = self.fingerprint(kind, path)
            found.append((kind, path, value))
        readable = [at for at in python if found[at][2] not in (fp.ABSENT, fp.UNREADABLE)]
        for at, item in zip(readable, self.reached([found[at] for at in readable]), strict=True):
            found[at] = item
        return found

    def reached(
        self, sources: Sequence[Item], contents: Mapping[str, bytes] | None = None
    ) -> list[Item]:
        """A run's Python sources, with each one's hash replaced by that of the code in reach.

        They are read from the project, unless `contents` has them by path.
        """
        if not sources:
            return []
        key = fp.digest(f"{reach.OUTLINE_VERSION} {list(sources)!a}".encode())[:24]
        joined = self._learned.get(key) or self._remembered.get(key)
        if not isinstance(joined, str) or len(joined) != 64 * len(sources):
            outlines = {path: self._outline(path, seen, contents) for _, path, seen in sources}
            digests = reach.fingerprints(outlines, _entry_points(sources))
            joined = "".join(digests[path] for _, path, _ in sources)
            # A file may have been saved between its hashing and its parsing.
            if all(outlines[path]["text"] == seen for _, path, seen in sources):
                self._learned[key] = joined
        return [
            (kind, path, joined[64 * place : 64 * place + 64])
            for place, (kind, path, _) in enumerate(sources)
        ]

    def real_name(self, name: str) -> str:
        """A file's name once symbolic links are followed: from the root if it lies inside."""
        folder, file = os.path.split(self._path(name))
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        path = os.path.join(self._real_folders[folder], file)
        return (os.path.realpath(path) if os.path.islink(path) else path).removeprefix(self._prefix)

    def save(self) -> None:
        """Keep the hashes that took time to work out. They are only a cache."""
        if "_hashes" in vars(self):
            self._hashes.save()
        if self._learned:
            kept = dict(list((self._remembered | self._learned).items())[-_MOST_REMEMBERED:])
            self._remembered, self._learned = kept, {}
            with suppress(OSError):
                (self._root / ".record").mkdir(exist_ok=True)
                write_whole(self._root / ".record" / "reach.json", [json.dumps(kept).encode()])

    def _path(self, name: str) -> str:
        return name if name.startswith("/") else self._prefix + name

    def _outline(self, path: str, seen: str, contents: Mapping[str, bytes] | None) -> reach.Outline:
        if seen not in self._outlines:
            source = contents[path] if contents else b""
            with suppress(OSError):
                source = source if contents else quiet.read(self._path(path))
            self._outlines[seen] = reach.outline(source)
        return self._outlines[seen]

    @cached_property
    def _hashes(self) -> HashCache:
        return HashCache(self._root / ".record" / "data.json")

    @cached_property
    def _remembered(self) -> dict[str, str]:
        path = self._root / ".record" / "reach.json"
        return _read_once(path, fp.signature(str(path)))


@lru_cache(maxsize=4)
def _read_once(path: Path, signature: str) -> dict[str, str]:
    """For a program that asks many times. Each key is a hash of sources, so none can go stale."""
    return local_state.read(path)
