"""Choose what goes into a deposit, and note what cannot."""

import json
import os
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from record.actions.depositing import archive
from record.project import Project
from record.rules.standing import STANDINGS
from record.state import redact, runs
from record.state.evaluation import EntryLine, Evaluation
from record.state.runs import Run
from record.store import history, texts
from record.support import git
from record.worker.check_ref import CheckRef
from record.worker.fingerprint import ABSENT, UNREADABLE

_SHARED_SETTINGS = ("review", "interpreters", "kinds", "links")
"""Of record.toml. The rest is about one machine, and may hold passwords."""
_RECORDS_OWN = re.compile(r"record\.toml$|record\.db|journal/")
_PIN = re.compile(r"(?!python==|claim[-_]record==)[A-Za-z0-9][\w.-]*==[\w.+!-]+")
_LICENCE = re.compile(r"(?:licen[cs]e|copying)(?:\.(?:txt|md|rst))?", re.IGNORECASE)


@dataclass
class Withheld:
    path: str
    """A file, or a check whose messages and output are left out."""
    why: str


class Evidence(NamedTuple):
    """A check, with the run that explains its state."""

    ref: str
    state: str
    run: Run | None
    lacks: list[str]
    """The files that the run read, and that the deposit does not have as they were then."""


class Contents(NamedTuple):
    name: str
    authors: list[str]
    claims: list[EntryLine]
    evidence: list[Evidence]
    files: list[str]
    """The paths of the project's files that go along."""
    licence: str | None
    withheld: list[Withheld]
    has_comments: bool


def gather(project: Project) -> Contents:
    root = project.root
    with project.reading() as db, redact.shared(db, root):
        evaluation = Evaluation(project, db)
        views = evaluation.checks.views(evaluation.live_refs(evaluation.nodes))
        made = {run.id: run for run in runs.load(db, [view.run for view in views if view.run])}
        claims = [evaluation.line(id) for id, h in evaluation.heads.items() if h.kind == "CLAIM"]
        authors = history.authors(db, history.names(db)).values()
        wanted = {each.path for run in made.values() for each in files_read(run)}
        wanted |= _of_steps(evaluation, wanted)
        has_comments = None in texts.containing(db, b"<!--").values()
    licence = next((name for name in sorted(os.listdir(root)) if _LICENCE.fullmatch(name)), None)
    wanted |= {CheckRef.parse(view.ref).path for view in views} | ({licence} if licence else set())
    refused = _refused(root, wanted)
    withheld = [Withheld(path, why) for path, why in sorted(refused.items())]
    withheld += [
        Withheld(
            run.ref, f"the messages and output of its run, since {run.private or 'it is private'}"
        )
        for run in made.values()
        if run.withheld
    ]
    files = sorted(wanted - refused.keys())
    return Contents(
        name=root.name,
        authors=sorted(set(authors)),
        claims=sorted(claims, key=lambda claim: STANDINGS.index(claim.standing)),
        evidence=[Evidence(view.ref, view.state, made.get(view.run or ""), []) for view in views],
        files=files,
        licence=licence if licence in files else None,
        withheld=withheld,
        has_comments=has_comments,
    )


def _of_steps(evaluation: Evaluation, read: Collection[str]) -> set[str]:
    """What `record make` wrote, such as figures, and all that those or `read` were made from."""
    lineage = evaluation.checks.lineage
    paths = lineage.all_paths()
    written = [path for path in paths if path in read or lineage.makings(path)[-1]["step"]]
    waiting = [file for file in map(lineage.describe, written) if file and file.state != "missing"]
    found = {file.path for file in waiting}
    while waiting:
        file = waiting.pop()
        found.update(name for name in file.inputs if not name.startswith("$"))
        waiting += file.made_from
    return found


def files_read(run: Run) -> list[runs.Input]:
    found = (each for each in run.inputs if each.fingerprint not in (ABSENT, UNREADABLE))
    return [each for each in found if each.kind in ("source", "data")]


