"""The status review."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection

from record.actions import finding, following, launching, notifying, shifts, writing
from record.actions.checks import CheckView
from record.actions.project import Project
from record.actions.recording import NewRun, Recorder
from record.actions.shifts import Shift
from record.actions.survey import Line, Survey, above, below
from record.actions.turns import turn
from record.errors import RecordError
from record.formats.words import interval
from record.rules.fall import owners
from record.rules.standing import STANDINGS
from record.store import graph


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
    with turn(project, observer.waiting) as since, ExitStack() as cleanup:
        ready = None
        if not (codes or changed or due or cluster):
            ready = cleanup.enter_context(closing(launching.local_runner(project, jobs)))
        warnings = following.take_in_followed(project)
        with project.reading() as db:
            survey, scope, planned = plan(db, since)
            result = Review(planned, warnings=warnings)
            terms = {ref: survey.checks.terms[ref] for ref in planned}
            owning = owners(survey.nodes)
            recorder = Recorder(project, terms, owning, note, shifts.unseen(survey))
            if not planned:
                found = _conclude(result, survey, scope, recorder, describe)
            checked = {id for ref in planned for id in owning[ref]}
            unrun = {finding.entry(db, code).id for code in codes}.difference(checked)
        if note and not (planned or codes):
            raise RecordError(
                "No check needs to run, so no note would carry your words. Name the entries that"
                " they are about, or use `record note`."
            )
        if note and unrun:
            _write_words(project, unrun, note)
        if planned:
            observer.started(planned)
            start = (
                partial(launching.on_cluster, cluster)
                if cluster
                else partial(launching.here, ready)
            )
            with start(project, terms, seed, jobs) as runner:
                result.runs = launching.collect(runner, recorder, len(planned), observer.progressed)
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


def _write_words(project: Project, entries: set[str], words: str) -> None:
    """The reviewer's words, on the entries that were named and that get no note from a run."""
    with project.writing("a reviewer's note") as draft:
        for entry in sorted(entries):
            about = {"date": writing.today(), "title": "at a review"}
            writing.add_note(draft, project.vocabulary, entry, words, **about)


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
    owning = owners(survey.nodes)
    entries = {ref: [survey.code(id) for id in survey.in_order(owning[ref])] for ref in scope}
    reasons = ((id, survey.reason(id)) for id in survey.in_order(survey.nodes))
    troubled = [(survey.line(id), reason.text) for id, reason in reasons if reason]
    troubled.sort(key=lambda pair: STANDINGS.index(pair[0].standing))
    return Scope(survey.checks.views(scope), entries, troubled)
