"""PySpark, and Snowpark, which has its API. A missing column fails, except in `drop` and `withColumnRenamed`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, ClassVar

from datalineage.engine import plan
from datalineage.engine.dialects import DIALECTS, words
from datalineage.models import Role
from datalineage.sources.python.evaluator.containers import key_of
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, describe, is_known, leaves
from datalineage.sources.python.frames import rows
from datalineage.sources.python.frames.columns import Column, applied, column, columns, dynamic, steering
from datalineage.sources.python.frames.rows import Names, Row, Rows
from datalineage.sources.python.frames.spark_io import Writer
from datalineage.sources.python.frames.storage import from_data
from datalineage.sources.python.frames.table import Method, Table, join_kind

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

# In these functions every string names a column. In others only the first argument does, unless it is listed below.
_ALL_COLUMNS = words(
    "concat coalesce greatest least array struct create_map hash xxhash64 countDistinct count_distinct corr covar_pop "
    "covar_samp datediff date_diff months_between nanvl nvl nvl2 ifnull nullif pow power atan2 hypot arrays_zip "
    "array_union array_except array_intersect arrays_overlap map_from_arrays max_by min_by levenshtein make_date "
    "map_concat "
    "date_add date_sub add_months try_divide try_add grouping_id pmod"
)
_FROM_SECOND = words("concat_ws format_string date_trunc locate")
_NO_COLUMNS = words("lit when typedLit")
_LITERAL_AFTER_FIRST = words(
    "split regexp_replace regexp_extract date_format to_date to_timestamp trunc lpad rpad array_contains lag lead "
    "from_json get_json_object from_unixtime unix_timestamp from_utc_timestamp to_utc_timestamp translate window"
)


def sql_column(machine: Machine, source: Any) -> Column:
    """`expr("a + b as c")`."""
    if not isinstance(source, str):
        return column(machine, source)
    item = machine.library.sql.expression(machine, source, DIALECTS["spark"])
    if item is None:
        return Column(machine, dynamic(machine, "it has a SQL expression that we cannot read", source))
    return Column(machine, item.expr, item.name.text if item.name else "")


def function(machine: Machine, name: str, call: Call) -> Any:
    """A call of anything in `pyspark.sql.functions`."""
    values, first = call.values(), call.get(0, "col", "name", "str", "f")
    if name in ("col", "column", "broadcast"):
        return first if name == "broadcast" else column(machine, first, dotted=True)
    if name in ("expr", "sql_expr"):
        return sql_column(machine, first)
    if name in ("udf", "pandas_udf"):
        return Udf(first)
    if name == "count" and isinstance(first, str) and first == "*":
        values = [1]
    if name in _ALL_COLUMNS or name in _FROM_SECOND:
        skipped = name in _FROM_SECOND
        values = [*values[:skipped], *columns(machine, values[skipped:], dotted=True)]
    elif name == "when":
        values[:1] = [steering(machine, own, Role.CONDITIONAL) for own in values[:1]]
    elif name not in _NO_COLUMNS and values:
        values[0] = column(machine, values[0], dotted=True)
        if name not in _LITERAL_AFTER_FIRST:
            machine.recorder.doubt(machine, [own for own in values[1:] if is_known(own)])
    result = applied(machine, name, values)
    result.name = {"explode": "col", "explode_outer": "col", "window": "window"}.get(name, f"{name}({result.name})")
    return result


class Udf(Model):
    """It sees only the columns that it is given."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def call(self, machine: Machine, call: Call) -> Any:
        return applied(machine, "udf", columns(machine, call.values(), dotted=True), describe(self.target))


class Window(Model):
    def __init__(self, parts: tuple[Any, ...] = ()) -> None:
        self.parts = parts

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        by_column = name.lower().endswith("by")
        return Window((*self.parts, name, *(columns(machine, call.args, dotted=True) if by_column else call.args)))

    def as_expression(self, machine: Machine) -> plan.Expr:
        return plan.Steer(Role.WINDOW, applied(machine, "window", self.parts).expr)


