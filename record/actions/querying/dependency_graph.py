"""The dependence graph down to the checks, and the choice of what to draw when it is large."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

from record.actions.importing import following
from record.project import Project
from record.rules import graphs
from record.rules.check_state import STATES
from record.rules.impact import DOUBTED
from record.rules.standing import STANDINGS, TROUBLE, Cause
from record.state import resolve
from record.state.evaluation import Evaluation
from record.store.draft import now
from record.store.graph import Edge
from record.support.codes import kind_of

MOST_NODES = 150
_CHECK = "check:"
"""Starts the id of a check's node. No code has a colon in it."""
_ALWAYS_DRAWN = ("CLAIM", "THEORY")
_NEAR_ABOVE, _NEAR_BELOW, _NEAR_CHECKS = 5, 7, 6


@dataclass
class GraphNode:
    id: str
    name: str
    """An entry's code, or a check's ref."""
    kind: str
    """An entry's kind, or "check"."""
    title: str
    standing: str
    """A check's state, if it is one."""
    contested: bool = False
    overdue: bool = False
    unchecked_premises: int = 0
    hidden: int = 0
    """How many of its own premises, arguments and checks are left out of the graph."""


@dataclass
class GraphEdge:
    """From an entry to what it stands on, or from an objection to what it contests."""

    source: str
    target: str
    type: str
    role: Literal["premise", "argument", "check", "objection"]
    counts: bool = True
    """False for an argument that is not the best one."""
    problem: bool = False
    """Whether trouble reaches the source through it."""
    caveat: str | None = None


@dataclass
class Graph:
    of: str | None
    time: str
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    omitted: int
    """How many nodes the limit left out."""
    apart: int
    """How many entries are not drawn because they have no part in any dependence."""
    warnings: list[str]


def graph(project: Project, code: str | None, limit: int | None) -> Graph:
    with project.reading() as db:
        top = None if code is None else resolve.entry(db, code)
        dependencies = DependencyGraph(Evaluation(project, db, [top.id] if top else None))
        drawn = dependencies.beneath(top.code, limit) if top else dependencies.whole(limit)
        drawn.time, drawn.warnings = now(), following.waiting(project, db)
        return drawn


