"""`record make`: run a step, and remember what it read and wrote. Or vouch for a made file."""

from collections.abc import Sequence
from contextlib import closing

from record.actions import drafting, running
from record.actions.editing.attach import runnable_ref
from record.actions.review_lock import review_lock
from record.actions.reviewing import Observer
from record.actions.reviewing.launch import Launcher
from record.actions.reviewing.needs import Step
from record.actions.reviewing.provenance import Provenance
from record.actions.reviewing.steps import Made, Maker
from record.actions.reviewing.stray_files import doubt_stray_files
from record.errors import NotFound, RecordError
from record.project import Project
from record.rules.run import Making
from record.state.lineage import Lineage, MadeFile, Outdated
from record.state.resolve import file_name
from record.store.draft import now
from record.support.files import Place
from record.support.text import canonical
from record.worker import fingerprint as fp


def make(
    project: Project,
    script: str,
    args: Sequence[str] = (),
    *,
    seed: int | None = None,
    observer: Observer | None = None,
) -> Made:
    """Run a step that has no verdict, such as a simulation or a figure.

    Checks that read what it wrote inherit its inputs, and a review runs it again when they change.
    It keeps the seed of its first run, so that making a file again gives the same file.
    """
    running.refuse_bad(seed=seed)
    step, observer = Step(runnable_ref(project, script), tuple(args)), observer or Observer()
    with (
        review_lock(project, observer.waiting),
        project.one_journal_file(),
        closing(Launcher(project, 1)) as launcher,
    ):
        doubt_stray_files(project)
        maker = Maker(project, launcher, observer)
        maker.run(step, _last_making(project, step), asked=True, seed=seed)
        # Only a run shows what a step reads, and it may have met files that are out of date.
        last = _last_making(project, step)
        if maker.meet(maker.needs(step, last)) and maker.done[-1].ok:
            maker.run(step, last, seed=seed)
    result = [each for each in maker.done if (each.ref, tuple(each.args)) == step][-1]
    result.warnings += maker.warnings
    if result.ok and not result.wrote:
        result.warnings.append(f"{step.ref} wrote no file, so there is nothing to remember.")
    return result


def describe_file(project: Project, path: Place) -> MadeFile:
    """How a file was made, and whether it is current."""
    name = file_name(project, path)
    with project.reading() as db:
        return _described(Lineage(project, db), name)


def confirm_file(project: Project, path: Place, *, reason: str) -> MadeFile:
    """Vouch that a made file is what its inputs would make now, until they change again."""
    if not (reason := drafting.line(reason, "reason")):
        raise RecordError("Say with --reason why the file is still right.", code="reason-needed")
    name = file_name(project, path)
    with project.writing(f"vouch for {name}: {reason}") as draft:
        lineage = Lineage(project, draft.db)
        file = _described(lineage, name)
        if not (outdated := lineage.outdated(name)):
            raise RecordError(
                f"{name} is {file.state}, and only a file that is out of date can be vouched for.",
                code="not-outdated",
                path=name,
            )
        own, *inherited = (
            draft.keep(canonical(_inputs_now(lineage, each.making)).encode())
            for each in _outdated_chain(lineage, outdated)
        )
        vouched = {**outdated.making, "inputs": own, "inherited": inherited, "vouched": reason}
        vouched.pop("unfinished", None)
        Provenance.add_making(draft, name, {**vouched, "time": now()})
    return describe_file(project, path)


def _described(lineage: Lineage, name: str) -> MadeFile:
    file = lineage.describe(name)
    if file is None:
        raise NotFound(
            f"No run has written {name}. `record make SCRIPT` remembers how a file is made, and"
            " `record impact FILE` shows what reads one.",
            path=name,
        )
    return file


def _last_making(project: Project, step: Step) -> Making | None:
    """One from the step's last run."""
    with project.reading() as db:
        lineage = Lineage(project, db)
        makings = (m for path in lineage.all_paths() for m in lineage.file_makings(path))
        own = [making for making in makings if making["step"] and Step.of(making) == step]
    return max(reversed(own), key=lambda making: making["time"], default=None)


def _outdated_chain(lineage: Lineage, outdated: Outdated) -> list[Outdated]:
    """An outdated file, and each outdated one that it was made from."""
    chain = [outdated]
    for each in chain:
        chain += [e for e in lineage.outdated_among(lineage.inputs(each.making)) if e not in chain]
    return chain


def _inputs_now(lineage: Lineage, making: Making) -> list[tuple[str, str, str]]:
    return lineage.inputs_now(making, [i for i in lineage.inputs(making) if i[0] != fp.OPTIONS])
