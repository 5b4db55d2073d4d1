"""Run one check in a scratch copy, to see what it does. Nothing is recorded."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from record.actions import running, scratch_layouts
from record.actions.editing.attach import runnable_ref
from record.actions.scratch_layouts import FILES
from record.project import Project
from record.rules.options import RunOptions, check_options
from record.runner.jobs import jobs_for
from record.runner.result import FreshRun
from record.state import runs
from record.store import graph
from record.store import runs as stored


@dataclass
class Trial(FreshRun):
    output: str
    inputs: list[str]
    """The sources and data files that it read."""


def try_check(
    project: Project,
    ref: str,
    *,
    seed: int | None = None,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Trial:
    """Run any check, attached or not. What is not given here comes from its attachments."""
    running.refuse_bad(seed=seed)
    check_options(timeout, args=args or (), env=env)
    ref = runnable_ref(project, ref)
    with project.reading() as db:
        attached = [each.options for each in graph.attached(db, refs=[ref])]
        latest = runs.load(db, [each.id for each in stored.briefs(db, ref=ref, most=1)])
    inputs = latest[0].inputs if latest else []
    options = RunOptions.merged(attached) if attached else RunOptions()
    options = options._replace(
        timeout=timeout or options.timeout,
        args=options.args if args is None else args,
        env={**options.env, **(env or {})},
    )
    [job] = jobs_for(project, {ref: options}, seed)
    finished = scratch_layouts.run_in_copy(project, job, inputs, instead={})
    result = finished.result
    read = (path for kind, path, *_ in result.inputs if kind in FILES)
    present = [path for path in read if os.path.exists(project.root / path)]
    return Trial.of(finished, output=result.output, inputs=present)
