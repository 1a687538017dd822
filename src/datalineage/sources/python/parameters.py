"""The values that are bound to a statement's placeholders, where they come from other data."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from datalineage.engine import plan
from datalineage.sources.python.evaluator.values import (
    is_known,
    leaves,
    text,
)
from datalineage.sources.python.frames import storage
from datalineage.sources.python.frames.columns import is_data
from datalineage.sources.python.frames.rows import Row, Rows
from datalineage.sources.python.frames.table import Table

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_PLACEHOLDERS = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|%%|::|%\((\w+)\)s|(?<!\w):([^\W\d]\w*)|(%s|\?)""")
# psycopg2's `execute_values` puts whole rows there.
_WHOLE_ROWS = re.compile(r"(?i)\bvalues\s*%s")


def bound(machine: Machine, sql: Any, parameters: Any) -> list[Any]:
    """The data among them. Rows must have each name that the SQL asks for, or one value for each placeholder."""
    rows = (
        parameters[0]
        if isinstance(parameters, list) and len(parameters) == 1 and machine.is_loose(parameters)
        else parameters
    )
    if isinstance(rows, Row | Rows) and is_known(sql) and not _WHOLE_ROWS.search(sql):
        found = list(_PLACEHOLDERS.finditer(sql))
        if names := [text(own[1] or own[2], sql) for own in found if own[1] or own[2]]:
            return [rows.table.series(machine, own) for own in names]
        if count := sum(bool(own[3]) for own in found):
            Row(rows.table, rows.skipped).require_width(machine, count)
    machine.show([own for own in leaves(parameters) if not is_data(own)])
    return [own for own in leaves(parameters) if is_data(own)]


def flow(machine: Machine, values: list[Any], result: Any, first: int) -> Any:
    """Makes the result, and what the statements from the `first` on have written, depend on the values."""
    if not values:
        return result
    statements = [own for _, _, own in machine.recorder.task.statements[first:] if isinstance(own, plan.Write)]
    machine.show(values)
    for write in statements:
        if write.target and write.effect in ("insert", "update", "delete") and not write.temporary:
            storage.depend(machine, write.target, write.columns, values)
    return result.where(machine, [values]) if isinstance(result, Table) else result
