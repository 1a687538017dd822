"""Bind one SELECT block."""

from collections.abc import Sequence

from datalineage.engine import plan
from datalineage.engine.bind.context import Binding, Level
from datalineage.engine.bind.expressions import at_position, bind_condition, bind_expr, bind_item
from datalineage.engine.bind.joins import bind_from
from datalineage.engine.bind.scope import Scope
from datalineage.engine.bind.values import Field, Relation, Rest, Value, combine, opened, unordered
from datalineage.engine.fingerprint import mix
from datalineage.models import Role


class _SelectList:
    """Binds each item once, on demand, since WHERE and later items may refer to one by its alias."""

    def __init__(self, binding: Binding, node: plan.Select, scope: Scope) -> None:
        self.binding, self.scope = binding, scope
        self.items = node.items + node.lets
        self.outputs = len(node.items)
        self.values: dict[int, Value] = {}
        self.active: list[int] = []
        self.by_alias: dict[str, int] | None = None
        scope.alias = self.alias

    def value(self, number: int) -> Value:
        if number not in self.values:
            scope = self.scope
            clause, reach, scope.clause = scope.clause, scope.reach, "select"
            self.active.append(number)
            self.values[number] = bind_expr(self.binding, scope, self.items[number].expr)
            self.active.pop()
            scope.clause, scope.reach = clause, reach
        return self.values[number]

    def alias(self, key: str) -> tuple[Value, bool] | None:
        if self.by_alias is None:
            self.by_alias = {}
            for number, item in enumerate(self.items):
                qualified = isinstance(item.expr, plan.Ref) and len(item.expr.path) > 1
                if item.name and (item.aliased or qualified or isinstance(item.expr, plan.Member)) and not item.each:
                    self.by_alias.setdefault(item.name.key, number)
        found = self.by_alias.get(key)
        if found is None or found in self.active:
            return None
        rules = self.binding.rules
        in_time = not self.active or found < self.active[-1] or "select" in rules.alias_first
        item, clause = self.items[found], self.scope.clause
        too_early = (item.aggregated or item.windowed) and clause in ("where", "group", "join")
        return self.value(found), found >= self.outputs or (in_time and not too_early and clause in rules.alias_in)


def bind_select(binding: Binding, node: plan.Select, outer: Scope | None) -> Relation:
    def aliases(scope: Scope) -> None:
        _SelectList(binding, node, scope)

    inputs = bind_from(binding, node.source, outer, aliases if "join" in binding.rules.alias_in else None)
    scope = Scope(inputs, outer)
    items = _SelectList(binding, node, scope)
    # Carries the rows from clause to clause; its columns are set once the select list is bound.
    result = inputs.relation.with_columns(inputs.relation.fields, inputs.relation.rests)

    if node.extras:
        scope.clause = "where"
        _step(result, "extra", combine("by", [bind_expr(binding, scope, e) for e in node.extras], Role.FILTER))
    _filter(binding, scope, result, node.where, "where")
    scope.rows, scope.clause = result.rows, "select"
    result, aggregated = _outputs(binding, scope, node, items, result)
    if scope.generated:
        _step(result, "expand", combine("by", scope.generated, Role.JOIN))
    if node.group is not None:
        _group(binding, scope, node, result, aggregated)
    if node.having is not None:
        scope.clause = "having"
        _step(result, "having", combine("by", [bind_condition(binding, scope, node.having)], Role.FILTER))
    _filter(binding, scope, result, node.qualify, "qualify")
    if node.distinct:
        _step(result, "group", unordered("by", result.values(), Role.GROUP))
    _order(binding, scope, node, result)
    for expr in node.mentions:
        bind_expr(binding, scope, expr)
    for number in range(items.outputs, len(items.items)):
        items.value(number)
    scope.alias = None  # The scope and its select list point at each other.
    return result


def _step(result: Relation, op: str, by: Value) -> None:
    result.rows, result.filters = combine(op, [result.rows, by]), None


def _filter(binding: Binding, scope: Scope, result: Relation, condition: plan.Expr | None, clause: str) -> None:
    if condition is None:
        return
    scope.clause = clause
    terms = condition.args if isinstance(condition, plan.Call) and condition.op == "and" else (condition,)
    values = [bind_condition(binding, scope, term) for term in terms]
    base, earlier = result.filters or (result.rows.fingerprint, frozenset())
    result.filters = (base, earlier.union(value.fingerprint for value in values))
    inputs = (result.rows, Value("", "", tuple(values), Role.FILTER))
    result.rows = Value(mix("filter", base, *sorted(result.filters[1])), "", inputs)


