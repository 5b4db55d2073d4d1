"""Run steps: scripts that make files, and have no verdict."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from record.actions.reviewing import Observer
from record.actions.reviewing.launch import Launcher
from record.actions.reviewing.needs import Needs, Step, needs_of
from record.actions.reviewing.provenance import Provenance
from record.actions.reviewing.replaced import Replaced, transfer
from record.actions.reviewing.step_plan import StepPlan, plan_step
from record.project import Project
from record.rules.options import RunOptions
from record.rules.run import Making
from record.runner.jobs import jobs_for
from record.state.lineage import Lineage, versions_read
from record.support import git
from record.support.files import Place
from record.support.text import count, some
from record.worker import fingerprint as fp

_NO_DEADLINE = 10.0**9
_BASELINE = re.compile(r"golden|snapshot|baseline|expected|reference|approved", re.IGNORECASE)


@dataclass
class Made:
    """One run of a step."""

    ref: str
    args: list[str]
    ok: bool
    reason: str
    """Why it did not finish."""
    seed: int
    duration: float
    read: list[str]
    wrote: list[str]
    output: str
    cause: str = ""
    """What had put its files out of date, if anything had."""
    unwatched: bool = False
    warnings: list[str] = field(default_factory=list)


class Maker:
    """Brings made files up to date for one command. It runs each step once at most."""

    def __init__(self, project: Project, launcher: Launcher, observer: Observer) -> None:
        self.done: list[Made] = []
        self.warnings: list[str] = []
        self._project, self._launcher, self._observer = project, launcher, observer
        self.replaced = Replaced(project)
        self._tried: set[Step] = set()
        self._stuck: set[Step] = set()
        """The steps that failed or could not be run."""
        self._tried_caches: set[str] = set()

    def needs(self, step: Step, making: Making | None) -> Needs:
        """What is not current among all that a step read, in the run behind this making."""
        with self._project.reading() as db:
            lineage = Lineage(self._project, db)
            return needs_of(lineage, step, lineage.inputs(making) if making else ())

    def meet(self, needs: Needs) -> bool:
        """Set aside these caches, and run these steps. Returns whether any file was touched."""
        before = len(self.done)
        cleared = self._clear(
            {p: why for p, why in needs.caches.items() if p not in self._tried_caches}
        )
        for step, making in needs.steps.items():
            if step not in self._tried:
                self.run(step, making, unless_current=True)
        return cleared or len(self.done) > before

    def put_back(self, caches: Iterable[str]) -> None:
        """Restore what was set aside for a check that then could not run to its end."""
        if restored := self.replaced.put_back(caches):
            self.warnings.append(
                f"{some(restored)} was not made again, and has been put back. Make it with"
                " `record make SCRIPT`, or vouch for it with `record confirm --file`."
            )

    def has_untried(self, needs: Needs) -> bool:
        return not (self._tried >= needs.steps.keys() and self._tried_caches >= needs.caches.keys())

    def run(
        self,
        step: Step,
        making: Making | None,
        *,
        asked: bool = False,
        unless_current: bool = False,
        seed: int | None = None,
    ) -> None:
        """Run a step, after those that it needs. `making` is from its last run, if it had one.

        Unless it was `asked` for, it is left alone where running it could do harm.
        """
        self._tried.add(step)
        needs = self.needs(step, making)
        has_met = self.meet(needs)
        with self._project.reading() as db:
            plan = plan_step(self._project, Lineage(self._project, db), step, asked=asked)
        if unless_current and has_met and not (plan.cause or plan.obstacle):
            return  # What it reads came out as before.
        if not asked and plan.obstacle:
            self.warnings.append(f"{step.ref} was not run again, as {plan.obstacle}.")
        if not asked and (plan.obstacle or self._stuck & needs.steps.keys()):
            self._stuck.add(step)
            return
        for earlier, its_making in plan.before.items():
            if earlier not in self._tried:
                self.run(earlier, its_making)
        if not asked and self._stuck & plan.before.keys():
            self._stuck.add(step)
            return
        self._keep({path: self._project.root / path for path in plan.altered}, copy=True)
        self._execute(step, making["seed"] if making and seed is None else seed, plan)
        # One that is under way already will go on with the rest.
        for later in takewhile(lambda each: each not in self._tried, list(plan.after)):
            if not self._stuck & {step, *plan.after}:
                self.run(later, plan.after[later])

    def _execute(self, step: Step, seed: int | None, plan: StepPlan) -> None:
        options = RunOptions(exit_only=True, args=list(step.args))
        [job] = jobs_for(self._project, {step.ref: options}, seed)
        job = job._replace(timeout=_NO_DEADLINE, backups=self.replaced.new_folder())
        for name in plan.to_clear:
            path = os.path.normpath(self._project.root / name)
            if os.path.exists(path):  # It may have gone under another name.
                transfer(os.path.realpath(path), job.backups + path)
        self._observer.making(step.ref)
        try:
            with self._launcher.running([job], here=True) as runner:
                while not (batch := runner.poll(1)):
                    pass
        except BaseException:
            self._settle_backups(job.backups, False, plan)
            raise
        result = batch[0].result
        restored = self._settle_backups(job.backups, result.completed, plan)
        result = result._replace(
            outputs=[each for each in result.outputs if each[0] not in restored]
        )
        finished, provenance = batch[0]._replace(result=result), Provenance(self._project)
        with self._project.writing(f"make {step.ref}") as draft:
            provenance.begin(draft, [finished])
            inputs = provenance.store(finished, options, step=True).inputs
        provenance.close()
        own_aside = [item for item in inputs if not item[0].startswith(fp.CACHE)]
        done = Made(
            ref=step.ref,
            args=list(step.args),
            ok=result.completed,
            reason="" if result.completed else result.reason,
            seed=job.seed,
            duration=round(result.duration, 4),
            read=[path for path, seen in versions_read(own_aside) if seen != fp.ABSENT],
            wrote=[path for path, hash, _ in result.outputs if hash != "folder"],
            output=result.output,
            cause=plan.cause,
            unwatched=result.unwatched,
        )
        if not done.ok:
            self._stuck.add(step)
        self.done.append(done)
        self._observer.made(done)

    def _settle_backups(self, backups: str, completed: bool, plan: StepPlan) -> set[str]:
        """Put back what a failed step replaced, and return the names of those files.

        After a step that finished, only the copies of what it would not make again are kept.
        """
        root = f"{self._project.root}/"
        copies = [f"{folder}/{name}" for folder, _, names in os.walk(backups) for name in names]
        replaced = {copy.removeprefix(backups).removeprefix(root): copy for copy in copies}
        if completed and replaced:
            with self._project.reading() as db:
                lineage = Lineage(self._project, db)
                lineage.load(replaced)
                by_hand: dict[str, Place] = {}
                left_over: dict[str, Place] = {}
                for name, copy in replaced.items():
                    known = {making["hash"] for making in lineage.makings(name)}
                    known.add(present := lineage.workspace.fingerprint(fp.DATA, name))
                    if name in plan.to_clear:
                        if plan.to_clear[name] or present == fp.ABSENT:
                            left_over[name] = copy
                    elif name not in plan.altered and fp.fingerprint(fp.DATA, copy) not in known:
                        by_hand[name] = copy
            self._keep(by_hand)
            if left_over:
                folder = self.replaced.set_aside(left_over)
                self.warnings.append(
                    f"What earlier runs left in {some(list(left_over))} went to {folder}."
                )
        elif replaced:
            for name, copy in replaced.items():
                transfer(copy, os.path.realpath(self._project.root / name))
            self.warnings.append(
                f"What the step had replaced was put back: {some(list(replaced))}."
            )
        shutil.rmtree(backups, ignore_errors=True)
        return set() if completed else set(replaced)

    def _keep(self, files: Mapping[str, Place], *, copy: bool = False) -> None:
        if files:
            folder = self.replaced.set_aside(files, copy=copy)
            self.warnings.append(
                f"No run had made {some(list(files))} as it was, so a copy is kept in {folder}."
            )

    def _clear(self, caches: Mapping[str, str]) -> bool:
        """A file that a check writes once and then compares with is a baseline, and must stay."""
        self._tried_caches.update(caches)
        present = [path for path in caches if (self._project.root / path).exists()]
        tracked = git.tracked(self._project.root, present)
        if baselines := [path for path in present if path in tracked or _BASELINE.search(path)]:
            self.warnings.append(
                f"{some(baselines)} is out of date, but may be a baseline and was left in place."
                " Delete it if it is a cache, or else vouch for it with `record confirm --file`."
            )
        if present := [path for path in present if path not in baselines]:
            folder = self.replaced.set_aside({path: self._project.root / path for path in present})
            self.warnings.append(
                f"{count(len(present), 'cached file')} ({some(present, 2)}) went to {folder},"
                f" being out of date: {caches[present[0]]}."
            )
        return bool(present)
