"""Bind scalar expressions."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from datalineage.engine import plan
from datalineage.engine.bind import typing
from datalineage.engine.bind.context import Binding, Level
from datalineage.engine.bind.scope import Scope, member, resolve
from datalineage.engine.bind.stars import expand, usable_pattern
from datalineage.engine.bind.values import DYNAMIC, Field, Members, Relation, Span, Value, alike, combine, within
from datalineage.engine.dialects import words
from datalineage.engine.fingerprint import mix
from datalineage.models import Role

_KEEPS_FIELDS = typing.PASSES_FIRST | words("arrayagg bracket explode inline")
_COMPARES = words("eq neq nullsafeeq nullsafeneq lt lte gt gte")
_EITHER_WAY = words("and or eq neq nullsafeeq nullsafeneq")
_MIRRORS = {"gt": "lt", "gte": "lte"}
_CARRY_VALUE = frozenset(role for role in Role if role.carries_value)


def bind_expr(binding: Binding, scope: Scope, expr: plan.Expr) -> Value:
    return _BINDERS[type(expr)](binding, scope, expr)


def bind_condition(binding: Binding, scope: Scope, expr: plan.Expr) -> Value:
    value = bind_expr(binding, scope, expr)
    refuse(binding, "condition", typing.condition_refusal(binding.rules.name, value.type), [value])
    return value


def refuse(binding: Binding, what: str, message: str | None, values: Sequence[Value], span: Span | None = None) -> None:
    if message:
        # Only assumed: our types are coarse, and code that runs today has the right ones.
        binding.note(Level.ASSUMED, "type", what, span or _place(values), message, message)


def at_position(binding: Binding, relation: Relation, position: plan.Position) -> Value:
    span = (position.start, position.end)
    if relation.rests:
        return combine(f"#{position.number}", relation.values(), Role.IDENTITY)
    if 0 < position.number <= len(relation.fields):
        return binding.name(relation.fields[position.number - 1].value, span)
    message = f"there is no column number {position.number}"
    binding.note(Level.ERROR, "position", str(position.number), span, message)
    return Value(mix("missing", str(position.number)))


def bind_items(binding: Binding, scope: Scope, items: Iterable[plan.Item]) -> Relation:
    """A plain list of items, with no aliases to look up."""
    parts = [bind_item(binding, scope, item) for item in items]
    return Relation([field for part in parts for field in part.fields], [rest for part in parts for rest in part.rests])


def bind_item(binding: Binding, scope: Scope, item: plan.Item) -> Relation:
    if item.each:
        return _repeated(binding, scope, item, item.each)
    if isinstance(item.expr, plan.Star) and item.name is None:
        return expand(binding, scope, item.expr, bind_expr)
    name = item.name or plan.Name("", "")
    return Relation([Field(name.key, name.text, bind_expr(binding, scope, item.expr))])


def _repeated(binding: Binding, scope: Scope, item: plan.Item, star: plan.Star) -> Relation:
    def around(value: Value) -> Value:
        scope.each = value
        result = bind_expr(binding, scope, item.expr)
        scope.each = None
        return result

    relation = expand(binding, scope, star, bind_expr).mapped(around)
    if not (item.aliased and item.name):
        return relation
    names = [_templated(item.name.text, star.pattern, field.name) for field in relation.fields]
    fields = [Field(binding.rules.key(n), n, field.value) for n, field in zip(names, relation.fields, strict=True)]
    return relation.with_columns(fields, relation.rests)


def _templated(template: str, pattern: str | None, name: str) -> str:
    """In the alias of COLUMNS(), \\0 is the column's name and \\1 a group of the pattern."""
    compiled = usable_pattern(pattern or "")
    match = compiled and compiled.search(name)
    groups = [name, *(match.groups("") if match else ())]
    return re.sub(r"\\(\d)", lambda group: groups[min(int(group[1]), len(groups) - 1)], template)


def _place(values: Sequence[Value]) -> Span:
    pending = list(reversed(values))
    while pending:
        value = pending.pop()
        if value.span:
            return value.span
        pending.extend(reversed(value.inputs))
    return (0, 0)


def _call(binding: Binding, scope: Scope, call: plan.Call) -> Value:
    op, kind = call.op, call.kind
    clause, own, named = scope.clause, scope.own_reads, len(binding.named)
    if kind == "aggregate":  # Its arguments are read from the input rows, whichever clause it stands in.
        scope.clause = "select"
    args = [_BINDERS[type(arg)](binding, scope, arg) for arg in call.args]
    scope.clause = clause
    if kind == "aggregate" and scope.outer and scope.own_reads == own and len(binding.named) > named:
        # `(select max(x) from t)` with an outer x is the outer query's aggregate, which it does not expect.
        binding.note(
            Level.ASSUMED, "position", op, _place(args), f"its {op}() now reads only the outer query's columns"
        )
    name, parts = _canonical(call, [arg.fingerprint for arg in args])
    count = len(parts)
    # These see every row that the filters so far have left.
    if kind in ("aggregate", "window") and not binding.rules.expressions_only:
        parts += (scope.rows.fingerprint, scope.order)
    carried = [arg for arg in args if arg.role in _CARRY_VALUE]
    types = [arg.type for arg in carried]
    role = Role.AGGREGATION if kind == "aggregate" else Role.TRANSFORMATION
    value = Value(mix(name, *parts), typing.result_type(op, types), tuple(args), role)
    # `a.md5()` is md5 too, and a function that the parser does not know has its name in the detail.
    value.op = call.detail.strip("'") if op == "call" else args[-1].op if op == "method" else op
    refuse(binding, op, typing.refusal(binding.rules.name, op, types), args)
    if op in _COMPARES and binding.rules.name == "postgres":
        rows = [arg.members.relation for arg in args if arg.members]
        if len(rows) == 2:
            binding.same_width("row comparison", _place(args), rows[0], rows[1])
    if carried and carried[0].members:
        value.members = _members(op, call.detail, carried, args, parts[count:])
    if kind == "generator":
        scope.generated.append(value)
    return value


