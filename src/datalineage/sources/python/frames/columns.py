"""Column expressions: Spark's `Column`, polars' `Expr` and pandas' `Series`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.models import Role
from datalineage.sources.python.evaluator.objects import Function, Partial
from datalineage.sources.python.evaluator.values import (
    HOLE,
    Call,
    LimitError,
    Model,
    OneOf,
    describe,
    is_known,
    leaves,
)
from datalineage.sources.python.recorder import Frame
from datalineage.sources.python.sheet import nodes_in, rewritten

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

MAX_EXPRESSION = 3_000
# Starts the qualifier of a column that was taken from one particular frame, and is followed by its number.
OWNED = "@"

AGGREGATES = words(
    "sum mean avg min max count size len nunique n_unique median std var stddev variance first last any all prod "
    "quantile mode unique value_counts countDistinct count_distinct approx_count_distinct collect_list collect_set "
    "percentile percentile_approx corr max_by min_by sum_distinct count_if any_value idxmax idxmin"
)
# They see other rows than their own.
_WINDOWS = words("over shift diff rank cumsum cum_sum cumcount cummax cummin pct_change rolling ffill bfill duplicated")
_NAMESPACES = words("str dt cat list arr struct name values loc iloc array bin")
_SAVES = words("to_csv to_sql to_json to_excel to_parquet")


class Column(Model):
    """`owner` is the kind of table that it came from. One that is never `used` is taken to be a result."""

    def __init__(
        self, machine: Machine, expr: plan.Expr, name: str = "", size: int = 1, owner: Any = None, aliased: bool = False
    ) -> None:
        if size > MAX_EXPRESSION:
            raise LimitError(f"a column expression has more than {MAX_EXPRESSION:,} parts")
        self.expr, self.name, self.size, self.owner, self.aliased = expr, name, size, owner, aliased
        self.label = HOLE.sub(r"\1", name) or "value"
        self.used = self._shown = False
        if owner:
            machine.recorder.task.series.append(self)

    def origin(self) -> str:
        calls = (node for node in nodes_in(self.expr) if isinstance(node, plan.Call | plan.Constant))
        return describe([self.name, [own.text if isinstance(own, plan.Constant) else own.op for own in calls]])

    def attribute(self, machine: Machine, name: str) -> Any:
        return self if name in _NAMESPACES else self.item(machine, name)

    def item(self, machine: Machine, key: Any) -> Any:
        result = applied(machine, "item", [self, key])
        result.name = key if isinstance(key, str) else self.name
        return result

    def element(self, machine: Machine) -> Any:
        return self

    def set_item(self, machine: Machine, key: Any, value: Any) -> None:
        changed = applied(machine, "set", [self, key, value])
        self.expr, self.size, self.used, changed.used = changed.expr, changed.size, False, True

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        first = call.get(0, "name")
        if name in ("alias", "name", "rename", "as_", "label") and isinstance(first, str):
            self.used = True
            return Column(machine, self.expr, first, self.size, self.owner, aliased=True)
        if name in ("to_frame", "reset_index", *_SAVES) and self.owner:
            table = self.owner.of_series(machine, self)
            return table if name == "to_frame" else table.method(machine, name, call)
        if name == "exclude" and isinstance(self.expr, plan.Star):
            excluded = tuple(ref(machine, own) for own in leaves(call.args) if is_known(own))
            return Column(machine, replace(self.expr, exclude=self.expr.exclude + excluded, lenient=True))
        values = [self, *call.args, *(call.kwargs[key] for key in sorted(call.kwargs))]
        if name in ("over", "sort_by", "then", "otherwise") and getattr(self, "strings_are_columns", False):
            values = [column(machine, own) if isinstance(own, str) else own for own in leaves(values)]
        if name in ("when", "over", "filter", "where"):
            values[1:2] = [
                steering(machine, own, Role.WINDOW if name == "over" else Role.CONDITIONAL) for own in values[1:2]
            ]
        result = applied(machine, name, values, " ".join(sorted(call.kwargs)))
        if name == "then" and not self.name.strip() and isinstance(values[-1], Column):
            result.name = values[-1].name
        if call.kwargs.get("inplace") is True and self.owner:
            self.owner.set_item(machine, self.name, result)
        return result

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        if op == "Add" and any(isinstance(own, str) for own in operands) and getattr(self, "is_value", False):
            return NotImplemented
        return applied(machine, op, operands)

    def merge(self, machine: Machine, others: list[Any]) -> Any:
        if all(isinstance(own, Column) and own.name == self.name for own in others):
            return applied(machine, "either", others)
        return NotImplemented

    def show(self, machine: Machine) -> None:
        if self.owner and not self._shown and not machine.recorder.is_holding:
            self.used = self._shown = True
            item = plan.Item(localized(self.expr, {}), plan.Name(self.label.lower(), self.label))
            machine.recorder.result(machine, plan.Select(None, (item,)))

    def escape(self, machine: Machine, into: str) -> None:
        self.show(machine)


class PolarsColumn(Column):
    strings_are_columns = True


class Cell(Column):
    """One value of one row, which may go on into a string."""

    is_value = True


class ColumnName(Model):
    """Each of a table's column names in turn. Names are compared in any letter case."""

    label = "column"

    def attribute(self, machine: Machine, name: str) -> Any:
        return self if name == "name" else super().attribute(machine, name)

    def item(self, machine: Machine, key: Any) -> Any:
        """As an entry of a cursor's description, it starts with the name."""
        return self if key == 0 else super().item(machine, key)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        return self if name in ("lower", "upper", "strip") else machine.unknown_call(self, name, call)


