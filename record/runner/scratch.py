"""Run checks in scratch copies of a project, for `replay`, `try`, `challenge` and clusters.

A scratch run starts from clean files, and leaves nothing in the project.
"""

import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple, Protocol

from record.runner.result import Finished, Result
from record.runner.scratch_copy import Folder, Layout, ScratchCopy
from record.runner.worker_client import WorkerClient
from record.worker.job import Job


class ScratchRun(NamedTuple):
    finished: Finished
    """Its job, reason and output name the project's paths, and not the copy's."""
    stand_ins_read: list[str]


class Scratch:
    """One copy with a warm worker, which runs one job at a time."""

    def __init__(self, python: str, root: str, parent: str | None = None) -> None:
        """The copy is made in the folder `parent`, or else among the temporary files."""
        self._python, self._root = python, root
        self._copy = ScratchCopy(parent)
        try:
            self.sees_reads = self._copy.sees_reads()
            self._copy.arrange({root: Folder()})
            self._worker = WorkerClient(python, self._copy.folder + root)
        except BaseException:
            self._copy.remove()
            raise

    def run(self, job: Job, layout: Layout) -> ScratchRun:
        """`job` and `layout` both name the project's real paths."""
        folder = self._copy.folder
        root = self.root_with(layout)
        if not self._worker.is_open():
            self._worker = WorkerClient(self._python, root)
        moved = job._replace(
            root=root,
            tree=folder + job.tree,
            mirror=folder,
            search=tuple(folder + each for each in job.search),
        )
        finished = self._worker.run(moved)
        result = finished.result._replace(
            reason=finished.result.reason.replace(folder, ""),
            output=finished.result.output.replace(folder, ""),
        )
        return ScratchRun(finished._replace(job=job, result=result), self._copy.stand_ins_read())

    def root_with(self, layout: Layout) -> str:
        """Lay these files out, and return the copy's root, for a look at them."""
        self._copy.arrange({**layout, self._root: Folder()})
        return self._copy.folder + self._root

    def interrupt(self) -> None:
        """End the run that is under way. Safe to call from another thread."""
        self._worker.interrupt()

    def close(self) -> None:
        try:
            self._worker.close()
        finally:
            self._copy.remove()


class ScratchPool(Protocol):
    """Runs many jobs in the background, in the order in which they were submitted."""

    slots: int
    """How many it can run at once."""

    def submit(self, ticket: int, job: Job, layout: Layout) -> None: ...

    def poll(self, wait: float) -> list[tuple[int, Result]]:
        """What has finished, by ticket, waiting up to `wait` seconds for the first."""

    def close(self) -> None:
        """Stop whatever is still running, and remove the copies."""


class LocalPool:
    """A `ScratchPool` on this machine."""

    def __init__(self, python: str, root: str, slots: int) -> None:
        self.slots = slots
        self._python, self._root = python, root
        self._waiting: SimpleQueue[tuple[int, Job, Layout] | None] = SimpleQueue()
        self._done: SimpleQueue[tuple[int, Result] | Exception] = SimpleQueue()
        self._workers: list[tuple[Scratch, threading.Thread]] = []
        self._closing = False

    def submit(self, ticket: int, job: Job, layout: Layout) -> None:
        self._waiting.put((ticket, job, layout))
        if len(self._workers) < self.slots:
            scratch = Scratch(self._python, self._root)
            thread = threading.Thread(target=self._work, args=[scratch], daemon=True)
            self._workers.append((scratch, thread))
            thread.start()

    def poll(self, wait: float) -> list[tuple[int, Result]]:
        finished: list[tuple[int, Result]] = []
        with suppress(Empty):
            while True:
                item = self._done.get(timeout=0 if finished else wait)
                if isinstance(item, Exception):
                    raise item
                finished.append(item)
        return finished

    def close(self) -> None:
        self._closing = True
        for scratch, _ in self._workers:
            self._waiting.put(None)
            scratch.interrupt()
        for scratch, thread in self._workers:
            with suppress(RuntimeError):  # An interrupt came before the thread had started.
                thread.join(5)
            scratch.close()

    def _work(self, scratch: Scratch) -> None:
        try:
            while (task := self._waiting.get()) and not self._closing:
                ticket, job, layout = task
                self._done.put((ticket, scratch.run(job, layout).finished.result))
        except Exception as error:
            self._done.put(error)
