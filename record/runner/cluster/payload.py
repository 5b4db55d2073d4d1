"""What travels to a cluster's workers, and whether a run there saw what it would have seen here.

Sources travel with every job. A file that a check declares as it runs cannot be known beforehand,
so a run that met a stand-in for one is made again with the file itself, on the same seed.
"""

import json
import os
import subprocess
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from record.runner.result import Finished
from record.runner.scratch_copy import Content, Folder, Item, Layout, Link, StandIn
from record.state.workspace import Workspace
from record.support import git, local_state
from record.support.interpreter import command
from record.support.text import some
from record.worker import fingerprint as fp
from record.worker.job import Job
from record.worker.libraries import is_library

MOST_BYTES = 1 << 30
"""A file passes through the scheduler's memory whole."""
_MOST_STAND_INS = 2000
"""A worker looks each one over after each run. Beyond these, they go when a check needs them."""
_NOT_THE_PROJECT = {"__pycache__", "node_modules", "site-packages"}


@dataclass
class Load:
    """What one job takes with it, beyond the sources. Paths are real ones."""

    job: Job
    files: set[str] = field(default_factory=set)
    outline: dict[str, Item] = field(default_factory=dict)


class Payload:
    def __init__(self, root: str, tree: str, python: str, suffixes: Collection[str]) -> None:
        self._root, self._tree, self._suffixes = root, tree, (".py", *suffixes)
        self._memory = Path(root, ".record", "cluster.json")
        self._needed: dict[str, list[str]] = local_state.read(self._memory)
        self._workspace = Workspace(Path(root), python)
        self.search = _import_folders(python, root, tree)
        self._names = list(islice(_walk([root], widely=True), _MOST_STAND_INS))
        self.common = self._sources()

    def load(self, job: Job) -> Load:
        load = Load(job)
        for name in (job.path, *job.data, *self._needed.get(job.ref, ())):
            self._add(load, self._path(name))
        return load

    def settle(self, load: Load, finished: Finished, read: Sequence[str]) -> Finished | None:
        """The run to record; or None, if more has been loaded and it must be made again.

        `read` are the stand-ins that it read.
        """
        result, before = finished.result, (len(load.files), len(load.outline))
        lacking = {path: ("data", self._name(path)) for path in read}
        inputs: list[tuple[str, str, str, str | None]] = []
        used = []
        for kind, given, seen, kept in result.inputs:
            if kind == fp.VARIABLE:
                here = self._workspace.now([(kind, given)], "", load.job.env)[0][2]
                if here != seen:
                    lacking[given] = kind, given
                inputs.append((kind, given, here, None))
                continue
            path = self._path(given)
            real, declared = os.path.realpath(path), given in result.declared
            name = self._name(path) if os.path.isabs(given) else given
            loaded = real in load.files or self._is_common(real)
            # A file that travelled and has been edited since makes the run stale, as it would here.
            travelled = loaded and kind in ("source", "data") and not os.path.isabs(given)
            here = seen if travelled else self._workspace.fingerprint(kind, name)
            if here != seen and kind != "link":  # A link there leads into the scratch copy.
                lacking[real], kept = (kind, name), None
                self._supply(load, kind, path, declared)
            if real in load.files and (declared or kind == "source"):
                used.append(name)
            inputs.append((kind, name, here, kept))
        if before != (len(load.files), len(load.outline)):
            return None
        self._needed[load.job.ref] = used
        changes: dict[str, Any] = {"inputs": sorted(inputs, key=lambda item: item[:2])}
        reason = self._complaint(list(lacking.values())) if lacking else self._doubt(finished)
        if reason:
            # Numbers that came from other inputs say nothing, for or against.
            changes |= {"outcome": "error", "reason": reason}
            changes |= {"expectations": [], "controls": [], "measures": []}
        return finished._replace(result=result._replace(**changes))

    def remember(self) -> None:
        """Spare the next review the repeated runs."""
        with suppress(OSError):
            needed = {ref: names for ref, names in self._needed.items() if names}
            local_state.write(self._memory, needed)

    def _sources(self) -> Layout:
        """The project's sources, and a stand-in for each of its other files."""
        sources = {
            os.path.relpath(path, self._tree): path
            for path in _walk([self._root, *self.search])
            if path.lower().endswith(self._suffixes)
        }
        layout = _outline([self._root, *self._names, *sources.values()])
        # One that git ignores, such as a module of passwords, goes only if a check imports it.
        for name in sources.keys() - git.private_paths(Path(self._tree), sources):
            layout[os.path.realpath(sources[name])] = read_file(sources[name]) or StandIn()
        return layout

    def _supply(self, load: Load, kind: str, path: str, declared: bool) -> None:
        if kind == "source" or declared:
            self._add(load, path)
        elif kind in ("folder", "siblings"):
            folder = os.path.dirname(path) if kind == "siblings" else path
            self._sketch(load, [folder, *_listed(folder)])
        elif kind != "data":
            self._sketch(load, [path])

    def _add(self, load: Load, path: str, above: Collection[str] = ()) -> None:
        """Load a file, or a folder with all that is in it."""
        real = os.path.realpath(path)
        self._sketch(load, [path])
        if _can_travel(real) and not self._is_common(real):
            load.files.add(real)
        for inner in () if real in above else _listed(real):
            self._add(load, inner, {*above, real})

    def _is_common(self, path: str) -> bool:
        """Whether the file travels with every job."""
        return isinstance(self.common.get(path), Content)

    def _sketch(self, load: Load, paths: Iterable[str]) -> None:
        load.outline |= {
            path: to for path, to in _outline(paths).items() if path not in self.common
        }

    def _path(self, name: str) -> str:
        return "/" + os.path.normpath(os.path.join(self._root, name)).lstrip("/")

    def _name(self, path: str) -> str:
        inside = (path + "/").startswith(self._tree + "/")
        return os.path.relpath(path, self._root) if inside else path

    def _doubt(self, finished: Finished) -> str:
        """Another language's search for a file that has no stand-in leaves no trace."""
        unwatched = finished.job.interpreter and len(self._names) == _MOST_STAND_INS
        if not unwatched or finished.result.outcome != "failed":
            return ""
        return (
            "it did not pass on the worker, perhaps for want of a file that did not travel: the"
            " project has too many files to tell; review it without --cluster"
        )

    def _complaint(self, lacking: Sequence[tuple[str, str]]) -> str:
        if variables := [name for kind, name in lacking if kind == fp.VARIABLE]:
            return (
                f"the variable {some(variables)} is not the same on the worker; set it there too,"
                " or fix it with `attach --env`"
            )
        files = [name for kind, name in lacking if kind in ("source", "data")]
        files = [name for name in files if os.path.exists(self._path(name))]
        if not files:
            return (
                f"on the worker {some([name for _, name in lacking])} was not as it is here;"
                " what a check writes stays on its worker, so review this one without --cluster"
            )
        if stuck := [n for n in files if os.path.isfile(p := self._path(n)) and not _can_travel(p)]:
            return (
                f"{some(stuck)} did not travel to the worker, being unreadable or over"
                f" {MOST_BYTES >> 30} GB; review this check without --cluster"
            )
        return (
            f"{some(files)} did not travel to the worker; declare what the check reads with c.data"
            " or `attach --data`, and read it by the path that c.data returns or by a relative one"
        )


