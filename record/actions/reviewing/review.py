"""The status review."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from record.actions import drafting, privacy, running
from record.actions.importing import following
from record.actions.review_lock import review_lock
from record.actions.reviewing import Observer, standing_changes
from record.actions.reviewing.launch import Launcher
from record.actions.reviewing.machine_only import lacking_data
from record.actions.reviewing.needs import foresee
from record.actions.reviewing.recorder import NewRun, Recorder
from record.actions.reviewing.rounds import Rounds
from record.actions.reviewing.standing_changes import StandingChange
from record.actions.reviewing.steps import Made
from record.actions.reviewing.stray_files import doubt_stray_files
from record.actions.scheduling.notify import deliver, enqueue
from record.actions.scheduling.schedule import variable_warnings
from record.errors import RecordError
from record.project import Project
from record.rules.impact import owners
from record.rules.run import Results
from record.rules.standing import STANDINGS
from record.state import measures, quotes, redact, resolve
from record.state.checks import CheckView
from record.state.evaluation import EntryLine, Evaluation, above, below
from record.store import graph, runs
from record.support.text import interval, some

MOST_REPEATS = 10_000


@dataclass
class Scope:
    """All that a review covered, whether it ran it or not, without what is private."""

    checks: list[CheckView]
    entries: dict[str, list[str]]
    """The codes of the entries that each check is attached to."""
    troubled: list[tuple[EntryLine, str]]
    """The entries that are in trouble, worst first, each with the cause."""
    results: dict[str, Results]
    """By id, what each of the review's runs found."""


@dataclass
class Review:
    planned: list[str]
    """The checks that it set out to run."""
    runs: list[NewRun] = field(default_factory=list)
    changes: list[StandingChange] = field(default_factory=list)
    trouble: list[CheckView] = field(default_factory=list)
    """The checks in its scope that ended in any state but passed."""
    refuted: list[str] = field(default_factory=list)
    """What else makes an entry failing, such as a quoted number that disagrees."""
    in_scope: int = 0
    warnings: list[str] = field(default_factory=list)
    ok: bool = True
    notified: int = 0
    """The notifications that it delivered, counting each destination."""
    scope: Scope | None = None
    """Only if `describe` asked for it."""
    made: list[Made] = field(default_factory=list)
    """The steps that it ran first, because its checks read what they make."""
    measured: dict[str, list[measures.MeasureLine]] = field(default_factory=dict)
    """By run, each measure in words, and whether it has moved."""
    written: list[str] = field(default_factory=list)
    """The followed files that it added its notes to."""
    to_make: list[str] = field(default_factory=list)
    to_set_aside: list[str] = field(default_factory=list)
    """In a dry run, the commands of the steps that may have to run, and the outdated caches."""


def review(
    project: Project,
    *codes: str,
    changed: bool = False,
    due: bool = False,
    within: str | None = None,
    seed: int | None = None,
    repeat: int = 1,
    jobs: int | None = None,
    note: str = "",
    write: bool = False,
    dry_run: bool = False,
    cluster: str | None = None,
    describe: bool = False,
    observer: Observer | None = None,
) -> Review:
    """Run the checks on and beneath these entries, or all, and note what follows.

    `changed` runs only what is not passed; `due` also what is past its interval, or would be
    overdue `within` the time until the next review. `repeat` runs each check on that many fresh
    seeds. `write` adds the dated notes to the entries' followed files.
    """
    running.refuse_bad(seed=seed, jobs=jobs, cluster=cluster)
    _refuse_bad_options(due, within, seed, repeat)
    ahead = 0 if within is None else interval(within)
    choice = _Choice(codes, changed and not due, ahead if due else None)
    observer, note = observer or Observer(), drafting.prose(note, "note")
    if dry_run:
        with project.reading() as db:
            result = Review([], warnings=following.waiting(project, db))
            evaluation, scope = _evaluation(project, db, codes)
            result.planned = _plan(evaluation, scope, choice, result)
            result.to_make, result.to_set_aside = foresee(evaluation.checks, result.planned)
            return result
    with (
        review_lock(project, observer.waiting) as since,
        project.one_journal_file(),
        closing(Launcher(project, jobs, cluster)) as launcher,
    ):
        if not (codes or changed or due):
            launcher.warm_up()
        result = Review([], warnings=following.take_in_followed(project))
        doubt_stray_files(project)
        with project.reading() as db:
            evaluation, scope = _evaluation(project, db, codes)
            result.planned = _plan(evaluation, scope, choice, result)
            # What another review ran while this one waited for it need not run again.
            if since and seed is None and repeat == 1 and not note:
                checks = evaluation.checks
                result.planned = [r for r in result.planned if not checks.ran_since(r, since)]
            recorder = Recorder(project, note, standing_changes.unseen(evaluation))
            recorder.entries.update(owners(evaluation.nodes))
            rounds = Rounds(project, launcher, recorder, observer, seed, repeat)
            rounds.plan(evaluation.checks, result.planned)
            named = {resolve.entry(db, code).id for code in codes}
            if not result.planned:
                found, told = _conclude(result, evaluation, scope, recorder, describe)
        if note:
            checked = {id for ref in result.planned for id in recorder.entries[ref]}
            _write_words(project, named, checked, note)
        if result.planned:
            rounds.run(only_changed=choice.changed)
            result.runs = sorted(rounds.runs, key=lambda run: run.ref)
            result.made = rounds.maker.done
            result.warnings += rounds.maker.warnings
            with project.reading() as db:
                evaluation, scope = _evaluation(project, db, codes)
                found, told = _conclude(result, evaluation, scope, recorder, describe)
        if found or (recorder.baselines and not (due or changed)):
            with project.writing(f"review {recorder.id}") as draft:
                recorder.store_baselines(draft)
                standing_changes.store(draft, recorder.id, found)
                enqueue(project, draft.db, recorder.id, result.changes, told)
        _finish(project, result, recorder.id if write else None)
    return result


