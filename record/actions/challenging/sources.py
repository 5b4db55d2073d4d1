"""A Python file or a notebook, parsed so that a small edit can be written back into it."""

import ast
import io
import json
import re
import tokenize
import warnings
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

_MAGIC = re.compile(rb"^([ \t]*)([%!?].*|\w+ *= *[%!].*)$", re.MULTILINE)
_PYTHON_CELL_MAGICS = (b"%%time", b"%%capture")


class Edit(NamedTuple):
    """Replace the bytes from `start` up to `end` of a source's `code`."""

    start: int
    end: int
    text: str


class Position(NamedTuple):
    line: int
    cell: int | None
    """In a notebook, the cell's number among code cells. The line then counts from its start."""
    column: int


class Source:
    """Raises SyntaxError or ValueError if this Python cannot parse the content."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        self._notebook: Any = None
        self._cells: list[tuple[int, int]] = []
        """The index of each code cell, and the first line of `code` that belongs to it."""
        if path.lower().endswith(".ipynb"):
            self.code, parsable = self._read_notebook()
        else:
            self._encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            self.code = parsable = _uniform(content.decode(self._encoding))
        self.tree = _parse(parsable)
        self._starts = [0, *accumulate(len(line) + 1 for line in self.code.split(b"\n"))]

    @property
    def is_notebook(self) -> bool:
        return self._notebook is not None

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        end = self._starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return self._starts[node.lineno - 1] + node.col_offset, end

    def text(self, node: ast.expr) -> str:
        return self.code[slice(*self.span(node))].decode()

    def place(self, offset: int) -> Position:
        line = self.code.count(b"\n", 0, offset) + 1
        column = offset - self._starts[line - 1]
        for number, (_, first) in reversed(list(enumerate(self._cells, 1))):
            if first <= line:
                return Position(line - first + 1, number, column)
        return Position(line, None, column)

    def before_and_after(self, edit: Edit) -> tuple[str, str]:
        """The lines that an edit touches, joined into one, without it and with it."""
        start = self.code.rfind(b"\n", 0, edit.start) + 1
        end = (self.code + b"\n").index(b"\n", edit.end)
        after = self.code[start : edit.start] + edit.text.encode() + self.code[edit.end : end]
        return " ".join(self.code[start:end].decode().split()), " ".join(after.decode().split())

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """The file's content with these edits, which are in order and do not overlap."""
        parts, done = [], 0
        for start, end, text in edits:
            # Every line keeps its number, so that a notebook can be cut into its cells again.
            lost = self.code.count(b"\n", start, end) - text.count("\n")
            parts += [self.code[done:start], text.encode(), b" \\\n" * lost]
            done = end
        code = b"".join([*parts, self.code[done:]]).decode()
        if not self.is_notebook:
            return code.encode(self._encoding)
        lines, cells = code.split("\n"), list(self._notebook["cells"])
        ends = [first for _, first in self._cells[1:]] + [len(lines) + 1]
        for (index, first), end in zip(self._cells, ends, strict=False):
            cells[index] = {**cells[index], "source": "\n".join(lines[first - 1 : end - 1])}
        return json.dumps({**self._notebook, "cells": cells}).encode()

    def _read_notebook(self) -> tuple[bytes, bytes]:
        """Its code cells as one text; and the same with blanks over what is not Python."""
        self._notebook, line = json.loads(self.content), 1
        codes = []
        try:
            for index, cell in enumerate(self._notebook["cells"]):
                if cell["cell_type"] == "code":
                    codes.append(_uniform("".join(cell["source"])))
                    self._cells.append((index, line))
                    line += codes[-1].count(b"\n") + 1
        except (KeyError, TypeError):
            raise ValueError("it is not a notebook") from None
        return b"\n".join(codes), b"\n".join(map(_without_magics, codes))


def _uniform(text: str) -> bytes:
    return text.replace("\r\n", "\n").replace("\r", "\n").encode()


def _parse(code: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code.decode())


def _without_magics(cell: bytes) -> bytes:
    """A cell that parses as Python, with everything at the offset that it had."""
    blanked = _MAGIC.sub(lambda line: line[1] + b"_".ljust(len(line[2])), cell)
    if not cell.lstrip().startswith(b"%%") or cell.lstrip().startswith(_PYTHON_CELL_MAGICS):
        for attempt in (cell, blanked):
            try:
                _parse(attempt)
            except SyntaxError:
                continue
            return attempt
    return re.sub(rb"[^\n]", b" ", cell)
