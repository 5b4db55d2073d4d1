"""What each file that a run wrote was made from, and whether that still holds.

A run that reads such a file inherits the inputs of its making, however many steps back. Nothing
of that is stored with the run: it is looked up by the file's path and hash.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from record.project import Project
from record.rules.options import RunOptions
from record.rules.run import Making, Manifest
from record.state.describe_changes import input_changes
from record.state.workspace import Item, Workspace
from record.store import graph, made, texts
from record.support.text import some
from record.worker import fingerprint as fp
from record.worker.watch.inputs import AMENDED

FileState = Literal["current", "outdated", "altered", "missing"]


class Outdated(NamedTuple):
    """A version of a file that none of its makings would make again."""

    path: str
    making: Making
    """The latest."""
    changed: list[Item]
    """The inputs at the root of that, as they are now."""
    cause: str

    def __str__(self) -> str:
        return f"{self.path} is out of date: {self.cause}"


@dataclass
class MadeFile:
    path: str
    state: FileState
    detail: str
    """Why it is not current."""
    command: str
    """What would make it again."""
    made_by: str
    time: str
    vouched: str | None
    inputs: list[str] = field(default_factory=list)
    """The files and variables that its making read."""
    made_from: list["MadeFile"] = field(default_factory=list)
    """Those of the inputs that were made too."""


def make_command(ref: str, args: Sequence[str]) -> str:
    return shlex.join(["record", "make", ref, *(["--", *args] if args else [])])


def versions_read(inputs: Manifest) -> Iterator[tuple[str, str]]:
    """The path and hash of each file among these inputs that a run may have made."""
    for kind, path, value in inputs:
        if kind in (fp.DATA, fp.SOURCE):
            yield path, value
        elif kind.startswith((fp.CACHE, fp.BUILT_ON)):
            yield path, kind.partition(" ")[2]
        elif kind.startswith(fp.PYTHON):
            yield path, ""


class Lineage:
    """Use it while the transaction is open."""

    def __init__(self, project: Project, db: Connection) -> None:
        self._settings, self._db, self.workspace = project.settings, db, Workspace.of(project)
        self._makings: dict[str, list[Making]] = {}
        self._verdicts: dict[tuple[str, str], Outdated | None] = {}
        self._documents: dict[str, Manifest] = {}

    @cached_property
    def is_empty(self) -> bool:
        """Whether no run has written any file, as in many projects."""
        return not made.any_file(self._db)

    def load(self, paths: Iterable[str]) -> None:
        """Read the makings of many files at once."""
        if not self.is_empty and (new := set(paths) - self._makings.keys()):
            # The maker and the reader may know one file by different names.
            real = {path: self.workspace.real_name(path) for path in new}
            found = made.makings(self._db, {*real, *real.values()})
            for path, other in real.items():
                both = found[path] + [each for each in found[other] if each not in found[path]]
                is_mixed = len(both) > len(found[path])
                self._makings[path] = sorted(both, key=lambda m: m["time"]) if is_mixed else both

    def all_paths(self) -> list[str]:
        """Every file and folder that a run has written, with their makings loaded."""
        self.load(paths := made.all_paths(self._db))
        return paths

    def file_makings(self, path: str) -> list[Making]:
        """Like `makings`, without those that left a folder at this path."""
        return [making for making in self.makings(path) if making["hash"] != "folder"]

    def makings(self, path: str) -> list[Making]:
        """Of every version of a file, oldest first."""
        self.load([path])
        return self._makings.get(path, [])

    def outdated_among(self, inputs: Manifest) -> list[Outdated]:
        if self.is_empty:
            return []
        versions = list(versions_read(inputs))
        self.load(path for path, _ in versions)
        found = (self.outdated(*version) for version in versions if self._makings[version[0]])
        return list(filter(None, found))

    def outdated(self, path: str, hash: str = "") -> Outdated | None:
        """Why this version of a file, by default the present one, is out of date, if it is."""
        hash = hash or self.workspace.fingerprint(fp.DATA, path)
        if (path, hash) not in self._verdicts:
            self._verdicts[path, hash] = None  # A cache is among the inputs of its own making.
            verdicts = []
            for making in self._candidates(path, hash):
                verdicts.append(self._judge(path, making))
                if verdicts[-1] is None:
                    return None
            self._verdicts[path, hash] = verdicts[0] if verdicts else None
        return self._verdicts[path, hash]

    def history(self, path: str) -> list[Making]:
        """The makings behind the present version, oldest first. All but the first amended it.

        The first is an amendment too if the file began as somebody's own.
        """
        found: list[Making] = []
        by_hash = {making["hash"]: making for making in self.makings(path)}
        hash = self.workspace.fingerprint(fp.DATA, path)
        while making := by_hash.pop(hash, None):
            found.insert(0, making)
            hash = self._version_before(path, making)
        return found

    def are_alike(self, one: Manifest, other: Manifest, depth: int = 20) -> bool:
        """Whether two lists of inputs differ at most in the luck with which files were made."""
        if [list(item[:2]) for item in one] != [list(item[:2]) for item in other]:
            return False

        def latest(path: str, hash: str) -> Making | None:
            return next((m for m in reversed(self.makings(path)) if m["hash"] == hash), None)

        for (kind, path, then), (_, _, now) in zip(one, other, strict=True):
            if then == now:
                continue
            first, second = latest(path, then), latest(path, now)
            if not (kind == fp.DATA and depth and first and second):
                return False
            if first["environment"] != second["environment"] or first.get("vouched"):
                return False
            if not self.are_alike(self.inputs(first), self.inputs(second), depth - 1):
                return False
        return True

    def inputs(self, making: Making) -> Manifest:
        return self._manifest(making["inputs"])

    def inputs_now(self, making: Making, inputs: Manifest) -> list[Item]:
        options = self.options(making)
        fingerprint = options.fingerprint(self._settings.interpreter_of(making["ref"]))
        return self.workspace.now(inputs, fingerprint, options.env)

    def options(self, making: Making) -> RunOptions:
        """Those with which its step or check would run now."""
        attached = [] if making["step"] else self._attached.get(making["ref"])
        return RunOptions.merged(attached) if attached else RunOptions(**making.get("terms", {}))

    def command(self, making: Making) -> str:
        if not making["step"]:
            return "record review --changed"
        return make_command(making["ref"], making.get("terms", {}).get("args", ()))

    def describe(self, path: str, within: frozenset[str] = frozenset()) -> MadeFile | None:
        """How a file was made and whether it is current; None if no run ever wrote it."""
        makings = self.file_makings(path)
        if not makings:
            return None
        present = self.workspace.fingerprint(fp.DATA, path)
        own = [making for making in makings if making["hash"] == present]
        outdated = self.outdated(path)
        current = [making for making in own if not outdated and not self._judge(path, making)]
        making = (current or own or makings)[-1]
        state: FileState = "outdated" if outdated else "current"
        detail = outdated.cause if outdated else ""
        if not own:
            state = "missing" if present == fp.ABSENT else "altered"
            later = "it changed after it was made" + (f", and {detail}" if detail else "")
            detail = "it is not there" if state == "missing" else later
        inputs = [item for item in self.inputs(making) if item[1] != path]
        read = [name for name, value in versions_read(inputs) if value != fp.ABSENT]
        earlier = (self.describe(name, within | {path}) for name in read if name not in within)
        return MadeFile(
            path=path,
            state=state,
            detail=detail,
            command=self.command(making),
            made_by=making["ref"],
            time=making["time"],
            vouched=making.get("vouched"),
            inputs=[*read, *(f"${name}" for kind, name, _ in inputs if kind == fp.VARIABLE)],
            made_from=list(filter(None, earlier)),
        )

    def _judge(self, path: str, making: Making) -> Outdated | None:
        if making.get("unfinished"):
            return Outdated(path, making, [], "no finished run is on record as having made it")
        for name in (making["inputs"], *making.get("inherited", ())):
            # Its caches may have been filled further, or cleared, since.
            inputs = [item for item in self._manifest(name) if not item[0].startswith(fp.CACHE)]
            pairs = [
                (old, new)
                for old, new in zip(inputs, self.inputs_now(making, inputs), strict=True)
                if old[2] != new[2] and not self._is_own_doing(path, making, old, new)
            ]
            if pairs:
                then, now = [old for old, _ in pairs], [new for _, new in pairs]
                return Outdated(path, making, now, some(input_changes(then, now)))
        if making.get("vouched"):
            return None
        before = self._version_before(path, making)
        appended_to = [(fp.DATA, path, before)] if before else []
        for earlier in self.outdated_among([*self.inputs(making), *appended_to]):
            return Outdated(path, making, earlier.changed, earlier.cause)
        environment = texts.documents(self._db, [making["environment"]]).get(making["environment"])
        software = self.workspace.software
        if environment and software.is_own(environment) and (why := software.changes(environment)):
            return Outdated(path, making, [], some(why))
        return None

    def _candidates(self, path: str, hash: str) -> list[Making]:
        """The makings that could answer for this version, latest first.

        A step's file with unknown contents may come from running its script by hand.
        """
        makings = self.makings(path)[::-1]
        if own := [making for making in makings if making["hash"] == hash]:
            return own
        if not makings or hash == fp.ABSENT or hash != self.workspace.fingerprint(fp.DATA, path):
            return []
        last = makings[0]
        is_output = last["step"] and last["how"] != AMENDED and last["hash"] != "folder"
        return [last] if is_output else []

    def _is_own_doing(self, path: str, making: Making, old: Sequence[str], new: Item) -> bool:
        """Whether an input differs only because that very run amended it or used it up."""
        kind, name, value = old
        if kind != fp.DATA or (value, new[2]) == (fp.CHANGED, fp.ABSENT):
            return kind == fp.DATA
        amendments = [making] if making in self.makings(name) else self.history(name)
        return any(m["how"] == AMENDED and m["inputs"] == making["inputs"] for m in amendments)

    def _version_before(self, path: str, making: Making) -> str:
        """The hash of what a step's amendment began with; otherwise empty."""
        for kind, name, value in self.inputs(making) if making["how"] == AMENDED else ():
            if name == path or self.workspace.real_name(name) == path:
                if kind == fp.DATA:
                    return value
                if kind.startswith(fp.APPENDED_TO):
                    return kind.removeprefix(fp.APPENDED_TO)
        return ""

    def _manifest(self, name: str) -> Manifest:
        if name not in self._documents:
            lost = [[fp.DATA, "the list of its inputs", ""]]
            self._documents[name] = texts.documents(self._db, [name]).get(name, lost)
        return self._documents[name]

    @cached_property
    def _attached(self) -> dict[str, list[dict[str, object]]]:
        found: dict[str, list[dict[str, object]]] = {}
        for attachment in graph.attached(self._db):
            found.setdefault(attachment.ref, []).append(attachment.options)
        return found
