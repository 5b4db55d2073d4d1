"""Printing to a terminal or a pipe. Nothing that passes through here is read as markup."""

import os
import re
import sys
import time
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from record.support import text as words

Part = str | tuple[str, str]
"""A text, or a text and its style."""

_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_WORD = re.compile(r"\S+\s*|\s+")
_LEAD = re.compile(r" {0,12}([-*•>] |\d{1,3}\. )?")
_WIDEST = 110

LOOKS = {
    **dict.fromkeys(("failing", "failed", "flaky"), ("✗", "bold red")),
    "undermined": ("✗", "red"),
    "error": ("!", "bold yellow"),
    **dict.fromkeys(("unconfirmed", "stale", "unrun", "missing"), ("?", "yellow")),
    **dict.fromkeys(("verified", "passed"), ("✓", "green")),
    "supported": ("✓", "cyan"),
    "unchecked": ("·", "dim"),
    "retired": ("-", "dim"),
}


def safe(text: str) -> str:
    """Control characters become visible escapes, so that a text cannot drive the terminal."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def mark(word: str) -> Part:
    return LOOKS[word][0] + " ", LOOKS[word][1]


def styled(word: str, width: int = 0) -> Part:
    """A standing or a state in its colour."""
    return word.ljust(width), LOOKS[word][1]


def dim(text: str) -> Part:
    return text, "dim"


def bold(text: str) -> Part:
    return text, "bold"


@lru_cache(maxsize=256)
def age(stamp: str | None) -> str:
    return words.age(time.time() - datetime.fromisoformat(stamp).timestamp()) if stamp else "never"


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """The reader has left. The work goes on, and the exit status still tells its result."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Screen:
    def __init__(self, *, errors: bool = False) -> None:
        file = sys.stderr if errors else sys.stdout
        self.console = _Console(file=file, highlight=False, markup=False, emoji=False)
        if not self.console.is_terminal and "COLUMNS" not in os.environ:
            self.console.width = 80
        self.width = self.console.width
        self._waiting: list[tuple[str, str]] = []

    def line(self, *parts: Part, clip: bool = True) -> None:
        """One line, cut short if it is too wide."""
        room, put = self.width if clip else sys.maxsize, self._waiting.append
        for text, style in _pieces(parts):
            # Only so much of a long text can matter, even if every other character is an accent.
            text = text[: 2 * room + 2] if clip else text
            length = _width(text)
            if length > room:
                start = set_cell_size(text, max(room - 1, 0))
                put((start.rstrip() + "…"[:room], style))
                break
            put((text, style))
            room -= length
        put(("\n", ""))

    def wrapped(
        self, *parts: Part, first: str = "", rest: str | None = None, most: int = 0
    ) -> None:
        """A paragraph whose lines start with `first`, then `rest`, and number `most` at most."""
        rest = " " * len(first) if rest is None else rest
        room = max(min(self.width, _WIDEST) - len(rest), 20)
        rows: list[list[tuple[str, str]]] = [[]]
        used = len(first) - len(rest)
        for text, style in _pieces(parts):
            fits = not most and used + _width(text) <= room
            for word in [text] if fits and text else _WORD.findall(text):
                length = _width(word.rstrip())
                for piece in chop_cells(word, room) if length > room else [word]:
                    if rows[-1] and used + min(length, room) > room:
                        rows.append([])
                        used = 0
                    rows[-1].append((piece, style))
                    used += _width(piece)
        if most and len(rows) > most:
            rows[most - 1 :] = [[*rows[most - 1][:-1], ("…", "")]]
        for number, row in enumerate(rows):
            row[-1:] = [(text.rstrip(), style) for text, style in row[-1:]]
            self.line(dim(rest if number else first), *row, clip=False)

    def markdown(self, text: str, indent: str = "") -> None:
        """Markdown as it was typed, wrapped, with its headings in bold."""
        for lead, block in _blocks(text):
            if lead is None:
                self.line(indent if block else "", block, clip=False)
            else:
                self.wrapped((block, "bold" if block.startswith("#") else ""), first=indent + lead)

    def heading(self, text: str, note: str = "") -> None:
        self.line()
        self.line((text, "bold underline"), dim(note and f"  {note}"))

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.wrapped((warning, "yellow"), first="! ")

    def diff(self, text: str, indent: str = "") -> None:
        for line in text.split("\n"):
            style = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")
            self.line(indent, (line, style), clip=False)

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        if self.console.color_system:
            segments = [Segment(text, Style.parse(style)) for text, style in waiting if text]
        else:
            segments = [Segment("".join([text for text, _ in waiting]))]
        self.console.print(Segments(segments), crop=False, end="")


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _pieces(parts: Iterable[Part]) -> Iterable[tuple[str, str]]:
    for part in parts:
        text, style = (part, "") if isinstance(part, str) else part
        if not text.isprintable():
            text = safe(text).replace("\n", " ").replace("\t", "    ")
        yield text, style


def _blocks(text: str) -> list[tuple[str | None, str]]:
    """Each paragraph or list item with its bullet; None marks a line that must not be wrapped."""
    blocks: list[tuple[str | None, list[str]]] = []
    fenced = open_ended = False
    for line in text.split("\n"):
        fence = line.lstrip().startswith(("```", "~~~"))
        fenced ^= fence
        lead = _LEAD.match(line)
        assert lead
        code = line.startswith("    ") and not (lead[1] or open_ended)
        if fenced or fence or code or line.startswith(("|", "$$")) or not line.strip():
            blocks.append((None, [line]))
        elif open_ended and not lead[1] and not line.startswith("#"):
            blocks[-1][1].append(line.strip())
        else:
            blocks.append((lead[0], [line[lead.end() :]]))
        open_ended = blocks[-1][0] is not None and not line.startswith("#")
    return [(lead, " ".join(lines)) for lead, lines in blocks]
