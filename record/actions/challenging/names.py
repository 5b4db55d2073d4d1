"""Where the names in a check's sources get their values, and where they are used.

This ignores the order of statements, and knows a function or a module's constant by its bare name.
That is enough to follow a comparison back to the lines that belong to it.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from record.actions.challenging.sources import Source
from record.worker.idioms import callee, last_name

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Variable = tuple[ast.AST, str]
"""A function or a module, and a name that it binds."""

_COLLECTING = ("append", "extend", "add")


def first_name(node: ast.AST) -> str:
    """The `np` of `np.linalg.norm(x)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def is_literal(node: ast.AST) -> bool:
    """Whether it is written out, as a number, a fraction or an array of them is."""
    if isinstance(node, ast.Call):
        wraps = callee(node) in ("array", "asarray", "approx", "Fraction", "Decimal", "float")
        return wraps and all(map(is_literal, node.args))
    parts = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return not isinstance(node, ast.Name) and all(map(is_literal, parts))


def number(node: ast.AST) -> float | None:
    """The value of a plain number."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return None if isinstance(node.value, bool) else node.value
    return None


class Names:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.parent: dict[ast.AST, ast.AST] = {}
        self.source: dict[ast.AST, Source] = {}
        self.scope: dict[ast.AST, ast.AST] = {}
        """For every node, in order, the function or the module that it lies in."""
        self.values: dict[Variable, list[ast.expr]] = defaultdict(list)
        self.functions: dict[str, list[Function]] = defaultdict(list)
        self._classes: set[str] = set()
        self._imported: dict[Variable, str] = {}
        self._parameters: set[Variable] = set()
        self._returns: dict[ast.AST, list[ast.expr]] = defaultdict(list)
        self._calls: dict[str, list[ast.Call]] = defaultdict(list)
        self._modules = [source.tree for source in sources]
        for source in sources:
            self._index(source)
        for node in self.scope:
            self._note_bindings(node)
        for call in (call for name in _COLLECTING for call in self._calls[name]):
            if isinstance(collection := getattr(call.func, "value", None), ast.Name):
                self.values[self.variable(collection)] += call.args
        self._called_as = {each: name for name, alike in self.functions.items() for each in alike}
        self._uses: dict[Variable, list[ast.expr]] = defaultdict(list)
        for node in self.scope:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                for variable in self.meanings(node):
                    self._uses[variable].append(node)

    def variable(self, name: ast.Name) -> Variable:
        scope = self.scope[name]
        while scope in self.parent and not self._binds((scope, name.id)):
            scope = self.scope[scope]
        return scope, name.id

    def meanings(self, node: ast.AST) -> list[Variable]:
        """The variables that a name may stand for, in its own module or in another."""
        if isinstance(node, ast.Name):
            variable = self.variable(node)
            if variable not in self._imported:
                return [variable]
            name = self._imported[variable]
        elif isinstance(node, ast.Attribute):
            name = node.attr
        else:
            return []
        return [(module, name) for module in self._modules if (module, name) in self.values]

    def assigned(self, node: ast.AST) -> list[ast.expr]:
        """What is assigned to a name in its own file."""
        return self.values.get(self.variable(node), []) if isinstance(node, ast.Name) else []

    def passed(self, node: ast.AST) -> list[ast.expr]:
        """The arguments that calls pass for a parameter."""
        if not isinstance(node, ast.Name) or self.variable(node) not in self._parameters:
            return []
        function = self.variable(node)[0]
        assert isinstance(function, Function)
        order = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        order = [name for name in order if name not in ("self", "cls")]
        calls = self._calls[self._called_as[function]] if function in self._called_as else []
        return [
            value
            for call in calls
            for name, value in (
                *zip(order, call.args, strict=False),
                *((each.arg, each.value) for each in call.keywords),
            )
            if name == node.id
        ]

    def uses(self, variable: Variable) -> list[ast.expr]:
        return self._uses.get(variable, [])

    def called(self, node: ast.AST) -> list[Function]:
        """The project's functions that a call may mean."""
        if not isinstance(node, ast.Call) or first_name(node.func) in ("np", "numpy", "math"):
            return []
        name = callee(node)
        if isinstance(node.func, ast.Name):
            name = self._imported.get(self.variable(node.func), name)
        return self.functions.get(name, [])

    def is_project_call(self, node: ast.AST) -> bool:
        return bool(self.called(node)) or callee(node) in self._classes

    def returned(self, function: ast.AST) -> list[ast.expr]:
        return [function.body] if isinstance(function, ast.Lambda) else self._returns[function]

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def _binds(self, variable: Variable) -> bool:
        return variable in self.values or variable in self._parameters or variable in self._imported

    def _index(self, source: Source) -> None:
        waiting: list[tuple[ast.AST, ast.AST]] = [(source.tree, source.tree)]
        while waiting:
            node, scope = waiting.pop()
            self.source[node], self.scope[node] = source, scope
            for child in reversed(list(ast.iter_child_nodes(node))):
                # Operators and contexts are single objects that the whole tree shares.
                if child._fields or isinstance(child, ast.stmt):
                    self.parent[child] = node
                    waiting.append((child, node if isinstance(node, Function) else scope))

    def _note_bindings(self, node: ast.AST) -> None:
        scope = self.scope[node]
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
                    if isinstance(value, ast.Lambda):
                        self.functions[last_name(target)].append(value)
            case ast.AugAssign(target, _, value) | ast.NamedExpr(target, value):
                self._assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, value)
            case ast.For(target, value) | ast.comprehension(target, value):
                for name in ast.walk(target):
                    self._assign(name, value)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self.functions[name].append(node)
            case ast.ClassDef(name):
                self._classes.add(name)
            case ast.arg(name):
                self._parameters.add((scope, name))
            case ast.arguments():
                positional = reversed([*node.posonlyargs, *node.args])
                defaults = zip(positional, reversed(node.defaults), strict=False)
                for each, default in (
                    *defaults,
                    *zip(node.kwonlyargs, node.kw_defaults, strict=True),
                ):
                    self.values[scope, each.arg] += [default] if default else []
            case ast.ImportFrom(_, aliases):
                self._imported |= {(scope, each.asname or each.name): each.name for each in aliases}
            case ast.Return(ast.expr() as value):
                self._returns[scope].append(value)
            case ast.Call():
                self._calls[callee(node)].append(node)

    def _assign(self, target: ast.AST, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.values[self.scope[target], target.id].append(value)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = getattr(value, "elts", [])
            paired = len(parts) == len(target.elts)
            for position, part in enumerate(target.elts):
                self._assign(part, parts[position] if paired else value)
