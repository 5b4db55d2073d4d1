"""Failures that went away without being mended: the check was weakened, or taken off the entry."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from record.rules.standing import Doubt
from record.rules.subjects import WEAKENED
from record.store import history
from record.support.text import some

if TYPE_CHECKING:
    from record.state.evaluation import Evaluation


def find(evaluation: "Evaluation") -> Iterator[tuple[str, Doubt]]:
    yield from _detached(evaluation)
    yield from _weakened(evaluation)


def _detached(evaluation: "Evaluation") -> Iterator[tuple[str, Doubt]]:
    for ref, failures in evaluation.checks.failures.open.items():
        latest = {
            entry: each.id
            for each in failures
            if each.run["outcome"] == "failed"
            for entry in each.run["entries"]
        }
        for entry, run in latest.items():
            node = evaluation.nodes.get(entry)
            if node and ref not in dict(node.checks):
                text = f"{evaluation.code(entry)}'s check {ref} was detached while it was failing"
                yield entry, Doubt("detached", text, _confirm(evaluation, entry), False, ref, run)


def _weakened(evaluation: "Evaluation") -> Iterator[tuple[str, Doubt]]:
    for fact in history.versions(evaluation.db, [WEAKENED]):
        ref = evaluation.checks.failures.present_ref(fact.value["ref"], fact.tick)
        how = "by dropping or loosening what had failed"
        if remade := fact.value.get("remade"):
            how = f"only with {some(remade)} made anew, which may have been its baseline"
        owning = (each.entry for each in evaluation.attachments if each.ref == ref)
        for entry in dict.fromkeys([*fact.value["entries"], *owning]):
            if entry in evaluation.nodes:
                code = evaluation.code(entry)
                text = f"{code}'s check {ref} passed {how}"
                command = _confirm(evaluation, entry)
                yield entry, Doubt("weakened", text, command, False, ref, fact.key)


def _confirm(evaluation: "Evaluation", entry: str) -> str:
    return f"record confirm {evaluation.code(entry)} --reason WHY"
