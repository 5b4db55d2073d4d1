"""The tools that run checks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from anyio import from_thread
from mcp.server.mcpserver import Context
from pydantic import Field

from record.actions.challenging.faults import Fault
from record.actions.reviewing import Observer
from record.actions.reviewing.recorder import NewRun
from record.api import Record
from record.mcp.answers import Answer, CheckInBrief, expectations_in_words
from record.mcp.tool import RUNS_CODE, Ref, tool
from record.state.describe_numbers import measured

_OUTPUT_TAIL = 1500
_BETWEEN_REPORTS = 0.5
"""Seconds."""

Targets = Annotated[list[str], Field(max_length=200)]


@dataclass
class Tried(Answer):
    outcome: str
    reason: str
    seed: str
    """As text, since many clients would round a number so large."""
    seconds: float
    expectations: list[str]
    controls: list[str]
    measures: list[str]
    end_of_output: str


@dataclass
class RunInBrief:
    ref: str
    outcome: str
    reason: str
    seed: str


@dataclass
class Reviewed(Answer):
    ok: bool
    standings: dict[str, str]
    runs: list[RunInBrief]
    changes: list[str]
    trouble: list[CheckInBrief]


@dataclass
class Miss:
    ref: str
    where: str
    before: str
    after: str
    moved: str


@dataclass
class Tally:
    ref: str
    caught: int
    crashed: int
    missed: int
    inert: int
    not_planted: int
    vacuous: bool


@dataclass
class Challenged(Answer):
    ok: bool
    checks: list[Tally]
    misses: list[Miss]
    unconfirmed: list[str]


class _Progress(Observer):
    """Tells the client how far a long call has come, and ends the call if the client cancels."""

    def __init__(self, context: Context[Any, Any]) -> None:
        self._context, self._reported_at = context, 0.0
        self._done = self._total = self._reported = 0

    def started(self, refs: Sequence[str]) -> None:
        self._total += len(refs)

    def progressed(self, finished: Sequence[NewRun], running: Sequence[str]) -> None:
        self._done += len(finished)
        self.report(self._done, self._total)

    def report(self, done: int, total: int) -> None:
        from_thread.check_cancelled()
        if done > self._reported and time.monotonic() - self._reported_at > _BETWEEN_REPORTS:
            self._reported, self._reported_at = done, time.monotonic()
            from_thread.run(self._context.report_progress, done, max(done, total))


class Running:
    def __init__(self, open_record: Callable[[], Record]) -> None:
        """A review holds back its `Record`'s journal writes, so each call opens its own."""
        self._open = open_record

    @tool(RUNS_CODE)
    def try_check(
        self,
        ref: Ref,
        seed: Annotated[int | str | None, Field(description="A fresh one if not given.")] = None,
        args: Annotated[list[str] | None, Field(description="A script's arguments.")] = None,
        timeout: Annotated[float | None, Field(description="In seconds.")] = None,
    ) -> Tried:
        """Run any check in a scratch copy and see its numbers. Nothing is recorded."""
        if isinstance(seed, str):
            seed = int(seed) if seed.isdecimal() and len(seed) < 20 else -1
        trial = self._open().try_check(ref, seed=seed, args=args, timeout=timeout)
        return Tried(
            outcome=trial.outcome,
            reason=trial.reason,
            seed=str(trial.seed),
            seconds=trial.duration,
            expectations=expectations_in_words(trial.expectations),
            controls=[
                f"{'rejected' if control['rejected'] else 'NOT REJECTED'}: {control['name']}"
                for control in trial.controls
            ],
            measures=[f"{measure['name']} = {measured(measure)}" for measure in trial.measures],
            end_of_output=trial.output[-_OUTPUT_TAIL:],
        )

    @tool(RUNS_CODE)
    def review(
        self,
        context: Context[Any, Any],
        codes: Annotated[Targets | None, Field(description="All entries if not given.")] = None,
        changed: Annotated[bool, Field(description="Run only what has not passed.")] = True,
        note: Annotated[str, Field(description="Your words, for the dated note.")] = "",
    ) -> Reviewed:
        """Run the checks on and beneath these entries on fresh seeds, and record the runs."""
        record, codes = self._open(), codes or []
        review = record.review(*codes, changed=changed, note=note, observer=_Progress(context))
        named = map(record.why, codes[:20])
        return Reviewed(
            ok=review.ok,
            standings={entry.code: entry.standing for entry in named},
            runs=[
                RunInBrief(run.ref, run.outcome, run.reason, str(run.seed))
                for run in sorted(review.runs, key=lambda run: run.outcome == "passed")
            ],
            changes=[f"{c.code}: {c.from_} → {c.to}, {c.why}" for c in review.changes],
            trouble=list(map(CheckInBrief.of, review.trouble)),
            warnings=review.warnings,
        )

    @tool(RUNS_CODE)
    def challenge(
        self,
        context: Context[Any, Any],
        targets: Annotated[Targets, Field(min_length=1, description="Codes, or checks' refs.")],
        budget: Annotated[float, Field(gt=0, le=3600, description="In seconds.")] = 45,
    ) -> Challenged:
        """Plant small faults in the model and data beneath passed checks, to show that they can
        fail. One that catches none has proved nothing. A miss is a lead, and may be harmless.
        """
        progress = _Progress(context)
        result = self._open().challenge(
            *targets, budget=budget, on_progress=lambda p: progress.report(p.planted, p.planned)
        )
        misses = [
            (check.ref, fault)
            for check in result.checks
            for fault in check.faults
            if fault.result == "missed" and not fault.caught_by
        ]
        misses.sort(key=lambda miss: -miss[1].moved)
        return Challenged(
            ok=result.ok,
            checks=[
                Tally(c.ref, c.caught, c.crashed, c.missed, c.inert, c.left_out, c.vacuous)
                for c in sorted(result.checks, key=lambda check: check.caught)
            ],
            misses=[_miss(ref, fault) for ref, fault in misses],
            unconfirmed=result.unconfirmed,
            warnings=[
                *(f"{each.ref} was not challenged: {each.reason}" for each in result.skipped),
                *(f"{ref} was not reached within the budget" for ref in result.not_reached),
                *(f"{check.ref}: {text}" for check in result.checks for text in check.remarks),
            ],
        )


def _miss(ref: str, fault: Fault) -> Miss:
    cell = f", cell {fault.cell}" if fault.cell else ""
    moved = f"{fault.moved_most} by {fault.moved:g} of its size"
    where = f"{fault.path}{cell}:{fault.line} {fault.note}".strip()
    return Miss(ref, where, fault.before, fault.after, moved)
