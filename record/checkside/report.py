"""Put together what a finished check's process left behind."""

from __future__ import annotations

import json
import os
import signal
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from record.checkside import inputs, libraries
from record.checkside.outcome import judge
from record.checkside.output import FAIL, PASS, Output

Job = Mapping[str, Any]


def patterns(job: Job) -> list[str]:
    """What to look for in the output."""
    if job["function"] or job["exit_only"]:
        return list(job["failing"])
    return [*_with_usual(job["failing"], FAIL), *_with_usual(job["passing"], PASS)]


def _with_usual(given: list[str], usual: str) -> list[str]:
    return [pattern or usual for pattern in given or [""]]


def assemble(
    job: Job, spool: str, status: int, stopped: str, output: Output, began: int, base: set[str]
) -> dict[str, Any]:
    """`stopped` is why the host ended the check, if it did; `base` are the preloaded libraries."""
    events: dict[str, list[Any]] = defaultdict(list)
    with open(spool + "/events", "rb") as log:
        for line in log:
            if line.endswith(b"\n"):
                kind, *rest = json.loads(line)
                if kind == "input":
                    rest.append(len(events["output"]))
                events[kind].append(rest[0] if len(rest) == 1 else rest)
    expectations, problems = events["expectation"], events["problem"]
    controls = list(dict(events["control"]).values())
    if stopped:
        problems.insert(0, stopped)
    elif status < 0:
        problems.insert(0, f"it was ended by signal {-status} ({signal.strsignal(-status)})")
    elif job["function"] and not events["end"]:
        problems.insert(0, f"it exited early, with status {status}")
    if not job["function"]:
        _judge_script(job, status, output, expectations, problems)
    outcome, reason = judge(expectations, controls, problems)
    modules = set() if events["foreign"] else base
    reads = [inputs.Read(*read) for read in events["input"]]
    read = inputs.gather(job["root"], spool, reads, events["output"], began, job["mirror"])
    outside = [
        os.path.normpath(os.path.join(job["root"], name)).removeprefix(job["mirror"])
        for kind, name, *_ in read
        if kind == "source" and name and name.startswith(("/", "../"))
    ]
    versions = libraries.versions_of(modules.union(events["library"]), outside)
    return {
        "outcome": outcome,
        "reason": reason,
        "about": "".join(events["about"][:1]),
        "expectations": expectations,
        "controls": controls,
        "measures": events["measure"],
        "output": output.text() + "".join(events["traceback"]),
        "inputs": read,
        "declared": sorted({each.name for each in reads if each.role == "declared"}),
        "versions": {} if events["foreign"] and len(versions) == 1 else versions,
    }


def _judge_script(
    job: Job, status: int, output: Output, expectations: list[Any], problems: list[str]
) -> None:
    def expect(name: str, ok: bool, observed: object, expected: object = None) -> None:
        found = {"ok": ok, "control": None, "observed": observed, "expected": expected}
        expectations.append({"name": name, "kind": "script", **found})

    asserted = bool(expectations)
    for pattern in _with_usual(job["failing"], FAIL):
        if pattern in output.found:
            expect("it prints no failure", False, output.found[pattern])
    if problems:
        return
    if status or job["exit_only"]:
        expect("it exits with status 0", status == 0, status, 0)
        return
    for pattern in _with_usual(job["passing"], PASS):
        if pattern in output.found:
            expect("it prints that it passed", True, output.found[pattern])
        elif pattern != PASS:
            problems.append(f"its output never matched the pass pattern {pattern}")
        elif not asserted:
            problems.append(
                "it ran no assert and printed no PASS; add one, or give"
                " each of its attachments --pass-pattern or --exit-status"
            )
