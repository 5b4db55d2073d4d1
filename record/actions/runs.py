"""Runs: list them, show one whole, and compare two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from sqlalchemy import Connection

from record.actions import finding
from record.actions.project import Project
from record.checkside.outcome import Outcome
from record.formats import codes, provenance
from record.formats.numbers import number
from record.formats.words import diff_lines
from record.store import lookup, texts
from record.store import runs as stored

_FORGOTTEN = {
    "reason": "its results were forgotten",
    "expectations": [],
    "controls": [],
    "measures": [],
}


@dataclass
class Input:
    kind: str
    path: str
    fingerprint: str
    text: str | None
    """The hash under which its content is stored, if it is."""


@dataclass
class RunLine:
    id: str
    ref: str
    outcome: Outcome
    seed: int
    time: str
    duration: float
    author: str


@dataclass
class Run(RunLine):
    reason: str
    about: str
    expectations: list[dict[str, Any]]
    controls: list[dict[str, Any]]
    measures: list[dict[str, Any]]
    output: str
    inputs: list[Input]
    versions: dict[str, str]
    host: str
    platform: str
    cluster: bool
    commit: str | None
    entries: list[str]
    texts: dict[str, str]
    """The hashes of its results and its output, for `forget`."""

    def manifest(self) -> list[tuple[str, str, str]]:
        return [(each.kind, each.path, each.fingerprint) for each in self.inputs]


@dataclass
class Difference:
    runs: list[str]
    code: list[str]
    """A unified diff for each source that differs."""
    inputs: list[str]
    environment: list[str]
    numbers: list[str]


def runs(project: Project, of: str | None = None, *, limit: int | None = 50) -> list[RunLine]:
    """The latest runs of an entry's checks, of one check, or of all; newest first."""
    with project.reading() as db:
        if of and codes.parse(of):
            briefs = stored.briefs(db, entry=finding.entry(db, of).id, most=limit)
        else:
            briefs = stored.briefs(db, ref=of and finding.ref(project, of), most=limit)
            if of and not briefs:
                finding.attached_ref(project, db, of)
        values = stored.load(db, [brief.id for brief in briefs])
    return [RunLine(*_line(brief.id, values[brief.id])) for brief in reversed(briefs)]


def run(project: Project, id: str) -> Run:
    """One run, whole. A unique start of its id will do."""
    with project.reading() as db:
        return load(db, [finding.run(db, id)])[0]


def diff(project: Project, first: str, second: str) -> Difference:
    """What changed between two runs: code, data, libraries and numbers."""
    with project.reading() as db:
        old, new = load(db, [finding.run(db, first), finding.run(db, second)])
        before, after = ({i.path: i for i in r.inputs if i.kind == "source"} for r in (old, new))
        sources = texts.strings(
            db, [each.text or "" for each in (*before.values(), *after.values())]
        )
    code = [
        diff_lines(sources[before[path].text or ""], sources[after[path].text or ""], path)
        for path in sorted(before.keys() & after.keys())
        if before[path].fingerprint != after[path].fingerprint
        and before[path].text
        and after[path].text
    ]
    inputs = provenance.input_changes(old.manifest(), new.manifest())
    setting = environment_changes(old, new.versions, new.platform)
    for name in ("ref", "seed", "host", "commit"):
        if getattr(old, name) != getattr(new, name):
            setting.append(f"the {name} went from {getattr(old, name)} to {getattr(new, name)}")
    return Difference([old.id, new.id], code, inputs, setting, number_changes(vars(old), vars(new)))


def load(db: Connection, ids: Sequence[str]) -> list[Run]:
    values = stored.load(db, ids)
    parts = ("inputs", "environment", "results")
    documents = texts.documents(db, {run[part] for run in values.values() for part in parts})
    outputs = texts.strings(db, {run["output"] for run in values.values()})
    heads = lookup.heads(db, {entry for run in values.values() for entry in run["entries"]})
    inputs = {
        id: [
            Input(kind, path, value, run.get("exact", {}).get(path, value))
            for kind, path, value in documents.get(run["inputs"], ())
        ]
        for id, run in values.items()
    }
    held = texts.held(db, {str(each.text) for listed in inputs.values() for each in listed})
    for each in (each for listed in inputs.values() for each in listed):
        each.text = each.text if each.text in held else None

    def whole(id: str, run: Mapping[str, Any]) -> Run:
        results = documents.get(run["results"], _FORGOTTEN)
        environment = documents.get(run["environment"], {})
        return Run(
            *_line(id, run),
            reason=results["reason"],
            about=results.get("about", ""),
            expectations=results["expectations"],
            controls=results["controls"],
            measures=results["measures"],
            output=outputs[run["output"]],
            inputs=inputs[id],
            versions=environment.get("versions", {}),
            host=environment.get("host", ""),
            platform=environment.get("platform", ""),
            cluster=environment.get("cluster", False),
            commit=run.get("commit"),
            entries=[heads[entry].code for entry in run["entries"] if entry in heads],
            texts={part: run[part] for part in ("results", "output") if run[part]},
        )

    return [whole(id, values[id]) for id in ids]


def _line(id: str, run: Mapping[str, Any]) -> tuple[str, str, Outcome, int, str, float, str]:
    return id, run["ref"], run["outcome"], run["seed"], run["time"], run["duration"], run["author"]


def environment_changes(old: Run, versions: Mapping[str, str], platform: str) -> list[str]:
    changes = provenance.version_changes(old.versions, versions)
    if old.platform != platform:
        changes.append(f"the platform went from {old.platform} to {platform}")
    return changes


def number_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Where two runs' outcomes, expectations and measures are not identical."""
    found = []
    if old["outcome"] != new["outcome"]:
        why = f" ({new['reason']})" if new["reason"] else ""
        found.append(f"the outcome went from {old['outcome']} to {new['outcome']}{why}")
    before, after = _by_name(old), _by_name(new)
    for name in {**before, **after}:
        for was, now in zip_longest(before.get(name, ()), after.get(name, ())):
            if was is None or now is None:
                found.append(f"{name} is only in the {'second' if was is None else 'first'} run")
                continue
            for part in ("value", "observed", "expected", "ok"):
                if was.get(part) != now.get(part):
                    found.append(f"{name}: {part} went from {_apart(was.get(part), now.get(part))}")
    return found


def _by_name(results: Mapping[str, Any]) -> dict[str, list[Mapping[str, Any]]]:
    named: dict[str, list[Mapping[str, Any]]] = {}
    for each in (*results["expectations"], *results["measures"]):
        within = f" (control “{each['control']}”)" if each.get("control") else ""
        named.setdefault(each["name"] + within, []).append(each)
    return named


def _apart(was: Any, now: Any) -> str:
    digits = next((d for d in (4, 8, 17) if number(was, d) != number(now, d)), None)
    if digits is None:
        return f"{number(was)} to an array that differs in other elements"
    return f"{number(was, digits)} to {number(now, digits)}"
