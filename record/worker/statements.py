"""Find the statements that decide a check's verdict, and hash how each is written.

A later pass is compared with a failure by these hashes, to tell a repaired model from a check that
was made easier. They cover the condition, the `if`s and loops that lead to it, and the definitions
of its bound. They leave out layout, messages, the Python version, and how the observed side is
computed, which is the model's business.
"""

from __future__ import annotations

import ast
import builtins
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from record.worker import idioms
from record.worker.idioms import callee

_PARAMETERS = {
    "close": ("observed", "expected"),
    "mean": ("samples", "expected"),
    "that": ("condition",),
}
_LIBRARIES = {"numpy", "scipy", "pandas", "pytest", "math", "json", "pathlib", "pickle", "csv"}
_COMPARING = re.compile(r".*(close|[eE]qual|[lL]ess|Greater).*")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_UNHASHED = ("ctx", "kind", "type_comment")

Definitions = dict[str, list[ast.expr]]


class Statement(NamedTuple):
    """It is made before a check is forked, so every field is plain data."""

    role: str
    """A method of `Check`, or "assert", or "verdict" for one that runs only to report a result,
    or "call" for any other call that a test makes for its effect."""
    first: int
    last: int
    test: int
    """The first line of the test function that it is in, or 0."""
    form: str
    bound: str
    imported: list[str]
    """Names in its bound that come from other modules, whose values are known only in the run."""
    computed: list[str]
    """Which of "observed" and "expected" come from calls to the project's code."""


class Scan(NamedTuple):
    statements: list[Statement]
    seeded: list[str]
    """The outermost functions, or "" for the top level, that seed a generator with a constant."""


def scan(tree: ast.Module, earlier: Sequence[ast.stmt] = ()) -> Scan:
    """`earlier` are the definitions that a notebook's cell has from the cells before it."""
    return _Scanner(tree, earlier).result()


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:10]


