"""What goes to a host, and what comes back."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict

from record.checkside.outcome import Outcome


class Job(NamedTuple):
    """One run to make. `record.checkside` reads these fields by name."""

    ref: str
    path: str
    function: str | None
    seed: int
    root: str
    tree: str
    """The folder within which inputs are named relative to the root."""
    timeout: float
    memory: int
    keep: int
    data: list[str]
    interpreter: list[str]
    passing: list[str]
    failing: list[str]
    exit_only: bool
    preload: tuple[str, ...] = ()
    search: tuple[str, ...] = ()
    mirror: str = ""


class Result(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    outcome: Outcome
    reason: str
    began: float
    duration: float
    about: str = ""
    expectations: list[dict[str, Any]] = []
    controls: list[dict[str, Any]] = []
    measures: list[dict[str, Any]] = []
    output: str = ""
    inputs: list[tuple[str, str, str, str | None]] = []
    """Each is (kind, path, fingerprint, the hash of its content if that is kept)."""
    declared: list[str] = []
    """The inputs that it named with `c.data`, which may travel to a cluster's workers."""
    versions: dict[str, str] = {}


class Finished(NamedTuple):
    job: Job
    result: Result
    contents: Mapping[str, bytes]
    """The inputs to keep, by hash."""
    host: str
    platform: str
    cluster: bool = False


class Runner(Protocol):
    """Works through a list of jobs in the background."""

    def poll(self, wait: float) -> list[Finished]:
        """What has finished since the last call, waiting up to `wait` seconds for the first."""

    def running(self) -> list[str]:
        """The refs of the checks that are running now."""

    def close(self) -> None:
        """Stop whatever is still running."""
