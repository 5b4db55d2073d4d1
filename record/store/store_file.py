"""A project's record.db: made if it is missing, upgraded if old, and copied if read-only."""

import os
import weakref
from collections.abc import Callable
from pathlib import Path

from record.errors import NotFound, StoreError
from record.store import private_runs, schema
from record.store.database import Database
from record.store.journal import Journal
from record.support import git
from record.worker.fingerprint import signature

MACHINE_LOCAL = ("/.record/", "/record.db-*", ".*.tmp", "__pycache__/", "/record.db")
"""What git must ignore in a project."""


def create(root: Path) -> bool:
    """Make an empty store that git ignores. Returns False if there was one already."""
    from record.store import migrate

    git.ignore(root, MACHINE_LOCAL)
    is_new = not (root / "record.db").exists()
    if is_new:
        migrate.create(root / "record.db")
    return is_new


class StoreFile:
    """A read-only project must catch up with its checkout too, and does so in a temporary copy."""

    database: Database
    set_aside: Journal
    """The journal files that were taken away before git held them."""
    _copied: str | None
    """The signature of a read-only store, while a temporary copy stands in for it."""

    def __init__(self, root: Path, warn: Callable[[str], None]) -> None:
        self._root, self._path, self._warn = root, root / "record.db", warn
        self._open()

    @property
    def is_copy(self) -> bool:
        return self._copied is not None

    def reopen_if_replaced(self) -> None:
        """Notice that the file was deleted, or that it has changed since it was copied."""
        if self.is_copy:
            is_replaced = self._copied != signature(str(self._path))
        else:
            is_replaced = not self._path.exists()
        if is_replaced:
            self._open()

    def copy_if_read_only(self) -> None:
        if self.is_copy or self._is_writable():
            return
        import shutil
        import tempfile

        from record.store import migrate

        folder = Path(tempfile.mkdtemp(prefix="record-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._copied = signature(str(self._path))
        if self._path.exists():
            self.database.copy_to(folder / "record.db")
        else:
            migrate.create(folder / "record.db")
        self.database = Database(folder / "record.db")
        self.set_aside = Journal(self._root, folder / "set-aside")

    def insist_on_writable(self) -> None:
        if not self._is_writable():
            raise StoreError(
                f"{self._path} is read-only here. Views work; to write, use a writable copy.",
                path=str(self._path),
            )
        if self.is_copy:
            self._open()

    def _open(self) -> None:
        self.database = Database(self._path, self._warn)
        self.set_aside = Journal(self._root, ".record/set-aside")
        self._copied = None
        if not self._path.exists():
            self._make_empty()
        if (revision := self.database.revision()) != schema.REVISION:
            from record.store import migrate

            self.copy_if_read_only()
            backups = self.database.path.parent / ".record/backups"
            migrate.upgrade(self.database, revision, backups / f"schema-{revision}.db")
        private_runs.separate(self.database, Journal(self._root))

    def _make_empty(self) -> None:
        """The first transaction fills it from the journal."""
        if not Journal(self._root).exists():
            raise NotFound(
                f"{self._path} is missing, and there is no journal to rebuild it from."
                " Restore it from a backup, or start an empty one with `record init`.",
                code="no-store",
                path=str(self._path),
            )
        self.copy_if_read_only()
        if not self.is_copy:
            create(self._root)

    def _is_writable(self) -> bool:
        may_write_store = os.access(self._path, os.W_OK) or not self._path.exists()
        return os.access(self._root, os.W_OK) and may_write_store
