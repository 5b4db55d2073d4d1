"""Start jobs, here or on a cluster, and store a review's runs as they finish."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from record.actions.reviewing.recorder import NewRun, Recorder
from record.actions.running import insist_on_dask, local_slots
from record.project import Project
from record.worker.job import Job

if TYPE_CHECKING:
    from record.runner.local import LocalRunner
    from record.runner.result import Runner

_BATCH, _LULL = 0.5, 0.06
"""Finished runs are stored within a batch's seconds, or sooner if no more are coming in."""


class Launcher:
    """Starts one set of jobs after another. Closing it stops any workers that were never used."""

    def __init__(self, project: Project, slots: int | None, cluster: str | None = None) -> None:
        self._project, self._slots, self._cluster = project, slots, cluster
        self._warm: LocalRunner | None = None

    def warm_up(self) -> None:
        """Have workers load numpy while the caller is still working out what to run."""
        if not self._cluster:
            self._warm = local_runner(self._project, self._slots)

    @contextmanager
    def running(self, jobs: Sequence[Job], *, here: bool = False) -> Iterator["Runner"]:
        """With `here`, the jobs run on this machine even if there is a cluster."""
        if self._cluster and not here:
            with self._on_cluster(self._cluster, jobs) as remote:
                yield remote
            return
        runner, self._warm = self._warm, None
        runner = runner or local_runner(self._project, 1 if len(jobs) == 1 else self._slots)
        with closing(runner):
            runner.start(jobs)
            yield runner

    def close(self) -> None:
        if self._warm:
            self._warm.close()

    @contextmanager
    def _on_cluster(self, address: str, jobs: Sequence[Job]) -> Iterator["Runner"]:
        insist_on_dask()
        from record.runner.cluster.client import ClusterRunner
        from record.runner.cluster.payload import Payload

        settings = self._project.settings
        payload = Payload(jobs[0].root, jobs[0].tree, self._project.python, settings.interpreters)
        with closing(ClusterRunner(address, settings.cluster_wait, self._slots)) as runner:
            runner.start(jobs, payload)
            yield runner


def local_runner(project: Project, slots: int | None) -> "LocalRunner":
    from record.runner.local import LocalRunner

    return LocalRunner(project.python, str(project.root), local_slots(project, slots))


def collect(
    runner: "Runner",
    recorder: Recorder,
    total: int,
    progressed: Callable[[Sequence[NewRun], Sequence[str]], None],
) -> list[NewRun]:
    """Wait for `total` runs. Those that have finished are stored even if it is interrupted."""
    recorder.prepare()
    made: list[NewRun] = []
    stored_at = time.monotonic()
    try:
        while len(made) < total:
            finished = [recorder.take(each) for each in runner.poll(_LULL)]
            made += finished
            progressed(finished, runner.running())
            if not finished or time.monotonic() - stored_at > _BATCH:
                recorder.store()
                stored_at = time.monotonic()
    except KeyboardInterrupt:
        for each in runner.poll(0):
            recorder.take(each)
        raise
    finally:
        recorder.store(last=True)
    return made
