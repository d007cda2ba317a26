"""Small faults planted in a reference. Each changes one place, and leaves the rest as it was written."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from unearned._reading.source import parse

_COMPARISONS: dict[type[ast.cmpop], tuple[type[ast.cmpop], ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.Eq),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.Eq),
    ast.Eq: (ast.NotEq, ast.LtE, ast.GtE),
    ast.NotEq: (ast.Eq, ast.Lt, ast.Gt),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
# Nothing becomes a power or a shift, which could take for ever in one step.
_ARITHMETIC: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.BitXor: ast.BitOr,
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_TIDYING = ("abs", "sorted", "set", "round", "reversed", "lower", "upper", "strip")
_LONGEST_QUOTE = 50


@dataclass(frozen=True, slots=True)
class Mutant:
    code: str
    change: str


def mutants(code: str) -> list[Mutant]:
    """`code` is a module, or a function's indented body."""
    opening = "" if parse(code) else "if True:\n"
    tree = parse(opening + code)
    if tree is None:
        return []
    text = (opening + code).encode()  # the parser's columns count bytes
    starts = [0, *accumulate(map(len, text.splitlines(keepends=True)))]
    found: dict[str, Mutant] = {}
    for node in _nodes(tree):
        assert node.end_lineno is not None and node.end_col_offset is not None
        start, end = starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
        for replacement in _replacements(node) if start >= len(opening) else ():
            new = ast.unparse(replacement)
            changed = (text[:start] + new.encode() + text[end:]).decode()
            if parse(changed):
                old, line = _quote(text[start:end].decode()), node.lineno - bool(opening)
                change = f"{old} removed" if new == "pass" else f"{old} changed to {_quote(new)}"
                found.setdefault(changed, Mutant(changed.removeprefix(opening), f"{change} on line {line}"))
    return list(found.values())


def _nodes(parent: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.expr | ast.stmt):
            yield node
        if not isinstance(node, ast.JoinedStr):  # before Python 3.12, places inside an f-string are wrong
            yield from _nodes(node)


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(left, operators, rights):
            for index, operator in enumerate(operators):
                for other in _COMPARISONS[type(operator)]:
                    yield ast.Compare(left, [*operators[:index], other(), *operators[index + 1 :]], rights)
        case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
            yield ast.BinOp(left, _ARITHMETIC[type(op)](), right)
        case ast.AugAssign(target, op, value) if type(op) in _ARITHMETIC:
            yield ast.AugAssign(target, _ARITHMETIC[type(op)](), value)
            yield ast.Pass()
        case ast.BoolOp(joiner, values):
            yield ast.BoolOp(ast.Or() if isinstance(joiner, ast.And) else ast.And(), values)
            yield from values
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Constant(bool() as truth):
            yield ast.Constant(not truth)
        case ast.Constant(int() | float() as number):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Name(name, ast.Load()) if name in _OPPOSITES:
            yield ast.Name(_OPPOSITES[name])
        case ast.Call(ast.Name(name), [inner, *_]) | ast.Call(ast.Attribute(inner, name), []) if name in _TIDYING:
            yield inner
        case ast.IfExp(_, first, second):
            yield from (first, second)
        case ast.If(orelse=[]) | ast.Expr(ast.Call()) | ast.Assign() | ast.Break() | ast.Continue():
            yield ast.Pass()


def _quote(code: str) -> str:
    line = " ".join(code.split())
    return f"`{line}`" if len(line) <= _LONGEST_QUOTE else f"`{line[: _LONGEST_QUOTE - 3]}...`"
