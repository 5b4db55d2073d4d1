"""Read the facts about the files that runs wrote."""

import json
from collections.abc import Collection, Iterator

from sqlalchemy import ColumnElement, Connection, exists, select

from record.rules.run import Making
from record.rules.subjects import MADE
from record.store.database import among
from record.store.schema import changes, facts

_IS_MAKING = facts.c.subject.between(MADE, MADE.rstrip() + "!")


def any_file(db: Connection) -> bool:
    return bool(db.scalar(select(exists().where(_IS_MAKING))))


def makings(db: Connection, paths: Collection[str]) -> dict[str, list[Making]]:
    """How each version of these files was made, oldest first."""
    found: dict[str, list[Making]] = {path: [] for path in paths}
    for path, making in _read(db, among(facts.c.subject, [MADE + path for path in paths])):
        found[path].append(making)
    return found


def all_paths(db: Connection) -> list[str]:
    subjects = db.scalars(select(facts.c.subject).where(_IS_MAKING).distinct())
    return [subject.removeprefix(MADE) for subject in subjects]


def _read(db: Connection, which: ColumnElement[bool]) -> Iterator[tuple[str, Making]]:
    query = (
        select(facts.c.subject, facts.c.value)
        .join_from(facts, changes, facts.c.change == changes.c.n)
        .where(which)
        .order_by(changes.c.tick, changes.c.hash)
    )
    for subject, value in db.execute(query).all():
        yield subject.removeprefix(MADE), json.loads(value)
