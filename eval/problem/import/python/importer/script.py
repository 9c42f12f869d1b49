"""A file's text: where its sizes are written, and the statements that give them other values."""

from __future__ import annotations

import ast
import copy
import dis
import inspect
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import CodeType

from kernelite import files

MAKERS = ("get_inputs", "get_init_inputs")
BUILDERS = ("Model", "get_init_inputs")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: lambda a, b: a // b if b else None,
    ast.Pow: lambda a, b: a**b if 0 <= b < 64 else None,
    ast.LShift: lambda a, b: a << b if 0 <= b < 64 else None,
}


@dataclass(frozen=True, eq=False)
class Literal:
    """A whole number, such as `2048 * 2`, at the top level or in one of the MAKERS."""

    name: str  # what it is assigned to, or ""
    value: int
    node: ast.expr


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    binds: frozenset[str]
    reads: frozenset[str]  # the globals that it uses, now or in a function that it defines
    evaluates: frozenset[str]  # those that it uses now
    literals: tuple[Literal, ...]


def _integer(node: ast.expr) -> int | None:
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int else None
    if not isinstance(node, ast.BinOp) or type(node.op) not in _ARITHMETIC:
        return None
    left, right = _integer(node.left), _integer(node.right)
    return None if left is None or right is None else _ARITHMETIC[type(node.op)](left, right)


def _literals(node: ast.AST, target: ast.AST | str | None = None) -> Iterator[Literal]:
    if isinstance(node, ast.expr) and (value := _integer(node)) is not None:
        name = target.id if isinstance(target, ast.Name) else target
        yield Literal(name if isinstance(name, str) else "", value, node)
        return
    for child, its_target in _parts(node, target):
        yield from _literals(child, its_target)


def _parts(
    node: ast.AST, target: ast.AST | str | None
) -> Iterable[tuple[ast.AST, ast.AST | str | None]]:
    """The children that may hold sizes, each with what it is assigned to."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Assign):
        return [(node.value, node.targets[0])]
    if isinstance(node, ast.AnnAssign):
        return [(node.value, node.target)] if node.value else []
    if isinstance(node, ast.keyword):
        return [(node.value, node.arg)]
    if isinstance(node, ast.Dict):
        return [(value, getattr(key, "value", None)) for key, value in zip(node.keys, node.values)]
    if isinstance(node, (ast.Tuple, ast.List)) and isinstance(target, (ast.Tuple, ast.List)):
        return zip(node.elts, [*target.elts, *[None] * len(node.elts)])
    if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript)):
        children = [child for child in children if not isinstance(child, ast.Constant)]
    return [(child, None) for child in children]


def _globals_read(code: CodeType, in_functions: bool) -> set[str]:
    loads = ("LOAD_NAME", "LOAD_GLOBAL")
    names = {each.argval for each in dis.get_instructions(code) if each.opname in loads}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            if in_functions or not inner.co_flags & inspect.CO_OPTIMIZED:
                names |= _globals_read(inner, in_functions)
    return names


def _bound(node: ast.AST) -> set[str]:
    """The globals that a top-level statement assigns."""
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    if isinstance(node, _IMPORTS):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    return set().union(*map(_bound, ast.iter_child_nodes(node)))


def _changed(node: ast.stmt) -> set[str]:
    """The objects that it may change in place, as in `config.width = n` or `widths.append(n)`."""
    names = set()
    for part in [] if isinstance(node, _DEFINITIONS) else ast.walk(node):
        root = None
        if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            root = getattr(part.value.func, "value", None)
        elif isinstance(getattr(part, "ctx", None), ast.Store):
            root = part
        while isinstance(root, (ast.Attribute, ast.Subscript)):
            root = root.value
        if isinstance(root, ast.Name):
            names.add(root.id)
    return names


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)


class _LiteralReplacer(ast.NodeTransformer):
    def __init__(self, replacements: Mapping[int, str]) -> None:
        self.replacements = replacements

    def visit(self, node: ast.AST) -> ast.AST:
        if id(node) not in self.replacements:
            return super().visit(node)
        replacement = ast.parse(self.replacements[id(node)], mode="eval").body
        for part in ast.walk(replacement):
            ast.copy_location(part, node)
        return replacement


def _with_replacements(statement: Statement, replacements: Mapping[Literal, str]) -> ast.stmt:
    copies: dict[int, object] = {}
    node = copy.deepcopy(statement.node, copies)
    held = [literal for literal in statement.literals if literal in replacements]
    _LiteralReplacer({id(copies[id(each.node)]): replacements[each] for each in held}).visit(node)
    if isinstance(node, ast.AnnAssign) and node.value:  # `global` refuses an annotated name
        return ast.copy_location(ast.Assign([node.target], node.value), node)
    return node


class Script:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text if text.endswith("\n") else text + "\n"
        body = [node for node in ast.parse(self.text).body if not _is_main_guard(node)]
        imported = set().union(*(_bound(node) for node in body if isinstance(node, _IMPORTS)))
        self.statements = [self._study(node, imported) for node in body]
        self.literals = [literal for each in self.statements for literal in each.literals]

    def _study(self, node: ast.stmt, imported: set[str]) -> Statement:
        code = self.compile([node])
        defines = isinstance(node, _DEFINITIONS)
        holds_sizes = getattr(node, "name", "") in MAKERS if defines else bool(_bound(node))
        return Statement(
            node,
            binds=frozenset(_bound(node) | (_changed(node) - imported)),
            reads=frozenset(_globals_read(code, in_functions=True)),
            evaluates=frozenset(_globals_read(code, in_functions=not defines)),
            literals=tuple(_literals(node)) if holds_sizes else (),
        )

    def compile(self, nodes: list[ast.stmt]) -> CodeType:
        flags = annotations.compiler_flag  # so that an annotation reads nothing
        return compile(ast.Module(nodes, []), self.name, "exec", flags, dont_inherit=True)

    def needed(self, *roots: str) -> list[Statement]:
        """The statements without which the names `roots` would not work."""
        names = {"*", *roots}
        while True:
            found = [each for each in self.statements if each.binds & names]
            more = names.union(*(each.reads for each in found))
            if more == names:
                return found
            names = more

    def resizing(
        self, replacements: Mapping[Literal, str], *roots: str
    ) -> tuple[list[str], list[ast.stmt]]:
        """What to run again so that `roots` see other literals; first, the globals that it sets."""
        needed = self.needed(*roots)
        chosen = {each for each in needed if any(part in replacements for part in each.literals)}
        stale: set[str] = set()  # names whose value, or whose function's result, has changed
        while True:
            bound = set().union(*(each.binds for each in chosen))
            more = bound.union(*(each.binds for each in needed if each.reads & stale))
            again = {each for each in needed if each.evaluates & stale or each.binds & bound}
            if more == stale and again <= chosen:
                break
            stale, chosen = more, chosen | again
        return sorted(bound), [
            _with_replacements(each, replacements) for each in needed if each in chosen
        ]

    def line_of(self, name: str) -> int:
        return max((each.node.lineno for each in self.statements if name in each.binds), default=1)

    def refusal(self, line: int, message: str) -> Exception:
        return files.Refusal(files.place(self.name, line, message))
