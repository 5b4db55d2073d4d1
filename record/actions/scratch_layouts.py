"""Decide what goes into a scratch copy: what a stored run read, or the project as it is."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing

from record.project import Project
from record.runner.result import Finished
from record.runner.scratch import Scratch, ScratchRun
from record.runner.scratch_copy import Copy, Folder, Item, Layout, Link, StandIn, place
from record.state.lineage import Lineage
from record.state.runs import Input
from record.worker.fingerprint import ABSENT, BUILT_ON, CACHE, PYTHON, UNREADABLE, listing, names
from record.worker.job import Job

FILES = ("source", "data")
"""The kinds of input that are the bytes of a file."""

_SMALL_FILE = 1 << 20
_MOST_BYTES, _MOST_ITEMS = 64 << 20, 3000
"""How much of a project is copied before it is known what a check needs."""
_NOT_RESEARCH = ("node_modules", "site-packages")


def full_path(root: str, name: str) -> str:
    return os.path.normpath("/" + os.path.join(root, name).lstrip("/"))


def behind_caches(root: str, inputs: Sequence[Input], lineage: Lineage) -> list[Input]:
    """What a run would also have read had it found no cache, as far as that still exists."""
    known = {(each.kind, each.path) for each in inputs}
    found = list(inputs)
    for each in found:  # It grows, since one cache can be made from another.
        if not each.kind.startswith((CACHE, BUILT_ON)):
            continue
        makings = [m for m in lineage.makings(each.path) if each.kind.endswith(m["hash"])]
        for kind, path, value in lineage.inputs(makings[-1]) if makings else ():
            kind = "source" if kind.startswith(PYTHON) else kind
            is_gone = kind in FILES and not os.path.isfile(full_path(root, path))
            if (kind, path) not in known and not is_gone:
                known.add((kind, path))
                found.append(Input(kind, path, value, None if kind in FILES else value))
    return found[len(inputs) :]


def caches(root: str, inputs: Iterable[Input]) -> set[str]:
    return {full_path(root, each.path) for each in inputs if each.kind.startswith(CACHE)}


def of_inputs(
    root: str, inputs: Sequence[Input], listings: Mapping[str, bytes], file: Callable[[Input], Item]
) -> dict[str, Item]:
    """All that a run found, but no cache that it made. `file` supplies each file that it read.

    `listings` are the stored listings of folders, by hash.
    """
    layout: dict[str, Item] = {}
    found = [each for each in inputs if each.fingerprint not in (ABSENT, UNREADABLE)]
    # Links come first, since other paths may lead through them.
    for each in sorted((e for e in found if e.kind == "link"), key=lambda each: each.path):
        folder, name = os.path.split(full_path(root, each.path))
        folder = place(layout, folder)
        target = full_path(folder, each.fingerprint.removeprefix("to "))
        layout.setdefault(os.path.join(folder, name), Link(target))
    seen: list[tuple[str, bool]] = []
    for each in found:
        path = full_path(root, each.path)
        if each.kind in FILES:
            layout[place(layout, path)] = file(each)
        elif each.kind in ("presence", "destination"):
            seen.append((path, each.fingerprint == "folder"))
        elif each.kind in ("folder", "siblings"):
            folder = os.path.dirname(path) if each.kind == "siblings" else path
            seen.append((folder, True))
            for name in names(listings.get(each.text or "", b"")):
                seen.append((full_path(folder, name), name.endswith("/")))
    left_out = caches(root, inputs)
    for path, is_folder in seen:
        if path not in left_out and path != "/":
            layout.setdefault(place(layout, path), Folder() if is_folder else StandIn())
    return layout


def top_folders(root: str) -> dict[str, Item]:
    """A script whose writes were not watched may expect the project's folders to be there."""
    return {path: Folder() for path in _inside(root) if os.path.isdir(path)}


def import_roots(root: str, inputs: Iterable[Input]) -> tuple[str, ...]:
    """The folders from which the run's packages can be imported, such as editable installs."""
    sources = {full_path(root, each.path) for each in inputs if each.kind == "source"}
    roots = set()
    for source in sources:
        folder = os.path.dirname(source)
        while f"{folder}/__init__.py" in sources and folder != "/":
            folder = os.path.dirname(folder)
        roots.add(folder)
    return tuple(sorted(roots))


