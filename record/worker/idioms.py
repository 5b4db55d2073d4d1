"""Recognise the ways in which Python code asserts, expects an exception, or reports a verdict."""

from __future__ import annotations

import ast
import re

# Any other name could be a helper that asserts nothing, so only libraries' forms count.
_LIBRARY_ASSERT = re.compile(r"assert_(\w+_)?(allclose|close|equal|less|max_ulp|equal_nulp)")
_UNITTEST_ASSERT = re.compile(r"assert[A-Z]\w*")
_EXPECTING = re.compile(r"(assert_)?(raises(_regex)?|warns)|assert(Raises|Warns)(Regex)?")
_REPORTING = re.compile(r"_?(assert|check|verify|expect|require)(_\w*)?")
_FAIL = re.compile(r"\bFAIL(ED)?\b")
_SEEDING = {"seed", "default_rng", "RandomState", "Random", "SeedSequence", "PCG64", "MT19937"}
_SEEDING |= {"manual_seed", "set_seed", "PRNGKey"}
_COMPILERS = re.compile(r"n?jit|jitclass|(gu)?vectorize|cfunc|stencil|script")
_EXITS = ("exit", "_exit", "quit", "SystemExit")
_REDUCTIONS = ("all", "any", "allclose", "isclose", "array_equal")


def last_name(node: ast.AST | None) -> str:
    """The last part of a name: "exit" for `sys.exit`. Empty for any other expression."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def callee(node: ast.AST | None) -> str:
    """The last name of what a node calls; empty if it is no call."""
    return last_name(getattr(node, "func", None))


def dotted(node: ast.AST) -> str:
    """A name with its attributes, such as "np.random.seed"; "" for any other expression."""
    if isinstance(node, ast.Attribute):
        start = dotted(node.value)
        return start and f"{start}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and last_name(getattr(node.test, "left", None)) == "__name__"


def is_compiled(node: ast.AST) -> bool:
    """Whether numba or its like compiles this definition, so that it never runs as Python."""
    decorators = getattr(node, "decorator_list", ())
    return any(_COMPILERS.fullmatch(callee(each) or last_name(each)) for each in decorators)


def is_assertion_call(call: ast.expr) -> bool:
    """Whether this is the like of `np.testing.assert_allclose(...)` or `self.assertEqual(...)`."""
    if not isinstance(call, ast.Call):
        return False
    name = callee(call)
    of_unittest = _UNITTEST_ASSERT.fullmatch(name) and dotted(call.func).startswith("self.")
    return bool(of_unittest or _LIBRARY_ASSERT.fullmatch(name) or expects_exception(call))


def may_be_comparison(call: ast.Call) -> bool:
    """Whether a call of `close`, `mean` or `that` could be a `Check`'s, and not, say, numpy's."""
    receiver = dotted(call.func).partition(".")[0]
    given = len(call.args) + len(call.keywords)
    return receiver not in ("np", "numpy") and given >= (2 if callee(call) == "that" else 3)


def expects_exception(call: ast.expr) -> bool:
    return isinstance(call, ast.Call) and bool(_EXPECTING.fullmatch(callee(call)))


def expects_assertion(call: ast.expr) -> bool:
    """Whether this is the like of `pytest.raises(AssertionError)`."""
    if not isinstance(call, ast.Call) or "raises" not in callee(call).lower():
        return False
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return expects_exception(call) and bool(given) and _covers_assertions(given[0])


def tries_for_assertion(node: ast.Try) -> bool:
    """Whether a `try` catches AssertionError, and fails unless one is raised."""
    if not any(_covers_assertions(handler.type) for handler in node.handlers):
        return False
    last = node.body[-1]
    if isinstance(last, ast.Raise) and not raises_assertion(last) and len(node.body) > 1:
        return all(last_name(handler.type) == "AssertionError" for handler in node.handlers)
    return any(
        isinstance(each, ast.Raise) or always_fails(each) or _reports_only_failure(each)
        for each in node.orelse
    )


def always_fails(node: ast.stmt) -> bool:
    """Whether a statement fails the check merely by being reached."""
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, ast.Raise):
        return raises_assertion(node) or _exits_badly(node.exc)
    return isinstance(node, ast.Expr) and (callee(node.value) == "fail" or _exits_badly(node.value))


def reported_conditions(call: ast.Call) -> list[ast.expr] | None:
    """What decides a call that prints FAIL, exits, or hands a condition to a checking helper.

    None if the call does none of these.
    """
    name = callee(call)
    if name in _EXITS:
        return list(call.args)
    if _prints_failure(call):
        return [each.test for each in ast.walk(call) if isinstance(each, ast.IfExp)]
    if _REPORTING.fullmatch(name) or (name != "print" and any(map(_compares, call.args))):
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        return [each for each in given if not is_text(each)]
    return None


def is_condition(node: ast.expr) -> bool:
    return _compares(node) or (isinstance(node, ast.Constant) and isinstance(node.value, bool))


def distance_between(node: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The `a` and `b` of `abs(a - b)`."""
    if isinstance(node, ast.Call) and callee(node) in ("abs", "fabs") and node.args:
        inner = node.args[0]
        if isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.Sub):
            return inner.left, inner.right
    return None


def seed_given(call: ast.Call) -> ast.expr | None:
    """The seed, if this call seeds a random generator with one."""
    given = [*call.args, *(each.value for each in call.keywords if each.arg in ("seed", "a"))]
    return given[0] if given and callee(call) in _SEEDING else None


def _compares(node: ast.expr) -> bool:
    negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    if callee(node) == "bool":
        return True
    return negation or isinstance(node, (ast.Compare, ast.BoolOp)) or callee(node) in _REDUCTIONS


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _prints_failure(node: ast.AST) -> bool:
    texts = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return any(isinstance(text, str) and _FAIL.search(text) for text in texts)


def _reports_only_failure(node: ast.stmt) -> bool:
    call = getattr(node, "value", None)
    return isinstance(call, ast.Call) and _prints_failure(call) and not reported_conditions(call)


def raises_assertion(node: ast.Raise) -> bool:
    return "AssertionError" in (callee(node.exc), last_name(node.exc))


def _exits_badly(call: ast.expr | None) -> bool:
    if not isinstance(call, ast.Call) or callee(call) not in _EXITS or not call.args:
        return False
    return is_text(call.args[0]) or (
        isinstance(call.args[0], ast.Constant) and bool(call.args[0].value)
    )


def _covers_assertions(caught: ast.expr | None) -> bool:
    if isinstance(caught, ast.Tuple):
        return any(map(_covers_assertions, caught.elts))
    return caught is None or last_name(caught) in ("AssertionError", "Exception", "BaseException")
