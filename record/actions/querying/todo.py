"""The worklist, derived afresh each time."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from record.actions.importing import following
from record.actions.querying import agenda
from record.actions.querying.tasks import FoundTask, TaskFinder
from record.actions.querying.tasks import Task as Task
from record.errors import RecordError, nearest
from record.project import Project
from record.state import quotes, resolve
from record.state.evaluation import Evaluation

KINDS = (
    *("failed", "flaky", "error", "conflict", "reworded", "missing", "retired-premise", "stale"),
    *("unrun", "overdue", "proposed-premise", "answered", "ready", "contested", "blocker"),
    *("unchallenged", "no-check"),
)
"""The kinds of task, the more pressing first."""
_DOUBTS = (
    *("vacuous", "weakened", "detached", "retracted-source", "unreadable", "duplicate"),
    *quotes.PROBLEMS.values(),
)
"""Each reason to doubt an entry is a kind too. These can be asked for even when there is none."""
_RANK = {kind: rank for rank, kind in enumerate(KINDS)}


@dataclass
class Worklist:
    tasks: list[Task]
    warnings: list[str]
    counts: dict[str, int] = field(default_factory=dict)
    """How many tasks of each kind there are, with those beyond the limit."""


def todo(
    project: Project, *codes: str, kind: str | Iterable[str] = (), limit: int | None = None
) -> Worklist:
    """What to do next, on these entries or on all, ranked by how many entries it would free.

    If `kind` names "ready", those tasks are `AgendaItem`s, with all that a ruling needs.
    """
    kinds = {each.strip().lower() for each in ([kind] if isinstance(kind, str) else kind)}
    with project.reading() as db:
        ids = {resolve.end_of_link(db, code)[0] for code in codes}
        evaluation = Evaluation(project, db)
        finder = TaskFinder(evaluation)
        found = [*finder.for_checks(), *finder.for_entries(), *finder.for_rulings()]
        if not kinds or "unchallenged" in kinds:
            found += finder.for_unchallenged_checks()
        _refuse_unknown(kinds, {*KINDS, *_DOUBTS, *(each.task.kind for each in found)})
        if kinds:
            found = [each for each in found if each.task.kind in kinds]
        if ids:
            found = [each for each in found if not ids.isdisjoint(each.entries)]

        def order(each: FoundTask) -> tuple[int, int, int]:
            return -each.task.frees, _rank(each.task.kind), -finder.dependents.count(each.entries)

        found.sort(key=order)
        counts = Counter(each.task.kind for each in found)
        tasks = [each.task for each in found[:limit]]
        if "ready" in kinds:
            ready = [each for each in found[:limit] if each.task.kind == "ready"]
            items = iter(agenda.items(evaluation, finder.dependents, ready))
            tasks = [next(items) if task.kind == "ready" else task for task in tasks]
        by_urgency = {name: counts[name] for name in sorted(counts, key=_rank)}
        return Worklist(tasks, following.waiting(project, db), by_urgency)


def _rank(kind: str) -> int:
    return _RANK.get(kind, _RANK["conflict"])


def _refuse_unknown(kinds: Collection[str], known: Collection[str]) -> None:
    for kind in kinds:
        if kind not in known:
            raise RecordError(
                f"There is no kind of task {kind!r}. {nearest(kind, sorted(known))}",
                code="unknown-kind",
                kind=kind,
            )
