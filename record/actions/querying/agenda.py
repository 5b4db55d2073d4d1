"""The agenda of a status review: for each entry that is ready, what a person needs to rule."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from record.actions.querying.show import caveats
from record.actions.querying.tasks import FoundTask, Task
from record.actions.querying.why import CheckNumbers, steps_of
from record.rules import fact_keys, searched
from record.rules.check_state import RunStamp
from record.rules.facts import LiveFacts, current_value, values_under
from record.rules.obstacles import Dependents, counted_premises
from record.rules.standing import Standing
from record.rules.vocabulary import spelled
from record.state import can_fail, challenges
from record.state.evaluation import EntryLine, Evaluation, Link
from record.store import authorship, history, runs


@dataclass
class ChallengeCounts:
    caught: int
    crashed: int
    missed: int
    inert: int
    complete: bool


@dataclass(kw_only=True)
class AgendaCheck(CheckNumbers):
    controls: list[str]
    """The names of the wrong variants that it rejected."""
    challenge: ChallengeCounts | None
    run_by: list[str]
    """Everyone for whom it has passed on the present files."""
    second_person: bool
    """Whether that is two people, or one who neither added the entry nor attached the check."""


@dataclass
class ChecksBeneath:
    """The checks of an entry's premises at any depth, counted."""

    total: int
    can_fail: int
    second_person: int


@dataclass
class Objection(Link):
    title: str
    """Of the entry that objects."""


@dataclass(kw_only=True)
class AgendaItem(Task):
    title: str
    statement: str
    standing: Standing
    promote_when: str | None
    defeated_if: str | None
    no_check: str | None
    checks: list[AgendaCheck]
    premises: list[EntryLine]
    checks_beneath: ChecksBeneath
    unchecked_premises: list[str]
    caveats: list[Link]
    objections: list[Objection]
    """To what it stands on. An entry that is contested itself is not ready."""
    dependents: list[str]
    """The entries that stand directly on it."""
    all_dependents: int
    """How many stand on it at any depth."""


def items(
    evaluation: Evaluation, dependents: Dependents, ready: Sequence[FoundTask]
) -> list[AgendaItem]:
    ids = [each.entries[0] for each in ready]
    facts_by_entry = history.live_facts(evaluation.db, ids)
    refs = {ref for id in ids for ref in evaluation.coverage.checks(id)}
    shown = can_fail.shown_by(evaluation.checks, refs)
    run_by = _who_passed(evaluation, refs)
    seconded = _run_by_a_second_person(evaluation, run_by)
    challenged = challenges.current(evaluation.checks, refs)

    def own_check(check: CheckNumbers) -> AgendaCheck:
        result = challenged.get(check.ref)
        controls = (each["control"] for each in check.expectations)
        return AgendaCheck(
            **vars(check),
            controls=list(dict.fromkeys(filter(None, controls))),
            challenge=_counts(result) if result else None,
            run_by=sorted(run_by[check.ref]),
            second_person=check.ref in seconded,
        )

    def item(task: Task, id: str, checks: Sequence[CheckNumbers]) -> AgendaItem:
        node, entry_facts = evaluation.nodes[id], facts_by_entry[id]
        beneath = set(evaluation.coverage.checks(id)).difference(check.ref for check in checks)
        premises = evaluation.in_order(counted_premises(node, evaluation.verdicts[id]))
        above = [d for d in evaluation.dependents.get(id, ()) if not evaluation.nodes[d].retired]
        return AgendaItem(
            **vars(task),
            title=evaluation.heads[id].title,
            statement=current_value(entry_facts.get("statement")) or "",
            standing=evaluation.standing(id),
            promote_when=_condition(entry_facts, "promote_when"),
            defeated_if=_condition(entry_facts, "defeated_if"),
            no_check=evaluation.heads[id].no_check or None,
            checks=list(map(own_check, checks)),
            premises=list(map(evaluation.line, premises)),
            checks_beneath=ChecksBeneath(
                len(beneath), sum(bool(shown[ref]) for ref in beneath), len(beneath & seconded)
            ),
            unchecked_premises=_codes(evaluation, evaluation.coverage.unchecked_premises(id)),
            caveats=caveats(evaluation, id),
            objections=_objections_beneath(evaluation, id),
            dependents=_codes(evaluation, above),
            all_dependents=dependents.count([id]),
        )

    steps = steps_of(evaluation, ids)
    return [
        item(each.task, each.entries[0], s.checks) for each, s in zip(ready, steps, strict=True)
    ]


def _codes(evaluation: Evaluation, ids: Collection[str]) -> list[str]:
    return [evaluation.code(id) for id in evaluation.in_order(set(ids))]


def _counts(result: challenges.StoredChallenge) -> ChallengeCounts:
    return ChallengeCounts(
        result["caught"], result["crashed"], result["missed"], result["inert"], result["complete"]
    )


def _condition(entry_facts: LiveFacts, name: str) -> str | None:
    """The field's text, whether its name is written `promote_when` or `Promote when`."""
    fields = values_under(entry_facts, fact_keys.FIELD)
    values = [value for key, value in fields.items() if spelled(key) == name]
    return "; ".join(searched.texts_in(values)).strip() or None


def _objections_beneath(evaluation: Evaluation, id: str) -> list[Objection]:
    def objection(source: str, type: str, target: str, caveat: str) -> Objection:
        objector = evaluation.line(source)
        return Objection(
            objector.code, type, evaluation.code(target), caveat or None, objector.title
        )

    return [
        objection(edge.source, edge.type, edge.target, edge.caveat)
        for premise in (evaluation.under([id]) if evaluation.objections else ())
        for edge in evaluation.objections.get(premise, ())
    ]


def _who_passed(evaluation: Evaluation, refs: Collection[str]) -> dict[str, set[str]]:
    """For each check, the authors of its passes on the present files."""
    current = [
        RunStamp.read(group.evidence.runs.passed).run
        for ref in refs
        for group in evaluation.checks.groups.get(ref, ())
        if group.evidence.runs.passed
    ]
    authors = authorship.passes(evaluation.db, refs)
    found: dict[str, set[str]] = {ref: set() for ref in refs}
    for run in runs.load(evaluation.db, current).values():
        found.setdefault(run["ref"], set()).update(authors.get((run["ref"], run["inputs"]), ()))
    return found


def _run_by_a_second_person(evaluation: Evaluation, run_by: Mapping[str, set[str]]) -> set[str]:
    attachments = [each for each in evaluation.attachments if each.ref in run_by]
    first = authorship.first_authors(evaluation.db, {each.entry for each in attachments})
    people = {ref: {name.casefold() for name in names} for ref, names in run_by.items()}
    seconded = {ref for ref, names in people.items() if len(names) > 1}
    for entry, ref, *_ in attachments:
        people[ref] -= {
            first.get((entry, k), "").casefold() for k in ("born", fact_keys.check(ref))
        }
    return seconded | {ref for ref, names in people.items() if names}
