"""Notice a check that passed only because a review had it write its own baseline anew.

A cache and a baseline are both looked for, written if they are missing, and read from then on. So
a review can take a baseline for an outdated cache, and set it aside. The check then compares the
new model with the new model. What gives that away is that it would have failed with the old file.
"""

from collections.abc import Mapping
from typing import cast

from record.actions import scratch_layouts
from record.actions.reviewing.recorder import NewRun
from record.project import Project
from record.rules import loosening
from record.rules.run import Results
from record.rules.subjects import WEAKENED
from record.runner.scratch_copy import Copy
from record.state import runs
from record.worker.job import Job


def doubt_if_self_compared(
    project: Project, job: Job, passed: NewRun, entries: list[str], old_files: Mapping[str, str]
) -> None:
    """`old_files` says where the earlier version is kept of each file that the pass made anew."""
    with project.reading() as db:
        [run] = runs.load(db, [passed.id])
    instead = {
        scratch_layouts.full_path(job.root, name): Copy(kept) for name, kept in old_files.items()
    }
    with_old = scratch_layouts.run_in_copy(project, job, run.inputs, instead).result
    if with_old.outcome != "failed":
        return
    if not loosening.has_own_prediction(with_old.results(), cast(Results, vars(passed))):
        with project.writing(f"doubt run {passed.id}") as draft:
            value = {"ref": job.ref, "entries": entries, "remade": sorted(old_files)}
            draft.add(WEAKENED, passed.id, value)
