"""Recognise an expression that measures how far two values lie apart, such as `abs(a - b) / b`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from record.actions.challenging.names import Names, number
from record.worker.idioms import callee

_DISTANCES = {"abs", "fabs", "absolute", "norm", "square", "hypot"}
_SUMMARIES = {
    *("max", "amax", "nanmax", "maximum", "min", "mean", "nanmean", "median", "sum", "fsum", "std"),
    *("ptp", "sqrt", "log", "log10", "round", "float", "item", "array", "asarray", "ravel"),
    *("flatten", "to_numpy", "list", "sorted"),
}
_DEEPEST = 14


class Gap(NamedTuple):
    difference: ast.BinOp
    path: tuple[ast.AST, ...]
    """The nodes that lead from the expression down to the difference."""
    scales: tuple[ast.expr, ...]
    """What the difference is divided by, multiplied by or raised to on the way."""
    is_distance: bool
    """Whether its sign is removed on the way."""
    is_plain: bool
    """Whether the way leads through no arithmetic and no function of the project."""


def gaps(names: Names, expression: ast.expr) -> list[Gap]:
    """The differences that an expression sums up, through any names and helper functions."""
    visited: set[ast.AST] = set()

    def search(
        node: ast.expr, path: tuple[ast.AST, ...], scales: tuple[ast.expr, ...], *flags: bool
    ) -> Iterator[Gap]:
        distance, plain = flags
        if node in visited or len(path) > _DEEPEST:
            return
        visited.add(node)
        path = (*path, node)
        inner: list[ast.expr] = []
        match node:
            case ast.BinOp(_, ast.Sub(), _):
                yield Gap(node, path, scales, distance, plain)
            case ast.BinOp(left, ast.Add(), right):
                inner, plain = [left, right], False
            case ast.BinOp(left, ast.Div() | ast.Mult() | ast.Pow() as operator, right):
                if isinstance(operator, ast.Mult) and number(left) is not None:
                    left, right = right, left
                distance |= isinstance(operator, ast.Pow) and number(right) == 2
                inner, scales, plain = [left], (*scales, right), False
            case ast.Call(function, arguments) if callee(node) in _DISTANCES | _SUMMARIES:
                distance |= callee(node) in _DISTANCES
                inner = [*arguments, *filter(None, [getattr(function, "value", None)])]
                inner += [value for each in names.called(node) for value in names.returned(each)]
            case ast.Call():
                inner = [value for each in names.called(node) for value in names.returned(each)]
                plain = False
            case ast.ListComp(element) | ast.GeneratorExp(element):
                inner = [element]
            case ast.List(elements) | ast.Tuple(elements):
                inner = elements
            case ast.Subscript(value) | ast.Attribute(value) | ast.UnaryOp(_, value):
                inner = [value]
            case ast.Name():
                inner = names.assigned(node) or compared_arguments(names, node)
        for each in inner:
            yield from search(each, path, scales, distance, plain)

    return list(search(expression, (), (), False, True))


def compared_arguments(names: Names, node: ast.AST) -> list[ast.expr]:
    """What is passed for a parameter of a helper that returns nothing, and so only checks."""
    passed = names.passed(node)
    return passed if passed and not names.returned(names.scope[node]) else []
