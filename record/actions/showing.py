"""One entry, whole."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from record.actions import finding
from record.actions.checks import CheckView
from record.actions.linking import Link
from record.actions.notes import Note, notes_of
from record.actions.project import Project
from record.actions.survey import Line, Reason, Survey
from record.formats import codes
from record.rules.registers import Fact, family, gist, in_conflict, shown
from record.rules.vocabulary import MENTIONS
from record.store import graph, history, lookup, texts
from record.store.entry_index import cites


@dataclass
class ShownLink(Link):
    role: str
    title: str
    """Of the other end."""
    missing: bool
    standing: str | None
    """Of the other end, if this entry stands on it."""


@dataclass
class Conflict:
    field: str
    versions: list[dict[str, Any]]
    """The author and the value of each; the first one stands for now."""


@dataclass
class Entry(Line):
    id: str
    statement: str
    body: str
    tags: list[str]
    fields: dict[str, Any]
    no_check: str | None
    reason: Reason | None
    checks: list[CheckView]
    checks_beneath: list[CheckView]
    unchecked_premises: int
    contested_premises: list[str]
    """The entries beneath it, at any depth, that have a live objection."""
    caveats: list[Link]
    """The narrowing links on it and on all that it stands on."""
    links: list[ShownLink]
    cites: dict[str, str]
    """The present code of each entry that its texts cite, by the code as written."""
    conflicts: list[Conflict]
    notes: list[Note]


def show(project: Project, code: str, *, fold: bool = True) -> Entry:
    """An entry with its standing, checks, links and notes. `fold` folds like review notes."""
    with project.reading() as db:
        id = finding.entry(db, code).id
        return entries(Survey(project, db, [id]), [id], fold=fold)[0]


def entries(survey: Survey, ids: Collection[str], *, fold: bool = True) -> list[Entry]:
    db = survey.db
    sheets = history.sheets(db, ids)
    notes = notes_of(db, sheets, fold=fold)
    bodies = texts.strings(db, [shown(sheet.get("body")) or "" for sheet in sheets.values()])
    touching: dict[str, list[graph.Edge]] = {id: [] for id in ids}
    for edge in graph.edges(db, sources=ids):
        touching[edge.source].append(edge)
    for edge in graph.edges(db, targets=ids):
        touching[edge.target].append(edge)
    ends = {end for edges in touching.values() for e in edges for end in (e.source, e.target)}
    heads = survey.heads if survey.scope is None else lookup.heads(db, ends)
    meant = lookup.resolve_ids(
        db, {id for sheet in sheets.values() for id in cites(sheet).values()}
    )

    def code(id: str) -> str:
        return heads[id].code if id in heads else survey.code(id)

    def entry(id: str) -> Entry:
        sheet, own = sheets[id], [ref for ref, _ in survey.nodes[id].checks]
        return Entry(
            **vars(survey.line(id)),
            id=id,
            statement=shown(sheet.get("statement")) or "",
            body=bodies[shown(sheet.get("body")) or ""],
            tags=list(family(sheet, "tag")),
            fields=family(sheet, "field"),
            no_check=shown(sheet.get("no_check")),
            reason=survey.reason(id),
            checks=survey.checks.views(own),
            checks_beneath=survey.checks.views(
                [r for r in survey.footing.checks(id) if r not in own]
            ),
            unchecked_premises=len(survey.footing.unchecked_premises(id)),
            contested_premises=_contested_beneath(survey, id),
            caveats=caveats(survey, id),
            links=_links(survey, id, touching[id], heads),
            cites={written: code(meant[cited]) for written, cited in cites(sheet).items()},
            conflicts=[_conflict(db, k, live) for k, live in sheet.items() if in_conflict(k, live)],
            notes=notes[id],
        )

    return [entry(id) for id in ids]


def _contested_beneath(survey: Survey, id: str) -> list[str]:
    beneath = survey.under([id])[1:] if survey.objections else ()
    return [survey.code(premise) for premise in beneath if premise in survey.objections]


def caveats(survey: Survey, id: str) -> list[Link]:
    if not survey.narrowing:
        return []
    return [
        Link(survey.code(edge.source), edge.type, survey.code(edge.target), edge.caveat or None)
        for premise in survey.under([id])
        for edge in survey.narrowing.get(premise, ())
    ]


def _links(
    survey: Survey, id: str, edges: Collection[graph.Edge], heads: Mapping[str, lookup.Head]
) -> list[ShownLink]:
    found: dict[tuple[str, ...], ShownLink] = {}
    stands_on = {*survey.nodes[id].premises, *survey.nodes[id].arguments}
    for edge in sorted(edges):
        kind = survey.vocabulary.link(edge.type)
        other = edge.target if edge.source == id else edge.source
        ends = [heads[end].code if end in heads else end for end in (edge.source, edge.target)]
        link = ShownLink(
            *(ends[0], edge.type, ends[1], edge.caveat or None),
            role=kind.role,
            title=heads[other].title if other in heads else "",
            missing=other not in heads,
            standing=survey.standing(other) if other in stands_on else None,
        )
        first = found.setdefault((edge.type, *(sorted(ends) if kind.symmetric else ends)), link)
        first.caveat = first.caveat or link.caveat
    roles = ("needs", "argues", "attacks", "narrows", "informs")
    own = survey.code(id)
    return sorted(
        found.values(),
        key=lambda link: (
            (link.type == MENTIONS, roles.index(link.role), link.source != own, link.type),
            (codes.order(link.source), codes.order(link.target)),
        ),
    )


def _conflict(db: Connection, key: str, live: Collection[Fact]) -> Conflict:
    authors = history.authors(db, [fact.change for fact in live])
    bodies = texts.strings(db, [fact.value or "" for fact in live]) if key == "body" else {}
    versions = [
        {
            "author": authors[f.change],
            "value": bodies[f.value or ""] if bodies else gist(key, f.value),
        }
        for f in sorted(live, key=lambda fact: fact.value is None)
    ]
    return Conflict(field_name(db, key), versions)


def field_name(db: Connection, key: str) -> str:
    """A fact's key as people read it, with a code in place of an id."""
    if not key.startswith("link "):
        return key
    start, _, cited = key.rpartition(" ")
    target = lookup.resolve_ids(db, [cited])[cited]
    head = lookup.heads(db, [target]).get(target)
    return f"{start} {head.code if head else cited}"
