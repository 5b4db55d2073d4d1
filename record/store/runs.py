"""Read runs, and what they sum up to."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, exists, func, select

from record.rules.check_state import LatestRuns
from record.rules.run import StoredRun
from record.rules.subjects import CLEARED, EXCUSED
from record.store.database import among
from record.store.schema import (
    MARKS,
    changes,
    checked,
    evidence,
    facts,
    histories,
    reviewed,
    runs,
    shapes,
)


class RunSummary(NamedTuple):
    """A run without its texts."""

    id: str
    ref: str
    review: str
    outcome: str
    code: str
    """A fingerprint of its sources and its environment."""
    author: str
    tick: int
    time: str


def _briefs() -> Select[*tuple[Any, ...]]:
    columns = (
        *runs.c["id", "ref", "review", "outcome", "code"],
        *changes.c["author", "tick", "time"],
    )
    return select(*columns).join_from(runs, changes, runs.c.change == changes.c.n)


def briefs(
    db: Connection, *, entry: str | None = None, ref: str | None = None, most: int | None = None
) -> list[RunSummary]:
    """The latest runs made for an entry, or of a check, or of all; oldest first."""
    query = _briefs().order_by(changes.c.tick.desc(), runs.c.id.desc()).limit(most)
    if entry is not None:
        query = query.where(runs.c.fact.in_(select(checked.c.run).where(checked.c.entry == entry)))
    if ref is not None:
        query = query.where(runs.c.ref == ref)
    if entry is None and ref is None:
        # Else SQLite sorts every run to find the latest few.
        recent, made = changes.alias(), runs.alias()
        latest = select(recent.c.n).where(exists().where(made.c.change == recent.c.n))
        query = query.where(runs.c.change.in_(latest.order_by(recent.c.tick.desc()).limit(most)))
    return [RunSummary._make(row) for row in reversed(db.execute(query).all())]


def entries_with_runs(db: Connection, ids: Collection[str]) -> set[str]:
    query = select(checked.c.entry).where(among(checked.c.entry, ids))
    return set(db.scalars(query.distinct()))


def load(db: Connection, ids: Collection[str]) -> dict[str, StoredRun]:
    """Each run's stored value, with its author."""
    query = (
        select(runs.c.id, facts.c.value, changes.c.author)
        .join_from(runs, facts, runs.c.fact == facts.c.n)
        .join(changes, runs.c.change == changes.c.n)
        .where(among(runs.c.id, ids))
    )
    return {id: json.loads(value) | {"author": author} for id, value, author in db.execute(query)}


def starting_with(db: Connection, prefix: str) -> list[str]:
    return list(
        db.scalars(select(runs.c.id).where(runs.c.id.between(prefix, prefix + "g")).limit(2))
    )


def summaries(db: Connection, refs: Collection[str]) -> dict[str, LatestRuns]:
    rows = db.execute(select(histories).where(among(histories.c.ref, refs))).all()
    return {row[0]: LatestRuns._make(row[1:]) for row in rows}


def outlines(db: Connection, refs: Collection[str]) -> list[tuple[str, list[list[str]]]]:
    """Each distinct list of [kind, path] that a run of these checks has read."""
    rows = db.execute(select(shapes).where(among(shapes.c.ref, refs))).all()
    decoded = json.loads(f"[{','.join([shape for _, shape in rows])}]")
    return [(row[0], shape) for row, shape in zip(rows, decoded, strict=True)]


def on_inputs(
    db: Connection, wanted: Collection[tuple[str, str]]
) -> list[tuple[str, str, str, LatestRuns]]:
    """The runs with each wanted (ref, inputs), as (ref, inputs, environment, the latest ones)."""
    query = select(*evidence.c[("ref", "inputs", "environment", *MARKS)])
    rows = db.execute(query.where(among(evidence.c.inputs, {i for _, i in wanted}))).all()
    return [
        (row[0], row[1], row[2], LatestRuns._make(row[3:])) for row in rows if row[:2] in wanted
    ]


def rests_on_text(db: Connection, name: str) -> bool:
    """Whether a text is a run's list of inputs or its environment."""
    used = (evidence.c.inputs == name) | (evidence.c.environment == name)
    return bool(db.scalar(select(exists().where(used))))


def last_standings(db: Connection, ids: Collection[str] | None) -> dict[str, tuple[str, bool]]:
    """Each entry's standing at the last review, and whether that is only where it began."""
    query = select(reviewed)
    rows = db.execute(query if ids is None else query.where(among(reviewed.c.entry, ids))).all()
    found = {}
    for entry, stamp in rows:
        tick, _, standing = stamp.partition(" ")
        found[entry] = standing, int(tick) == 0
    return found


def doubted(db: Connection, *, uncleared: bool) -> dict[str, tuple[int, StoredRun]]:
    """The tick and value of each run that failed or had a blind control, and is not excused.

    With `uncleared`, only those that no pass on their seed has cleared.
    """
    settling = facts.alias()
    subjects = [EXCUSED, CLEARED] if uncleared else [EXCUSED]
    settled = select(settling.c.key).where(settling.c.subject.in_(subjects))
    is_bad = (runs.c.outcome == "failed") | (func.json_extract(facts.c.value, "$.blind") == 1)
    # Version 0.1.0 let any later pass clear a failure, if the files or libraries differed.
    later, its = runs.alias(), facts.alias()
    was_cleared = exists().where(
        func.json_extract(facts.c.value, "$.format").is_(None),
        later.c.ref == runs.c.ref,
        later.c.outcome == "passed",
        later.c.fact > runs.c.fact,
        its.c.n == later.c.fact,
        func.json_extract(its.c.value, "$.format").is_(None),
        (later.c.code != runs.c.code)
        | (
            func.json_extract(its.c.value, "$.inputs")
            != func.json_extract(facts.c.value, "$.inputs")
        ),
    )
    query = (
        select(runs.c.id, changes.c.tick, facts.c.value)
        .join_from(runs, facts, runs.c.fact == facts.c.n)
        .join(changes, runs.c.change == changes.c.n)
        .where(runs.c.outcome.in_(["failed", "error"]), runs.c.id.not_in(settled), is_bad)
        .where(~was_cleared)
        .order_by(changes.c.tick, runs.c.id)
    )
    return {id: (tick, json.loads(value)) for id, tick, value in db.execute(query)}
