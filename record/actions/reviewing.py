"""The status review."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from record.actions import finding, following, notifying, shifts, writing
from record.actions.checks import CheckView
from record.actions.project import Project
from record.actions.recording import NewRun, Recorder, jobs_for
from record.actions.shifts import Shift
from record.actions.survey import Line, Survey, above, below
from record.actions.turns import turn
from record.errors import RecordError
from record.formats.words import interval
from record.rules.standing import STANDINGS
from record.runner.present import interpreter
from record.store import graph

if TYPE_CHECKING:
    from record.actions.checks import Terms
    from record.runner.job import Job, Runner

_BATCH, _LULL = 0.25, 0.06
"""Finished runs are stored within a batch's seconds, or sooner if no more are coming in."""


@dataclass
class Scope:
    """All that a review covered, whether it ran it or not."""

    checks: list[CheckView]
    entries: dict[str, list[str]]
    """The codes of the entries that each check is attached to."""
    troubled: list[tuple[Line, str]]
    """The entries that are in trouble, worst first, each with the cause."""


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
    notified: int = 0
    """The notifications that it delivered, counting each destination."""
    scope: Scope | None = None
    """Only if `describe` asked for it."""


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
    within: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    note: str = "",
    dry_run: bool = False,
    cluster: str | None = None,
    describe: bool = False,
    observer: Observer | None = None,
) -> Review:
    """Run the checks on and beneath these entries, or all, and note what follows.

    `changed` runs only what is not passed; `due` also what is past its interval, or would be
    overdue `within` the time until the next review.
    """
    if (seed is not None and not 0 <= seed < 2**63) or (jobs is not None and jobs < 1):
        raise RecordError("The seed must be from 0 to 2^63 - 1, and --jobs at least 1.")
    if within is not None and not due:
        raise RecordError("--within says how far --due looks ahead. Add --due.")
    if cluster is not None and not cluster.strip():
        raise RecordError("--cluster needs a scheduler's address, such as tcp://127.0.0.1:8786.")
    ahead = 0 if within is None else interval(within)
    observer, note = observer or Observer(), writing.prose(note, "note")

    def plan(db: Connection, since: int | None) -> tuple[Survey, list[str], list[str]]:
        survey, scope = _survey(project, db, codes)
        checks = survey.checks
        wanted = [ref for ref in scope if checks.is_due(ref, ahead)] if due else scope
        if changed and not due:
            wanted = [ref for ref in scope if checks.states[ref] != "passed"]
        if since and seed is None and not note:
            wanted = [ref for ref in wanted if not checks.ran_since(ref, since)]
        return survey, scope, wanted

    if dry_run:
        with project.reading() as db:
            return Review(plan(db, None)[2], warnings=following.waiting(project, db))
    with turn(project, observer.waiting) as since:
        warnings = following.take_in_followed(project)
        with project.reading() as db:
            survey, scope, planned = plan(db, since)
            result = Review(planned, warnings=warnings)
            terms = {ref: survey.checks.terms[ref] for ref in planned}
            recorder = Recorder(project, terms, _owners(survey), note, shifts.unseen(survey))
            if not planned:
                found = _conclude(result, survey, scope, recorder, describe)
        if planned:
            observer.started(planned)
            with closing(_start(project, terms, seed, jobs, cluster)) as runner:
                result.runs = _collect(runner, recorder, len(planned), observer)
            with project.reading() as db:
                survey, scope = _survey(project, db, codes)
                found = _conclude(result, survey, scope, recorder, describe)
        if found or (recorder.baselines and not (due or changed)):
            with project.writing(f"review {recorder.id}") as draft:
                recorder.store_baselines(draft)
                shifts.store(draft, recorder.id, found)
                notifying.enqueue(project, draft.db, recorder.id, result.changes, result.trouble)
        survey.checks.present.digests.save()
        delivery = notifying.deliver(project)
        result.notified = delivery.sent
        result.warnings += delivery.warnings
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
    result: Review, survey: Survey, scope: Sequence[str], recorder: Recorder, describe: bool
) -> shifts.Found:
    found = shifts.find(survey, recorder.baselines)
    result.changes = [shift for shift, _ in found.values()]
    result.trouble = survey.checks.views([r for r in scope if survey.checks.states[r] != "passed"])
    result.in_scope, result.ok = len(scope), not result.trouble
    if describe:
        result.scope = _described(survey, scope)
    return found


def _described(survey: Survey, scope: Sequence[str]) -> Scope:
    owners = _owners(survey)
    entries = {ref: [survey.code(id) for id in survey.in_order(owners[ref])] for ref in scope}
    reasons = ((id, survey.reason(id)) for id in survey.in_order(survey.nodes))
    troubled = [(survey.line(id), reason.text) for id, reason in reasons if reason]
    troubled.sort(key=lambda pair: STANDINGS.index(pair[0].standing))
    return Scope(survey.checks.views(scope), entries, troubled)


def _start(
    project: Project,
    terms: dict[str, "Terms"],
    seed: int | None,
    slots: int | None,
    cluster: str | None,
) -> "Runner":
    if cluster:
        return _start_on(cluster, project, jobs_for(project, terms, seed), slots)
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


def _start_on(address: str, project: Project, jobs: list["Job"], slots: int | None) -> "Runner":
    from importlib.util import find_spec

    if not find_spec("distributed"):
        raise RecordError("--cluster needs Dask: pip install 'claim-record[cluster]'.")
    from record.runner.cargo import Cargo
    from record.runner.cluster import ClusterRunner

    settings = project.settings
    python = interpreter(project.root, settings.python)
    cargo = Cargo(jobs[0].root, jobs[0].tree, python, settings.interpreters)
    runner = ClusterRunner(address, settings.cluster_wait, slots)
    try:
        runner.start(jobs, cargo)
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
