"""How facts merge.

A fact gives one key of one subject a value, and names the facts that it replaces. Facts that
nothing replaces are live. Two live facts that differ are a conflict, and both are kept. None of
this depends on the order in which changes arrive, so clones with the same changes agree.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Fact(NamedTuple):
    value: Any
    """None retracts."""
    change: str
    tick: int
    place: int
    """Orders the facts of one change."""


Sheet = Mapping[str, Sequence[Fact]]
"""The live facts of one subject by key, oldest first."""

_BOOKKEEPING = ("born", "code", "cites", "origin", "minor", "collided", "note")


def shown(facts: Sequence[Fact] | None) -> Any:
    """The value that stands. In a conflict the oldest does, and nothing loses to a retraction."""
    for fact in facts or ():
        if fact.value is not None:
            return fact.value
    return None


def gist(key: str, value: Any) -> Any:
    """What a person decided, without what a link or an attachment merely remembers."""
    if value is not None and key.startswith(("link ", "check ")):
        return {name: part for name, part in value.items() if name not in ("seen", "file")}
    return value


def in_conflict(key: str, facts: Sequence[Fact]) -> bool:
    if len(facts) < 2 or key.partition(" ")[0] in _BOOKKEEPING:
        return False
    first = gist(key, facts[0].value)
    return any(gist(key, fact.value) != first for fact in facts[1:])


def family(sheet: Sheet, prefix: str) -> dict[str, Any]:
    """The standing values of keys such as "tag bees", by the rest of the key, oldest first."""
    start = prefix + " "
    keys = [key for key in sheet if key.startswith(start)]
    keys.sort(key=lambda key: (sheet[key][0].tick, sheet[key][0].change, sheet[key][0].place))
    return {key[len(start) :]: value for key in keys if (value := shown(sheet[key])) is not None}
