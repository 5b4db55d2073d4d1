"""Whether a check that failed went on to pass by losing or loosening what had failed."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from record.rules.run import Results
from record.worker.outcome import Expectation, Written

FAR_FEWER = 0.8
"""Below this share of the samples, a mean's test has lost power. Counts that depend on the model,
such as the survivors of a simulation, can shrink a little after an honest fix."""

_ROUNDED = 1e-4
"""A gap that shrinks to less than this share of what it was may be the rounding of a saved file."""

_LINE = re.compile(r"(cell \d+, )?line \d+: ")


def weakened(failed: Results, passed: Results) -> list[str]:
    """Short phrases for what `passed` lost or loosened of what did not hold in `failed`.

    The two runs have the same seed, and `failed` may instead have had a blind control. The list is
    empty after a fix to the model alone. The phrases quote the names of expectations.
    """
    before, after = _own(failed), _own(passed)
    unrecorded = {
        each for e in passed["expectations"] for each in _written(e).get("unrecorded", ())
    }
    known = {each["name"] for each in before}
    phrases: list[str] = []
    later = _by_name(after)
    for name, earlier in _by_name(before).items():
        for position, was in enumerate(earlier):
            if was["ok"]:
                continue
            if was["kind"] == "case":
                new = [each for each in after if each["name"] not in known]
                changes = _case(was, later.get(name, []), new, unrecorded)
            elif was["kind"] in ("assert", "script"):
                changes = _assertion(was, before, after, unrecorded)
            else:
                changes = _comparison(earlier, position, later.get(name, []), unrecorded)
            phrases += (f"“{name}” {change}" for change in changes)
    return list(dict.fromkeys([*phrases, *_controls(failed, passed)]))


def has_own_prediction(failed: Results, passed: Results) -> bool:
    """Whether all that had failed now holds between two numbers that came by different routes.

    A result that is compared with a stored copy of itself leaves no gap, or only that of rounding.
    Where a comparison is gone, or kept no numbers, nothing shows that there are two routes.
    """
    later = _by_name(_own(passed))
    return all(
        any(_gap(now) > _ROUNDED * _gap(was) > 0 for now in later.get(was["name"], ()))
        for was in _own(failed)
        if not was["ok"]
    )


def _gap(expectation: Expectation) -> float:
    """How far the sides lie apart, unless one is itself a gap, as in `abs(a - b) < 0.01`."""
    sides = [expectation["observed"], expectation["expected"]]
    left, right = (_flat(side["worst"] if isinstance(side, dict) else side) for side in sides)
    if not all(isinstance(each, float) for each in (*left, *right)):
        return 0
    pairs = zip(left * len(right), right * len(left), strict=True)  # One number stands for all.
    return float(max((min(abs(a - b), abs(a)) for a, b in pairs), default=0))


def _case(
    was: Expectation, namesakes: list[Expectation], new: list[Expectation], unrecorded: set[str]
) -> Iterator[str]:
    needed = set(_written(was).get("relies_on", ()))

    def keeps_asserts(now: Expectation) -> bool:
        return needed <= unrecorded.union(_written(now).get("relies_on", ()))

    def keeps_parameters(now: Expectation) -> bool:
        return _written(now).get("bound") == _written(was).get("bound")

    renamed = [now for now in new if needed and keeps_asserts(now) and keeps_parameters(now)]
    candidates = namesakes or renamed
    if not candidates:
        yield "is gone"
    elif any(now.get("skipped") for now in candidates):
        yield "is now skipped, or expected to fail"
    elif not any(map(keeps_asserts, candidates)):
        yield "had an assertion edited or removed"
    elif not any(map(keeps_parameters, candidates)):
        yield "has other parameters"


def _assertion(
    was: Expectation, before: list[Expectation], after: list[Expectation], unrecorded: set[str]
) -> Iterator[str]:
    written = _written(was)
    if not unrecorded.issuperset(written.get("relies_on", ())):
        yield "was decided by a statement or an option that was edited or removed"
    elif "form" in written or ("written" not in was and _LINE.match(was["name"])):
        twins = [now for now in after if _same_assert(was, now)]
        lines = {each["name"] for each in before if _same_assert(was, each)}
        if len(twins) < len(lines):
            yield "was edited, or no longer runs"
        else:
            yield from min((list(_sides(was, now)) for now in twins), key=len)


def _same_assert(was: Expectation, other: Expectation) -> bool:
    """An assert's name holds its line, which may move. Without hashes, its text must do."""
    if other["kind"] != "assert":
        return False
    if "written" in was and "written" in other:
        return was["written"].get("form") == other["written"].get("form")
    first, second = (_LINE.sub("", each["name"]).partition(" #")[0] for each in (was, other))
    return first == second


