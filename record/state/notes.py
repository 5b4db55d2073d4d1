"""An entry's dated notes: those that people wrote, and those of its reviews.

A review's note is not stored as text. It is written from the review's runs whenever it is read,
so it costs no storage, cannot disagree with them, and exists as soon as they do.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import Connection

from record.rules import fact_keys
from record.rules.facts import LiveFacts, values_under
from record.rules.subjects import SHIFTS
from record.state import entry_reviews
from record.state.entry_reviews import EntryReview
from record.store import history, lookup, review_history, texts
from record.store import runs as stored
from record.store.history import Version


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
    review: str = ""
    """The id of the review that it tells of, if it is a review's."""


class StandingNote(Note):
    """A review's note on a change of standing, for an entry whose own checks it did not run."""


class _Dated(NamedTuple):
    tick: int
    note: Note


@dataclass
class _Written:
    """An entry's stored notes."""

    by_people: list[_Dated] = field(default_factory=list)
    reviewers_words: dict[str, str] = field(default_factory=dict)
    """By review, what was given with `--note`."""
    in_file: dict[str, _Dated] = field(default_factory=dict)
    """By review, its note as that was written to the entry's file and read back."""


def notes_of(
    db: Connection, facts_by_entry: Mapping[str, LiveFacts], *, fold: bool = True
) -> dict[str, list[Note]]:
    """The notes of each of these entries, oldest first."""
    written = _written(db, facts_by_entry)
    changes: dict[str, dict[str, Version]] = defaultdict(dict)
    for version in history.versions(db, [SHIFTS + entry for entry in facts_by_entry]):
        changes[version.subject.removeprefix(SHIFTS)][version.key] = version
    reviews: dict[str, list[EntryReview]] = defaultdict(list)
    for entry in stored.entries_with_runs(db, facts_by_entry):
        seen = entry_reviews.from_runs(review_history.of_entry(db, entry))
        for review in seen:
            review.words = written[entry].reviewers_words.get(review.id, "")
            review.standing_change = changes[entry].pop(review.id, None)
            review.is_in_file = review.id in written[entry].in_file
        reviews[entry] = entry_reviews.folded(seen) if fold else seen
    found = {entry: each.by_people for entry, each in written.items()}
    for entry, (tick, note) in _of_reviews(db, reviews, changes) if reviews or changes else ():
        if copy := written[entry].in_file.pop(note.review, None):
            note = replace(note, date=copy.note.date, title=copy.note.title, body=copy.note.body)
        found[entry].append(_Dated(tick, note))
    for entry, dated in found.items():
        dated += written[entry].in_file.values()  # Of reviews that this record does not hold.
        dated.sort(key=lambda each: (each.note.date, each.tick))
    return {entry: [each.note for each in dated] for entry, dated in found.items()}


def _written(db: Connection, facts_by_entry: Mapping[str, LiveFacts]) -> dict[str, _Written]:
    notes = [
        (entry, note, entry_facts[fact_keys.note(key)])
        for entry, entry_facts in facts_by_entry.items()
        for key, note in values_under(entry_facts, fact_keys.NOTE).items()
    ]
    bodies = texts.strings(db, {note["body"] for _, note, _ in notes})
    authors = history.authors(db, {fact.change for *_, live in notes for fact in live})
    found = {entry: _Written() for entry in facts_by_entry}
    for entry, note, live in notes:
        body = bodies[note["body"]]
        if "review" in note:
            found[entry].reviewers_words[note["review"]] = body
            continue
        # Two people who write the same words in two clones have both vouched for them.
        by = ", ".join(dict.fromkeys(authors[fact.change] for fact in live if fact.value))
        dated = _Dated(live[0].tick, Note(note["date"], note["title"], body, by))
        if "of_review" in note and note["of_review"] not in found[entry].in_file:
            found[entry].in_file[note["of_review"]] = dated
        else:
            found[entry].by_people.append(dated)
    return found


def _of_reviews(
    db: Connection,
    reviews: Mapping[str, list[EntryReview]],
    changes: Mapping[str, Mapping[str, Version]],
) -> Iterator[tuple[str, _Dated]]:
    """`changes` holds the changes of standing that none of these reviews' own notes tells."""
    from record.state import review_notes

    every = [review for each in reviews.values() for review in each]
    told = [review.standing_change for review in every if review.standing_change]
    told += [change for each in changes.values() for change in each.values()]
    roots = {change.value["root"] for change in told if "root" in change.value}
    codes = {id: head.code for id, head in lookup.heads(db, roots).items()}
    writer = review_notes.Writer(db, every, codes)
    for entry, each in reviews.items():
        for review in each:
            last, runs = review.runs[-1], [run.id for run in writer.worst_first(review)]
            words = (last.time[:10], review_notes.title(review), writer.body(review))
            yield (
                entry,
                _Dated(last.tick, Note(*words, last.author, runs, review.folded, review.id)),
            )
    for entry, by_review in changes.items():
        for review_id, change in by_review.items():
            note = StandingNote(
                date=change.time[:10],
                title=f"now {change.value['to']}",
                body=review_notes.change_sentence(change, codes),
                author=change.author,
                runs=[change.value["run"]] if change.value.get("run") else [],
                review=review_id,
            )
            yield entry, _Dated(change.tick, note)
