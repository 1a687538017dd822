"""polars. A missing column fails, except in `exclude` and with `strict=False`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, is_known, leaves
from datalineage.sources.python.frames import rows, storage
from datalineage.sources.python.frames.columns import AGGREGATES, Column, PolarsColumn, applied, column, columns
from datalineage.sources.python.frames.rows import Names, Row, Rows
from datalineage.sources.python.frames.table import Method, Table, join_kind

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_TAKES_VALUES = words("lit duration format")


class _Several(Model):
    """`pl.col("a", "b")`, which stands for one expression a column."""

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts

    def attribute(self, machine: Machine, name: str) -> Any:
        return self

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        return _Several([machine.method(own, name, call) for own in self.parts])

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        return _Several([applied(machine, op, [own if o is self else o for o in operands]) for own in self.parts])

    def as_expression(self, machine: Machine) -> plan.Expr:
        return applied(machine, "list", self.parts).expr


def _column(machine: Machine, value: Any) -> Column:
    if is_known(value) and value.startswith("^") and value.endswith("$"):
        return PolarsColumn(machine, plan.Star(*machine.recorder.span(machine, value, value), pattern=value))
    return column(machine, value, kind=PolarsColumn)


def _expressions(machine: Machine, call: Call) -> list[Column]:
    given = [part for own in leaves(call.args) for part in (own.parts if isinstance(own, _Several) else [own])]
    named = {name: own for name, own in call.kwargs.items() if name not in ("maintain_order", "descending")}
    found = [_column(machine, own) for own in given]
    found += [_column(machine, own).method(machine, "alias", Call([name])) for name, own in named.items()]
    return found + [column(machine, Unknown("arguments"))] * (call.spread and not given)


def function(machine: Machine, name: str, call: Call) -> Any:
    """A call of an expression function, such as `pl.col` or `pl.sum`."""
    if name in ("all", "exclude") and (name == "exclude" or not call.args):
        return _column(machine, "*").method(machine, "exclude", call)
    if name in _TAKES_VALUES:
        values = [call.get(0), *_expressions(machine, Call(call.args[1:] if name == "format" else [], {}))]
        own = applied(machine, name, [*values, call.kwargs])
        return PolarsColumn(machine, own.expr, "literal")
    inputs = _expressions(machine, Call(call.args, call.kwargs if name == "struct" else {}))
    if name == "col" or (name in AGGREGATES and inputs and name != "corr"):
        parts = inputs if name == "col" else [applied(machine, name, [own]) for own in inputs]
        return parts[0] if len(parts) == 1 else _Several(parts)
    extra = [_column(machine, key) for key in call.kwargs] if name == "when" else []
    own = applied(machine, name, [*inputs, *extra, call.kwargs])
    return PolarsColumn(machine, own.expr, " " if name == "when" else own.name or name, own.size)


class _Grouped(Model):
    def __init__(self, table: Table, keys: list[Column]) -> None:
        self.table, self.keys = table, keys

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "agg":
            values = _expressions(machine, call)
        elif name in ("len", "count"):
            values = [applied(machine, "len", []).method(machine, "alias", Call([call.get(0, "name", default=name)]))]
        elif name in AGGREGATES:
            others = function(machine, "exclude", Call([own.name for own in self.keys]))
            values = [applied(machine, name, [others])]
        else:
            return self.table.opaque(machine, f"it calls {name}() on groups, which we do not follow", self.keys, call)
        return self.table.group(machine, self.keys, values)


def _filter(machine: Machine, table: Table, call: Call) -> Any:
    equal = [applied(machine, "Eq", [column(machine, name), value]) for name, value in call.kwargs.items()]
    return table.where(machine, [*_expressions(machine, Call(call.args)), *equal])


def _join(machine: Machine, table: Table, call: Call) -> Any:
    other, on = call.get(0, "other"), call.get(1, "on")
    other = other if isinstance(other, Table) else storage.from_data(machine, "polars", other)
    kind, suffix = join_kind(call.get(2, "how")), call.get(None, "suffix", default="_right")
    left, right = (list(leaves(call.get(None, side, default=on))) for side in ("left_on", "right_on"))
    if not all(map(is_known, [*left, *right])) or len(left) != len(right):
        return table.join(machine, other, kind, suffixes=("", str(suffix))) if left == [None] else NotImplemented
    if kind == "full" and not call.get(None, "coalesce"):
        return table.join(machine, other, kind, pairs=(left, right), suffixes=("", str(suffix)))
    # The keys of the two sides become one column.
    if kind == "right":
        table, left = table.rename(machine, dict(zip(left, right, strict=True)), strict=True), right
    elif left != right:
        clashing = {own: f"{own}{suffix}" for own in left if own not in right}
        other = other.rename(machine, clashing, strict=False).rename(machine, dict(zip(right, left, strict=True)), True)
    return table.join(machine, other, kind, left, suffixes=("", str(suffix)))


def _to_file(machine: Machine, table: Table, call: Call) -> Any:
    storage.save_file(
        machine, table.mention(machine, call.get(None, "partition_by")), call.get(0, "file", "path", "target")
    )
    return Unknown("text")


def _to_table(machine: Machine, table: Table, call: Call) -> None:
    mode = "name" if call.get(None, "if_table_exists") == "append" else "replace"
    storage.save_table(machine, table, call.get(0, "table_name"), mode)


def _strict(call: Call) -> bool:
    return call.get(None, "strict") is not False


class PolarsTable(Table, library="polars"):
    methods: ClassVar[dict[str, Method]] = rows.SHARED | rows.spelled_out(
        {
            "select": lambda m, t, c: t.project(m, _expressions(m, c)),
            "with_columns": lambda m, t, c: t.assign(m, [(_name(own), own) for own in _expressions(m, c)]),
            "filter": _filter,
            "drop": lambda m, t, c: t.drop(m, c.args, _strict(c)),
            "rename": lambda m, t, c: t.rename(m, c.get(0, "mapping"), _strict(c)),
            "group_by groupby": lambda m, t, c: _Grouped(t, _expressions(m, c)),
            "join": _join,
            "vstack extend": lambda m, t, c: t.union(m, [storage.from_data(m, "polars", c.get(0))], "same"),
            "sort": lambda m, t, c: t.sort(m, c.args or c.get(0, "by"), c.get(None, "descending")),
            "unique": lambda m, t, c: t.distinct(m, c.get(0, "subset"), c.get(None, "keep")),
            "drop_nulls": lambda m, t, c: t.not_null(m, c.get(0, "subset")),
            "fill_null fill_nan": lambda m, t, c: t.blended(m, "fill", c.values()),
            "cast": lambda m, t, c: t.changed(m, "cast", isinstance(c.get(0), dict) and list(c.args[0]), c.args),
            "explode": lambda m, t, c: t.changed(m, "explode", c.args),
            "with_row_index": lambda m, t, c: t.assign(m, [(c.get(0, "name", default="index"), t.count(m))]),
            "head tail limit slice sample": rows.limited,
            "sum mean min max describe": lambda m, t, c: t.blended(m, "summary", [], "aggregate"),
            "lazy collect clone rechunk cache": lambda m, t, c: t,
            "pipe": rows.piped,
            "sql": rows.through_sql(0),
            "get_column": lambda m, t, c: t.series(m, c.get(0, "name")),
            "to_series item": lambda m, t, c: Row(t).item(m, c.args[-1] if c.args else 0),
            "iter_rows rows to_dicts": lambda m, t, c: Rows(t),
            "row": lambda m, t, c: Row(t),
            "to_numpy to_dict": rows.whole,
            "is_empty": rows.counted,
            "glimpse": rows.shown,
            "write_csv write_parquet write_json write_ndjson write_ipc write_excel write_delta write_avro": _to_file,
            "sink_csv sink_parquet sink_ndjson sink_ipc": _to_file,
            "write_database": _to_table,
        }
    )
    properties: ClassVar[dict[str, Method]] = rows.spelled_out(
        {
            "columns": lambda m, t, c: Names(t),
            "height": rows.counted,
            "shape": lambda m, t, c: (t.count(m), Unknown("width")),
            "schema dtypes width": rows.ignored,
        }
    )

    def item(self, machine: Machine, key: Any) -> Any:
        if isinstance(key, list):
            return self.project(machine, columns(machine, key))
        if isinstance(key, int | slice):
            return self.limit(machine, key)
        return Row(self).item(machine, key[-1]) if isinstance(key, tuple) and key else self.series(machine, key)


def _name(own: Column) -> Any:
    """Empty for an expression over all columns."""
    return Unknown("column") if isinstance(own.expr, plan.Dynamic) else own.name
