"""Lower a name: a column, a variable that a query filled, or a placeholder."""

from msgspec.structs import replace
from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.markers import is_opaque
from datalineage.engine.sql.lowering import Lowering


def reference(lowering: Lowering, parts: list[exp.Expr], soft: bool = False) -> plan.Ref:
    path = tuple([lowering.key(part) for part in parts])
    last = parts[-1]
    start, end = lowering.span(last)
    if len(parts) > 1:
        start = min(start, lowering.span(parts[0])[0])
        path = path[1:] if path[0] in lowering.pattern_variables else path
    text = lowering.rules.spelling(last.name, bool(last.args.get("quoted")))
    return plan.Ref(path, text, start, end, soft or path[0] in lowering.variables)


def variable(lowering: Lowering, ref: plan.Ref) -> plan.Expr:
    """A variable that a query filled is that query's column."""
    if ref.path[0] not in lowering.held or ref.path[0] in lowering.aliases:
        return ref
    table, number = lowering.held[ref.path[0]]
    row = plan.Aliased(plan.Scan(lowering.read(table), ref.start, ref.end), ref.path[:1])
    if len(ref.path) > 1:
        value: plan.Expr = replace(ref, soft=False)
    else:
        value = plan.Star(ref.start, ref.end) if number is None else plan.Position(number, ref.start, ref.end)
    held = plan.Subquery(plan.Select(row, (plan.Item(value, plan.Name("", "")),)))
    # A column of the same name may win over the variable.
    return held if len(ref.path) > 1 or ref.path[0][0] == "@" else plan.Call("variable", (held, ref))


def placeholder(lowering: Lowering, node: exp.Column, qualifier: list[exp.Expr]) -> plan.Expr:
    if not lowering.placeholders.marks(node.name):
        return reference(lowering, [*qualifier[-1:], node.this] if qualifier[1:] else [node.this])
    text = lowering.placeholders.restored(node.name)
    if is_opaque(node.name):
        return plan.Call("opaque", (), text)
    child: exp.Expr = node
    parent = node.parent
    while parent and not isinstance(parent, exp.Query):
        # Compared with a real column, or as a count, it can only be a value: `day = ${day}`.
        if isinstance(parent, exp.Limit | exp.Offset | exp.Interval | exp.Partition | exp.Values):
            return plan.Constant(text)
        if isinstance(parent, exp.Predicate):
            others = (
                c for side in parent.iter_expressions() if id(side) != id(child) for c in side.find_all(exp.Column)
            )
            if not qualifier and any(not lowering.placeholders.marks(column.name) for column in others):
                return plan.Constant(text)
            break
        child, parent = parent, parent.parent
    return plan.Dynamic(text, *lowering.span(node.this))
