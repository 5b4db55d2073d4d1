"""YAML front matter, with every value kept as the text that was typed."""

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from record.errors import BadText
from record.support.limits import MOST_FRONT_MATTER, MOST_NESTING

# PyYAML can be built without libyaml. It then does the same work, about ten times slower.
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DUMPER: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)

_OPENING = re.compile(r"\s*+---[ \t]*\n")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
# TOML, or YAML below a comment or a heading.
_MISPLACED = re.compile(
    r"\s*+(?:\+\+\+\n|(?:<!--|# )[^\n]*+\s*+---\n[a-z_]+:\s(?:[^\n]++\n)+?---\n)"
)
LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
"""What YAML counts as the end of a line."""
_COMMENT = re.compile(r"[ \t]++#(\w?)")
# What YAML 1.1 or 1.2 reads as a number, a date, a truth value or null.
_NOT_TEXT = re.compile(
    r"|~|null|true|false|yes|no|on|off|[-+]?\.(?:inf|nan)|[-+]?0[xob][0-9a-f_]+"
    r"|[-+]?(?:[0-9][0-9_:]*+\.?|\.[0-9])[0-9_]*+(?:e[-+]?[0-9]+)?"
    r"|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[t ]+[0-9][-+0-9:. z]*)?",
    re.I,
)


class Unquoted(str):
    """Text such as `3` or `false`, typed without quotes: other programs do not read it as text."""

    __slots__ = ()


@dataclass
class FrontMatter:
    fields: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    """The line of each key."""
    commented: dict[str, int] = field(default_factory=dict)
    """The keys with an unquoted value that ends at a #, each with the line of that value."""
    cut_short: dict[str, int] = field(default_factory=dict)
    """Those where the # looks like part of the value, as in `Trial #2`."""


def needs_quotes(text: str) -> bool:
    """Whether other programs would read this as something other than text."""
    return bool(_NOT_TEXT.fullmatch(text))


def is_null(value: object) -> bool:
    return isinstance(value, Unquoted) and value.lower() in ("", "~", "null")


def span(text: str) -> tuple[int, int, int] | None:
    """Where the YAML starts and ends, and where the rest of the file starts."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    closing = _CLOSING.search(text, opening.end() - 1)
    if not closing:
        raise BadText("the front matter is never closed; end it with a line of ---")
    if closing.start() > MOST_FRONT_MATTER:
        raise BadText(f"the front matter is over the limit of {MOST_FRONT_MATTER:,} characters")
    return opening.end(), closing.start() + 1, closing.end()


def cut(text: str) -> tuple[str | None, int]:
    """The front matter, on its true lines, or None; and where the rest starts."""
    if not (found := span(text)):
        return None, 0
    start, end, rest = found
    return "\n" * text.count("\n", 0, start) + text[start:end], rest


def refuse_misplaced(text: str) -> None:
    """Front matter that was taken for prose would lose its status and links without a word."""
    if _MISPLACED.match(text):
        raise BadText("front matter must be YAML between lines of ---, at the very top; move it")


def parse(source: str) -> FrontMatter:
    reader = _Reader(source)
    try:
        found = [reader.value(e, 0) for e in reader.events if isinstance(e, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "end of stream" in str(error.problem) else error.problem_mark
        cause = f"the front matter is not valid YAML ({error.problem}); quote any value with : or #"
        raise BadText(cause, mark.line + 1 if mark else 1) from None
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, source.find(chr(error.character))) + 1
        raise BadText("the front matter holds a control character; remove it", line) from None
    if found and (len(found) > 1 or not isinstance(found[0], dict)):
        raise BadText("the front matter must be `key: value` lines", 2)
    reader.read.fields = found[0] if found else {}
    return reader.read


class _Reader:
    """Builds values from the parser's events, refusing what could make a small file large."""

    def __init__(self, source: str) -> None:
        self.events: Iterator[Any] = yaml.parse(source, LOADER)
        self.read = FrontMatter()
        self._lines = LINE_BREAK.split(source) if "#" in source else []
        self._key = ""

    def value(self, event: Any, depth: int) -> Any:
        kind, line = type(event), event.start_mark.line + 1
        if kind is yaml.AliasEvent or event.anchor or (event.tag and event.tag[:4] != "tag:"):
            raise BadText(
                "YAML aliases, anchors and tags are not allowed;"
                " quote a value that starts with * & !",
                line,
            )
        if kind is yaml.ScalarEvent:
            return event.value if event.style or event.tag else self._unquoted(event)
        if depth >= MOST_NESTING:
            raise BadText(f"it nests more than {MOST_NESTING} deep", line)
        if kind is yaml.MappingStartEvent:
            return self._mapping(depth)
        items = []
        while type(item := next(self.events)) is not yaml.SequenceEndEvent:
            items.append(self.value(item, depth + 1))
        return items

    def _unquoted(self, event: Any) -> str:
        end = event.end_mark
        line = self._lines[end.line] if end.line < len(self._lines) else ""
        if comment := _COMMENT.match(line, end.column):
            self.read.commented.setdefault(self._key, end.line + 1)
            if comment[1]:
                self.read.cut_short[self._key] = end.line + 1
        text: str = event.value
        return Unquoted(text) if needs_quotes(text) else text

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping = {}
        while type(item := next(self.events)) is not yaml.MappingEndEvent:
            key, line = self.value(item, depth + 1), item.start_mark.line + 1
            if not isinstance(key, str):
                cause = "a key must be plain text; quote a value that starts with { or ["
                raise BadText(cause, line)
            key = sys.intern(str(key))
            if key in mapping:
                raise BadText(f"the key {key!r} is a duplicate; keep one", line)
            if not depth:
                self._key, self.read.lines[key] = key, line
            mapping[key] = self.value(next(self.events), depth + 1)
        return mapping


def unquoted_in(value: Any) -> list[str]:
    """The `Unquoted` texts in a value, at any depth."""
    if isinstance(value, str):
        return [str(value)] if isinstance(value, Unquoted) else []
    items = value.values() if isinstance(value, dict) else value
    return sorted({text for item in items for text in unquoted_in(item)})


def with_unquoted(value: Any, texts: list[str]) -> Any:
    """The value, with these texts marked to be written without quotes."""
    if isinstance(value, dict):
        return {key: with_unquoted(item, texts) for key, item in value.items()}
    if isinstance(value, list):
        return [with_unquoted(item, texts) for item in value]
    return Unquoted(value) if value in texts else value


class _Dumper(_DUMPER):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True

    def text(self, text: str) -> Any:
        tag = "tag:yaml.org,2002:str"
        if isinstance(text, Unquoted):
            tag = self.resolve(yaml.ScalarNode, str(text), (True, False))
            return self.represent_scalar(tag, str(text))
        return self.represent_scalar(tag, text, "'" if needs_quotes(text) else None)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(Unquoted, _Dumper.text)


def dump(fields: Mapping[str, Any]) -> str:
    text = yaml.dump(
        dict(fields), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30
    )
    return f"---\n{text}---\n"
