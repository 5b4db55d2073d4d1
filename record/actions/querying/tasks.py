"""Find the tasks of the worklist, each with its command and what it would free."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from record.rules.check_state import REFUTED
from record.rules.impact import owners
from record.rules.obstacles import Dependents, Obstacle, Obstacles
from record.rules.standing import TROUBLE
from record.state import can_fail, challenges
from record.state.checks import CheckView
from record.state.evaluation import Evaluation
from record.store import graph
from record.support import codes
from record.support.text import some
from record.worker.check_ref import CheckRef

_ON_THE_AGENDA = ("THEORY", "CLAIM")
_NEEDS_A_RUN = ("stale", "unrun")
_MOST_SEARCHES = 20
"""Looking for a moved check reads the whole project, so only this many are looked for."""


@dataclass
class Task:
    kind: str
    code: str
    text: str
    command: str
    frees: int = 0
    """How many entries wait on this task and on nothing else."""
    check: str | None = None


class FoundTask(NamedTuple):
    task: Task
    entries: Sequence[str]
    """The ids of the entries that the task is about."""


class TaskFinder:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._heads, self._nodes = evaluation.heads, evaluation.nodes
        self._owners = owners(evaluation.nodes)
        self._obstacles = Obstacles(evaluation.nodes, evaluation.verdicts)
        self.dependents = Dependents(evaluation.nodes, evaluation.verdicts)
        self._status = {id: head.status.lower() for id, head in evaluation.heads.items()}
        self._searches = 0

    def for_checks(self) -> Iterator[FoundTask]:
        checks = self._evaluation.checks
        refs = [r for r in self._owners if checks.states[r] != "passed" or checks.is_overdue(r)]
        for view in checks.views(refs):
            ref, entries = view.ref, self._owners[view.ref]
            code = self._heads[entries[0]].code
            if view.state == "passed":
                text = f"{ref}: its last pass is overdue"
                yield FoundTask(
                    Task("overdue", code, text, "record review --due", check=ref), entries
                )
                continue
            cleared = [ref]
            if self._is_gone(ref):
                command = self._command_for_lost_check(view, code)
            elif view.state == "flaky":
                command = f"record confirm {code} --check {shlex.quote(ref)} --reason WHY"
            elif view.state in ("failed", "error") and not view.is_outdated():
                command = f"record runs {view.run}"
            else:
                command = f"record review --changed {code}"
                cleared += [r for r, s in self._nodes[entries[0]].checks if s in _NEEDS_A_RUN]
            frees = self._obstacles.freed_by(*(Obstacle("check", each) for each in cleared))
            task = Task(view.state, code, f"{ref}: {view.detail}", command, frees, ref)
            yield FoundTask(task, entries)

    def _is_gone(self, ref: str) -> bool:
        """Whether the check's file is missing, or no longer has the name of its function."""
        path, name = CheckRef.parse(ref)
        file = self._evaluation.project.root / path
        if not name.isidentifier():
            return not file.exists()
        try:
            return not re.search(rb"\b%s\b" % name.encode(), file.read_bytes())
        except OSError:
            return not file.exists()

    def _command_for_lost_check(self, view: CheckView, code: str) -> str:
        from record.actions.editing.move import likely_new_ref

        evaluation, old = self._evaluation, shlex.quote(view.ref)
        self._searches += 1
        if self._searches <= _MOST_SEARCHES:
            if new := likely_new_ref(evaluation.project, evaluation.checks, view.ref):
                return f"record move {old} {shlex.quote(new)}"
            if view.state not in REFUTED and view.ref not in evaluation.checks.failures.open:
                return f"record detach {code} {old}"
        return f"record move {old} NEW"

    def for_unchallenged_checks(self) -> Iterator[FoundTask]:
        checks = self._evaluation.checks
        passed = [ref for ref in self._owners if checks.states[ref] == "passed"]
        shown, tried = can_fail.shown_by(checks, passed), challenges.current(checks, passed)
        for ref in passed:
            # After a full challenge that caught nothing, another would say no more.
            if not shown[ref] and not (ref in tried and tried[ref]["complete"]):
                entries = self._owners[ref]
                text = f"{ref}: nothing shows yet that it can fail"
                command = f"record challenge {shlex.quote(ref)}"
                frees = self.dependents.count_sound(entries)
                task = Task("unchallenged", self._heads[entries[0]].code, text, command, frees, ref)
                yield FoundTask(task, entries)

    def for_entries(self) -> Iterator[FoundTask]:
        evaluation, freed_by = self._evaluation, self._obstacles.freed_by
        absent = defaultdict(list)
        for id, node in self._nodes.items():
            head = self._heads[id]
            if head.conflicts:
                text = "two versions of a field, made in different places"
                frees = freed_by(Obstacle("conflict", id))
                yield self._on(id, "conflict", text, f"record show {head.code}", frees)
            if node.retired:
                continue
            for doubt in node.doubts:
                frees = freed_by(Obstacle("doubt", doubt.text))
                task = Task(doubt.problem, head.code, doubt.text, doubt.command, frees, doubt.check)
                yield FoundTask(task, [id])
            if node.reworded:
                changed = some(sorted({evaluation.code(entry) for _, entry in node.reworded}))
                text = f"{changed} was reworded; do its checks and premises still fit?"
                frees = freed_by(Obstacle("reworded", id))
                yield self._on(id, "reworded", text, f"record confirm {head.code}", frees)
            if head.kind == "THEORY" and not (node.checks or head.no_check):
                text = "a theory with no check, and no reason for that"
                frees = self.dependents.count_sound([id])
                yield self._on(id, "no-check", text, f"record attach {head.code} --new", frees)
            for premise in (*node.premises, *node.arguments):
                if premise not in self._nodes:
                    absent[premise].append(id)
        for code, needing in absent.items():
            command = f"record add {codes.kind_of(code).lower()} TITLE --code {code}"
            text = f"needed by {self._codes(needing)}, and not in the record"
            frees = freed_by(Obstacle("missing", code))
            yield FoundTask(Task("missing", code, text, command, frees), [code, *needing])

    def for_rulings(self) -> Iterator[FoundTask]:
        """What waits on a person's ruling. A check informs one, and never makes it."""
        settled = self._settled()
        waiting_on = defaultdict(list)
        candidates = []
        for id, node in self._nodes.items():
            if self._status[id] == "active" and node.premises:
                yield from self._inconsistencies(id)
            elif self._status[id] == "proposed":
                grounds = self._grounds(id)
                unsettled = [premise for premise in grounds if premise not in settled]
                if len(unsettled) == 1 and unsettled[0] in self._nodes:
                    waiting_on[unsettled[0]].append(id)
                elif not unsettled and self._has_a_case(id, grounds):
                    candidates.append(id)
        frees = {id: self._freed_by_ruling(id, waiting) for id, waiting in waiting_on.items()}
        for id, waiting in waiting_on.items():
            head = self._heads[id]
            text = f"{head.status}, and the only premise of {self._codes(waiting)}"
            command = f"record show {head.code}"
            yield self._on(id, "blocker", f"{text} that is not Active", command, frees[id])
        for id in candidates:
            if found := self._ruling(id, frees.get(id, 0)):
                yield found
        yield from self._answered_questions()

    def _settled(self) -> set[str]:
        """The entries that need no ruling. One of a kind with no Active status need only live."""
        kinds = self._evaluation.vocabulary.kinds
        ruled = {name for name, kind in kinds.items() if "Active" in kind.statuses}
        return {
            id
            for id, node in self._nodes.items()
            if self._status[id] == "active" or not (node.retired or self._heads[id].kind in ruled)
        }

    def _grounds(self, id: str) -> Sequence[str]:
        """Its premises; or, if it has only arguments to stand on, one of those."""
        node, best = self._nodes[id], self._evaluation.verdicts[id].argument
        if node.premises or node.checks or not best:
            return node.premises
        return [next((a for a in node.arguments if self._status.get(a) == "active"), best)]

    def _has_a_case(self, id: str, grounds: Sequence[str]) -> bool:
        """Whether there is anything to rule on. A theory needs a check, or a reason for none."""
        head, has_checks = self._heads[id], bool(self._nodes[id].checks)
        instead = head.no_check if head.kind == "THEORY" else grounds
        return head.kind in _ON_THE_AGENDA and (has_checks or bool(instead))

    def _ruling(self, id: str, frees: int) -> FoundTask | None:
        head, standing = self._heads[id], self._evaluation.standing(id)
        if standing in TROUBLE or head.conflicts:
            return None  # The cause has a task of its own.
        if objections := self._evaluation.objections.get(id):
            objectors = self._codes([edge.source for edge in objections])
            text = f"Proposed and {standing}, but contested by {objectors}"
            return self._on(id, "contested", text, f"record why {head.code}", frees)
        premises = ", with every premise Active," if self._nodes[id].premises else ""
        text = f"Proposed{premises} and {standing}: ready for a ruling"
        return self._on(id, "ready", text, f"record edit {head.code} --status Active", frees)

    def _freed_by_ruling(self, blocker: str, waiting: Sequence[str]) -> int:
        """How many of the waiting entries have no objection or trouble but the blocker's."""
        shared = self._obstacles.of(blocker)
        return sum(
            not self._nodes[id].contested
            and self._obstacles.of(id) <= shared | {Obstacle("retired-premise", id)}
            for id in waiting
        )

    def _inconsistencies(self, id: str) -> Iterator[FoundTask]:
        premises = [premise for premise in self._nodes[id].premises if premise in self._nodes]
        command = f"record why {self._heads[id].code}"
        if retired := [premise for premise in premises if self._nodes[premise].retired]:
            text = f"Active, but stands on what is retired: {self._codes(retired)}"
            frees = self._obstacles.freed_by(Obstacle("retired-premise", id))
            yield self._on(id, "retired-premise", text, command, frees)
        if proposed := [premise for premise in premises if self._status[premise] == "proposed"]:
            text = f"Active, but stands on what is proposed: {self._codes(proposed)}"
            yield self._on(id, "proposed-premise", text, command)

    def _answered_questions(self) -> Iterator[FoundTask]:
        unanswered = [id for id, status in self._status.items() if status == "open"]
        for edge in graph.edges(self._evaluation.db, ["answers"], targets=unanswered):
            if self._status.get(edge.source) == "active":
                text = f"Open, but {self._heads[edge.source].code} answers it and is Active"
                command = f"record edit {self._heads[edge.target].code} --status Answered"
                yield self._on(edge.target, "answered", text, command)

    def _on(self, id: str, kind: str, text: str, command: str, frees: int = 0) -> FoundTask:
        return FoundTask(Task(kind, self._heads[id].code, text, command, frees), [id])

    def _codes(self, ids: Sequence[str]) -> str:
        return some([self._evaluation.code(id) for id in ids])
