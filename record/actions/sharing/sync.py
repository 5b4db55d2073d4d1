"""Start sharing the record through its journal, and deal with work that was set aside."""

import time
from dataclasses import dataclass, field

from sqlalchemy import Connection

from record.actions import privacy
from record.errors import RecordError
from record.project import Project
from record.rules import fact_keys
from record.store import catch_up, filing, forgetting, history, lookup, private_runs, provisional
from record.store.journal import Journal
from record.store.renumbering import Renumbered
from record.store.store_file import MACHINE_LOCAL
from record.support import git
from record.support.local_state import HashCache


@dataclass
class Synced:
    received: int = 0
    sent: int = 0
    dropped: int = 0
    backup: str | None = None
    """The folder that still holds what `drop` gave up."""
    untracked: bool = False
    """Whether record.db had to be taken out of git's index."""
    renumbered: list[Renumbered] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def sync(project: Project, *, keep: bool = False, drop: bool = False) -> Synced:
    """Write to the journal all that it lacks, and check its files. It runs no check.

    `keep` puts back the changes that were set aside, and those whose files have gone since the
    last command. `drop` gives up the changes that were set aside.
    """
    if keep and drop:
        raise RecordError("Give either --keep or --drop, not both.", code="bad-option")
    project.insist_on_writable()
    journal, result = project.journal, Synced()
    git.ignore(project.root, MACHINE_LOCAL)
    with project.transaction(write=True) as db:
        check_journal(project, db, journal.names() & filing.files(db).keys())
        if not filing.is_shared(db):
            private_runs.withdraw_ignored(db, project.root)
        if keep:
            result.sent += _put_back(project, db)
        done = project.bring_in_step(db, join=True)
        result.received, result.dropped = done.journal.received, done.journal.dropped
        result.renumbered = done.renumbered or _provisional_renumberings(db)
        result.sent += _write_the_rest(db, journal)
        result.conflicts = lookup.in_conflict(db)
        # Git may have brought back a file from before a text was forgotten.
        journal.scrub(db, filing.touched_by_forgetting(db))
    journal.start()
    if done.journal.needs_scrub:
        project.scrub()
    if drop:
        result.backup = _give_up(project)
    result.warnings += catch_up.reminders(project.set_aside)
    result.warnings += privacy.share_held_back(project)
    result.untracked = git.untrack(project.root, "record.db")
    if git.ignored_at(f"{journal.folder}/{'0' * 64}.jsonl"):
        result.warnings.append(
            "Git ignores the files in journal/, so a commit would not share them."
            " Add the lines !/journal/ and !/journal/*.jsonl to the end of .gitignore."
        )
    return result


def check_journal(project: Project, db: Connection, names: set[str]) -> None:
    """Refuse if any of these files is damaged."""
    digests = HashCache(project.local / "journal.json")
    orders = forgetting.orders(db)
    for name in sorted(names):
        parts = {str(path): digests.known(str(path)) for path in project.journal.parts(name)}
        if any(sound != str(len(parts)) for sound, _ in parts.values()):
            read = project.journal.read(name)
            for change in read.redacted:
                if not forgetting.is_vouched_for(read.changes[change], orders.get(change)):
                    raise project.journal.damaged(name, "its words were altered")
            for path, (_, signature) in parts.items():
                digests.learn(path, signature, str(len(parts)))
    digests.save()


def _put_back(project: Project, db: Connection) -> int:
    """Restore journal files from the store and from those set aside. Returns how many changes."""
    journal, restored = project.journal, 0
    present = journal.names()
    for file, names in filing.files(db).items():
        if file not in present:
            journal.write(db, history.in_order(db, names))
            restored += len(names)
    for file in project.set_aside.names() - journal.names():
        restored += len(project.set_aside.read(file).changes)
        project.set_aside.move(file, journal)
    return restored


def _write_the_rest(db: Connection, journal: Journal) -> int:
    """File the changes from before the record was shared, and the provisional ones."""
    derived, waiting = provisional.make_permanent(db), filing.awaiting(db)
    last = {*waiting, *(name for name, _ in derived)}
    earlier = [name for name in filing.unfiled(db) if name not in last]
    for named in history.load(db, earlier):
        filing.write(db, journal, [named])
    if derived:
        filing.write(db, journal, derived)
    return len(earlier) + len(derived)


def _provisional_renumberings(db: Connection) -> list[Renumbered]:
    lost = {
        row.subject: fact_keys.name_in(row.key)
        for _, change in history.load(db, provisional.names(db))
        for row in change.rows
        if row.key.startswith(fact_keys.COLLIDED)
    }
    return [Renumbered(lost[id], now.code, now.title) for id, now in lookup.heads(db, lost).items()]


def _give_up(project: Project) -> str | None:
    names = project.set_aside.names()
    if not names:
        return None
    stamp = time.strftime(f"%Y-%m-%d-%H%M%S-{min(names)[:8]}")
    backup = Journal(project.root, project.local / "backups" / stamp)
    for name in names:
        project.set_aside.move(name, backup)
    return str(backup.folder)
