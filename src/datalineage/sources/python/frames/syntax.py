"""What the statement that is being evaluated does with a test of column names, which no value shows."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from datalineage.engine.dialects import words
from datalineage.sources.python.files import Source

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
# How many statements may stand between `missing = ...` and the check of it.
_NEAR = 3
_NAMING = words("alias withColumn withColumnRenamed withColumnsRenamed rename toDF columns")


@lru_cache(maxsize=8)
def _statements(source: Source) -> dict[int, tuple[ast.stmt, list[ast.stmt]]]:
    """For each line, the innermost statement on it and those that follow."""
    found = {}
    for node in ast.walk(ast.Module(source.body, [])):
        for body in (getattr(node, field, None) for field in ("body", "orelse", "finalbody")):
            for number, own in enumerate(body if isinstance(body, list) else ()):
                last = own.test if isinstance(own, ast.If) else own.iter if isinstance(own, ast.For) else own
                place = source.place(own.lineno, last.end_lineno or own.lineno)
                for line in range(place.line, place.last + 1):
                    found[line] = own, body[number + 1 : number + 1 + _NEAR] if body else []
    return found


def _current(machine: Machine) -> tuple[ast.stmt | None, list[ast.stmt]]:
    source = machine.stack[-1].scope.source if machine.stack else machine.scope.source
    if source.document is not machine.place.document:
        return None, []
    found = _statements(source)
    return found.get(machine.place.line, (None, []))


def _terms(node: ast.expr, op: type[ast.boolop]) -> list[ast.expr]:
    return node.values if isinstance(node, ast.BoolOp) and isinstance(node.op, op) else [node]


def _unnegated(node: ast.expr) -> tuple[ast.expr, bool]:
    is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return (node.operand, False) if is_not and isinstance(node, ast.UnaryOp) else (node, True)


def _stops(node: ast.stmt) -> bool:
    last = node.body[-1] if isinstance(node, ast.If) else None
    return isinstance(last, ast.Raise) or (
        isinstance(last, ast.Expr) and bool(re.fullmatch(r"(?:sys\.)?exit\((?!0?\)).*", ast.unparse(last)))
    )


def _demands(node: ast.stmt | None) -> list[tuple[ast.expr, bool]]:
    """The tests that it stops the job for, each with the answer that lets the job go on."""
    if isinstance(node, ast.Assert):
        return [_unnegated(own) for own in _terms(node.test, ast.And)]
    if isinstance(node, ast.If) and _stops(node):
        return [(own, not wanted) for own, wanted in map(_unnegated, _terms(node.test, ast.Or))]
    return []


def _presence(node: ast.expr) -> bool | None:
    """Whether the expression is true if some columns are all there, or if one is missing."""
    match node:
        case ast.Compare(ops=[ast.In() | ast.LtE() | ast.GtE()], left=left) if not isinstance(left, ast.Call) or (
            ast.unparse(left.func) != "len"
        ):
            return True
        case ast.Call(func=ast.Attribute(attr="issubset" | "issuperset")):
            return True
        case ast.Compare(ops=[ast.NotIn()]) | ast.BinOp(op=ast.Sub()) | ast.Call(func=ast.Attribute(attr="difference")):
            return False
        case ast.Call(
            func=ast.Name(id="all" | "any" as name), args=[ast.GeneratorExp(elt=test) | ast.ListComp(elt=test)]
        ):
            return name == "all" if _presence(test) is (name == "all") else None
        case ast.Call(func=ast.Name(id="sorted" | "list" | "set"), args=[inner]) | ast.NamedExpr(value=inner):
            return _presence(inner)
        case ast.ListComp(generators=[clause]) | ast.SetComp(generators=[clause]) if len(clause.ifs) == 1:
            return False if _presence(clause.ifs[0]) is False else None
    return None


def insists(machine: Machine) -> bool:
    """Whether the job stops if a column that this statement asks about is missing."""
    node, later = _current(machine)
    if isinstance(node, ast.Assign) and _presence(node.value) is False:
        name = ast.unparse(node.targets[0])
        filled = (name, f"len({name})", f"len({name}) > 0")
        tests = ((ast.unparse(test), wanted) for own in later for test, wanted in _demands(own))
        return any(test == f"len({name}) == 0" if wanted else test in filled for test, wanted in tests)
    answers = [(_presence(test), wanted) for test, wanted in _demands(node)]
    return any(own is wanted for own, wanted in answers) and all(own in (wanted, None) for own, wanted in answers)


def asks_for(machine: Machine, method: str) -> ast.expr | None:
    """The `required` of `required.issubset(...)`, if the job stops without them."""
    node, _ = _current(machine)
    calls = (own.func for test, _ in _demands(node) for own in ast.walk(test) if isinstance(own, ast.Call))
    found = [own.value for own in calls if isinstance(own, ast.Attribute) and own.attr == method]
    return found[0] if len(found) == 1 and insists(machine) else None


def makes_names(machine: Machine) -> bool:
    """Whether a string that the statement builds from a column's name is the name of a column again."""
    node, _ = _current(machine)
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
        return True
    return node is not None and any(
        isinstance(own, ast.Attribute)
        and own.attr in _NAMING
        and (own.attr != "columns" or isinstance(own.ctx, ast.Store))
        for own in ast.walk(node)
    )


def kept_answer(machine: Machine, kind: str) -> bool | None:
    """If each test of this kind in the statement filters its own comprehension, the answer that keeps an item.

    `kind` is an operator's name in `ast`, or a method's.
    """
    node, _ = _current(machine)
    root = node.iter if isinstance(node, ast.For) else node.test if isinstance(node, ast.If) else node
    nodes = list(ast.walk(root)) if root else []
    filters = {}
    for clause in (clause for own in nodes if isinstance(own, _Comprehension) for clause in own.generators):
        own_names = {name.id for name in ast.walk(clause.target) if isinstance(name, ast.Name)}
        for test, wanted in (_unnegated(term) for own in clause.ifs for term in _terms(own, ast.And)):
            if any(isinstance(name, ast.Name) and name.id in own_names for name in ast.walk(test)):
                filters[test] = wanted
    answers = {filters.get(own) for own in nodes if isinstance(own, ast.expr) and _kind(own) == kind}
    return answers.pop() if len(answers) == 1 else None


def _kind(node: ast.expr) -> str:
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return type(node.ops[0]).__name__
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else ""
