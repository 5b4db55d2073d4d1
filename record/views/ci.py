"""A review as JUnit XML and as a Markdown summary.

Both cover its whole scope, run or not. They leave this machine, so every message in them comes from
the `Scope`, which holds nothing private.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from record.actions.output_files import refuse_foreign
from record.actions.reviewing.recorder import NewRun
from record.actions.reviewing.review import Review, Scope
from record.errors import RecordError
from record.rules.check_state import REFUTED, STATES
from record.rules.standing import STANDINGS
from record.state.checks import CheckView
from record.state.describe_numbers import findings
from record.support.text import count, some
from record.views.graph.looks import printable
from record.views.markdown_table import marked, table, text
from record.views.terminal.parts import tally
from record.worker.check_ref import CheckRef

_REPORT = re.compile(rb"# Review: (all is well|trouble)\n|<\?xml[^>]*>\s*<testsuite")


def check_places(names: Sequence[str], *, dry_run: bool) -> None:
    """Refuse before the review, since afterwards a refusal could not say that nothing changed."""
    if dry_run:
        raise RecordError(
            "A dry run has no result to report. Leave out --junit and --summary.", code="bad-option"
        )
    paths = [Path(os.path.realpath(name)) for name in names]
    if len(set(paths)) < len(paths):
        raise RecordError(
            "--junit and --summary name the same file. Give each its own.",
            code="bad-option",
            path=names[0],
        )
    for name, path in zip(names, paths, strict=True):
        refuse_foreign(name, "report", _REPORT.match)
        there = next(place for place in (Path(name), *path.parents) if place.exists())
        if not os.access(there, os.W_OK) or not (there.is_dir() or there == Path(name)):
            raise RecordError(
                f"{name} cannot be written. Check {there}, or name another file.",
                code="not-writable",
                path=name,
            )


def write(review: Review, xml: str | None, markdown: str | None) -> None:
    assert review.scope
    for name, form in ((xml, junit), (markdown, summary)):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            # In place, since CI systems hand over a file that they have already made.
            Path(name).write_bytes(form(review, review.scope))


def junit(review: Review, scope: Scope) -> bytes:
    # Of several runs of one check, the one that explains its state is reported.
    deciding = {check.run for check in scope.checks}
    made = {run.ref: run for run in sorted(review.runs, key=lambda run: run.id in deciding)}
    refuted = sum(check.state in REFUTED for check in review.trouble)
    totals = {
        "name": "record review",
        "tests": str(len(scope.checks)),
        "failures": str(refuted),
        "errors": str(len(review.trouble) - refuted),
        "time": f"{sum(run.duration for run in review.runs):.3f}",
    }
    document = Element("testsuites", totals)
    suite = SubElement(document, "testsuite", totals, skipped="0")
    for check in scope.checks:
        run, (path, function) = made.get(check.ref), CheckRef.parse(printable(check.ref))
        took = f"{run.duration if run else 0:.3f}"
        case = SubElement(
            suite, "testcase", classname=path, name=function or path, file=path, time=took
        )
        account = printable("\n".join(_account(check, run, scope)))
        if check.state == "passed":
            SubElement(case, "system-out").text = account
        else:
            tag = "failure" if check.state in REFUTED else "error"
            SubElement(case, tag, type=check.state, message=printable(check.detail)).text = account
    ElementTree.indent(document)
    return bytes(ElementTree.tostring(document, "utf-8", xml_declaration=True)) + b"\n"


def summary(review: Review, scope: Scope) -> bytes:
    checks = sorted(scope.checks, key=lambda check: STATES.index(check.state))
    made = {run.ref for run in review.runs}
    states = tally(check.state for check in checks) or "none attached"
    lines = [f"# Review: {'all is well' if review.ok else 'trouble'}", ""]
    lines.append(f"{count(len(checks), 'check')}: {states}. This review ran {len(made):,}.")
    lines += [f"\n> {text(warning)}" for warning in review.warnings]
    lines += table(
        "Entries in trouble",
        ["Entry", "Standing", "Title", "Cause"],
        ([entry.code, marked(entry.standing), entry.title, why] for entry, why in scope.troubled),
    )
    changes = sorted(review.changes, key=lambda change: STANDINGS.index(change.to))
    lines += table(
        "Changes of standing",
        ["Entry", "From", "To", "Title", "Cause"],
        ([each.code, each.from_, marked(each.to), each.title, each.why] for each in changes),
    )
    lines += table(
        "Checks",
        ["Check", "State", "Entries", "Run", "Detail"],
        (
            [
                check.ref,
                marked(check.state) + (", overdue" if check.overdue else ""),
                some(scope.entries[check.ref]),
                "this review" if check.ref in made else (check.time or "never")[:10],
                check.detail[:300],
            ]
            for check in checks
        ),
    )
    return "\n".join([*lines, ""]).encode()


def _account(check: CheckView, run: NewRun | None, scope: Scope) -> Iterable[str]:
    yield f"It checks {', '.join(scope.entries[check.ref])}."
    if run:
        yield from findings(scope.results[run.id])
        if scope.results[run.id].get("withheld"):
            yield "Its messages are withheld, since it may have read private data."
        yield f"Seed {run.seed}: record replay {run.id}"
    elif check.run:
        yield f"This review did not run it. See run {check.run}, of {check.time}."
