"""Why an entry stands as it does, and what would fall with it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from record.actions import finding, showing
from record.actions.checks import CheckView
from record.actions.linking import Link
from record.actions.project import Project
from record.actions.survey import Line, Reason, Survey, above
from record.formats import codes
from record.rules.fall import DOUBTED, owners, undermined_by
from record.rules.vocabulary import MENTIONS, Vocabulary
from record.store import graph, lookup, texts
from record.store import runs as stored


@dataclass
class CheckNumbers(CheckView):
    expectations: tuple[dict[str, Any], ...] = ()
    """Of the run that explains its state."""


@dataclass
class Premise(Link):
    """A link from the entry's own side: `target` is what it stands on, even for an argument."""

    argument: bool
    counts: bool
    """False for an argument that is not the best one."""
    reworded: bool
    problem: bool
    """Whether trouble reaches the entry through it."""


@dataclass
class Step(Line):
    checks: list[CheckNumbers]
    premises: list[Premise]
    objections: list[Link]
    reworded: bool
    """Its own words have changed since its checks or premises were fitted to it."""


@dataclass
class Why(Line):
    reason: Reason | None
    path: list[str]
    """From the entry down to the root of its trouble."""
    entries: list[Step]
    """The entry and all that it stands on, each once. Their premises make the tree."""
    caveats: list[Link]
    objections: list[Link]
    unchecked: list[str]
    """The premises that no check reaches."""


@dataclass
class Related(Link):
    title: str


@dataclass
class Impact:
    of: str
    undermined: list[Line]
    survivors: list[Line]
    """They stand on it through an argument, and have another that is sound."""
    related: list[Related]
    """Links that carry no doubt."""


def why(project: Project, code: str) -> Why:
    """The premises and arguments of an entry, down to the checks and their latest numbers."""
    with project.reading() as db:
        top = finding.entry(db, code).id
        survey = Survey(project, db, [top])
        steps = steps_of(survey, survey.under([top]))
        path = [top]
        while survey.reason(top) and (via := survey.verdicts[path[-1]].via):
            path.append(via)
        return Why(
            **vars(survey.line(top)),
            reason=survey.reason(top),
            path=list(map(survey.code, path)) if survey.reason(top) else [],
            entries=steps,
            caveats=showing.caveats(survey, top),
            objections=[objection for step in steps for objection in step.objections],
            unchecked=[
                survey.code(id) for id in survey.in_order(survey.footing.unchecked_premises(top))
            ],
        )


def steps_of(survey: Survey, ids: list[str]) -> list[Step]:
    """These entries with their checks' numbers, their premises and the objections to them."""
    refs = {ref for id in ids if id in survey.nodes for ref, _ in survey.nodes[id].checks}
    views = survey.checks.views(refs)
    made = stored.load(survey.db, [view.run for view in views if view.run])
    results = texts.documents(survey.db, [run["results"] for run in made.values()])
    checks = {}
    for view in views:
        found = results.get(made[view.run]["results"], {}) if view.run else {}
        checks[view.ref] = CheckNumbers(
            **vars(view), expectations=tuple(found.get("expectations", ()))
        )
    stands_on: dict[str, dict[str, graph.Edge]] = defaultdict(dict)
    for edge in survey.aimed:
        if survey.vocabulary.link(edge.type).role == "argues":
            stands_on[edge.target][edge.source] = edge
    for edge in survey.needs:
        stands_on[edge.source][edge.target] = edge

    def step(id: str) -> Step:
        line, node = survey.line(id), survey.nodes.get(id)
        if node is None:
            return Step(**vars(line), checks=[], premises=[], objections=[], reworded=False)
        premises = []
        for other in survey.in_order(stands_on[id]):
            edge, argument = stands_on[id][other], other not in node.premises
            counts = not argument or other == survey.verdicts[id].argument
            reworded = (other, other) in node.reworded
            doubted = reworded or survey.standing(other) in DOUBTED
            link = (line.code, edge.type, survey.code(other), edge.caveat or None)
            premises.append(Premise(*link, argument, counts, reworded, counts and doubted))
        objections = [
            Link(survey.code(edge.source), edge.type, line.code, edge.caveat or None)
            for edge in survey.objections.get(id, ())
        ]
        own = [checks[ref] for ref, _ in node.checks]
        reworded = any(changed == id for _, changed in node.reworded)
        return Step(
            **vars(line), checks=own, premises=premises, objections=objections, reworded=reworded
        )

    return [step(id) for id in ids]


def impact(project: Project, of: str) -> Impact:
    """Every other entry that would be undermined if this entry, or this check, fell."""
    vocabulary = project.vocabulary
    with project.reading() as db:
        is_entry = bool(codes.parse(of)) or "." not in of
        if is_entry:
            id, name = finding.end_of_link(db, of)
            fallen = [id]
        else:
            name = finding.attached_ref(project, db, of)
            fallen = [attachment.entry for attachment in graph.attached(db, refs=[name])]
        survey = Survey(project, db, above(db, vocabulary, fallen))
        if not is_entry:
            fallen = owners(survey.nodes).get(name, [])
        reached = undermined_by(fallen, survey.nodes, survey.dependents)
        gone = {*fallen, *reached}
        near = {id for premise in gone for id in survey.dependents.get(premise, ())} - gone
        return Impact(
            name,
            [survey.line(id) for id in survey.in_order(reached if is_entry else gone)],
            [survey.line(id) for id in survey.in_order(near) if not survey.nodes[id].retired],
            _related(db, vocabulary, fallen, gone),
        )


def _related(
    db: Connection, vocabulary: Vocabulary, fallen: list[str], gone: set[str]
) -> list[Related]:
    """The informing links between the fallen and those that stay, bar the fallen's mentions."""
    inward = [(edge, edge.source) for edge in graph.edges(db, targets=fallen)]
    outward = [(e, e.target) for e in graph.edges(db, sources=fallen) if e.type != MENTIONS]
    informing = [
        (edge, other)
        for edge, other in (*inward, *outward)
        if vocabulary.link(edge.type).role == "informs" and other not in gone
    ]
    heads = lookup.heads(db, {*fallen, *(other for _, other in informing)})

    def code(id: str) -> str:
        return heads[id].code if id in heads else id

    return [
        Related(code(e.source), e.type, code(e.target), e.caveat or None, heads[other].title)
        for e, other in informing
        if other in heads
    ]
