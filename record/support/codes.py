"""Codes such as THEORY-899: their one spelling, and where a text cites them."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import starmap

KIND = r"[A-Za-z][A-Za-z0-9]{0,23}"
NUMBER = r"[0-9]{1,9}|tmp[a-z0-9]{1,16}"
DATE = r"(?:19|20)[0-9]{2}(?:[-_.](?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01]))"
"""How a date starts a file's name, where it is not a number: 2020-02 or 20200202."""
# LIT-Jia-2015-1146 is LIT-1146. ANTH-LIT-Jia-2015-1146 belongs to another record.
_AUTHOR_YEAR = r"(?:(?![A-Z]+-[^\W\d])(?:[^\W\d]{1,40}-){1,4}[0-9]{4}[a-z]?-)?"

_CODE = re.compile(rf"({KIND})[-‑]{_AUTHOR_YEAR}((?ai:{NUMBER}))")
# It starts with a plain character class because `re` can then skip ahead quickly.
_CITATION = re.compile(
    rf"([A-Z](?<![^\W_][A-Z])(?<![A-Z]-[A-Z])[A-Z0-9]{{0,23}})[-‑]{_AUTHOR_YEAR}({NUMBER})(?![^\W_])"
)
# The target of a Markdown link to a file. A URL has a colon, and is left out.
_LINKED_FILE = re.compile(r"\](?:\(<?|: +)([^\s:()<>#]{1,500}?)\.(?:md|markdown|txt)(?![^\s#)>])")
_WIKI_PAGE = re.compile(r"\[\[([^\[\]|#:]{1,500})")
_NAMED = re.compile(rf"(?:({KIND})[-_ ])?(?!(?:{DATE})(?![0-9]))((?ai:{NUMBER}))(?![^\W_])")
_NOT_CITING = [
    re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL),
    re.compile(r"://[^\s)\]>}]+"),
    re.compile(r"\[[A-Z]{2,24}-[A-Z]{2,24}-[\w-]{1,80}\]\([^)\s]{0,500}\)"),
]


@lru_cache(maxsize=1 << 15)
def spell(kind: str, number: int | str) -> str:
    digits = str(number).lower()
    # Interned, since a large import holds each code many times over.
    return sys.intern(f"{kind.upper()}-{digits.lstrip('0').zfill(3)}")


def parse(text: str) -> str | None:
    """The one spelling of a code, or None if `text` is not a code."""
    match = _CODE.fullmatch(text.strip())
    return spell(*match.groups()) if match else None


def kind_of(code: str) -> str:
    return code.partition("-")[0]


def number_of(code: str) -> int | None:
    """None for a temporary code."""
    digits = code.partition("-")[2]
    return int(digits) if digits.isdigit() else None


def order(code: str) -> tuple[str, int, str]:
    """A sort key: by kind, then by number."""
    kind, _, number = code.partition("-")
    return kind, len(number), number


def citations(text: str) -> Iterator[tuple[str, int, int]]:
    """Each thing shaped like a code, with its span. The caller knows which kinds are real."""
    for match in _CITATION.finditer(_without_non_citations(text)):
        yield spell(*match.groups()), match.start(), match.end()


def cited_in(pieces: Iterable[str]) -> set[str]:
    """The codes in these texts, and those of the files that they link to."""
    found: set[str] = set()
    for text in map(_without_non_citations, filter(None, pieces)):
        found.update(starmap(spell, _CITATION.findall(text)))
        found.update(filter(None, (of_file(path, None) for path in _linked_files(text))))
    return found


def numbered_files_in(pieces: Iterable[str], kind: str) -> set[str]:
    """The codes of the linked files, where a name such as 0003-title.md is of this kind."""
    paths = (path for text in pieces for path in _linked_files(_without_non_citations(text)))
    return {code for path in paths if (code := of_file(path, kind))}


def of_file(path: str, kind: str | None) -> str | None:
    """The code of the file that a link leads to. A bare number in the same folder means `kind`."""
    folder, _, name = path.replace("%20", " ").rpartition("/")
    if whole := parse(name.removesuffix(".md")):
        return whole
    match = _NAMED.match(name)
    named_kind = match and (match[1] or (kind if folder in ("", ".") else None))
    return spell(named_kind, match[2]) if match and named_kind else None


def _linked_files(text: str) -> list[str]:
    return _LINKED_FILE.findall(text) + _WIKI_PAGE.findall(text)


def _without_non_citations(text: str) -> str:
    for pattern in _NOT_CITING:
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text


def former(field: object) -> list[str]:
    """The codes in a `formerly` field."""
    items = field if isinstance(field, list) else str(field).split(",") if field else ()
    return [code for item in items if (code := parse(str(item)))]
