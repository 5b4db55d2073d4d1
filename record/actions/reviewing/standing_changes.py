"""Changes of standing between one review and the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from record.actions.reviewing.machine_only import local_trouble
from record.rules.check_state import STATES, RunStamp
from record.rules.standing import TROUBLE
from record.rules.subjects import SHIFTS
from record.state.evaluation import Evaluation, Reason
from record.store import history, runs
from record.store.draft import Draft
from record.support.text import some


@dataclass
class StandingChange:
    code: str
    from_: str
    to: str
    title: str
    why: str
    cause: Reason | None
    first: bool
    """No review had moved this entry before, so a rise is not a recovery."""


ChangesByEntry = dict[str, tuple[StandingChange, dict[str, Any]]]
"""Each entry whose standing has changed, with the fact that records it."""


def unseen(evaluation: Evaluation) -> dict[str, str]:
    """The present standing of each entry that no review has seen."""
    seen = runs.last_standings(evaluation.db, evaluation.scope)
    new = [id for id in evaluation.nodes if id not in seen]
    return {id: evaluation.standing(id) for id in _same_everywhere(evaluation, new)}


def find(evaluation: Evaluation, baselines: Mapping[str, str]) -> ChangesByEntry:
    last = {id: (standing, True) for id, standing in baselines.items()}
    last.update(runs.last_standings(evaluation.db, evaluation.scope))
    moved = [id for id in evaluation.nodes if id in last and last[id][0] != evaluation.standing(id)]
    moved = _same_everywhere(evaluation, moved)
    earlier = history.versions(evaluation.db, [SHIFTS + id for id in moved]) if moved else []
    previous = {version.subject[len(SHIFTS) :]: version.value for version in earlier}
    found = {}
    for id in moved:
        (was, first), now = last[id], evaluation.standing(id)
        value: dict[str, Any] = {"from": was, "to": now}
        if cause := evaluation.verdicts[id].cause:
            reason = evaluation.explain(cause)
            root, problem, check, why = cause.entry, reason.problem, reason.check, reason.text
        else:
            before = previous.get(id, {}) if was in TROUBLE else {}
            root, problem, check, why = _recovery(evaluation, id, before)
        value |= {"root": root, "root_code": evaluation.code(root), "problem": problem, "why": why}
        if check:
            value["check"] = check
            if stamp := evaluation.checks.stamps.get(check):
                value["run"] = RunStamp.read(stamp).run
        head = evaluation.heads[id]
        change = StandingChange(head.code, was, now, head.title, why, evaluation.reason(id), first)
        found[id] = change, value
    return found


def _same_everywhere(evaluation: Evaluation, ids: Sequence[str]) -> list[str]:
    """Those of the entries whose standing is not down to this machine alone."""
    causes = {id: evaluation.verdicts[id].cause for id in ids}
    refs = {id: cause.detail for id, cause in causes.items() if cause and cause.problem == "check"}
    local = local_trouble(evaluation.project, evaluation.checks, set(refs.values()))
    return [id for id in ids if refs.get(id) not in local]


def store(draft: Draft, review: str, found: ChangesByEntry) -> None:
    for id, (_, value) in found.items():
        draft.add(SHIFTS + id, review, value)


def _recovery(
    evaluation: Evaluation, id: str, before: Mapping[str, Any]
) -> tuple[str, str, str | None, str]:
    """The root of a change for the better, what happened there, its check, and that in words."""
    root, ref = before.get("root", ""), before.get("check")
    if node := evaluation.nodes.get(root):
        code, states = evaluation.code(root), dict(node.checks)
        was_doubt = before.get("problem", "stale" if ref else "") not in STATES
        if was_doubt and evaluation.verdicts[root].cause is None:
            return root, "cleared", None, f"the doubt about {code} was cleared"
        if states.get(ref or "") == "passed":
            return root, "passed", ref, f"{code}'s check {ref} passed"
        if ref and ref not in states:
            return root, "removed", ref, f"{code}'s check {ref}, which had not passed, was detached"
    root = evaluation.verdicts[id].via or id
    while evaluation.verdicts[root].standing == "supported":
        root = evaluation.verdicts[root].via or ""
    if refs := [ref for ref, _ in evaluation.nodes[root].checks]:
        checks = f"{'checks' if refs[1:] else 'check'} {some(refs)}"
        return root, "passed", refs[0], f"{evaluation.code(root)}'s {checks} passed"
    return root, "unchecked", None, "no check lies beneath it now"