def run_in_copy(project: Project, job: Job, inputs: Sequence[Input], instead: Layout) -> Finished:
    """Run a job in a copy of the project as it is, without caches, and with `instead` put in.

    `inputs` are those of an earlier run, as a guess at what it will read.
    """
    known = [each.path for each in inputs if each.kind in FILES and not os.path.isabs(each.path)]
    with closing(Scratch(project.python, job.root)) as scratch:
        left_out = {*caches(job.root, inputs), *instead, str(project.journal.folder)}
        layout = _ProjectLayout(job.root, left_out)
        layout.include(full_path(job.root, name) for name in (job.path, *job.data, *known))
        layout.items |= {place(layout.items, path): item for path, item in instead.items()}
        run = scratch.run(job, layout.items)
        while layout.supply(run):
            run = scratch.run(job, layout.items)
    return run.finished


class _ProjectLayout:
    """The project as it is, for a check whose inputs are not known yet.

    A project can be far too large to copy. So large files start as stand-ins and distant ones are
    left out, and a run that turns out to have wanted them is made again.
    """

    def __init__(self, root: str, leave_out: Collection[str]) -> None:
        self.items: dict[str, Item] = {}
        self._root, self._leave_out = root, leave_out
        self._supplied_in: set[str] = set()
        self._sketch(root)

    def include(self, paths: Iterable[str]) -> None:
        """Copy these files whatever their size, and list these folders."""
        for path in paths:
            if path in self._leave_out:
                continue
            if os.path.isfile(path) and os.access(path, os.R_OK):
                self.items[place(self.items, path)] = Copy(path)
            elif os.path.isdir(path):
                self._sketch(path)

    def supply(self, run: ScratchRun) -> bool:
        """Add what this run sought and did not get. Returns whether there was anything."""
        before = dict(self.items)
        wanted = list(run.stand_ins_read)
        for kind, name, found, _ in run.finished.result.inputs:
            path = full_path(self._root, name)
            held = self.items.get(place(self.items, path))
            if kind in ("folder", "siblings"):
                if not os.path.isabs(name):
                    self._list(os.path.dirname(path) if kind == "siblings" else path)
            elif isinstance(held, StandIn) if held else found == ABSENT:
                wanted += [path] if kind in FILES or not held else []
        for path in filter(os.path.exists, wanted):
            folder = os.path.dirname(path)
            # A check that works through a folder must not cost one run for each of its files.
            alike = _inside(folder) if folder in self._supplied_in and os.path.isfile(path) else []
            suffix = os.path.splitext(path)[1]
            self.include([path, *(each for each in alike if os.path.splitext(each)[1] == suffix)])
            self._supplied_in.add(folder)
        return self.items != before

    def _sketch(self, top: str) -> None:
        """Lay out a folder, shallowest first, as far as the limits go."""
        waiting, entered = deque([top]), {os.path.realpath(top)}
        room, count = _MOST_BYTES, 0
        self.items.setdefault(place(self.items, top), Folder())
        while waiting and count < _MOST_ITEMS:
            inside = _inside(waiting.popleft())
            if len(inside) > _MOST_ITEMS:
                inside = [path for path in inside if path.endswith(".py")]
            for path in inside:
                count += 1
                room -= self._add(path, room)
                real = os.path.realpath(path)
                if os.path.isdir(path) and real not in entered and self._is_research(path):
                    entered.add(real)
                    waiting.append(path)

    def _list(self, folder: str) -> None:
        room = _MOST_BYTES
        for path in _inside(folder):
            room -= self._add(path, room)

    def _add(self, path: str, room: int) -> int:
        """Add one item unless it is there, and return the bytes that it takes."""
        if path in self._leave_out or not os.path.exists(path):
            return 0
        if os.path.islink(path):
            folder, name = os.path.split(path)
            self.items.setdefault(
                f"{place(self.items, folder)}/{name}", Link(os.path.realpath(path))
            )
        at = place(self.items, path)
        if at in self.items:
            return 0
        if os.path.isdir(path):
            self.items[at] = Folder()
            return 0
        size = os.path.getsize(path)
        small = size <= min(room, _SMALL_FILE) and os.path.isfile(path) and os.access(path, os.R_OK)
        self.items[at] = Copy(path) if small else StandIn()
        return size if small else 0

    def _is_research(self, folder: str) -> bool:
        name, marks = os.path.basename(folder), (f"{folder}/pyvenv.cfg", f"{folder}/conda-meta")
        foreign = name.startswith(".") or name in _NOT_RESEARCH or any(map(os.path.exists, marks))
        return not foreign and folder not in self._leave_out


def _inside(folder: str) -> list[str]:
    try:
        return [full_path(folder, name) for name in names(listing("folder", folder))]
    except OSError:
        return []