def _canonical(call: plan.Call, parts: list[str]) -> tuple[str, list[str]]:
    """One spelling for those that always mean the same, and which linters rewrite into each other."""
    op, args = call.op, call.args
    if op in _EITHER_WAY:
        parts.sort()
    elif op in _MIRRORS:
        op, parts = _MIRRORS[op], parts[::-1]
    elif op == "in":
        parts[1:] = sorted(parts[1:])
    elif op == "count" and len(args) == 1 and isinstance(args[0], plan.Constant) and args[0].type == "int":
        return op, []
    elif op == "case" and call.detail.endswith(" default") and parts[-1] == "NULL":
        return op + call.detail.removesuffix(" default"), parts[:-1]
    return op + call.detail, parts


def _members(op: str, detail: str, carried: list[Value], args: list[Value], rows: list[str]) -> Members | None:
    # Which struct is greatest, or distinct, depends on all of its fields.
    compared = op in ("min", "max", "distinct", "nullif", "coalesce", "greatest", "least")
    if op in typing.CHOOSES or op == "array":
        members, others = alike([arg.members for arg in carried if arg.type != "null"], op), carried
    elif op in _KEEPS_FIELDS:
        members, others = carried[0].members, carried[:1]
    else:
        return None
    context = [combine("by", [arg], Role.CONDITIONAL) for arg in args if compared or arg not in others]
    return within(members, Value(mix(op + detail, *rows)), *context)


def _constant(binding: Binding, scope: Scope, constant: plan.Constant) -> Value:
    # A string that spans lines is the same whichever line ends its file has.
    return Value(constant.text.replace("\\r\\n", "\\n"), constant.type)


def _cast(binding: Binding, scope: Scope, cast: plan.Cast) -> Value:
    arg = bind_expr(binding, scope, cast.arg)
    fingerprint = mix("cast" + cast.detail, arg.fingerprint, cast.type)
    return Value(fingerprint, cast.type, (arg,), Role.TRANSFORMATION, op="cast")


def _steer(binding: Binding, scope: Scope, steer: plan.Steer) -> Value:
    arg = bind_expr(binding, scope, steer.arg)
    return Value(arg.fingerprint, arg.type, (arg,), steer.role)


def _subquery(binding: Binding, scope: Scope, subquery: plan.Subquery) -> Value:
    relation = binding.query(binding, subquery.query, scope)
    rows = Value(mix("rows", relation.rows.fingerprint, relation.order), "", (relation.rows,))
    if subquery.kind == "exists":
        return combine("exists", [rows], type_="boolean")
    if subquery.kind == "scalar" and not relation.rests:
        span = _place(relation.values())
        message = "the column count of its subquery no longer fits"
        binding.note(Level.ASSUMED, "width", "subquery", span, message, str(len(relation.fields)))
    single = len(relation.fields) == 1 and not relation.rests and subquery.kind in ("scalar", "array")
    inner = relation.fields[0].value if single else relation.row()
    value = combine(subquery.kind, [inner, rows], Role.IDENTITY, inner.type if subquery.kind == "scalar" else "")
    if subquery.kind != "table":
        value.members = within(inner.members, rows)
    if subquery.kind == "array":
        value.type = typing.result_type("array", [inner.type])
    return value


def _star(binding: Binding, scope: Scope, star: plan.Star) -> Value:
    if star.each and scope.each is not None:
        return scope.each
    return expand(binding, scope, star, bind_expr).row()


def _lambda(binding: Binding, scope: Scope, function: plan.Lambda) -> Value:
    outer = scope.params
    scope.params = {**outer, **{key: Value(f"param {len(outer) + n}") for n, key in enumerate(function.params)}}
    body = bind_expr(binding, scope, function.body)
    scope.params = outer
    return combine("lambda", [body])


def _member(binding: Binding, scope: Scope, access: plan.Member) -> Value:
    struct = bind_expr(binding, scope, access.arg)
    return member(binding, struct, access.name.key, (access.name.start, access.name.end))


def _dynamic(binding: Binding, scope: Scope, dynamic: plan.Dynamic) -> Value:
    reach = mix("scope", *(current.inputs.relation.row().fingerprint for current in scope.chain()))
    message = dynamic.reason or f"{dynamic.text} is filled in at run time, and may name any column"
    binding.note(Level.GUESS, "dynamic", dynamic.text, (dynamic.start, dynamic.end), message, reach)
    return Value(mix("dynamic", dynamic.text), op=DYNAMIC)


_BINDERS: dict[type, Callable[[Binding, Scope, Any], Value]] = {
    plan.Ref: resolve,
    plan.Constant: _constant,
    plan.Call: _call,
    plan.Cast: _cast,
    plan.Steer: _steer,
    plan.Subquery: _subquery,
    plan.Star: _star,
    plan.Lambda: _lambda,
    plan.Member: _member,
    plan.Record: lambda binding, scope, record: bind_items(binding, scope, record.items).row(),
    plan.Position: lambda binding, scope, position: at_position(binding, scope.inputs.relation, position),
    plan.Dynamic: _dynamic,
    plan.Stored: lambda binding, scope, stored: Value("stored", stored.type),
}
