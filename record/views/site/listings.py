"""A check's source, highlighted, as numbered lines."""

import ast
import warnings
from functools import cached_property

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_for_filename

from record.views.graph.looks import printable

_HIGHLIGHTED = 200_000
"""A longer file is shown plain."""


class Listing:
    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def _lines(self) -> list[Markup]:
        known = len(self._text) <= _HIGHLIGHTED and find_lexer_class_for_filename(self._path)
        lexer = (known or TextLexer)(stripnl=False)
        html = highlight(printable(self._text), lexer, HtmlFormatter(nowrap=True))
        return [Markup(line) for line in html.split("\n")[:-1]]

    @cached_property
    def _functions(self) -> dict[str, slice]:
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self._text)
        except (SyntaxError, ValueError, RecursionError):  # A check can be kept and not compile.
            return {}
        return {
            node.name: slice(_first_line(node) - 1, node.end_lineno)
            for node in tree.body
            if isinstance(node, ast.FunctionDef)
        }

    def lines(self, function: str = "") -> list[tuple[int, Markup]]:
        """Those of one function, if the file plainly defines it, and otherwise all."""
        part = self._functions.get(function, slice(0, None)) if function else slice(0, None)
        return list(enumerate(self._lines[part], part.start + 1))


def _first_line(function: ast.FunctionDef) -> int:
    return min((each.lineno for each in function.decorator_list), default=function.lineno)
