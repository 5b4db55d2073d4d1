"""Why an entry stands as it does."""

from dataclasses import dataclass, field

from record.actions.querying.show import caveats
from record.project import Project
from record.rules.impact import DOUBTED
from record.state import measures, redact, resolve
from record.state.check_views import CheckView
from record.state.evaluation import EntryLine, Evaluation, Link, Reason
from record.state.measures import MeasureLine
from record.state.quotes import PROBLEMS, QuotedNumber, listed
from record.store import runs as stored
from record.worker.outcome import Expectation


@dataclass
class CheckNumbers(CheckView):
    expectations: tuple[Expectation, ...] = ()
    """Of the run that explains its state."""
    measures: tuple[MeasureLine, ...] = ()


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
class Step(EntryLine):
    checks: list[CheckNumbers]
    premises: list[Premise]
    objections: list[Link]
    reworded: bool
    """Its own words have changed since its checks or premises were fitted to it."""
    quotes: list[QuotedNumber] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Its own trouble, beyond its checks, premises and quotes."""


@dataclass
class Why(EntryLine):
    reason: Reason | None
    path: list[str]
    """From the entry down to the root of its trouble."""
    entries: list[Step]
    """The entry and all that it stands on, each once. Their premises make the tree."""
    caveats: list[Link]
    objections: list[Link]
    unchecked: list[str]
    """The premises that no check reaches."""


def why(project: Project, code: str) -> Why:
    """The premises and arguments of an entry, down to the checks and their latest numbers."""
    with project.reading() as db:
        top = resolve.entry(db, code).id
        evaluation = Evaluation(project, db, [top])
        steps = steps_of(evaluation, evaluation.under([top]))
        path = [top]
        while evaluation.reason(top) and (via := evaluation.verdicts[path[-1]].via):
            path.append(via)
        return Why(
            **vars(evaluation.line(top)),
            reason=evaluation.reason(top),
            path=list(map(evaluation.code, path)) if evaluation.reason(top) else [],
            entries=steps,
            caveats=caveats(evaluation, top),
            objections=[objection for step in steps for objection in step.objections],
            unchecked=[
                evaluation.code(id)
                for id in evaluation.in_order(evaluation.coverage.unchecked_premises(top))
            ],
        )


def steps_of(evaluation: Evaluation, ids: list[str]) -> list[Step]:
    """These entries with their checks' numbers, their premises and the objections to them."""
    refs = {ref for id in ids if id in evaluation.nodes for ref, _ in evaluation.nodes[id].checks}
    views = evaluation.checks.views(refs)
    made = stored.load(evaluation.db, [view.run for view in views if view.run])
    results = redact.results(evaluation.db, made)
    measured, quoted = measures.of_runs(evaluation.db, made), listed(evaluation, ids)
    checks = {}
    for view in views:
        found = results[view.run]["expectations"] if view.run else []
        checks[view.ref] = CheckNumbers(
            **vars(view),
            expectations=tuple(found),
            measures=tuple(measured.get(view.run or "", ())),
        )

    def step(id: str) -> Step:
        line, node = evaluation.line(id), evaluation.nodes.get(id)
        if node is None:
            return Step(**vars(line), checks=[], premises=[], objections=[], reworded=False)
        premises, links = [], evaluation.links_down.get(id, {})
        for other in evaluation.in_order(links):
            edge, argument = links[other], other not in node.premises
            counts = not argument or other == evaluation.verdicts[id].argument
            reworded = (other, other) in node.reworded
            doubted = reworded or evaluation.standing(other) in DOUBTED
            link = (line.code, edge.type, evaluation.code(other), edge.caveat or None)
            premises.append(Premise(*link, argument, counts, reworded, counts and doubted))
        objections = [
            Link(evaluation.code(edge.source), edge.type, line.code, edge.caveat or None)
            for edge in evaluation.objections.get(id, ())
        ]
        own = [checks[ref] for ref, _ in node.checks]
        reworded = any(changed == id for _, changed in node.reworded)
        return Step(
            **vars(line),
            checks=own,
            premises=premises,
            objections=objections,
            reworded=reworded,
            quotes=quoted.get(id, []),
            doubts=[doubt.text for doubt in node.doubts if doubt.problem not in PROBLEMS.values()],
        )

    return [step(id) for id in ids]
