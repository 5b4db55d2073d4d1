"""Work out what it takes to run a step again so that it gives what a first run would."""

import os
from dataclasses import dataclass, field

from record.actions.reviewing.needs import Step
from record.project import Project
from record.rules.run import Making
from record.state.lineage import Lineage, Outdated, make_command
from record.support.text import some
from record.worker import fingerprint as fp
from record.worker.check_ref import CheckRef
from record.worker.watch.inputs import AMENDED, CACHED


@dataclass
class StepPlan:
    cause: str = ""
    """Why one of the step's files is out of date or missing, if one is."""
    altered: list[str] = field(default_factory=list)
    """Its files that were changed by hand."""
    to_clear: dict[str, bool] = field(default_factory=dict)
    """Its files that must be gone when it starts, each with whether several runs added to it."""
    before: dict[Step, Making] = field(default_factory=dict)
    after: dict[Step, Making] = field(default_factory=dict)
    """The steps that worked on one of its files before it, and after it, in their order."""
    obstacle: str = ""
    """Why it must not run unless somebody asks for it."""


def plan_step(project: Project, lineage: Lineage, step: Step, *, asked: bool) -> StepPlan:
    plan = StepPlan()
    for path in lineage.all_paths():
        makings = lineage.file_makings(path)
        if not any(making["step"] and step.made(making) for making in makings):
            continue
        history, outdated = lineage.history(path), lineage.outdated(path)
        if not any(step.made(making) for making in history or makings[-1:]):
            continue
        if outdated:
            plan.cause = plan.cause or outdated.cause
            plan.obstacle = plan.obstacle or _obstacle(project, step, outdated)
        if history:
            _plan_file(plan, lineage, step, path, history, bool(outdated), asked)
        elif lineage.workspace.fingerprint(fp.DATA, path) == fp.ABSENT:
            plan.cause = plan.cause or f"{path} is missing"
        else:
            plan.altered.append(path)
    if plan.altered and not plan.obstacle:
        plan.obstacle = (
            f"it would overwrite {some(plan.altered)}, which changed after it was made."
            f" `{make_command(*step)}` keeps a copy and runs it"
        )
    return plan


def _plan_file(
    plan: StepPlan,
    lineage: Lineage,
    step: Step,
    path: str,
    history: list[Making],
    is_outdated: bool,
    asked: bool,
) -> None:
    first = history[0]
    if first["how"] == AMENDED or not all(making["step"] for making in history):
        if any(item[:2] == [fp.DATA, path] for item in map(list, lineage.inputs(history[-1]))):
            plan.obstacle = plan.obstacle or (
                f"it changes {path} in place, and would do so twice. Restore that file if need"
                f" be, and run `{make_command(*step)}`"
            )
        return
    if not is_outdated and (asked or (len(history) == 1 and first["how"] == CACHED)):
        return
    steps = {Step.of(making): making for making in history}
    place = list(steps).index(step)
    plan.before.update(list(steps.items())[:place])
    plan.after.update(list(steps.items())[place + 1 :])
    if place == 0:
        plan.to_clear[path] = len(history) > len(steps)


def _obstacle(project: Project, step: Step, outdated: Outdated) -> str:
    vouch = f"or vouch for the file with `record confirm --file {outdated.path}`"
    if not os.path.exists(project.root / CheckRef.parse(step.ref).path):
        return f"it has gone. Run `record make` on what took its place, {vouch}"
    if variables := [f"${name}" for kind, name, _ in outdated.changed if kind == fp.VARIABLE]:
        return (
            f"{outdated.path} was made with another value of {some(variables)}. Set that as it"
            f" was, or run `{make_command(*step)}`, {vouch}"
        )
    return ""
