"""All that a site shows, read in one transaction so that no lock is held while it is drawn."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from record import git
from record.actions import importing, runs, showing
from record.actions.checks import CheckView
from record.actions.picturing import Atlas
from record.actions.project import Project
from record.actions.reporting import Report, report_on
from record.actions.runs import Run
from record.actions.showing import Entry
from record.actions.survey import Survey
from record.store import runs as stored
from record.store import texts

MOST_RUNS = 50
_AT_ONCE = 1000


@dataclass
class CheckHistory:
    view: CheckView
    runs: list[Run]
    """The latest ones, oldest first."""
    has_earlier: bool
    deciding: Run | None
    """The run that explains its state."""


@dataclass
class Snapshot:
    name: str
    report: Report
    entries: dict[str, Entry]
    checks: dict[str, CheckHistory]
    atlas: Atlas
    sources: dict[tuple[str, str], str]
    """By path and hash, the sources of the deciding runs that may leave this machine."""
    private: set[str]
    """The paths of those that may not."""


def snapshot(project: Project) -> Snapshot:
    with project.reading() as db:
        survey = Survey(project, db)
        report = report_on(survey, importing.waiting(project, db))
        ids = list(survey.heads)
        entries = {
            entry.code: entry
            for start in range(0, len(ids), _AT_ONCE)
            for entry in showing.entries(survey, ids[start : start + _AT_ONCE])
        }
        checks = _histories(db, survey.checks.views(sorted(survey.checks.states)))
        kept = {
            (each.path, each.text)
            for check in checks.values()
            for each in (check.deciding.inputs if check.deciding else ())
            if each.kind == "source" and each.text
        }
        private = git.private_paths(project.root, {path for path, _ in kept})
        contents = texts.strings(db, {name for path, name in kept if path not in private})
        sources = {key: contents[key[1]] for key in sorted(kept) if key[0] not in private}
        return Snapshot(project.root.name, report, entries, checks, Atlas(survey), sources, private)


def _histories(db: Connection, views: Collection[CheckView]) -> dict[str, CheckHistory]:
    latest = {
        view.ref: [brief.id for brief in stored.briefs(db, ref=view.ref, most=MOST_RUNS + 1)]
        for view in views
    }
    ids = list({id for each in latest.values() for id in each} | {v.run for v in views if v.run})
    # What a check printed can quote any file that it read, so it never reaches a site.
    whole = {
        run.id: replace(run, output="")
        for start in range(0, len(ids), _AT_ONCE)
        for run in runs.load(db, ids[start : start + _AT_ONCE])
    }
    return {
        view.ref: CheckHistory(
            view,
            [whole[id] for id in latest[view.ref][-MOST_RUNS:]],
            len(latest[view.ref]) > MOST_RUNS,
            whole[view.run] if view.run else None,
        )
        for view in views
    }
