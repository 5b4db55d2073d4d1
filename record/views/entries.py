"""Entries: one whole, a list, search results, and their history."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from record.actions.listing import Hit
from record.actions.log import Edit, Logged
from record.actions.showing import Entry, ShownLink
from record.actions.survey import Line
from record.formats.words import count, some
from record.rules.vocabulary import MENTIONS
from record.views import parts
from record.views.screen import Part, Screen, bold, dim, mark, styled


def show(screen: Screen, entry: Entry, *, everything: bool = False) -> None:
    most = None if everything else 12
    screen.wrapped(bold(f"{entry.code}: {entry.title}"))
    facts = [f"status {entry.status}", *(f"#{tag}" for tag in entry.tags)]
    contested: Part = (", contested", "magenta") if entry.contested else ""
    screen.wrapped(
        mark(entry.standing), styled(entry.standing), contested, dim(" · ".join(["", *facts]))
    )
    if entry.reason:
        screen.wrapped(f"because {entry.reason.text}", first="  ")
    if entry.unchecked_premises:
        screen.line(dim(f"  {parts.unchecked(entry.unchecked_premises)}"))
    if entry.statement:
        screen.line()
        screen.markdown(entry.statement)
    for conflict in entry.conflicts:
        screen.heading(
            f"Conflict in its {conflict.field}", "edit it to choose; the first stands for now"
        )
        for version in conflict.versions:
            screen.line(dim(f"  by {version['author']}:"))
            screen.markdown(_plain(version["value"]), "    ")
    if entry.checks or entry.no_check:
        screen.heading("Checks")
        parts.check_rows(screen, entry.checks, "  ", most)
        if not entry.checks:
            screen.wrapped(dim("None: "), entry.no_check or "", first="  ")
    if entry.checks_beneath:
        screen.heading("Checks beneath it")
        parts.check_rows(screen, entry.checks_beneath, "  ", None if everything else 4)
    parts.caveat_rows(screen, entry.caveats, most)
    _links(screen, entry, most)
    if entry.fields:
        screen.heading("Fields")
    for name, value in entry.fields.items():
        screen.wrapped(dim(f"{name}: "), _plain(value), first="  ", rest="    ")
    if entry.body:
        screen.line()
        screen.markdown(entry.body)
    for note in entry.notes:
        screen.line()
        screen.wrapped((f"Note of {note.date}{note.title and ': '}{note.title}", "bold underline"))
        if not note.runs and not note.title.startswith("now "):
            screen.line(dim(f"entered by {note.author}; no recorded run behind it"))
        screen.markdown(note.body)


def _links(screen: Screen, entry: Entry, most: int | None) -> None:
    if entry.links:
        screen.heading("Links")
    for (kind, outward), group in groupby(entry.links, lambda x: (x.type, x.source == entry.code)):
        links = list(group)
        if kind == MENTIONS:
            names = [(x.target if outward else x.source) + " (missing)" * x.missing for x in links]
            label = dim("mentions " if outward else "mentioned by ")
            screen.wrapped(label, some(names, most or len(names)), first="  ", rest="    ")
            continue
        for link in links[:most]:
            screen.line("  ", *_link(link, outward))
            if link.caveat and (outward or link.role != "narrows"):
                screen.wrapped(dim("caveat: "), link.caveat, first="    ")
        parts.more(screen, links, most)


def _link(link: ShownLink, outward: bool) -> list[Part]:
    ends = (
        [dim(f"{link.type} "), bold(link.target)]
        if outward
        else [bold(link.source), dim(f" {link.type} this")]
    )
    standing = "missing" if link.missing else link.standing
    return [*ends, *(["  ", styled(standing)] if standing else []), "  ", link.title]


def listing(screen: Screen, lines: Sequence[Line]) -> None:
    codes = max((len(line.code) for line in lines), default=0)
    statuses = min(max((len(line.status) for line in lines), default=0), 12)
    for line in lines:
        *start, title = parts.entry_parts(line, codes)
        screen.line(*start, dim(line.status[:statuses].ljust(statuses + 2)), title)
    if not lines:
        screen.line("No entry matches.")


def hits(screen: Screen, found: Sequence[Hit], limit: int | None) -> None:
    for hit in found:
        screen.line(*parts.entry_parts(hit))
        pieces: list[Part] = []
        at = 0
        for start, end in hit.marks:
            pieces += [dim(hit.snippet[at:start]), (hit.snippet[start:end], "bold yellow")]
            at = end
        if hit.snippet:
            screen.wrapped(*pieces, dim(hit.snippet[at:]), first="    ", most=2)
    if not found:
        screen.line("No entry matches.")
    elif len(found) == limit:
        screen.line(dim(f"These are the best {limit}; `--limit 0` shows every match."))


def log(screen: Screen, changes: Sequence[Logged], limit: int | None) -> None:
    # A review is stored in several changes, which read as one.
    for _, group in groupby(
        changes, lambda c: c.reason if c.reason.startswith("review ") else c.change
    ):
        batch = list(group)
        change = batch[0]
        when = change.time[:16].replace("T", " ")
        screen.wrapped(
            (change.change[:10], "yellow"),
            dim(f"  {when}  {change.author}  "),
            bold(change.reason),
            rest="    ",
        )
        if change.many:
            screen.line(dim("    many entries; `record log CODE` shows each one's edits"))
        edits = [edit for each in batch for edit in each.edits]
        for edit in edits:
            _edit(screen, edit, named=len({e.code for e in edits}) > 1)
    if not changes:
        screen.line("Nothing has been written yet.")
    elif len(changes) == limit:
        screen.line(
            dim(f"These are the latest {count(len(changes), 'change')}; `--limit 0` shows all.")
        )


def _edit(screen: Screen, edit: Edit, *, named: bool) -> None:
    name = f"{edit.code} {edit.field}" if named else edit.field
    if edit.field == "minor":
        screen.line(dim("    marked as a minor edit"))
    elif edit.diff is not None:
        screen.line(dim(f"    {name}:"))
        screen.diff(edit.diff.split("\n", 2)[-1], "      ")
    elif edit.before == edit.after:
        screen.line(dim(f"    confirmed {name}"))
    else:
        for sign, style, value in (("-", "red", edit.before), ("+", "green", edit.after)):
            if value is not None:
                said = _plain(value)
                screen.wrapped(
                    (f"{sign} {name}{said and ': '}{said}", style), first="    ", rest="      "
                )


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} {_plain(part)}" for key, part in value.items() if part)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if value is None or value is True:
        return "" if value else "(removed)"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
