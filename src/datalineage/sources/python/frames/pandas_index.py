"""pandas' index, and picking rows and columns with `loc` and `iloc`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.objects import Function, Partial
from datalineage.sources.python.evaluator.values import (
    Call,
    Model,
    is_known,
    leaves,
)
from datalineage.sources.python.frames import reshape
from datalineage.sources.python.frames.columns import Cell, Column, applied, column
from datalineage.sources.python.frames.rows import Row
from datalineage.sources.python.frames.table import Table

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine


def resolved(machine: Machine, table: Table, value: Any) -> Any:
    return machine.call(value, Call([table])) if isinstance(value, Function | Partial) else value


class Locator(Model):
    """`loc`, or by position `iloc`."""

    def __init__(self, table: Table, by_position: bool) -> None:
        self.table, self.by_position = table, by_position

    def item(self, machine: Machine, key: Any) -> Any:
        which, names = key if isinstance(key, tuple) and len(key) == 2 else (key, slice(None))
        table, which = self.table, resolved(machine, self.table, which)
        if which != slice(None):
            is_mask = type(which) is Column and not self.by_position
            labels = [] if self.by_position else [table.series(machine, own) for own in table.index]
            table = table.where(machine, [which]) if is_mask else table.limit(machine, which, labels)
        if names == slice(None):
            return Row(table) if isinstance(which, int | str | Cell) else table
        if isinstance(names, int):
            return Row(table).item(machine, names)
        if self.by_position or isinstance(names, slice | Column):
            return reshape.picked(machine, table, names)
        return table.item(machine, names)

    def set_item(self, machine: Machine, key: Any, value: Any) -> None:
        table = self.table
        if self.by_position or not isinstance(key, tuple) or len(key) != 2 or isinstance(key[1], slice):
            table.become(machine, table.blended(machine, "set", [key, value]))
            return
        names = list(leaves(key[1]))
        padded = table.padded(machine, [own for own in names if is_known(own)])
        values = [(own, applied(machine, "set", [column(machine, own), key[0], value])) for own in names]
        table.become(machine, padded.assign(machine, values))


def set_index(machine: Machine, table: Table, call: Call) -> Any:
    keys = call.get(0, "keys")
    result = table.mention(machine, keys)
    result.index = tuple(own for own in leaves(keys) if is_known(own))
    return result


def reset_index(machine: Machine, table: Any, call: Call) -> Any:
    result = table.drop(machine, list(table.index), False) if call.get(None, "drop") else table.select(machine)
    if table.only and call.get(None, "name"):
        result = result.rename(machine, {table.only: call.kwargs["name"]}, strict=False)
    if not table.index and not call.get(None, "drop"):  # The row numbers become a column.
        result = result.assign(machine, [("index", table.count(machine))])
    result.index, result.only = (), None
    return result
