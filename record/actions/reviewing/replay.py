"""Run a stored run again: the same source and seed, in a scratch copy."""

import os
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import cast

from record.actions import scratch_layouts
from record.actions.scratch_layouts import FILES, full_path
from record.errors import RecordError
from record.project import Project
from record.rules import withholding
from record.rules.options import RunOptions
from record.rules.run import Results
from record.runner.jobs import jobs_for
from record.runner.result import Result
from record.runner.scratch import Scratch
from record.runner.scratch_copy import Content, Copy, Item, Layout, StandIn, place
from record.state import describe_changes, resolve, runs
from record.state.lineage import Lineage
from record.state.runs import Input, Run
from record.store import runs as stored
from record.store import texts
from record.support import git
from record.support.text import some
from record.worker.check_ref import CheckRef
from record.worker.fingerprint import ABSENT, fingerprint
from record.worker.kinds import kind_of
from record.worker.outcome import Outcome

_INCIDENTAL = re.compile(r"0x[0-9a-f]+|/\S*/record-\w+/tmp/\S*")
"""Addresses and temporary files, which differ between any two runs that crash alike."""
_PATH_LIKE = re.compile(r"[\w./-]+\.\w+")


@dataclass
class Replay:
    run: str
    ref: str
    reproduced: bool
    outcome: Outcome
    differences: list[str]
    environment: list[str]
    """What differs in the libraries, the platform, the variables and the inputs."""
    output: str
    from_git: list[str] = field(default_factory=list)
    """The files that were taken from git's history."""
    rebuilt: bool = False
    unmatched: list[str] = field(default_factory=list)
    """What a rebuilt environment does not have as the run had it, and why."""


def replay(project: Project, run: str, *, rebuild: bool = False) -> Replay:
    """Say whether a run's expectations and measures come out the same. Nothing is recorded.

    With `rebuild`, it runs under the Python and the libraries that the run had.
    """
    with project.reading() as db:
        [old] = runs.load(db, [resolve.run(db, run)])
        if not old.texts.get("results") or not texts.held(db, [old.texts["results"]]):
            raise RecordError(
                f"Run {old.id} cannot be replayed: its results were forgotten or withheld, so there"
                " is nothing to compare. `record review` makes a new run.",
                code="cannot-replay",
                run=old.id,
            )
        options = RunOptions(**stored.load(db, [old.id])[old.id].get("terms", {}))
        lineage = Lineage(project, db)
        behind = scratch_layouts.behind_caches(str(project.root), old.inputs, lineage)
        contents = texts.contents(db, [each.text for each in old.inputs + behind if each.text])
    [job] = jobs_for(project, {old.ref: options}, old.seed)
    job = job._replace(search=scratch_layouts.import_roots(job.root, old.inputs))
    files = _Files(project, old, contents)
    # What lies behind a cache is taken as it is now, and is named among what differs.
    layout = scratch_layouts.of_inputs(
        job.root,
        old.inputs + behind,
        contents,
        lambda read: (
            Copy(full_path(job.root, read.path)) if read in behind else files.as_it_was(read)
        ),
    )
    if job.interpreter:
        layout = scratch_layouts.top_folders(job.root) | layout
    python = project.python
    unmatched: list[str] = []
    if rebuild:
        python, unmatched = _rebuilt(old, python)
    with closing(Scratch(python, job.root)) as scratch:
        job = job._replace(kind=_kind(old, scratch.root_with(layout)))
        finished = scratch.run(job, layout).finished
    new = finished.result
    differences = _number_changes(old, new) + _other_error(old, new)
    if differences and (lacking := _unrecorded_files(job.root, old, new, layout)):
        raise RecordError(
            f"Run {old.id} cannot be replayed: it needs {some(lacking)}, which the record did not"
            " see it read. `record attach --data` names such a file, and `record review` then"
            " makes a run that keeps it.",
            code="cannot-replay",
            run=old.id,
            path=lacking[0],
        )
    environment = runs.environment_changes(old, new.versions, finished.platform)
    environment += _input_changes(old, new)
    return Replay(
        run=old.id,
        ref=old.ref,
        reproduced=not differences,
        outcome=new.outcome,
        differences=differences,
        environment=environment,
        output=new.output,
        from_git=files.from_git,
        rebuilt=rebuild,
        unmatched=unmatched,
    )


