"""Changes of standing between one review and the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from record.actions.survey import Reason, Survey
from record.formats.change import SHIFTS
from record.formats.words import some
from record.rules.standing import TROUBLE
from record.store import history, runs
from record.store.draft import Draft


@dataclass
class Shift:
    code: str
    from_: str
    to: str
    title: str
    why: str
    cause: Reason | None
    first: bool
    """No review had moved this entry before, so a rise is not a recovery."""


Found = dict[str, tuple[Shift, dict[str, Any]]]
"""Each entry whose standing has changed, with the fact that records it."""


def unseen(survey: Survey) -> dict[str, str]:
    """The present standing of each entry that no review has seen."""
    seen = runs.last_standings(survey.db, survey.scope)
    return {id: survey.standing(id) for id in survey.nodes if id not in seen}


def find(survey: Survey, baselines: Mapping[str, str]) -> Found:
    last = {id: (standing, True) for id, standing in baselines.items()}
    last.update(runs.last_standings(survey.db, survey.scope))
    moved = [id for id in survey.nodes if id in last and last[id][0] != survey.standing(id)]
    earlier = history.versions(survey.db, [SHIFTS + id for id in moved]) if moved else []
    previous = {version.subject[len(SHIFTS) :]: version.value for version in earlier}
    found = {}
    for id in moved:
        (was, first), now, reason = last[id], survey.standing(id), survey.reason(id)
        value: dict[str, Any] = {"from": was, "to": now}
        cause = survey.verdicts[id].cause
        if cause:
            root, why = cause.entry, survey.explain(cause).text
            if cause.problem == "check":
                value["check"] = cause.detail
        else:
            root, why = _recovery(survey, id, previous.get(id, {}) if was in TROUBLE else {})
        if why:
            value |= {"root": root, "root_code": survey.code(root), "why": why}
        head = survey.heads[id]
        found[id] = Shift(head.code, was, now, head.title, why, reason, first), value
    return found


def store(draft: Draft, review: str, found: Found) -> None:
    for id, (_, value) in found.items():
        draft.add(SHIFTS + id, review, value)


def _recovery(survey: Survey, id: str, before: Mapping[str, Any]) -> tuple[str, str]:
    """The entry at the root of a change for the better, and what happened there."""
    root, ref = before.get("root", ""), before.get("check")
    if root in survey.nodes and (ref, "passed") in survey.nodes[root].checks:
        return root, f"{survey.code(root)}'s check {ref} passed"
    if root in survey.nodes and ref and ref not in dict(survey.nodes[root].checks):
        return root, f"{survey.code(root)}'s check {ref}, which had not passed, was detached"
    if root in survey.nodes and not ref and survey.verdicts[root].cause is None:
        return root, f"the doubt about {survey.code(root)} was cleared"
    root = survey.verdicts[id].via or id
    while survey.verdicts[root].standing == "supported":
        root = survey.verdicts[root].via or ""
    if refs := [ref for ref, _ in survey.nodes[root].checks]:
        return (
            root,
            f"{survey.code(root)}'s {'checks' if refs[1:] else 'check'} {some(refs)} passed",
        )
    return root, "no check lies beneath it now"
