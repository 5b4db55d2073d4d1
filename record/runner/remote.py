"""The task that a Dask worker runs: one job, in a mirror of the project, through a local runner."""

import os
import shutil
import sys
import tempfile
import threading
import time
from importlib.metadata import version

from record.errors import RecordError
from record.runner.job import Finished, Job, Result
from record.runner.local import LocalRunner
from record.runner.mirror import File, Layout, Mirror

VERSION = version("claim-record")
_IDLE = 30
"""Seconds after which an unused berth is cleared, in case its review was killed."""


class _Berth:
    """A mirror and a warm host, which serve one job of a review at a time."""

    def __init__(self, review: str, root: str, scratch: str) -> None:
        self.review, self.busy, self.used = review, True, time.monotonic()
        self.mirror = Mirror(os.path.realpath(tempfile.mkdtemp(prefix="record-", dir=scratch)))
        self.mirror.arrange({root + "/": None})
        self.runner = LocalRunner(sys.executable, self.mirror.folder + root, 1)

    def clear(self) -> None:
        self.runner.close()
        shutil.rmtree(self.mirror.folder, ignore_errors=True)


_berths: list[_Berth] = []
_lock = threading.Lock()


def run(
    review: str,
    wanted_version: str,
    job: Job,
    outline: Layout,
    common: Layout,
    files: Layout,
) -> tuple[Finished, list[str]]:
    """Returns the run, and the stand-ins that it read."""
    if wanted_version != VERSION:
        raise RecordError(
            f"The worker on {os.uname().nodename} has claim-record {VERSION}, and this is"
            f" {wanted_version}. Install the same version on both."
        )
    berth = _take(review, job.root)
    try:
        return _run(berth, job, {**outline, **common, **files})
    finally:
        with _lock:
            berth.busy, berth.used = False, time.monotonic()


def hold(content: bytes, executable: bool) -> File:
    """As a task, unlike scattered data, a file outlives the worker that had it."""
    return File(content, executable)


def end(review: str) -> None:
    """Stop a review's checks on this worker, and remove its files."""
    with _lock:
        ended = [berth for berth in _berths if berth.review == review]
        _berths[:] = [berth for berth in _berths if berth.review != review]
    for berth in ended:
        berth.clear()


def unfinished(job: Job, reason: str) -> Finished:
    result = Result(outcome="error", reason=reason, began=time.time(), duration=0)
    return Finished(job, result, {}, "the cluster", "", cluster=True)


def _run(berth: _Berth, job: Job, layout: Layout) -> tuple[Finished, list[str]]:
    mirror, folder = berth.mirror, berth.mirror.folder
    if not mirror.sees_reads and not job.path.lower().endswith(".py"):
        raise RecordError(
            f"{job.path} cannot run on {os.uname().nodename}: its scratch folder keeps no access"
            " times, so a file that did not travel would go unnoticed. Start the worker with"
            " another --local-directory."
        )
    mirror.arrange(layout)
    search = tuple(folder + each for each in job.search)
    moved = job._replace(root=folder + job.root, tree=folder + job.tree, mirror=folder)
    finished = berth.runner.run(0, moved._replace(search=search))
    words = {key: getattr(finished.result, key).replace(folder, "") for key in ("reason", "output")}
    result = finished.result.model_copy(update=words)
    return finished._replace(job=job, result=result, cluster=True), mirror.stand_ins_read()


def _take(review: str, root: str) -> _Berth:
    from distributed import get_worker

    with _lock:
        berth = next((each for each in _berths if each.review == review and not each.busy), None)
        if berth is None:
            berth = _Berth(review, root, get_worker().local_directory)
            _berths.append(berth)
            threading.Thread(target=_clear_when_idle, args=[berth], daemon=True).start()
        berth.busy = True
    return berth


def _clear_when_idle(berth: _Berth) -> None:
    while True:
        time.sleep(_IDLE / 3)
        with _lock:
            if berth not in _berths:
                return
            if not berth.busy and time.monotonic() - berth.used > _IDLE:
                _berths.remove(berth)
                break
    berth.clear()
