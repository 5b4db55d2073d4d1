"""Find, erase and vouch for the typed words that changes hold. `rules.redaction` explains how."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from record.rules import redaction
from record.rules.change import Change
from record.rules.subjects import REDACTED
from record.store import history
from record.store.schema import changes, facts


class Order(NamedTuple):
    """What was forgotten of one change."""

    texts: set[str]
    masked_hashes: set[str]


def orders(db: Connection) -> dict[str, Order]:
    """By the name of each change that has had words forgotten."""
    found: dict[str, Order] = defaultdict(lambda: Order(set(), set()))
    for key, masked in history.values(db, REDACTED).items():
        name, _, text = key.partition(" ")
        found[name].texts.add(text)
        found[name].masked_hashes.add(masked)
    return dict(found)


def is_vouched_for(change: Change, order: Order | None) -> bool:
    return order is not None and redaction.masked_hash(change) in order.masked_hashes


def holding(db: Connection, words: str) -> Iterator[tuple[str, Change, str]]:
    """Each typed text that contains these words, after the name of its change and that change."""
    in_facts = select(facts.c.change).where(
        (func.instr(facts.c.value, json.dumps(words)[1:-1]) > 0)
        | (func.instr(facts.c.key, words) > 0)
    )
    likely = changes.c.n.in_(in_facts) | (func.instr(changes.c.reason, words) > 0)
    for name, change in history.load(db, db.scalars(select(changes.c.hash).where(likely)).all()):
        for text in set(redaction.typed_texts(change)):
            if words in text:
                yield name, change, text


def with_hash(db: Connection, prefix: str) -> Iterator[tuple[str, Change, str]]:
    """Like `holding`, for the typed texts whose hash starts with `prefix`."""
    for name, change in history.load(db):
        for text in set(redaction.typed_texts(change)):
            if redaction.text_hash(text).startswith(prefix):
                yield name, change, text


def erase(db: Connection, only: Collection[str] | None = None) -> bool:
    """Carry out the orders on the stored changes. Returns whether any words were still there."""
    wanted, erased = orders(db), False
    for name, change in history.load(db, wanted.keys() if only is None else wanted.keys() & only):
        after = redaction.without(change, wanted[name].texts)
        if after == change:
            continue
        erased = True
        db.exec_driver_sql("PRAGMA secure_delete = ON")
        db.execute(update(changes).where(changes.c.hash == name).values(reason=after.reason))
        place = select(changes.c.n).where(changes.c.hash == name).scalar_subquery()
        places = db.scalars(select(facts.c.n).where(facts.c.change == place).order_by(facts.c.n))
        for n, old, new in zip(places.all(), change.rows, after.rows, strict=True):
            if new != old:
                db.execute(update(facts).where(facts.c.n == n).values(key=new.key, value=new.value))
    return erased