class _Grouped(Model):
    def __init__(self, table: Table, keys: list[Column], pivoted: bool = False) -> None:
        self.table, self.keys, self.pivoted = table, keys, pivoted

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "pivot":
            pivot = applied(machine, "pivot", [column(machine, call.get(0, "pivot_col")), call.get(1, "values")])
            return _Grouped(self.table, [*self.keys, pivot], pivoted=True)
        if name == "agg" and isinstance(call.get(0), dict):
            values = [function(machine, str(how), Call([own])) for own, how in call.args[0].items()]
        elif name == "agg":
            values = columns(machine, call.args)
        elif name == "count":
            values = [applied(machine, "count", []).method(machine, "alias", Call(["count"]))]
        elif name in ("sum", "avg", "mean", "min", "max") and call.args:
            values = [function(machine, name.replace("mean", "avg"), Call([own])) for own in leaves(call.args)]
        else:
            return self.table.opaque(machine, f"it calls {name}() on groups, which we do not follow", self.keys, call)
        if not self.pivoted:
            return self.table.group(machine, self.keys, values)
        spread = self.table.star(machine, of=self.table.expr(machine, [self.keys[-1], values]))
        items = [*self.table.items(machine, self.keys[:-1]), spread]
        return self.table.select(machine, items, group=self.table.exprs(machine, self.keys[:-1]))


