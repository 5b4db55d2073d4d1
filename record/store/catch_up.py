"""Make the store hold just the changes that the journal's files hold, as a fresh clone's would."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from record.errors import NeedsSync
from record.rules.change import Change
from record.rules.subjects import FORGOTTEN
from record.store import filing, forgetting, history, index, provisional, texts
from record.store.journal import Journal
from record.support.git_process import NoAnswer, ask, work_tree
from record.support.text import count, some

_TEXT_BYTES_AT_ONCE = 8 << 20
_FEW_FILES = 100
_REMEDY = "`record sync --keep` brings that back, and `record sync --drop` gives it up."


class CaughtUp(NamedTuple):
    received: int = 0
    dropped: int = 0
    set_aside: tuple[str, ...] = ()
    """The reasons of the dropped changes that git never held."""
    needs_scrub: bool = False
    """Something forgotten may still lie in a journal file, or in the store's free pages."""
    was_empty: bool = False


def catch_up(db: Connection, journal: Journal, aside: Journal, *, join: bool = False) -> CaughtUp:
    """Drop the changes whose files have gone, and take in the new files.

    A file that git never held is first written again in `aside`. A store that was never shared
    and has changes of its own is refused, unless it is to `join` the journal.
    """
    present, known = journal.names(), filing.files(db)
    gone, new = known.keys() - present, present - known.keys()
    result = CaughtUp()
    if gone or new:
        provisional.drop(db)
        provisional.set_source(db, None)
        saved = _set_aside(db, aside, [known[file] for file in _never_committed(journal, gone)])
        was_empty = not history.current_heads(db)
        result = _exchange(db, journal, known, gone, new)
        result = result._replace(set_aside=saved, was_empty=was_empty)
    if not (join or filing.is_shared(db)) and (
        own := set(filing.unfiled(db)).difference(provisional.names(db))
    ):
        raise NeedsSync(
            f"There is a journal, and it lacks {count(len(own), 'change')} made here before the"
            " record was shared. Run `record sync`, which adds them to it."
        )
    filing.share(db)
    filing.set_fingerprint(db, present)
    for file in aside.names() & new:
        aside.remove(file)
    return result


def _never_committed(journal: Journal, files: set[str]) -> list[str]:
    """Those of the files that no commit or stash holds; all of them if git cannot say."""
    tree = work_tree(journal.root)
    if not files or tree is None:
        return sorted(files)
    folder = journal.folder.relative_to(tree)
    paths = [f"{folder}/{file}.jsonl" for file in files] if len(files) <= _FEW_FILES else [folder]
    history = ("--all", "--reflog", "--full-history", "--root", "--no-show-signature")
    added = ("--diff-filter=A", "--no-renames", "--name-only", "--format=", "-z")
    try:
        listed = ask(tree, "--literal-pathspecs", "log", *history, *added, "--", *map(str, paths))
    except NoAnswer:
        return sorted(files)
    held = {path.rpartition("/")[2] for path in listed.decode(errors="replace").split("\0")}
    return sorted(file for file in files if f"{file}.jsonl" not in held)


def _set_aside(db: Connection, aside: Journal, files: list[list[str]]) -> tuple[str, ...]:
    saved: list[Change] = []
    for names in files:
        changes = history.in_order(db, names)
        aside.write(db, changes)
        saved += [change for _, change in changes]
    return tuple(change.reason for change in sorted(saved, key=lambda change: change.tick))


def describe_set_aside(reasons: Sequence[str]) -> str:
    which = some(list(dict.fromkeys(reasons)), 3, "; ")
    return (
        f"Set aside {count(len(reasons), 'change')} ({which}),"
        f" whose journal files were removed before git held them. {_REMEDY}"
    )


def reminders(aside: Journal) -> list[str]:
    """A warning, for as long as anything is set aside."""
    names = aside.names()
    if not names:
        return []
    return [
        f"Work that git never held is set aside ({count(len(names), 'journal file')}). {_REMEDY}"
    ]


def _exchange(
    db: Connection, journal: Journal, known: dict[str, list[str]], gone: set[str], new: set[str]
) -> CaughtUp:
    staying = {name for file in known.keys() - gone for name in known[file]}
    dropped = {name for file in gone for name in known[file]} - staying
    reread: set[str] = set()
    if dropped & history.changes_about(db, FORGOTTEN):
        # What only a dropped change forgot is part of this checkout still.
        reread = filing.touched_by_forgetting(db) - gone
    leaving = dropped | {name for file in reread for name in known[file]}
    removed = index.remove(db, leaving)
    filing.forget_files(db, gone)
    index.delete_texts(db, removed.texts - history.still_brought(db, removed.texts))
    reader = _Reader(db, journal)
    for file in sorted(new | reread):
        reader.read(file)
    first = reader.store()
    needs_scrub = reader.check_forgotten()
    index.refresh(db, removed, first)
    return CaughtUp(len(reader.stored - leaving), len(dropped - reader.stored), (), needs_scrub)


class _Reader:
    """Takes journal files into the store."""

    def __init__(self, db: Connection, journal: Journal) -> None:
        self._db, self._journal = db, journal
        self._changes: dict[str, Change] = {}
        self._filed: list[tuple[str, str]] = []
        self._redacted: set[str] = set()
        self._erased: dict[str, str] = {}
        """The file that lacks each text on the grounds that it was forgotten."""
        self._held: set[str] = set()
        self._batch: dict[str, texts.Stored] = {}
        self._batch_bytes = 0
        self._forgets = False
        self.stored: set[str] = set()

    def read(self, file: str) -> None:
        def take(text: texts.Stored) -> None:
            if text.absent == texts.FORGOTTEN:
                self._erased[text.hash] = file
            if text.content is not None:
                self._held.add(text.hash)
            if text.content is not None or text.hash not in self._batch:
                self._batch[text.hash] = text
            self._batch_bytes += len(text.content or b"")
            if self._batch_bytes > _TEXT_BYTES_AT_ONCE:
                self._flush()

        decoder = self._journal.read(file, take)
        self._changes.update(decoder.changes)
        self._filed += [(name, file) for name in decoder.changes]
        self._redacted |= decoder.redacted

    def store(self) -> int | None:
        """Append the changes that were read. Returns the place of the first."""
        self._flush()
        known = history.known(self._db, self._changes)
        new = {name: change for name, change in self._changes.items() if name not in known}
        self._forgets = any(row.subject == FORGOTTEN for each in new.values() for row in each.rows)
        first = history.append(self._db, sorted(new.items(), key=lambda named: named[1].tick))
        filing.note_files(self._db, self._filed)
        self._changes = {name: self._changes[name] for name in self._redacted}
        self.stored = set(new)
        return first if new else None

    def check_forgotten(self) -> bool:
        """Refuse a file that lacks what nobody forgot. Returns whether a scrub is needed."""
        forgotten, orders = history.values(self._db, FORGOTTEN).keys(), forgetting.orders(self._db)
        for text in self._erased.keys() - forgotten:
            cause = "it lacks a text that nobody has forgotten"
            raise self._journal.damaged(self._erased[text], cause)
        for name in self._redacted:
            if not forgetting.is_vouched_for(self._changes[name], orders.get(name)):
                raise self._journal.damaged(dict(self._filed)[name], "its words were altered")
        return self._forgets or _overlap(self._held, forgotten) or _overlap(self.stored, orders)

    def _flush(self) -> None:
        texts.put(self._db, self._batch.values())
        self._batch, self._batch_bytes = {}, 0


def _overlap(names: set[str], others: Collection[str]) -> bool:
    return not names.isdisjoint(others)
