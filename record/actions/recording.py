"""Turn checks into jobs, and finished jobs into stored runs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from record import git
from record.actions import finding, writing
from record.actions.checks import Terms
from record.actions.project import Project
from record.checkside.fingerprint import digest, fingerprint
from record.checkside.outcome import Outcome, blind_controls
from record.formats.change import BASELINES, RUNS
from record.formats.words import canonical
from record.store import runs
from record.store.draft import Draft, now

if TYPE_CHECKING:
    from record.runner.job import Finished, Job


@dataclass
class NewRun:
    id: str
    ref: str
    outcome: Outcome
    seed: int
    duration: float
    reason: str
    expectations: list[dict[str, Any]]
    controls: list[dict[str, Any]]
    measures: list[dict[str, Any]]


def jobs_for(project: Project, terms: Mapping[str, Terms], seed: int | None) -> list["Job"]:
    from record.runner.job import Job

    settings, tree = project.settings, str(git.work_tree(project.root) or project.root)
    jobs = []
    for ref, given in terms.items():
        path, _, function = ref.partition("::")
        # A ref can come from a colleague's journal, and must not lead out of the project.
        if path.startswith("/") or ".." in path:
            finding.ref(project, ref, from_root=True)
        job = Job(
            ref=ref,
            path=path,
            function=function or None,
            seed=int.from_bytes(os.urandom(4)) if seed is None else seed,
            root=str(project.root),
            tree=tree,
            timeout=given.timeout or settings.timeout,
            memory=settings.memory,
            keep=int(settings.keep * 2**20),
            data=list(given.data),
            interpreter=given.interpreter(ref, settings),
            passing=list(given.passing),
            failing=list(given.failing),
            exit_only=given.exit_only,
        )
        jobs.append(job)
    return jobs


class Recorder:
    """Stores the runs of one review, a batch to a change."""

    def __init__(
        self,
        project: Project,
        terms: Mapping[str, Terms],
        entries: Mapping[str, Sequence[str]],
        words: str,
        baselines: dict[str, str],
    ) -> None:
        self.id = writing.new_id(12)
        self.baselines = baselines
        """The standings of the entries that no review has seen, until they are stored."""
        self._project, self._terms, self._entries, self._words = project, terms, entries, words
        self._settings, self._began = project.settings, now()
        self._pending: dict[str, Finished] = {}
        self._noted: set[str] = set()
        self._commit: str | None = None
        self._checkout = ""

    def prepare(self) -> None:
        """Look up what is the same for every run."""
        self._commit = git.commit(self._project.root)
        token = self._project.local / "checkout"
        if not token.exists() or not token.read_text():
            token.write_text(writing.new_id())
        self._checkout = token.read_text()

    def take(self, finished: "Finished") -> NewRun:
        id, job, result = writing.new_id(12), finished.job, finished.result
        self._pending[id] = finished
        about = (id, job.ref, result.outcome, job.seed, round(result.duration, 4), result.reason)
        return NewRun(*about, result.expectations, result.controls, result.measures)

    def store(self) -> None:
        if not self._pending:
            return
        with self._project.writing(f"review {self.id}") as draft:
            # An interrupt can land between a commit and the lines after it.
            stored = runs.load(draft.db, self._pending)
            new = {id: finished for id, finished in self._pending.items() if id not in stored}
            for id, finished in new.items():
                draft.add(RUNS, id, self._value(draft, finished))
            checked = {e for finished in new.values() for e in self._entries[finished.job.ref]}
            for entry in sorted(checked - self._noted) if self._words else ():
                about = {"date": self._began[:10], "title": "", "review": self.id}
                writing.add_note(draft, self._settings.vocabulary, entry, self._words, **about)
            self.store_baselines(draft)
        self._pending, self.baselines = {}, {}
        self._noted |= checked

    def store_baselines(self, draft: Draft) -> None:
        if self.baselines:
            draft.add(BASELINES, self.id, self.baselines)

    def _value(self, draft: Draft, finished: "Finished") -> dict[str, Any]:
        job, result = finished.job, finished.result
        terms = self._terms[job.ref]
        inputs = [item[:3] for item in result.inputs]
        if not any(path == job.path for _, path, _ in inputs):
            # It could not say what it read. An error must show, but a pass must match no files.
            seen = fingerprint("source", f"{self._project.root}/{job.path}")
            inputs.append(("source", job.path, "unknown" if result.outcome == "passed" else seen))
        manifest = [*inputs, ("terms", "", terms.fingerprint(job.ref, self._settings))]
        for _, path, _, name in result.inputs:
            # A content is stored under its path, which SQLite takes only if it is UTF-8.
            if name and path == path.encode(errors="replace").decode():
                draft.keep(finished.contents[name], path)
        environment = {
            "host": finished.host,
            "platform": finished.platform,
            "checkout": self._checkout,
            "cluster": finished.cluster,
            "versions": result.versions,
        }
        parts = ("reason", "about", "expectations", "controls", "measures")
        sources = [item for item in inputs if item[0] == "source"]
        began = datetime.fromtimestamp(result.began).astimezone()
        value = {
            "ref": job.ref,
            "review": self.id,
            "reviewed": self._began,
            "entries": self._entries[job.ref],
            "seed": job.seed,
            "time": began.isoformat(timespec="seconds"),
            "duration": round(result.duration, 4),
            "outcome": result.outcome,
            "blind": bool(blind_controls(result.controls)),
            "code": digest(canonical([sources, result.versions]).encode())[:12],
            "inputs": draft.keep(canonical(manifest).encode()),
            "environment": draft.keep(canonical(environment).encode()),
            "results": draft.keep(canonical({p: getattr(result, p) for p in parts}).encode()),
            "output": draft.keep(result.output.encode(errors="replace")),
        }
        seldom = {
            "commit": self._commit,
            "exact": {path: name for _, path, seen, name in result.inputs if name and name != seen},
            "terms": {key: given for key, given in terms._asdict().items() if given},
        }
        return value | {key: given for key, given in seldom.items() if given}