def _text(node: Any) -> str:
    """Like `ast.dump`, but the same under every version of Python."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, list):
        return f"[{','.join(map(_text, node))}]"
    if not isinstance(node, ast.AST):
        return str(node)
    fields = (getattr(node, field, None) for field in node._fields if field not in _UNHASHED)
    return f"{type(node).__name__}({','.join([_text(field) for field in fields if field])})"


class _Context(NamedTuple):
    """Where a statement stands."""

    scopes: tuple[Definitions, ...]
    """Innermost first."""
    guards: tuple[ast.expr, ...] = ()
    """What decides whether it runs, and for which values."""
    test: int = 0
    function: str = ""

    def under(self, *guards: ast.expr) -> _Context:
        return _Context(self.scopes, (*self.guards, *guards), self.test, self.function)

    def definitions(self, name: str) -> list[ast.expr]:
        return next((scope[name] for scope in self.scopes if name in scope), [])


class _Found(NamedTuple):
    role: str
    node: ast.stmt | ast.expr
    parts: list[ast.expr]
    place: _Context


class _Scanner:
    def __init__(self, tree: ast.Module, earlier: Sequence[ast.stmt]) -> None:
        self._imports: dict[str, str] = {}
        self._found: list[_Found] = []
        self._seeds: list[tuple[ast.expr, _Context]] = []
        top = _Context(({},))
        self._block(list(earlier), top)
        self._found.clear()
        self._block(tree.body, top)

    def result(self) -> Scan:
        fixed = [place.function for seed, place in self._seeds if self._is_fixed(seed, place)]
        return Scan([self._hashed(found) for found in self._found], fixed)

    def _block(self, body: list[ast.stmt], place: _Context) -> list[ast.expr]:
        """Visit statements, and return the conditions under which they jump past what follows."""
        jumps: list[ast.expr] = []
        for node in body:
            jumps += self._visit(node, place.under(*jumps) if jumps else place)
        return jumps

    def _visit(self, node: ast.stmt, place: _Context) -> list[ast.expr]:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                package = (getattr(node, "module", None) or alias.name).partition(".")[0]
                self._imports[alias.asname or alias.name.partition(".")[0]] = package
        elif isinstance(node, _FUNCTIONS):
            first = min(each.lineno for each in (node, *node.decorator_list))
            test = place.test or (first if node.name.startswith("test") else 0)
            scopes = (_parameters(node.args), *place.scopes)
            self._block(node.body, _Context(scopes, (), test, place.function or node.name))
        elif isinstance(node, ast.ClassDef):
            self._block(node.body, place)
        elif isinstance(node, (ast.If, ast.While)):
            return self._branches(node, place)
        elif isinstance(node, (ast.For, ast.AsyncFor)):
            _define(node.target, node.iter, place.scopes[0])
            self._block([*node.body, *node.orelse], place.under(node.iter))
        elif isinstance(node, (ast.With, ast.AsyncWith)):
            managers = [item.context_expr for item in node.items]
            expecting = [each for each in managers if idioms.expects_exception(each)]
            if expecting:
                self._found.append(_Found("assert", expecting[0], expecting, place))
            hiding = [each for each in managers if callee(each) == "suppress"]
            return self._block(node.body, place.under(*expecting, *hiding))
        elif hasattr(node, "handlers"):
            attempt: Any = node
            caught = [handler.type or ast.Constant("any") for handler in attempt.handlers]
            rest = [each for handler in attempt.handlers for each in handler.body]
            jumps = self._block(attempt.body, place.under(*caught))
            self._block([*attempt.orelse, *attempt.finalbody, *rest], place)
            return jumps
        elif hasattr(node, "cases"):
            for case in node.cases:
                self._block(case.body, place)
        else:
            self._simple(node, place)
            if isinstance(node, (ast.Return, ast.Continue, ast.Break)):
                return [ast.Constant(type(node).__name__)]
        return []

    def _branches(self, node: ast.If | ast.While, place: _Context) -> list[ast.expr]:
        if idioms.is_main_guard(node):
            return self._block(node.body, place)
        self._calls(node.test, place)
        jumps = self._block(node.body, place.under(node.test))
        jumps += self._block(node.orelse, place.under(node.test, ast.Constant("else")))
        return [node.test, *jumps] if jumps and isinstance(node, ast.If) else []

    def _simple(self, node: ast.stmt, place: _Context) -> None:
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign)) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                _define(target, node.value, place.scopes[0])
        if self._calls(node, place):
            return
        if idioms.always_fails(node):
            self._found.append(_Found("verdict", node, [], place))
        elif isinstance(node, ast.Assert):
            self._found.append(_Found("assert", node, [node.test], place))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            if idioms.is_assertion_call(node.value):
                self._found.append(_Found("assert", node, [node.value], place))
            elif (conditions := idioms.reported_conditions(node.value)) is not None:
                self._found.append(_Found("verdict", node, conditions, place))
            elif place.test:
                self._found.append(_Found("call", node, [node.value], place))

    def _calls(self, node: ast.AST, place: _Context) -> bool:
        """Note the seeds and the comparisons of a `Check` within a node; say if it has the last."""
        before = len(self._found)
        for call in ast.walk(node):
            if isinstance(call, ast.Call):
                name = callee(call)
                if name in _PARAMETERS and idioms.may_be_comparison(call):
                    given = dict(zip(_PARAMETERS[name], call.args[1:]))
                    given.update((each.arg or "", each.value) for each in call.keywords)
                    parts = [given[each] for each in _PARAMETERS[name] if each in given]
                    self._found.append(_Found(name, call, parts, place))
                elif seed := idioms.seed_given(call):
                    self._seeds.append((seed, place))
        return len(self._found) > before and not isinstance(node, ast.Assert)

    def _hashed(self, found: _Found) -> Statement:
        role, node, parts, place = found
        observed: list[ast.expr] = []
        bounds: list[ast.expr] = []
        conditions = [*place.guards, *parts]
        if role in ("close", "mean"):
            observed, bounds, conditions = parts[:1], parts[1:], list(place.guards)
        named = self._named_conditions(conditions, place)
        for condition in (*conditions, *named):
            self._split(condition, place, observed, bounds)
        inputs = _reached(observed, place)
        # A name that both sides use is a setting of the experiment, and no part of the bound.
        own = {k: v for k, v in _reached(bounds, place).items() if k not in inputs}
        # The cases that a loop goes through are part of what is claimed.
        own.update(
            (name, values)
            for name, values in _reached(place.guards, place, deep=False).items()
            if all(isinstance(value, (ast.List, ast.Tuple)) for value in values)
        )
        defined = [value for values in own.values() for value in values]
        sides = {
            "observed": [*observed, *(value for values in inputs.values() for value in values)],
            "expected": [*bounds, *defined],
        }
        return Statement(
            role,
            node.lineno,
            node.end_lineno or node.lineno,
            place.test,
            form=short_hash(*map(_text, (*place.guards, *parts, *named))),
            bound=short_hash(*sorted(map(_text, defined))),
            imported=sorted(set(self._imported(sides["expected"], own))),
            computed=[side for side, nodes in sides.items() if self._is_computed(nodes)],
        )

    def _named_conditions(self, conditions: list[ast.expr], place: _Context) -> list[ast.expr]:
        """The definitions of names that stand for a condition, as `ok` does in `ok = x < 1`."""
        found: list[ast.expr] = []
        waiting = list(conditions)
        while waiting:
            for name in _names([waiting.pop()]):
                values = place.definitions(name)
                if values and values[0] not in found and any(map(idioms.is_condition, values)):
                    found += values
                    waiting += values
        return found

    def _split(
        self, condition: ast.expr, place: _Context, observed: list[ast.expr], bounds: list[ast.expr]
    ) -> None:
        """Sort the sides of each comparison within a condition into `observed` and `bounds`."""
        for node in ast.walk(condition):
            if isinstance(node, ast.Compare):
                sides = [node.left, *node.comparators]
            elif isinstance(node, ast.Call) and _COMPARING.fullmatch(callee(node)):
                sides = [*node.args, *(keyword.value for keyword in node.keywords)]
            else:
                continue
            if sides:
                seen = max(sides, key=lambda side: self._variability(side, place))
                bounds += [side for side in sides if side is not seen]
                value, target = idioms.distance_between(seen) or (seen, None)
                observed.append(value)
                bounds += [target] if target else []

    def _variability(self, side: ast.expr, place: _Context) -> tuple[bool, bool, bool]:
        """How much a side of a comparison looks like a result, and how little like a bound."""
        defined = [value for values in _reached([side], place).values() for value in values]
        literal, constant = not any(_names([side])), self._is_constant(side, place)
        return self._is_computed([side, *defined]), not constant, not literal

    def _is_constant(self, node: ast.expr, place: _Context) -> bool:
        reached = _reached([node], place)
        nodes = [node, *(value for values in reached.values() for value in values)]
        has_call = any(isinstance(each, ast.Call) for node in nodes for each in ast.walk(node))
        return all(reached.values()) and not has_call

    def _is_fixed(self, seed: ast.expr, place: _Context) -> bool:
        values = [seed, *(each for values in _reached([seed], place).values() for each in values)]
        unset = any(isinstance(each, ast.Constant) and each.value is None for each in values)
        return self._is_constant(seed, place) and not unset

    def _is_computed(self, nodes: list[ast.expr]) -> bool:
        for call in (each for node in nodes for each in ast.walk(node)):
            if isinstance(call, ast.Call):
                root = idioms.dotted(call.func).partition(".")[0]
                if root in self._imports:
                    if self._is_project_import(root):
                        return True
                elif isinstance(call.func, ast.Name) and not hasattr(builtins, root):
                    return True
        return False

    def _is_project_import(self, name: str) -> bool:
        package = self._imports[name]
        return package not in _LIBRARIES and package not in getattr(sys, "stdlib_module_names", ())

    def _imported(self, nodes: list[ast.expr], own: Definitions) -> Iterator[str]:
        if any(name in self._imports and self._is_project_import(name) for name in own):
            for name in (idioms.dotted(each) for node in nodes for each in ast.walk(node)):
                root = name.partition(".")[0]
                if root in own and root in self._imports and self._is_project_import(root):
                    yield name


def _names(nodes: Iterable[ast.expr]) -> Iterator[str]:
    return (each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name))


def _reached(nodes: Iterable[ast.expr], place: _Context, deep: bool = True) -> Definitions:
    """The names that these expressions depend on, each with what is assigned to it."""
    found: Definitions = {}
    waiting = list(_names(nodes))
    while waiting:
        name = waiting.pop()
        if name not in found:
            found[name] = place.definitions(name)
            waiting += _names(found[name]) if deep else ()
    return found


def _define(target: ast.expr, value: ast.expr, scope: Definitions) -> None:
    if isinstance(target, ast.Name):
        scope.setdefault(target.id, []).append(value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        paired = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
        for at, part in enumerate(target.elts):
            _define(part, value.elts[at] if paired else value, scope)  # type: ignore[attr-defined]
    elif isinstance(target, (ast.Subscript, ast.Starred)):
        _define(target.value, value, scope)


def _parameters(arguments: ast.arguments) -> Definitions:
    """A function's parameters, each with its default if it has one."""
    positional = [*arguments.posonlyargs, *arguments.args]
    scope: Definitions = {each.arg: [] for each in (*positional, *arguments.kwonlyargs)}
    with_defaults = [
        *zip(reversed(positional), reversed(arguments.defaults)),
        *zip(arguments.kwonlyargs, arguments.kw_defaults),
    ]
    scope.update((each.arg, [default]) for each, default in with_defaults if default)
    return scope
