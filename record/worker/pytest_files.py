"""Tell, from a file's text alone, whether a check in it is for pytest to run."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterator

from record.worker import idioms
from record.worker.idioms import callee, last_name

_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_MAY_HOLD_TESTS = re.compile(rb"def\s+test|class\s+Test|TestCase|pytest")
_CHECK_METHODS = ("close", "mean", "that", "control", "measure")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# A script that mentions one of these finds its own tests.
_DISCOVERY = {"globals", "locals", "vars", "getmembers"}
_UNITTEST_RUNNERS = {"main", "TextTestRunner", "loadTestsFromModule", "loadTestsFromTestCase"}


def is_test_file(path: str) -> bool:
    """Whether a file defines tests and leaves them to be run, so that it is no script."""
    named_so = bool(_TEST_FILE.fullmatch(os.path.basename(path)))
    tree = _parse(path, even_without_tests=named_so)
    if tree is None:
        return False
    acts = any(map(_acts, tree.body))
    if not any(map(_is_test, tree.body)):
        return named_so and not acts
    return any(_left_unrun(tree)) and (named_so or not acts)


def is_test(path: str, name: str) -> bool:
    """Whether `path::name` is a pytest node, and not a function that just takes a `Check`."""
    if "::" in name or "[" in name:
        return True
    tree = _parse(path, even_without_tests=name.startswith(("test", "Test")))
    defined = [node for node in tree.body if getattr(node, "name", "") == name] if tree else []
    if not defined:
        return name.startswith(("test", "Test"))
    node = defined[-1]
    if not isinstance(node, _FUNCTIONS):
        return _is_test(node)
    if any(callee(decorator) == "parametrize" for decorator in node.decorator_list):
        return True
    return _is_test(node) and not _takes_check_by_another_name(node, path)


def needs_no_fixtures(path: str, name: str) -> bool:
    """Whether a test is a bare function of `c` or of nothing, which can run without pytest."""
    tree = _parse(path, even_without_tests=True)
    return any(
        isinstance(node, ast.FunctionDef)
        and node.name == name
        and not node.decorator_list
        and [each.arg for each in node.args.args] in ([], ["c"])
        for node in (tree.body if tree else ())
    )


def _parse(path: str, even_without_tests: bool) -> ast.Module | None:
    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            source = file.read()
            wanted = even_without_tests or _MAY_HOLD_TESTS.search(source)
            return ast.parse(source) if wanted else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # The project's Python may be newer than this one, so go by the names.
        return ast.Module([], []) if even_without_tests else None
    except OSError:
        return None


def _is_test(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.startswith("Test") or _is_test_case(node)
    return isinstance(node, _FUNCTIONS) and node.name.startswith("test")


def _is_test_case(node: ast.stmt) -> bool:
    return any(last_name(base).endswith("TestCase") for base in getattr(node, "bases", ()))


def _acts(node: ast.stmt) -> bool:
    """Whether a top-level statement does a script's work: asserts, prints or starts something."""
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        return False
    if idioms.is_main_guard(node):
        return not any(idioms.dotted(each) == "pytest.main" for each in ast.walk(node))
    return any(
        isinstance(each, ast.Assert)
        or callee(each) in ("print", "main", "exit")
        or (isinstance(each, ast.Call) and idioms.is_assertion_call(each))
        for each in ast.walk(node)
    )


def _left_unrun(tree: ast.Module) -> Iterator[ast.stmt]:
    """The tests that nothing in the file refers to, or could find."""
    mentioned = {last_name(node) for node in ast.walk(tree)}
    outside = [node for node in tree.body if not _is_test(node)]
    called = {callee(each) for node in outside for each in ast.walk(node)}
    if called & _DISCOVERY:
        return
    runs_unittest = bool(called & _UNITTEST_RUNNERS) and any(map(_acts, outside))
    for node in filter(_is_test, tree.body):
        if isinstance(node, ast.ClassDef) and node.bases and runs_unittest:
            continue
        if getattr(node, "name", "") not in mentioned:
            yield node


def _takes_check_by_another_name(
    function: ast.FunctionDef | ast.AsyncFunctionDef, path: str
) -> bool:
    parameters = function.args.args
    required = len(parameters) - len(function.args.defaults)
    if not parameters or required > 1 or parameters[0].arg == "c":
        return False
    name = parameters[0].arg
    if name == "check" and not _TEST_FILE.fullmatch(os.path.basename(path)):
        return True
    return last_name(parameters[0].annotation) == "Check" or any(
        idioms.dotted(node) == f"{name}.rng" or _compares_with(node, name)
        for node in ast.walk(function)
    )


def _compares_with(node: ast.AST, check: str) -> bool:
    if not isinstance(node, ast.Call) or not node.args:
        return False
    methods = [f"{check}.{method}" for method in _CHECK_METHODS]
    return idioms.dotted(node.func) in methods and idioms.is_text(node.args[0])
