"""The state of checks: their runs held against the files and software as they are now."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from record.project import Project
from record.rules.check_state import (
    Evidence,
    LatestRuns,
    OpenFailure,
    RunStamp,
    State,
    check_state,
    is_due,
    is_overdue,
    unexcused,
)
from record.rules.options import RunOptions
from record.rules.run import Environment, Manifest, StoredRun
from record.rules.subjects import EXCUSED
from record.state.check_views import CheckView as CheckView
from record.state.check_views import describe
from record.state.failures import FailedRun, Failures
from record.state.lineage import Lineage, versions_read
from record.state.workspace import Item
from record.store import history, runs, texts
from record.store.graph import Attachment
from record.support import local_state
from record.support.text import canonical, some
from record.worker import fingerprint as fp

SCHEDULE_FILE = "schedule.json"
_PLAIN = RunOptions()
_LEFT_BY_RUNS = (fp.CACHE, fp.BUILT_ON, fp.DESTINATION)
_NOT_ITS_FILES = (fp.OPTIONS, *_LEFT_BY_RUNS)
_TOO_OLD = "it was made by record 0.1.0, which saw less of what a check reads"


class RunGroup(NamedTuple):
    """The runs of one check on its present inputs, in one environment."""

    inputs: list[Item]
    environment: Environment
    evidence: Evidence


class Checks:
    """Judges all the attached checks as it is made. Use it while the transaction is open."""

    def __init__(self, project: Project, db: Connection, attachments: Iterable[Attachment]) -> None:
        self.db, self._project, self._settings = db, project, project.settings
        self.lineage = Lineage(project, db)
        self.workspace = self.lineage.workspace
        self.failures = Failures(db)
        given = defaultdict(list)
        for attachment in attachments:
            given[attachment.ref].append(attachment.options)
        self.options = {ref: RunOptions.merged(o) if any(o) else _PLAIN for ref, o in given.items()}
        self.states: dict[str, State] = {}
        self.stamps: dict[str, str] = {}
        """Of the run that explains each check's state; "" if it has none."""
        self.groups: dict[str, list[RunGroup]] = defaultdict(list)
        self._histories: dict[str, LatestRuns] = {}
        self._same_files: dict[tuple[str, str, str], bool] = {}
        self._views: dict[bool, dict[str, CheckView]] = {False: {}, True: {}}
        """As this machine sees them, and as they are inside `redact.shared`."""
        if self.options:
            self._judge()
            self.workspace.save()

    def views(self, refs: Collection[str]) -> list[CheckView]:
        known = self._views[texts.is_shared_only(self.db)]
        if new := [ref for ref in refs if ref not in known]:
            known.update(describe(self, new))
        return [known[ref] for ref in refs]

    def now(self, ref: str, inputs: Manifest) -> list[Item]:
        """These inputs of a check, with the fingerprints that they have now."""
        options = self.options[ref]
        fingerprint = options.fingerprint(self._settings.interpreter_of(ref))
        return self.workspace.now(inputs, fingerprint, options.env)

    def latest_inputs(self, refs: Collection[str]) -> dict[str, Manifest]:
        """What the latest run of each of these checks read, if it has run."""
        ids = {
            ref: RunStamp.read(self._histories[ref].latest).run for ref in refs if self.stamps[ref]
        }
        values = runs.load(self.db, ids.values())
        manifests = texts.documents(self.db, {run["inputs"] for run in values.values()})
        return {ref: manifests.get(values[id]["inputs"], []) for ref, id in ids.items()}

    def variables(self) -> set[str]:
        """The environment variables that the checks read, and that no option fixes."""
        return {
            name
            for ref, inputs in self.latest_inputs(self.options).items()
            for kind, read, _ in inputs
            if kind == fp.VARIABLE
            for name in fp.variables_named(read, self.workspace.software.variables) or [read]
            if name not in self.options[ref].env
        }

    def evidence_key(self, ref: str) -> str:
        """Equal for runs of a check on the same code, data and options; "" if none is current."""
        group = self.deciding_group(ref)
        inputs = (
            [item for item in group.inputs if not item[0].startswith(_LEFT_BY_RUNS)]
            if group
            else []
        )
        return fp.digest(canonical(inputs).encode())[:16] if inputs else ""

    def run_id(self, ref: str) -> str:
        """The run that explains a check's state; "" if it has none."""
        return self.stamps[ref] and RunStamp.read(self.stamps[ref]).run

    def deciding_group(self, ref: str) -> RunGroup | None:
        """The runs on the present files that the explaining run is among, if it is."""
        stamp = self.stamps[ref]
        return next(
            (group for group in self.groups.get(ref, ()) if stamp in group.evidence.runs), None
        )

    def doubts(self, ref: str) -> list[str]:
        """The runs that make a check failed or flaky."""
        stamps = unexcused([group.evidence for group in self.groups[ref]], self._excused)
        stamps += [self.stamps[ref], *(each.stamp for each in self.failures.open.get(ref, ()))]
        return list(dict.fromkeys(RunStamp.read(stamp).run for stamp in stamps))

    def has_same_files(self, ref: str, run: StoredRun) -> bool:
        """Whether a run had the present files and software. Options, caches and seeds aside."""
        key = ref, run["inputs"], run["environment"]
        if key not in self._same_files:
            documents = texts.documents(self.db, key[1:])
            then = [i for i in documents.get(key[1], ()) if not i[0].startswith(_NOT_ITS_FILES)]
            same = key[2] in documents and self.lineage.are_alike(then, self.now(ref, then))
            self._same_files[key] = same and self.workspace.software.is_same(documents[key[2]])
        return self._same_files[key] and not run.get("outdated")

    def seeds_to_retry(self, ref: str) -> dict[int, list[FailedRun]]:
        """The seeds to try before a fresh one, each with the failures that a pass would clear.

        A seed whose failure was cleared is tried again whenever the check has changed.
        """
        still_open = self.failures.open.get(ref, [])
        failed = still_open if self.states[ref] == "passed" else self.failures.past.get(ref, [])
        seeds: dict[int, list[FailedRun]] = {each.run["seed"]: [] for each in reversed(failed)}
        for each in still_open:
            if not self.has_same_files(ref, each.run):
                seeds[each.run["seed"]].append(each)
        return seeds

    def ran_since(self, ref: str, tick: int) -> bool:
        """Whether it has run on the present files since then."""
        stamps = [group.evidence.runs.latest for group in self.groups[ref]]
        return bool(stamps) and int(RunStamp.read(max(stamps)).tick) >= tick

    def is_due(self, ref: str, within: float = 0) -> bool:
        """Whether to run it now, if the next chance comes `within` that many seconds."""
        every = self.options[ref].every or self._settings.every or min(self._period or 86400, 86400)
        return self.states[ref] != "passed" or is_due(self._age(ref), every, within)

    def is_overdue(self, ref: str) -> bool:
        every = self.options[ref].every or self._settings.every or self._period
        return bool(every and self.states[ref] == "passed" and is_overdue(self._age(ref), every))

    def _age(self, ref: str) -> float:
        stamp = RunStamp.read(self.stamps[ref])
        return time.time() - datetime.fromisoformat(stamp.time).timestamp()

    @cached_property
    def _period(self) -> float | None:
        """The seconds between scheduled reviews, if this machine has a schedule."""
        period = local_state.read(self._project.local / SCHEDULE_FILE).get("period")
        return period if isinstance(period, int | float) else None

    @cached_property
    def _excused(self) -> Collection[str]:
        return history.values(self.db, EXCUSED)

    def _judge(self) -> None:
        self._histories = runs.summaries(self.db, self.options)
        for ref in self.options.keys() - self._histories.keys():
            if (former := self.failures.former_refs(ref)) and (
                ran := runs.summaries(self.db, former)
            ):
                self._histories[ref] = max(ran.values())
        self._find_groups()
        for ref in self.options:
            failures = [
                OpenFailure(
                    each.stamp, each.run["outcome"] != "failed", self.has_same_files(ref, each.run)
                )
                for each in self.failures.open.get(ref, ())
            ]
            evidence = [group.evidence for group in self.groups[ref]]
            self.states[ref], self.stamps[ref] = check_state(
                self._histories.get(ref), evidence, failures, self._excused
            )
        self._doubt_narrow_passes()

    def _find_groups(self) -> None:
        """A run is on the present files if the list of its inputs, made again now, has its hash."""
        wanted = {}
        for ref, outline in runs.outlines(self.db, self.options):
            inputs = self.now(ref, outline)
            wanted[ref, fp.digest(canonical(inputs).encode())] = inputs
        found = runs.on_inputs(self.db, wanted)
        environments = texts.documents(self.db, {environment for _, _, environment, _ in found})
        software = self.workspace.software
        objections = {
            name: some(software.changes(environment)) if "packages" in environment else _TOO_OLD
            for name, environment in environments.items()
        }
        own = {name: software.is_own(environment) for name, environment in environments.items()}
        self.lineage.load(path for row in found for path, _ in versions_read(wanted[row[:2]]))
        for ref, manifest, name, latest in found:
            if environment := environments.get(name):
                inputs = wanted[ref, manifest]
                outdated = self.lineage.outdated_among(inputs)
                objection = objections[name] or (str(outdated[0]) if outdated else "")
                evidence = Evidence(latest, environment["versions"], own[name], objection)
                self.groups[ref].append(RunGroup(inputs, environment, evidence))

    def _doubt_narrow_passes(self) -> None:
        """An earlier pass says nothing of files that only the latest run read.

        Which files a check reads can depend on its seed, or on what an earlier run left behind.
        """
        refs = [
            ref
            for ref, state in self.states.items()
            if state == "passed" and self.stamps[ref] != self._histories[ref].latest
        ]
        for ref, latest in self.latest_inputs(refs).items() if refs else ():
            group, now = self.deciding_group(ref), self.now(ref, latest)
            seen = {path for _, path, _ in group.inputs} if group else set()
            moved = [item for item, then in zip(now, latest, strict=True) if item[2] != then[2]]
            if not any(path in seen for _, path, _ in moved) and any(
                kind.startswith((*fp.CONTENTS, fp.PYTHON, fp.VARIABLE)) and value != fp.ABSENT
                for kind, _, value in moved
            ):
                self.states[ref], self.stamps[ref] = "stale", self._histories[ref].latest
