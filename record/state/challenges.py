"""The stored results of `record challenge`. One holds only while its check's evidence does."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, TypedDict
from weakref import WeakKeyDictionary

from record.rules.facts import current_value
from record.rules.subjects import CHALLENGES
from record.store import history
from record.worker.check_ref import CheckRef
from record.worker.fingerprint import PYTHON, SOURCE, digest

if TYPE_CHECKING:
    from record.state.checks import Checks


class StoredChallenge(TypedDict):
    """The value of a challenge's fact. The names of these fields are part of the stored format."""

    run: str
    """The run that the check had passed."""
    time: str
    caught: int
    crashed: int
    missed: int
    inert: int
    complete: bool
    """Whether every fault that could be planned was planted."""
    vacuous: bool
    """Whether it showed that the check proves nothing."""
    own_code: str
    """See `own_code`."""
    faults: str
    """The hash of a text that maps each fault's place to its result."""


_loaded: "WeakKeyDictionary[Checks, dict[str, dict[str, StoredChallenge]]]" = WeakKeyDictionary()
"""By ref and then by evidence. A view asks many times, and the facts are read once."""


def subject(ref: str) -> str:
    """Of the facts about one check. Their keys are evidence keys."""
    return CHALLENGES + ref


def own_code(checks: "Checks", ref: str) -> str:
    """A fingerprint of a passed check's own file or folder, without the model that it runs."""
    group, path = checks.deciding_group(ref), CheckRef.parse(ref).path
    values = [
        value
        for kind, name, value in (group.inputs if group else ())
        if kind.startswith((SOURCE, PYTHON)) and (path == "." or f"{name}/".startswith(path + "/"))
    ]
    return digest(" ".join(values).encode())[:16]


def current(checks: "Checks", refs: Iterable[str]) -> dict[str, StoredChallenge]:
    """For each of these checks that is passed, the challenge on its present evidence, if any."""
    passed = [ref for ref in refs if checks.states.get(ref) == "passed"]
    stored = _stored(checks) if passed else {}
    found = {ref: stored[ref].get(checks.evidence_key(ref)) for ref in passed if ref in stored}
    return {ref: value for ref, value in found.items() if value}


def vacuous(checks: "Checks") -> dict[str, StoredChallenge]:
    """The passed checks that a challenge showed to prove nothing, and that are still as they were.

    Unlike the rest of a result, this outlasts a change of the model, the data or the check's name,
    since none of those improves the check. A later challenge that catches a fault ends it.
    """
    stored = _stored(checks) if checks.states else {}
    if not any(each["vacuous"] for results in stored.values() for each in results.values()):
        return {}
    found = {}
    for ref in (ref for ref, state in checks.states.items() if state == "passed"):
        results = [each for name in _names(checks, ref) for each in stored.get(name, {}).values()]
        if any(each["vacuous"] for each in results):
            own = own_code(checks, ref)
            alike = (each for each in results if each["own_code"] == own)
            results = sorted(alike, key=lambda each: datetime.fromisoformat(each["time"]))
            results += current(checks, [ref]).values()
            decisive = [each for each in results if each["complete"] or each["caught"]]
            if decisive and decisive[-1]["vacuous"]:
                found[ref] = decisive[-1]
    return found


def _stored(checks: "Checks") -> dict[str, dict[str, StoredChallenge]]:
    """For the checks in scope, under their present and former names."""
    if checks not in _loaded:
        refs = {name for ref in checks.states for name in _names(checks, ref)}
        facts = history.live_facts(checks.db, [subject(ref) for ref in refs])
        _loaded[checks] = {
            ref: {
                key: value
                for key, live in facts[subject(ref)].items()
                if (value := current_value(live))
            }
            for ref in refs
            if subject(ref) in facts
        }
    return _loaded[checks]


def _names(checks: "Checks", ref: str) -> list[str]:
    return [ref, *checks.failures.former_refs(ref)]
