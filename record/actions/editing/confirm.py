"""A person's word that checks and premises still fit an entry."""

from collections.abc import Sequence
from dataclasses import dataclass

from record.actions import drafting
from record.actions.editing.link import stated
from record.errors import RecordError
from record.project import Project
from record.rules import fact_keys, rewording
from record.rules.check_state import REFUTED
from record.rules.facts import values_under
from record.rules.standing import Doubt
from record.rules.subjects import CONFIRMED, EXCUSED
from record.rules.vocabulary import BEARING
from record.state import resolve
from record.state.doubts import fact_key
from record.state.evaluation import Evaluation
from record.store import graph
from record.store.draft import Draft
from record.store.lookup import Head


@dataclass
class Confirmed:
    code: str
    cleared: list[str]
    """The checks and premises that were in doubt."""


def confirm(
    project: Project, *codes: str, check: str | None = None, reason: str = ""
) -> list[Confirmed]:
    """Say that these entries' checks and premises still fit their words.

    With a reason, also set aside the doubts that a person may rule on, such as a failing check
    that was detached. With `check`, speak of that check alone; a reason then excuses its failures.
    """
    reason = drafting.line(reason, "reason")
    with project.writing("") as draft:
        heads = list(dict.fromkeys(resolve.entry(draft.db, code) for code in codes))
        evaluation = Evaluation(project, draft.db, [head.id for head in heads])
        done = []
        for head in heads:
            ref = check and _named_check(project, evaluation, check, head)
            fitted = {f for f, _ in evaluation.nodes[head.id].reworded if ref in (None, f)}
            _refit(draft, evaluation, head.id, fitted)
            cleared = sorted(map(evaluation.code, fitted))
            doubts = [
                d for d in evaluation.nodes[head.id].doubts if d.key and ref in (None, d.check)
            ]
            if reason or not fitted:
                cleared += _set_aside(draft, evaluation, head.id, doubts, reason)
            if ref and _excuse(draft, evaluation, head.id, ref, reason, optional=bool(cleared)):
                cleared.append(ref)
            done.append(Confirmed(head.code, list(dict.fromkeys(cleared))))
        draft.reason = reason or f"confirm {', '.join(head.code for head in heads)}"
    return done


def _named_check(project: Project, evaluation: Evaluation, typed: str, head: Head) -> str:
    """A check of the entry's, or one that it has lost and is in doubt for."""
    ref = resolve.ref(project, typed)
    if any(doubt.check == ref for doubt in evaluation.nodes[head.id].doubts):
        return ref
    return resolve.attached_ref(project, evaluation.db, typed, head)


def _set_aside(
    draft: Draft, evaluation: Evaluation, entry: str, doubts: Sequence[Doubt], reason: str
) -> list[str]:
    if doubts and not reason:
        raise RecordError(
            f"{doubts[0].text}. Say with --reason why the entry stands all the same.",
            code="reason-needed",
            entry=evaluation.code(entry),
        )
    for doubt in doubts:
        draft.set(CONFIRMED, fact_key(entry, doubt), reason)
    if doubts:
        text = "".join(f"{doubt.text}. " for doubt in doubts) + f"That is set aside: {reason}"
        _note(draft, evaluation, entry, text, "a doubt set aside")
    return [doubt.check or doubt.problem for doubt in doubts]


def _note(draft: Draft, evaluation: Evaluation, entry: str, text: str, title: str) -> None:
    drafting.add_note(draft, evaluation.vocabulary, entry, text, date=drafting.today(), title=title)


def awaits(project: Project, draft: Draft, head: Head, new_wording: str) -> bool:
    """Whether anything was fitted to words that differ from these by more than minor edits."""
    entry_facts = draft.live_facts(head.id)
    typo_fixes = [pair.split() for pair in values_under(entry_facts, fact_keys.MINOR)]
    accepted = rewording.accepted(new_wording, entry_facts["born"][0].value, typo_fixes)
    types = project.vocabulary.of_role(*BEARING)
    seen = [a.seen for a in graph.attached(draft.db, to=[head.id]) if a.entry == head.id]
    seen += [edge.seen_source for edge in graph.edges(draft.db, types, sources=[head.id])]
    seen += [edge.seen_target for edge in graph.edges(draft.db, types, targets=[head.id])]
    return not all(rewording.fits(one, accepted) for one in seen)


def _refit(draft: Draft, evaluation: Evaluation, entry: str, fitted: set[str]) -> None:
    vocabulary = evaluation.vocabulary
    for ref in fitted & {ref for ref, _ in evaluation.nodes[entry].checks}:
        value = draft.value(entry, fact_keys.check(ref))
        draft.set(
            entry, fact_keys.check(ref), {**value, "seen": [drafting.current_wording(draft, entry)]}
        )
    premises = [edge for edge in evaluation.needs if edge.source == entry and edge.target in fitted]
    arguments = [
        edge for edge in evaluation.aimed if edge.target == entry and edge.source in fitted
    ]
    for source, kind, target, *_ in (*premises, *arguments):
        seen = [drafting.current_wording(draft, end) for end in (source, target)]
        for place in stated(draft, vocabulary, source, kind, target):
            draft.set(*place, {**draft.value(*place), "seen": seen})


def _excuse(
    draft: Draft, evaluation: Evaluation, entry: str, ref: str, reason: str, *, optional: bool
) -> bool:
    """Excuse a check's failures. If that is `optional`, there being none is no cause to refuse."""
    state = evaluation.checks.states.get(ref, "passed")
    if state not in REFUTED or (optional and not reason):
        if state != "passed" and not optional:
            raise RecordError(
                f"{ref} is {state}, which only a run can change. Run `record review`.",
                code="nothing-to-excuse",
                ref=ref,
            )
        return False
    if not reason:
        raise RecordError(
            f"{ref} is {state}. Say with --reason why its failure does not count.",
            code="reason-needed",
            ref=ref,
        )
    for run in evaluation.checks.doubts(ref):
        draft.set(EXCUSED, run, reason)
    text = f"{ref} was {state}, and its earlier failure is excused: {reason}"
    _note(draft, evaluation, entry, text, f"a {state} check confirmed")
    return True
