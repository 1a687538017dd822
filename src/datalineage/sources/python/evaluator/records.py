"""A query's row where Python spreads it: `f(**row)`, `f(*row)` and dictionaries that are made from it."""

from __future__ import annotations

import ast
import re
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.functions import Function
from datalineage.sources.python.evaluator.values import Call, text

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine


def is_row(value: Any) -> bool:
    return hasattr(value, "by_name")


def fill_from_row(machine: Machine, call: Call, names: Sequence[str], optional: Container[str] = ()) -> None:
    for name in (text(own, machine.place) for own in names[len(call.args) :] if own not in call.kwargs):
        is_optional = name in optional
        call.kwargs[name] = (
            machine.method(call.row, "get", Call([name])) if is_optional else machine.item(call.row, name)
        )


def spread_by_name(machine: Machine, callee: Any, method: str, call: Call) -> None:
    """Unless the callee is seen to take only some of its columns, it is handed them all."""
    if isinstance(callee, str) and method == "format":
        fill_from_row(machine, call, [*[""] * len(call.args), *re.findall(r"(?<!\{)\{([^\W\d]\w*)", callee)])
        return
    if isinstance(callee, Function) and not method and not callee.around:
        spec = callee.node.args
        fill_from_row(machine, call, [own.arg for own in (*spec.args, *spec.kwonlyargs)], callee.defaults)
        used = (own.id for own in ast.walk(callee.node) if isinstance(own, ast.Name))
        if not spec.kwarg or spec.kwarg.arg not in used:
            return
    if method or not getattr(type(callee), "is_record", None) or not callee.is_record:
        machine.show(call.row)


def width_of(callee: Any) -> int:
    """How many values it must be given by position, or 0 if that is not fixed."""
    if isinstance(callee, Function):
        spec = callee.node.args
        return 0 if spec.vararg or spec.defaults or callee.around else len(spec.posonlyargs) + len(spec.args)
    fields = callee.all_fields() if getattr(type(callee), "is_record", None) and callee.is_record else []
    return len(fields) if all(callee.find(own) is NotImplemented for own in fields) else 0


def copied_name(node: ast.expr) -> str | None:
    """`row` in `{key.lower(): value for key, value in row.items()}`, which has the same columns."""
    if not isinstance(node, ast.DictComp) or not isinstance(node.value, ast.Name):
        return None
    found = re.fullmatch(
        r"\{(\w+)(?:\.(?:lower|upper|strip)\(\))*: (\w+) for \(?\1, \2\)? in (\w+)\.items\(\)\}", ast.unparse(node)
    )
    return found[3] if found else None
