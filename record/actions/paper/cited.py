"""All that a manuscript draws from the record, the weakest first."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from record.actions.paper.references import References
from record.project import Project
from record.state.evaluation import Evaluation
from record.store import lookup
from record.support.files import Place
from record.support.text import count, some

WEAKEST_FIRST = (
    *("failing", "disagrees", "altered", "retired", "undermined", "missing", "unknown"),
    *("unconfirmed", "not-current", "outdated", "unchecked", "untracked"),
    *("supported", "verified", "agrees", "current"),
)


@dataclass
class Cited:
    what: Literal["entry", "number", "file", "key"]
    name: str
    """A code, a value's name, a path, or a bibliography key that no entry has."""
    state: str
    """An entry's standing, a number's verdict, or a file's state; see `WEAKEST_FIRST`."""
    title: str = ""
    detail: str = ""
    contested: bool = False
    places: list[str] = field(default_factory=list)
    """Each as path:line."""


def cited(project: Project, *paths: Place) -> list[Cited]:
    """The entries, numbers, figures and sources in these manuscripts and all that they include."""
    with project.reading() as db:
        evaluation = Evaluation(project, db)
        references = References(evaluation, paths)
        merged: dict[tuple[str, ...], Cited] = {}
        for item, path, line in sorted(_uses(evaluation, references), key=lambda use: use[1:]):
            item = merged.setdefault((item.what, item.name, item.title), item)
            if f"{path}:{line}" not in item.places[-1:]:
                item.places.append(f"{path}:{line}")
    return sorted(merged.values(), key=lambda c: (WEAKEST_FIRST.index(c.state), not c.contested))


def _uses(evaluation: Evaluation, references: References) -> Iterator[tuple[Cited, str, int]]:
    holders = lookup.holders(evaluation.db, {each.code for each in references.citations})
    for path, line, code, key in references.citations:
        unknown = Cited("key", key, "untracked", detail="no entry has this bibliography key")
        yield _entry(evaluation, holders.get(code, code)) if code else unknown, path, line
    for number in references.numbers:
        found, binding = number.comparison, number.binding
        detail = "" if found.verdict == "agrees" and not found.moved else found.text
        item = Cited("number", binding.name, found.verdict, binding.typed(), detail)
        yield item, number.file.path, number.line
    read = {os.path.normpath(file.path) for file in references.manuscripts.files}
    for source, line, name, place in references.manuscripts.included:
        if place is None:
            yield Cited("file", name, "missing", detail="it was not found"), source.path, line
        elif made := references.made(place):
            yield Cited("file", place, made.state, detail=made.detail), source.path, line
        elif place not in read:
            detail = "no recorded run made it"
            yield Cited("file", place, "untracked", detail=detail), source.path, line


def _entry(evaluation: Evaluation, id: str) -> Cited:
    line, details = evaluation.line(id), []
    if id in evaluation.nodes:
        if cause := evaluation.verdicts[id].cause:
            details.append(evaluation.explain(cause).text)
        elif bare := evaluation.coverage.unchecked_premises(id):
            names = some([evaluation.code(each) for each in evaluation.in_order(bare)])
            details.append(f"no check reaches {count(len(bare), 'premise')}: {names}")
        if objections := evaluation.objections.get(id):
            details.append(f"contested by {some([evaluation.code(e.source) for e in objections])}")
    return Cited("entry", line.code, line.standing, line.title, "; ".join(details), line.contested)
