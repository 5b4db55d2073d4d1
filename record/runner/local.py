"""Run jobs on this machine, each slot with a worker process of its own."""

import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from record.runner.preload import grouped
from record.runner.worker_client import WorkerClient

if TYPE_CHECKING:
    from record.runner.result import Finished
    from record.worker.job import Job


class LocalRunner:
    def __init__(self, python: str, root: str, slots: int) -> None:
        self._start_worker = partial(WorkerClient, python, root)
        self._slots = slots
        # The first ones load numpy while the review is still working out what to run.
        self._workers = [self._start_worker() for _ in range(min(slots, 2))]
        self._waiting: deque[Job] = deque()
        self._running: dict[int, str] = {}
        self._done: SimpleQueue[Finished | Exception] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._closing = False

    def start(self, jobs: Sequence["Job"]) -> None:
        while len(self._workers) < min(self._slots, len(jobs)):
            self._workers.append(self._start_worker())
        self._waiting.extend(grouped(jobs, len(self._workers)))
        for slot in range(len(self._workers)):
            self._threads.append(threading.Thread(target=self._work, args=[slot], daemon=True))
            self._threads[-1].start()

    def poll(self, wait: float) -> list["Finished"]:
        finished: list[Finished] = []
        with suppress(Empty):
            while True:
                item = self._done.get(timeout=0 if finished else wait)
                if not isinstance(item, Exception):
                    finished.append(item)
                elif finished:
                    self._done.put(item)
                    break
                else:
                    raise item
        return finished

    def running(self) -> list[str]:
        return list(self._running.copy().values())

    def close(self) -> None:
        self._closing = True
        for worker in self._workers:
            worker.interrupt()
        for thread in self._threads:
            thread.join(3)
        for worker in self._workers:
            worker.close()

    def _work(self, slot: int) -> None:
        try:
            while not self._closing:
                try:
                    job = self._waiting.popleft()
                except IndexError:
                    return
                self._running[slot] = job.ref
                finished = self._run(slot, job)
                del self._running[slot]
                if not self._closing:
                    self._done.put(finished)
        except Exception as error:
            if not self._closing:
                self._done.put(error)
        finally:
            self._workers[slot].interrupt()

    def _run(self, slot: int, job: "Job") -> "Finished":
        if not self._workers[slot].is_open() and not self._closing:
            self._workers[slot] = self._start_worker()
        return self._workers[slot].run(job)
