"""Bring Markdown files into the record, as often as they change."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from record.actions.importing import bibliography, following, identity, scan
from record.actions.importing.reader import Progress, Reader, Scan
from record.actions.importing.scan import Skipped
from record.errors import BadFiles, NotFound, RecordError
from record.project import Project
from record.rules import fact_keys
from record.rules.subjects import FOLLOWED
from record.state.resolve import field_name
from record.store import followed, lookup, provisional
from record.store.draft import Draft
from record.support import codes
from record.support.files import Place
from record.support.text import some


@dataclass
class Imported:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    conflicts: list[dict[str, str]] = field(default_factory=list)
    """The code and the field of each value that was changed both in a file and in the record."""
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False


def import_(
    project: Project,
    *paths: Place,
    kind: str | None = None,
    code: str | None = None,
    minor: bool = False,
    follow: bool | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """Import files and folders, all or nothing. `follow` starts, or stops, following them."""
    if any(map(bibliography.is_bibliography, paths)):
        others = bool(kind or code or follow is not None)
        return bibliography.import_(
            project, paths, dry_run=dry_run, minor=minor, other_options=others
        )
    if kind and not codes.parse(f"{kind}-1"):
        raise RecordError(
            f"{kind!r} cannot be a kind. Use letters only, such as ADR.", code="bad-kind", kind=kind
        )
    if code and not codes.parse(code):
        raise RecordError(
            f"{code!r} is not a code. Write one like NOTE-1149.", code="bad-code", text=code
        )
    if code and (len(paths) != 1 or os.path.isdir(paths[0])):
        raise RecordError("--code names one file's entry. Give just that file.", code="bad-option")
    kind, code = kind and kind.upper(), code and codes.parse(code)
    names = [scan.stored_name(project, path) for path in paths]
    if follow is False:
        _stop_following(project, names, dry_run)
        return Imported(dry_run=dry_run)
    return bring_in(
        project,
        [(path, kind) for path in paths],
        code=code,
        minor=minor,
        follow=bool(follow),
        dry_run=dry_run,
        progress=progress,
    )


def bring_in(
    project: Project,
    places: Sequence[tuple[Place, str | None]],
    *,
    code: str | None = None,
    minor: bool = False,
    follow: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """Import each place, with the kind that its bare numbers mean."""
    files, skipped = scan.gather(project, places)
    named = {scan.stored_name(project, place): kind for place, kind in places}
    reason = f"import {some(list(named))}{' (minor)' * minor}"
    with project.writing(reason, importing=True) as draft:
        reader = Reader(project, draft, code)
        reading = reader.read(files, progress)
        rivals = identity.rival_files(project, draft.db, reading) if reading.changed else ()
        if problems := [*reading.problems, *rivals]:
            raise BadFiles(sorted(problems))
        result = Imported(
            unchanged=len(reading.unchanged),
            skipped=skipped + reading.skipped,
            warnings=list(_warnings(project, reading)),
            dry_run=dry_run,
        )
        if progress:
            progress(len(files), len(files))
        if reading.changed:
            _merge(project, draft, reading, result, minor)
        for name, kind in named.items() if follow else ():
            earlier = draft.value(FOLLOWED, name) or {"kind": None}
            draft.set(FOLLOWED, name, {"kind": kind or earlier["kind"]})
        if dry_run:
            draft.discard()
    if follow and not dry_run:
        with project.transaction(write=True) as db:
            followed.note_asked_here(db, named)
            provisional.set_source(db, None)
    if not dry_run:
        reader.save()
    return result


def _stop_following(project: Project, names: Sequence[str], dry_run: bool) -> None:
    """The entries stay as the files left them. If a whole place has gone, its entries come back."""
    if not dry_run:
        following.take_in_followed(project)
    with project.writing(f"stop following {some(names)}", importing=True) as draft:
        places = list(followed.places(draft.db))
        for name in names:
            if name not in places:
                message = f"{name} is not followed. Followed: {some(places, 8) or 'nothing'}."
                raise NotFound(message, code="not-followed", path=name)
            draft.set(FOLLOWED, name, None)
            for entry, _, path in lookup.gone_entries(draft.db):
                if followed.lies_in(path, name) and not os.path.exists(project.root / name):
                    origin = draft.value(entry, fact_keys.origin(path))
                    draft.set(entry, fact_keys.origin(path), {**origin, "gone": False})
        if dry_run:
            draft.discard()


def _warnings(project: Project, reading: Scan) -> Iterator[str]:
    if names := [read.source.name for read in reading.changed if read.document.two_titles]:
        yield (
            f"The heading differs from the title in the front matter of {some(names)}."
            " The front matter counts, and the heading is kept in the body."
        )
    for read in reading.changed:
        yield from (f"{read.source.name}, {warning}" for warning in read.document.warnings)
    if reading.changed and reading.ignored_places:
        places = sorted(scan.stored_name(project, place) for place in reading.ignored_places)
        yield f"Git ignores {some(places)}, but `sync` and `export` share every entry."


def _merge(project: Project, draft: Draft, reading: Scan, result: Imported, minor: bool) -> None:
    from record.actions.importing.merge import merge_files

    matches = identity.identify(project, draft.db, reading.changed)
    listed = {matches[read.source.name].entry: read.document.code for read in reading.changed}
    known = lookup.heads(draft.db, listed).keys()
    for entry, path, _ in lookup.imported_files(draft.db, paths=matches):
        if matches[path].entry != entry:
            draft.set(entry, fact_keys.origin(path), None)
    merged = merge_files(project, draft, reading.changed, matches, minor=minor)
    result.added = [code for entry, code in listed.items() if entry not in known]
    updated = known & merged.changed
    result.updated = [code for entry, code in listed.items() if entry in updated]
    result.unchanged += len(known - merged.changed)
    result.conflicts = [
        {"code": draft.value(entry, "code") or entry, "field": field_name(draft.db, key)}
        for entry, key in merged.conflicts
    ]
    result.warnings += merged.warnings
