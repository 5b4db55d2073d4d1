"""Verify the store, back it up, and forget a text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection

from record.actions import drafting
from record.actions.sharing.sync import check_journal
from record.errors import DamagedStore, NotFound, RecordError, StoreError
from record.project import Project
from record.rules import fact_keys, redaction, rewording
from record.rules.graphs import reach
from record.rules.subjects import FORGOTTEN, REDACTED
from record.store import filing, forgetting, history, index, lookup, provisional, runs, texts
from record.store.draft import Draft
from record.support.files import Place
from record.support.limits import MOST_FILE
from record.worker.fingerprint import digest

_GAP = "no-"
_NO_HISTORY = digest(b"")


@dataclass
class Verified:
    ok: bool
    head: str
    """A hash of the whole history. Kept elsewhere, it shows later that nothing was rewritten."""
    changes: int
    problems: list[str]
    gaps: list[str] = field(default_factory=list)
    """Each change that others follow and that the journal lacks, as after `git revert`."""


@dataclass
class Forgotten:
    hash: str
    journal_files: list[str]
    """Rewritten without the text. Earlier git commits still hold it."""
    backups: list[str]
    """Automatic backups, which may still hold it."""
    files: list[str] = field(default_factory=list)
    """The Markdown files that the text was read from, and that still hold it."""


def verify(project: Project, *, head: str | None = None, repair: bool = False) -> Verified:
    """Check the file, every hash, and that the current state is what the changes say.

    `head` is a hash from an earlier verification, which must still be part of the history.
    `repair` rebuilds the current state from the changes, if those are sound.
    """
    from record.store import integrity

    problems: list[str] = []
    try:
        with project.transaction() as db:
            problems += integrity.damage(db)
        if repair and not problems:
            with project.transaction(write=True) as db:
                index.rebuild(db)
        problems += _journal_problems(project, catch_up=not problems)
        problems += integrity.drift(project.database)
        with project.transaction() as db:
            parents = history.parents(db)
            for name in provisional.names(db):
                del parents[name]
            gaps = history.gaps(db) if filing.is_shared(db) else {}
            described = _describe_gaps(db, gaps) if not problems else []
    except DamagedStore as error:
        return Verified(False, "", 0, [*problems, str(error)])
    problems += _lost_since(head.lower().split("+"), parents) if head else ()
    latest = sorted(parents.keys() - {parent for each in parents.values() for parent in each})
    now = "+".join([*(latest or [_NO_HISTORY]), *(_GAP + name[:16] for name in sorted(gaps))])
    return Verified(not problems, now, len(parents), problems, described)


def _journal_problems(project: Project, *, catch_up: bool) -> list[str]:
    try:
        with project.reading() if catch_up else project.transaction() as db:
            check_journal(project, db, project.journal.names())
    except StoreError:
        raise
    except RecordError as error:
        return [str(error)]
    return []


def _describe_gaps(db: Connection, gaps: Mapping[str, str]) -> list[str]:
    reasons = {name: change.reason for name, change in history.load(db, set(gaps.values()))}
    return [
        f"change {missing[:12]} is not in the journal; {later[:12]} ({reasons[later]}) follows it"
        for missing, later in gaps.items()
    ]


def _lost_since(kept: Sequence[str], parents: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """What an earlier head vouched for and is gone. A head lists the gaps that it already had."""
    old_gaps = tuple(part.removeprefix(_GAP) for part in kept if part.startswith(_GAP))
    heads = []
    for part in (part for part in kept if not part.startswith(_GAP)):
        found = [name for name in (*parents, _NO_HISTORY) if name.startswith(part)]
        if len(part) < 8 or not found:
            yield f"the head {part} is not in this history, which was cut or rewritten"
        heads += [name for name in found if name in parents]
    for name in reach(heads, lambda name: parents.get(name, ())):
        if name not in parents and not name.startswith(old_gaps):
            yield f"change {name[:12]}, which came before that head, is no longer in this history"


def backup(project: Project, destination: Place) -> Path:
    """Write a consistent copy of the store, while others go on writing."""
    path = Path(destination).absolute()
    if path.exists():
        raise RecordError(
            f"{destination} exists. Name a new file for the backup.",
            code="file-in-the-way",
            path=str(path),
        )
    if not path.parent.is_dir():
        raise NotFound(f"There is no folder {path.parent}. Make it first.", path=str(path.parent))
    project.copy_store_to(path)
    return path


def texts_holding(project: Project, secret: str) -> dict[str, str | None]:
    """The hashes of the texts that contain these words, each with its file if it has one."""
    if not secret:
        raise RecordError("Give the words to look for.", code="bad-option")
    secret = secret.encode(errors="replace").decode()
    with project.reading() as db:
        typed = (redaction.text_hash(text) for *_, text in forgetting.holding(db, secret))
        return {**dict.fromkeys(typed), **texts.containing(db, secret.encode())}


def forget(project: Project, hash: str, *, reason: str = "") -> Forgotten:
    """Remove a text for good, from the store's bytes and from the journal."""
    with project.writing("", importing=True) as draft:
        db, prefix = draft.db, hash.lower()
        typed = list(forgetting.with_hash(db, prefix)) if len(hash) >= 8 else []
        found = {redaction.text_hash(text) for *_, text in typed}
        found.update(texts.starting_with(db, prefix) if len(hash) >= 8 else ())
        if len(found) != 1:
            raise NotFound(
                f"{hash!r} is not the hash of one stored text. Give at least 8 characters of it;"
                " `record runs RUN` and `record forget --find WORDS` show hashes. If the text is"
                " only in a followed file, edit that file.",
                code="no-such-text",
                hash=hash,
            )
        [name] = found
        if runs.rests_on_text(db, name):
            raise RecordError(
                f"{hash} lists a run's inputs or libraries, and holds no file's content."
                " The state of checks rests on it, so it is kept.",
                code="text-in-use",
                hash=name,
            )
        words = typed[0][2] if typed else texts.strings(db, [name])[name]
        about = history.subjects_naming(db, name)
        draft.reason = drafting.line(reason, "reason") or f"forget {name[:12]}"
        draft.set(FORGOTTEN, name, True)
        for change_name, change, _ in typed:
            draft.set(REDACTED, f"{change_name} {name}", redaction.masked_hash(change))
            about.update(row.subject for row in change.rows)
        for entry in lookup.heads(db, about) if typed else ():
            _keep_wording(draft, entry, words)
        paths = [path for _, path, _ in lookup.imported_files(db, about)]
    rewritten = project.scrub()
    backups = sorted(map(str, (project.local / "backups").glob("*")))
    still = [path for path in paths if _holds(project.root / path, words)]
    return Forgotten(name, rewritten, backups, still)


def _keep_wording(draft: Draft, entry: str, words: str) -> None:
    """Forgetting a title or a statement does not change what the entry asserts."""
    before = [draft.value(entry, key) or "" for key in ("title", "statement")]
    after = [redaction.marker(part) if part == words else part for part in before]
    if after != before:
        pair = sorted(rewording.wording(*parts) for parts in (before, after))
        draft.set(entry, fact_keys.MINOR + " ".join(pair), True)


def _holds(path: Path, words: str) -> bool:
    """Whether a file has these words, however it wraps them."""
    if not path.is_file() or path.stat().st_size > MOST_FILE:
        return False
    return " ".join(words.split()) in " ".join(path.read_text("utf-8", "replace").split())