class _Missing(Model):
    """`df.na`."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        return self.table.method(machine, {"fill": "fillna", "drop": "dropna"}.get(name, name), call)


def _filter(machine: Machine, table: Table, call: Call) -> Any:
    return table.where(machine, [sql_column(machine, own) for own in leaves(call.get(0, "condition"))])


def _join(machine: Machine, table: Table, call: Call) -> Any:
    other = call.get(0, "other", "right")
    other = other if isinstance(other, Table) else from_data(machine, "spark", other)
    return table.join(machine, other, join_kind(call.get(2, "how", "join_type")), call.get(1, "on"))


def _alias(machine: Machine, table: Table, call: Call) -> Any:
    named = table.select(machine)
    named.aliases = {str(call.get(0, "alias")).lower(): named.frame}
    return named


def _fill(machine: Machine, table: Table, call: Call) -> Any:
    value = call.get(0, "value")
    return table.changed(machine, "fill", list(value) if isinstance(value, dict) else call.get(1, "subset"), value)


def _set_op(op: str, distinct: bool = False, by_name: bool = False) -> Method:
    def handler(machine: Machine, table: Table, call: Call) -> Any:
        other = call.get(0, "other")
        other = other if isinstance(other, Table) else from_data(machine, "spark", other)
        names = "position" if not by_name else "any" if call.get(1, "allowMissingColumns") else "same"
        return table.union(machine, [other], names, op, distinct)

    return handler


def _view(machine: Machine, table: Table, call: Call) -> None:
    name = machine.recorder.spelled(str(call.get(0, "name"))).lower()
    earlier = machine.recorder.views.get(name)
    if earlier and machine.doubt:
        table = table.union(machine, [SparkTable(machine, earlier)], "any")
    machine.recorder.views[name] = table.frame
    if not is_known(call.get(0, "name")):
        table.escape(machine, "a view whose name is set at run time")


def _with_columns(machine: Machine, table: Table, call: Call) -> Any:
    given = call.get(0, "colsMap")
    return table.assign(machine, list(given.items())) if isinstance(given, dict) else NotImplemented


def _with_column(machine: Machine, table: Table, call: Call) -> Any:
    return table.assign(machine, [(call.get(0, "colName"), column(machine, call.get(1, "col")))])


def _head(machine: Machine, table: Table, call: Call) -> Any:
    first = table.limit(machine, call.args)
    return Rows(first) if call.values() else Row(first)


def _rdd(machine: Machine, table: Table, call: Call) -> Any:
    result = table.opaque(machine, "it leaves the DataFrame API, where we do not follow columns")
    result.is_rdd = True
    return result


def _writer(machine: Machine, table: Table, call: Call) -> Any:
    return Writer(table, {"dbtable": call.args[0]} if call.args else {})


_METHODS = rows.SHARED | rows.spelled_out(
    {
        "select": lambda m, t, c: t.project(m, columns(m, c.args, dotted=True)),
        "selectExpr": lambda m, t, c: t.project(m, [sql_column(m, own) for own in leaves(c.args)]),
        "filter where": _filter,
        "withColumn": _with_column,
        "withColumns": _with_columns,
        "withColumnRenamed": lambda m, t, c: t.rename(m, {key_of(c.get(0, "existing")): c.get(1, "new")}, strict=False),
        "withColumnsRenamed": lambda m, t, c: t.rename(m, c.get(0, "colsMap"), strict=False),
        "drop": lambda m, t, c: t.drop(m, c.args, strict=False),
        "toDF": lambda m, t, c: t.relabel(m, m.loosen(c.args) if c.spread else c.args),
        "join crossJoin": _join,
        "alias": _alias,
        "groupBy groupby rollup cube": lambda m, t, c: _Grouped(t, columns(m, c.args, dotted=True)),
        "agg": lambda m, t, c: _Grouped(t, []).method(m, "agg", c),
        "orderBy sort sortWithinPartitions": lambda m, t, c: t.sort(m, c.args, c.kwargs),
        "distinct dropDuplicates drop_duplicates": lambda m, t, c: t.distinct(m, c.args or c.get(0, "subset")),
        "dropna": lambda m, t, c: t.not_null(m, c.get(2, "subset"), c.get(0, "how"), c.get(1, "thresh")),
        "fillna": _fill,
        "replace": lambda m, t, c: t.changed(
            m, "replace", c.get(2, "subset"), c.get(0, "to_replace"), c.get(1, "value")
        ),
        "limit sample offset": rows.limited,
        "randomSplit": lambda m, t, c: m.loosen([t.limit(m, c.args, n) for n in range(len(m.items(c.get(0))[0]))]),
        "union unionAll": _set_op("union"),
        "unionByName": _set_op("union", by_name=True),
        "intersect intersectAll": _set_op("intersect", distinct=True),
        "subtract exceptAll": _set_op("except", distinct=True),
        "repartition repartitionByRange": lambda m, t, c: t.mention(
            m, [o for o in c.args if isinstance(o, str | Column)]
        ),
        "withWatermark": lambda m, t, c: t.mention(m, c.get(0, "eventTime")),
        "cache persist unpersist coalesce hint checkpoint localCheckpoint": lambda m, t, c: t,
        "transform": rows.piped,
        "createOrReplaceTempView createTempView registerTempTable createOrReplaceGlobalTempView": _view,
        "createGlobalTempView": _view,
        "collect toLocalIterator": lambda m, t, c: Rows(t),
        "take tail head first": _head,
        "count isEmpty": rows.counted,
        "show display": rows.shown,
        "describe summary": lambda m, t, c: (t.project(m, columns(m, c.args)) if c.args else t).blended(
            m, "summary", []
        ),
        "printSchema explain": rows.ignored,
        "writeTo": _writer,
    }
)


class SparkTable(Table, library="spark"):
    dotted = True
    methods: ClassVar[dict[str, Method]] = _METHODS
    properties: ClassVar[dict[str, Method]] = rows.spelled_out(
        {
            "write writeStream": _writer,
            "columns": lambda m, t, c: Names(t),
            "schema dtypes sparkSession isStreaming": lambda m, t, c: Unknown("spark_schema"),
            "na": lambda m, t, c: _Missing(t),
            "rdd stat": _rdd,
        }
    )

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        camel = re.sub(r"_(\w)", lambda found: found[1].upper(), name)  # Snowpark's `with_column`
        return super().method(machine, camel if name not in self.methods and camel in self.methods else name, call)

    def item(self, machine: Machine, key: Any) -> Any:
        if isinstance(key, list | tuple):
            return self.project(machine, columns(machine, key, dotted=True))
        return self.where(machine, [key]) if isinstance(key, Column) else self.series(machine, key)
