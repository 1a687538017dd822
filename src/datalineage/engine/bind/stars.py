"""Stars and their modifiers."""

import re
from collections.abc import Callable

from datalineage.engine.bind.context import Binding, Level
from datalineage.engine.bind.scope import Scope, column, resolve
from datalineage.engine.bind.values import Field, Relation, Value, opened, tagged
from datalineage.engine.dialects import folded
from datalineage.engine.plan import Expr, Ref, Star

BindExpr = Callable[[Binding, Scope, Expr], Value]


def expand(binding: Binding, scope: Scope, star: Star, bind: BindExpr) -> Relation:
    relation = _subject(binding, scope, star, bind)
    if star.pattern is not None:
        relation = _matching(binding, relation, star, star.pattern)
    if star.exclude or star.replace or star.rename:
        relation = _modified(binding, scope, relation, star, bind)
    binding.stars.append(((star.start, star.end), relation))
    if scope.touched is not None:
        scope.touched.update(field.key for field in relation.fields)
    return relation


def _subject(binding: Binding, scope: Scope, star: Star, bind: BindExpr) -> Relation:
    if star.of is not None:
        return opened(bind(binding, scope, star.of))
    if not star.qualifier:
        return scope.inputs.relation
    for current in scope.chain():
        if source := current.source(star.qualifier):
            return source.relation if source.row is None else opened(source.row)
    return opened(resolve(binding, scope, Ref(star.qualifier, star.qualifier[-1], star.start, star.end)))


def usable_pattern(pattern: str) -> re.Pattern[str] | None:
    """None for one that Python cannot read, or whose repeated groups could take it exponential time."""
    try:
        return None if re.search(r"\)[*+{]", pattern) else re.compile(pattern)
    except re.error:
        return None


def _matching(binding: Binding, relation: Relation, star: Star, pattern: str) -> Relation:
    compiled = usable_pattern(pattern)
    if compiled is None:  # Any column may be among the matches.
        return relation.mapped(tagged(repr(pattern)))
    matches = compiled.search
    fields = [field for field in relation.fields if matches(field.name)]
    rests = [rest.without(key for key in rest.edits if not matches(folded(key))) for rest in relation.rests]
    for rest, before in zip(rests, relation.rests, strict=True):
        rest.hidden = before.hidden
    if not fields and not rests:
        binding.note(Level.ERROR, "column", pattern, (star.start, star.end), f"no column matches {pattern!r}")
    return relation.with_columns(fields, rests)


def _modified(binding: Binding, scope: Scope, relation: Relation, star: Star, bind: BindExpr) -> Relation:
    fields, hidden = list(relation.fields), set[str]()

    def take(key: str, span: tuple[int, int]) -> tuple[list[Field], Value | None]:
        """The listed columns that a modifier names, and the value, which may be an unlisted one."""
        listed = list(relation.find(key)) or [field for field in [relation.find_any_case(key)] if field]
        value = listed[0].value if listed else column(binding, relation, key, span)
        hidden.add(key)
        if value is None and not star.lenient:
            binding.note(Level.ERROR, "column", key, span, f"no input has the column {folded(key)}")
        return listed, value and binding.name(value, span)

    def put(listed: list[Field], field: Field) -> None:
        if listed and listed[0] in fields:
            fields[fields.index(listed[0])] = field
        else:
            fields.append(field)

    for ref in star.exclude:
        source = scope.source(ref.path[:-1]) if len(ref.path) > 1 else None
        if source:  # `* exclude (t.id)` keeps the other tables' id
            resolve(binding, scope, ref)
            gone = {id(field.value) for field in source.relation.find(ref.path[-1])}
            hidden.add(ref.path[-1])
        else:
            gone = {id(field.value) for field in take(ref.path[-1], (ref.start, ref.end))[0]}
        fields = [f for f in fields if id(f.value) not in gone or folded(f.key) != folded(ref.path[-1])]
    for item in star.replace:
        if item.name:
            listed, _ = take(item.name.key, (item.name.start, item.name.end))
            put(listed, Field(item.name.key, item.name.text, bind(binding, scope, item.expr)))
    for ref, name in star.rename:
        listed, value = take(ref.path[-1], (ref.start, ref.end))
        if value is not None:
            put(listed, Field(name.key, name.text, value))
    if not fields and not relation.rests and not star.lenient:
        binding.note(Level.ASSUMED, "width", "star", (star.start, star.end), "its star has no columns left")
    return relation.with_columns(fields, [rest.without(hidden) for rest in relation.rests])
