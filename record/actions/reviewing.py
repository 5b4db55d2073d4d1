"""The status review."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from record.actions import finding, importing, shifts, writing
from record.actions.checks import CheckView
from record.actions.project import Project
from record.actions.recording import NewRun, Recorder, jobs_for
from record.actions.shifts import Shift
from record.actions.survey import Survey, above, below
from record.errors import RecordError
from record.runner.present import interpreter
from record.store import graph

if TYPE_CHECKING:
    from record.actions.checks import Terms
    from record.runner.job import Runner

_BATCH, _LULL = 0.25, 0.06
"""Finished runs are stored within a batch's seconds, or sooner if no more are coming in."""


@dataclass
class Review:
    planned: list[str]
    """The checks that it set out to run."""
    runs: list[NewRun] = field(default_factory=list)
    changes: list[Shift] = field(default_factory=list)
    trouble: list[CheckView] = field(default_factory=list)
    """The checks in its scope that ended in any state but passed."""
    in_scope: int = 0
    warnings: list[str] = field(default_factory=list)
    ok: bool = True


class Observer:
    """Subclass it to follow a review as it goes."""

    def waiting(self) -> None:
        """Another review is under way, and this one waits for it."""

    def started(self, refs: Sequence[str]) -> None: ...

    def progressed(self, finished: Sequence[NewRun], running: Sequence[str]) -> None: ...


def review(
    project: Project,
    *codes: str,
    changed: bool = False,
    due: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    note: str = "",
    dry_run: bool = False,
    cluster: str | None = None,
    observer: Observer | None = None,
) -> Review:
    """Run the checks on and beneath these entries, or all, and note what follows.

    `changed` runs only what is not passed; `due` also what is past its interval.
    """
    if (seed is not None and not 0 <= seed < 2**63) or (jobs is not None and jobs < 1):
        raise RecordError("The seed must be from 0 to 2^63 - 1, and --jobs at least 1.")
    observer, note = observer or Observer(), writing.prose(note, "note")

    def plan(db: Connection, since: int | None) -> tuple[Survey, list[str], list[str]]:
        survey, scope = _survey(project, db, codes)
        checks = survey.checks
        wanted = [ref for ref in scope if checks.is_due(ref)] if due else scope
        if changed and not due:
            wanted = [ref for ref in scope if checks.states[ref] != "passed"]
        if since and seed is None and not note:
            wanted = [ref for ref in wanted if not checks.ran_since(ref, since)]
        return survey, scope, wanted

    if dry_run:
        with project.reading() as db:
            return Review(plan(db, None)[2], warnings=importing.waiting(project, db))
    with _turn(project, observer) as since:
        warnings = importing.take_in_followed(project)
        with project.reading() as db:
            survey, scope, planned = plan(db, since)
            result = Review(planned, warnings=warnings)
            terms = {ref: survey.checks.terms[ref] for ref in planned}
            recorder = Recorder(project, terms, _owners(survey), note, shifts.unseen(survey))
            if not planned:
                found = _conclude(result, survey, scope, recorder)
        if planned:
            observer.started(planned)
            with closing(_start(project, terms, seed, jobs, cluster)) as runner:
                result.runs = _collect(runner, recorder, len(planned), observer)
            with project.reading() as db:
                survey, scope = _survey(project, db, codes)
                found = _conclude(result, survey, scope, recorder)
        if found or (recorder.baselines and not (due or changed)):
            with project.writing(f"review {recorder.id}") as draft:
                recorder.store_baselines(draft)
                shifts.store(draft, recorder.id, found)
        survey.checks.present.digests.save()
    return result


def _survey(project: Project, db: Connection, codes: Sequence[str]) -> tuple[Survey, list[str]]:
    """All that the review can affect, and the checks in its scope."""
    if not codes:
        survey = Survey(project, db)
        return survey, survey.live_refs(survey.nodes)
    chosen = below(db, project.vocabulary, [finding.entry(db, code).id for code in codes])
    sharing = [attachment.entry for attachment in graph.attached(db, to=chosen)]
    survey = Survey(project, db, [*chosen, *above(db, project.vocabulary, sharing)])
    return survey, survey.live_refs(chosen)


def _owners(survey: Survey) -> dict[str, list[str]]:
    """The entries that get a note when each check runs."""
    owners = defaultdict(list)
    for entry, ref, _, _ in survey.attachments:
        if entry in survey.nodes and not survey.nodes[entry].retired:
            owners[ref].append(entry)
    return owners


def _conclude(
    result: Review, survey: Survey, scope: Sequence[str], recorder: Recorder
) -> shifts.Found:
    found = shifts.find(survey, recorder.baselines)
    result.changes = [shift for shift, _ in found.values()]
    result.trouble = survey.checks.views([r for r in scope if survey.checks.states[r] != "passed"])
    result.in_scope, result.ok = len(scope), not result.trouble
    return found


@contextmanager
def _turn(project: Project, observer: Observer) -> Iterator[int | None]:
    """Wait for any other review. Yields the tick at which that one began, if there was one.

    The kernel drops the lock with the process, so a killed review leaves none behind.
    """
    import fcntl

    project.local.mkdir(exist_ok=True)
    with open(project.local / "review.lock", "a+") as lock:
        since = None
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            since = time.time_ns() // 1000
            observer.waiting()
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.seek(0)
            since = min(since, int(lock.read() or since))
        lock.truncate(0)
        lock.write(str(since or time.time_ns() // 1000))
        lock.flush()
        yield since


def _start(
    project: Project,
    terms: dict[str, "Terms"],
    seed: int | None,
    slots: int | None,
    cluster: str | None,
) -> "Runner":
    if cluster:
        raise NotImplementedError
    from record.runner.local import LocalRunner

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    slots = min(slots or project.settings.jobs or cores or 1, len(terms))
    python = interpreter(project.root, project.settings.python)
    runner = LocalRunner(python, str(project.root), slots)
    try:
        runner.start(jobs_for(project, terms, seed))
    except BaseException:
        runner.close()
        raise
    return runner


def _collect(runner: "Runner", recorder: Recorder, total: int, observer: Observer) -> list[NewRun]:
    recorder.prepare()
    made: list[NewRun] = []
    stored_at = time.monotonic()
    try:
        while len(made) < total:
            finished = [recorder.take(each) for each in runner.poll(_LULL)]
            made += finished
            observer.progressed(finished, runner.running())
            if not finished or time.monotonic() - stored_at > _BATCH:
                recorder.store()
                stored_at = time.monotonic()
    except KeyboardInterrupt:
        for each in runner.poll(0):
            recorder.take(each)
        raise
    finally:
        recorder.store()
    return sorted(made, key=lambda run: run.ref)
