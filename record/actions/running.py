"""What the commands that run checks do alike with --seed, --jobs and --cluster."""

import os
from importlib.util import find_spec

from record.errors import RecordError
from record.project import Project


def refuse_bad(
    *, seed: int | None = None, jobs: int | None = None, cluster: str | None = None
) -> None:
    if seed is not None and not 0 <= seed < 2**63:
        raise RecordError("The seed must be from 0 to 2^63 - 1.", code="bad-option", seed=seed)
    if jobs is not None and jobs < 1:
        raise RecordError("--jobs must be at least 1.", code="bad-option")
    if cluster is not None and not cluster.strip():
        raise RecordError(
            "--cluster needs a scheduler's address, such as tcp://127.0.0.1:8786.",
            code="bad-option",
        )


def insist_on_dask() -> None:
    if not find_spec("distributed"):
        raise RecordError(
            "--cluster needs Dask. In your clone of claim-record: pip install '.[cluster]'",
            code="missing-extra",
            extra="cluster",
        )


def local_slots(project: Project, jobs: int | None) -> int:
    """How many checks run at once on this machine."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return jobs or project.settings.jobs or cores or 1
