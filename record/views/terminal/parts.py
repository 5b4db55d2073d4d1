"""The rows that several views share."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from record.rules.check_state import STATES
from record.state.checks import CheckView
from record.state.evaluation import EntryLine, Link
from record.support.text import count
from record.views.terminal.screen import Part, Screen, age, bold, dim, mark, styled

CAN_FAIL = {"control": "has a control", "challenge": "caught faults", "": "not shown to fail"}
"""What shows that a passed check can fail."""
_UNWATCHED = "not fully watched, so every data file counts; name its inputs with `attach --data`"


def entry_parts(line: EntryLine, width: int = 0) -> list[Part]:
    contested: Part = (" contested", "magenta") if line.contested else ""
    standing = styled(line.standing, 11 if width else 0)
    return [
        mark(line.standing),
        bold(line.code.ljust(width)),
        "  ",
        standing,
        contested,
        "  ",
        line.title,
    ]


def entry_rows(screen: Screen, lines: Sequence[EntryLine], indent: str = "") -> None:
    width = max((len(line.code) for line in lines), default=0)
    for line in lines:
        screen.line(indent, *entry_parts(line, width))


def ending(text: str, room: int) -> str:
    """As much of a text's end as there is room for."""
    return text if len(text) <= room else "…" + text[len(text) - room + 1 :]


def check_parts(check: CheckView, room: int) -> list[Part]:
    """The state and the age always show; a long path gives way from its start."""
    where = check.elsewhere and f"on {check.elsewhere[:24]}"
    when = ", ".join(filter(None, [check.time and age(check.time), where]))
    late = "  overdue" if check.overdue else ""
    if check.state == "passed":
        when += f", {CAN_FAIL[check.can_fail]}"
    room = max(room - len(f"x passed  {when}  {late}"), 16)
    ref = ending(check.ref, room)
    tail = dim(when and f"  {when}")
    return [mark(check.state), styled(check.state, 6), "  ", ref, tail, (late, "bold yellow")]


def check_rows(
    screen: Screen,
    checks: Sequence[CheckView],
    indent: str,
    most: int | None,
    *,
    details: bool = True,
) -> None:
    """The worst first, and the rest in a sentence."""
    ordered = sorted(checks, key=lambda check: (STATES.index(check.state), not check.overdue))
    shown = ordered if most is None or len(ordered) <= most + 1 else ordered[:most]
    for check in shown:
        screen.line(indent, *check_parts(check, screen.width - len(indent)))
        if details and check.detail and check.state != "unrun":
            screen.wrapped(check.detail, first=indent + "  ", most=5)
        if details and check.unwatched:
            screen.wrapped(dim(_UNWATCHED), first=indent + "  ")
    if rest := ordered[len(shown) :]:
        oldest = min((check.time for check in rest if check.time), default=None)
        since = f", the oldest {age(oldest)}" if oldest else ""
        screen.line(indent, dim(f"  and {len(rest):,} more: {tally(c.state for c in rest)}{since}"))


def tally(words: Iterable[str]) -> str:
    return ", ".join(f"{number:,} {word}" for word, number in Counter(words).items())


def tally_parts(counts: Iterable[tuple[str, int]]) -> list[Part]:
    parts: list[Part] = []
    for word, number in counts:
        parts += [", " if parts else "", (f"{number:,} {word}", styled(word)[1])]
    return parts


def fact(value: Any) -> str:
    """A stored value as text. A tag, or a link with no caveat, is said in full by its name."""
    if value is None:
        return "(removed)"
    if value is True:
        return ""
    if isinstance(value, dict):
        return "; ".join(f"{key} {fact(part)}" for key, part in value.items() if part)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def unchecked(number: int) -> str:
    return f"{count(number, 'premise')} {'has' if number == 1 else 'have'} no check beneath"


def caveat_rows(screen: Screen, caveats: Sequence[Link], most: int | None = None) -> None:
    if caveats:
        screen.heading("Caveats")
    for link in caveats[:most]:
        lead = dim(f"{link.source} {link.type} {link.target}{': ' if link.caveat else ''}")
        screen.wrapped(lead, link.caveat or "", first="  - ")
    more(screen, caveats, most)


def more(screen: Screen, items: Sequence[object], most: int | None, how: str = "--all") -> None:
    if most is not None and len(items) > most:
        screen.line(dim(f"  … and {len(items) - most:,} more; {how} shows every one."))
