"""Keep a pool busy with the runs of several checks, until they are done or time is up."""

import time
from collections.abc import Callable, Sequence
from itertools import count

from record.actions.challenging.one_check import OneCheck, PlannedRun
from record.runner.scratch import ScratchPool

_TURN = 5
"""With a deadline, checks take turns of this many runs. Two of the first turn's plant nothing."""


def run_all(
    pool: ScratchPool,
    checks: Sequence[OneCheck],
    deadline: float | None,
    progressed: Callable[[Sequence[OneCheck]], None],
) -> None:
    """`deadline` is a time on the monotonic clock. `progressed` is given the checks that got on."""
    tickets, unfinished = count(), list(checks)
    running: dict[int, tuple[OneCheck, PlannedRun]] = {}
    while unfinished and (deadline is None or time.monotonic() < deadline):
        # One more than it can run, so that no slot waits for this thread.
        while len(running) <= pool.slots and (check := _next(unfinished, bool(deadline))):
            ticket, task = next(tickets), check.next_task()
            running[ticket] = (check, task)
            pool.submit(ticket, task.job, task.layout)
        moved: dict[OneCheck, None] = {}
        for ticket, result in pool.poll(0.1):
            check, task = running.pop(ticket)
            task.take(result)
            moved[check] = None
        for check in moved:
            if check.is_done():
                unfinished.remove(check)
                check.release()
        progressed(list(moved))


def _next(checks: Sequence[OneCheck], take_turns: bool) -> OneCheck | None:
    ready = (check for check in checks if check.has_task())
    if take_turns:
        return min(ready, key=lambda check: check.handed_out // _TURN, default=None)
    return next(ready, None)