def _outputs(
    binding: Binding, scope: Scope, node: plan.Select, items: _SelectList, rows: Relation
) -> tuple[Relation, set[int]]:
    """The select list, and the positions in it that hold aggregates."""
    fields: list[Field] = []
    rests: list[Rest] = []
    aggregated = set[int]()
    for number, item in enumerate(node.items):
        before = len(fields)
        if item.name and not item.each:
            value = items.value(number)
            spread = None if item.aliased else _spread(item.expr, value)
            fields += spread.fields if spread else [Field(item.name.key, item.name.text, value)]
            rests += spread.rests if spread else ()
        else:
            part = bind_item(binding, scope, item)
            if len(node.items) == 1 and not item.aggregated:  # `select *` shares its input's columns
                return rows.with_columns(part.fields, part.rests), aggregated
            fields += part.fields
            rests += part.rests
        if item.aggregated:
            aggregated.update(range(before, len(fields)))
    return rows.with_columns(fields, rests), aggregated


def _spread(expr: plan.Expr, value: Value) -> Relation | None:
    """DuckDB's `unnest(struct)`, and Spark's `inline(array)` and `explode(map)`, give several columns."""
    if not isinstance(expr, plan.Call) or expr.kind != "generator" or not value.inputs:
        return None
    argument = value.inputs[0]
    if argument.type.startswith("map"):
        return Relation([Field(part, part, combine(part, [value])) for part in ("key", "value")])
    whole = argument.type.startswith("struct") or (
        expr.detail.endswith(" fields") and (value.members or expr.op == "inline")
    )
    return opened(value) if whole else None


def _group(binding: Binding, scope: Scope, node: plan.Select, result: Relation, aggregated: set[int]) -> None:
    scope.clause = "group"
    keys = []
    if node.group_all:
        keys = [value for number, value in enumerate(result.values()) if number not in aggregated]
    for expr in node.group or ():
        if isinstance(expr, plan.Position) and expr.output and not result.rests and expr.number - 1 in aggregated:
            message = f"GROUP BY {expr.number} points at an aggregate"
            binding.note(Level.ERROR, "position", str(expr.number), (expr.start, expr.end), message)
        keys.append(_output_or_input(binding, scope, result, expr))
    if not node.group_all and not result.rests and any(item.name is None for item in node.items):
        _check_grouped(binding, node, result, aggregated, keys)
    _step(result, "group", unordered("by", keys, Role.GROUP))
    prints = {key.fingerprint for key in keys}
    scope.grouped = {field.key for field in scope.inputs.relation.fields if field.value.fingerprint in prints}
    scope.grouped.update(expr.path[-1] for expr in node.group or () if isinstance(expr, plan.Ref))


def _check_grouped(
    binding: Binding, node: plan.Select, result: Relation, aggregated: set[int], keys: Sequence[Value]
) -> None:
    """A star can bring in a column that GROUP BY does not cover."""
    covered = {key.fingerprint for key in keys}
    star = next((item.expr for item in node.items if isinstance(item.expr, plan.Star)), None)
    for number, field in enumerate(result.fields if star else ()):
        if star and number not in aggregated and field.value.fingerprint not in covered:
            binding.note(
                Level.ASSUMED,
                "position",
                field.key,
                (star.start, star.end),
                f"it selects {field.name} without grouping by it",
            )


def _order(binding: Binding, scope: Scope, node: plan.Select, result: Relation) -> None:
    scope.clause = "order"
    if node.order:
        by = combine("by", [_sort_key(binding, scope, result, expr) for expr in node.order], Role.SORT)
        result.order = by.fingerprint
        result.rows = Value(result.rows.fingerprint, "", (result.rows, by))
    if node.distinct_on:
        keys = [_sort_key(binding, scope, result, expr) for expr in node.distinct_on]
        _step(result, f"first {result.order}", unordered("by", keys, Role.GROUP))
    if node.limit is not None:
        _step(result, f"limit {result.order}", combine("by", [bind_expr(binding, scope, node.limit)], Role.FILTER))


def _sort_key(binding: Binding, scope: Scope, result: Relation, expr: plan.Expr) -> Value:
    if isinstance(expr, plan.Call) and expr.op == "ordered":
        return combine(f"ordered{expr.detail}", [_sort_key(binding, scope, result, arg) for arg in expr.args])
    if isinstance(expr, plan.Constant) and expr.text == "ALL":
        return result.row()
    if isinstance(expr, plan.Ref) and len(expr.path) == 1 and (found := result.find(expr.path[0])):
        if len({field.value.fingerprint for field in found}) > 1 and binding.rules.duplicates == "error":
            binding.note(
                Level.ASSUMED, "ambiguous", expr.path[0], (expr.start, expr.end), f"the name {expr.text} is ambiguous"
            )
        return binding.name(found[0].value, (expr.start, expr.end))
    return _output_or_input(binding, scope, result, expr)


def _output_or_input(binding: Binding, scope: Scope, result: Relation, expr: plan.Expr) -> Value:
    if isinstance(expr, plan.Position) and expr.output:
        return at_position(binding, result, expr)
    if isinstance(expr, plan.Call) and expr.op in ("rollup", "cube", "groupingsets", "tuple"):
        return combine(expr.op, [_output_or_input(binding, scope, result, arg) for arg in expr.args], Role.IDENTITY)
    return bind_expr(binding, scope, expr)
