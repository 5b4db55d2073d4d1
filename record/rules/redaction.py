"""Forget words that a person typed into a change, and still vouch for the rest of it.

A change's name is a hash of all its words, so once some are gone the name cannot be checked. The
change that forgets them therefore records a *masked hash*, in which every string is replaced by
the marker that would stand for it if it were forgotten. Forgetting does not alter that hash.
"""

import hashlib
import json
import re
from collections.abc import Callable, Container, Iterator
from typing import Any

from record.rules import fact_keys
from record.rules.change import Change, Row
from record.rules.subjects import ACKNOWLEDGED, CONFIRMED, EXCUSED
from record.support.text import canonical

Replace = Callable[[str], str]

_MARKER = re.compile(r"\[forgotten: [0-9a-f]{16}\]")
_TYPED_KEYS = ("title", "statement", "status", "no_check", "field")
_TYPED_NAMES = (fact_keys.TAG, fact_keys.FIELD)
_TYPED_MEMBERS = (
    *("caveat", "title", "reason", "why", "vouched"),
    *("pass_pattern", "fail_pattern", "args", "env"),
)
_REASONS = (EXCUSED, ACKNOWLEDGED, CONFIRMED)


def text_hash(words: str) -> str:
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()


def marker(words: str) -> str:
    return words if _MARKER.fullmatch(words) else f"[forgotten: {text_hash(words)[:16]}]"


def has_marker(text: str) -> bool:
    return bool(_MARKER.search(text))


def typed_texts(change: Change) -> Iterator[str]:
    """What a person typed that the change holds in itself, and not as a stored text."""
    found: list[str] = []

    def collect(words: str) -> str:
        found.append(words)
        return words

    _replace_typed(change, collect)
    return (words for words in found if words and not _MARKER.fullmatch(words))


def without(change: Change, hashes: Container[str]) -> Change:
    """The change with a marker in place of each typed text that has one of these hashes."""
    return _replace_typed(change, lambda w: marker(w) if text_hash(w) in hashes else w)


def masked_hash(change: Change) -> str:
    rows = [
        Row(subject, _rename(key, marker), canonical(_mask(json.loads(value))), replaces)
        for subject, key, value, replaces in change.rows
    ]
    return change._replace(reason=marker(change.reason), rows=rows).hash()


def _mask(value: Any) -> Any:
    if isinstance(value, dict):
        return {marker(_rename(name, marker)): _mask(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_mask, value))
    return marker(value) if isinstance(value, str) else value


def _replace_typed(change: Change, replace: Replace) -> Change:
    rows = [
        row._replace(key=_rename(row.key, replace), value=canonical(_value(row, replace)))
        for row in change.rows
    ]
    return change._replace(reason=replace(change.reason), rows=rows)


def _rename(key: str, replace: Replace) -> str:
    sort, _, name = key.partition(" ")
    return f"{sort} {replace(name)}" if key.startswith(_TYPED_NAMES) else key


def _value(row: Row, replace: Replace) -> Any:
    value, sort = json.loads(row.value), row.key.partition(" ")[0]
    about_entry = not row.subject.startswith("@")
    if sort in _TYPED_KEYS if about_entry else row.subject in _REASONS:
        return _all_strings(value, replace)
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("terms"), dict):  # The options of a run.
        return value | {"terms": _typed_members(value["terms"], replace)}
    if isinstance(value.get("stated"), dict):  # What a file stated, under the keys of its facts.
        stated = {_rename(key, replace): part for key, part in value["stated"].items()}
        value = value | {"stated": stated}
    if "unquoted" in value:
        value = value | {"unquoted": _all_strings(value["unquoted"], replace)}
    return _typed_members(value, replace)


def _typed_members(value: dict[str, Any], replace: Replace) -> dict[str, Any]:
    return {
        name: _all_strings(part, replace) if name in _TYPED_MEMBERS else part
        for name, part in value.items()
    }


def _all_strings(value: Any, replace: Replace) -> Any:
    if isinstance(value, dict):
        names = (_rename(n, replace) if n.startswith(_TYPED_NAMES) else replace(n) for n in value)
        return dict(zip(names, _all_strings(list(value.values()), replace), strict=True))
    if isinstance(value, list):
        return [_all_strings(part, replace) for part in value]
    return replace(value) if isinstance(value, str) else value
