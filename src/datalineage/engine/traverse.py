"""Visit or rewrite every node of a plan, and list the tables that a statement names."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec.structs import astuple, replace

from datalineage.engine import plan

_T = TypeVar("_T")


def rewritten(node: _T, change: Callable[[Any], Any]) -> _T:
    """A plan with `change` applied to each of its nodes, from the leaves up."""
    result: Any = node
    if isinstance(node, tuple):
        result = tuple([rewritten(own, change) for own in node])
    elif isinstance(node, plan.Node):
        fields = {name: getattr(node, name) for name in node.__struct_fields__}
        inner = {name: rewritten(own, change) for name, own in fields.items() if isinstance(own, plan.Node | tuple)}
        result = change(replace(node, **inner) if inner else node)
    return result  # type: ignore[no-any-return]


def nodes_in(root: Any) -> list[Any]:
    found, pending = [], [root]
    while pending:
        own = pending.pop()
        if isinstance(own, tuple):
            pending += own
        elif isinstance(own, plan.Node):
            found.append(own)
            pending += astuple(own)
    return found


def names_read(statement: plan.Statement) -> list[plan.TableName]:
    return [name for name in getattr(statement, "reads", ()) if not name.function]


def names_written(statement: plan.Statement) -> list[plan.TableName]:
    return [name for name in (getattr(statement, "target", None), *getattr(statement, "targets", ())) if name]


def tables_named(statement: plan.Statement) -> list[plan.TableName]:
    return [name for name in (*names_written(statement), *names_read(statement)) if not name.function]
