"""The small, plausible mistakes that can be planted in the Python code that a check ran."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from record.actions.challenging.comparisons import Aspect, Comparisons
from record.actions.challenging.faults import Mistake, Plan
from record.actions.challenging.names import Names, number
from record.actions.challenging.sources import Edit, Source
from record.worker.idioms import callee, is_compiled, last_name
from record.worker.planted import PROBE

_OPERATORS: dict[type[ast.AST], tuple[str, str, Mistake]] = {
    ast.Add: ("+", "-", "sign"),
    ast.Sub: ("-", "+", "sign"),
    ast.Mult: ("*", "/", "operator"),
    ast.Div: ("/", "*", "operator"),
    ast.FloorDiv: ("//", "*", "operator"),
    ast.Mod: ("%", "//", "operator"),
    ast.Pow: ("**", "*", "operator"),
    ast.LShift: ("<<", ">>", "operator"),
    ast.RShift: (">>", "<<", "operator"),
    ast.BitXor: ("^", "|", "operator"),
    ast.BitAnd: ("&", "|", "comparison"),
    ast.BitOr: ("|", "&", "comparison"),
    ast.And: ("and", "or", "comparison"),
    ast.Or: ("or", "and", "comparison"),
    ast.Lt: ("<", ">", "comparison"),
    ast.LtE: ("<=", ">=", "comparison"),
    ast.Gt: (">", "<", "comparison"),
    ast.GtE: (">=", "<=", "comparison"),
    ast.Eq: ("==", "!=", "comparison"),
    ast.NotEq: ("!=", "==", "comparison"),
}
_PAIRS = (
    *(("sin", "cos"), ("sinh", "cosh"), ("floor", "ceil"), ("std", "var"), ("log", "log10")),
    *(("min", "max"), ("minimum", "maximum"), ("argmin", "argmax")),
)
_CONFUSED = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_FORGOTTEN = ("sqrt", "exp", "abs", "log", "sin", "cos", "tan", "tanh", "cumsum", "radians")
_ORDER_MATTERS = (
    *("pow", "power", "divide", "subtract", "arctan2", "atan2", "comb", "dot", "matmul", "cross"),
    *("normal", "gauss", "beta", "gamma", "lognormal", "polyfit", "linregress", "solve", "lstsq"),
)
_SIZES = ("zeros", "ones", "empty", "eye", "identity", "reshape", "rand", "randn", "random")
_SEEDS = ("seed", "default_rng", "RandomState", "Random", "SeedSequence", "manual_seed", "PRNGKey")
_SETTINGS = re.compile(
    r"axis|size|shape|num|seed|random_state|dtype|skip\w+|header|keepdims|n_jobs|[ar]tol"
)
_COMMENT = re.compile(rb"#[^\n]*")
_CONSTANT_FACTOR = 0.8
"""Downwards, so that a probability stays one."""


class Probe(NamedTuple):
    """One side of a comparison, whose values a run reports under the probe's position."""

    text: str
    aspect: Aspect


