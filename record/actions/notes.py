"""An entry's dated notes: those that people wrote, and those of its reviews.

A review's note is not stored as text. It is written from the review's runs whenever it is read,
so it costs no storage, cannot disagree with them, and exists as soon as they do.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from record.actions import runs
from record.actions.runs import Run
from record.formats import provenance
from record.formats.change import SHIFTS
from record.formats.numbers import findings
from record.formats.words import count, ordinal, some
from record.rules.registers import Sheet, family
from record.store import history, lookup, texts
from record.store import runs as stored
from record.store.history import Version
from record.store.runs import Brief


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


@dataclass
class _Visit:
    """One review's runs for one entry."""

    number: int
    runs: list[Brief]
    earlier: dict[str, Brief]
    words: str
    shift: Version | None
    series: list["_Visit"] = field(default_factory=list)

    def is_routine(self) -> bool:
        return not (self.words or self.shift) and all(
            (before := self.earlier.get(run.ref))
            and (before.outcome, before.code, before.author) == (run.outcome, run.code, run.author)
            for run in self.runs
        )


def notes_of(
    db: Connection, sheets: Mapping[str, Sheet], *, fold: bool = True
) -> dict[str, list[Note]]:
    """The notes of each of these entries, oldest first."""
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
            visits = _visits(stored.briefs(db, entry=entry), words, moves)
            dated += _review_notes(db, _folded(visits) if fold else visits, names)
        for shift in moves.values():
            title, body = f"now {shift.value['to']}", _shift_sentence(shift, names)
            dated.append((shift.tick, Note(shift.time[:10], title, body, shift.author)))
        found[entry] = [note for _, note in sorted(dated, key=lambda d: (d[1].date, d[0]))]
    return found


def _visits(
    briefs: Sequence[Brief], words: Mapping[str, str], shifts: dict[str, Version]
) -> list[_Visit]:
    """Takes out of `shifts` those that a review's own note will tell."""
    by_review: dict[str, list[Brief]] = {}
    for brief in briefs:
        by_review.setdefault(brief.review, []).append(brief)
    visits, latest = [], dict[str, Brief]()
    for number, (review, made) in enumerate(by_review.items(), 1):
        earlier = {run.ref: latest[run.ref] for run in made if run.ref in latest}
        visits.append(
            _Visit(number, made, earlier, words.get(review, ""), shifts.pop(review, None))
        )
        latest.update({run.ref: run for run in made})
    return visits


def _folded(visits: Sequence[_Visit]) -> list[_Visit]:
    """Of each series of reviews that found nothing new, only the last, which knows the series."""
    kept: list[_Visit] = []
    for visit in visits:
        if visit.is_routine():
            visit.series = kept.pop().series if kept and kept[-1].series else []
            visit.series.append(visit)
        kept.append(visit)
    return kept


def _review_notes(
    db: Connection, visits: Collection[_Visit], names: Mapping[str, str]
) -> Iterator[tuple[int, Note]]:
    ids = {run.id for visit in visits for run in (*visit.runs, *visit.earlier.values())}
    whole = {run.id: run for run in runs.load(db, list(ids))}
    for visit in visits:
        made = [whole[brief.id] for brief in visit.runs]
        made.sort(key=lambda run: (run.outcome == "passed", run.ref))
        paragraphs = [_opening(visit, made, names), visit.words]
        for run in made:
            before = visit.earlier.get(run.ref)
            paragraphs.append(_account(run, before and whole[before.id], visit.number > 1))
        title = f"the {ordinal(visit.number)} check"
        if len(visit.series) > 1:
            title += f", like each since the {ordinal(visit.series[0].number)}"
        body = "\n\n".join(filter(None, paragraphs))
        last, ids_made = visit.runs[-1], [run.id for run in made]
        yield (
            last.tick,
            Note(last.time[:10], title, body, last.author, ids_made, len(visit.series) or 1),
        )


def _opening(visit: _Visit, made: Sequence[Run], names: Mapping[str, str]) -> str:
    outcomes = [run.outcome for run in made]
    verbs = {"failed": "failed", "error": "ended in error", "passed": "passed"}
    if len(set(outcomes)) == 1:
        result = f"{'it' if len(made) == 1 else f'all {len(made)}'} {verbs[outcomes[0]]}"
    else:
        result = ", ".join(
            f"{outcomes.count(o)} {verb}" for o, verb in verbs.items() if o in outcomes
        )
    hosts = some(sorted({run.host for run in made}))
    sentences = [f"{made[0].author} ran {count(len(made), 'check')} on {hosts}, and {result}."]
    if visit.earlier and all(run.author != made[0].author for run in visit.earlier.values()):
        others = some(sorted({run.author for run in visit.earlier.values()}))
        sentences.append(f"This is a re-run by a second person, after {others}.")
    if len(visit.series) > 1:
        first = visit.series[0].runs[0].time[:10]
        sentences.append(
            f"This note stands for {len(visit.series):,} reviews since {first}, with the same code"
            " and the same outcomes; the numbers are the latest."
        )
    if visit.shift:
        # What its own checks did is told below.
        own = visit.shift.subject == SHIFTS + visit.shift.value.get("root", "")
        brief = own and visit.shift.value["to"] != "unconfirmed"
        sentences.append(_shift_sentence(visit.shift, names, brief=brief))
    return " ".join(sentences)


def _account(run: Run, before: Run | None, checked_before: bool) -> str:
    verdict = {"passed": "passed", "failed": "failed", "error": f"ended in error: {run.reason}"}
    points = list(findings(vars(run)))
    if before:
        changed = provenance.input_changes(before.manifest(), run.manifest())
        changed += runs.environment_changes(before, run.versions, run.platform)
        if before.outcome != run.outcome:
            changed.append(f"its outcome was {before.outcome}")
        points.append(
            f"Since last time: {some(changed, 6, '; ') or 'no code, data or library changed'}."
        )
    elif checked_before:
        points.append("This check is new to the entry.")
    points.append(f"Seed {run.seed}. To run it again: `record replay {run.id}`")
    lead = f"`{run.ref}` {verdict[run.outcome]}. {run.about}".strip()
    return "\n".join([lead, "", *(f"- {point}" for point in points)])


def _shift_sentence(shift: Version, names: Mapping[str, str], *, brief: bool = False) -> str:
    value: dict[str, Any] = shift.value
    why = "" if brief else value.get("why", "")
    # The entry at the root may have been renumbered since.
    if why and value["root"] in names:
        why = why.replace(value["root_code"], names[value["root"]])
    return f"Its standing went from {value['from']} to {value['to']}{why and ': '}{why}."
