"""Read one file as an entry."""

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from record.errors import BadText, RecordError
from record.formats import codes, front_matter, sections, words
from record.formats.limits import MOST_LINE
from record.formats.options import check_options
from record.formats.sections import DatedNote
from record.rules.vocabulary import spelled

_STEM = re.compile(rf"({codes.KIND})[-_ ]((?i:{codes.NUMBER}))(?![^\W_])(.*)", re.S)
_HEADED = re.compile(
    rf"\[?({codes.KIND})([-‑ ])({codes.NUMBER})\]?(?: *[:.—–]+(?![0-9])| +-+|$| ) *(.*)"
)
_NUMBERED = re.compile(r"([0-9]{1,9})(?![^\W_])")
_DATED = re.compile(r"(?:19|20)[0-9]{2}[-_.][01][0-9](?![0-9])")
_STATUS = re.compile(r" *[—–]+ *| +-+ +")
_REF = re.compile(r"[^:\n]+\.\w+(::\w+)?")
# Names that are shaped like a code, and often open a heading.
_NOT_KINDS = frozenset(("SHA", "UTF", "ISO", "AES", "COVID", "GPT", "IEEE"))


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value] if value else []


def _tags(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


def _checks(value: object) -> object:
    listed = value if isinstance(value, list) else [value] if value else []
    return [{"ref": item} if isinstance(item, str) else item for item in listed]


Line = Annotated[str, Field(max_length=MOST_LINE)]


class _Check(BaseModel, extra="forbid"):
    ref: Line
    timeout: float | None = None
    every: str | None = None
    data: Annotated[list[str], BeforeValidator(_as_list)] = []
    pass_pattern: str | None = None
    fail_pattern: str | None = None
    exit_status: bool | None = None


class _Link(BaseModel, extra="forbid"):
    source: str
    type: Annotated[str, Field(min_length=1)]
    target: str
    caveat: str = ""


class Verbatim(BaseModel, extra="forbid"):
    """What an export could not write in the usual way without its being read as something else."""

    body: str | None = None
    notes: list[tuple[Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")], str, str]] = []
    fields: dict[str, Any] = {}
    links: list[_Link] = []


class Header(BaseModel):
    """The keys of the front matter that the record gives a meaning."""

    title: Line = ""
    statement: Line = ""
    status: Line = ""
    no_check: Line = ""
    tags: Annotated[list[Line], BeforeValidator(_tags)] = Field(default_factory=list)
    checks: Annotated[list[_Check], BeforeValidator(_checks)] = Field(default_factory=list)
    verbatim: Verbatim | None = None


@dataclass(slots=True)
class Document:
    code: str
    title: str
    statement: str
    status: str
    no_check: str
    tags: list[str]
    checks: dict[str, dict[str, Any]]
    fields: dict[str, Any]
    """The other keys. Which of them are links depends on the record's kinds."""
    lines: dict[str, int]
    verbatim: Verbatim | None
    body: bytes
    notes: list[DatedNote]
    cited: set[str]


def code_in_name(name: str, kinds: Container[str], kind: str | None = None) -> str | None:
    """The code in a file's name: THEORY-899.md, adr-0007-title.md, or 0007-title.md with a kind."""
    stem = PurePath(name).stem
    if _DATED.search(stem[:40]) and not stem.partition("-")[0].isupper():
        return None
    whole = codes.parse(stem)
    match = _STEM.fullmatch(stem)
    if match and match[1].upper() not in _NOT_KINDS:
        typed, number = match[1], match[2]
        likely = typed.upper() in kinds or typed.upper() == kind or number.startswith("0")
        if whole or likely or (typed.isupper() and not _DATED.match(stem, match.start(2))):
            return codes.spell(typed, number)
    elif whole and codes.kind_of(whole) in kinds:
        return whole
    numbered = _NUMBERED.match(stem)
    return codes.spell(kind, numbered[1]) if kind and numbered else None


def _code_in_heading(line: str, is_heading: bool, kinds: Container[str]) -> tuple[str | None, str]:
    match = _HEADED.fullmatch(line)
    if match and (kind := match[1].upper()) not in _NOT_KINDS:
        marked = bool(line[match.end(3) : match.start(4)].strip()) or not match[4]
        hyphened = match[2] != " "
        # "CLAIM-012 was discussed today" opens a journal page; "Case 1: x is even" opens a proof.
        likely = hyphened or is_heading if match[1].isupper() else hyphened and kind in kinds
        if marked and likely:
            return codes.spell(kind, match[3]), match[4]
    return None, line


def read(
    content: bytes, code: str | None, kinds: Container[str], *, forced: bool = False
) -> Document | None:
    """The entry in a file, or None if it has no code. `code` is from its name, or `forced`."""
    text = words.decode(content)
    source, start = front_matter.cut(text)
    rest, offset = text[start:], text.count("\n", 0, start)
    first, is_heading, without = sections.first_line(rest)
    headed, heading = _code_in_heading(first, is_heading, kinds)
    if not (code := code or headed):
        return None
    fields, lines = front_matter.load(source) if source else ({}, {})
    header = _header(fields, lines)
    title = words.line(header.title)
    if headed not in (None, code) and not forced:
        heading = first
    elif headed is None and is_heading:
        heading = _without_own_number(first, code)
    if (is_heading or headed == code or (headed and forced)) and heading in ("", title or heading):
        title, offset, rest = (
            title or heading,
            offset + rest.count("\n") - without.count("\n"),
            without,
        )
    if len(title) > MOST_LINE:
        raise BadText(f"the title is over the limit of {MOST_LINE:,} characters", offset + 1)
    body, notes = sections.split_notes(rest, offset, pasted=source is None)
    if header.verbatim:
        notes += [DatedNote(*note) for note in header.verbatim.notes]
        body = "\n\n".join(filter(None, [header.verbatim.body, body]))
    status, *remark = _STATUS.split(words.line(header.status), maxsplit=1)
    if remark and remark[0]:
        fields["status_remark"] = "; ".join(
            filter(None, [remark[0], str(fields.get("status_remark", ""))])
        )
    statement = words.paragraphs(header.statement).strip()
    prose = [title, statement, body, *(part for note in notes for part in note[1:])]
    return Document(
        code=code,
        title=title,
        statement=statement,
        status=status,
        no_check=words.line(header.no_check),
        tags=[tag for typed in header.tags if (tag := words.line(typed))],
        checks=_attachments(header.checks, lines.get("checks", 1)),
        fields=fields,
        lines=lines,
        verbatim=header.verbatim,
        body=body.encode(),
        notes=notes,
        cited=codes.cited_in(prose),
    )


def _without_own_number(heading: str, code: str) -> str:
    """Decision logs head their files "7. Use SQLite", or "ADR-007 Use SQLite"."""
    match = re.match(rf"(?:{codes.KIND}[- ]({codes.NUMBER})[.:]?|([0-9]{{1,9}})[.:]) +", heading)
    own = match and codes.spell(codes.kind_of(code), match[1] or match[2]) == code
    named = match and (match[2] or heading.upper().startswith(codes.kind_of(code)))
    return heading[match.end() :] if match and own and named else heading


def _header(fields: dict[str, Any], lines: dict[str, int]) -> Header:
    """Takes the keys that it knows, in whatever letter case, out of `fields`."""
    known: dict[str, Any] = {}
    for key in list(fields):
        if (name := spelled(key)) in RESERVED:
            if name in known:
                raise BadText(f"the key {key!r} is a duplicate; keep one", lines[key])
            known[name], lines[name] = fields.pop(key), lines[key]
    try:
        return Header.model_validate(known)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(part for part in first["loc"] if isinstance(part, str))
        raise BadText(f"{where}: {first['msg'].lower()}", lines[str(first["loc"][0])]) from None


RESERVED = frozenset(Header.model_fields)


def _attachments(checks: list[_Check], line: int) -> dict[str, dict[str, Any]]:
    found = {}
    for check in checks:
        if not _REF.fullmatch(check.ref.strip()):
            raise BadText(f"{check.ref[:80]!r} names no check; write path.py::function", line)
        try:
            found[check.ref.strip()] = check_options(**check.model_dump(exclude={"ref"}))
        except RecordError as error:
            raise BadText(str(error), line) from None
    return found
