"""The record, or the part beneath some entries, loaded and judged."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection

from record.project import Project
from record.rules import graphs, rewording
from record.rules.standing import TROUBLE, Cause, Coverage, Node, Standing, Verdict, beneath, judge
from record.rules.vocabulary import Vocabulary
from record.state import doubts
from record.state.checks import Checks, CheckView
from record.store import graph, history, lookup
from record.support import codes

_STATE_WORDS = {
    "failed": "failed",
    "flaky": "is flaky",
    "error": "is in error",
    "stale": "is stale",
    "unrun": "has never run",
}
_MOST_URGENT_FIRST = (
    *("failed", "flaky", "error", "conflict", "reworded"),
    *("stale", "missing", "retired", "unrun"),
)


@dataclass
class EntryLine:
    """An entry in a list."""

    code: str
    kind: str
    title: str
    status: str
    standing: Standing
    contested: bool


@dataclass
class Link:
    source: str
    type: str
    target: str
    caveat: str | None


@dataclass
class Reason:
    """The root of an entry's trouble."""

    entry: str
    problem: str
    """A check's state, the name of a doubt, or retired, missing, reworded or conflict."""
    check: str | None
    text: str

    def urgency(self) -> int:
        """A sort key. Old rulings come last, or in a large record they would bury the news."""
        known = self.problem in _MOST_URGENT_FIRST
        return _MOST_URGENT_FIRST.index(self.problem if known else "conflict")


def below(db: Connection, vocabulary: Vocabulary, ids: Collection[str]) -> list[str]:
    """These entries and all that they stand on."""
    return graph.closure(db, ids, vocabulary.of_role("needs"), vocabulary.of_role("argues"))


def above(db: Connection, vocabulary: Vocabulary, ids: Collection[str]) -> list[str]:
    """These entries and all that stands on them."""
    return graph.closure(db, ids, vocabulary.of_role("argues"), vocabulary.of_role("needs"))


