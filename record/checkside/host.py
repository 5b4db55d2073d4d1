"""A warm process that forks once for each check, one at a time, and supervises it.

It reads a job from each line of standard input, and answers with a line on standard output. When
its input closes, as it does when the review is killed, it ends the check and leaves.
"""

from __future__ import annotations

import gc
import json
import os
import select
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from record.checkside import child, libraries, processes, report
from record.checkside.output import MOST_BYTES, Output

_MEMORY_POLL = 0.2
_CLOCK_GRAIN = 20_000_000  # File times lag the clock by up to a scheduler tick.


class Host:
    def __init__(self, spool: str) -> None:
        self._jobs, self._answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._spool = spool
        # Checks get a temporary folder that is emptied after each, however it ends.
        self._scratch = os.environ["TMPDIR"] = tempfile.tempdir = spool + "/tmp"
        os.mkdir(self._scratch)
        self._libraries = _warm_up()
        self._preloaded: list[str] = []
        self._wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        self._private = [self._jobs.fileno(), self._answers.fileno(), self._wakeup, alarm]
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        processes.adopt_orphans()

    def serve(self) -> None:
        system = os.uname()
        place = {"platform": f"{system.sysname} {system.release} {system.machine}"}
        self._answer({"spool": self._spool, "host": system.nodename, **place})
        gc.freeze()  # Else the collector writes to every page that a child shares with us.
        for line in self._jobs:
            job = json.loads(line)
            if job["preload"] != self._preloaded:
                self._preloaded = job["preload"]
                self._libraries |= _preload(job["preload"], job["timeout"])
                gc.freeze()
                self._answer({})
            self._answer(self._run(job))

    def _answer(self, message: dict[str, Any]) -> None:
        self._answers.write(json.dumps(message).encode() + b"\n")
        self._answers.flush()

    def _run(self, job: dict[str, Any]) -> dict[str, Any]:
        os.close(os.open(self._spool + "/events", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
        reader, writer = os.pipe()
        began, clock = time.time_ns(), time.monotonic()
        process = os.fork()
        if process == 0:
            os.setsid()
            processes.die_with_parent()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.dup2(writer, 1)
            os.dup2(writer, 2)
            for descriptor in (*self._private, reader, writer):
                os.close(descriptor)
            child.run(job, self._spool)
        output = Output(report.patterns(job))
        try:
            status, stopped = self._supervise(process, reader, output, job)
        finally:
            duration = time.monotonic() - clock
            processes.end_all(process)
        os.close(writer)
        os.set_blocking(reader, False)
        with suppress(BlockingIOError):
            while chunk := os.read(reader, 1 << 16):
                output.feed(chunk)
        output.feed(b"")
        os.close(reader)
        answer = report.assemble(
            job, self._spool, status, stopped, output, began - _CLOCK_GRAIN, self._libraries
        )
        if not os.path.isdir(self._scratch) or os.listdir(self._scratch):
            shutil.rmtree(self._scratch, ignore_errors=True)
            os.makedirs(self._scratch, exist_ok=True)
        return {**answer, "began": began / 1e9, "duration": duration}

    def _supervise(
        self, process: int, reader: int, output: Output, job: dict[str, Any]
    ) -> tuple[int, str]:
        """Wait for the check, and return its exit status or the reason to stop it."""
        deadline, poll = time.monotonic() + job["timeout"], time.monotonic() + _MEMORY_POLL
        while True:
            wait = max(0, min(deadline, poll) - time.monotonic())
            ready = select.select([reader, self._wakeup, self._jobs.fileno()], [], [], wait)[0]
            if self._jobs.fileno() in ready:
                raise SystemExit
            if reader in ready:
                output.feed(os.read(reader, 1 << 16))
            if self._wakeup in ready:
                os.read(self._wakeup, 4096)
                ended, status = os.waitpid(process, os.WNOHANG)
                if ended:
                    return os.waitstatus_to_exitcode(status), ""
            if output.size > MOST_BYTES:
                return 0, f"it printed more than {MOST_BYTES >> 20} MB; write to a file instead"
            if time.monotonic() >= deadline:
                return 0, f"it timed out after {job['timeout']:g} s; `attach --timeout` gives more"
            if time.monotonic() >= poll:
                poll = time.monotonic() + _MEMORY_POLL
                if any(used >> 20 > job["memory"] for _, used in processes.descendants()):
                    limit = f"{job['memory']} MB; `memory` in record.toml gives more"
                    return 0, f"it ran out of memory at {limit}"


def _warm_up() -> set[str]:
    """Load numpy and use it once. Returns the top-level names of the libraries that came in."""
    before = set(sys.modules)
    with suppress(ImportError):
        from record.checkside.check import Check

        check = Check(0)
        check.close("warm", check.rng.random(3), 0.5)
        check.mean("warm", check.rng.random((200, 2)), 0.5)
    return libraries.loaded(sys.modules.keys() - before)[0]


def _preload(modules: list[str], timeout: float) -> set[str]:
    """Import the libraries that the next checks share, or leave if that cannot be done safely."""
    before, threads = set(sys.modules), _threads()
    signal.setitimer(signal.ITIMER_REAL, min(timeout, 600))
    for name in modules:
        spec = find_spec(name.partition(".")[0])
        if spec and libraries.is_installed(spec.origin or ""):
            # `from package import function` names no module.
            with suppress(ModuleNotFoundError):
                import_module(name)
    signal.setitimer(signal.ITIMER_REAL, 0)
    sys.stdout.flush()
    names, files = libraries.loaded(sys.modules.keys() - before)
    # Threads do not survive a fork, and a project's file must be read while it is watched.
    if files or _threads() > threads:
        raise SystemExit
    return names


def _threads() -> int:
    return len(os.listdir("/proc/self/task")) if os.path.isdir("/proc/self/task") else 1


def main() -> None:
    # A check that is stopped keeps the lines that it had printed.
    sys.stdout.reconfigure(line_buffering=True, encoding="utf-8")  # type: ignore[union-attr]
    spool = os.path.realpath(tempfile.mkdtemp(prefix="record-"))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with suppress(SystemExit, BrokenPipeError):
            Host(spool).serve()
    finally:
        shutil.rmtree(spool, ignore_errors=True)
    os._exit(0)