def with_lacks(contents: Contents, members: Mapping[str, archive.Member]) -> Contents:
    """Say of each run which files are neither in the journal nor, unchanged, in the archive."""

    def is_there(read: runs.Input) -> bool:
        member = members.get(f"{archive.PROJECT}/{read.path}")
        return bool(read.text or (member and member.sha256 == read.fingerprint))

    def lacks(run: Run | None) -> list[str]:
        return [read.path for read in files_read(run) if not is_there(read)] if run else []

    return contents._replace(evidence=[e._replace(lacks=lacks(e.run)) for e in contents.evidence])


def results_file(run: Run) -> str:
    """A run as JSON, with the keys of `record runs RUN --json`."""
    return json.dumps(replace(run, texts={}), default=vars, indent=1, ensure_ascii=False) + "\n"


def settings_file(project: Project) -> str:
    given = tomllib.loads((project.root / "record.toml").read_text(encoding="utf-8-sig"))
    lines = ["# The settings that bear on what the record means, and on how its checks run."]
    for table in _SHARED_SETTINGS:
        if table in given:
            lines += ["", f"[{table}]", *_assignments(given[table])]
    return "\n".join([*lines, ""])


def requirements_files(made: Sequence[Run]) -> tuple[str, str]:
    """The libraries that the runs imported, and the versions of all that was installed with them.

    Where runs differ, the latest decides.
    """
    in_order = sorted(made, key=lambda run: datetime.fromisoformat(run.time))
    imported = {name: v for run in in_order for name, v in run.versions.items()}
    installed = {name: v for run in in_order for name, v in run.packages.items()}
    pythons = sorted({run.versions["python"] for run in made if "python" in run.versions})
    remarks = [f"# The runs were made with Python {' and '.join(pythons)}."] if pythons else []
    remarks += sorted(
        {
            f"# Some were made with {name} {version}."
            for run in made
            for name, version in run.versions.items()
            if name != "python" and version != imported[name]
        }
    )
    requirements = [*remarks, "-c constraints.txt", *_pins(imported, ())]
    constraints = ["# What else was installed. pip uses these versions if it needs the libraries."]
    return "\n".join([*requirements, ""]), "\n".join(
        [*constraints, *_pins(installed, imported), ""]
    )


def _pins(versions: Mapping[str, str], but: Collection[str]) -> list[str]:
    pins = (f"{name}=={version}" for name, version in versions.items() if name not in but)
    # A run may come from a colleague's journal, and pip would obey an option in place of a name.
    return sorted(pin for pin in pins if _PIN.fullmatch(pin))


def _refused(root: Path, paths: Collection[str]) -> dict[str, str]:
    """Those of the paths that cannot go into the archive, each with the reason."""
    private = git.private_paths(root, paths)

    def why(path: str) -> str:
        real = os.path.relpath(os.path.realpath(root / path), root)
        if os.path.isabs(path) or real.startswith("../"):
            return "it lies outside the project"
        if _RECORDS_OWN.match(path) or _RECORDS_OWN.match(real):
            return "it is one of the record's own files"
        if path in private:
            return "git ignores it, or cannot say"
        if not archive.can_hold(path):
            return "a zip file cannot hold its name"
        if not (root / path).is_file() or not os.access(root / path, os.R_OK):
            return "it is gone, or cannot be read"
        return ""

    return {path: reason for path in paths if (reason := why(path))}


def _assignments(table: Mapping[str, Any]) -> list[str]:
    """A table's keys and values in TOML, which writes texts, numbers and lists as JSON does."""

    def toml(value: Any) -> str:
        if isinstance(value, dict):
            return f"{{ {', '.join(_assignments(value))} }}"
        return json.dumps(value, ensure_ascii=False)

    return [f"{toml(key)} = {toml(value)}" for key, value in table.items()]
