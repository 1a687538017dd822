"""Follow columns up a plan, from its scans to its result. `operators` says what each kind of node does to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from datalineage.models import Role
from datalineage.models.observed import ColumnUse, Output
from datalineage.sources.observed.spark import expressions
from datalineage.sources.observed.spark.expressions import CUT, Column, Item, Sources, UnreadableError
from datalineage.sources.observed.spark.reading import CUT_LIST, Frame, Reading, columns_of, ordered, read_as
from datalineage.sources.observed.spark.relations import Relation
from datalineage.sources.observed.spark.trees import Node, Plans

Operator = Callable[["Tracer", Node, list[Frame]], Frame]
_SUBQUERY = re.compile(r"((?:scalar-|lateral-)?subquery|list|exists|table-argument)#(\d{1,18})(?=L? \[|, \[id=)")
_LONG_SET = re.compile(r"INSET [^\x01]*?more fields?")
_MOST_REMEMBERED = 100_000


@dataclass
class Session:
    """What an application's plans have in common. An analysed plan names no paths, but its ids are those of `scans`."""

    jdbc_database: str = ""
    scans: dict[int, Relation] = field(default_factory=dict)

    def remember(self, ids: Iterable[int], relation: Relation) -> None:
        if len(self.scans) > _MOST_REMEMBERED:
            self.scans.clear()
        self.scans.update(dict.fromkeys(ids, relation))


