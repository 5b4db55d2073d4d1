"""What the store knows of private runs, beyond their facts.

A run's fact names the texts that are shared. Where its full texts are is known only to this store,
as is the queue of runs of which more may yet be shared.
"""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from sqlalchemy import Connection, delete, select

from record.errors import RecordError
from record.rules.run import StoredRun
from record.rules.subjects import AMENDMENTS
from record.rules.withholding import place_read
from record.store import history, runs, texts
from record.store.database import Database, among, insert, local_value, set_local
from record.store.journal import Journal
from record.store.schema import facts, local, shapes
from record.store.schema import runs as run_index
from record.store.schema import texts as text_rows
from record.support import private_paths
from record.worker import fingerprint as fp

_FULL, _QUEUED, _SEPARATED = "private run ", "privacy queue ", "privacy separated"


class TextNames(TypedDict):
    """The hashes of a run's results and of its output."""

    results: str
    output: str


class SharedTexts(TextNames):
    private: list[str]
    """Why they are not the full ones, as in "file data.csv" or "variable TOKEN"."""


class Read(NamedTuple):
    """An input of a run. If its content was kept, it is stored under `hash`."""

    kind: str
    path: str
    hash: str


class Waiting(TypedDict):
    """A run of which more may be shared once git can judge its files."""

    paths: list[str]
    is_all: bool
    """Whether nothing else keeps its free text private."""
    rules: dict[str, tuple[int, str]] | None
    """The size and hash that each ignore file above them had, if that is known."""


def remember_full_texts(db: Connection, names: Mapping[str, TextNames]) -> None:
    _write(db, _FULL, names)


def full_texts(db: Connection, ids: Collection[str]) -> dict[str, TextNames]:
    """Of those of these runs that are private and were made here."""
    rows = db.execute(select(local).where(among(local.c.key, [_FULL + id for id in ids])))
    return {key.removeprefix(_FULL): json.loads(value) for key, value in rows}


def amendments(db: Connection, ids: Collection[str]) -> dict[str, SharedTexts]:
    query = select(facts.c.key, facts.c.value).where(facts.c.subject == AMENDMENTS)
    rows = db.execute(query.where(among(facts.c.key, ids)).order_by(facts.c.n))
    return {id: json.loads(value) for id, value in rows}


def enqueue(db: Connection, waiting: Mapping[str, Waiting]) -> None:
    _write(db, _QUEUED, waiting)


def queued(db: Connection) -> dict[str, Waiting]:
    rows = db.execute(select(local).where(local.c.key.between(_QUEUED, _QUEUED + "~")))
    return {key.removeprefix(_QUEUED): json.loads(value) for key, value in rows}


def dequeue(db: Connection, ids: Collection[str]) -> None:
    db.execute(delete(local).where(among(local.c.key, [_QUEUED + id for id in ids])))


def _write(db: Connection, prefix: str, values: Mapping[str, Any]) -> None:
    rows = [(prefix + id, json.dumps(value)) for id, value in values.items()]
    insert(db, local, rows, "OR REPLACE")


def file_hashes(db: Connection, stored: Mapping[str, StoredRun]) -> dict[str, list[Read]]:
    """What each run read."""
    lists = {name for run in stored.values() for name in (run["inputs"], run.get("sources", ""))}
    documents = texts.documents(db, lists)

    def as_read(run: StoredRun, kind: str, path: str, fingerprint: str) -> Read:
        if kind.startswith(fp.CACHE):
            return Read(fp.DATA, path, kind.removeprefix(fp.CACHE))
        if kind.startswith(fp.PYTHON):
            sources = documents.get(run.get("sources", ""), {})
            kind, fingerprint = fp.SOURCE, sources.get(path, fingerprint)
        return Read(kind, path, run.get("exact", {}).get(path, fingerprint))

    return {
        id: [as_read(run, *item) for item in documents.get(run["inputs"], ())]
        for id, run in stored.items()
    }


def ignored_inputs(db: Connection, root: Path) -> set[str]:
    """The files and folders that some run has read, and that are private as things stand now."""
    read = (item for shape in db.scalars(select(shapes.c.shape)) for item in json.loads(shape))
    places = {place_read(kind, path) for kind, path in read}
    return private_paths.judge(root, {place for place in places if place}).private


def readers(db: Connection, stored: Mapping[str, StoredRun], places: Collection[str]) -> set[str]:
    """Those of the runs that read any of these files or folders."""
    listed = file_hashes(db, stored) if places else {}
    return {id for id in listed if any(place_read(*item) in places for item in listed[id])}


def withdraw_ignored(db: Connection, root: Path) -> None:
    """Before a store's first journal, make private what git has come to ignore since it was read.

    The runs that read it are queued, so that their numbers get shared.
    """
    places = ignored_inputs(db, root)
    if not places:
        return
    stored = runs.load(db, db.scalars(select(run_index.c.id)).all())
    amended, affected = amendments(db, stored), readers(db, stored, places)

    def told(ids: Collection[str]) -> set[str]:
        versions: list[StoredRun | SharedTexts] = [stored[id] for id in ids]
        versions += [amended[id] for id in ids if id in amended]
        return {name for each in versions for name in (each["results"], each["output"])}

    texts.make_private(db, texts.of_files(db, places))
    texts.make_private(db, told(affected) - told(stored.keys() - affected))
    enqueue(
        db, dict.fromkeys(affected - queued(db).keys(), Waiting(paths=[], is_all=False, rules=None))
    )


def is_separated(db: Connection) -> bool:
    return bool(local_value(db, _SEPARATED))


def separate(database: Database, journal: Journal) -> None:
    """Make private whatever the runs of version 0.1.0 stored and no journal has had.

    That version kept private and shareable texts together, and saw neither variables nor the
    reads of native code. The runs are queued, so that what is harmless in them gets shared.
    """
    with database.transaction() as db:
        if is_separated(db):
            return
    if os.access(database.path, os.W_OK) and os.access(database.path.parent, os.W_OK):
        with database.transaction(write=True) as db:
            if not is_separated(db):
                _separate(db, journal)


def _separate(db: Connection, journal: Journal) -> None:
    stored = runs.load(db, db.scalars(select(run_index.c.id)).all())
    old = {id: run for id, run in stored.items() if "private" not in run}
    if old:
        files = set(db.scalars(select(text_rows.c.hash).where(text_rows.c.path.is_not(None))))
        if local_value(db, "shared"):
            texts.make_private(db, files - _published(db, journal, files))
        else:
            told = {name for run in old.values() for name in (run["results"], run["output"])}
            texts.make_private(db, files | told)
            waiting = {
                id: Waiting(
                    paths=[path for _, path, name in inputs if name in files],
                    is_all=False,
                    rules=None,
                )
                for id, inputs in file_hashes(db, old).items()
            }
            enqueue(db, waiting)
    set_local(db, _SEPARATED, True)


def _published(db: Connection, journal: Journal, names: set[str]) -> set[str]:
    """Those of the texts whose contents are in the journal."""
    found: set[str] = set()
    for change in history.bringing(db, names):
        brought: list[texts.Stored] = []
        try:
            journal.read(change, brought.append)
        except RecordError:  # It is on another branch, or damaged.
            continue
        found.update(text.hash for text in brought if text.content is not None)
    return found