def ref(machine: Machine, name: str, frame: Frame | None = None, dotted: bool = False) -> plan.Ref:
    path = name.replace("`", "").split(".") if dotted and "`" not in name else [name.strip("`")]
    owner = (f"{OWNED}{frame.number}",) if frame else ()
    return plan.Ref((*owner, *map(str.lower, path)), path[-1], *machine.recorder.span(machine, name, name))


def new_name(machine: Machine, name: str) -> plan.Name:
    spelled = machine.recorder.spelled(name)
    return plan.Name(spelled.lower(), spelled, *machine.recorder.span(machine, spelled, name))


def dynamic(machine: Machine, reason: str, *causes: Any) -> plan.Dynamic:
    """Stands for any of the columns in scope."""
    return plan.Dynamic(describe(causes), *machine.recorder.span(machine, ""), reason)


def column(machine: Machine, value: Any, dotted: bool = False, kind: type[Column] = Column) -> Column:
    """An argument in a place where a string names a column."""
    if isinstance(value, Column):
        return value
    if isinstance(value, ColumnName) or value == "*":
        return kind(machine, plan.Star(*machine.recorder.span(machine, "")))
    if is_known(value) and dotted and value.endswith(".*"):
        whole = ref(machine, value[:-2], dotted=True)
        return kind(machine, plan.Star(whole.start, whole.end, whole.path))
    if is_known(value):
        own = ref(machine, value, dotted=dotted)
        return kind(machine, own, own.text)
    if isinstance(value, int | float | None):
        return kind(machine, plan.Constant(repr(value)))
    if isinstance(value, OneOf):
        return applied(machine, "either", [column(machine, own, dotted, kind) for own in leaves(value)])
    machine.show(value)
    label = HOLE.sub(r"\1", value) if isinstance(value, str) else getattr(value, "label", "a value")
    return kind(machine, dynamic(machine, f"a column's name comes from {label}, which is set at run time", value))


def columns(machine: Machine, values: Any, dotted: bool = False) -> list[Column]:
    return [column(machine, own, dotted) for own in leaves(values) if own is not None]


