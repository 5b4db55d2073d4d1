"""Keep the indexes of the current state in step with the changes."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select

from record.rules.subjects import BASELINES, FORGOTTEN, RUNS, SHIFTS
from record.store import entry_index, forgetting, history, run_index, schema, search, texts
from record.store.database import among, insert, local_value, set_local
from record.store.schema import ENTRY_INDEXES, REVIEW_INDEXES, changes, entries, facts, heads

_SEARCHED = ("title", "statement", "body", "born", "note", "origin", "field", "link")
_RUNS_LEFT_OUT = "runs left out"
_IS_SPECIAL = facts.c.subject.startswith("@")


class Removed(NamedTuple):
    """What the indexes still say of changes that have been taken out of the store."""

    entries: dict[str, bool]
    reviews: bool
    texts: set[str]
    """The texts that the changes brought."""


def update(db: Connection, first: int) -> None:
    """Take in the changes from the `first`-th on, which follow all the others."""
    query = select(*changes.c["hash", "tick", "parents"]).where(changes.c.n >= first)
    _add_heads(db, db.execute(query).all())
    new = facts.c.change >= first
    if db.scalar(select(facts.c.n).where(new, facts.c.subject == FORGOTTEN).limit(1)):
        rebuild(db)
        return
    entry_index.update(db, _touched(db, new), searchable=True)
    _add_reviews(db, first)


def remove(db: Connection, names: Collection[str]) -> Removed:
    """Take changes out of the store. `refresh` must follow."""
    theirs = facts.c.change.in_(select(changes.c.n).where(among(changes.c.hash, names)))
    special = set(db.scalars(select(facts.c.subject).where(theirs, _IS_SPECIAL).distinct()))
    reviews = any(subject.startswith((RUNS, BASELINES, SHIFTS)) for subject in special)
    brought = db.scalars(select(changes.c.texts).where(among(changes.c.hash, names)))
    all_texts = {text for each in brought for text in json.loads(each)}
    removed = Removed(_touched(db, theirs), reviews, all_texts)
    history.remove(db, names)
    return removed


def delete_texts(db: Connection, names: Collection[str]) -> None:
    db.execute(delete(schema.texts).where(among(schema.texts.c.hash, names)))


def refresh(db: Connection, removed: Removed, first: int | None = None) -> None:
    """Follow a removal, and take in the changes from the `first`-th on, wherever they belong."""
    if first is not None and _erase_forgotten(db):
        rebuild(db)
        return
    _find_heads(db)
    touched = removed.entries
    if first is not None:
        for entry, searched in _touched(db, facts.c.change >= first).items():
            touched[entry] = searched or touched.get(entry, False)
    entry_index.update(db, touched, searchable=True)
    if removed.reviews or (first is not None and local_value(db, _RUNS_LEFT_OUT)):
        for table in REVIEW_INDEXES:
            db.execute(delete(table))
        set_local(db, _RUNS_LEFT_OUT, False)
        first = 0
    if first is not None:
        _add_reviews(db, first)
    if search.is_mostly_outdated(db):
        rebuild_search(db)


def rebuild_search(db: Connection) -> None:
    search.clear(db)
    entry_index.update(db, dict.fromkeys(db.scalars(select(entries.c.id)), True), True)


def rebuild(db: Connection, *, searchable: bool = True) -> None:
    _erase_forgotten(db)
    for table in (*ENTRY_INDEXES, *REVIEW_INDEXES):
        db.execute(delete(table))
    if searchable:
        search.clear(db)
    _find_heads(db)
    entry_index.update(db, _touched(db, facts.c.change >= 0), searchable)
    _add_reviews(db, 0)


def _erase_forgotten(db: Connection) -> bool:
    """Returns whether anything forgotten was still stored."""
    forgotten = history.values(db, FORGOTTEN)
    if not forgotten:
        return False
    held = texts.held(db, forgotten)
    texts.erase(db, forgotten)
    return forgetting.erase(db) or bool(held)


def _find_heads(db: Connection) -> None:
    db.execute(delete(heads))
    _add_heads(db, db.execute(select(*changes.c["hash", "tick", "parents"])).all())


def _add_heads(db: Connection, headers: Collection[Any]) -> None:
    followed = {parent for *_, parents in headers for parent in parents.split()}
    db.execute(delete(heads).where(among(heads.c.hash, followed - {row[0] for row in headers})))
    insert(db, heads, [(name, tick) for name, tick, _ in headers if name not in followed])


def _touched(db: Connection, which: ColumnElement[bool]) -> dict[str, bool]:
    """The entries of these facts, each with whether its searchable text is among them."""
    touched: dict[str, bool] = {}
    query = select(*facts.c["subject", "key"]).where(which, ~_IS_SPECIAL)
    for batch in db.execute(query).partitions(50_000):
        for subject, key in batch:
            touched[subject] = touched.get(subject) or key.startswith(_SEARCHED)
    return touched


def _add_reviews(db: Connection, first: int) -> None:
    query = (
        select(
            facts.c.n, facts.c.change, facts.c.subject, facts.c.key, facts.c.value, changes.c.tick
        )
        .join_from(facts, changes, facts.c.change == changes.c.n)
        .where(facts.c.change >= first, _IS_SPECIAL)
    )
    for batch in db.execute(query).partitions(5000):
        runs: list[Any] = []
        standings: list[tuple[str, int, str]] = []
        for n, change, subject, key, value, tick in batch:
            if subject == RUNS:
                runs.append((n, change, tick, key, json.loads(value)))
            elif subject == BASELINES:
                standings += [(entry, 0, was) for entry, was in json.loads(value).items()]
            elif subject.startswith(SHIFTS):
                standings.append((subject[len(SHIFTS) :], tick, json.loads(value)["to"]))
        run_index.add_runs(db, _with_their_texts(db, runs))
        run_index.add_standings(db, standings)


def _with_their_texts(db: Connection, runs: list[Any]) -> list[Any]:
    """A run that 0.1.0 wrote can lack the texts that a reverted change had brought before it.

    Nothing can be said of its inputs then, so it is left out until they are back.
    """
    needed = {run[part] for *_, run in runs for part in ("inputs", "environment")}
    held = texts.held(db, needed) if runs else needed
    if held == needed:
        return runs
    set_local(db, _RUNS_LEFT_OUT, True)
    return [each for each in runs if {each[-1]["inputs"], each[-1]["environment"]} <= held]
