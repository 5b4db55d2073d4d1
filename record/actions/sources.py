"""Find the files to import, and read those that have changed."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection

from record import git
from record.actions import finding
from record.actions.project import Place, Project
from record.checkside.fingerprint import digest
from record.errors import BadText, NotFound, RecordError
from record.files import Digests
from record.formats.limits import MOST_FILE
from record.store import history, lookup

if TYPE_CHECKING:
    from record.formats.document import Document

MANIFEST = ".record-export.json"
_SUFFIXES = (".md", ".markdown", ".txt")

Progress = Callable[[int, int], None]


class Source(NamedTuple):
    name: str
    """The path as the record stores it."""
    path: str
    named: bool
    """The user named this file, so it is not skipped in silence."""
    kind: str | None


class Read(NamedTuple):
    source: Source
    digest: str
    document: "Document"
    exported: dict[str, Any] | None
    """What an export from this record knew of the file: its entry, and what it stated."""


@dataclass
class Skipped:
    path: str
    why: str


@dataclass
class Reading:
    changed: list[Read] = field(default_factory=list)
    unchanged: dict[str, str] = field(default_factory=dict)
    """The entry of each file that is as it was."""
    skipped: list[Skipped] = field(default_factory=list)
    problems: list[tuple[str, int, str]] = field(default_factory=list)


def stored_name(project: Project, given: Place) -> str:
    """Relative to the project if it lies in the same work tree, so that every clone agrees."""
    path = os.path.abspath(given)
    path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    tree = git.work_tree(project.root) or project.root
    return os.path.relpath(path, project.root) if f"{path}/".startswith(f"{tree}/") else path


def gather(
    project: Project, places: Iterable[tuple[Place, str | None]]
) -> tuple[list[Source], list[Skipped]]:
    """The files at these places, each with the kind that its bare numbers mean."""
    found: dict[str, Source] = {}
    skipped = []
    for place, kind in places:
        name = stored_name(project, place)
        path = os.path.normpath(project.root / name)
        if os.path.isfile(path):
            found[name] = Source(name, path, True, kind)
        elif not os.path.isdir(path):
            raise NotFound(f"There is no file or folder {place}.")
        for folder, file in walk(path):
            inner = f"{name}{folder[len(path) :]}/{file}".removeprefix("./")
            if file.startswith("_") or not file.lower().endswith(_SUFFIXES):
                why = "its name starts with _" if file.startswith("_") else "it is not Markdown"
                skipped.append(Skipped(inner, why))
            elif inner not in found:
                found[inner] = Source(inner, f"{folder}/{file}", False, kind)
    return list(found.values()), skipped


def walk(top: str) -> Iterator[tuple[str, str]]:
    """(folder, name) of each file below `top`, in order, leaving out hidden and installed ones."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, NotADirectoryError):
            raise error

    for folder, folders, files in os.walk(top, onerror=refuse):
        unwanted = ("__pycache__", "node_modules", "site-packages")
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in unwanted)
        yield from ((folder, file) for file in sorted(files) if not file.startswith("."))


def read(
    project: Project,
    db: Connection,
    sources: Collection[Source],
    digests: Digests,
    code: str | None = None,
    progress: Progress | None = None,
) -> Reading:
    known = {path: (entry, seen) for entry, path, seen in lookup.imported_files(db)}
    kinds = cache(lambda: {*project.vocabulary.kinds, *lookup.all_kinds(db)})
    manifest = cache(lambda folder: _manifest(db, folder))
    reading = Reading()
    for done, source in enumerate(sources):
        if progress and not done % 100:
            progress(done, len(sources))
        entry, seen = known.get(source.name, ("", ""))
        remembered, signature = digests.known(source.path)
        if remembered and remembered in seen and not code:
            reading.unchanged[source.name] = entry
            continue
        try:
            content = _content(source)
            # Git may check a file out with other line endings.
            now = digest(content.replace(b"\r\n", b"\n") if b"\r" in content else content)
            digests.learn(source.path, signature, now)
            folder, file = os.path.split(source.path)
            exported = manifest(folder).get(file)
            if not code and (now in seen or (exported and exported["digest"] == now)):
                reading.unchanged[source.name] = (
                    exported["entry"] if exported and not entry else entry
                )
            elif parsed := _document(project, db, source, content, code, entry, kinds()):
                reading.changed.append(Read(source, now, parsed, exported))
            elif source.named:
                raise BadText("it has no code in its name or first heading; give --code or --kind")
            else:
                reading.skipped.append(Skipped(source.name, "it has no code"))
        except BadText as error:
            reading.problems.append((source.name, error.line, str(error)))
    return reading


def _content(source: Source) -> bytes:
    try:
        source.name.encode()
        if not os.path.isfile(source.path):
            raise BadText("it is a broken link, or not a regular file; remove it")
        if os.path.getsize(source.path) > MOST_FILE:
            raise BadText(f"it is over the limit of {MOST_FILE >> 20} MB; split it")
        with open(source.path, "rb") as file:
            return file.read()
    except UnicodeError:
        raise BadText("its name is not UTF-8; rename it") from None
    except OSError as error:
        raise BadText(f"it cannot be read ({error.strerror})") from None


def _document(
    project: Project,
    db: Connection,
    source: Source,
    content: bytes,
    code: str | None,
    entry: str,
    kinds: set[str],
) -> "Document | None":
    from record.formats import document

    named = code or document.code_in_name(source.path, kinds, source.kind)
    found = document.read(content, named, kinds, forced=bool(code))
    if found is None and entry:  # It was given its code by hand when it was first imported.
        found = document.read(content, finding.code_of(db, entry), kinds)
    if found and found.checks:
        try:
            refs = [finding.ref(project, ref, from_root=True) for ref in found.checks]
        except RecordError as error:
            raise BadText(str(error), found.lines["checks"]) from None
        found.checks = dict(zip(refs, found.checks.values(), strict=True))
    return found


def manifest_of(folder: Place) -> dict[str, Any]:
    """The note that `export` left in a folder about each file that it wrote there."""
    try:
        with open(os.path.join(folder, MANIFEST), "rb") as file:
            files = json.load(file)
        return {name: about for name, about in files.items() if about["digest"] and about["head"]}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _manifest(db: Connection, folder: str) -> dict[str, Any]:
    """Only an export from this very record says anything of what the record holds."""
    files = manifest_of(folder)
    ticks = {head: history.tick_of(db, head) for head in {a["head"] for a in files.values()}}
    return {
        n: {**about, "tick": ticks[about["head"]]}
        for n, about in files.items()
        if ticks[about["head"]]
    }
