"""Run a review's checks in rounds, since some must wait for others.

A check first has what it reads brought up to date. Then it runs on each seed that once failed,
one a round, and last on fresh ones. Most reviews have one round.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection

from record.actions.reviewing import Observer
from record.actions.reviewing.launch import Launcher, collect
from record.actions.reviewing.needs import Needs, Step, needs_of
from record.actions.reviewing.provenance import NAMED_AS_CACHE
from record.actions.reviewing.recorder import NewRun, Recorder
from record.actions.reviewing.steps import Maker
from record.project import Project
from record.rules.check_state import REFUTED, RunStamp
from record.runner.jobs import fresh_seed, jobs_for
from record.state.checks import Checks
from record.state.lineage import make_command
from record.store import graph, made
from record.worker.job import Job


class Rounds:
    def __init__(
        self,
        project: Project,
        launcher: Launcher,
        recorder: Recorder,
        observer: Observer,
        seed: int | None,
        repeat: int,
    ) -> None:
        """Each check ends with a run on `seed`, or else with `repeat` runs on fresh ones."""
        self.runs: list[NewRun] = []
        self.maker = Maker(project, launcher, observer)
        self._project, self._launcher, self._recorder = project, launcher, recorder
        self._observer, self._seed, self._repeat = observer, seed, repeat
        self._retries: dict[str, list[int]] = {}
        """The checks that have still to run, each with the seeds that come first."""
        self._needs: dict[str, Needs] = {}
        self._cleared: dict[str, set[str]] = {}
        """By check, the caches that were set aside for it."""
        self._had_passed: set[str] = set()
        """The checks whose last run was a pass, until what they made anew has been looked at."""
        self._began = datetime.now().astimezone().replace(microsecond=0)
        self._detached: set[str] = set()
        self._redone: set[str] = set()
        self._passed: set[tuple[str, int]] = set()
        """The seeds that have been tried again with success, and need not be a second time."""

    def plan(self, checks: Checks, refs: Collection[str]) -> None:
        """Queue these checks. Call it while the transaction of `checks` is open."""
        for ref in refs:
            seeds = checks.seeds_to_retry(ref)
            self._recorder.options[ref] = checks.options[ref]
            self._recorder.clearing.update({(ref, seed): failed for seed, failed in seeds.items()})
            # Whoever names a seed has no use for one that is known to fail on these very files.
            is_hopeless = (
                self._seed is not None and checks.states[ref] in REFUTED and not any(seeds.values())
            )
            self._retries[ref] = (
                []
                if is_hopeless
                else [s for s in seeds if s != self._seed and (ref, s) not in self._passed]
            )
        self._find_needs(checks, refs)

    def run(self, *, only_changed: bool) -> None:
        """With `only_changed`, skip a check whose pass holds again once its files are made."""
        while self._retries:
            while self._meet_needs():
                self._plan_again(list(self._retries), skip_passed=only_changed)
            waiting = {
                ref for ref, needs in self._needs.items() if needs.checks & self._retries.keys()
            }
            refs = [ref for ref in self._retries if ref not in waiting] or list(self._retries)
            if refs:
                self._run_round(refs)
                self._follow_up(refs, waiting)

    def _run_round(self, refs: Sequence[str]) -> None:
        options = {ref: self._recorder.options[ref] for ref in refs}
        jobs = [
            seeded
            for job in jobs_for(self._project, options, self._seed)
            for seeded in self._seeded(job)
        ]
        self._observer.started([job.ref for job in jobs])
        with self._launcher.running(jobs) as runner:
            finished = collect(runner, self._recorder, len(jobs), self._observer.progressed)
        self.runs += finished
        self._passed.update((run.ref, run.seed) for run in finished if run.outcome == "passed")
        self._look_for_baselines(jobs, finished)
        outcomes = {run.ref: run.outcome for run in finished}
        self.maker.put_back(
            path
            for ref, outcome in outcomes.items()
            if outcome == "error"
            for path in self._cleared.get(ref, ())
        )
        for ref in refs:
            retried = bool(self._retries[ref])
            del self._retries[ref][:1]
            # A seed that still fails settles the matter, but a seed that was asked for is run.
            asked = self._seed is not None or self._repeat > 1
            if not retried or not (
                outcomes[ref] == "passed" or (outcomes[ref] == "failed" and asked)
            ):
                del self._retries[ref]

    def _look_for_baselines(self, jobs: Sequence[Job], finished: Sequence[NewRun]) -> None:
        """Among the files that were set aside as caches, for checks that have now passed."""
        for run in finished:
            if run.ref in self._had_passed and run.outcome == "passed":
                self._had_passed.remove(run.ref)
                unsure = [p for p in self._cleared.get(run.ref, ()) if not NAMED_AS_CACHE.search(p)]
                if old_files := self.maker.replaced.made_otherwise(unsure):
                    from record.actions.reviewing.baselines import doubt_if_self_compared

                    job = next(j for j in jobs if (j.ref, j.seed) == (run.ref, run.seed))
                    entries = self._recorder.entries[run.ref]
                    doubt_if_self_compared(self._project, job, run, entries, old_files)

    def _seeded(self, job: Job) -> list[Job]:
        if retries := self._retries[job.ref]:
            return [job._replace(seed=retries[0])]
        return [job, *(job._replace(seed=fresh_seed()) for _ in range(self._repeat - 1))]

    def _follow_up(self, refs: Sequence[str], waiting: Collection[str]) -> None:
        """Only a run shows what a check reads. One that met an outdated file gets one more turn."""
        with self._project.reading() as db:
            if not made.any_file(db):
                return
            checks = self._checks(db, [*refs, *waiting])
            self._find_needs(checks, [ref for ref in (*refs, *waiting) if ref in checks.options])
            overtaken = self._overtaken(checks, refs)
        for ref in refs:
            needs = self._needs.get(ref)
            if ref not in self._redone and (self._can_meet(needs) if needs else ref in overtaken):
                self._redone.add(ref)
                self._passed = {each for each in self._passed if each[0] != ref}
                self._retries.setdefault(ref, [])
        if waiting:
            self._plan_again([ref for ref in waiting if ref in self._retries], skip_passed=False)

    def _overtaken(self, checks: Checks, refs: Collection[str]) -> set[str]:
        """Those that are stale already, and read a file which another check has just written."""
        stale = [ref for ref in refs if ref in checks.options and checks.states[ref] == "stale"]
        return {
            ref
            for ref, inputs in checks.latest_inputs(stale).items()
            for _, path, _ in inputs
            for making in checks.lineage.makings(path)
            if making["ref"] != ref and datetime.fromisoformat(making["time"]) >= self._began
        }

    def _can_meet(self, needs: Needs) -> bool:
        others = needs.checks - self._recorder.options.keys() - self._detached
        return bool(others) or self.maker.has_untried(needs)

    def _meet_needs(self) -> bool:
        """Returns whether anything has changed, so that the plan must be made again."""
        merged = Needs()
        for ref in self._retries:
            needs = self._needs.get(ref, Needs())
            self._cleared.setdefault(ref, set()).update(needs.caches)
            merged.caches |= needs.caches
            merged.steps |= needs.steps
            merged.checks |= needs.checks
        added = False
        if others := merged.checks - self._recorder.options.keys():
            with self._project.reading() as db:
                checks = self._checks(db, others)
                self.plan(checks, checks.options)
                added = bool(checks.options)
            for ref in sorted(others - checks.options.keys() - self._detached):
                self._detached.add(ref)
                self.maker.warnings.append(
                    f"{ref} wrote a file that is out of date, and is no longer a check. Run"
                    f" `{make_command(ref, ())}`, or vouch for it with `record confirm --file`."
                )
        return self.maker.meet(merged) or added

    def _plan_again(self, refs: Sequence[str], *, skip_passed: bool) -> None:
        with self._project.reading() as db:
            checks = self._checks(db, refs)
            for ref in refs:
                del self._retries[ref]
            self.plan(
                checks,
                [r for r in checks.options if not (skip_passed and checks.states[r] == "passed")],
            )

    def _find_needs(self, checks: Checks, refs: Collection[str]) -> None:
        if not checks.lineage.is_empty:
            for ref, inputs in checks.latest_inputs(refs).items():
                self._needs[ref] = needs_of(checks.lineage, Step(ref, ()), inputs)
                if (
                    self._needs[ref].caches
                    and RunStamp.read(checks.stamps[ref]).outcome == "passed"
                ):
                    self._had_passed.add(ref)

    def _checks(self, db: Connection, refs: Collection[str]) -> Checks:
        attachments = graph.attached(db, refs=refs)
        for ref in {each.ref for each in attachments} - self._recorder.entries.keys():
            self._recorder.entries[ref] = [each.entry for each in attachments if each.ref == ref]
        return Checks(self._project, db, attachments)