class _Files:
    """Finds each file that a run read: in the store, in the project, or in git's history."""

    def __init__(self, project: Project, run: Run, contents: Mapping[str, bytes]) -> None:
        self._project, self._run, self._contents = project, run, contents
        self.from_git: list[str] = []

    def as_it_was(self, read: Input) -> Item:
        if read.text in self._contents:
            return Content(self._contents[read.text or ""])
        root = self._project.root
        path = str(root / read.path)
        if fingerprint(read.kind, path) == read.fingerprint:
            return Copy(path)
        if (content := git.content_by_hash(root, read.path, read.fingerprint)) is not None:
            self.from_git.append(read.path)
            return Content(content)
        now = "has changed" if os.path.exists(path) else "is gone"
        raise RecordError(
            f"Run {self._run.id} cannot be replayed: the record holds only a hash of {read.path},"
            f" and that file {now}. Git's history does not have it either. Restore it. The record"
            " keeps inputs declared with c.data.",
            code="cannot-replay",
            run=self._run.id,
            path=read.path,
        )


def _kind(old: Run, root: str) -> str:
    """How the run was made. A test that ran without pytest must do so again."""
    ref = CheckRef.parse(old.ref)
    kind = kind_of(ref, root)
    if kind == "pytest_tests" and "pytest" not in old.versions and ref.suffix == ".py":
        return "function" if ref.name else "script"
    return kind


def _rebuilt(old: Run, python: str) -> tuple[str, list[str]]:
    from record.actions.old_environment import rebuild

    if "python" not in old.versions:
        return python, [f"{old.ref} did not run under Python, so there was nothing to rebuild"]
    return rebuild(old.versions, old.packages, python)


def _number_changes(old: Run, new: Result) -> list[str]:
    now = new._asdict()
    if old.withheld:
        # This machine has only the run's numbers, under names that may be cut short.
        now |= withholding.shared_form(cast(Results, now), new.outcome) | {"reason": new.reason}
        for part in ("expectations", "measures"):
            if len(now[part]) == len(then := getattr(old, part)):
                now[part] = [a | {"name": b["name"]} for a, b in zip(now[part], then, strict=True)]
    return runs.number_changes(vars(old), now)


def _other_error(old: Run, new: Result) -> list[str]:
    """Two errors are not the same result unless they have the same cause."""
    causes = {_INCIDENTAL.sub("", reason) for reason in (old.reason, new.reason)}
    if old.outcome == new.outcome == "error" and len(causes) > 1 and not old.withheld:
        return [f"the error went from “{old.reason}” to “{new.reason}”"]
    return []


def _unrecorded_files(root: str, old: Run, new: Result, layout: Layout) -> list[str]:
    """The project's files that the replay wanted, though they are not among the run's inputs."""
    known = {each.path for each in old.inputs if each.kind in FILES or each.fingerprint == ABSENT}
    sought = [
        path
        for kind, path, found, _ in new.inputs
        if kind in FILES
        and (found == ABSENT or isinstance(layout.get(full_path(root, path)), StandIn))
    ]
    if new.outcome != "passed":
        # Where another language cannot be watched, only its complaint names the file.
        said = set(_PATH_LIKE.findall(new.output)) - set(_PATH_LIKE.findall(old.output))
        sought += [word for word in said if place(layout, full_path(root, word)) not in layout]
    inside = {os.path.relpath(full_path(root, name), root) for name in sought if name[0] != "/"}
    return sorted(name for name in inside - known if os.path.isfile(full_path(root, name)))


def _input_changes(old: Run, new: Result) -> list[str]:
    """The files that only one of the two read, and the variables that have other values now."""
    before = {(e.kind, e.path): e.fingerprint for e in old.inputs}
    after = {(kind, path): found for kind, path, found, _ in new.inputs}
    files = (
        [(kind, path, found) for (kind, path), found in side.items() if kind in FILES]
        for side in (before, after)
    )
    variables = [
        f"the variable {name} has another value now"
        for (kind, name), found in before.items()
        if kind == "variable" and after.get((kind, name), found) != found
    ]
    return describe_changes.input_changes(*files) + variables
