"""Write the record out as Markdown files."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from record.actions import sources
from record.actions.notes import notes_of
from record.actions.project import Place, Project
from record.checkside.fingerprint import fingerprint, source_digest
from record.errors import RecordError
from record.files import write_whole
from record.formats import codes
from record.formats.words import count, some
from record.rules.registers import family, gist, shown
from record.store import graph, history, lookup, texts

if TYPE_CHECKING:
    from record.formats.page import Page

_AT_ONCE = 1000


@dataclass
class Exported:
    destination: str
    entries: int
    written: int


def export(project: Project, destination: Place) -> Exported:
    """Write a Markdown file for each entry, replacing only files that are as it left them."""
    from record.formats import page, stating

    folder = Path(destination)
    if folder.exists() and not folder.is_dir():
        raise RecordError(f"{destination} is a file. Name a folder to export into.")
    manifest = sources.manifest_of(folder)
    pending: dict[str, bytes] = {}
    blocked, now = [], {}
    with project.reading() as db:
        head = max((heads := history.current_heads(db)), key=heads.__getitem__, default="")
        kinds = {*project.vocabulary.kinds, *lookup.all_kinds(db)}
        for entry, each in _pages(db):
            name = f"{each.code}.md"
            content, stated = page.write(each, project.vocabulary, kinds)
            about = {"digest": source_digest(content), "entry": entry, "head": head}
            now[name] = {**about, "stated": stating.shorts(stated)}
            present = fingerprint("source", str(folder / name))
            if present not in ("absent", about["digest"], manifest.get(name, {}).get("digest")):
                blocked.append(name)
            elif present != about["digest"]:
                pending[name] = content
    if blocked:
        raise RecordError(
            f"{count(len(blocked), 'file')} in {destination} ({some(blocked)}) did not come from an"
            " export, or have been edited since. Import any edits and delete them, or export to"
            " another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in pending.items():
        write_whole(folder / name, [content])
    for name in manifest.keys() - now.keys():
        # The file of an entry that has since been renumbered.
        unedited = fingerprint("source", str(folder / name)) == manifest[name]["digest"]
        if (
            unedited
            and Path(name).name == name
            and manifest[name].get("entry") in {a["entry"] for a in now.values()}
        ):
            (folder / name).unlink()
    write_whole(folder / sources.MANIFEST, [json.dumps(manifest | now, indent=0).encode()])
    return Exported(str(destination), len(now), len(pending))


def _pages(db: Connection) -> Iterator[tuple[str, "Page"]]:
    from record.formats.page import Page
    from record.formats.sections import DatedNote

    code_of = {id: head.code for id, head in lookup.heads(db).items()}
    links: dict[str, dict[tuple[str, str, str, str], None]] = defaultdict(dict)
    for edge in graph.edges(db):
        if edge.seen_source:  # Not a mention that the text itself makes.
            source, target = (code_of.get(end, end) for end in (edge.source, edge.target))
            holder = edge.source if edge.source in code_of else edge.target
            links[holder][source, edge.type, target, edge.caveat] = None
    ids = list(code_of)
    for start in range(0, len(ids), _AT_ONCE):
        sheets = history.sheets(db, ids[start : start + _AT_ONCE])
        notes = notes_of(db, sheets)
        bodies = texts.strings(db, [shown(sheet.get("body")) or "" for sheet in sheets.values()])
        for entry, sheet in sheets.items():
            header: dict[str, Any] = {
                k: shown(sheet.get(k)) for k in ("title", "statement", "status")
            }
            header |= {"tags": list(family(sheet, "tag")), "no_check": shown(sheet.get("no_check"))}
            header["checks"] = [
                {"ref": ref, **options} if (options := gist("check ", value)) else ref
                for ref, value in family(sheet, "check").items()
            ]
            own = sorted(links[entry], key=lambda link: (link[1], codes.order(link[2]), link))
            dated = [DatedNote(note.date, note.title, note.body) for note in notes[entry]]
            body = bodies[shown(sheet.get("body")) or ""]
            yield entry, Page(code_of[entry], header, family(sheet, "field"), own, body, dated)
