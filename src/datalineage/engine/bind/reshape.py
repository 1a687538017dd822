"""Bind what turns values into rows or rows into columns: UNNEST and its kin, PIVOT and UNPIVOT."""

from datalineage.engine import plan, types
from datalineage.engine.bind import typing
from datalineage.engine.bind.context import Binding, Level
from datalineage.engine.bind.expressions import bind_expr, refuse
from datalineage.engine.bind.scope import NOTHING, Inputs, Scope
from datalineage.engine.bind.stars import expand
from datalineage.engine.bind.values import Field, Relation, Rest, Value, combine, opened, unordered, within
from datalineage.engine.fingerprint import mix
from datalineage.models import Role


def bind_table_function(
    binding: Binding, node: plan.TableFunction, outer: Scope | None
) -> tuple[Relation, Value | None]:
    """The relation, and the element if the function's alias stands for that rather than for a row."""
    # Its arguments see the tables to its left as its own.
    scope = outer or Scope(NOTHING, None)
    args = [bind_expr(binding, scope, arg) for arg in node.args]
    table, defined = binding.inputs[node.function] if node.function is not None else ("", None)
    if defined is not None:
        return _call_defined(binding, node, defined, args), None
    if table:
        binding.note(Level.ERROR, "table", table, (0, 0), "the function does not exist")
    unnests = node.op == "unnest"
    if unnests and args:
        refuse(binding, "unnest", typing.refusal(binding.rules.name, "explode", [args[0].type]), args)

    fields = []
    for number, (name, feeds) in enumerate(node.columns):
        value = combine(f"{node.op} {number}", [args[index] for index in feeds])
        if unnests and len(feeds) == 1 and sum(other == feeds for _, other in node.columns) == 1:
            value.type, value.members = types.element(args[feeds[0]].type), within(args[feeds[0]].members)
        fields.append(Field(name.key, name.text, value))

    rests, element = [], None
    if node.more == "unknown":
        rests.append(Rest(combine(node.op, args), weak=any(arg.inputs for arg in args)))
    elif node.more == "element" and fields:
        element = fields[0].value
        if element.members:
            inside = opened(element)
            fields[:1], rests = inside.fields, list(inside.rests)
        elif types.family(element.type) in ("", "struct"):
            rests.append(Rest(combine("fields", [element]), weak=True))

    # A struct's fields do not decide how many elements there are.
    sizes = [_size(arg) if unnests else arg for arg in args]
    return Relation(fields, rests, combine(node.op, sizes, Role.JOIN), {node.op: 1}), element


def _call_defined(binding: Binding, node: plan.TableFunction, body: Relation, args: list[Value]) -> Relation:
    """A function of the project's own returns its body's columns, for these arguments."""
    given = combine("args", args, Role.CONDITIONAL)
    result = body.mapped(lambda value: combine("call", [value, given], Role.IDENTITY, value.type))
    fields, rests = list(result.fields), list(result.rests)
    if node.columns:
        fields = [Field(name.key, name.text, result.row()) for name, _ in node.columns] + fields[len(node.columns) :]
    elif binding.rules.name not in ("duckdb", "bigquery"):  # Its RETURNS clause may give them other names.
        rests.append(Rest(result.row(), weak=True))
    return Relation(fields, rests, combine("call", [body.rows, given]), body.leaves)


def _size(array: Value) -> Value:
    count = array.members and array.members.count()
    return Value(count, "", (array,)) if count else array


def bind_pivot(binding: Binding, node: plan.Pivot, inputs: Inputs, outer: Scope | None) -> Relation:
    scope, source = Scope(inputs, outer), inputs.relation
    scope.touched = touched = set[str]()
    keys = combine(f"pivot {node.detail}", [bind_expr(binding, scope, key) for key in node.keys], Role.CONDITIONAL)
    cells = [combine("cell", [bind_expr(binding, scope, aggregate), keys]) for aggregate in node.aggregates]
    cells = cells or [keys]
    if node.group is None:
        fields = [field for field in source.fields if field.key not in touched]
        rests = [rest.without(touched) for rest in source.rests]
    else:
        names = [(e.path[-1], e.text) if isinstance(e, plan.Ref) else ("", "") for e in node.group]
        fields = [Field(*name, bind_expr(binding, scope, e)) for name, e in zip(names, node.group, strict=True)]
        rests = []
    grain = unordered("by", Relation(fields, rests).values(), Role.GROUP)
    if node.columns is None:
        rests.append(Rest(combine("cells", cells), weak=bool(rests)))
    for number, name in enumerate(node.columns or ()):
        fields.append(Field(name.key, name.text, combine(f"#{number}", [cells[number % len(cells)]])))
    return Relation(fields, rests, combine("pivot", [source.rows, grain]), source.leaves)


def bind_unpivot(binding: Binding, node: plan.Unpivot, inputs: Inputs, outer: Scope | None) -> Relation:
    scope, source = Scope(inputs, outer), inputs.relation
    scope.touched = touched = set[str]()
    groups: list[list[Value]] = []
    labels, takes_rest = [], False
    for group in node.groups:
        if isinstance(group[0], plan.Star):
            matched = expand(binding, scope, group[0], bind_expr)
            groups += [[value] for value in matched.values()]
            labels += [field.key for field in matched.fields]
            takes_rest = takes_rest or bool(matched.rests)
        else:
            groups.append([bind_expr(binding, scope, expr) for expr in group])
            labels += [expr.path[-1] for expr in group if isinstance(expr, plan.Ref)]

    label = [Field(node.label.key, node.label.text, Value(mix("label", node.detail, *labels), "text"))]
    values = [
        Field(name.key, name.text, combine("unpivot", [group[min(n, len(group) - 1)] for group in groups]))
        for n, name in enumerate(node.values)
    ]
    kept = [field for field in source.fields if field.key not in touched]
    rests = source.rests if takes_rest else [rest.without(touched) for rest in source.rests]
    # Null cells give no row.
    rows = combine(f"unpivot {node.detail}", [source.rows, combine("cells", [f.value for f in values], Role.FILTER)])
    return Relation(kept + (values + label if node.values_first else label + values), rests, rows, source.leaves)
