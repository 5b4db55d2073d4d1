"""Texts, sources and outputs, each stored once under its hash."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, LargeBinary, cast, delete, func, select, update

from record.store.database import among, insert
from record.store.schema import texts

FORGOTTEN, WITHHELD = "forgotten", "withheld"


class Stored(NamedTuple):
    hash: str
    path: str | None
    """The file that it came from; None for what people wrote into the record, and for results."""
    absent: str | None
    content: bytes | None


def put(db: Connection, offered: Collection[Stored]) -> dict[str, str | None]:
    """Store what is new. Returns the texts that a change must bring for clones to have them."""
    query = select(*texts.c["hash", "path", "absent"])
    rows = db.execute(query.where(among(texts.c.hash, [text.hash for text in offered])))
    known = {name: (path, absent) for name, path, absent in rows}

    def is_new(text: Stored) -> bool:
        if text.hash not in known:
            return True
        path, absent = known[text.hash]
        if absent == FORGOTTEN or text.content is None:
            return False
        # A file's content may have been withheld from clones, so another use must bring it again.
        return absent == WITHHELD or path not in (None, text.path)

    new = [text for text in offered if is_new(text)]
    insert(db, texts, new, "OR REPLACE")
    return {text.hash: text.path for text in new}


def stored(db: Connection, names: Collection[str] | None = None) -> Iterator[Stored]:
    query = select(*texts.c["hash", "path", "absent"], cast(texts.c.content, LargeBinary))
    if names is not None:
        query = query.where(among(texts.c.hash, names))
    return map(Stored._make, db.execute(query))


def contents(db: Connection, names: Collection[str]) -> dict[str, bytes]:
    """Those of the texts that this store holds."""
    return {text.hash: text.content for text in stored(db, names) if text.content is not None}


def strings(db: Connection, names: Collection[str]) -> dict[str, str]:
    """Each text for showing, or a marker if it is gone. The name "" is the empty text."""
    held = {name: content.decode(errors="replace") for name, content in contents(db, names).items()}
    return {name: held.get(name, name and f"[forgotten: {name[:12]}]") for name in names}


def documents(db: Connection, names: Collection[str]) -> dict[str, Any]:
    return {name: json.loads(content) for name, content in contents(db, names).items()}


def starting_with(db: Connection, prefix: str) -> list[str]:
    matching = texts.c.hash.between(prefix, prefix + "g")
    return list(db.scalars(select(texts.c.hash).where(matching).limit(2)))


def containing(db: Connection, needle: bytes) -> Mapping[str, str | None]:
    query = select(texts.c.hash, texts.c.path).where(func.instr(texts.c.content, needle) > 0)
    return {name: path for name, path in db.execute(query)}


def erase(db: Connection, names: Collection[str]) -> None:
    db.exec_driver_sql("PRAGMA secure_delete = ON")
    db.execute(
        update(texts).where(among(texts.c.hash, names)).values(absent=FORGOTTEN, content=None)
    )


def retain(db: Connection, names: Collection[str]) -> None:
    db.execute(delete(texts).where(~among(texts.c.hash, names)))


def held(db: Connection, names: Collection[str]) -> set[str]:
    return set(
        db.scalars(select(texts.c.hash).where(among(texts.c.hash, names), texts.c.absent.is_(None)))
    )
