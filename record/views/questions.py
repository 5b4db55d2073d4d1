"""The answers to a reviewer's questions: why, impact, todo and lint."""

from collections import Counter
from collections.abc import Sequence

from record.actions.linting import Finding, Linted
from record.actions.questions import CheckNumbers, Impact, Premise, Step, Why
from record.actions.todo import Worklist
from record.formats.numbers import comparison
from record.formats.words import count, some
from record.rules.check_state import STATES
from record.views import parts
from record.views.screen import Part, Screen, bold, dim, mark

_DEEPEST = 12
"""Below this depth the tree stops moving right, and says its depth instead."""
_SMALL, _ROWS = 12, 60


def why(screen: Screen, answer: Why, *, everything: bool = False) -> None:
    screen.line(*parts.entry_parts(answer))
    if answer.reason:
        screen.wrapped(f"because {answer.reason.text}", first="  ")
        if len(answer.path) > 2:
            path = (
                answer.path if len(answer.path) < 14 else [*answer.path[:6], "…", *answer.path[-6:]]
            )
            screen.wrapped(dim("by way of "), " → ".join(path), first="  ")
    _Tree(screen, answer, everything).draw()
    most = None if everything else 6
    parts.caveat_rows(screen, answer.caveats, most)
    if answer.objections:
        screen.heading("Live objections")
    for link in answer.objections[:most]:
        screen.wrapped(
            bold(link.source),
            f" {link.type} {link.target}",
            f": {link.caveat}" if link.caveat else "",
            first="  - ",
        )
    parts.more(screen, answer.objections, most)
    if answer.unchecked:
        screen.heading("Premises that no check reaches")
        screen.wrapped(some(answer.unchecked, 10**9 if everything else 18), first="  ")


class _Tree:
    """Trouble first. In a large tree, what is sound is not opened unless all is asked for."""

    def __init__(self, screen: Screen, answer: Why, everything: bool) -> None:
        self._screen, self._everything = screen, everything
        self._steps = {step.code: step for step in answer.entries}
        self._top, self._path = answer.entries[0], set(answer.path)
        self._large = len(answer.entries) > _SMALL and not everything
        self._closed = False

    def draw(self) -> None:
        screen, shown, rows = self._screen, {self._top.code}, 0
        pending = self._children(self._top, "", 1)
        if not pending:
            screen.line(dim("  It has no check and no premise."))
        while pending:
            item, stem, last, depth = pending.pop()
            lead = stem + ("└─ " if last else "├─ ")
            inner = stem + ("   " if last else "│  ")
            if isinstance(item, str):
                screen.line(dim(lead + item))
            elif isinstance(item, CheckNumbers):
                self._check(item, lead, inner)
            else:
                step, rows = self._steps[item.target], rows + 1
                below, again = bool(step.checks or step.premises), step.code in shown
                wanted = self._everything or (
                    (item.problem or not self._large) and (rows < _ROWS or step.code in self._path)
                )
                note = "see above" if again and below else "…" if below and not wanted else ""
                self._premise(item, step, lead, inner, note, depth)
                self._closed |= note == "…"
                if not note:
                    shown.add(step.code)
                    pending += self._children(step, inner if depth < _DEEPEST else stem, depth + 1)
        if self._closed:
            screen.line(dim("Some branches are folded; --all opens them."))

    def _children(
        self, step: Step, stem: str, depth: int
    ) -> list[tuple[Premise | CheckNumbers | str, str, bool, int]]:
        checks = sorted(step.checks, key=lambda check: STATES.index(check.state))
        premises = sorted(step.premises, key=lambda p: (p.target not in self._path, not p.problem))
        bad = [check for check in checks if check.state != "passed"]
        good = checks[len(bad) :]
        items: list[Premise | CheckNumbers | str] = [*bad, *(p for p in premises if p.problem)]
        if not self._everything and len(good) > (1 if bad else 3):
            keep = 0 if bad else 2
            items += [*good[:keep], f"✓ {count(len(good) - keep, 'other check')} passed"]
            self._closed = True
        else:
            items += good
        items += [premise for premise in premises if not premise.problem]
        return [(item, stem, n == 0, depth) for n, item in enumerate(reversed(items))]

    def _premise(
        self, link: Premise, step: Step, lead: str, inner: str, note: str, depth: int
    ) -> None:
        remarks = [
            f"depth {depth}" if depth > _DEEPEST else "",
            "argument" + ("" if link.counts else ", not the best") if link.argument else "",
            "reworded since it was linked" if link.reworded else "",
            "reworded" if step.reworded and not link.reworded else "",
            step.status if step.standing == "retired" else "",
            note,
        ]
        remark = ", ".join(filter(None, remarks))
        *start, title = parts.entry_parts(step)
        arrow: Part = (lead[:-2] + "▶ ", "bold red") if link.problem else dim(lead)
        self._screen.line(arrow, *start, dim(remark and f"({remark})  "), title)
        if link.caveat:
            self._screen.wrapped(dim("caveat: "), link.caveat, first=inner, rest=inner, most=3)

    def _check(self, check: CheckNumbers, lead: str, inner: str) -> None:
        screen, inner = self._screen, inner + "  "
        arrow: Part = dim(lead) if check.state == "passed" else (lead[:-2] + "▶ ", "bold red")
        screen.line(arrow, *parts.check_parts(check, screen.width - len(lead)))
        if check.state not in ("passed", "unrun") and (
            check.state != "failed" or "since then" in check.detail
        ):
            screen.wrapped(check.detail, first=inner, rest=inner, most=3)
        own = [each for each in check.expectations if each["control"] is None]
        own.sort(key=lambda each: (each["ok"], each["observed"] is None, each["kind"] != "mean"))
        for each in (
            own[: None if self._everything else 1] if check.state in ("passed", "failed") else ()
        ):
            text = (f"{each['name']}: {comparison(each)}", "dim" if each["ok"] else "")
            screen.wrapped(text, first=inner, rest=inner, most=4)


