"""Where each run stands among the reviews of its entries.

A run stores its place when it is made. Runs that arrive later from another clone then cannot
change which review a note says it was, or what it was compared with.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, NotRequired, TypedDict

from sqlalchemy import Connection, Select, bindparam, func, select

from record.rules import fact_keys
from record.store.database import among
from record.store.schema import changes, checked, facts, runs


class RunPosition(TypedDict):
    follows: str
    """The latest run of the same check in an earlier review; "" if there was none."""
    nth: list[int]
    """For each of the run's entries, which of that entry's reviews this is, counted from 1."""
    by_hand: NotRequired[list[str]]
    """Those of its entries that already had a written note on a check, with a count of its own."""


class EntryRun(NamedTuple):
    """A run that was made for an entry, without its texts."""

    id: str
    ref: str
    review: str
    outcome: str
    code: str
    """A fingerprint of its inputs and libraries."""
    author: str
    tick: int
    time: str
    follows: str | None
    nth: int | None
    """Like `follows`, None for a run that does not store its place."""
    by_hand: bool


def places(
    db: Connection, review: str, entries: Mapping[str, Sequence[str]]
) -> dict[str, RunPosition]:
    """The place of a new run of each check in this review. `entries` holds each check's entries."""
    all_entries = {id for ids in entries.values() for id in ids}
    counting = (
        select(checked.c.entry, func.count(runs.c.review.distinct()))
        .join_from(checked, runs, checked.c.run == runs.c.fact)
        .where(among(checked.c.entry, all_entries))
        .where(runs.c.review != review)
        .group_by(checked.c.entry)
    )
    reviews = {entry: number for entry, number in db.execute(counting)}
    # SQLite takes the other columns from the row that has the maximum.
    latest = (
        select(runs.c.ref, runs.c.id, func.max(changes.c.tick))
        .join_from(runs, changes, runs.c.change == changes.c.n)
        .where(among(runs.c.ref, entries), runs.c.review != review)
        .group_by(runs.c.ref)
    )
    previous = {ref: id for ref, id, _ in db.execute(latest)}
    written = select(facts.c.subject).where(
        among(facts.c.subject, all_entries),
        facts.c.key.startswith(fact_keys.NOTE),
        func.json_extract(facts.c.value, "$.title").like("%check"),
        func.json_extract(facts.c.value, "$.of_review").is_(None),
    )
    by_hand = set(db.scalars(written))
    found = {}
    for ref, ids in entries.items():
        found[ref] = RunPosition(
            follows=previous.get(ref, ""), nth=[reviews.get(e, 0) + 1 for e in ids]
        )
        if noted := [id for id in ids if id in by_hand]:
            found[ref]["by_hand"] = noted
    return found


@cache
def _runs_of_entry() -> Select[*tuple[Any, ...]]:
    """Built once, since a site asks for thousands of entries."""
    return (
        select(
            *runs.c["id", "ref", "review", "outcome", "code"],
            *changes.c["author", "tick", "time"],
            func.json_extract(facts.c.value, "$.follows", "$.nth", "$.by_hand", "$.entries"),
        )
        .join_from(checked, runs, checked.c.run == runs.c.fact)
        .join(facts, facts.c.n == runs.c.fact)
        .join(changes, runs.c.change == changes.c.n)
        .where(checked.c.entry == bindparam("entry"))
        .order_by(changes.c.tick, runs.c.fact)
    )


def of_entry(db: Connection, entry: str) -> list[EntryRun]:
    """Every run that was made for an entry, oldest first."""
    found = []
    for *summary, place in db.execute(_runs_of_entry(), {"entry": entry}).all():
        follows, numbers, by_hand, entries = json.loads(place)
        nth = dict(zip(entries, numbers or (), strict=False)).get(entry)
        found.append(EntryRun._make((*summary, follows, nth, entry in (by_hand or ()))))
    return found


def latest_passes(db: Connection, ref: str, most: int) -> list[str]:
    """The ids of a check's latest runs that passed, newest first."""
    query = (
        select(runs.c.id)
        .join_from(runs, changes, runs.c.change == changes.c.n)
        .where(runs.c.ref == ref, runs.c.outcome == "passed")
        .order_by(changes.c.tick.desc(), runs.c.fact.desc())
    )
    return list(db.scalars(query.limit(most)))