class Evaluation:
    def __init__(
        self, project: Project, db: Connection, ids: Collection[str] | None = None
    ) -> None:
        self.project, self.db = project, db
        self.vocabulary = vocabulary = project.vocabulary
        self.scope = scope = None if ids is None else below(db, vocabulary, ids)
        self.needs = graph.edges(db, vocabulary.of_role("needs"), sources=scope)
        self.aimed = graph.edges(
            db, vocabulary.of_role("argues", "attacks", "narrows"), targets=scope
        )
        self.heads = lookup.heads(db, scope and [*scope, *(edge.source for edge in self.aimed)])
        self.attachments = graph.attached(db, to=scope)
        self.checks = Checks(project, db, self.attachments)
        self.objections: dict[str, list[graph.Edge]] = defaultdict(list)
        self.narrowing: dict[str, list[graph.Edge]] = defaultdict(list)
        self.nodes = self._nodes()
        for entry, doubt in doubts.unconfirmed(self):
            self.nodes[entry].doubts += (doubt,)
        self.verdicts: dict[str, Verdict] = judge(self.nodes)

    def _nodes(self) -> dict[str, Node]:
        heads, vocabulary = self.heads, self.vocabulary
        statuses = {(head.kind, head.status) for head in heads.values()}
        retired = {pair for pair in statuses if vocabulary.is_retired(*pair)}
        inside = heads if self.scope is None else set(self.scope)
        nodes = {
            id: Node((head.kind, head.status) in retired)
            for id, head in heads.items()
            if id in inside
        }

        if clashing := [id for id in nodes if "status" in heads[id].conflicts]:
            for id, entry_facts in history.live_facts(self.db, clashing).items():
                rivals = (fact.value or "" for fact in entry_facts["status"])
                nodes[id].disputed = any(vocabulary.is_retired(heads[id].kind, s) for s in rivals)

        def fit(entry: str, fitted: str, *ends: tuple[str, str]) -> None:
            for end, seen in ends:
                if end in heads and not rewording.fits(seen, heads[end].wordings):
                    nodes[entry].reworded += ((fitted, end),)

        for entry, ref, _, seen in self.attachments:
            if entry in nodes:
                nodes[entry].checks += ((ref, self.checks.states[ref]),)
                fit(entry, ref, (entry, seen))
        premises: dict[str, dict[str, None]] = defaultdict(dict)
        for source, _, target, _, seen_source, seen_target in self.needs:
            if source in nodes:
                premises[source][target] = None
                fit(source, target, (source, seen_source), (target, seen_target))
        for source, targets in premises.items():
            nodes[source].premises = tuple(sorted(targets))
        for edge in sorted(self.aimed):
            source, role = edge.source, vocabulary.link(edge.type).role
            if (node := nodes.get(edge.target)) is None:
                continue
            if role == "argues":
                node.arguments += () if source in node.arguments else (source,)
                fit(
                    edge.target, source, (edge.target, edge.seen_target), (source, edge.seen_source)
                )
            elif role == "narrows":
                self.narrowing[edge.target].append(edge)
            elif role == "attacks" and not self._is_retired(source):
                node.contested = True
                self.objections[edge.target].append(edge)
        return nodes

    def _is_retired(self, id: str) -> bool:
        head = self.heads.get(id)
        return head is not None and self.vocabulary.is_retired(head.kind, head.status)

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.nodes, self.verdicts)

    def code(self, id: str) -> str:
        return self.heads[id].code if id in self.heads else id

    def in_order(self, ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=lambda id: codes.order(self.code(id)))

    def standing(self, id: str) -> Standing:
        return self.verdicts[id].standing if id in self.verdicts else "missing"

    def line(self, id: str) -> EntryLine:
        if id not in self.nodes:
            return EntryLine(id, codes.kind_of(id), "", "", "missing", False)
        head, standing = self.heads[id], self.verdicts[id].standing
        return EntryLine(
            head.code, head.kind, head.title, head.status, standing, self.nodes[id].contested
        )

    def under(self, ids: Iterable[str]) -> list[str]:
        """These entries and all that they stand on, nearest first."""
        return graphs.reach(ids, lambda id: beneath(self.nodes.get(id)))

    def over(self, ids: Iterable[str]) -> list[str]:
        """These entries and all in scope that stands on them, nearest first."""
        return graphs.reach(ids, lambda id: self.dependents.get(id, ()))

    @cached_property
    def dependents(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for id, node in self.nodes.items():
            for premise in beneath(node):
                found[premise].append(id)
        return found

    @cached_property
    def links_down(self) -> dict[str, dict[str, graph.Edge]]:
        """For each entry, the link to each of its premises and arguments, by the other's id."""
        found: dict[str, dict[str, graph.Edge]] = defaultdict(dict)
        for edge in self.aimed:
            if self.vocabulary.link(edge.type).role == "argues":
                found[edge.target][edge.source] = edge
        for edge in self.needs:
            found[edge.source][edge.target] = edge
        return dict(found)

    def live_refs(self, ids: Iterable[str]) -> list[str]:
        """The checks of those entries that are not retired."""
        live = (self.nodes[id] for id in ids if id in self.nodes and not self.nodes[id].retired)
        return sorted({ref for node in live for ref, _ in node.checks})

    def own_checks(self, id: str) -> list[CheckView]:
        return self.checks.views(
            [ref for ref, _ in self.nodes[id].checks] if id in self.nodes else []
        )

    def reason(self, id: str) -> Reason | None:
        verdict = self.verdicts[id]
        return (
            self.explain(verdict.cause) if verdict.cause and verdict.standing in TROUBLE else None
        )

    def explain(self, cause: Cause) -> Reason:
        code = self.code(cause.entry)
        if cause.problem == "check":
            state = self.checks.states[cause.detail]
            text = f"{code}'s check {cause.detail} {_STATE_WORDS[state]}"
            return Reason(code, state, cause.detail, text)
        if cause.problem == "doubt":
            doubt = next(d for d in self.nodes[cause.entry].doubts if d.text == cause.detail)
            return Reason(code, doubt.problem, doubt.check, doubt.text)
        if cause.problem == "retired":
            text = f"{code} is {self.heads[cause.entry].status}"
        elif cause.problem == "missing":
            text = f"{code} is missing"
        elif cause.problem == "conflict":
            text = f"{code}'s status is in conflict, and one version retires it"
        elif cause.detail == cause.entry:
            text = f"{code} was reworded after its checks and premises were fitted to it"
        else:
            text = f"{self.code(cause.detail)} was reworded after {code} came to rest on it"
        return Reason(code, cause.problem, None, text)
