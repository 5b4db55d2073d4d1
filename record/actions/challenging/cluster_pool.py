"""A `ScratchPool` on a Dask cluster, whose workers already run every job in a copy."""

from pathlib import Path

from record.runner.cluster.client import ClusterRunner
from record.runner.cluster.payload import Load, Payload
from record.runner.result import Finished, Result
from record.runner.scratch_copy import Content, Copy, Layout
from record.worker.job import Job

_UNLIMITED = 64
"""How many jobs are sent out at once, unless --jobs says otherwise."""


class _Layouts(Payload):
    """Each job takes just the layout that it was submitted with."""

    def __init__(self) -> None:
        self.common, self.search = {}, []
        self.waiting: dict[int, tuple[Job, Layout]] = {}

    def load(self, job: Job) -> Load:
        job, layout = self.waiting.pop(job.extra["ticket"])
        load = Load(job)
        for path, item in layout.items():
            if not isinstance(item, Copy):
                load.outline[path] = item
            elif item.original == path:
                load.files.add(path)  # It goes to the cluster once, for all jobs.
            else:
                load.outline[path] = Content(Path(item.original).read_bytes())
        return load

    def settle(self, load: Load, finished: Finished, read: object) -> Finished:
        return finished

    def remember(self) -> None:
        pass


class ClusterPool:
    def __init__(self, address: str, patience: float, slots: int | None) -> None:
        self.slots = slots or _UNLIMITED
        self._runner = ClusterRunner(address, patience, self.slots)
        self._layouts = _Layouts()

    def submit(self, ticket: int, job: Job, layout: Layout) -> None:
        job = job._replace(extra={**job.extra, "ticket": ticket})
        self._layouts.waiting[ticket] = (job, layout)
        self._runner.start([job], self._layouts)

    def poll(self, wait: float) -> list[tuple[int, Result]]:
        return [(each.job.extra["ticket"], each.result) for each in self._runner.poll(wait)]

    def close(self) -> None:
        self._runner.close()
