"""An entry's dated notes: those that people wrote, and those of its reviews.

A review's note is not stored as text. It is written from the review's runs whenever it is read,
so it costs no storage, cannot disagree with them, and exists as soon as they do.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from record.actions import runs
from record.formats.change import SHIFTS
from record.rules.registers import Sheet, family
from record.store import history, lookup, texts
from record.store import runs as stored
from record.store.history import Version

if TYPE_CHECKING:
    from record.actions.visits import Visit


@dataclass
class Note:
    date: str
    title: str
    body: str
    author: str
    runs: list[str] = field(default_factory=list)
    """The recorded runs behind it. A note that a person wrote has none."""
    folded: int = 1
    """How many like notes it stands for."""


class ShiftNote(Note):
    """A review's note on a change of standing, for an entry whose own checks it did not run."""


def notes_of(
    db: Connection, sheets: Mapping[str, Sheet], *, fold: bool = True
) -> dict[str, list[Note]]:
    """The notes of each of these entries, oldest first."""
    from record.actions import visits

    written = {entry: family(sheet, "note") for entry, sheet in sheets.items()}
    bodies = texts.strings(
        db, {note["body"] for each in written.values() for note in each.values()}
    )
    changes = {f.change for e in written for key in written[e] for f in sheets[e][f"note {key}"]}
    authors = history.authors(db, changes)
    shifts: dict[str, dict[str, Version]] = {}
    for version in history.versions(db, [SHIFTS + entry for entry in sheets]):
        shifts.setdefault(version.subject[len(SHIFTS) :], {})[version.key] = version
    roots = {v.value.get("root") for each in shifts.values() for v in each.values()} - {None}
    names = {id: head.code for id, head in lookup.heads(db, roots).items()}
    checked = stored.entries_with_runs(db, sheets)
    found = {}
    for entry, sheet in sheets.items():
        dated: list[tuple[int, Note]] = []
        words = {}
        for key, note in written[entry].items():
            live, body = sheet[f"note {key}"], bodies[note["body"]]
            if "review" in note:
                words[note["review"]] = body
            else:
                # Two people who write the same words in two clones have both vouched for them.
                by = ", ".join(dict.fromkeys(authors[fact.change] for fact in live if fact.value))
                dated.append((live[0].tick, Note(note["date"], note["title"], body, by)))
        moves = shifts.get(entry, {})
        if entry in checked:
            seen = visits.from_runs(stored.briefs(db, entry=entry), words, moves)
            dated += _review_notes(db, visits.folded(seen) if fold else seen, names)
        for shift in moves.values():
            title, body = f"now {shift.value['to']}", visits.shift_sentence(shift, names)
            dated.append((shift.tick, ShiftNote(shift.time[:10], title, body, shift.author)))
        found[entry] = [note for _, note in sorted(dated, key=lambda d: (d[1].date, d[0]))]
    return found


def _review_notes(
    db: Connection, seen: Collection["Visit"], names: Mapping[str, str]
) -> Iterator[tuple[int, Note]]:
    from record.actions import visits

    ids = {run.id for visit in seen for run in (*visit.runs, *visit.earlier.values())}
    whole = {run.id: run for run in runs.load(db, list(ids))}
    for visit in seen:
        last = visit.runs[-1]
        note = Note(
            date=last.time[:10],
            title=visits.title(visit),
            body=visits.body(visit, whole, names),
            author=last.author,
            runs=[run.id for run in visits.worst_first(visit, whole)],
            folded=len(visit.series) or 1,
        )
        yield last.tick, note
