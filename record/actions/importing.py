"""Bring Markdown files into the record, as often as they change."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from record.actions import sources
from record.actions.project import Place, Project
from record.actions.sources import Progress, Reading, Skipped
from record.errors import BadFiles, RecordError
from record.files import Digests
from record.formats import codes
from record.formats.change import FOLLOWED
from record.formats.words import count, some
from record.rules.registers import family
from record.store import history, lookup
from record.store.draft import Draft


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
    if kind and not codes.parse(f"{kind}-1"):
        raise RecordError(f"{kind!r} cannot be a kind. Use letters only, such as ADR.")
    if code and not codes.parse(code):
        raise RecordError(f"{code!r} is not a code. Write one like NOTE-1149.")
    if code and (len(paths) != 1 or os.path.isdir(paths[0])):
        raise RecordError("--code names one file's entry. Give just that file.")
    kind, code = kind and kind.upper(), code and codes.parse(code)
    following = {
        sources.stored_name(project, path): {"kind": kind} if follow else None for path in paths
    }
    places = [(path, kind) for path in paths if follow is not False]
    return bring_in(
        project, places, code, minor, {} if follow is None else following, dry_run, progress
    )


def bring_in(
    project: Project,
    places: Sequence[tuple[Place, str | None]],
    code: str | None = None,
    minor: bool = False,
    following: dict[str, dict[str, str | None] | None] | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Imported:
    files, skipped = sources.gather(project, places)
    digests = Digests(project.local / "imported.json")
    with project.reading() as db:
        reading = sources.read(project, db, files, digests, code, progress)
        if reading.changed or reading.problems:
            _refuse_bad_files(project, db, reading)
    result = Imported(unchanged=len(reading.unchanged), skipped=skipped + reading.skipped)
    result.dry_run = dry_run
    if progress:
        progress(len(files), len(files))
    if reading.changed or following:
        named = some(
            [sources.stored_name(project, place) for place, _ in places] or list(following or ())
        )
        with project.writing(f"import {named}{' (minor)' * minor}") as draft:
            _merge(project, draft, reading, result, minor)
            for name, value in (following or {}).items():
                draft.set(FOLLOWED, name, value)
            if dry_run:
                draft.discard()
    if not dry_run:
        digests.save()
    return result


def _refuse_bad_files(project: Project, db: Connection, reading: Reading) -> None:
    """Also finds the files that claim one code, whether or not both have changed."""
    claims = defaultdict(list)
    for read in reading.changed:
        former = codes.former(read.document.fields.get("formerly"))
        for code in {read.document.code, *(c for c in former if codes.number_of(c) is None)}:
            claims[code].append(read.source.name)
    holders = lookup.holders(db, claims)
    heads = lookup.heads(db, holders.values())
    code_of = {entry: heads[entry].code for entry in holders.values()}
    changed = {read.source.name for read in reading.changed}
    exports = {read.source.name for read in reading.changed if read.exported}
    for entry, path, _ in lookup.imported_files(db, code_of):
        rivals = claims.get(code_of[entry], [])
        if path in changed or not rivals or not os.path.exists(project.root / path):
            continue
        # Outside this import, a file of the same name is taken for a copy, and not for a rival.
        copy = os.path.basename(path) == os.path.basename(rivals[0]) or rivals[0] in exports
        if path in reading.unchanged or not copy:
            rivals.append(path)
    problems = reading.problems + [
        (names[0], 1, f"{code} is also the code of {some(names[1:])}; renumber or remove one")
        for code, names in claims.items()
        if len(names) > 1
    ]
    if problems:
        raise BadFiles(sorted(problems))


def _merge(project: Project, draft: Draft, reading: Reading, result: Imported, minor: bool) -> None:
    from record.actions.merging import Merger

    ids, known = _identify(project, draft, reading)
    listed = {ids[read.document.code]: read.document.code for read in reading.changed}
    paths = {read.source.name: ids[read.document.code] for read in reading.changed}
    for entry, path, _ in lookup.imported_files(draft.db, paths=paths):
        if paths[path] != entry:
            draft.set(entry, f"origin {path}", None)
    kinds = {*project.vocabulary.kinds, *lookup.all_kinds(draft.db), *map(codes.kind_of, ids)}
    merger = Merger(project, draft, ids, kinds)
    changed = merger.merge(reading.changed, minor=minor)
    result.added = [code for entry, code in listed.items() if entry not in known]
    result.updated = [code for entry, code in listed.items() if entry in known and entry in changed]
    result.unchanged += len(known - changed)
    result.conflicts = [
        {"code": draft.value(entry, "code") or entry, "field": key}
        for entry, key in merger.conflicts
    ]
    result.warnings = [
        f"{path}: {name} holds text that is no code here. It is kept as a field, and links nothing."
        for path, name in merger.unlinked
    ]


def _identify(project: Project, draft: Draft, reading: Reading) -> tuple[dict[str, str], set[str]]:
    """The id for each code in the files, and which of those the record already has.

    A new entry's id is its first code, so that clones that import one file make one entry.
    """
    former = {
        r.document.code: codes.former(r.document.fields.get("formerly")) for r in reading.changed
    }
    holders = lookup.holders(draft.db, {*former, *(c for each in former.values() for c in each)})
    heads = lookup.heads(draft.db, holders.values())
    ids: dict[str, str] = {}
    used = set()

    def is_vacated(old: str) -> bool:
        """An old number may since have gone to another entry, whose file is still there."""
        if old in former or codes.number_of(old) is None or old not in holders:
            return old not in former
        files = family(draft.sheet(holders[old]), "origin")
        return bool(files) and not any(os.path.exists(project.root / path) for path in files)

    for code, earlier in former.items():
        if code in holders and (heads[holders[code]].code == code or codes.number_of(code) is None):
            ids[code] = holders[code]
        else:
            vacated = [old for old in earlier if is_vacated(old) and old not in ids]
            entry = next((holders[old] for old in vacated if old in holders), None)
            if entry is None or entry in used:
                entry = min(vacated, key=lambda old: codes.number_of(old) is not None, default=code)
                while entry in used or entry in heads:
                    entry += "+"
            ids.update(dict.fromkeys([code, *vacated], entry))
        used.add(ids[code])
    return ids, used & heads.keys()


def followed(project: Project, db: Connection) -> tuple[list[tuple[Place, str | None]], list[str]]:
    """The followed places that are here, and a warning for each that is not."""
    places: list[tuple[Place, str | None]] = []
    warnings = []
    for name, about in history.values(db, FOLLOWED).items():
        if os.path.exists(project.root / name):
            places.append((project.root / name, about["kind"]))
        else:
            warnings.append(
                f"{name} is followed but gone. `record import --no-follow {name}` drops it."
            )
    return places, warnings


def take_in_followed(project: Project) -> list[str]:
    """Import what has changed in the followed folders, and say what happened."""
    with project.reading() as db:
        places, said = followed(project, db)
    if places:
        result = bring_in(project, places)
        if taken := result.added + result.updated:
            said.append(f"Took in {count(len(taken), 'followed file')}: {some(taken)}.")
        said += [f"{c['code']} has a conflict in its {c['field']}." for c in result.conflicts]
        said += result.warnings
    return said


def waiting(project: Project, db: Connection) -> list[str]:
    """Warnings that followed files have changes which the record has not taken in."""
    places, said = followed(project, db)
    if places:
        files = sources.gather(project, places)[0]
        reading = sources.read(project, db, files, Digests(project.local / "imported.json"))
        names = [read.source.name for read in reading.changed] + [p[0] for p in reading.problems]
        if names:
            said.append(
                f"Changes are waiting in {count(len(names), 'followed file')} ({some(names, 2)}),"
                " so this may be out of date. `record lint` or `record review` takes them in."
            )
    return said
