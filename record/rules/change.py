"""A change: the unit of writing, of history and of sharing."""

import hashlib
import sys
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from record.rules import fact_keys
from record.support.text import canonical

_ROWS_AT_ONCE = 10_000


class Row(NamedTuple):
    subject: str
    key: str
    value: str
    """Canonical JSON."""
    replaces: str = ""
    """The changes whose value for this key is superseded, joined by spaces."""

    @classmethod
    def interned(cls, subject: str, key: str, value: str, replaces: str = "") -> "Row":
        """A large change repeats its subjects, keys and short values many times over."""
        value = sys.intern(value) if len(value) < 24 else value
        return cls(sys.intern(subject), sys.intern(key), value, sys.intern(replaces))


class Change(NamedTuple):
    parents: Sequence[str]
    tick: int
    """Microseconds since 1970, raised if need be so that a change follows all that it knew."""
    author: str
    time: str
    reason: str
    texts: Mapping[str, str | None]
    """The hashes of the texts that it brings, each with the path of its file if it has one."""
    rows: Sequence[Row]

    def hash(self) -> str:
        """The SHA-256 of its canonical JSON, which is made a piece at a time to save memory."""
        digest = hashlib.sha256(canonical(self[:-1])[:-1].encode() + b",[")
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            piece = canonical(self.rows[start : start + _ROWS_AT_ONCE])[1:-1]
            digest.update(("," * bool(start) + piece).encode())
        digest.update(b"]]")
        return digest.hexdigest()

    def lacks_words(self, name: str) -> bool:
        """Whether words were forgotten since it was given this name."""
        held = (part for row in self.rows for part in (row.key, row.value))
        marked = "[forgotten: " in self.reason or any("[forgotten: " in part for part in held)
        return marked and self.hash() != name


def note_key(note: Mapping[str, str], taken: Container[str]) -> str:
    """A note is named by its content, so that the same one in a file or a clone is not doubled."""
    key = fact_keys.NOTE + hashlib.sha256(canonical(note).encode()).hexdigest()[:16]
    while key in taken:
        key += "+"
    return key