class _Choice(NamedTuple):
    """Which checks a review was asked to run."""

    codes: Sequence[str]
    changed: bool
    due_within: float | None


def _refuse_bad_options(due: bool, within: str | None, seed: int | None, repeat: int) -> None:
    problem = ""
    if not 1 <= repeat <= MOST_REPEATS:
        problem = f"--repeat must be from 1 to {MOST_REPEATS:,}."
    elif repeat > 1 and seed is not None:
        problem = "--repeat draws fresh seeds. Leave out --seed."
    elif within is not None and not due:
        problem = "--within says how far --due looks ahead. Add --due."
    if problem:
        raise RecordError(problem, code="bad-option")


def _plan(evaluation: Evaluation, scope: list[str], choice: _Choice, result: Review) -> list[str]:
    checks, wanted = evaluation.checks, scope
    if choice.due_within is not None:
        wanted = [ref for ref in scope if checks.is_due(ref, choice.due_within)]
    elif choice.changed:
        wanted = [ref for ref in scope if checks.states[ref] != "passed"]
    # Without its data a check could only fail, and that would be shared as if it meant something.
    lacking = {} if choice.codes else lacking_data(evaluation.project, checks, wanted)
    if lacking:
        files = sorted({path for paths in lacking.values() for path in paths})
        result.warnings.append(
            f"Not run, as {some(files)} is not on this machine: {some(list(lacking))}."
            " To run a check all the same, name its entry."
        )
    return [ref for ref in wanted if ref not in lacking]


def _finish(project: Project, result: Review, to_write: str | None) -> None:
    """Pass on what the review found: to followed files, to the journal and to people."""
    if to_write:
        from record.actions.importing.write_notes import write_review_notes

        written = write_review_notes(project, to_write)
        result.written = written.paths
        result.warnings += written.warnings
    result.warnings += privacy.share_held_back(project)
    delivery = deliver(project)
    result.notified = delivery.sent
    result.warnings += delivery.warnings + variable_warnings(project)


def _evaluation(
    project: Project, db: Connection, codes: Sequence[str]
) -> tuple[Evaluation, list[str]]:
    """All that the review can affect, and the checks in its scope."""
    if not codes:
        evaluation = Evaluation(project, db)
        return evaluation, evaluation.live_refs(evaluation.nodes)
    chosen = below(db, project.vocabulary, [resolve.entry(db, code).id for code in codes])
    chosen += quotes.quoted_entries(db, chosen)
    sharing = [attachment.entry for attachment in graph.attached(db, to=chosen)]
    sharing += quotes.quoting(db, sharing)
    evaluation = Evaluation(project, db, [*chosen, *above(db, project.vocabulary, sharing)])
    return evaluation, evaluation.live_refs(chosen)


def _write_words(project: Project, named: set[str], checked: set[str], words: str) -> None:
    """The reviewer's words, on the entries that were named and that get no note from a run."""
    if not (named or checked):
        raise RecordError(
            "No check needs to run, so no note would carry your words. Name the entries that"
            " they are about, or use `record note`.",
            code="nothing-to-note",
        )
    with project.writing("a reviewer's note") as draft:
        for entry in sorted(named - checked):
            about = {"date": drafting.today(), "title": "at a review"}
            drafting.add_note(draft, project.vocabulary, entry, words, **about)


def _conclude(
    result: Review, evaluation: Evaluation, scope: Sequence[str], recorder: Recorder, describe: bool
) -> tuple[standing_changes.ChangesByEntry, list[CheckView]]:
    """Fill in the result. Returns the changes of standing, and the trouble as others may see it."""
    found = standing_changes.find(evaluation, recorder.baselines)
    result.changes = [shift for shift, _ in found.values()]
    result.trouble = evaluation.checks.views(
        [r for r in scope if evaluation.checks.states[r] != "passed"]
    )
    measured = measures.of_runs(evaluation.db, [run.id for run in result.runs if run.measures])
    result.measured = {id: lines for id, lines in measured.items() if lines}
    live = (node for node in evaluation.nodes.values() if not node.retired)
    result.refuted = [doubt.text for node in live for doubt in node.doubts if doubt.refutes]
    result.in_scope, result.ok = len(scope), not (result.trouble or result.refuted)
    with redact.shared(evaluation.db):
        if describe:
            result.scope = _described(evaluation, scope, [run.id for run in result.runs])
        return found, evaluation.checks.views([check.ref for check in result.trouble])


def _described(evaluation: Evaluation, scope: Sequence[str], made: Sequence[str]) -> Scope:
    owning = owners(evaluation.nodes)
    entries = {
        ref: [evaluation.code(id) for id in evaluation.in_order(owning[ref])] for ref in scope
    }
    reasons = ((id, evaluation.reason(id)) for id in evaluation.in_order(evaluation.nodes))
    troubled = [(evaluation.line(id), reason.text) for id, reason in reasons if reason]
    troubled.sort(key=lambda pair: STANDINGS.index(pair[0].standing))
    results = redact.results(evaluation.db, runs.load(evaluation.db, made))
    return Scope(evaluation.checks.views(scope), entries, troubled, results)
