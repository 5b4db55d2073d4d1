"""Open the SQLite file, and run transactions on it."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, cast

from sqlalchemy import (
    ColumnElement,
    Connection,
    NullPool,
    Select,
    Table,
    create_engine,
    func,
    literal_column,
    select,
)
from sqlalchemy.exc import DBAPIError

from record.errors import DamagedStore, StoreError
from record.store import schema
from record.support.files import draft_of

PATIENCE = 600
"""Seconds that a writer waits for its turn."""

_VALUE: ColumnElement[Any] = literal_column("value")
_SILENT_WAIT = 2
_OLDEST_SQLITE = (3, 25)
_LACKS_FEATURE = ("no such module", "no such function", "no such table: json_", "no such tokenizer")
_ALTERED = ("no such table", "no such column", "malformed JSON", "Could not decode")
_RESTORE = "Restore it from a backup; or, if there is a journal, delete it to have it rebuilt."
_TROUBLES = {
    "SQLITE_FULL": "cannot be written: the disk is full. Free some space and try again.",
    "SQLITE_IOERR": "cannot be read or written. Check the disk and its free space, and try again.",
    "SQLITE_READONLY": "is read-only here. Views work; to write, use a writable copy.",
    "SQLITE_CANTOPEN": "cannot be opened. Check its permissions and those of its folder.",
    "SQLITE_BUSY": "is held by another program. Close that program and try again.",
    "SQLITE_TOOBIG": "cannot hold a text this large. Keep it in a file instead.",
}


class Database:
    def __init__(self, path: Path, warn: Callable[[str], None] = lambda message: None) -> None:
        """`warn` is told when another program keeps this one waiting."""
        self.path, self._warn = path, warn
        # A connection for each transaction, so that a Record can be shared by threads and forks.
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=NullPool)

    def _connect(self) -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise self._unfit_sqlite("it is too old")
        address = f"{self.path.as_uri()}?mode=rw"
        connection = sqlite3.connect(address, uri=True, timeout=0, isolation_level=None)
        self._patiently(connection, "PRAGMA synchronous = FULL")
        self._patiently(connection, "PRAGMA cache_size = -32768")
        return connection

    def _patiently(self, connection: sqlite3.Connection, statement: str) -> None:
        """Run a statement that needs a lock. SQLite's own wait would be deaf to Ctrl-C."""
        began, told = time.monotonic(), False
        while True:
            try:
                connection.execute(statement).fetchall()
                return
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - began
                if _error_name(error) != "SQLITE_BUSY" or waited > PATIENCE:
                    raise
            if waited > _SILENT_WAIT and not told:
                self._warn(f"Waiting for another program, which is using {self.path}.")
                told = True
            time.sleep(min(0.001 + waited / 4, 0.05))

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Connection]:
        with self._explained(), self._engine.connect() as db:
            connection = cast(sqlite3.Connection, db.connection.driver_connection)
            self._patiently(connection, "BEGIN IMMEDIATE" if write else "BEGIN")
            self._patiently(connection, "PRAGMA schema_version")  # Takes a reader's lock.
            yield db
            self._patiently(connection, "COMMIT")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            name, said = _error_name(cause), str(cause)
            if name in _TROUBLES:
                raise StoreError(f"{self.path} {_TROUBLES[name]}", path=str(self.path)) from error
            if said.startswith(_LACKS_FEATURE):
                raise self._unfit_sqlite(said) from error
            if name in ("SQLITE_CORRUPT", "SQLITE_NOTADB") or said.startswith(_ALTERED):
                message = f"{self.path} is damaged ({said}). {_RESTORE}"
                raise DamagedStore(message, path=str(self.path)) from error
            message = f"SQLite {sqlite3.sqlite_version} could not use {self.path}: {said}."
            raise StoreError(f"{message} Nothing was changed.", path=str(self.path)) from error

    def _unfit_sqlite(self, cause: str) -> StoreError:
        return StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, which record cannot use ({cause})."
            f" It needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, with FTS5 and JSON."
            " Install record under another Python, such as one from uv or conda-forge.",
            code="sqlite-too-old",
        )

    def revision(self) -> str:
        with self.transaction() as db:
            if db.exec_driver_sql("PRAGMA application_id").scalar() != schema.APPLICATION_ID:
                raise DamagedStore(f"{self.path} is not a record store. {_RESTORE}")
            return str(db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())

    def copy_to(self, destination: Path) -> None:
        """Write a consistent copy, which appears whole or not at all."""
        draft = draft_of(destination)
        try:
            draft.touch()
            with self._explained(), closing(self._connect()) as source:
                copy = Database(draft)
                source.execute("BEGIN")
                self._patiently(source, "PRAGMA schema_version")
                with copy._explained(), closing(copy._connect()) as target:
                    source.backup(target)
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)

    def vacuum(self) -> None:
        """Rewrite the file, so that no free page holds what was deleted."""
        with self._explained(), closing(self._connect()) as connection:
            self._patiently(connection, "VACUUM")


def _error_name(error: object) -> str:
    return "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])


def among(column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """`column IN values`, with one parameter however many values there are."""
    return column.in_(listed(values))


def listed(values: Collection[Any]) -> Select[Any]:
    return select(_VALUE).select_from(func.json_each(json.dumps(list(values))))


def insert(db: Connection, table: Table, rows: Sequence[tuple[Any, ...]], verb: str = "") -> None:
    """Add whole rows as tuples, which is several times quicker than as dictionaries."""
    if rows:
        statement = table.insert().prefix_with(verb).compile(db)
        db.exec_driver_sql(str(statement), list(rows))


def local_value(db: Connection, key: str) -> Any:
    value = db.scalar(select(schema.local.c.value).where(schema.local.c.key == key))
    return None if value is None else json.loads(value)


def set_local(db: Connection, key: str, value: Any) -> None:
    insert(db, schema.local, [(key, json.dumps(value))], "OR REPLACE")
