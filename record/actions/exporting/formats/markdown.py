"""Write the record out as Markdown files."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from record.actions.importing import export_manifest
from record.actions.importing.export_manifest import Written
from record.actions.output_files import refuse_committed_link
from record.errors import RecordError
from record.project import Project
from record.rules import fact_keys
from record.rules.facts import LiveFacts, current_value, values_under, without_bookkeeping
from record.state import redact
from record.state.evaluation import Evaluation
from record.state.notes import notes_of
from record.store import graph, history, lookup, texts
from record.store.entry_index import cites
from record.support import codes
from record.support.files import Place
from record.support.text import count, some
from record.worker.fingerprint import fingerprint, source_digest

if TYPE_CHECKING:
    from record.markdown.page import Page

_AT_ONCE = 200


@dataclass
class Exported:
    destination: str
    entries: int
    written: int
    warnings: list[str] = field(default_factory=list)


def export(project: Project, destination: Place) -> Exported:
    """Write a Markdown file for each entry, replacing only files that are as it left them."""
    folder = Path(destination)
    if folder.exists() and not folder.is_dir():
        raise RecordError(
            f"{destination} is a file. Name a folder to export into.",
            code="not-a-folder",
            path=str(destination),
        )
    refuse_committed_link(folder)
    earlier = export_manifest.load(folder)
    folder.mkdir(parents=True, exist_ok=True)
    result = Exported(str(destination), 0, 0)
    # The files wait on disk, and not in memory, until it is known that none is in the way.
    with TemporaryDirectory(prefix=".", suffix=".tmp", dir=folder) as waiting:
        now = _write_changed(project, folder, Path(waiting), result.warnings)
        changed = sorted(os.listdir(waiting))
        _refuse_to_overwrite(folder, changed, earlier)
        for name in changed:
            if name in earlier and (folder / name).exists():
                shutil.copymode(folder / name, Path(waiting, name))
            os.replace(Path(waiting, name), folder / name)
    entries = {written.entry for written in now.values()}
    for name, written in earlier.items():
        renumbered = name not in now and written.entry in entries
        if renumbered and _holds(folder / name, written.digest):
            (folder / name).unlink()
    export_manifest.save(folder, earlier | now)
    result.entries, result.written = len(now), len(changed)
    return result


def _write_changed(
    project: Project, folder: Path, waiting: Path, warnings: list[str]
) -> dict[str, Written]:
    """Put in `waiting` each file that `folder` lacks or has otherwise. Returns the new manifest."""
    from record.markdown import page, to_facts

    vocabulary, too_large, manifest = project.vocabulary, [], {}
    with project.reading() as db, redact.shared(db, project.root):
        heads = history.current_heads(db)
        head = max(heads, key=heads.__getitem__, default="")
        kinds = {*vocabulary.kinds, *lookup.all_kinds(db)}
        for entry, each in _pages(db, _reworded_since(Evaluation(project, db))):
            name = f"{each.code}.md"
            content, stated = page.write(each, vocabulary, kinds)
            if stated is None:
                too_large.append(name)
            digest = source_digest(content)
            manifest[name] = Written(digest, entry, head, to_facts.shorts(stated or {}))
            if not _holds(folder / name, digest):
                (waiting / name).write_bytes(content)
        if conflicted := lookup.in_conflict(db):
            warnings.append(
                f"Of the conflicting edits in {some(conflicted)},"
                " only the standing one was written."
            )
    if too_large:
        warnings.append(f"Import would refuse {some(too_large)} as too large.")
    return manifest


def _refuse_to_overwrite(folder: Path, names: list[str], earlier: Mapping[str, Written]) -> None:
    in_the_way = [
        name
        for name in names
        if os.path.lexists(folder / name)
        and not (name in earlier and _holds(folder / name, earlier[name].digest))
    ]
    if in_the_way:
        raise RecordError(
            f"{count(len(in_the_way), 'file')} in {folder} ({some(in_the_way)}) did not come from"
            " an export, or have been edited since. Import any edits and delete them, or export to"
            " another folder.",
            code="would-overwrite",
            path=str(folder),
            files=in_the_way,
        )


def _holds(path: Path, digest: str) -> bool:
    return fingerprint("source", str(path)) == digest


def _pages(db: Connection, reworded: Mapping[str, set[str]]) -> Iterator[tuple[str, "Page"]]:
    """Each entry's id and page. Only a few entries' texts are in memory at a time."""
    from record.markdown.page import Page
    from record.markdown.sections import DatedNote

    code_of = {id: head.code for id, head in lookup.heads(db).items()}

    def code(id: str) -> str:
        return code_of.get(id, id)

    links: dict[str, set[tuple[str, str, str, str]]] = defaultdict(set)
    for edge in graph.edges(db):
        if edge.seen_source:  # The others are mentions, which the text itself makes.
            holder = edge.source if edge.source in code_of else edge.target
            links[holder].add((code(edge.source), edge.type, code(edge.target), edge.caveat))
    ids = list(code_of)
    for start in range(0, len(ids), _AT_ONCE):
        facts_by_entry = history.live_facts(db, ids[start : start + _AT_ONCE])
        notes = notes_of(db, facts_by_entry)
        body_of = {
            id: current_value(facts.get("body")) or "" for id, facts in facts_by_entry.items()
        }
        bodies = texts.strings(db, list(body_of.values()))
        cited = {id for facts in facts_by_entry.values() for id in cites(facts).values()}
        meant = lookup.resolve_ids(db, cited)
        for entry, facts in facts_by_entry.items():
            awaiting = sorted(map(code, reworded.get(entry, ())))
            page = Page(
                code=code(entry),
                header=_header(facts) | {"reworded_since": awaiting},
                fields=_fields(facts),
                links=sorted(links[entry], key=lambda link: (link[1], codes.order(link[2]), link)),
                body=bodies[body_of[entry]],
                notes=[DatedNote(note.date, note.title, note.body) for note in notes[entry]],
                cites={written: code(meant[id]) for written, id in cites(facts).items()},
            )
            yield entry, page


def _fields(entry_facts: LiveFacts) -> dict[str, Any]:
    """A value that its file gave without quotes, such as `draft: false`, is written so again."""
    from record.markdown.front_matter import with_unquoted

    fields = values_under(entry_facts, fact_keys.FIELD)
    for origin in values_under(entry_facts, fact_keys.ORIGIN).values():
        for name, unquoted in origin.get("unquoted", {}).items():
            if name in fields:
                fields[name] = with_unquoted(fields[name], unquoted)
    return fields


def _header(entry_facts: LiveFacts) -> dict[str, Any]:
    header = {
        key: current_value(entry_facts.get(key))
        for key in ("title", "statement", "status", "no_check")
    }
    header["tags"] = list(values_under(entry_facts, fact_keys.TAG))
    header["checks"] = [
        {"ref": ref, **options} if (options := without_bookkeeping(fact_keys.CHECK, value)) else ref
        for ref, value in values_under(entry_facts, fact_keys.CHECK).items()
    ]
    return header


def _reworded_since(evaluation: Evaluation) -> dict[str, set[str]]:
    """What was fitted to each entry's earlier words. Left unsaid, an import would confirm it."""
    found = defaultdict(set)
    for entry, node in evaluation.nodes.items():
        for fitted, reworded in node.reworded:
            found[reworded].add(fitted if reworded == entry else entry)
    return found
