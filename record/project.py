"""A project, and the transactions in which everything else happens.

The store is a cache of the checkout: the journal's files, and the followed files. Every transaction
first brings it in step with them, which costs little when they have not changed.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from record import settings
from record.project_folder import TRACKED_STORE
from record.rules.vocabulary import Vocabulary
from record.store import catch_up, filing, followed, provisional, renumbering
from record.store.catch_up import CaughtUp
from record.store.database import Database
from record.store.draft import Draft, Repeats
from record.store.file_writes import FileWrite, FileWrites
from record.store.journal import Journal
from record.store.renumbering import Renumbered
from record.store.store_file import StoreFile
from record.support import files, git
from record.support.interpreter import interpreter
from record.support.text import line
from record.worker.fingerprint import signature


class InStep(NamedTuple):
    """What it took to bring the store in step with the checkout."""

    journal: CaughtUp
    renumbered: list[Renumbered]
    """The entries that have lost their code to another, and of which the user has not been told."""


class Project:
    """A project's folder, settings and store. Every use case takes one as its first argument."""

    def __init__(
        self,
        root: Path,
        author: str | None = None,
        *,
        working_folder: Path | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        """`warn` is given what the user must hear whatever the command; by default it is logged."""
        files.guard_own_files(root)
        self.root = root
        self.warn: Callable[[str], None] = warn or logging.getLogger("record").warning
        self._working_folder = working_folder or root
        self.local = root / ".record"
        """The folder of what stays on this machine."""
        self.journal = Journal(root)
        self._file_writes = FileWrites(root, self.local / "unfinished-write.json")
        self._author = author
        self._settings = (signature(f"{root}/record.toml"), settings.load(root / "record.toml"))
        self._thread = threading.local()
        self._repeats: Repeats | None = None
        """Set within `one_journal_file`."""
        self._has_written = False
        self._file = StoreFile(root, self.warn)

    @property
    def database(self) -> Database:
        return self._file.database

    @property
    def set_aside(self) -> Journal:
        """The journal files that were taken away before git held them."""
        return self._file.set_aside

    @property
    def settings(self) -> settings.Settings:
        now = signature(f"{self.root}/record.toml")
        if now != self._settings[0]:
            self._settings = (now, settings.load(self.root / "record.toml"))
        return self._settings[1]

    @property
    def python(self) -> str:
        """The Python that runs the project's checks."""
        return interpreter(self.root, self.settings.python)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.settings.vocabulary

    @property
    def author(self) -> str:
        if not self._author:
            login = os.getenv("USER") or os.getenv("LOGNAME") or Path.home().name
            self._author = os.getenv("RECORD_AUTHOR") or git.user(self.root) or login or "unknown"
        return line(self._author).encode(errors="replace").decode()

    def locate(self, typed: str) -> Path:
        """A typed path: from the working folder if there is such a file, or else from the root."""
        near = self._working_folder / typed
        inside = self._working_folder.is_relative_to(self.root)
        return near if inside and os.path.lexists(near) else self.root / typed

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        # Inside another transaction, a second one could wait for the first for ever.
        if outer := getattr(self._thread, "connection", None):
            yield outer
            return
        with self.transaction() as db:
            if self._is_in_step(db):
                yield db
                return
        self._file.copy_if_read_only()
        with self.transaction(write=True) as db:
            done = self.bring_in_step(db)
        self._finish(done)
        with self.transaction() as db:
            yield db

    @contextmanager
    def writing(self, reason: str, *, importing: bool = False) -> Iterator[Draft]:
        """All that is written to the draft becomes one change, or nothing does.

        What followed files say now is recorded with it, and they are changed to say what it does.
        With `importing`, the draft sees the journal alone, and no followed file is changed.
        """
        self.insist_on_writable()
        filed, writes = None, list[FileWrite]()
        try:
            with self.transaction(write=True) as db:
                done = self.bring_in_step(db, derive=not importing)
                draft = Draft(db, reason, self._repeats)
                yield draft
                refusal = None if self._repeats else renumbering.surprise(draft, done.renumbered)
                if refusal:
                    draft.discard()
                else:
                    writes = [] if importing else self._plan_files(draft)
                    filed = self._store(draft, writes, importing=importing)
        except Exception:
            if filed:
                self.journal.remove(filed)
            raise
        finally:
            # After an interrupt the journal may have the change, which the next command must see.
            if writes and self._file_writes.is_unfinished():
                with self.transaction(write=True) as db:
                    if self._has_read_journal(db):
                        self._file_writes.finish(db)
        self._finish(done)
        if refusal:
            raise refusal
        if not self._has_written and git.is_tracked(self.root, "record.db"):
            self.warn(TRACKED_STORE)
        self._has_written = True

    @contextmanager
    def one_journal_file(self) -> Iterator[None]:
        """Within this block, changes are stored at once, but reach the journal together at its end.

        If the process is killed, the next command writes that file.
        """
        if self._repeats:
            yield
            return
        with filing.postponing(self.local):
            self._repeats = Repeats()
            try:
                yield
            finally:
                self._repeats = None
                with self.transaction() as db:
                    waiting = filing.awaiting(db)
                if waiting:
                    with self.transaction(write=True) as db:
                        filing.write(db, self.journal)

    def copy_store_to(self, path: Path) -> None:
        """Catch up, and write a consistent copy of the store."""
        # The copy waits for any writer, which in turn would wait for a transaction left open here.
        with self.reading():
            pass
        self.database.copy_to(path)

    @contextmanager
    def frozen(self) -> Iterator["Project"]:
        """The project as it is now, on a temporary copy of its store. Writes change only that."""
        import tempfile

        with tempfile.TemporaryDirectory(prefix="record-") as folder:
            self.copy_store_to(Path(folder, "record.db"))
            snapshot = _Snapshot(self, Path(folder, "record.db"))
            with snapshot.transaction(write=True) as db:
                provisional.make_permanent(db)
            yield snapshot

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Connection]:
        """A transaction on the store as it is, in step or not."""
        self._file.reopen_if_replaced()
        before = getattr(self._thread, "connection", None)
        try:
            with self.database.transaction(write=write) as db:
                self._thread.connection = db
                yield db
        finally:
            self._thread.connection = before

    def bring_in_step(self, db: Connection, *, derive: bool = True, join: bool = False) -> InStep:
        """Follow the journal's files, and with `derive` the followed files. See `catch_up`."""
        caught_up = self._catch_up(db, join=join)
        if not derive:
            provisional.drop(db)
        elif (now := followed.fingerprint(self.root, db)) != provisional.derived_from(db):
            from record.actions.importing import follow

            follow.derive(self, db)
            provisional.set_source(db, now)
            return InStep(caught_up, renumbering.news(db, quietly=caught_up.was_empty))
        return InStep(caught_up, [])

    def scrub(self) -> list[str]:
        """Remove the last traces of forgotten texts. Returns the journal files that changed."""
        with self.transaction(write=True) as db:
            affected = filing.touched_by_forgetting(db) & self.journal.names()
            rewritten = self.journal.scrub(db, affected)
            self.set_aside.scrub(db, self.set_aside.names())
        self.database.vacuum()
        return rewritten

    def insist_on_writable(self) -> None:
        self._file.insist_on_writable()

    def _catch_up(self, db: Connection, *, join: bool = False) -> CaughtUp:
        """Follow the journal's files, and tidy up after any command that was killed."""
        caught_up = CaughtUp()
        if join or not self._has_read_journal(db):
            caught_up = catch_up.catch_up(db, self.journal, self.set_aside, join=join)
        if not self._file.is_copy:
            self._file_writes.finish(db)
        if self._is_left_unfiled(db):
            filing.write(db, self.journal)
        return caught_up

    def _is_in_step(self, db: Connection) -> bool:
        return (
            self._has_read_journal(db)
            and not self._is_left_unfiled(db)
            and not (self._file_writes.is_unfinished() and not self._file.is_copy)
            and followed.fingerprint(self.root, db) == provisional.derived_from(db)
        )

    def _has_read_journal(self, db: Connection) -> bool:
        if not filing.is_shared(db):
            return not self.journal.exists()
        return filing.fingerprint(db) == self.journal.fingerprint(self.local / "journal-names.json")

    def _is_left_unfiled(self, db: Connection) -> bool:
        """Whether a review was killed before it wrote its journal file."""
        return (
            not self._file.is_copy
            and bool(filing.awaiting(db))
            and not filing.is_postponed(self.local)
        )

    def _plan_files(self, draft: Draft) -> list[FileWrite]:
        if not (provisional.derived_from(draft.db) and draft.touches_entries()):
            return []
        from record.actions.importing.write_back import plan_files

        return plan_files(self, draft)

    def _store(self, draft: Draft, writes: list[FileWrite], *, importing: bool) -> str | None:
        """Seal the draft and write its files. Returns its journal file, if that is written now."""
        db = draft.db
        if draft.is_empty():
            draft.discard()
        elif importing or (provisional.derived_from(db) and draft.touches_entries()):
            provisional.set_source(db, None)
        changes = provisional.make_permanent(db)
        if not draft.is_empty():
            changes.append(draft.seal(self.author))
            if writes:
                self._file_writes.begin(changes[-1][0], writes)
        if not (changes and filing.is_shared(db)):
            return None
        if self._repeats:
            filing.postpone(db, [name for name, _ in changes])
            return None
        return filing.write(db, self.journal, changes)

    def _finish(self, done: InStep) -> None:
        """What must wait until the transaction that caught up is committed."""
        if self._file.is_copy:
            return
        if done.journal.needs_scrub:
            self.scrub()
        if done.journal.set_aside:
            self.warn(catch_up.describe_set_aside(done.journal.set_aside))
        for each in done.renumbered:
            self.warn(renumbering.describe(each))


class _Snapshot(Project):
    """A project whose store is a copy that no longer follows the checkout."""

    def __init__(self, project: Project, store: Path) -> None:
        vars(self).update(vars(project))
        self._database, self._thread = Database(store), threading.local()

    @property
    def database(self) -> Database:
        return self._database

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Connection]:
        with self.database.transaction(write=write) as db:
            yield db

    def reading(self) -> AbstractContextManager[Connection]:  # type: ignore[override]
        return self.transaction()

    @contextmanager
    def writing(self, reason: str, *, importing: bool = False) -> Iterator[Draft]:
        with self.transaction(write=True) as db:
            draft = Draft(db, reason)
            yield draft
            if draft.is_empty():
                draft.discard()
            else:
                draft.seal(self.author)
