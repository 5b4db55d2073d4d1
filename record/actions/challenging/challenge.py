"""Plant faults beneath passed checks, to show that they can fail."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from sqlalchemy import Connection

from record.actions import running
from record.actions.challenging import keeping
from record.actions.challenging.faults import Fault
from record.actions.challenging.one_check import OneCheck
from record.actions.challenging.scheduling import run_all
from record.actions.scratch_layouts import behind_caches
from record.errors import RecordError
from record.project import Project
from record.rules.impact import owners
from record.runner.jobs import jobs_for
from record.runner.scratch import LocalPool, ScratchPool
from record.state import challenges, resolve, runs
from record.state.doubts import vacuous
from record.state.evaluation import Evaluation, below
from record.store import texts
from record.support import codes
from record.support.text import some


@dataclass
class Challenged:
    ref: str
    caught: int
    crashed: int
    missed: int
    inert: int
    faults: list[Fault]
    left_out: int = 0
    """The faults for which there was no time."""
    vacuous: bool = False
    """It is in Python, was challenged in full, caught nothing and has no control."""
    remarks: list[str] = field(default_factory=list)


@dataclass
class SkippedCheck:
    ref: str
    reason: str


@dataclass
class Challenge:
    checks: list[Challenged]
    skipped: list[SkippedCheck]
    """The checks that are not passed, or do not pass in a scratch copy."""
    not_reached: list[str]
    """The checks for which there was no time."""
    unconfirmed: list[str]
    """The entries that a vacuous check among these leaves unconfirmed."""
    ok: bool


@dataclass
class ChallengeProgress:
    planted: int
    planned: int
    """It grows as each check's faults become known."""
    begun: int
    checks: int
    """How many checks have begun, and how many there are."""
    ref: str


def challenge(
    project: Project,
    *targets: str,
    budget: float | None = None,
    changed: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    on_progress: Callable[[ChallengeProgress], None] | None = None,
) -> Challenge:
    """Challenge these checks, and those on and beneath these entries; or all.

    `budget` is in seconds. `changed` leaves out the checks whose last full challenge still holds.
    """
    running.refuse_bad(jobs=jobs, cluster=cluster)
    if budget is not None and not 0 < budget < math.inf:
        raise RecordError("--budget must be a positive number of seconds.", code="bad-option")
    deadline = budget and time.monotonic() + budget
    with project.reading() as db:
        evaluation = Evaluation(project, db)
        scope = _scope(project, db, evaluation, targets)
        states = evaluation.checks.states
        passed = [ref for ref in scope if states[ref] == "passed"]
        skipped = [
            SkippedCheck(r, f"it is {states[r]}, not passed") for r in scope if r not in passed
        ]
        if not passed:
            raise _nothing_to_challenge(scope, states)
        kept = challenges.current(evaluation.checks, passed)
        wanted = [ref for ref in passed if not (changed and ref in kept and kept[ref]["complete"])]
        if budget:
            wanted.sort(key=lambda ref: ref in kept)  # So that the next budget gets further.
        checks = _prepare(project, db, evaluation, wanted)
        evidence = {ref: evaluation.checks.evidence_key(ref) for ref in wanted}

    def progressed(moved: Sequence[OneCheck]) -> None:
        if moved and on_progress:
            planned = sum(len(check.plans or ()) for check in checks)
            planted = planned - sum(check.left_out() for check in checks)
            begun = sum(bool(check.handed_out) for check in checks)
            on_progress(ChallengeProgress(planted, planned, begun, len(checks), moved[-1].ref))

    try:
        with closing(_pool(project, jobs, cluster)) as pool:
            run_all(pool, checks, deadline, progressed)
    finally:
        begun = [check for check in checks if check.verdicts() or check.plans == []]
        keeping.store(project, begun, evidence)
    skipped += [SkippedCheck(check.ref, check.refusal) for check in checks if check.refusal]
    not_reached = [check.ref for check in checks if check not in begun and not check.refusal]
    results, unconfirmed = _conclude(project, begun, scope)
    ok = not unconfirmed and bool(begun or not any(check.refusal for check in checks))
    return Challenge(results, skipped, sorted(not_reached), unconfirmed, ok)


