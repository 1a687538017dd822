"""The relational operations that every DataFrame library has, each of which makes a new frame."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from datalineage.engine import plan
from datalineage.sources.python.evaluator.objects import Function, Partial
from datalineage.sources.python.evaluator.values import Bound, Call, Model, Unknown, describe, is_known, leaves
from datalineage.sources.python.frames.columns import (
    Cell,
    Column,
    ColumnName,
    all_of,
    column,
    columns,
    dynamic,
    expression,
    item_of,
    localized,
    new_name,
    ref,
)
from datalineage.sources.python.recorder import Frame
from datalineage.sources.python.sheet import nodes_in

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

Method = Callable[["Machine", Any, Call], Any]
JoinKind = Literal["inner", "left", "right", "full", "semi", "anti"]

KINDS: dict[str, type[Table]] = {}


class Table(Model):
    """A DataFrame. `index` names pandas' index, which counts among the columns.

    `aliases` are the frames that a qualifier may name. Right after a join, `sides` has the qualifier of each side.
    """

    label = "frame"
    methods: ClassVar[dict[str, Method]] = {}
    properties: ClassVar[dict[str, Method]] = {}
    # Whether a dot in a name goes on into a struct, or follows an alias.
    dotted = False
    library = ""
    is_rdd = False
    # The frame, if it is the result of a step that we could not follow.
    lost: Frame | None = None

    def __init_subclass__(cls, library: str = "") -> None:
        KINDS[library], cls.library = cls, library

    def __init__(self, machine: Machine, frame: Frame) -> None:
        self.frame, self.doubt = frame, machine.doubt
        self.index: tuple[str, ...] = ()
        self.aliases: dict[str, Frame] = {}
        self.sides: tuple[plan.Joined, dict[int, str]] | None = None
        self.suffixes: tuple[str, ...] = ()
        self.dropped: tuple[Frame, Self, Any] | None = None

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name not in ("assign", "with_columns", "select", "agg"):  # Their keywords are columns.
            machine.recorder.steer_options(call.kwargs)
        handler = self.methods.get(name) if self.frame is not self.lost or not self.is_rdd else None
        result = handler(machine, self, call) if handler else NotImplemented
        if result is NotImplemented:
            result = self.opaque(machine, f"it calls {name}() on a frame in a way that we do not follow", name, call)
            result.is_rdd = self.is_rdd and name != "toDF"
        if call.kwargs.get("inplace") is True and isinstance(result, Table):
            return self.become(machine, result)
        return result

    def attribute(self, machine: Machine, name: str) -> Any:
        if name in self.properties:
            return self.properties[name](machine, self, Call())
        return Bound(self, name) if name in self.methods else self.series(machine, name)

    def item(self, machine: Machine, key: Any) -> Any:
        return self.project(machine, columns(machine, key)) if isinstance(key, list) else self.series(machine, key)

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        if op in ("In", "NotIn") and operands[1] is self:
            return self.has(machine, operands[0])
        return (
            NotImplemented if op.startswith("Is") else self.blended(machine, op, [o for o in operands if o is not self])
        )

    def merge(self, machine: Machine, others: list[Any]) -> Any:
        tables = [own for own in others if isinstance(own, Table)]
        if len(tables) < len(others):
            return NotImplemented
        return self if all(own.frame is self.frame for own in tables) else tables[0].union(machine, tables[1:], "any")

    def show(self, machine: Machine) -> None:
        machine.recorder.result(machine, plan.Select(self.frame.ref, (self.star(machine),)))

    def escape(self, machine: Machine, into: str) -> None:
        if self.frame is self.lost:
            self.show(machine)
            return
        doubt = dynamic(machine, f"a frame is handed to {into}, which we cannot read", into)
        machine.recorder.result(machine, plan.Select(self.frame.ref, (plan.Item(doubt, plan.Name("", "")),)))

    def as_expression(self, machine: Machine) -> plan.Expr:
        return plan.Subquery(plan.Select(self.frame.ref, (self.star(machine),)), "table")

    def of_series(self, machine: Machine, series: Column) -> Self:
        return self.project(machine, [series])

    def star(self, machine: Machine, **modifiers: Any) -> plan.Item:
        return plan.Item(plan.Star(*machine.recorder.span(machine, ""), **modifiers))

    def series(self, machine: Machine, name: Any, kind: type[Column] = Column) -> Column:
        if is_known(name) and name != "*":
            own = ref(machine, name, self.frame, self.dotted)
            return kind(machine, own, own.text, owner=self)
        if isinstance(name, str) and name == "*":
            return Column(machine, plan.Star(*machine.recorder.span(machine, ""), (f"@{self.frame.number}",)))
        # Whichever column it is, it is one of this frame's.
        inner = plan.Item(column(machine, name).expr, plan.Name("", ""))
        return kind(machine, plan.Subquery(plan.Select(self.frame.ref, (inner,))), owner=self)

    def count(self, machine: Machine) -> Column:
        rows = plan.Item(plan.Call("count", (), kind="aggregate"), plan.Name("count", "count"))
        return Cell(machine, plan.Subquery(plan.Select(self.frame.ref, (rows,))), "count", owner=self)

    def has(self, machine: Machine, name: Any) -> Any:
        """Code that asks for a column copes with its absence, though not with the same result."""
        if is_known(name):
            self.frame = self.padded(machine, [name]).frame
        return Unknown("condition", name) if isinstance(name, ColumnName) else self.series(machine, name, Cell)

    def expr(self, machine: Machine, value: Any) -> plan.Expr:
        visible = {self.frame.number: ""} | (self.sides[1] if self.sides else {})
        return localized(expression(machine, value), visible, self.aliases)

    def exprs(self, machine: Machine, names: Any) -> tuple[plan.Expr, ...]:
        return tuple(self.expr(machine, own) for own in columns(machine, names, self.dotted))

    def derive(self, machine: Machine, query: plan.Query) -> Self:
        table = copy.copy(self)
        table.frame, table.doubt, table.sides = machine.recorder.frame(machine, query), machine.doubt, None
        table.frame.doubted += _unsuffixed(query, self.suffixes)
        return table

    def convert(self, machine: Machine, library: str) -> Table:
        table = KINDS[library](machine, self.frame)
        table.suffixes = self.suffixes
        return table

    def become(self, machine: Machine, other: Table) -> None:
        """A change in place. Under a condition, it may also not have happened."""
        merged = self.union(machine, [other], "any") if machine.doubt > self.doubt else other
        self.frame, self.index, self.sides = merged.frame, other.index, None

    def select(self, machine: Machine, items: Sequence[plan.Item] | None = None, **clauses: Any) -> Self:
        source = self.sides[0] if self.sides else self.frame.ref
        self.frame.used = True
        table = self.derive(machine, plan.Select(source, tuple(items or ()) or (self.star(machine),), **clauses))
        if self.sides and items is None and set(clauses) == {"where"}:  # The sides stay in sight below a filter.
            joined, visible = self.sides
            if joined.joins[-1].kind == "inner":
                join = joined.joins[-1]
                on = plan.Call("and", tuple(filter(None, (join.on, clauses["where"]))))
                last = plan.Join(join.right, "inner", on, join.using, span=join.span)
                table.sides = (plan.Joined(joined.first, (last,)), visible)
        return table

    def items(self, machine: Machine, values: Sequence[Column]) -> list[plan.Item]:
        return [item_of(machine, own, self.expr(machine, own)) for own in values]

    def project(self, machine: Machine, values: Sequence[Column], **clauses: Any) -> Self:
        items = self.items(machine, values)
        vague = [own.expr for own in items if isinstance(own.expr, plan.Dynamic)]
        items = [own for own in items if not isinstance(own.expr, plan.Dynamic)]
        items += [self.star(machine, of=own) for own in vague[:1]]
        return self.select(machine, items or [plan.Item(plan.Constant("1"), plan.Name("", ""))], **clauses)

    def assign(self, machine: Machine, values: Sequence[tuple[Any, Any]]) -> Self:
        """Adds or replaces columns, all of which see the frame as it was."""
        items = [
            plan.Item(self.expr(machine, own), new_name(machine, name))
            for name, own in values
            if is_known(name) and name
        ]
        table = self.select(machine, [self.star(machine, replace=tuple(items), lenient=True)])
        others = [(name, own) for name, own in values if not (is_known(name) and name)]
        if any(not isinstance(name, ColumnName) and name != "" for name, _ in others):
            return table.opaque(machine, "a column's name is set at run time", others, keep=True)
        return table.blended(machine, "assign", [own for _, own in others]) if others else table

    def where(self, machine: Machine, conditions: Sequence[Any]) -> Self:
        return self.select(machine, where=all_of(self.expr(machine, own) for own in conditions))

    def drop(self, machine: Machine, names: Any, strict: bool) -> Self:
        if self.dropped and self.dropped[0] is self.frame:  # Both drops need to see the sides of the join.
            self.frame.used = True
            return self.dropped[1].drop(machine, [self.dropped[2], names], strict)
        found = self.exprs(machine, names)
        refs = tuple(own for own in found if isinstance(own, plan.Ref))
        # A column of an earlier frame goes by its name, unless a join has left two of that name.
        others = [own for own in found if not isinstance(own, plan.Ref | plan.Star)]
        table = self.select(machine, [self.star(machine, exclude=refs, lenient=not strict)], mentions=tuple(others))
        table.dropped = (table.frame, self, names) if self.sides and not strict else None
        earlier = [own.name for own in leaves(names) if isinstance(own, Column) and own.owner]
        if others and earlier and not self.aliases.get(""):
            return table.drop(machine, earlier, strict=False)
        return table

    def rename(self, machine: Machine, names: Any, strict: bool) -> Self:
        pairs = list(names.items()) if isinstance(names, dict) else [(names, names)]
        pairs = [pair for pair in pairs if not all(isinstance(own, ColumnName) for own in pair)]
        known = [(old, new) for old, new in pairs if is_known(old) and is_known(new)]
        renames = tuple((ref(machine, old), new_name(machine, new)) for old, new in known)
        table = self.select(machine, [self.star(machine, rename=renames, lenient=not strict)])
        return table.opaque(machine, "it renames columns at run time", names) if len(known) < len(pairs) else table

    def relabel(self, machine: Machine, names: Any) -> Self:
        """New names by position, of which there must be as many as columns."""
        given, exact = machine.items(names)
        if all(isinstance(own, ColumnName) for own in given):
            return self
        if not exact or not all(map(is_known, given)):
            return self.opaque(machine, "it renames columns at run time", names)
        labelled = plan.Aliased(self.frame.ref, (), tuple(new_name(machine, own) for own in given))
        return self.derive(machine, plan.Select(labelled, (self.star(machine),)))

    def padded(self, machine: Machine, names: Sequence[str]) -> Self:
        """With each of these columns that it lacks as nulls."""
        nulls = plan.Select(None, tuple(plan.Item(plan.Constant("NULL"), new_name(machine, own)) for own in names))
        return self.derive(machine, plan.SetOp("union", (self.frame.ref, nulls), (self.frame.start,) * 2, names="any"))

    def distinct(self, machine: Machine, names: Any = None, *causes: Any) -> Self:
        if not names:
            return self.select(machine, distinct=True)
        return self.select(machine, distinct_on=(*self.exprs(machine, names), plan.Constant(describe(causes))))

    def sort(self, machine: Machine, names: Any, *causes: Any) -> Self:
        return self.select(machine, order=(*self.exprs(machine, names), plan.Constant(describe(causes))))

    def limit(self, machine: Machine, *causes: Any) -> Self:
        return self.select(machine, limit=self.expr(machine, list(causes)))

    def not_null(self, machine: Machine, names: Any, *causes: Any) -> Self:
        args = self.exprs(machine, names or "*")
        return self.select(machine, where=plan.Call("not null", args, describe(causes)))

    def mention(self, machine: Machine, names: Any) -> Self:
        return self.select(machine, mentions=self.exprs(machine, names))

    def changed(self, machine: Machine, op: str, names: Any, *causes: Any) -> Self:
        """The named columns, or all of them, each put through one function."""
        if not names:
            return self.blended(machine, op, list(causes))
        own = columns(machine, names)
        values = [(c.name or Unknown("column"), c.method(machine, op, Call(list(causes)))) for c in own]
        return self.assign(machine, values)

    def blended(self, machine: Machine, op: str, others: Sequence[Any], kind: Any = "scalar") -> Self:
        """Every column, each with a new value that depends on its old one and on `others`."""
        each = plan.Star(*machine.recorder.span(machine, ""), each=True)
        call = plan.Call(f"{op}()", (each, *(self.expr(machine, own) for own in others)), kind=kind)
        return self.select(machine, [plan.Item(call, each=each)])

    def opaque(self, machine: Machine, reason: str, *causes: Any, keep: bool = False) -> Self:
        """A frame of unknown columns, made from any of these. With `keep`, it also has the old ones."""
        values = [own.values() if isinstance(own, Call) else own for own in causes]
        inputs = [own for own in leaves(values) if isinstance(own, Column | Table | Function | Partial)]
        doubt = dynamic(machine, reason, [own.origin() if isinstance(own, Call) else own for own in causes])
        tables: list[Table] = [self, *(own for own in inputs if isinstance(own, Table))]
        # One gap is enough for a chain, and rows that no table feeds need none.
        covered = all(own.frame is own.lost or not own.frame.fed for own in tables)
        others = [
            plan.Subquery(plan.Select(own.frame.ref, (plan.Item(doubt, plan.Name("", "")),)))
            if isinstance(own, Table)
            else self.expr(machine, own)
            for own in inputs
        ]
        args: tuple[plan.Expr, ...] = (
            self.star(machine).expr,
            *(expression(machine, own) for own in tables[1:]),
            plan.Constant(doubt.text),
        )
        if not covered or any(isinstance(own, Column) for own in inputs):
            args = (doubt, *others)
        unknown = self.star(machine, of=plan.Call("unknown", args))
        table = self.select(machine, [self.star(machine), unknown] if keep else [unknown])
        table.lost = None if keep else table.frame
        return table

    def group(self, machine: Machine, keys: Sequence[Column], values: Sequence[Column]) -> Self:
        return self.project(machine, [*keys, *values], group=tuple(self.expr(machine, own) for own in keys))

    def union(
        self, machine: Machine, others: Sequence[Table], names: Any, op: Any = "union", distinct: bool = False
    ) -> Self:
        branches = (self.frame.ref, *(own.frame.ref for own in others))
        start = machine.recorder.span(machine, "")[0]
        return self.derive(machine, plan.SetOp(op, branches, (start,) * len(branches), distinct, names))

    def join(
        self,
        machine: Machine,
        other: Table,
        kind: JoinKind,
        on: Any = None,
        pairs: tuple[Any, Any] | None = None,
        suffixes: tuple[str, str] | None = None,
        natural: bool = False,
    ) -> Self:
        """`on` has names that both sides share, or conditions. `pairs` has each side's own keys."""
        visible = {other.frame.number: "right side", self.frame.number: "left side"}
        aliases = {**self.aliases, **other.aliases}
        given = [own for own in leaves(on) if own is not None]
        using = tuple(new_name(machine, own) for own in given if is_known(own))
        conditions = [expression(machine, column(machine, own)) for own in given if not is_known(own)]
        sides: list[Table] = [self, other]
        for side, names in zip(sides, pairs or (), strict=False):
            conditions.append(
                plan.Call("keys", tuple(expression(machine, side.key(machine, own)) for own in leaves(names)))
            )
        on = all_of(localized(own, visible, aliases) for own in conditions)
        right = plan.Aliased(other.frame.ref, ("right side",))
        join = plan.Join(right, kind, on, using, natural, span=machine.recorder.span(machine, ""), suffixes=suffixes)
        joined = plan.Joined(plan.Aliased(self.frame.ref, ("left side",)), (join,))
        table = self.derive(machine, plan.Select(joined, (self.star(machine),)))
        table.aliases = aliases | {"": table.frame}
        table.suffixes = tuple(filter(None, {*self.suffixes, *other.suffixes, *(suffixes or ())}))
        if not suffixes and kind not in ("semi", "anti"):
            table.sides = (joined, visible)
        return table

    def key(self, machine: Machine, value: Any) -> Column:
        return value if isinstance(value, Column) else self.series(machine, value)


def _unsuffixed(query: plan.Query, suffixes: Sequence[str]) -> tuple[plan.Name, ...]:
    """Where columns cannot be listed, `name_x` may be a merge's name for `name`."""
    refs = (node for node in nodes_in(query) if isinstance(node, plan.Ref)) if suffixes else ()
    return tuple(
        plan.Name(own.path[-1].removesuffix(suffix.lower()), own.text, own.start, own.end)
        for own in refs
        for suffix in sorted(suffixes)
        if own.path[-1].endswith(suffix.lower())
    )


def join_kind(how: Any) -> JoinKind:
    name = how.lower() if isinstance(how, str) else "inner" if how is None else "full"
    kinds: Mapping[str, JoinKind] = {"semi": "semi", "anti": "anti", "left": "left", "right": "right", "inner": "inner"}
    return next((kind for word, kind in kinds.items() if word in name), "inner" if name == "cross" else "full")