class Code:
    """The Python sources of one check, with what may be planted in them."""

    def __init__(self, sources: Sequence[Source], own: Collection[str]) -> None:
        """`own` are the paths of the check's own files."""
        self.sources = sources
        self._names = names = Names(sources)
        self._comparisons = comparisons = Comparisons(names, own)
        for node in names.scope:
            comparisons.exclude(*_not_the_model(node))
        comparisons.exclude_what_only_they_use()
        self._probed = [
            side
            for side in comparisons.sides
            if names.source[side].path in own and self._can_probe(side)
        ]
        self.probes = [
            Probe(" ".join(names.source[side].text(side).split()), comparisons.sides[side])
            for side in self._probed
        ]

    def without_probes(self) -> None:
        """Do without them, for a check whose code runs where they are not defined."""
        self._probed, self.probes = [], []

    def probed(self) -> dict[str, bytes]:
        """By path, the content of each file with probes around the values that it compares."""
        sources = {self._names.source[side] for side in self._probed}
        return {source.path: self._content(source, None) for source in sources}

    def plans(self, ran: Mapping[str, Collection[int]]) -> list[Plan]:
        """The faults on the lines that ran. All of a file that is not in `ran` counts."""
        plans: dict[tuple[str, Edit], Plan] = {}
        for node, source in self._names.source.items():
            if node in self._comparisons.excluded or node in self._comparisons.links:
                continue
            found = list(self._mistakes(node, source))
            if not found or (source.path in ran and not self._has_run(node, ran[source.path])):
                continue
            for mistake, edit in found:
                before, after = source.before_and_after(edit)
                content = partial(self._content, source, edit)
                plan = Plan(source.path, *source.place(edit.start), mistake, before, after, content)
                plans.setdefault((source.path, edit), plan)
        return [plans[key] for key in sorted(plans)]

    def _content(self, source: Source, fault: Edit | None) -> bytes:
        # At one offset, a probe closes before another opens, and both come before the fault.
        edits = [((fault.start, 2, 0), fault)] if fault else []
        for site, side in enumerate(self._probed):
            if self._names.source[side] is source:
                start, end = source.span(side)
                if (
                    not fault
                    or fault.end <= start
                    or end <= fault.start
                    or (start <= fault.start and fault.end <= end)
                ):
                    edits.append(((start, 1, -end), Edit(start, start, f"{PROBE}({site}, (")))
                    edits.append(((end, 0, 0), Edit(end, end, "))")))
        return source.edited(edit for _, edit in sorted(edits))

    def _can_probe(self, side: ast.expr) -> bool:
        above = list(self._names.above(side))
        if any(isinstance(each, ast.JoinedStr) or is_compiled(each) for each in above):
            return False
        return not isinstance(side, ast.Starred | ast.GeneratorExp | ast.JoinedStr)

    def _has_run(self, node: ast.AST, lines: Collection[int]) -> bool:
        """Whether its statement ran. Compiled functions leave no trace, so they count as run."""
        above = [node, *self._names.above(node)]
        statement = next(each for each in above if isinstance(each, ast.stmt))
        body = getattr(statement, "body", None)
        last = max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno or 0
        ran = any(line in lines for line in range(statement.lineno, last + 1))
        return ran or any(map(is_compiled, above))

    def _mistakes(self, node: ast.AST, source: Source) -> Iterator[tuple[Mistake, Edit]]:
        match node:
            case ast.BinOp(left, operator, right) if not any(map(_is_text, (left, right))):
                for mistake, edit in _other_operator(source, left, operator, right):
                    yield mistake, edit
                    if mistake == "sign":
                        start = len(source.code[: edit.start].rstrip(b" "))
                        yield "term", Edit(start, source.span(node)[1], "")
            case ast.AugAssign(left, operator, right) if not _is_text(right):
                if right not in self._comparisons.excluded and right not in self._comparisons.links:
                    yield from _other_operator(source, left, operator, right)
            case ast.Compare(left, [test, *_], [right, *_]) if last_name(left) != "__name__":
                yield from _other_operator(source, left, test, right)
            case ast.BoolOp(joint, [left, right, *_]):
                yield from _other_operator(source, left, joint, right)
            case ast.UnaryOp(ast.USub()):
                start = source.span(node)[0]
                yield "sign", Edit(start, start + 1, "")
            case ast.Constant(value) if number(node) is not None:
                assert isinstance(value, int | float)
                other = value + 1 if isinstance(value, int) else value * _CONSTANT_FACTOR or 0.5
                text = str(other) if isinstance(other, int) else repr(float(f"{other:.4g}"))
                yield "constant", Edit(*source.span(node), text)
            case ast.Call():
                yield from self._mistakes_in_call(node, source)
            case ast.Return(ast.Call() as value) if self._hides_its_arithmetic(value, source):
                start = source.span(value)[0]
                yield "sign", Edit(start, start, "-")

    def _mistakes_in_call(self, call: ast.Call, source: Source) -> Iterator[tuple[Mistake, Edit]]:
        name, end = callee(call), source.span(call.func)[1]
        is_own = self._names.is_project_call(call)
        within_reach = isinstance(call.func, ast.Attribute) or name in ("min", "max")
        if name in _CONFUSED and within_reach and not is_own:
            yield "function", Edit(end - len(name), end, _CONFUSED[name])
        elif name in _FORGOTTEN and len(call.args) == 1 and not call.keywords:
            yield "function", Edit(*source.span(call.func), "")
        only_forwards = isinstance(self._names.parent[call], ast.Return | ast.Lambda) and all(
            isinstance(each, ast.Name) for each in call.args
        )
        if not only_forwards if is_own else name in _ORDER_MATTERS:
            for first, second in zip(call.args, call.args[1:], strict=False):
                texts = source.text(first), source.text(second)
                if all(map(self._can_swap, (first, second))) and texts[0] != texts[1]:
                    (start, gap), (resume, stop) = source.span(first), source.span(second)
                    between = source.code[gap:resume].decode()
                    yield "arguments", Edit(start, stop, texts[1] + between + texts[0])
                    break

    def _can_swap(self, argument: ast.expr) -> bool:
        plain = isinstance(argument, ast.Name | ast.Attribute | ast.Subscript | ast.BinOp)
        name = last_name(argument)
        tool = name in ("rng", "self", "c") or name in self._names.functions
        return (plain and not tool) or number(argument) is not None

    def _hides_its_arithmetic(self, call: ast.Call, source: Source) -> bool:
        """Whether a returned value comes from a library, with no other fault to offer."""
        return call not in self._comparisons.links and not any(
            part in self._comparisons.links
            or self._names.is_project_call(part)
            or (part not in self._comparisons.excluded and any(self._mistakes(part, source)))
            for part in ast.walk(call)
            if isinstance(part, ast.expr)
        )


def _other_operator(
    source: Source, left: ast.expr, operator: ast.AST, right: ast.expr
) -> Iterator[tuple[Mistake, Edit]]:
    if type(operator) in _OPERATORS:
        old, new, mistake = _OPERATORS[type(operator)]
        start, end = source.span(left)[1], source.span(right)[0]
        between = _COMMENT.sub(lambda comment: b" " * len(comment[0]), source.code[start:end])
        start += between.index(old.encode())
        yield mistake, Edit(start, start + len(old), new)


def _not_the_model(node: ast.AST) -> list[ast.AST | None]:
    """The parts of a node that are types, messages, seeds or the sizes of arrays."""
    match node:
        case ast.JoinedStr() | ast.Raise() | ast.Slice() | ast.pattern():
            return [node]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [node.returns, *node.decorator_list]
        case ast.arg(_, annotation) | ast.AnnAssign(_, annotation):
            return [annotation]
        case ast.keyword(name, value) if _SETTINGS.fullmatch(name or ""):
            return [value]
        case ast.Subscript(value, index) if last_name(value) in ("shape", "argv", "parents"):
            return [index]
        case ast.Call(_, arguments) if callee(node) in (*_SIZES, *_SEEDS):
            return [each for each in arguments if not any(map(callee, ast.walk(each)))]
        case ast.Call(_, arguments) if callee(node) in ("linspace", "normal", "uniform"):
            return list(arguments[2:])
        case ast.Call(_, [size, *_]) if callee(node) == "full":
            return [size]
    return []


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", 0), str | bytes)
