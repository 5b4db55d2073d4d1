"""Rewrite a check's syntax tree so that its assertions call `asserts.Asserts`."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from functools import lru_cache
from importlib.util import decode_source
from types import CodeType
from typing import Any, NamedTuple

from record.worker import idioms
from record.worker.idioms import callee
from record.worker.statements import Scan, Statement, scan

NAME = "__record_asserts__"
"""The global through which rewritten code finds its `Asserts`."""

_MAY_ASSERT = re.compile(rb"[aA]ssert|raises|warns")


class Compiled(NamedTuple):
    code: CodeType
    scan: Scan

    def plain(self) -> Any:
        """As `marshal` can carry it."""
        return self.code, [tuple(each) for each in self.scan.statements], self.scan.seeded

    @classmethod
    def from_plain(cls, plain: Any) -> Compiled:
        code, statements, seeded = plain
        return cls(code, Scan([Statement(*each) for each in statements], seeded))


@lru_cache(maxsize=8)
def compile_check(source: bytes, path: str, function: str | None) -> Compiled:
    """Compile a check's file. `function` is the one that is the check, unless it is a script."""
    tree: Any = ast.parse(source, path)
    scanned = scan(tree)
    if _MAY_ASSERT.search(source):
        lines = decode_source(source).split("\n")

        def title(node: ast.stmt, last: int) -> str:
            return f"line {node.lineno}: {' '.join(lines[node.lineno - 1 : last])}"

        tree = Rewriter(title, function).visit(tree)
    return Compiled(compile(tree, path, "exec", dont_inherit=True, optimize=0), scanned)


class Rewriter(ast.NodeTransformer):
    """Each assertion becomes calls that carry its *site*: its name and its line.

    A failed assert lets the run go on only in the check function's own body. In a script, a
    helper or a `while` loop it guards what follows, so it raises as usual.
    """

    def __init__(self, title: Callable[[ast.stmt, int], str], function: str | None = None) -> None:
        """`title` names a statement, given its last line."""
        self._title, self._function = title, function
        self._stop = True

    def _within(self, node: ast.AST, stop: bool) -> ast.AST:
        outer, self._stop = self._stop, stop
        self.generic_visit(node)
        self._stop = outer
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if idioms.is_compiled(node):
            return node
        return self._within(node, stop=node.name != self._function)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node if idioms.is_compiled(node) else self._within(node, stop=True)

    def visit_While(self, node: ast.While) -> ast.AST:
        return self._within(node, stop=True)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        site = self._site(node)
        _capture_sides(node.test, site)
        message = [node.msg] if node.msg else []
        failure = _call("fails", site, ast.Constant(self._stop), *message)
        branch = ast.If(_call("holds", site, node.test), [ast.Pass()], [ast.Expr(failure)])
        return ast.fix_missing_locations(ast.copy_location(branch, node))

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if not idioms.is_assertion_call(node.value):
            return node
        site = self._site(node)
        managers = [_call("call", site)]
        if idioms.expects_assertion(node.value):
            managers.append(_call("expecting"))
        _capture_sides(node.value, site)
        return _surrounded([node], managers)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if idioms.raises_assertion(node):
            return _surrounded([node], [_call("call", self._site(node))])
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        managers = [item.context_expr for item in node.items]
        expecting = next(filter(idioms.expects_exception, managers), None)
        site = self._site(node, expecting.end_lineno) if expecting else None
        self.generic_visit(node)
        if any(map(idioms.expects_assertion, managers)):
            node.body = [_surrounded(node.body, [_call("expecting")])]
        return _surrounded([node], [_call("call", site)]) if site else node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        expecting = idioms.tries_for_assertion(node)
        site = self._site(node, node.body[0].end_lineno) if expecting else None
        self.generic_visit(node)
        if site:
            node.body = [_surrounded(node.body, [_call("expecting", site)])]
        return node

    def _site(self, node: ast.stmt, last: int | None = None) -> ast.expr:
        where, _, text = self._title(node, last or node.end_lineno or node.lineno).partition(": ")
        site: Any = (f"{where}: {' '.join(text.split())[:200]}", node.lineno)
        return ast.Constant(site)


def _capture_sides(test: ast.expr, site: ast.expr) -> None:
    """Have a comparison hand over the two things that it compares."""
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        test.left = _call("left", site, test.left)
        test.comparators = [_call("right", site, test.comparators[0])]
    elif isinstance(test, ast.Call) and callee(test).lower().endswith(("close", "equal")):
        pair = test.args[:2]
        if len(pair) == 2 and not any(isinstance(side, ast.Starred) for side in pair):
            test.args[:2] = [_call("left", site, pair[0]), _call("right", site, pair[1])]


def _surrounded(body: list[ast.stmt], managers: list[ast.expr]) -> ast.stmt:
    block = ast.With([ast.withitem(manager) for manager in managers], body)
    return ast.fix_missing_locations(ast.copy_location(block, body[0]))


def _call(method: str, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(NAME, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])
