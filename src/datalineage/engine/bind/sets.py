"""Bind UNION, INTERSECT and EXCEPT."""

from collections.abc import Sequence

from datalineage.engine import plan
from datalineage.engine.bind import typing
from datalineage.engine.bind.context import Binding, Level
from datalineage.engine.bind.expressions import refuse
from datalineage.engine.bind.values import PAIRED, Field, Relation, Rest, Value, combine, either, unordered
from datalineage.engine.dialects import folded
from datalineage.models import Role

_NULL = Value("NULL", "null")


def bind_set_op(binding: Binding, node: plan.SetOp, branches: Sequence[Relation]) -> Relation:
    pair = _by_position if node.names == "position" else _by_name
    columns, rests = pair(binding, node, branches)
    fields = []
    for field, values in columns:
        message = typing.refusal(binding.rules.name, "union", [value.type for value in values])
        refuse(binding, f"union {field.key}", message, values)
        fields.append(Field(field.key, field.name, values[0] if node.op == "except" else either(node.op, values)))

    rows = [branch.rows for branch in branches]
    if node.op != "union":  # Rows are matched on every column of every branch.
        compared = [value for _, values in columns for value in values] + [rest.whole() for rest in rests]
        rows.append(combine("match", compared, Role.FILTER))
    leaves: dict[str, int] = {}
    for branch in branches:
        for table, count in branch.leaves.items():
            leaves[table] = leaves.get(table, 0) + count
    result = Relation(fields, rests, combine(node.op, rows), leaves)
    if node.distinct:
        result.rows = combine("group", [result.rows, unordered("by", result.values(), Role.GROUP)])
    return result


_Paired = tuple[list[tuple[Field, list[Value]]], list[Rest]]


def _by_position(binding: Binding, node: plan.SetOp, branches: Sequence[Relation]) -> _Paired:
    first = branches[0]
    for branch, start in zip(branches[1:], node.starts[1:], strict=True):
        binding.same_width(node.op.upper(), (start, start + 1), branch, first)

    def layout(branch: Relation) -> list[str] | None:
        return [field.key for field in branch.fields] if branch.rests else None

    # Next to an unlisted star, positions are known only if both branches are laid out alike.
    aligned = [layout(branch) == layout(first) and len(branch.rests) == len(first.rests) for branch in branches]
    blurred = [
        None if same else combine("any", b.values(), Role.IDENTITY) for b, same in zip(branches, aligned, strict=True)
    ]
    columns = []
    for number, field in enumerate(first.fields):
        values = [field.value]
        for branch, blur in zip(branches[1:], blurred[1:], strict=True):
            values.append(blur or (branch.fields[number].value if number < len(branch.fields) else _NULL))
        columns.append((field, values))

    rests = []
    for number, rest in enumerate(first.rests):
        others = [Rest(blur) if blur else b.rests[number] for b, blur in zip(branches[1:], blurred[1:], strict=True)]
        # Another table's unlisted columns may stand in another order, so an edit to one may land anywhere.
        values = [o.value if o.edits.keys() == rest.edits.keys() else o.whole() for o in others]
        edits = {
            key: value and either(node.op, [value, *(other.get(key) or _NULL for other in others)])
            for key, value in rest.edits.items()
        }
        paired = either(node.op, [rest.value, *values])
        paired.op = PAIRED
        rests.append(Rest(paired, edits, rest.hidden, rest.weak, rest.unsure))
    return columns, rests


def _by_name(binding: Binding, node: plan.SetOp, branches: Sequence[Relation]) -> _Paired:
    def get(branch: Relation, key: str) -> Value | None:
        if found := branch.find(key):
            return found[0].value
        values = [rest.get(key) for rest in branch.rests if key not in rest.hidden]
        return None if not values or None in values else combine("any", list(filter(None, values)), Role.IDENTITY)

    named: dict[str, Field] = {}
    for branch in branches[:1] if node.names == "first" else branches:
        for field in branch.fields:
            named.setdefault(field.key, field)
    columns = []
    for key, field in named.items():
        values = [get(branch, key) for branch in branches]
        if None in values and node.names == "common":
            continue
        if None in values and node.names == "same":
            start = node.starts[values.index(None)]
            binding.note(Level.ERROR, "column", key, (start, start + 1), f"a branch of its UNION lacks {field.name}")
        columns.append((field, [value or _NULL for value in values]))

    if not columns and node.names == "common":
        binding.note(
            Level.ASSUMED, "width", "UNION", (node.starts[0],) * 2, "the branches of its UNION share no column"
        )

    parts = [rest for branch in (branches[:1] if node.names == "first" else branches) for rest in branch.rests]
    if not parts:
        return columns, []
    edits, unsure = {}, {key for rest in parts for key in rest.unsure}
    for key in dict.fromkeys(key for rest in parts for key in rest.edits if key not in named):
        values = [get(branch, key) for branch in branches]
        edits[key] = either(node.op, [value or _NULL for value in values]) if any(values) else None
        if any(values) and any(rest.get(key) is None for rest in parts):
            unsure.add(folded(key))
    hidden = frozenset.intersection(*(rest.hidden for rest in parts))
    return columns, [Rest(either(node.op, [rest.value for rest in parts]), edits, hidden, unsure=frozenset(unsure))]