def _scope(
    project: Project, db: Connection, evaluation: Evaluation, targets: Sequence[str]
) -> list[str]:
    if not targets:
        return evaluation.live_refs(evaluation.nodes)
    refs = set()
    for target in targets:
        if codes.parse(target) and not project.locate(target).exists():
            entries = below(db, project.vocabulary, [resolve.entry(db, target).id])
            refs.update(evaluation.live_refs(entries))
        else:
            file = resolve.ref(project, target)
            inside = [ref for ref in evaluation.checks.states if ref.startswith(file + "::")]
            whole = file in evaluation.checks.states or not inside
            refs.update([resolve.attached_ref(project, db, target)] if whole else inside)
    return sorted(refs)


def _nothing_to_challenge(scope: Sequence[str], states: Mapping[str, str]) -> RecordError:
    if not scope:
        return RecordError(
            "There is no check to challenge. Attach one with `record attach`.", code="no-check"
        )
    found = some([f"{ref} is {states[ref]}" for ref in scope])
    return RecordError(
        f"Only a passed check can be challenged, and {found}. Run `record review` first.",
        code="not-passed",
        ref=scope[0],
    )


def _prepare(
    project: Project, db: Connection, evaluation: Evaluation, refs: Sequence[str]
) -> list[OneCheck]:
    """Each is challenged on the seed of the run that it passed."""
    passes = runs.load(db, [evaluation.checks.run_id(ref) for ref in refs])
    lineage = evaluation.checks.lineage
    inputs = [run.inputs + behind_caches(str(project.root), run.inputs, lineage) for run in passes]
    folders = (e for listed in inputs for e in listed if e.kind in ("folder", "siblings"))
    listings = texts.contents(db, {each.text for each in folders if each.text})
    jobs = jobs_for(project, {ref: evaluation.checks.options[ref] for ref in refs}, 0)
    suffixes = project.settings.interpreters
    preloads: dict[frozenset[str], dict[str, None]] = defaultdict(dict)
    return [
        OneCheck(
            job._replace(seed=run.seed),
            listed,
            listings,
            suffixes,
            preloads[frozenset(run.versions)],
        )
        for job, run, listed in zip(jobs, passes, inputs, strict=True)
    ]


def _pool(project: Project, slots: int | None, cluster: str | None) -> ScratchPool:
    if cluster is None:
        return LocalPool(project.python, str(project.root), running.local_slots(project, slots))
    running.insist_on_dask()
    from record.actions.challenging.cluster_pool import ClusterPool

    return ClusterPool(cluster, project.settings.cluster_wait, slots)


def _summed_up(check: OneCheck) -> Challenged:
    faults = [
        Fault(
            *(plan.path, plan.line, plan.before, plan.after, verdict.result, plan.mistake),
            cell=plan.cell,
            note=plan.note,
            moved=float(f"{verdict.moved:.3g}"),
            moved_most=verdict.moved_most,
        )
        for plan, verdict in check.verdicts()
    ]
    tally = Counter(fault.result for fault in faults)
    return Challenged(
        *(check.ref, tally["caught"], tally["crashed"], tally["missed"], tally["inert"], faults),
        left_out=check.left_out(),
        vacuous=keeping.is_vacuous(check),
        remarks=check.remarks,
    )


def _conclude(
    project: Project, checks: Sequence[OneCheck], scope: Sequence[str]
) -> tuple[list[Challenged], list[str]]:
    """The results, with each miss held against the entry's other checks; and who is in doubt."""
    results = []
    with project.reading() as db:
        evaluation = Evaluation(project, db)
        entries = owners(evaluation.nodes)
        others = {check.ref: evaluation.live_refs(entries.get(check.ref, ())) for check in checks}
        caught = keeping.caught_faults(evaluation.checks, set().union(*others.values()))
        for check in sorted(checks, key=lambda check: check.ref):
            results.append(_summed_up(check))
            for fault, (plan, _) in zip(results[-1].faults, check.verdicts(), strict=True):
                if fault.result == "missed":
                    rivals = (ref for ref in others[check.ref] if ref != check.ref)
                    identity = plan.identity()
                    fault.caught_by = next(
                        (r for r in rivals if identity in caught.get(r, ())), None
                    )
        doubted = [
            id
            for id, node in evaluation.nodes.items()
            if any(each.problem == vacuous.PROBLEM and each.check in scope for each in node.doubts)
        ]
        return results, [evaluation.code(id) for id in evaluation.in_order(doubted)]
