"""Time processes and calls, in turns, and keep only the runs that succeeded."""

import gc
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

PROGRAMS = Path(__file__).parent / "programs"
# A job that has used this many seconds is not run again: its noise is small beside its time.
BUDGET = 20.0
# One process or call that takes longer than this has failed. The slowest takes about ten minutes.
DEADLINE = 1200


class Failure(Exception):
    """A run did not do its work, so its time must not be quoted."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_bytes: int = 0  # Of the largest single process. Zero for a call within this one.
    output: str = ""

    def then(self, other: "Sample") -> "Sample":
        return Sample(self.seconds + other.seconds, max(self.peak_bytes, other.peak_bytes))


@dataclass(eq=False)
class Job:
    """`run` does any set-up of its own, and returns a sample of only the part that counts."""

    name: str
    run: Callable[[], Sample]
    once: bool = False
    times: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    failure: str | None = None

    @property
    def seconds(self) -> float:
        return median(self.times)

    @property
    def finished(self) -> bool:
        return bool(self.failure or (self.once and self.times) or sum(self.times) >= BUDGET)


def progress(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)


def run_process(
    command: Sequence[str | Path],
    cwd: Path,
    *,
    expect: str = "",
    statuses: Sequence[int] = (0,),
    env: Mapping[str, str] | None = None,
) -> Sample:
    """Run a command, which must exit with one of `statuses` and print the pattern `expect`."""
    with tempfile.TemporaryDirectory() as scratch:
        result, stdout, stderr = (Path(scratch, name) for name in ("result", "stdout", "stderr"))
        with stdout.open("wb") as out, stderr.open("wb") as err:
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", PROGRAMS / "stopwatch.py", result, *command],
                cwd=cwd,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            with _deadline():
                process.wait()
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output, errors = (path.read_text(errors="replace") for path in (stdout, stderr))
        if not result.exists():
            raise Failure(f"{command[0]} did not start: {_last_words(errors)}")
        status, seconds, peak_bytes = result.read_text().split()

    label = " ".join([Path(command[0]).name, *map(str, command[1:3])])
    # A crash exits with 1, like a command that worked and found trouble.
    if int(status) not in statuses or "Traceback (most recent call last)" in errors:
        raise Failure(f"`{label}` exited with {status}: {_last_words(errors or output)}")
    if not re.search(expect, output + errors):
        raise Failure(f"`{label}` did not print {expect!r}: {_last_words(output or errors)}")
    return Sample(float(seconds), int(peak_bytes), output)


def _last_words(text: str) -> str:
    return " ".join(re.sub("[─│╭╮╰╯]", " ", text[-2000:]).split())[-200:]


def run_call(call: Callable[[], object]) -> Sample:
    gc.collect()
    with _deadline():
        start = time.perf_counter()
        call()
        return Sample(time.perf_counter() - start)


@contextmanager
def _deadline() -> Iterator[None]:
    def expire(*_: object) -> None:
        raise Failure(f"not finished after {DEADLINE} s")

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(DEADLINE)
    try:
        yield
    finally:
        signal.alarm(0)


def measure(jobs: Iterable[Job], repeats: int) -> None:
    """Run the jobs in turns, so that a slow spell of the machine falls on all of them alike."""
    jobs = list(dict.fromkeys(jobs))
    for _ in range(repeats):
        for job in jobs:
            if job.finished:
                continue
            if not job.times:
                progress(job.name)
            try:
                sample = job.run()
            except Exception as error:  # Whatever breaks one job, the others are still measured.
                cause = str(error) if isinstance(error, Failure) else repr(error)
                job.failure = " ".join(cause.split())[:400]
                progress(f"{job.name} failed: {job.failure}")
            else:
                job.times.append(sample.seconds)
                job.peak_bytes = max(job.peak_bytes, sample.peak_bytes)