def _comparison(
    earlier: list[Expectation], position: int, later: list[Expectation], unrecorded: set[str]
) -> Iterator[str]:
    """The changes to one of the comparisons of a `Check` that share a name."""
    was = earlier[position]
    if not later:
        yield "is gone"
    elif all(now.get("skipped") for now in later):
        yield "is now expected to fail"
    elif len(later) < len(earlier):
        yield f"is compared in fewer cases ({len(earlier):,} before, {len(later):,} now)"
    elif not unrecorded.issuperset(_written(was).get("relies_on", ())):
        yield "was given a condition that was edited or removed"
    else:
        # Cases that were added may stand before the one that failed.
        candidates = later[position : position + len(later) - len(earlier) + 1]
        yield from min((_loosened(was, now) for now in candidates), key=len)


def _loosened(was: Expectation, now: Expectation) -> list[str]:
    if now.get("skipped"):
        return ["is now expected to fail"]
    if was["kind"] != now["kind"] or _differs(was, now, "form"):
        return ["was rewritten"]
    return [*_limits(was, now), *_sides(was, now)]


def _limits(was: Expectation, now: Expectation) -> Iterator[str]:
    old: Any = was
    new: Any = now
    if was["kind"] == "close" and not _within_old_tolerance(was, now):
        for key in ("rtol", "atol"):
            if new.get(key, 0) > old.get(key, 0):
                yield f"has a wider tolerance ({key} {old[key]:.3g} before, {new[key]:.3g} now)"
    if new.get("alpha", 1) < old.get("alpha", 0):
        yield f"has a smaller alpha ({old['alpha']:.3g} before, {new['alpha']:.3g} now)"
    if new.get("samples", math.inf) < FAR_FEWER * old.get("samples", 0):
        yield f"has fewer samples ({old['samples']:,} before, {new['samples']:,} now)"


def _within_old_tolerance(was: Expectation, now: Expectation) -> bool:
    """A tolerance may be computed from the model, and so grow with a fix that did not need it."""
    error, expected = now.get("error"), now["expected"]
    if not isinstance(error, int | float) or isinstance(expected, dict):
        return False
    sizes = [abs(each) if isinstance(each, int | float) else 0 for each in _flat(expected)]
    relative = was.get("rtol", 0) * min(sizes)
    moved = not _same(was["observed"], now["observed"])
    return moved and error <= was.get("atol", 0) + relative


def _sides(was: Expectation, now: Expectation) -> Iterator[str]:
    old_size, new_size = _size(was["observed"]), _size(now["observed"])
    if 0 < new_size < old_size:
        yield f"compares fewer elements ({old_size:,} before, {new_size:,} now)"
    elif _differs(was, now, "bound") or _prediction_moved(was, now):
        yield "is held to another prediction or bound"
    elif "written" in now and _is_computed(was, "observed") and not _is_computed(now, "observed"):
        yield "no longer observes what the code computes"


def _prediction_moved(was: Expectation, now: Expectation) -> bool:
    """Whether the prediction went to meet the observation, and not by a fix to its own model."""
    if was["observed"] is None or not _same(was["observed"], now["observed"]):
        return False
    modelled = _is_computed(was, "expected") and _is_computed(now, "expected")
    return not modelled and not _same(was["expected"], now["expected"])


def _controls(failed: Results, passed: Results) -> Iterator[str]:
    remaining = {control["name"] for control in passed["controls"]}
    for control in failed["controls"]:
        name = control["name"]
        if name not in remaining:
            yield f"the control “{name}” is gone"
        elif not control["rejected"]:
            tried = {_identity(e) for e in failed["expectations"] if e["control"] == name}
            inside = [each for each in passed["expectations"] if each["control"] == name]
            rejecting = {_identity(each) for each in inside if not each["ok"]}
            if tried and not rejecting & tried.union(map(_identity, _own(passed))):
                yield f"the control “{name}” is now rejected by an expectation of its own"


def _identity(expectation: Expectation) -> tuple[str, str]:
    """What two expectations share if they put a variant to the same test."""
    kind = expectation["kind"]
    return kind, "" if kind == "assert" else expectation["name"]


def _own(results: Results) -> list[Expectation]:
    return [each for each in results["expectations"] if each["control"] is None]


def _by_name(expectations: Sequence[Expectation]) -> dict[str, list[Expectation]]:
    named = defaultdict(list)
    for each in expectations:
        named[each["name"]].append(each)
    return named


def _written(expectation: Expectation) -> Written:
    return expectation.get("written", {})


def _differs(was: Expectation, now: Expectation, key: str) -> bool:
    old, new = _written(was).get(key), _written(now).get(key)
    return None not in (old, new) and old != new


def _is_computed(expectation: Expectation, side: str) -> bool:
    return side in _written(expectation).get("computed", ())


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return bool(old["sha256"] == new["sha256"])
    return bool(old == new)


def _flat(value: Any) -> list[Any]:
    return [each for part in value for each in _flat(part)] if isinstance(value, list) else [value]


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return math.prod(value["shape"])
    return 0 if value is None else len(_flat(value))
