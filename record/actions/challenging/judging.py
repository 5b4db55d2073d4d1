"""What a run with a fault in it shows, beside the same run without one."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from record.actions.challenging.code_faults import Probe
from record.actions.challenging.faults import FaultResult, Plan
from record.runner.result import Result

_ROUNDING = 1e-10
"""A change by less than this share of a result's size is no change."""
_BLOWN_UP = 100
"""A result that grew to this many times its size, and to more than this, has blown up."""
_PRINTED_NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:[eE][-+]?\d+)?")

Numbers = dict[tuple[str, int], list[float]]
"""A run's results, each under its name and its position among those of that name."""


class FaultOutcome(NamedTuple):
    result: FaultResult
    moved: float = 0
    moved_most: str = ""
    blew_up: bool = False


class Baseline:
    """A check's runs with nothing planted. Numbers that differ between them are noise."""

    def __init__(self, runs: Sequence[Result], probes: Sequence[Probe]) -> None:
        self._probes = probes
        first, *others = (dict(self._numbers(run)) for run in runs)
        self._steady: Numbers = {
            key: values
            for key, values in first.items()
            if all(str(other.get(key)) == str(values) for other in others)
        }
        if any(name != "output" for name, _ in self._steady):
            self._steady = {key: v for key, v in self._steady.items() if key[0] != "output"}
        self._largest = max(map(_size, self._steady.values()), default=0)
        self._was_finite = all(math.isfinite(v) for values in first.values() for v in values)

    def judge(self, plan: Plan, run: Result) -> FaultOutcome:
        passed = run.outcome == "passed" or (run.outcome == "error" and run.extra.get("enough"))
        if run.outcome == "error" and not passed:
            return FaultOutcome("crashed")
        numbers = dict(self._numbers(run))
        pairs = [(key[0], was, numbers[key]) for key, was in self._steady.items() if key in numbers]
        if passed:
            moves = ((self._move(was, now), name) for name, was, now in pairs)
            moved, name = max(moves, default=(0, ""))
            return (
                FaultOutcome("missed", moved, name) if moved > _ROUNDING else FaultOutcome("inert")
            )
        if self._is_a_crash(plan, run, numbers):
            return FaultOutcome("crashed")
        blew_up = any(_size(now) > _BLOWN_UP * max(_size(was), 1) for _, was, now in pairs)
        return FaultOutcome("caught", blew_up=blew_up)

    def _is_a_crash(self, plan: Plan, run: Result, numbers: Numbers) -> bool:
        """Whether a failure came from an exception, a NaN or a changed shape, as any can."""
        is_sound, site = next(iter(run.extra.get("stop", ())), (True, None))
        spoilt = any(not math.isfinite(v) for values in numbers.values() for v in values)
        if not is_sound or (spoilt and self._was_finite):
            return True
        aspects = {probe.aspect for probe in self._probes}
        if site is not None:
            aspects = {self._probes[site].aspect}
        # A count is a result when a condition decides it, as with the number of primes.
        harmless = {"shape"} if plan.mistake in ("comparison", "data") else {"shape", "count"}
        return bool(aspects) and aspects <= harmless

    def _move(self, was: list[float], now: list[float]) -> float:
        """The largest change, as a share of the size before; of the size after, if that was 0."""
        if len(was) != len(now):
            return 1
        rounding = _ROUNDING * min(self._largest, 1)
        size = _size(was) if _size(was) > rounding else _size(now)
        if size <= rounding:
            return 0
        changes = (abs(a - b) for a, b in zip(was, now, strict=True) if str(a) != str(b))
        shares = (change / size for change in changes)
        return max((min(share, 1e300) if share == share else 1 for share in shares), default=0)

    def _numbers(self, run: Result) -> Iterator[tuple[tuple[str, int], list[float]]]:
        named: list[tuple[str, Any]] = [(f"“{m['name']}”", m["value"]) for m in run.measures]
        for site, values in run.extra.get("compared", ()):
            if self._probes[site].aspect != "gap":
                named.append((self._probes[site].text, values))
        if not self._probes:
            own = (each for each in run.expectations if each["control"] is None)
            named += [(f"“{e['name']}”", [e["observed"], e["expected"]]) for e in own]
        named += [("output", float(word)) for word in _PRINTED_NUMBER.findall(run.output)[:200]]
        seen: Counter[str] = Counter()
        for name, value in named:
            seen[name] += 1
            if values := list(_floats(value)):
                yield (name, seen[name]), values


def without_hollow_catches(verdicts: Sequence[FaultOutcome]) -> list[FaultOutcome]:
    """A check that fails only when its numbers blow up, and passes all else, has caught nothing."""
    blind_to_less = any(each.result == "missed" and each.moved > 0.1 for each in verdicts)
    if blind_to_less and all(each.blew_up for each in verdicts if each.result == "caught"):
        return [FaultOutcome("crashed") if each.result == "caught" else each for each in verdicts]
    return list(verdicts)


def _size(values: list[float]) -> float:
    return max((abs(value) for value in values if math.isfinite(value)), default=0)


def _floats(value: Any) -> Iterator[float]:
    if isinstance(value, dict):
        yield from _floats(value.get("values", value["worst"]))
    elif isinstance(value, list):
        for item in value:
            yield from _floats(item)
    elif isinstance(value, int | float) or value in ("nan", "inf", "-inf"):
        yield float(value)
