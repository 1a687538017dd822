"""pandas' `groupby` and pivots."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from datalineage.engine import plan
from datalineage.sources.python.evaluator.values import Call, Model, describe, is_known, leaves
from datalineage.sources.python.frames.columns import AGGREGATES, Column, applied, column, columns
from datalineage.sources.python.frames.table import Table

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_KEEP_ROWS = (
    "transform",
    "cumsum",
    "cumcount",
    "cummax",
    "cummin",
    "rank",
    "shift",
    "diff",
    "ngroup",
    "pct_change",
    "ffill",
)


class Grouped(Model):
    """`chosen` is the column, or the list of them, that was picked from the groups."""

    def __init__(self, table: Table, keys: Any, as_index: Any, chosen: Any = None) -> None:
        self.table, self.keys, self.as_index, self.chosen = table, list(leaves(keys)), as_index, chosen

    def item(self, machine: Machine, key: Any) -> Any:
        return Grouped(self.table, self.keys, self.as_index, key)

    def attribute(self, machine: Machine, name: str) -> Any:
        return self.item(machine, name)

    def _series(self, machine: Machine, names: Any) -> list[Column]:
        return [self.table.key(machine, own) for own in leaves(names) if own is not None]

    def element(self, machine: Machine) -> Any:
        keys = self._series(machine, self.keys)
        return applied(machine, "key", keys), self.table.where(machine, [keys])

    def escape(self, machine: Machine, into: str) -> None:
        self.table.escape(machine, into)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        table, keys, first = self.table, columns(machine, self.keys), call.get(0, "func")
        machine.recorder.steer_options(call.kwargs)
        if name in _KEEP_ROWS and (self.chosen is not None or name in ("cumcount", "ngroup")):
            return applied(machine, "over", [self._series(machine, [self.chosen, self.keys]), name, call.values()])
        if name in ("head", "tail", "nth"):
            return table.distinct(machine, self.keys, name, call.args)

        def summary(source: Any, how: Any, label: Any) -> Column:
            inputs = [] if source is None else [column(machine, source)]
            value = applied(machine, how if isinstance(how, str) and how in AGGREGATES else "first", [*inputs, how])
            return value.method(machine, "alias", Call([label]))  # type: ignore[no-any-return]

        how = [first, call.args[1:]] if name in ("agg", "aggregate", "apply") else name
        if name == "size":
            values = [summary(None, name, "size")]
        elif name in ("agg", "aggregate") and isinstance(first, dict):
            values = [summary(own, spec, own) for own, spec in first.items()]
        elif name in ("agg", "aggregate") and first is None and not call.spread:
            values = [
                summary(spec[0], spec[-1], label)
                if isinstance(spec, tuple) and spec
                else summary(self.chosen or spec, spec, label)
                for label, spec in call.kwargs.items()
            ]
        elif isinstance(first, list) and is_known(self.chosen):
            values = [summary(self.chosen, own, own if is_known(own) else "value") for own in first]
        elif name not in (*AGGREGATES, "agg", "aggregate") and not (name == "apply" and is_known(self.chosen)):
            return table.opaque(machine, f"it calls {name}() on groups, which we do not follow", keys, call)
        elif self.chosen is not None:
            values = [summary(own, how, own) for own in leaves(self.chosen)]
        else:
            others = table.star(
                machine, exclude=tuple(k.expr for k in keys if isinstance(k.expr, plan.Ref)), lenient=True
            )
            values = [applied(machine, "first", [Column(machine, others.expr), how])]
        # A key that is also summarised is both the index and a column, and its name means the column.
        labels = {own.name for own in values}
        shown = [own for own in keys if own.name not in labels]
        result: Any = table.project(machine, [*shown, *values], group=table.exprs(machine, keys))
        result.index = () if self.as_index is False else tuple(own.name for own in shown if own.name)
        is_series = len(values) == 1 and result.index and (name == "size" or is_known(self.chosen)) and not call.kwargs
        result.only = values[0].name if is_series else None
        return result


def pivoted(machine: Machine, table: Table, call: Call) -> Any:
    """Its columns are named by the data."""
    if call.args or call.spread:
        return NotImplemented
    keys, values = columns(machine, call.get(None, "index")), columns(machine, call.get(None, "values") or "*")
    cells = [columns(machine, call.get(None, "columns")), values, describe(call.get(None, "aggfunc"))]
    spread = table.star(machine, of=table.expr(machine, applied(machine, "first", cells)))
    named = [] if call.get(None, "columns") else table.items(machine, values)
    result = table.select(machine, [*table.items(machine, keys), *named, spread], group=table.exprs(machine, keys))
    result.index = tuple(own.name for own in keys if own.name)
    return result
