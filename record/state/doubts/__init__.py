"""Reasons to doubt an entry, beyond the state of its checks and premises.

Each module here has `find(evaluation)`, which yields (an entry's id, a `Doubt`). It is called for
every view, after the checks' states are known and before any standing is, so it must be quick
when there is nothing to find. `evaluation.nodes` holds the entries that are in scope.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from record.rules.standing import Doubt
from record.rules.subjects import CONFIRMED
from record.store import history
from record.support import discovery

if TYPE_CHECKING:
    from record.state.evaluation import Evaluation


def unconfirmed(evaluation: "Evaluation") -> Iterator[tuple[str, Doubt]]:
    """The doubts about entries in scope that no person has set aside."""
    found = [
        (entry, doubt)
        for module in discovery.modules(__name__)
        for entry, doubt in module.find(evaluation)
        if entry in evaluation.nodes
    ]
    confirmed = history.values(evaluation.db, CONFIRMED) if found else {}
    return ((entry, doubt) for entry, doubt in found if fact_key(entry, doubt) not in confirmed)


def fact_key(entry: str, doubt: Doubt) -> str:
    """The key under which a person's confirmation of this doubt is stored."""
    return f"{entry} {doubt.problem} {doubt.key}"
