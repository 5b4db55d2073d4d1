"""Run jobs on a Dask cluster. Results come back here, and only here are they stored."""

import asyncio
import logging
import os
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, KilledWorker, Security, rpc
from distributed.comm.addressing import get_address_host_port

from record.errors import RecordError
from record.runner.cluster import task
from record.runner.cluster.payload import Load, Payload, read_file
from record.runner.preload import grouped
from record.runner.result import Finished
from record.support.text import line
from record.worker.job import Job

_CONNECT = 3
"""Seconds in which a scheduler must answer."""
_WORKER_POLL = 1.0
"""Seconds between looks at the workers."""
_LOGGERS = ("distributed.client", "distributed.batched", "distributed.comm.tcp")
_KEPT = "Finished runs are kept, and `record review --due` does the rest."


class ClusterRunner:
    def __init__(self, address: str, patience: float, slots: int | None) -> None:
        """`patience` is how long to wait without any worker; `slots` limits the jobs sent out."""
        self._address, self._patience, self._slots = address, patience, slots
        self._review = os.urandom(8).hex()
        self._waiting: deque[Load] = deque()
        self._sent: dict[str, tuple[Load, Any]] = {}
        self._files: dict[str, Any] = {}
        self._done: SimpleQueue[Any] = SimpleQueue()
        self._trouble: RecordError | None = None
        self._running: list[str] = []
        self._payload: Payload | None = None
        self._polled_at = self._had_worker_at = time.monotonic()
        # Dask logs, with tracebacks, what the refusals below say in a sentence.
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(self._drop_log_record)
        # In two steps, since a client that fails to start must still be closed: left to the
        # collector, it hangs for seconds and prints a traceback.
        self._client: Any = Client.__new__(Client)
        try:
            get_address_host_port(address)
            with warnings.catch_warnings(action="ignore"):  # Of versions, which each run records.
                Client.__init__(self._client, address, timeout=_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
        except Exception as error:
            self.close()
            if not isinstance(error, OSError) and (mismatch := _version_mismatch(address)):
                raise mismatch from None
            raise RecordError(
                f"No Dask scheduler answers at {address} ({_brief(error)}). Check the address, that"
                " `dask scheduler` is running there, and for tls:// your certificates.",
                code="no-scheduler",
                address=address,
            ) from None

    def start(self, jobs: Sequence[Job], payload: Payload) -> None:
        self._payload = payload
        with self._explained():
            threads = sum(self._client.nthreads().values())
            search = tuple(payload.search)
            for job in grouped(jobs, self._slots or threads or 1):
                self._waiting.append(payload.load(job._replace(search=search)))
            self._common = self._submit("sources", partial(dict, payload.common))
            self._send()

    def poll(self, wait: float) -> list[Finished]:
        settled: list[Finished] = []
        if not self._trouble:
            try:
                with self._explained():
                    for future in self._arrivals(wait):
                        settled += self._take(future)
                    if time.monotonic() - self._polled_at > _WORKER_POLL:
                        self._poll_workers()
                    self._send()
            except RecordError as error:
                self._trouble = error
        # What finished before the trouble is handed over first.
        if self._trouble and not settled:
            raise self._trouble
        return settled

    def running(self) -> list[str]:
        return self._running

    def close(self) -> None:
        if self._payload:
            self._payload.remember()
        # The scheduler may be gone. Workers then clear up by themselves, a little later.
        with suppress(Exception):
            if self._client.status == "running":
                self._client.cancel([future for _, future in self._sent.values()])
                self._client.run(task.end, self._review, on_error="ignore", callback_timeout=10)
        with suppress(Exception):
            self._client.close()
        self._restore_logs()

    def _drop_log_record(self, _: logging.LogRecord) -> bool:
        return False

    def _restore_logs(self) -> None:
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(self._drop_log_record)

    def _submit(self, name: str, *call: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):  # Of large graphs, which data files make.
            return self._client.submit(*call, key=f"record-{name}-{os.urandom(8).hex()}")

    def _send(self) -> None:
        while self._waiting and (not self._slots or len(self._sent) < self._slots):
            load = self._waiting.popleft()
            for path in load.files - self._files.keys():
                file = read_file(path)
                self._files[path] = file and self._submit("file", task.hold, file.data)
            files = {path: self._files[path] for path in load.files}
            # Dask searches arguments for tasks and futures, but leaves a partial's own alone.
            call = partial(task.run, self._review, task.VERSION, load.job, dict(load.outline))
            future = self._submit("check", call, self._common, files)
            self._sent[future.key] = load, future
            future.add_done_callback(self._done.put)

    def _arrivals(self, wait: float) -> Iterator[Any]:
        with suppress(Empty):
            yield self._done.get(timeout=wait)
            for _ in range(self._done.qsize()):
                yield self._done.get()

    def _take(self, future: Any) -> list[Finished]:
        assert self._payload
        load, _ = self._sent[future.key]
        try:
            settled = self._payload.settle(load, *future.result(timeout=_CONNECT * 10))
        except TimeoutError:  # Its worker died with the result, and another is making it again.
            future.add_done_callback(self._done.put)
            return []
        except KilledWorker:
            settled = task.unfinished(load.job, "each worker that took it up died")
        del self._sent[future.key]
        if settled is None:
            self._waiting.appendleft(load)
        return [settled] if settled else []

    def _poll_workers(self) -> None:
        self._polled_at = time.monotonic()
        if self._client.status != "running":
            raise CancelledError
        busy = self._client.processing()
        keys = [key for held in busy.values() for key in held if key in self._sent]
        self._running = [self._sent[key][0].job.ref for key in keys]
        if busy:
            self._had_worker_at = self._polled_at
        elif self._polled_at - self._had_worker_at > self._patience:
            raise RecordError(
                f"The scheduler at {self._address} has had no worker for {self._patience:g} s."
                f" Start one with `dask worker`, or raise cluster.wait in record.toml. {_KEPT}",
                code="no-worker",
                address=self._address,
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except RecordError:
            raise
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise RecordError(
                    f"The scheduler at {self._address} was lost. {_KEPT}",
                    code="scheduler-lost",
                    address=self._address,
                ) from None
            raise _version_mismatch(self._address) or RecordError(
                f"The cluster could not run a check ({_brief(error)}). Its scheduler and workers"
                f" need claim-record {task.VERSION} with its cluster extra, and room for the"
                f" files. {_KEPT}",
                code="cluster-failed",
                address=self._address,
            ) from None


def _version_mismatch(address: str) -> RecordError | None:
    """A refusal that names the versions of Dask, if the cluster answers and they differ."""

    async def ask() -> list[Any]:
        # Not through a Client, which may be unable to connect to another version.
        security = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
        async with rpc(address, connection_args=security, timeout=_CONNECT) as scheduler:  # type: ignore[no-untyped-call]
            own = await scheduler.versions()
            workers = await scheduler.broadcast(msg={"op": "versions"}, on_error="ignore")
        return [own, *workers.values()]

    try:
        with ThreadPoolExecutor(1) as thread:  # This thread may have a running loop, in a notebook.
            answers = thread.submit(lambda: asyncio.run(asyncio.wait_for(ask(), 10))).result()
        scheduler, *workers = (answer["packages"]["distributed"] for answer in answers)
    except Exception:
        return None
    here = version("distributed")
    if {scheduler, *workers} == {here}:
        return None
    on_workers = f", its workers have {' and '.join(sorted(set(workers)))}," if workers else ""
    return RecordError(
        f"The scheduler at {address} has Dask {scheduler}{on_workers} and this machine has {here}."
        f" Install one version everywhere: pip install distributed=={here}",
        code="dask-version",
        address=address,
        versions={"here": here, "scheduler": scheduler, "workers": sorted(set(workers))},
    )


def _brief(error: BaseException) -> str:
    return line(str(error))[:200].rstrip(".") or type(error).__name__
