"""The shapes that a journal's lines must have. They come from other people's machines."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from record.formats import codes
from record.formats.change import RUNS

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


class _Link(BaseModel, strict=True):
    caveat: str
    seen: Annotated[list[str], Field(min_length=2, max_length=2)]


class _Note(BaseModel, strict=True):
    date: Word
    title: str
    body: Word


_ROW = TypeAdapter(tuple[str, str, Any, str])
_VALUES: dict[str, TypeAdapter[Any]] = {
    "code": TypeAdapter(Annotated[str, Field(pattern=f"^{codes.KIND}-({codes.NUMBER})$")]),
    **dict.fromkeys(("title", "statement", "status", "no_check"), TypeAdapter(str | None)),
    **dict.fromkeys(("born", "body"), TypeAdapter(Word | None)),
    "link": TypeAdapter(_Link | None),
    "note": TypeAdapter(_Note | None),
    "cites": TypeAdapter(dict[Id, Id] | None),
    RUNS: TypeAdapter(_Run),
}


def header(item: object) -> dict[str, Any]:
    return _Header.model_validate(item).model_dump()


def row(item: object) -> tuple[str, str, Any, str]:
    subject, key, value, replaces = _ROW.validate_python(item)
    shape = _VALUES.get(subject if subject.startswith("@") else key.partition(" ")[0])
    if shape:
        shape.validate_python(value)
    return subject, key, value, replaces
