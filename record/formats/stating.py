"""What a document states, under the keys that the store uses.

Links are keyed by the codes as written: "link TYPE TARGET", or "back TYPE SOURCE" for a converse.
"""

import hashlib
import re
from collections.abc import Container, Iterator, Mapping
from typing import Any

from record.formats import codes, words
from record.formats.change import note_key
from record.formats.document import Document
from record.rules.vocabulary import Vocabulary

Stated = dict[str, Any]

_NOTHING = ("", "null", "~", "none", "n/a", "-")
_DRESSED = re.compile(r"\[\[(.*)\]\]|\[([^\]]*)\]\(.*\)")


def text_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest() if content else ""


def short(value: object) -> str | None:
    """Enough of a value's hash to tell later whether a file still states it."""
    if value is None or value is True or value == "":
        return None if value is None else ""
    return hashlib.sha256(words.canonical(value).encode()).hexdigest()[:12]


def shorts(stated: Mapping[str, Any]) -> dict[str, str | None]:
    return {key: short(value) for key, value in stated.items()}


def stated_by(document: Document, vocabulary: Vocabulary, kinds: Container[str]) -> Stated:
    kind = codes.kind_of(document.code)
    status = vocabulary.known_status(kind, document.status) or document.status
    parts = {
        "title": document.title or document.code,
        "statement": document.statement,
        "status": status or vocabulary.first_status(kind),
        "no_check": document.no_check,
        "body": text_name(document.body),
    }
    stated: Stated = {key: value for key, value in parts.items() if value}
    stated.update({f"tag {tag}": True for tag in document.tags})
    stated.update({f"check {ref}": options for ref, options in document.checks.items()})
    for name, value in document.fields.items():
        _state_field(stated, name, value, document.code, vocabulary, kinds)
    if document.verbatim:
        stated.update({f"field {name}": value for name, value in document.verbatim.fields.items()})
        for link in document.verbatim.links:
            forward = codes.parse(link.source) == document.code
            if other := codes.parse(link.target if forward else link.source):
                stated[f"{'link' if forward else 'back'} {link.type} {other}"] = link.caveat
    for date, title, body in document.notes:
        note = {"date": date, "title": title, "body": text_name(body.encode())}
        stated[note_key(note, stated)] = note
    return stated


def _state_field(
    stated: Stated, name: str, value: Any, code: str, vocabulary: Vocabulary, kinds: Container[str]
) -> None:
    meaning = vocabulary.field(name, codes.kind_of(code))
    if meaning:
        items = list(_items(value, codes.kind_of(code)))
        rest = [item for other, item in items if other is None]
        if rest:
            stated[f"field {name}"] = value if len(rest) == len(items) else rest
    else:
        items = list(_items(value, None)) if name.strip() not in ("formerly", "") else []
        if not items or not all(o and o != code and codes.kind_of(o) in kinds for o, _ in items):
            stated[f"field {name}"] = value
            return
    link_type, backwards = meaning or (words.line(name), False)
    for other, caveat in items:
        key = f"{'back' if backwards else 'link'} {link_type} {other}"
        if other:
            stated[key] = stated.get(key) or caveat


def _items(value: Any, kind: str | None) -> Iterator[tuple[str | None, Any]]:
    """(code, caveat) for each item that names an entry, and (None, item) for each other."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            parts = [part.strip() for part in item.replace(";", ",").split(",")]
            found = [_code(part, kind) for part in parts if part.lower() not in _NOTHING]
            if not all(found) and all(map(codes.parse, spaced := " ".join(parts).split())):
                found = list(map(codes.parse, spaced))
            yield from ((code, "") for code in found) if all(found) else [(None, item)]
            continue
        named, caveat = None, None
        if isinstance(item, dict) and item.keys() <= {"code", "caveat"}:
            named, caveat = item.get("code"), item.get("caveat", "")
        elif isinstance(item, dict) and len(item) == 1:
            [(named, caveat)] = item.items()
        code = _code(named, kind) if isinstance(named, str) and isinstance(caveat, str) else None
        yield (code, words.line(str(caveat))) if code else (None, item)


def _code(text: str, kind: str | None) -> str | None:
    """A bare number means `kind`."""
    if len(text) > 500:
        return None
    if kind and text.isascii() and text.isdigit():
        return codes.parse(f"{kind}-{text}")
    dressed = _DRESSED.fullmatch(text)
    return codes.parse(dressed[1] or dressed[2] or "" if dressed else text)
