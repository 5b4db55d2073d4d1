"""The task that a Dask worker runs: one job, in a scratch copy of the project."""

import os
import sys
import threading
import time
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from distributed import Reschedule, get_worker

from record.errors import RecordError
from record.runner.result import Finished, Result
from record.runner.scratch import Scratch, ScratchRun
from record.runner.scratch_copy import Content, Layout
from record.worker.job import Job

VERSION = version("claim-record")
_IDLE = 30
"""Seconds after which an unused slot is cleared, in case its review was killed."""
_POLL = 0.5
"""Seconds between looks at whether a slot is still wanted."""


class _Slot:
    """A scratch copy and a warm worker process, which serve one job of a review at a time."""

    def __init__(self, review: str, root: str, parent: str) -> None:
        self.review = review
        self.task: str | None = None
        """The key of the Dask task that is using it."""
        self.last_used = time.monotonic()
        self.scratch = Scratch(sys.executable, root, parent)


_slots: list[_Slot] = []
_lock = threading.Lock()


def run(
    review: str,
    wanted_version: str,
    job: Job,
    outline: Layout,
    common: Layout,
    files: Mapping[str, Content | None],
) -> ScratchRun:
    if wanted_version != VERSION:
        raise RecordError(
            f"The worker on {os.uname().nodename} has claim-record {VERSION}, and this is"
            f" {wanted_version}. Install the same version on both.",
            code="cluster-version",
            host=os.uname().nodename,
        )
    slot = _take(review, job.root)
    try:
        return _run(
            slot, job, {**outline, **common, **{path: file for path, file in files.items() if file}}
        )
    finally:
        with _lock:
            slot.task, slot.last_used = None, time.monotonic()
            if slot not in _slots:
                # It was stopped from here, which is no verdict. Dask drops it unless it is wanted.
                raise Reschedule


def hold(content: bytes) -> Content:
    """As a task, unlike scattered data, a file outlives the worker that had it."""
    return Content(content)


def end(review: str) -> None:
    """Stop a review's checks on this worker, and remove its files."""
    with _lock:
        ended = [slot for slot in _slots if slot.review == review]
        _slots[:] = [slot for slot in _slots if slot.review != review]
    for slot in ended:
        slot.scratch.close()


def unfinished(job: Job, reason: str) -> Finished:
    result = Result(outcome="error", reason=reason, began=time.time(), duration=0)
    return Finished(job, result, {}, "the cluster", "", cluster=True)


def _run(slot: _Slot, job: Job, layout: Layout) -> ScratchRun:
    if not slot.scratch.sees_reads and not job.path.lower().endswith(".py"):
        raise RecordError(
            f"{job.path} cannot run on {os.uname().nodename}: its scratch folder keeps no access"
            " times, so a file that did not travel would go unnoticed. Start the worker with"
            " another --local-directory.",
            code="no-access-times",
            path=job.path,
        )
    run = slot.scratch.run(job, layout)
    return run._replace(finished=run.finished._replace(cluster=True))


def _take(review: str, root: str) -> _Slot:
    worker: Any = get_worker()
    with _lock:
        slot = next((each for each in _slots if each.review == review and not each.task), None)
        if slot is None:
            slot = _Slot(review, root, worker.local_directory)
            _slots.append(slot)
            threading.Thread(target=_clear_when_unwanted, args=[slot, worker], daemon=True).start()
        slot.task = worker.get_current_task()
    return slot


def _clear_when_unwanted(slot: _Slot, worker: Any) -> None:
    """A killed review cannot call `end`. Dask cancels its tasks, but lets them run on."""
    while True:
        time.sleep(_POLL)
        with _lock:
            if slot not in _slots:
                return
            task = worker.state.tasks.get(slot.task)
            cancelled = task is not None and task.state == "cancelled"
            idle = not slot.task and time.monotonic() - slot.last_used > _IDLE
            if cancelled or idle:
                _slots.remove(slot)
                break
    slot.scratch.close()
