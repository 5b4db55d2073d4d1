"""What comes back from a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

from record.rules.run import Results
from record.worker.job import Job
from record.worker.outcome import Control, Expectation, Measure, Outcome


class Result(NamedTuple):
    """What a worker reports of one run."""

    outcome: Outcome
    reason: str
    began: float
    duration: float
    completed: bool = False
    """Whether it ran to its end without trouble, even if it compared nothing."""
    about: str = ""
    expectations: Sequence[Expectation] = ()
    controls: Sequence[Control] = ()
    measures: Sequence[Measure] = ()
    output: str = ""
    inputs: Sequence[tuple[str, str, str, str | None]] = ()
    """Each is (kind, path, fingerprint, the hash of its content if that is kept)."""
    declared: Sequence[str] = ()
    """The inputs that it named with `c.data`, which may travel to a cluster's workers."""
    versions: Mapping[str, str] = {}
    software: Mapping[str, str] = {}
    """A stamp of each installed file that it used, other than those of Python's libraries."""
    absent_modules: Sequence[str] = ()
    """What it tried to import, and found missing."""
    outputs: Sequence[tuple[str, str, str]] = ()
    """Each is (path, its hash or "folder", how the run left it)."""
    entry_points: Mapping[str, Sequence[str] | None] = {}
    """For some Python sources, the functions called from outside; None if any may be."""
    unwatched: bool = False
    """Whether it could read files unseen, so that all the project's data files are its inputs."""
    extra: Mapping[str, list[Any]] = {}
    """Events that only the job's `extra` asked for, by name."""

    def results(self) -> Results:
        """The part that is stored as what the run found."""
        return Results(
            reason=self.reason,
            about=self.about,
            expectations=list(self.expectations),
            controls=list(self.controls),
            measures=list(self.measures),
        )


class Installation(NamedTuple):
    """What a worker says of its Python."""

    python: str = ""
    site_folders: Sequence[str] = ()
    packages: Mapping[str, str] = {}


class Finished(NamedTuple):
    job: Job
    result: Result
    contents: Mapping[str, bytes]
    """The inputs to keep, by hash."""
    host: str
    platform: str
    cluster: bool = False
    installation: Installation = Installation()


@dataclass
class FreshRun:
    """What a run that has just finished found, whether or not it is recorded."""

    ref: str
    outcome: Outcome
    seed: int
    duration: float
    reason: str
    """Why it did not pass."""
    expectations: list[Expectation]
    controls: list[Control]
    measures: list[Measure]

    @classmethod
    def of(cls, finished: Finished, **more: Any) -> Self:
        """`more` are the fields that a subclass adds."""
        job, result = finished.job, finished.result
        return cls(
            ref=job.ref,
            outcome=result.outcome,
            seed=job.seed,
            duration=round(result.duration, 4),
            reason=result.reason,
            expectations=list(result.expectations),
            controls=list(result.controls),
            measures=list(result.measures),
            **more,
        )


class Runner(Protocol):
    """Works through a list of jobs in the background."""

    def poll(self, wait: float) -> list[Finished]:
        """What has finished since the last call, waiting up to `wait` seconds for the first."""

    def running(self) -> list[str]:
        """The refs of the checks that are running now."""

    def close(self) -> None:
        """Stop whatever is still running."""