class DependencyGraph:
    """An evaluation as nodes and edges, from which pictures are cut. Their `time` is left empty."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._ids = {evaluation.code(id): id for id in evaluation.under(evaluation.nodes)}
        """Of each entry that can be drawn, missing ones too, by its code."""
        views = evaluation.checks.views(evaluation.checks.states)
        self._checks = {_CHECK + view.ref: view for view in views}
        links = evaluation.links_down
        self._down = {
            evaluation.code(id): self._edges_from(id, links.get(id, {}))
            for id, node in evaluation.nodes.items()
            if node.checks or id in links
        }

    def beneath(self, code: str, limit: int | None) -> Graph:
        """An entry and all that it stands on. The way to its trouble is the last thing cut."""
        everything = graphs.reach([code], self._below)
        return self._cut(code, chain(self._explanation(code), everything), len(everything), limit)

    def whole(self, limit: int | None) -> Graph:
        """All that takes part in a dependence. Under a limit, each cause of trouble comes first."""
        edges = chain(*self._down.values(), *map(self._objections_to, self._ids))
        linked = {end for edge in edges for end in (edge.source, edge.target)}
        entries = [code for code in self._ids if code in linked or kind_of(code) in _ALWAYS_DRAWN]
        everything = graphs.reach(entries, self._below)
        order: Iterable[str] = everything
        if limit and len(everything) > limit:
            explanations = map(self._explanation, self._most_urgent_first(entries))
            order = chain(chain.from_iterable(explanations), everything)
        drawn = self._cut(None, order, len(everything), limit)
        drawn.apart = len(self._ids) - len(entries)
        return drawn

    def around(self, code: str) -> Graph:
        """An entry between what stands on it and what it stands on, with the way to its trouble."""
        evaluation = self._evaluation
        dependents = evaluation.in_order(evaluation.dependents.get(self._ids[code], ()))
        above = [edge.source for edge in self._objections_to(code) if edge.source in self._ids]
        above += map(evaluation.code, dependents)
        way = list(islice(self._explanation(code), 1, 3))
        below = list(dict.fromkeys([*way[:1], *self._below(code)]))
        two_below = (each for premise in below[:_NEAR_BELOW] for each in self._below(premise))
        far = [*way[1:], *(each for each in two_below if each in self._checks)]
        chosen = [code, *below[:_NEAR_BELOW], *far[:_NEAR_CHECKS], *above[:_NEAR_ABOVE]]
        return self._cut(code, chosen, len({*chosen, *below, *above}), None)

    def _most_urgent_first(self, codes: list[str]) -> list[str]:
        """Trouble before the rest, claims before theories, and one of each cause before more."""
        evaluation = self._evaluation
        seen: Counter[Cause] = Counter()
        troubled, sound = {}, {}
        for code in sorted(codes, key=lambda code: kind_of(code) != "CLAIM"):
            standing = evaluation.standing(self._ids[code])
            cause = evaluation.verdicts[self._ids[code]].cause
            badness = (*STANDINGS, "missing").index(standing)
            if cause and standing in TROUBLE:
                seen[cause] += 1
                troubled[code] = seen[cause], evaluation.standing(cause.entry) != "failing", badness
            else:
                sound[code] = kind_of(code) != "CLAIM", badness
        return sorted(troubled, key=troubled.__getitem__) + sorted(sound, key=sound.__getitem__)

    def _explanation(self, code: str) -> Iterator[str]:
        """The way from an entry down to the check, or other cause, that decides its standing."""
        evaluation, way = self._evaluation, [self._ids[code]]
        yield code
        while (via := evaluation.verdicts[way[-1]].via) and via not in way:
            way.append(via)
            yield evaluation.code(via)
        last = evaluation.verdicts[way[-1]]
        if last.cause and last.cause.problem == "check":
            yield _CHECK + last.cause.detail
        elif last.standing == "verified":
            yield from (_CHECK + ref for ref, _ in evaluation.nodes[way[-1]].checks[:1])

    def _edges_from(self, id: str, links: Mapping[str, Edge]) -> list[GraphEdge]:
        """To its checks, and along `links` to what it stands on. Those that bring trouble first."""
        evaluation = self._evaluation
        code, node = evaluation.code(id), evaluation.nodes[id]
        edges = [
            GraphEdge(code, _CHECK + ref, "check", "check", problem=state != "passed")
            for ref, state in sorted(node.checks, key=lambda check: STATES.index(check[1]))
        ]
        for other in evaluation.in_order(links):
            is_premise = other in node.premises
            counts = is_premise or other == evaluation.verdicts[id].argument
            doubted = (other, other) in node.reworded or evaluation.standing(other) in DOUBTED
            edge = GraphEdge(
                source=code,
                target=evaluation.code(other),
                type=links[other].type,
                role="premise" if is_premise else "argument",
                counts=counts,
                problem=counts and doubted,
                caveat=links[other].caveat or None,
            )
            edges.append(edge)
        if node.retired:
            return [replace(edge, problem=False) for edge in edges]
        return sorted(edges, key=lambda edge: not edge.problem)

    def _objections_to(self, code: str) -> list[GraphEdge]:
        code_of = self._evaluation.code
        return [
            GraphEdge(
                code_of(each.source), code, each.type, "objection", caveat=each.caveat or None
            )
            for each in self._evaluation.objections.get(self._ids.get(code, ""), ())
        ]

    def _below(self, id: str) -> list[str]:
        return [edge.target for edge in self._down.get(id, ())]

    def _cut(self, of: str | None, order: Iterable[str], total: int, limit: int | None) -> Graph:
        """The first `limit` different nodes in `order`, with the edges between them."""
        chosen: dict[str, None] = {}
        for id in order:
            chosen[id] = None
            if len(chosen) == limit:
                break
        edges = [edge for id in chosen for edge in self._down.get(id, ()) if edge.target in chosen]
        edges += [
            edge for id in chosen for edge in self._objections_to(id) if edge.source in chosen
        ]
        nodes = [self._node(id, sum(x not in chosen for x in self._below(id))) for id in chosen]
        return Graph(of, "", nodes, edges, omitted=total - len(nodes), apart=0, warnings=[])

    def _node(self, id: str, hidden: int) -> GraphNode:
        if check := self._checks.get(id):
            return GraphNode(id, check.ref, "check", "", check.state, overdue=check.overdue)
        line = self._evaluation.line(self._ids[id])
        unchecked = self._evaluation.coverage.unchecked_premises(self._ids[id])
        return GraphNode(
            *(id, id, line.kind, line.title, line.standing, line.contested),
            unchecked_premises=len(unchecked),
            hidden=hidden,
        )
