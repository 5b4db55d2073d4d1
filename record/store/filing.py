"""Which journal file holds each of the store's changes, and which changes await one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, select

from record.rules.change import Change
from record.rules.subjects import FORGOTTEN
from record.store import forgetting, history
from record.store.database import among, insert, local_value, set_local
from record.store.journal import Journal, fingerprint_of
from record.store.schema import changes, filed

_SHARED, _FINGERPRINT, _AWAITING = "shared", "journal fingerprint", "awaiting a journal file"
_LOCK = "journal.lock"


def is_shared(db: Connection) -> bool:
    return bool(local_value(db, _SHARED))


def share(db: Connection) -> None:
    if not is_shared(db):
        set_local(db, _SHARED, True)


def fingerprint(db: Connection) -> str | None:
    """That of the journal's files, as they were when the store last read or wrote one."""
    found: str | None = local_value(db, _FINGERPRINT)
    return found


def set_fingerprint(db: Connection, files: Collection[str]) -> None:
    if (now := fingerprint_of(files)) != local_value(db, _FINGERPRINT):
        set_local(db, _FINGERPRINT, now)


def files(db: Connection) -> dict[str, list[str]]:
    """The changes in each file that the store knows, in order."""
    query = select(filed.c.file, filed.c.change).join(changes, changes.c.hash == filed.c.change)
    found = defaultdict(list)
    for file, change in db.execute(query.order_by(changes.c.tick)).all():
        found[file].append(change)
    return dict(found)


def files_of(db: Connection, names: Collection[str]) -> set[str]:
    return set(db.scalars(select(filed.c.file).where(among(filed.c.change, names))))


def touched_by_forgetting(db: Connection) -> set[str]:
    """The files whose changes held anything that is now forgotten."""
    texts = history.values(db, FORGOTTEN)
    return files_of(db, {*(history.bringing(db, texts) if texts else ()), *forgetting.orders(db)})


def unfiled(db: Connection) -> list[str]:
    query = select(changes.c.hash).where(changes.c.hash.not_in(select(filed.c.change)))
    return list(db.scalars(query.order_by(changes.c.n)))


def note_files(db: Connection, changes_and_files: Sequence[tuple[str, str]]) -> None:
    insert(db, filed, changes_and_files, "OR IGNORE")


def forget_files(db: Connection, names: Collection[str]) -> None:
    db.execute(delete(filed).where(among(filed.c.file, names)))


@contextmanager
def postponing(local: Path) -> Iterator[None]:
    """Tell other commands that the awaiting changes are in hand. A kill releases the lock."""
    import fcntl

    local.mkdir(exist_ok=True)
    with open(local / _LOCK, "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def is_postponed(local: Path) -> bool:
    import fcntl

    try:
        with open(local / _LOCK, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def awaiting(db: Connection) -> list[str]:
    """The changes that a review has stored, and will write to one file when it ends."""
    return local_value(db, _AWAITING) or []


def postpone(db: Connection, names: Sequence[str]) -> None:
    set_local(db, _AWAITING, [*awaiting(db), *names])


def write(db: Connection, journal: Journal, new: Sequence[tuple[str, Change]] = ()) -> str | None:
    """Write these changes, and all that await a file, to one file. Returns its name."""
    earlier = awaiting(db)
    # A kill can land after the file is written and before the store has noted that.
    lacking = [name for name in earlier if not files_of(db, [name])]
    all_changes = [*history.in_order(db, lacking), *new]
    if earlier:
        set_local(db, _AWAITING, [])
    if not all_changes:
        return None
    file = journal.write(db, all_changes)
    note_files(db, [(name, file) for name, _ in all_changes])
    if (before := local_value(db, _FINGERPRINT)) is not None:
        set_local(db, _FINGERPRINT, fingerprint_of([file], before))
    return file
