"""What `pyspark.sql.functions` and `Window` make of their arguments."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from datalineage.engine import plan
from datalineage.engine.dialects import DIALECTS, words
from datalineage.models import Role
from datalineage.sources.python.evaluator.objects import Function, Partial
from datalineage.sources.python.evaluator.values import (
    Call,
    Model,
    describe,
    is_known,
    text,
)
from datalineage.sources.python.frames.batches import arity
from datalineage.sources.python.frames.column_name import template
from datalineage.sources.python.frames.columns import Column, applied, column, columns, dynamic, record, steering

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
    "from_json get_json_object from_unixtime unix_timestamp from_utc_timestamp to_utc_timestamp translate window iff"
)
_SEVERAL_NAMES = re.compile(r"(?is)(.*)\bas\s*\(([\w\s,`]*\w[\s`]*)\)\s*")


def sql_column(machine: Machine, source: Any) -> Column:
    """`expr("a + b as c")`."""
    if not isinstance(source, str) or template(source.strip("`")) == "\\0":
        return column(machine, source)
    item = machine.library.sql.expression(machine, source, DIALECTS["spark"])
    if item is None and (found := _SEVERAL_NAMES.fullmatch(source)):
        first, *more = re.findall(r"\w+", found[2])
        return sql_column(machine, text(found[1], source)).named(machine, first, more)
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
    if name == "struct" and (fields := record(machine, columns(machine, values, dotted=True))):
        return fields
    for number, own in enumerate(values):
        if isinstance(own, Function | Partial):  # A higher-order function hands it columns.
            values[number] = machine.call(own, Call([column(machine, None) for _ in range(arity(own))]))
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
    if name.startswith("posexplode"):
        result.name, result.more_names = "pos", ("col",)
        return result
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
