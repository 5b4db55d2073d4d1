"""Store the runs of a review as they finish."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from record.actions import drafting
from record.actions.reviewing.provenance import Provenance
from record.actions.reviewing.run_texts import RunTexts
from record.project import Project
from record.rules import loosening
from record.rules.options import RunOptions
from record.rules.subjects import BASELINES, CLEARED, RUNS, WEAKENED
from record.runner.result import Finished, FreshRun
from record.state import redact
from record.state.failures import FailedRun
from record.store import review_history, runs
from record.store.draft import Draft, now
from record.support import git
from record.support.text import canonical
from record.worker import fingerprint as fp
from record.worker.outcome import blind_controls

_LONGEST_WAIT = 5


@dataclass
class NewRun(FreshRun):
    id: str


class Recorder:
    """Stores the runs of one review, a batch to a change."""

    def __init__(self, project: Project, words: str, baselines: dict[str, str]) -> None:
        """`words` are the reviewer's own, for the notes of the entries that are checked."""
        self.id = drafting.new_id(12)
        self.baselines = baselines
        """The standings of the entries that no review has seen, until they are stored."""
        self.options: dict[str, RunOptions] = {}
        self.entries: dict[str, list[str]] = {}
        """With `options`, what each check that may be run is attached to, and how."""
        self.clearing: dict[tuple[str, int], list[FailedRun]] = {}
        """By REF and seed, the failures that a pass would clear."""
        self._project, self._words, self._began = project, words, now()
        self._texts = RunTexts(project)
        self._pending: dict[str, Finished] = {}
        self._noted: set[str] = set()
        self._provenance: Provenance | None = None
        self._commit: str | None = None

    def prepare(self) -> None:
        """Look up what is the same for every run, while the first ones are under way."""
        if self._provenance is None:
            self._texts.prepare()
            self._commit = git.commit(self._project.root)
            self._provenance = Provenance(self._project)

    def take(self, finished: Finished) -> NewRun:
        id = drafting.new_id(12)
        self._pending[id] = finished
        return NewRun.of(finished, id=id)

    def store(self, *, last: bool = False) -> None:
        """Store the runs that have been taken. Unless it is the `last` call, some may wait."""
        batch = {id: each for id, each in self._pending.items() if last or not self._may_wait(each)}
        if batch:
            with self._project.writing(f"review {self.id}") as draft:
                # An interrupt can land between a commit and the lines after it.
                stored = runs.load(draft.db, batch)
                new = {id: finished for id, finished in batch.items() if id not in stored}
                self._add_runs(draft, new)
                checked = {entry for each in new.values() for entry in self.entries[each.job.ref]}
                for entry in sorted(checked - self._noted) if self._words else ():
                    about = {"date": self._began[:10], "title": "", "review": self.id}
                    drafting.add_note(draft, self._project.vocabulary, entry, self._words, **about)
                self.store_baselines(draft)
            self._pending = {id: each for id, each in self._pending.items() if id not in batch}
            self.baselines = {}
            self._noted |= checked
        if last and self._provenance:
            self._provenance.close()

    def store_baselines(self, draft: Draft) -> None:
        if self.baselines:
            draft.add(BASELINES, self.id, self.baselines)

    def _may_wait(self, finished: Finished) -> bool:
        """Whether it met a folder that another check may just have made, and not yet reported."""
        began = datetime.fromisoformat(self._began).timestamp()
        folders = (
            self._project.root / path
            for kind, path, seen, _ in finished.result.inputs
            if (kind, seen) == (fp.PRESENCE, "folder")
        )
        is_soon = time.time() < finished.result.began + finished.result.duration + _LONGEST_WAIT
        return is_soon and any(each.is_dir() and each.stat().st_ctime >= began for each in folders)

    def _add_runs(self, draft: Draft, batch: Mapping[str, Finished]) -> None:
        assert self._provenance
        self._provenance.begin(draft, list(batch.values()))
        kept = self._texts.keep_all(draft, batch)
        entries = {each.job.ref: self.entries[each.job.ref] for each in batch.values()}
        places = review_history.places(draft.db, self.id, entries)
        dirty = (
            git.dirty(self._project.root, _files_read(batch.values())) if self._commit else set()
        )
        for id, finished in batch.items():
            value = {**self._value(draft, finished, dirty), **kept[id], **places[finished.job.ref]}
            if not value.get("outdated") and (cleared := self._clear(draft, id, finished)):
                value["clears"] = cleared
            draft.add(RUNS, id, value)

    def _value(self, draft: Draft, finished: Finished, dirty: set[str]) -> dict[str, Any]:
        assert self._provenance
        job, result = finished.job, finished.result
        fields, inputs = self._provenance.store(finished, self.options[job.ref], step=False)
        contents = [item for item in inputs if not item[0].startswith((fp.CACHE, fp.BUILT_ON))]
        python = {path for kind, path, _ in inputs if kind.startswith(fp.PYTHON)}
        sources = {
            path: seen
            for kind, path, seen, _ in result.inputs
            if kind == fp.SOURCE and path in python
        }
        wrote = {path for path, _, _ in result.outputs}
        found = [item for item in inputs if not (item[0].startswith(fp.CACHE) and item[1] in wrote)]
        value = {
            **fields,
            "format": 2,
            "review": self.id,
            "reviewed": self._began,
            "entries": self.entries[job.ref],
            "duration": round(result.duration, 4),
            "outcome": result.outcome,
            "blind": bool(blind_controls(result.controls)),
            "code": fp.digest(canonical([contents, result.versions]).encode())[:12],
        }
        seldom = {
            "commit": self._commit,
            "dirty": bool(dirty and dirty & _files_read([finished])),
            "exact": {path: name for _, path, seen, name in result.inputs if name and name != seen},
            "sources": sources and draft.keep(canonical(sources).encode()),
            "controlled": any(control["rejected"] for control in result.controls),
            "outdated": bool(self._provenance.lineage.outdated_among(found)),
        }
        return value | {key: given for key, given in seldom.items() if given}

    def _clear(self, draft: Draft, id: str, finished: Finished) -> list[str]:
        """Clear the failures on a pass's seed, and say so if it passed by asking for less."""
        job, result = finished.job, finished.result
        failures = self.clearing.pop((job.ref, job.seed), []) if result.outcome == "passed" else []
        if not failures:
            return []
        earlier = redact.results(draft.db, {each.id: each.run for each in failures})
        passed = result.results()
        judging = self.options[job.ref]._replace(data=()).fingerprint(())
        weakened = [
            each
            for each in failures
            if loosening.weakened(earlier[each.id], passed)
            or RunOptions(**each.run.get("terms", {}))._replace(data=()).fingerprint(()) != judging
        ]
        for each in failures:
            draft.set(CLEARED, each.id, id)
        if weakened:
            entries = sorted({entry for each in weakened for entry in each.run["entries"]})
            draft.add(WEAKENED, id, {"ref": job.ref, "entries": entries})
        return [each.id for each in failures]


def _files_read(batch: Collection[Finished]) -> set[str]:
    inputs = (item for finished in batch for item in finished.result.inputs)
    return {path for kind, path, *_ in inputs if kind in (fp.SOURCE, fp.DATA)}