def expression(machine: Machine, value: Any) -> plan.Expr:
    """An argument in a place where a string is a string."""
    if isinstance(value, Column):
        value.used = True
        return value.expr
    if hasattr(value, "as_expression"):
        whole: plan.Expr = value.as_expression(machine)
        return whole
    parts = list(leaves(value))
    if any(isinstance(own, Column) or hasattr(own, "as_expression") for own in parts):
        keys = describe(list(value)) if isinstance(value, dict) else ""
        return plan.Call("list", tuple(expression(machine, own) for own in parts), keys)
    machine.escape([own for own in parts if isinstance(own, Function | Partial)], "a column")
    # A digest, so that no literal of the code can reach a report.
    return plan.Constant(describe(value))


def applied(machine: Machine, op: str, values: Sequence[Any], detail: str = "") -> Column:
    inner = [own for own in leaves(list(values)) if isinstance(own, Column)]
    kind: Literal["scalar", "aggregate", "window", "generator"] = "scalar"
    if op in AGGREGATES or op in _WINDOWS or "explode" in op:
        kind = "aggregate" if op in AGGREGATES else "window" if op in _WINDOWS else "generator"
    args = tuple(expression(machine, own) for own in values)
    call = plan.Call(_ENGINE_NAMES.get(op, f"{op}()"), args, detail, kind)
    first = inner[0] if inner else None
    owner = next((own.owner for own in inner if own.owner), None)
    cls = type(first) if first else Column
    return cls(machine, call, first.name if first else "", 1 + sum(own.size for own in inner), owner)


# Under these names the engine knows that order makes no difference, and that a hash hides personal data.
_ENGINE_NAMES = {"md5": "md5", "sha1": "sha", "sha2": "sha2", "count": "count"}


def steering(machine: Machine, value: Any, role: Role) -> Any:
    if not isinstance(value, Column):
        return value
    return type(value)(machine, plan.Steer(role, expression(machine, value)), "", value.size, value.owner)


def localized(expr: plan.Expr, visible: Mapping[int, str], aliases: Mapping[str, Frame] | None = None) -> plan.Expr:
    """For a query that sees the `visible` frames under those qualifiers. A column of any other is a subquery."""

    def change(node: Any) -> Any:
        path = (
            node.path if isinstance(node, plan.Ref) else (*node.qualifier, "*") if isinstance(node, plan.Star) else ()
        )
        if len(path) < 2:
            return node
        number = int(path[0][1:]) if path[0][1:].isdecimal() and path[0].startswith(OWNED) else None
        if number is None and not (aliases and path[0] in aliases):
            return node
        number = aliases[path[0]].number if number is None and aliases else number or 0
        prefix = (visible[number],) * bool(visible[number]) if number in visible else (f"of {number}",)
        if isinstance(node, plan.Star):
            return replace(node, qualifier=prefix + node.qualifier[1:] if number in visible else ())
        own = replace(node, path=prefix + path[1:])
        if number in visible:
            return own
        source = plan.Aliased(plan.CteRef(number), prefix)
        return plan.Subquery(plan.Select(source, (plan.Item(own, plan.Name(path[-1], node.text)),)))

    return rewritten(expr, change)


def item_of(machine: Machine, own: Column, expr: plan.Expr) -> plan.Item:
    """A star inside an expression repeats it for each column, unless the expression has a name of its own."""
    if isinstance(expr, plan.Star):
        return plan.Item(expr)
    stars = [node for node in nodes_in(expr) if isinstance(node, plan.Star)]
    if len(stars) == 1 and not own.name:
        each = replace(stars[0], each=True)
        return plan.Item(rewritten(expr, lambda node: each if isinstance(node, plan.Star) else node), each=each)
    return plan.Item(expr, new_name(machine, own.name or f"_{own.origin()}"))


def all_of(conditions: Iterable[plan.Expr]) -> plan.Expr | None:
    """`a & b` is taken apart, so that the order and nesting of filters leave no trace."""
    terms, pending = [], list(conditions)
    while pending:
        own = pending.pop()
        if isinstance(own, plan.Call) and own.op in ("BitAnd()", "and"):
            pending += own.args
        else:
            terms.append(plan.Call("holds", (own,)))
    return plan.Call("and", tuple(terms)) if terms else None