def impact(screen: Screen, answer: Impact) -> None:
    if answer.undermined:
        total = count(len(answer.undermined), "entry")
        kinds = parts.tally(line.kind for line in answer.undermined)
        screen.wrapped(bold(f"If {answer.of} fell, {total} would fall with it"), f" ({kinds}):")
    else:
        screen.wrapped(f"If {answer.of} fell, no other entry would be undermined.")
    parts.entry_rows(screen, answer.undermined, "  ")
    if answer.survivors:
        screen.heading("These would survive", "each has another argument")
        parts.entry_rows(screen, answer.survivors, "  ")
    if answer.related:
        screen.heading("Related, but not dependent")
    for link in answer.related:
        screen.line(f"  {link.source} ", dim(link.type), f" {link.target}  ", dim(link.title))


def todo(screen: Screen, worklist: Worklist, most: int | None) -> None:
    screen.warn(worklist.warnings)
    tasks = worklist.tasks
    if not tasks:
        screen.line(mark("passed"), "Nothing to do.")
        return
    screen.wrapped(
        bold(f"{count(len(tasks), 'task')}: "), parts.tally(t.kind for t in tasks), rest="  "
    )
    screen.line()
    for task in tasks[:most]:
        style = "bold red" if task.kind in ("failed", "flaky", "error", "conflict") else "yellow"
        frees = dim(f"  frees {task.frees:,}") if task.frees else ""
        screen.wrapped(
            bold(task.code), "  ", (task.kind, style), frees, "  ", task.text, rest="    ", most=3
        )
        screen.line(("    $ " + task.command, "cyan"), clip=False)
    parts.more(screen, tasks, most)


def lint(screen: Screen, result: Linted, *, everything: bool = False) -> None:
    screen.warn(result.warnings)
    seen: Counter[str] = Counter()
    for finding in result.findings:
        seen[finding.name] += 1
        if everything or finding.path or seen[finding.name] <= 20:
            _finding(screen, finding)
    for name, number in seen.items():
        if number > 20 and not everything and not name.startswith("cites-"):
            screen.line(dim(f"… and {number - 20:,} more of {name}; --all shows every one."))
    for finding in result.acknowledged if everything else ():
        _finding(screen, finding)
    _summary(screen, result.findings, len(result.acknowledged))


def _finding(screen: Screen, finding: Finding) -> None:
    """One line each, unwrapped, which editors and CI logs can follow to the place."""
    where = f"{finding.path}:{finding.line}" if finding.path else finding.code
    level = (finding.severity, "bold red" if finding.severity == "error" else "yellow")
    excuse = f" (acknowledged: {finding.acknowledged})" if finding.acknowledged else ""
    tail = dim(f" [{finding.name} {finding.id}]{excuse}")
    screen.line(bold(where), ": ", level, f": {finding.message}", tail, clip=False)


def _summary(screen: Screen, findings: Sequence[Finding], acknowledged: int) -> None:
    errors = sum(finding.severity == "error" for finding in findings)
    said = f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}"
    aside = f", {acknowledged:,} acknowledged" if acknowledged else ""
    screen.line(mark("failed" if errors else "passed"), said, aside, ".")
    if findings:
        screen.line(dim("To set one aside: record lint --acknowledge ID --reason WHY"))
