"""Make and update LIT entries from BibTeX files.

The record remembers what each file said of each work. A later import replaces only values that
the file itself gave, so it never undoes what a person has set, changed or removed.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from record.actions import drafting
from record.actions.importing import scan
from record.errors import BadFiles, BadText, NotFound, RecordError
from record.markdown.to_facts import short, shorts
from record.project import Project
from record.rules import fact_keys
from record.rules.subjects import BIBLIOGRAPHY
from record.store import history, lookup
from record.store.draft import Draft
from record.support import codes
from record.support.files import Place
from record.support.limits import MOST_FILE, MOST_LINE
from record.support.text import fold, some

if TYPE_CHECKING:
    from record.actions.importing.import_files import Imported
    from record.support.bibtex import Work

_KIND = "LIT"
_BIBKEY, _DOI, _ARXIV = map(fact_keys.field, ("bibkey", "doi", "arxiv"))
_IDENTIFYING = (_DOI, _BIBKEY, _ARXIV)
_RETRACTED = re.compile(r"\[?(?:RETRACTED|WITHDRAWN)\b|\[?Retracted(?: article)?[:\]]")

Past = Mapping[str, str | None]


def is_bibliography(path: Place) -> bool:
    return os.fspath(path).lower().endswith(".bib") and not os.path.isdir(path)


def import_(
    project: Project,
    paths: Sequence[Place],
    *,
    dry_run: bool = False,
    minor: bool = False,
    other_options: bool = False,
) -> "Imported":
    """Import the works in these files, all or nothing."""
    from record.actions.importing.import_files import Imported

    if other_options or not all(map(is_bibliography, paths)):
        raise RecordError(
            "Import .bib files by themselves, without Markdown files, --kind, --code or --follow.",
            code="bad-option",
        )
    works = _read({scan.stored_name(project, path): path for path in paths})
    result = Imported(dry_run=dry_run)
    result.warnings += [f"{name} holds no BibTeX entry." for name in works if not works[name]]
    with project.writing(f"import {some(list(works))}{' (minor)' * minor}") as draft:
        merger = _Merger(project, draft, minor)
        problems = [problem for name in works for problem in merger.take(name, works[name])]
        if problems:
            raise BadFiles(problems)
        result.added = [merger.code(entry) for entry in merger.added]
        result.updated = [merger.code(e) for e in merger.changed if e not in merger.added]
        result.unchanged = len(merger.matched - merger.changed.keys())
        result.warnings += merger.warnings
        if dry_run:
            draft.discard()
    return result


def _read(paths: Mapping[str, Place]) -> dict[str, list["Work"]]:
    from record.support import bibtex

    works, problems = {}, []
    for name, path in paths.items():
        if not os.path.isfile(path):
            raise NotFound(f"There is no file {path}.", path=os.fspath(path))
        try:
            if os.path.getsize(path) > MOST_FILE:
                raise BadText(f"it is over the limit of {MOST_FILE >> 20} MB; split it")
            with open(path, "rb") as file:
                works[name], wrong = bibtex.read(file.read())
        except BadText as error:
            wrong = [error]
        except OSError as error:
            wrong = [BadText(f"it cannot be read ({error.strerror})")]
        problems += [(name, error.line, str(error)) for error in wrong]
    if problems:
        raise BadFiles(sorted(problems))
    return works


def _texts(value: Any) -> list[str]:
    """A field that may hold one text or several."""
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]


class _Merger:
    def __init__(self, project: Project, draft: Draft, minor: bool) -> None:
        self._project, self._draft, self._minor = project, draft, minor
        self.added: dict[str, None] = {}
        self.changed: dict[str, None] = {}
        self.matched: set[str] = set()
        self.warnings: list[str] = []
        self._pasts: dict[str, dict[str, Past]] = {}
        """What each file last said, by entry and then by path."""
        for key, value in history.values(draft.db, BIBLIOGRAPHY).items():
            entry, _, path = key.partition(" ")
            self._pasts.setdefault(entry, {})[path] = value["stated"]
        entries = [id for id, head in lookup.heads(draft.db).items() if head.kind == _KIND]
        draft.load(entries)
        self._holders: dict[tuple[str, str], str] = {}
        """The entry that has each key, DOI and arXiv identifier."""
        for entry in entries:
            self._index(entry, {key: draft.value(entry, key) for key in _IDENTIFYING})
        self._free_codes = _free_codes(draft)

    def code(self, entry: str) -> str:
        return str(self._draft.value(entry, "code"))

    def _identifiers(self, key: str, value: Any) -> list[tuple[str, str]]:
        from record.support.bibtex import arxiv_in, doi_in

        spell = {_DOI: lambda doi: doi_in(doi).lower(), _ARXIV: arxiv_in}.get(key, str.strip)
        return [(key, spelled) for text in _texts(value) if (spelled := spell(text))]

    def _index(self, entry: str, values: Mapping[str, Any]) -> None:
        for key in _IDENTIFYING:
            for identifier in self._identifiers(key, values.get(key)):
                self._holders.setdefault(identifier, entry)

    def take(self, path: str, works: Sequence["Work"]) -> Iterator[tuple[str, int, str]]:
        """Merge one file's works, and give a problem for each that cannot be."""
        by_entry: dict[str, dict[str, Any]] = {}
        for work in works:
            stated = {fact_keys.field(name): value for name, value in work.fields.items()}
            stated[_BIBKEY] = [work.key]
            if work.title:
                stated["title"] = work.title
            try:
                if len(work.title) > MOST_LINE:
                    raise BadText(f"the title is over the limit of {MOST_LINE:,} characters")
                entry = self._match(work, stated) or self._add(work, stated)
            except BadText as error:
                yield path, work.line, str(error)
                continue
            self._index(entry, stated)
            # A file may list one work under two keys. The first decides where they differ.
            first = by_entry.get(entry, {})
            by_entry[entry] = stated | first | {_BIBKEY: [*first.get(_BIBKEY, ()), work.key]}
        for entry, stated in by_entry.items():
            self._update(entry, path, stated)

    def _match(self, work: "Work", stated: Mapping[str, Any]) -> str | None:
        """The entry that has the work's DOI, or else its key, or else its arXiv identifier."""
        by_doi, by_key, by_arxiv = (
            next(map(self._holders.get, self._identifiers(key, stated.get(key))), None)
            for key in _IDENTIFYING
        )
        if by_key and by_key != by_doi:
            if self._is_another_work(by_key, stated):
                raise BadText(
                    f"{work.key} is the key of {self.code(by_key)}, which has another DOI and"
                    " title; change the key, or if it is one work,"
                    f" run `record edit {self.code(by_key)} --field doi={stated[_DOI]}`"
                )
            if by_doi:
                self.warnings.append(
                    f"{self.code(by_doi)} has the DOI of {work.key}, and {self.code(by_key)} has"
                    " its key. If they are one work, mark one Superseded."
                )
        return by_doi or by_key or by_arxiv or self._made_from(work)

    def _is_another_work(self, entry: str, stated: Mapping[str, Any]) -> bool:
        """A key such as smith2020 is easily given twice, and a status must not pass with it."""
        if _DOI not in stated or not self._draft.value(entry, _DOI):
            return False
        for past in self._pasts.get(entry, {}).values():
            if any(past.get(key) == short(stated[key]) for key in (_DOI, "title") if key in stated):
                return False
        titles = (stated.get("title", ""), self._draft.value(entry, "title"))
        return len({re.sub(r"\W", "", fold(title)) for title in titles}) > 1

    def _made_from(self, work: "Work") -> str | None:
        """The entry that this work once made, even if its key and DOI were taken off it."""
        return _id_for(work) if self._draft.value(_id_for(work), "code") else None

    def _add(self, work: "Work", stated: Mapping[str, Any]) -> str:
        draft, vocabulary, entry = self._draft, self._project.vocabulary, _id_for(work)
        retracted = _RETRACTED.match(work.title) and vocabulary.known_status(_KIND, "Retracted")
        draft.set(entry, "code", next(self._free_codes))
        draft.set(entry, "title", work.title or work.key)
        draft.set(entry, "status", retracted or vocabulary.first_status(_KIND))
        draft.set(entry, "born", drafting.current_wording(draft, entry))
        for key, value in stated.items():
            if key != _BIBKEY:
                draft.set(entry, key, value)
        self.added[entry] = None
        return entry

    def _past(self, entry: str, path: str) -> Past:
        """What this file last said of the entry, perhaps under a name that is now gone."""
        pasts = self._pasts.get(entry, {})
        for other in list(pasts):
            if path not in pasts and not (self._project.root / other).exists():
                pasts[path] = pasts.pop(other)
                self._draft.set(BIBLIOGRAPHY, f"{entry} {other}", None)
        return pasts.get(path, {})

    def _update(self, entry: str, path: str, stated: dict[str, Any]) -> None:
        draft, past = self._draft, self._past(entry, path)
        keys = stated.pop(_BIBKEY)
        stated.setdefault("title", keys[0])
        now = shorts(stated) | {f"key {key}": "" for key in keys}
        ever = {key for each in self._pasts.get(entry, {}).values() for key in each}
        wording = drafting.current_wording(draft, entry)
        # A key that the file no longer uses stays, since a manuscript may still cite it.
        held_keys = _texts(draft.value(entry, _BIBKEY))
        if new := [key for key in keys if key not in held_keys and f"key {key}" not in ever]:
            self._set(entry, _BIBKEY, [*held_keys, *new] if held_keys or new[1:] else new[0])
        for key in dict.fromkeys([*stated, *past]):
            held = short(draft.value(entry, key))
            if key.startswith("key ") or now.get(key) in (past.get(key), held):
                continue
            if held == past.get(key) and (key in past or key not in ever):
                self._set(entry, key, stated.get(key))
            elif key in past:
                self.warnings.append(
                    f"{path} has changed the {key.removeprefix(fact_keys.FIELD)} of {keys[0]}, but"
                    f" {self.code(entry)} keeps the one that it was given in the record."
                )
        if self._minor:
            drafting.mark_minor(draft, entry, wording)
        status = draft.value(entry, "status") or ""
        if _RETRACTED.match(stated["title"]) and status != "Retracted":
            self.warnings.append(
                f"The title of {keys[0]} says that it is retracted, but {self.code(entry)} is"
                f" {status}. Run `record edit {self.code(entry)} --status Retracted` if it is."
            )
        draft.set(BIBLIOGRAPHY, f"{entry} {path}", {"stated": now})
        self._pasts.setdefault(entry, {})[path] = now
        self.matched.add(entry)

    def _set(self, entry: str, key: str, value: Any) -> None:
        self._draft.set(entry, key, value)
        self.changed[entry] = None


def _free_codes(draft: Draft) -> Iterator[str]:
    for number in count(codes.number_of(lookup.free_code(draft.db, _KIND)) or 1):
        code = codes.spell(_KIND, number)
        if not lookup.holders(draft.db, [code]) and not lookup.is_cited(draft.db, code):
            yield code


def _id_for(work: "Work") -> str:
    """Clones that import one work make one entry."""
    identity = work.fields.get("doi", "").lower() or work.key
    return hashlib.sha256(f"{BIBLIOGRAPHY} {identity}".encode()).hexdigest()[:16]
