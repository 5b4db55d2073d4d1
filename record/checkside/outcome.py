"""What a run's expectations add up to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

Outcome = Literal["failed", "error", "passed"]


def blind_controls(controls: Sequence[Mapping[str, Any]]) -> list[str]:
    return [control["name"] for control in controls if not control["rejected"]]


def judge(
    expectations: Sequence[Mapping[str, Any]],
    controls: Sequence[Mapping[str, Any]],
    problems: Sequence[str],
) -> tuple[Outcome, str]:
    """Return a run's outcome, and the reason unless it passed."""
    own = [expectation for expectation in expectations if expectation["control"] is None]
    failed = [expectation["name"] for expectation in own if not expectation["ok"]]
    if failed:
        more = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        return "failed", f"“{failed[0]}”{more} did not hold"
    if problems:
        return "error", problems[0]
    blind = blind_controls(controls)
    if blind:
        return "error", f"the control “{blind[0]}” is blind: no finite comparison rejected it"
    if not own:
        return "error", "it recorded no expectation outside a control"
    return "passed", ""
