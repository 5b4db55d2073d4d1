"""A review as it goes, and its result."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from record.actions.recording import NewRun
from record.actions.reviewing import Observer, Review
from record.formats.numbers import findings
from record.formats.words import count, some
from record.rules.standing import STANDINGS
from record.views import parts
from record.views.screen import Screen, bold, dim, mark, safe, styled

Bar = Callable[[int, int, str], None]
"""Takes how many are done, the total, and a remark."""
_LISTED = 30
"""Beyond this many checks, only those that do not pass get a line."""


@contextmanager
def progress_bar(screen: Screen) -> Iterator[Bar]:
    """It draws on a terminal, and nowhere else."""
    if not screen.console.is_interactive:
        yield lambda done, total, remark: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.table import Column

    text = TextColumn(
        "{task.description}", "dim", markup=False, table_column=Column(no_wrap=True, ratio=1)
    )
    columns = (BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), text)
    with Progress(
        *columns,
        console=screen.console,
        transient=True,
        expand=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=None, visible=False)
        yield lambda done, total, remark: bar.update(
            task, completed=done, total=total, description=safe(remark), visible=True
        )


class Live(Observer):
    def __init__(self, screen: Screen, bar: Bar) -> None:
        self._screen, self._bar = screen, bar
        self._done = self._total = self._bad = 0

    def waiting(self) -> None:
        self._screen.line(dim("Another review is running. Waiting for it to finish."))
        self._screen.flush()

    def started(self, refs: Sequence[str]) -> None:
        self._total = len(refs)
        self._bar(0, self._total, "")

    def progressed(self, finished: Sequence[NewRun], running: Sequence[str]) -> None:
        screen = self._screen
        for run in finished:
            self._bad += run.outcome != "passed"
            if self._total <= _LISTED or (run.outcome != "passed" and self._bad <= _LISTED):
                took = dim(f"  {run.duration:.2f} s")
                screen.line(mark(run.outcome), styled(run.outcome, 6), "  ", run.ref, took)
        screen.flush()
        self._done += len(finished)
        self._bar(self._done, self._total, some([ref.rpartition("/")[2] for ref in running], 2))


def result(screen: Screen, review: Review) -> None:
    screen.warn(review.warnings)
    if review.runs:
        screen.line()
        outcomes = sorted(Counter(run.outcome for run in review.runs).items())
        screen.line(bold(f"Ran {count(len(review.runs), 'check')}: "), *parts.tally_parts(outcomes))
    elif review.in_scope:
        screen.line(f"Nothing to run: {count(review.in_scope, 'check')} up to date.")
    else:
        screen.line("There is no check to run. Attach one with `record attach CODE REF`.")
    made = {run.ref: run for run in review.runs}
    for check in review.trouble[:10]:
        screen.line(*parts.check_parts(check, screen.width))
        run = made.get(check.ref)
        if run and run.outcome == "failed":
            for sentence in list(findings(vars(run)))[:3]:
                if sentence.startswith("Did not hold"):
                    screen.wrapped(sentence, first="  ")
        else:
            screen.wrapped(check.detail, first="  ", most=5)
            if run and check.state == "failed":
                screen.wrapped(f"That stands until it passes. This time {run.reason}.", first="  ")
        if check.run:
            screen.line(
                dim(f"  record runs {run.id if run and check.state != 'flaky' else check.run}")
            )
    parts.more(screen, review.trouble, 10, "`record report --by check`")
    if review.changes:
        screen.heading("Changes of standing", "each has a dated note")
        changes = sorted(review.changes, key=lambda shift: STANDINGS.index(shift.to))
        width = max(len(shift.code) for shift in changes[:15])
        for shift in changes[:15]:
            move = (dim(f"  {shift.from_} → "), styled(shift.to))
            screen.line(mark(shift.to), bold(shift.code.ljust(width)), *move, "  ", shift.title)
        parts.more(screen, changes, 15, "--json")
    if review.notified:
        screen.line(dim(f"Sent {count(review.notified, 'notification')}."))


def plan(screen: Screen, review: Review) -> None:
    screen.warn(review.warnings)
    screen.line(f"A review would run {count(len(review.planned), 'check')}.")
    for ref in review.planned:
        screen.line("  ", ref, clip=False)