def read_file(path: str) -> Content | None:
    try:
        return Content(Path(path).read_bytes())
    except OSError:
        return None


def _can_travel(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and os.path.getsize(path) <= MOST_BYTES


def _listed(folder: str) -> list[str]:
    try:
        names = fp.names(fp.listing("folder", folder))
    except OSError:
        return []
    return [os.path.join(folder, name.rstrip("/")) for name in names]


def _outline(paths: Iterable[str]) -> dict[str, Item]:
    """Those of the paths that exist, without their content, and the links on the way to them."""
    outline: dict[str, Item] = {}
    for path in paths:
        real = os.path.realpath(path)
        if os.path.exists(real):
            outline[real] = Folder() if os.path.isdir(real) else StandIn()
        while os.path.realpath(path) != path:
            above, name = os.path.split(path)
            if os.path.islink(path):
                outline[os.path.join(os.path.realpath(above), name)] = Link(os.path.realpath(path))
            path = above
    return outline


def _walk(folders: Iterable[str], *, widely: bool = False) -> Iterator[str]:
    """What is in these folders, shallowest first. `widely` enters hidden and linked ones too."""
    waiting = deque(dict.fromkeys(folders))
    entered = set(waiting)
    while waiting:
        for path in _listed(waiting.popleft()):
            yield path
            if not os.path.isdir(path) or (real := os.path.realpath(path)) in entered:
                continue
            name, marks = os.path.basename(path), (f"{path}/pyvenv.cfg", f"{path}/conda-meta")
            foreign = name in _NOT_THE_PROJECT or any(map(os.path.exists, marks))
            if not foreign and (widely or (name[0] != "." and real == path)):
                entered.add(real)
                waiting.append(path)


def _import_folders(python: str, root: str, tree: str) -> list[str]:
    """Where in the repository a local check could import from, as an editable install allows."""
    arguments, environment = command(python, "import json; print(json.dumps(sys.path))")
    try:
        done = subprocess.run(arguments, env=environment, cwd=root, input=b"", capture_output=True)
        folders = [os.path.realpath(each) for each in json.loads(done.stdout.splitlines()[-1])]
    except (OSError, ValueError, IndexError):
        return []  # The workers bring their own Python.
    inside = [each for each in folders if (each + "/").startswith(tree + "/")]
    return [each for each in inside if os.path.isdir(each) and not is_library(each)]
