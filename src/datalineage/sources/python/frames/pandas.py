"""pandas. A missing column fails, except in `rename`, `fillna`, `replace`, `get`, `filter` and `reindex`."""

from __future__ import annotations

import keyword
import re
from typing import TYPE_CHECKING, Any, ClassVar

from datalineage.sources.python.evaluator.objects import Function, Partial
from datalineage.sources.python.evaluator.values import (
    HOLE,
    Bound,
    Call,
    Model,
    Unknown,
    is_known,
    leaves,
    options,
    text,
)
from datalineage.sources.python.frames import rows, storage
from datalineage.sources.python.frames.columns import Column, ColumnName, applied, column, columns
from datalineage.sources.python.frames.pandas_groups import Grouped, pivoted
from datalineage.sources.python.frames.rows import Names, Row, Rows
from datalineage.sources.python.frames.table import Method, Table, join_kind

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_IN_QUERY = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`|@\w+|\.\w+|\b([^\W\d]\w*)\b(?!\s*\()""")


def _along_columns(call: Call, position: int | None = None) -> bool:
    return call.get(position, "axis") in (1, "columns")


def _from_text(machine: Machine, source: Any) -> Column:
    """The little language of `query` and `eval`."""
    if not isinstance(source, str) or "\ue000" in re.sub(r"""'[^']*'|"[^"]*"|[<>=]=?\s*\S+""", "", source):
        return column(machine, Unknown("query", source))
    names = [found[1] or found[2] for found in _IN_QUERY.finditer(HOLE.sub("0", source))]
    used = [text(name, source) for name in names if name and not keyword.iskeyword(name) and name != "index"]
    outside = [machine.local(name) for name in re.findall(r"@(\w+)", source)]
    return applied(machine, "query", [*columns(machine, used), "".join(source.split()), outside])


def _resolved(machine: Machine, table: Table, value: Any) -> Any:
    return machine.call(value, Call([table])) if isinstance(value, Function | Partial) else value


class _Locator(Model):
    """`loc`, or by position `iloc`."""

    def __init__(self, table: PandasTable, by_position: bool) -> None:
        self.table, self.by_position = table, by_position

    def item(self, machine: Machine, key: Any) -> Any:
        which, names = key if isinstance(key, tuple) and len(key) == 2 else (key, slice(None))
        table, which = self.table, _resolved(machine, self.table, which)
        if which != slice(None):
            table = table.where(machine, [which])
        if names == slice(None):
            return Row(table) if isinstance(which, int | str) else table
        if isinstance(names, int):
            return Row(table).item(machine, names)
        if self.by_position or isinstance(names, slice | Column):
            return table.opaque(machine, "it picks columns by their position", names)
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


def _assign(machine: Machine, table: Table, call: Call) -> Any:
    for name, value in call.kwargs.items():
        table = table.assign(machine, [(name, _resolved(machine, table, value))])
    return table.opaque(machine, "a column's name is set at run time", keep=True) if call.spread else table


def _drop(machine: Machine, table: Table, call: Call) -> Any:
    names = call.get(None, "columns") or (call.get(0, "labels") if _along_columns(call, 1) else None)
    if names is None:
        return table.where(machine, [call.values()])
    return table.drop(machine, names, strict=call.get(None, "errors") != "ignore")


def _rename(machine: Machine, table: Table, call: Call) -> Any:
    names = call.get(None, "columns") or (call.get(0, "mapper") if _along_columns(call) else None)
    if isinstance(names, Function):
        names = {ColumnName(): machine.call(names, Call([ColumnName()]))}
    if names is None or getattr(names, "name", "") in (
        "builtins.str.lower",
        "builtins.str.upper",
        "builtins.str.strip",
    ):
        only = table.only if isinstance(table, PandasTable) else None
        return table.rename(machine, {only: call.args[0]}, False) if only and is_known(call.get(0)) else table
    return table.rename(machine, names, strict=call.get(None, "errors") == "raise")


def merge(machine: Machine, table: Table, call: Call) -> Any:
    other = call.get(0, "right", "other")
    other = other if isinstance(other, Table) else storage.from_data(machine, "pandas", other)
    on, how = call.get(2, "on"), call.get(1, "how")
    left = list(leaves(call.get(None, "left_on") or (table.index if call.get(None, "left_index") else [])))
    right = list(leaves(call.get(None, "right_on") or (other.index if call.get(None, "right_index") else [])))
    shared = [a for a, b in zip(left, right, strict=False) if is_known(a) and a == b]
    pairs = ([own for own in left if own not in shared], [own for own in right if own not in shared])
    given = call.get(None, "suffixes", default=("_x", "_y"))
    if not isinstance(given, list | tuple) or len(given) != 2:
        return NotImplemented
    natural = on is None and how != "cross" and not any(key.startswith(("left_", "right_")) for key in call.kwargs)
    suffixes = (str(given[0] or ""), str(given[1] or ""))
    joined = table.join(machine, other, join_kind(how), on or shared, pairs if any(pairs) else None, suffixes, natural)
    joined.index = ()
    return joined.assign(machine, [("_merge", how)]) if call.get(None, "indicator") else joined


def _join(machine: Machine, table: Table, call: Call) -> Any:
    suffixes = (call.get(None, "lsuffix"), call.get(None, "rsuffix"))
    keys = {"left_on": call.get(1, "on"), "left_index": True, "right_index": True, "suffixes": suffixes}
    return merge(machine, table, Call([call.get(0, "other"), call.get(2, "how", default="left")], keys))


def concat(machine: Machine, call: Call, library: str = "pandas", names: str = "any") -> Any:
    given = call.get(0, "objs", "items")
    parts = (
        [given]
        if isinstance(given, Table)
        else list(leaves(given if isinstance(given, dict) else machine.items(given)[0]))
    )
    if not any(isinstance(own, Table | Column) for own in parts):
        return Unknown("frame", parts)
    first, *others = (
        own
        if isinstance(own, Table)
        else storage.from_data(machine, library, {own.name: own} if isinstance(own, Column) else own)
        for own in parts
    )
    if not _along_columns(call, 1) and call.get(None, "how") != "horizontal":
        return (
            first.union(machine, others, "common" if call.get(None, "join") == "inner" else names) if others else first
        )
    for other in others:
        first = first.join(machine, other, "full", suffixes=("", "_again"))
    return first


def _apply(machine: Machine, table: Table, call: Call) -> Any:
    target = call.get(0, "func")
    if not _along_columns(call, 1):
        return table.blended(machine, "apply", call.values(), "window")
    if not isinstance(target, Function | Partial):
        return applied(machine, "apply", [rows.whole(machine, table, call), target])
    row, series = Row(table), machine.recorder.task.series
    before = len(series)
    extra = {key: value for key, value in call.kwargs.items() if key not in ("axis", "args", "result_type", "func")}
    with machine.recorder.holding(), machine.undecided("row"):
        result = machine.call(target, Call([row, *machine.items(call.get(None, "args", default=()))[0]], extra))
    if isinstance(result, Row):
        return result.table
    # Whatever the function looked at may have decided its result.
    read = [own for own in series[before:] if isinstance(own, Column) and not own.used]
    return applied(machine, "apply", [*read, result, table.count(machine)], target.origin())


def _per_column(op: str, strict: bool) -> Method:
    def handler(machine: Machine, table: Table, call: Call) -> Any:
        first = call.get(0, "value", "dtype", "to_replace", "decimals")
        if strict and isinstance(first, dict):
            return table.changed(machine, op, list(first), call.values())
        return table.blended(machine, op, call.values())

    return handler


def _reduced(op: str) -> Method:
    def handler(machine: Machine, table: Table, call: Call) -> Any:
        if _along_columns(call):
            return applied(machine, op, [rows.whole(machine, table, call)])
        return table.blended(machine, op, call.values(), "aggregate")

    return handler


def _lenient(machine: Machine, table: PandasTable, names: Any) -> Any:
    known = isinstance(names, list | tuple | str) and all(map(is_known, leaves(names)))
    return table.padded(machine, list(leaves(names))).item(machine, names) if known else NotImplemented


def _set_index(machine: Machine, table: Table, call: Call) -> Any:
    keys = call.get(0, "keys")
    result = table.mention(machine, keys)
    result.index = tuple(own for own in leaves(keys) if is_known(own))
    return result


def _reset_index(machine: Machine, table: PandasTable, call: Call) -> Any:
    result = table.drop(machine, list(table.index), False) if call.get(None, "drop") else table.select(machine)
    if table.only and call.get(None, "name"):
        result = result.rename(machine, {table.only: call.kwargs["name"]}, strict=False)
    if not table.index and not call.get(None, "drop"):  # The row numbers become a column.
        result = result.assign(machine, [("index", table.count(machine))])
    result.index, result.only = (), None
    return result


def _written(machine: Machine, table: PandasTable, call: Call) -> Table:
    if names := call.get(None, "columns"):
        table = table.item(machine, list(leaves(names)))
    if keys := call.get(None, "partition_cols"):
        table = table.mention(machine, keys)
    return table.drop(machine, list(table.index), False) if table.index and call.get(None, "index") is False else table


def _to_file(machine: Machine, table: PandasTable, call: Call) -> Any:
    storage.save_file(machine, _written(machine, table, call), call.get(0, "path", "path_or_buf", "excel_writer"))
    return Unknown("text")


def _to_sql(machine: Machine, table: PandasTable, call: Call) -> None:
    mode = "replace" if options(call.get(3, "if_exists", default="fail")) in (["replace"], ["fail"]) else "name"
    name = call.get(0, "name", "destination_table")
    storage.save_table(machine, _written(machine, table, call), name, mode, call.get(2, "schema"))


def _pop(machine: Machine, table: Table, call: Call) -> Any:
    series = table.series(machine, call.get(0, "item"))
    table.become(machine, table.drop(machine, call.get(0, "item"), strict=True))
    return series


def _eval(machine: Machine, table: Table, call: Call) -> Any:
    source = call.get(0, "expr")
    named = re.fullmatch(r"\s*(\w+)\s*=(?!=)([^\n]*)\s*", source) if isinstance(source, str) else None
    return table.assign(machine, [(named[1], _from_text(machine, text(named[2], source)))]) if named else NotImplemented


def _melt(machine: Machine, table: Table, call: Call) -> Any:
    kept, values = columns(machine, call.get(0, "id_vars")), columns(machine, call.get(1, "value_vars") or "*")
    names = (call.get(2, "var_name", default="variable"), call.get(3, "value_name", default="value"))
    stacked = [applied(machine, "explode", values, str(name)).method(machine, "alias", Call([name])) for name in names]
    return table.project(machine, [*kept, *stacked])


def _top(machine: Machine, table: PandasTable, call: Call) -> Any:
    return table.sort(machine, call.get(1, "columns") or "*").limit(machine, call.get(0, "n"))


_ELEMENTWISE = (
    "abs clip isna isnull notna notnull map applymap where mask isin add sub mul div convert_dtypes infer_objects"
)
_ACROSS_ROWS = "ffill bfill interpolate shift diff cumsum pct_change rank"
_REDUCTIONS = "sum mean median min max std var count nunique any all describe quantile"
_METHODS = (
    rows.SHARED
    | {name: _per_column(name, strict=False) for name in f"{_ELEMENTWISE} fillna replace round".split()}
    | {name: _reduced(name) for name in f"{_REDUCTIONS} {_ACROSS_ROWS}".split()}
    | rows.spelled_out(
        {
            "assign": _assign,
            "astype": _per_column("astype", strict=True),
            "drop": _drop,
            "rename": _rename,
            "merge": merge,
            "join": _join,
            "append": lambda m, t, c: concat(m, Call([[t, c.get(0, "other")]])),
            "apply": _apply,
            "query": lambda m, t, c: t.where(m, [_from_text(m, c.get(0, "expr"))]),
            "eval": _eval,
            "groupby": lambda m, t, c: Grouped(t, c.get(0, "by", default=list(t.index)), c.get(None, "as_index")),
            "pivot pivot_table": pivoted,
            "melt": _melt,
            "explode": lambda m, t, c: t.changed(m, "explode", c.get(0, "column")),
            "sort_values": lambda m, t, c: t.sort(m, c.get(0, "by"), c.get(None, "ascending")),
            "nlargest nsmallest": _top,
            "drop_duplicates": lambda m, t, c: t.distinct(m, c.get(0, "subset"), c.get(None, "keep")),
            "duplicated": lambda m, t, c: applied(
                m, "duplicated", [t.series(m, o) for o in leaves(c.get(0, "subset", default=ColumnName()))]
            ),
            "dropna": lambda m, t, c: (
                NotImplemented if _along_columns(c) else t.not_null(m, c.get(None, "subset"), c.get(None, "how"))
            ),
            "head tail sample": rows.limited,
            "get": lambda m, t, c: _lenient(m, t, c.get(0, "key")),
            "filter": lambda m, t, c: _lenient(m, t, c.get(0, "items")),
            "reindex": lambda m, t, c: _lenient(m, t, c.get(None, "columns")),
            "set_index": _set_index,
            "reset_index": _reset_index,
            "set_axis": lambda m, t, c: t.relabel(m, c.get(0, "labels")) if _along_columns(c) else t,
            "insert": lambda m, t, c: t.set_item(m, c.get(1, "column"), c.get(2, "value")),
            "pop": _pop,
            "copy sort_index compute to_frame rename_axis": lambda m, t, c: t.select(m),
            "pipe": rows.piped,
            "iterrows": lambda m, t, c: Rows(t, labelled=True),
            "itertuples": lambda m, t, c: Rows(t, skipped=c.get(0, "index") is not False and not t.index),
            "to_dict to_records": lambda m, t, c: Rows(t) if c.get(0, "orient") == "records" else rows.whole(m, t, c),
            "to_numpy tolist to_list corr": rows.whole,
            "to_csv to_parquet to_json to_excel to_feather to_pickle to_orc": _to_file,
            "to_sql to_gbq": _to_sql,
            "to_string to_html to_markdown plot hist": rows.shown,
            "info memory_usage": rows.ignored,
        }
    )
)


class PandasTable(Table, library="pandas"):
    """With `only`, it is a Series of that name, along with its index."""

    only: str | None = None
    methods: ClassVar[dict[str, Method]] = _METHODS
    properties: ClassVar[dict[str, Method]] = rows.spelled_out(
        {
            "loc at": lambda m, t, c: _Locator(t, by_position=False),
            "iloc iat": lambda m, t, c: _Locator(t, by_position=True),
            "columns": lambda m, t, c: Names(t),
            "shape": lambda m, t, c: (t.count(m), Unknown("width")),
            "empty size": rows.counted,
            "index": lambda m, t, c: t.series(m, t.index[0]) if t.index else t.count(m),
            "values T style": rows.whole,
            "dtypes": rows.ignored,
        }
    )

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if self.only and name not in self.methods:
            return self.series(machine, self.only).method(machine, name, call)
        return super().method(machine, name, call)

    def item(self, machine: Machine, key: Any) -> Any:
        key = _resolved(machine, self, key)
        if isinstance(key, Names):
            return self
        if isinstance(key, list):
            return self.project(machine, columns(machine, [*(own for own in self.index if own not in key), *key]))
        if isinstance(key, Column | Table | slice) or self.only:
            return self.where(machine, [key])
        if isinstance(key, Unknown):  # It may be a name, a list of names or a mask.
            return self.opaque(machine, f"its columns come from {key.label}, which is set at run time", key)
        return self.series(machine, key)

    def set_item(self, machine: Machine, key: Any, value: Any) -> None:
        if isinstance(key, Column):
            self.become(machine, self.blended(machine, "set", [key, value]))
        else:
            self.become(machine, self.assign(machine, [(own, value) for own in leaves(key)]))

    def set_attribute(self, machine: Machine, name: str, value: Any) -> None:
        if name == "columns":
            given = [*self.index, *value] if isinstance(value, list) and self.index else value
            self.become(machine, self.relabel(machine, given))
        elif name != "index" and not isinstance(value, Bound):
            self.set_item(machine, name, value)

    def element(self, machine: Machine) -> Any:
        return self if self.chunked else ColumnName()

    chunked = False