class Tracer:
    """`inferred` uses may be the optimiser's own, and count only for columns that have no other."""

    def __init__(self, plans: Plans, session: Session, operators: Mapping[str, Operator], analysed: bool) -> None:
        self.plans, self.session, self._operators = plans, session, operators
        self.reading = Reading(analysed)
        self.inferred: set[ColumnUse] = set()
        self.scanned: set[ColumnUse] = set()
        self.groups: dict[Node, Sources] = {}
        self.ctes: dict[str, Frame] = {}
        self.parents: dict[Node, Node] = {}
        self._done: dict[Node, Frame] = {}
        self._outer: dict[int, Column] = {}

    def read(self, root: Node) -> Reading:
        reading, frame = self.reading, self.trace(root)
        if frame.columns is None:
            reading.doubted(CUT_LIST)
            self.use(Role.CONDITIONAL, frame.everything())
        reading.outputs = [Output(name=column.name, sources=ordered(column.sources)) for column in frame.listed()]
        reading.uses.update(*self.groups.values())
        steering = columns_of(reading.uses) | columns_of(
            use for output in reading.outputs for use in output.sources if use.role is Role.WINDOW
        )
        reading.uses |= {use for use in self.inferred if (use.table, use.column) not in steering}
        if reading.doubt and not reading.analysed:  # An optimised scan reads no column for nothing.
            shown = reading.shown()
            self.use(Role.CONDITIONAL, frozenset(use for use in self.scanned if (use.table, use.column) not in shown))
        return reading

    def trace(self, root: Node) -> Frame:
        """With no recursion: each `withColumn` makes an analysed plan one deeper."""
        frames: dict[Node, Frame] = {}
        waiting = [(root, False)]
        while waiting:
            node, ready = waiting.pop()
            # An adaptive plan that has run shows its final form too, which depends on the data.
            children = node.children[-1:] if node.name == "AdaptiveSparkPlan" else node.children
            if ready:
                frames[node] = self._apply(node, [frames.pop(child) for child in children])
            else:
                self.parents.update(dict.fromkeys(children, node))
                waiting += [(node, True), *((child, False) for child in reversed(children))]
        return frames[root]

    def shared(self, root: Node) -> Frame:
        """A plan that several nodes read."""
        if root not in self._done:
            self._done[root] = Frame(None)
            self._done[root] = self.trace(root)
        return replace(self._done[root], scope=dict(self._done[root].scope))

    def _apply(self, node: Node, inputs: list[Frame]) -> Frame:
        try:
            if inputs:
                self.enter_subqueries(node, inputs)
            if len(inputs) == 1 and "Input" in node.counts:
                self.expect(inputs[0], node, "Input")
            operator = self._operators.get(node.name) or self._operators.get(_family(node, inputs))
            if operator and "Missing" not in node.fields:
                return operator(self, node, inputs)
        except (UnreadableError, ValueError):  # The latter when it has more or fewer parts than its kind does.
            pass
        return self._unknown(node, inputs)

    def _unknown(self, node: Node, inputs: list[Frame]) -> Frame:
        """Any column above it may come from any that went in."""
        cut = CUT.search(node.text)
        self.reading.doubted(CUT_LIST if cut else f"a plan has a step that we cannot follow, {node.name[:60]}")
        inputs = inputs or [self.shared(plan) for plan in node.inner]
        self.reading.unnamed |= not inputs
        frame = Frame(None)
        for own in inputs:
            frame.take_in(own)
            frame.loose |= read_as(Role.TRANSFORMATION, own.everything())
        found = expressions.MASKED.findall(expressions.mask(node.text, frame.scope))
        self.use(Role.CONDITIONAL, frozenset().union(*(frame.scope[int(number)].sources for number in found)))
        if not self.reading.analysed:
            self.use(Role.CONDITIONAL, frame.loose)
        return frame

    def enter_subqueries(self, node: Node, inputs: list[Frame]) -> None:
        """Each comes into scope as a column. Analysed ones are printed in the order in which the node names them."""
        found = _SUBQUERY.findall(node.text) if "#" in node.text else []
        outer = self._outer
        if node.inner:
            self._outer = outer | {number: column for frame in inputs for number, column in frame.scope.items()}
        frames = [self.shared(plan) for plan in node.inner]
        self._outer = outer
        for place, (kind, number) in enumerate(found):
            own = frames[place : place + 1] if len(frames) == len(found) else frames
            if plan := None if self.reading.analysed else self.plans.subqueries.get(int(number)):
                own = [self.shared(plan)]
            if not own:
                self.reading.doubted("a plan does not show one of its subqueries")
                self.reading.unnamed = True
            sources = frozenset().union(*(frame.everything() for frame in own if kind != "exists"))
            inputs[0].scope[int(number)] = Column(kind if self.reading.analysed else "subquery", sources)
        if "outer(" in node.text:
            inputs[0].scope = outer | inputs[0].scope

    def expect(self, frame: Frame, node: Node, key: str) -> None:
        """A physical node lists all of its input, which makes up for what was cut from the node below."""
        listed = self.attributes(node, key)
        frame.columns = [item.id for item in listed]
        for item in listed:
            own = frame.scope.get(item.id)
            frame.scope[item.id] = Column(item.name, own.sources if own else self.missing(frame, item.name))

    def attributes(self, node: Node, key: str) -> list[Item]:
        listed = expressions.attributes(expressions.inside(node.fields.get(key, "")))
        if len(listed) != node.counts.get(key, 0):
            raise UnreadableError
        return listed

    def missing(self, frame: Frame, name: str) -> Sources:
        self.reading.doubted(CUT_LIST if frame.loose or frame.open else "a plan's names or strings are ambiguous")
        if len(frame.open) == 1 and (table := frame.open[0]) and not frame.loose:
            return frozenset([ColumnUse(table=table, column=name)])
        return frame.loose

    def value(self, masked: str, frame: Frame, inferring: Role | None = None) -> Sources:
        """What an expression is made from. In a filter, `inferring` sets aside what the optimiser may have added."""
        sources: set[ColumnUse] = set()
        for reference in expressions.references(masked):
            own = frame.scope[reference.id].sources
            self.reading.named |= columns_of(own)
            if inferring and reference.inferred and not self.reading.analysed:
                self.inferred |= read_as(inferring, own)
            else:
                sources |= read_as(reference.role, own)
        for name, number in expressions.strays(masked):
            # Spark 4 prints the operands of BETWEEN with the ids that they had before a table was read twice.
            alike = {column.sources for column in frame.listed() if column.name.lower() == name.lower()}
            own = alike.pop() if len(alike) == 1 and not frame.open else self.missing(frame, name).union(*alike)
            own |= frame.scope.get(number, Column("")).sources
            self.reading.named |= columns_of(own - frame.loose)
            sources |= read_as(Role.TRANSFORMATION, own)
        if CUT.search(masked) and CUT.search(_LONG_SET.sub("", masked)):
            self.reading.doubted(CUT_LIST)
            if not self.reading.analysed:
                sources |= read_as(Role.TRANSFORMATION, frame.everything())
        return frozenset(sources)

    def use(self, role: Role, sources: Sources) -> None:
        self.reading.uses |= read_as(role, sources)

    def steer(self, role: Role, text: str, frame: Frame) -> None:
        """The expressions in `text` decide the rows."""
        self.use(role, self.value(expressions.mask(text, frame.scope), frame, role if role is Role.FILTER else None))

    def named(self, masked: str, frame: Frame, count: int | None = None) -> dict[int, Column]:
        """The columns that a list of named expressions makes, or passes on."""
        return dict(self.projected(masked, frame, count))

    def projected(self, masked: str, frame: Frame, count: int | None = None) -> list[tuple[int, Column]]:
        made = []
        for item in expressions.items(masked, count):
            own = frame.scope.get(item.id)
            name = expressions.MASKED.sub(lambda match: f"{frame.scope[int(match[1])].name}#{match[1]}", item.name)
            if item.expression:
                sources = self.value(item.expression, frame)
                sources = sources if not own or own.sources == sources else sources | own.sources
            else:
                sources = own.sources if own else self.missing(frame, name)
            made.append((item.id, Column(own.name if own and not name else name, sources)))
        return made

    def project(self, masked: str, frame: Frame, count: int | None = None) -> Frame:
        made = self.projected(masked, frame, count)
        if cut := CUT.fullmatch(masked.rpartition(", ")[2]):
            self.hide(frame)
        frame.scope.update(made)
        frame.columns = None if cut and not self.reading.analysed else [number for number, _ in made]
        return frame

    def hide(self, frame: Frame) -> None:
        """A list of new columns is cut. In a physical plan that matters only if the node above reads one of them."""
        frame.open = (*frame.open, None)
        if self.reading.analysed:
            self.reading.doubted(CUT_LIST)
        else:
            frame.loose |= read_as(Role.TRANSFORMATION, frame.everything())


def _family(node: Node, inputs: list[Frame]) -> str:
    if re.search(r"(?:InPandas|InArrow)\w*$", node.name):
        return "MapPartitions"
    return "Scan" if not inputs and "Scan" in node.name else ""
