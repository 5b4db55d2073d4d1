"""Find what was altered or removed behind the record's back."""

import hashlib
import tempfile
from collections.abc import Container, Iterator
from pathlib import Path

from sqlalchemy import Connection, func, select

from record.rules.subjects import FORGOTTEN
from record.store import filing, forgetting, history, index, texts
from record.store.database import Database
from record.store.schema import INDEXES, changes, entries, facts, filed, search
from record.support.text import count, some

# What a tampered row can raise while it is decoded or indexed.
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError)


def damage(db: Connection) -> Iterator[str]:
    """Faults in the file, the changes and the texts."""
    for finding in db.exec_driver_sql("PRAGMA integrity_check(10)").scalars():
        if finding != "ok":
            yield f"SQLite finds the file damaged: {finding}"
    codes = {id: code for id, code in db.execute(select(entries.c.id, entries.c.code))}
    known: set[str] = set()
    brought: dict[str, str] = {}
    of_runs: set[str] = set()
    """Only these can have been withheld."""
    try:
        orders = forgetting.orders(db)
        for name, change in history.load(db):
            about = f"change {name[:12]} ({change.reason})"
            if change.hash() != name and not forgetting.is_vouched_for(change, orders.get(name)):
                touched = sorted({codes[r.subject] for r in change.rows if r.subject in codes})
                yield f"{about} was altered" + (f"; it touches {some(touched)}" if touched else "")
            known.add(name)
            if any(row.subject.startswith("@") for row in change.rows):
                of_runs.update(change.texts)
            brought.update(dict.fromkeys(change.texts, about))
        forgotten = history.values(db, FORGOTTEN)
    except _MALFORMED as error:
        yield f"a change was altered and can no longer be read ({error})"
        return
    # In a shared record, git takes changes away; the store's own list of them tells the two apart.
    shared = filing.is_shared(db)
    for name in sorted(
        set(db.scalars(select(filed.c.change))) - known if shared else history.gaps(db)
    ):
        yield f"change {name[:12]} was removed"
    for head in history.current_heads(db).keys() - known:
        yield f"change {head[:12]}, one of the latest, was removed"
    strays = select(func.count()).where(facts.c.change.not_in(select(changes.c.n)))
    if stray := db.scalar(strays):
        yield f"{count(stray, 'row')} in the facts table belong to no change"
    for text in texts.stored(db):
        about = " ".join(filter(None, [text.hash[:12], text.path and f"({text.path})"]))
        origin = brought.pop(text.hash, None)
        if origin is None:
            yield f"text {about} belongs to no change"
        elif text.content is not None and hashlib.sha256(text.content).hexdigest() != text.hash:
            yield f"text {about} of {origin} was altered"
        elif not _is_accounted_for(text, forgotten, of_runs):
            yield f"text {about} of {origin} was erased"
    for name, origin in brought.items():
        yield f"text {name[:12]} of {origin} was removed"


def _is_accounted_for(
    text: texts.Stored, forgotten: Container[str], of_runs: Container[str]
) -> bool:
    if text.content is not None:
        return text.absent is None
    return text.hash in forgotten or (text.absent == texts.WITHHELD and text.hash in of_runs)


def drift(database: Database) -> list[str]:
    """Where the indexes differ from what the changes say, found by rebuilding them in a copy."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Database(Path(folder, "record.db"))
        database.copy_to(copy.path)
        with copy.transaction(write=True) as db:
            codes = {id: code for id, code in db.execute(select(entries.c.id, entries.c.code))}
            query = select(entries.c.code).where(entries.c.document.not_in(select(search.c.rowid)))
            lost = sorted(db.scalars(query))
            for table in INDEXES:
                db.exec_driver_sql(f"CREATE TABLE was_{table.name} AS SELECT * FROM {table.name}")
            try:
                index.rebuild(db, searchable=False)
            except _MALFORMED as error:
                return [f"the current state cannot be rebuilt from the changes ({error})"]
            codes.update(
                {id: code for id, code in db.execute(select(entries.c.id, entries.c.code))}
            )
            unsearchable = [f"the search index lacks {some(lost, 5)}"] if lost else []
            return [*_differences(db, codes), *unsearchable]


def _differences(db: Connection, codes: dict[str, str]) -> Iterator[str]:
    for table in INDEXES:
        columns = ", ".join(column.name for column in table.c if column is not entries.c.document)
        was, now = (f"SELECT {columns} FROM {name}" for name in (f"was_{table.name}", table.name))
        rows = [
            row
            for query in (f"{was} EXCEPT {now}", f"{now} EXCEPT {was}")
            for row in db.exec_driver_sql(query)
        ]
        names = {getattr(row, "ref", None) or codes.get(row[0], str(row[0])[:16]) for row in rows}
        if names:
            yield f"the {table.name} table does not match the changes, for {some(sorted(names), 5)}"
