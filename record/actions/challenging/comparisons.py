"""Tell a check's comparisons from the model beneath them.

A mistake in a comparison, its tolerance or a control makes any check fail, even one that compares
a function with itself. So each comparison is followed back, through names and helper functions, to
the two values that it compares, and nothing on the way is open to planting.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Literal

from record.actions.challenging.gaps import Gap, compared_arguments, gaps
from record.actions.challenging.names import Names, first_name, is_literal, number
from record.worker.idioms import callee, last_name

Aspect = Literal["value", "gap", "shape", "count"]
"""What a comparison looks at. A gap is how far two values lie apart, a shape covers types too,
and a count is a `len`."""

_CLOSENESS = re.compile(r"(is|all)close|array_equ\w+|equals|identical")
_ORDERED_ASSERT = re.compile(r"assert.*(Less|Greater|_less).*")
_TRUTH_ASSERTS = ("assertTrue", "assertFalse", "assert_", "assertIsNone", "assertIsNotNone")
_QUANTIFIERS = ("all", "any", "bool", "int", "sum", "count_nonzero", "len", "values", "array")
_EXITS = ("exit", "_exit", "quit", "fail", "SystemExit")
_REPORTING = ("print", "pprint", "display", "warn", "measure", "savefig", "skip", "raises")
_REPORTERS = ("plt", "ax", "axes", "fig", "logging", "logger", "warnings", "sys")
_SIDES = ("observed", "samples", "expected", "actual", "desired", "condition", "first", "second")
_SHAPES = ("shape", "ndim", "size", "dtype", "dtypes", "columns", "keys")
_TYPE_TESTS = ("isinstance", "type", "callable", "hasattr", "assertIsInstance")
_TOLERANCE_NAME = re.compile("tol|eps|thresh", re.IGNORECASE)


class Comparisons:
    def __init__(self, names: Names, own: Collection[str]) -> None:
        """`own` are the paths of the check's own files."""
        self.links: set[ast.AST] = set()
        """Nodes that are part of a comparison, though what lies beneath them may be the model."""
        self.excluded: set[ast.AST] = set()
        """Nodes that hold nothing of the model, each with all that lies beneath it."""
        self.sides: dict[ast.expr, Aspect] = {}
        """The values that are compared."""
        self._names, self._own = names, own
        self._judged: set[ast.AST] = set()
        self._helpers: set[ast.AST] = set()
        self._spelling = cache(ast.dump)
        scopes = {names.scope[node] for node in names.scope if self._start_at(node)}
        testing = {scope for scope in scopes if names.source[scope].path in own}
        for node in names.scope:
            if testing and _only_reports(node):
                self.exclude(node)
            elif names.scope[node] in testing and names.is_project_call(node):
                self._exclude_chosen_inputs(node)

    def exclude(self, *nodes: ast.AST | None) -> None:
        for node in filter(None, nodes):
            if node not in self.excluded:
                self.excluded.update(ast.walk(node))

    def exclude_what_only_they_use(self) -> None:
        """Exclude the value of each variable that nothing of the model depends on."""
        names, size = self._names, -1
        while size != len(self.excluded):
            size = len(self.excluded)
            for variable, values in names.values.items():
                uses = names.uses(variable)
                live = [use for use in uses if use not in self.excluded]
                is_own = names.source[variable[0]].path in self._own
                # An unpacked value, as in `a, b = f(x)`, serves other variables too.
                alone = [v for v in values if not _is_unpacked(names.parent[v]) or is_literal(v)]
                if uses and not live:
                    self.exclude(*alone)
                elif uses and is_own and all(use in self.sides for use in live):
                    self.exclude(*filter(is_literal, values))

    def _start_at(self, node: ast.AST) -> bool:
        """Follow the comparison that this node makes. Returns whether it makes one."""
        match node:
            case ast.Assert(test, message):
                self._verdict(test)
                self.exclude(message)
            case ast.If(test, body, otherwise) if _announces(body) or _announces(otherwise):
                self._verdict(test)
            case ast.IfExp(test, ast.Constant(str()), ast.Constant(str())):
                self._verdict(test)
            case ast.Compare() if any(callee(each) == "print" for each in self._names.above(node)):
                self._verdict(node)
            case ast.With(items) if any(callee(i.context_expr) == "control" for i in items):
                self.exclude(node)
            case ast.Call(_, [status]) if callee(node) in _EXITS:
                self._verdict(status)
            case ast.Call():
                return self._start_at_call(node)
            case _:
                return False
        return True

    def _start_at_call(self, call: ast.Call) -> bool:
        name, given = callee(call), len(call.args) + len(call.keywords)
        on_check = isinstance(call.func, ast.Attribute) and first_name(call) not in ("np", "numpy")
        if on_check and given >= {"close": 3, "mean": 3, "that": 2}.get(name, 99):
            self._comparing_call(call, call.args[1:], truth=name == "that")
        elif name.startswith("assert") and not self._names.called(call):
            self._comparing_call(call, call.args, truth=name in _TRUTH_ASSERTS)
        else:
            return False
        return True

    def _comparing_call(self, call: ast.Call, arguments: list[ast.expr], *, truth: bool) -> None:
        """The first arguments are what is compared, and all the others are tolerances."""
        named = [each.value for each in call.keywords if each.arg in _SIDES]
        compared = [*arguments, *named][: 1 if truth else 2]
        self.links.add(call)
        for each in (*call.args, *(keyword.value for keyword in call.keywords)):
            if each not in compared:
                self._tolerance(each)
        if len(compared) == 2:
            self._pair(*compared, ordered=bool(_ORDERED_ASSERT.fullmatch(callee(call))))
        elif compared:
            self._verdict(compared[0])

    def _verdict(self, node: ast.expr) -> None:
        """Follow an expression whose truth decides the outcome."""
        if node in self._judged:
            return
        self._judged.add(node)
        names = self._names
        inner: list[ast.expr] = []
        match node:
            case _ if is_literal(node) or isinstance(node, ast.JoinedStr):
                # As in `if error > limit: ok = False`.
                self.exclude(node)
                inner = self._conditions_above(node)
            case ast.Compare(left, operators, rights):
                for one, operator, other in zip([left, *rights], operators, rights, strict=False):
                    ordered = isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
                    self._pair(one, other, ordered=ordered)
            case ast.BoolOp(_, parts) | ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                inner = parts
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
                inner = [left, right]
            case ast.UnaryOp(ast.Not() | ast.Invert(), part):
                inner = [part]
            case ast.IfExp(test, one, other):
                inner = [test, one, other]
            case ast.ListComp(element, loops) | ast.GeneratorExp(element, loops):
                inner = [element, *(condition for loop in loops for condition in loop.ifs)]
            case ast.Call(function, arguments) if _CLOSENESS.fullmatch(callee(node)):
                receiver = [getattr(function, "value", function)] if len(arguments) == 1 else []
                self._comparing_call(node, [*receiver, *arguments], truth=False)
            case ast.Call(function, arguments) if callee(node) in _QUANTIFIERS:
                inner = arguments[:1] or [getattr(function, "value", function)]
            case ast.Call() if helpers := list(filter(self._is_helper, names.called(node))):
                self._helpers.update(helpers)
                inner = [value for helper in helpers for value in names.returned(helper)]
            case ast.Name() if values := [*names.assigned(node), *self._arguments(node)]:
                collected = [v for v in values if callee(names.parent[v]) == "append"]
                inner = values + [c for value in collected for c in self._conditions_above(value)]
            case _:
                self._side(node, self._aspect(node))
                return
        self.links.add(node)
        for each in inner:
            self._verdict(each)

    def _pair(self, one: ast.expr, other: ast.expr, *, ordered: bool) -> None:
        """Follow two expressions that are compared with each other."""
        one, other = self._without_approx(one), self._without_approx(other)
        for value, bound in ((one, other), (other, one)):
            found = gaps(self._names, value) if ordered or number(bound) == 0 else []
            distances = [gap for gap in found if gap.is_distance]
            if distances or (found := [g for g in found if g.is_plain and self._is_fixed(bound)]):
                self._follow(distances or found)
                self._side(value, "gap")
                bounds = [gap for gap in gaps(self._names, bound) if gap.is_distance]
                self._follow(bounds) if bounds else self._tolerance(bound)
                return
            if not ordered and number(bound) == 0 and self._counts_violations(value):
                self.exclude(bound)
                self._verdict(value)
                return
            if 0.5 <= (number(bound) or 0) <= 2:
                for ratio in (value, *self._names.assigned(value)):
                    if isinstance(ratio, ast.BinOp) and isinstance(ratio.op, ast.Div):
                        self.links.add(ratio)
                        self._exclude_twins(ratio.left, ratio.right)
        aspects = {self._aspect(one), self._aspect(other)} - {"value"}
        for side in (one, other):
            self._side(side, min(aspects, default="value"))
        self._exclude_twins(one, other)

    def _follow(self, found: Iterable[Gap]) -> None:
        for gap in found:
            self.links.update(gap.path)
            self.exclude(*gap.scales)
            for step in gap.path:
                self._helpers.update(self._names.called(step))
                self.exclude(*filter(is_literal, getattr(step, "args", ())))
                self.exclude(*filter(is_literal, self._names.assigned(step)))
            if gap.difference not in self._judged:
                self._judged.add(gap.difference)
                self._pair(gap.difference.left, gap.difference.right, ordered=False)

    def _side(self, node: ast.expr, aspect: Aspect) -> None:
        if is_literal(node):
            self.exclude(node)
        elif node not in self.sides:
            self.sides[node] = aspect
            for argument in self._arguments(node):
                self._side(argument, self._aspect(argument) if aspect == "value" else aspect)

    def _tolerance(self, node: ast.expr) -> None:
        if node in self.excluded:
            return
        self.exclude(node)
        for part in ast.walk(node):
            if part is node or _TOLERANCE_NAME.search(last_name(part)):
                values = [
                    v for at in self._names.meanings(part) for v in self._names.values.get(at, ())
                ]
                for value in (*values, *self._arguments(part)):
                    self._tolerance(value)

    def _without_approx(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Call) and callee(node) == "approx" and node.args:
            self.links.add(node)
            for each in (*node.args[1:], *(keyword.value for keyword in node.keywords)):
                self._tolerance(each)
            return node.args[0]
        return node

    def _exclude_twins(self, one: ast.expr, other: ast.expr) -> None:
        """What is written out on both sides would be changed on one alone, and always be caught."""
        left, right = self._beneath(one), self._beneath(other)
        left, right = left - right, right - left
        shared = set(map(self._spelling, left)) & set(map(self._spelling, right))
        self.exclude(*(node for node in left | right if self._spelling(node) in shared))

    def _beneath(self, side: ast.expr) -> set[ast.AST]:
        """The computations and the assigned values that a side is made of, in its own file."""
        found: set[ast.AST] = set()
        waiting = [side]
        while waiting:
            if (value := waiting.pop()) not in found:
                found.add(value)
                for part in ast.walk(value):
                    waiting += [*self._names.assigned(part), *self._arguments(part)]
                    if isinstance(part, ast.Call | ast.BinOp | ast.Subscript):
                        waiting.append(part)
        return {node for node in found if not isinstance(node, ast.Name)}

    def _exclude_chosen_inputs(self, call: ast.AST) -> None:
        """The numbers with which a check calls the model are its own choice, never a mistake."""
        assert isinstance(call, ast.Call)
        self.links.add(call)
        self.exclude(*filter(is_literal, (*call.args, *(each.value for each in call.keywords))))

    def _arguments(self, node: ast.AST) -> list[ast.expr]:
        """What is passed for a parameter, if it is a parameter of a helper that compares."""
        if self._names.scope.get(node) in self._helpers:
            return self._names.passed(node)
        return compared_arguments(self._names, node)

    def _is_helper(self, function: ast.AST) -> bool:
        """Whether a function judges values, as `agrees(a, b)` does and `is_prime(n)` does not."""
        names = self._names
        if names.source[function].path in self._own and not any(_parameters(function)):
            return True
        for node in (part for value in names.returned(function) for part in self._beneath(value)):
            for part in ast.walk(node):
                if _CLOSENESS.fullmatch(callee(part)):
                    return True
                if isinstance(part, ast.Compare):
                    found = gaps(names, part.left)
                    pairs = [
                        (g.difference.left, g.difference.right) for g in found if g.is_distance
                    ]
                    if isinstance(part.ops[0], ast.Eq):
                        pairs.append((part.left, part.comparators[0]))
                    if any(not is_literal(a) and not is_literal(b) for a, b in pairs):
                        return True
        return False

    def _conditions_above(self, node: ast.AST) -> list[ast.expr]:
        inside = (each for each in self._names.above(node) if isinstance(each, ast.If))
        return [each.test for each in inside if self._names.scope[each] is self._names.scope[node]]

    def _counts_violations(self, node: ast.expr) -> bool:
        values = self._names.assigned(node)
        counter = len(values) > 1 and all(map(is_literal, values))
        return counter or any(callee(each) in _QUANTIFIERS for each in (node, *values))

    def _is_fixed(self, node: ast.expr) -> bool:
        return all(map(is_literal, self._names.assigned(node) or [node]))

    def _aspect(self, node: ast.expr) -> Aspect:
        for each in (node, *self._names.assigned(node)):
            while isinstance(each, ast.Subscript):
                each = each.value
            is_none = isinstance(each, ast.Constant) and each.value is None and each is node
            attribute = each.attr if isinstance(each, ast.Attribute) else callee(each)
            if is_none or attribute in _SHAPES or attribute in _TYPE_TESTS:
                return "shape"
            if callee(each) == "len":
                return "count"
        return "value"


def _announces(block: list[ast.stmt]) -> bool:
    """Whether a branch gives a verdict: it raises, exits, or does nothing but print."""
    calls = [getattr(statement, "value", None) for statement in block]
    ends = any(isinstance(each, ast.Raise) for each in block) or any(
        callee(c) in _EXITS for c in calls
    )
    return ends or (bool(block) and all(callee(each) == "print" for each in calls))


def _only_reports(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        call = node.value
        drawing = isinstance(call.func, ast.Attribute) and first_name(call) in _REPORTERS
        return callee(call) in _REPORTING or (drawing and callee(call) not in _EXITS)
    return False


def _is_unpacked(statement: ast.AST) -> bool:
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    return len(targets) > 1 or isinstance(targets[0], ast.Tuple | ast.List)


def _parameters(function: ast.AST) -> Iterator[ast.arg]:
    return (
        node for node in ast.walk(getattr(function, "args", function)) if isinstance(node, ast.arg)
    )
