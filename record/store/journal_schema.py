"""The shapes that a journal's lines must have. They come from other people's machines."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from record.rules.subjects import (
    ACKNOWLEDGED,
    AMENDMENTS,
    BASELINES,
    BIBLIOGRAPHY,
    CHALLENGES,
    CLEARED,
    CONFIRMED,
    EXCUSED,
    FOLLOWED,
    MADE,
    MOVED,
    REDACTED,
    RUNS,
    SHIFTS,
    WEAKENED,
)
from record.support import codes

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Word = Annotated[str, Field(pattern="^[0-9A-Za-z:+.-]*$")]
Id = Annotated[str, Field(pattern="^[0-9A-Za-z+-]+$")]


class _Header(BaseModel, strict=True):
    parents: list[Hash]
    tick: Annotated[int, Field(gt=0, lt=2**62)]
    author: str
    time: Word
    reason: str
    texts: dict[Hash, str | None]
    name: Hash | None = None


class _Run(BaseModel, strict=True):
    ref: str
    review: Id
    reviewed: Word
    time: Word
    seed: int
    outcome: Literal["passed", "failed", "error"]
    blind: bool
    code: Word
    entries: list[Id]
    inputs: Hash
    environment: Hash
    results: Hash
    output: Word
    private: list[str] = []
    follows: Word = ""
    nth: list[int] = []
    by_hand: list[Id] = []
    clears: list[Id] = []
    sources: Word = ""
    terms: dict[str, Any] = {}
    exact: dict[str, str] = {}


class _Results(BaseModel, strict=True):
    results: Hash
    output: Word
    private: list[str]


class _Link(BaseModel, strict=True):
    caveat: str
    seen: Annotated[list[str], Field(min_length=2, max_length=2)]


class _Note(BaseModel, strict=True):
    date: Word
    title: str
    body: Word
    review: Word = ""
    of_review: Word = ""


class _Check(BaseModel, strict=True):
    seen: Annotated[list[str], Field(min_length=1, max_length=1)]
    timeout: float = 0
    every: str = ""
    data: list[str] = []
    pass_pattern: str = ""
    fail_pattern: str = ""
    args: list[str] = []
    env: dict[str, str] = {}


class _Origin(BaseModel, strict=True):
    digest: Hash
    stated: dict[str, str]
    reader: Word = ""
    gone: bool = False
    unquoted: dict[str, list[str]] = {}


class _Reference(BaseModel, strict=True):
    stated: dict[str, str | None]


class _Making(BaseModel, strict=True):
    hash: Word
    how: str
    ref: str
    step: bool
    seed: int
    time: Word
    inputs: Word
    environment: Word
    terms: dict[str, Any] = {}
    vouched: str = ""
    inherited: list[str] = []


class _Move(BaseModel, strict=True):
    to: str


class _Weakening(BaseModel, strict=True):
    ref: str
    entries: list[Id] | dict[Id, Any]
    remade: list[str] = []


class _Challenge(BaseModel, strict=True):
    run: Id
    time: Word
    caught: int
    crashed: int
    missed: int
    inert: int
    complete: bool
    vacuous: bool
    faults: Hash
    own_code: Word = ""


class _Shift(BaseModel, strict=True):
    to: Word
    from_: Annotated[Word, Field(alias="from")]


class _Followed(BaseModel, strict=True):
    kind: Annotated[str, Field(pattern=f"^{codes.KIND}$")] | None


_ROW = TypeAdapter(tuple[str, str, Any, str])
_VALUES: dict[str, TypeAdapter[Any]] = {
    "code": TypeAdapter(Annotated[str, Field(pattern=f"^{codes.KIND}-({codes.NUMBER})$")]),
    **dict.fromkeys(("title", "statement", "status", "no_check"), TypeAdapter(str | None)),
    "born": TypeAdapter(Word),
    "body": TypeAdapter(Word | None),
    "check": TypeAdapter(_Check | None),
    "origin": TypeAdapter(_Origin | None),
    "link": TypeAdapter(_Link | None),
    "note": TypeAdapter(_Note | None),
    "cites": TypeAdapter(dict[Id, Id] | None),
    RUNS: TypeAdapter(_Run),
    AMENDMENTS: TypeAdapter(_Results | None),
    BIBLIOGRAPHY: TypeAdapter(_Reference | None),
    CHALLENGES.strip(): TypeAdapter(_Challenge | None),
    MADE.strip(): TypeAdapter(_Making | None),
    MOVED: TypeAdapter(_Move | None),
    CLEARED: TypeAdapter(Id | None),
    WEAKENED: TypeAdapter(_Weakening | None),
    **dict.fromkeys((EXCUSED, ACKNOWLEDGED, CONFIRMED), TypeAdapter(str | None)),
    REDACTED: TypeAdapter(Hash),
    BASELINES: TypeAdapter(dict[Id, Word]),
    SHIFTS.strip(): TypeAdapter(_Shift),
    FOLLOWED: TypeAdapter(_Followed | None),
}


def header(item: object) -> dict[str, Any]:
    return _Header.model_validate(item).model_dump()


def row(item: object) -> tuple[str, str, Any, str]:
    subject, key, value, replaces = _ROW.validate_python(item)
    shape = _VALUES.get((subject if subject.startswith("@") else key).partition(" ")[0])
    if shape:
        shape.validate_python(value)
    return subject, key, value, replaces
