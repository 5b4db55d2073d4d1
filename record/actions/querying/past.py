"""The record as it stood at a commit, or at an earlier time. The project itself is only read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from record.errors import RecordError
from record.project import Project
from record.rules.check_state import RunStamp, State
from record.rules.standing import judge
from record.rules.subjects import FOLLOWED
from record.state import redact
from record.state.evaluation import Evaluation
from record.store import history, index, runs
from record.store.database import Database
from record.support import git_commits
from record.support.git_process import NoAnswer, work_tree
from record.support.text import interval

_DATE = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[T ].*)?")
_OWN_FILES = (
    ".record",
    "journal",
    "record.db",
    "record.db-wal",
    "record.db-shm",
    "record.db-journal",
)
_STATE_AFTER: dict[str, State] = {"passed": "passed", "failed": "failed", "error": "error"}


class Moment(NamedTuple):
    time: datetime
    commit: str | None


def moment_of(project: Project, since: str) -> Moment:
    """What `since` means: a date, a commit, or an interval before now such as 7d."""
    tree = work_tree(project.root)
    try:
        commit = tree and not _DATE.fullmatch(since) and git_commits.find(tree, since)
        if tree and commit:
            commit = git_commits.fork_point(tree, commit)
            return Moment(git_commits.time_of(tree, commit), commit)
        time = _time(since)
        with project.reading() as db:
            follows = bool(history.values(db, FOLLOWED))
        # The store knows only when it noticed an edit to a followed file. Git knows when it was.
        return Moment(time, git_commits.last_before(tree, time) if tree and follows else None)
    except NoAnswer as error:
        raise _no_answer(since, error) from None


def _time(since: str) -> datetime:
    try:
        if _DATE.fullmatch(since):
            return datetime.fromisoformat(since).astimezone()
        return datetime.now().astimezone() - timedelta(seconds=interval(since))
    except (ValueError, OverflowError, RecordError):
        raise RecordError(
            f"{since!r} is neither a date nor a commit here. Write one like 2026-10-30, 7d or main."
            " A shallow clone may need `git fetch --unshallow`.",
            code="bad-option",
            since=since,
        ) from None


def _no_answer(since: str, error: NoAnswer) -> RecordError:
    return RecordError(
        f"Git cannot give the record as of {since}: {error}. Check the repository.",
        code="git-failed",
        since=since,
    )


@contextmanager
def evaluated_at(project: Project, moment: Moment) -> Iterator[Evaluation | None]:
    """The record then, or None if there was none."""
    with TemporaryDirectory(prefix="record-") as name:
        scratch, tree = Path(name).resolve(), work_tree(project.root)
        if tree and moment.commit:
            try:
                git_commits.write_out(tree, moment.commit, scratch, _OWN_FILES)
            except NoAnswer as error:
                raise _no_answer(moment.commit[:12], error) from None
            root = scratch / project.root.relative_to(tree)
            is_committed = root.resolve() == root  # An ignored project is only linked to.
            if is_committed and not (root / "record.toml").is_file():
                yield None
                return
            if is_committed and ((root / "journal").is_dir() or (root / "record.db").is_file()):
                then = _EarlierProject(root, project)
                with then.reading() as db, redact.shared(db, then.root):
                    yield Evaluation(then, db)
                return
        # A commit without the record's history says only when it was made.
        with TemporaryDirectory(dir=scratch) as empty:
            yield from _from_the_store(project, Path(empty, "record.db"), moment.time)


class _EarlierProject(Project):
    """A commit's files. Whatever Python they name, today's is the one that is asked."""

    def __init__(self, root: Path, present: Project) -> None:
        self._python = present.python
        super().__init__(root, present.author)

    @property
    def python(self) -> str:
        return self._python


def _from_the_store(project: Project, copy: Path, time: datetime) -> Iterator[Evaluation]:
    """Works on a copy of the store from which the later changes are removed."""
    project.database.copy_to(copy)
    with Database(copy).transaction(write=True) as db:
        first = time.timestamp() * 1_000_000
        later = [name for name in history.names(db) if (history.tick_of(db, name) or 0) >= first]
        if later:
            history.remove(db, later)
            index.rebuild(db, searchable=False)
        with redact.shared(db, project.root):
            yield _as_the_runs_left_it(Evaluation(project, db))


def _as_the_runs_left_it(evaluation: Evaluation) -> Evaluation:
    """The files of that time are gone, so each check counts as its latest run came out."""
    states = evaluation.checks.states
    for ref, summary in runs.summaries(evaluation.db, list(states)).items():
        if states[ref] == "stale":
            states[ref] = _STATE_AFTER[RunStamp.read(summary.latest).outcome]
    for node in evaluation.nodes.values():
        node.checks = tuple((ref, states[ref]) for ref, _ in node.checks)
    evaluation.verdicts = judge(evaluation.nodes)
    return evaluation
