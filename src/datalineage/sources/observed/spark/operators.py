"""What each kind of node, logical or physical, does to the columns that pass through it."""

import re
from collections.abc import Callable

from datalineage.models import Role
from datalineage.sources.observed.spark.expressions import (
    CUT,
    MASKED,
    Column,
    Sources,
    UnreadableError,
    attributes,
    inside,
    items,
    mask,
    split,
)
from datalineage.sources.observed.spark.reading import CUT_LIST, Frame, columns_of, read_as
from datalineage.sources.observed.spark.scans import SCANS
from datalineage.sources.observed.spark.tracer import Operator, Tracer
from datalineage.sources.observed.spark.trees import Node

OPERATORS: dict[str, Operator] = dict(SCANS)
_AGGREGATES = "HashAggregate SortAggregate ObjectHashAggregate"
_UNFINISHED = ("partial_", "merge_")


def _operator(names: str) -> Callable[[Operator], Operator]:
    def register(operator: Operator) -> Operator:
        OPERATORS.update(dict.fromkeys(names.split(), operator))
        return operator

    return register


def _parts(node: Node, frame: Frame) -> list[str]:
    return split(mask(node.arguments, frame.scope))


@_operator(
    "Heading SubqueryAlias ResolvedHint GlobalLimit LocalLimit CollectLimit CollectTail Tail Offset Sample Coalesce "
    "Repartition ColumnarToRow RowToColumnar InputAdapter WholeStageCodegen BroadcastExchange AQEShuffleRead "
    "CustomShuffleReader ShuffleQueryStage BroadcastQueryStage TableCacheQueryStage ResultQueryStage WriteFiles "
    "Subquery SubqueryBroadcast WindowGroupLimit DeltaInvariantChecker StateStoreSave StateStoreRestore"
)
def _unchanged(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    return frame


@_operator("AdaptiveSparkPlan")
def _adaptive(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    if "Output" in node.counts:
        tracer.expect(frame, node, "Output")
    return frame


@_operator("Exchange RepartitionByExpression RebalancePartitions CollectMetrics EventTimeWatermark")
def _names_only(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    for number in MASKED.findall(mask(node.arguments, frame.scope)):
        tracer.reading.named |= columns_of(frame.scope[int(number)].sources)
    return frame


@_operator("Project")
def _project(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    masked = mask(inside(node.fields.get("Output", node.arguments or "[]")), frame.scope)
    if not tracer.reading.analysed:
        return tracer.project(masked, frame, node.counts.get("Output"))
    above = tracer.parents.get(node)
    if above and above.name == "View":  # It casts each column to the type that it had when the view was made.
        masked = re.sub(r"\bcast\((\x01\d+\x02) as [^\x01]*?\) AS ", r"\1 AS ", masked)
    before, listed = frame.columns or [], items(masked)
    # `*`, `withColumn` and a join with USING list every column too, just as code that named them all would.
    kept = {(item.name or frame.scope.get(item.id, Column("")).name).lower() for item in listed}
    kept |= {frame.scope[int(own[1])].name.lower() for item in listed if (own := MASKED.fullmatch(item.expression))}
    starred = CUT.search(masked) or all(frame.scope[number].name.lower() in kept for number in before)
    tracer.project(masked, frame)
    if above and above.name == "Expand" and "spark_grouping_id#" in above.arguments:  # A rollup's own list.
        return frame
    passed = columns_of(use for item in listed if not item.expression for use in frame.scope[item.id].sources)
    (tracer.reading.passed if starred else tracer.reading.named).update(passed)
    return frame


@_operator("Filter")
def _filter(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    condition = node.fields.get("Condition", node.arguments)
    tracer.steer(Role.FILTER, condition, frame)
    if "#" not in condition and ".apply" in condition:  # A Scala function of the whole row.
        tracer.use(Role.FILTER, frame.everything())
    return frame


@_operator("Sort")
def _sort(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    if re.search(r"\], false, \d+$", node.arguments):  # Most often for a join, a window or a write.
        sources = tracer.value(CUT.sub("", mask(node.arguments, frame.scope)), frame)
        tracer.inferred |= read_as(Role.SORT, sources)
    else:
        tracer.steer(Role.SORT, node.arguments, frame)
    return frame


@_operator("TakeOrderedAndProject")
def _top(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    _, order, listed, *_ = _parts(node, frame)
    tracer.use(Role.SORT, tracer.value(order, frame))
    return tracer.project(inside(listed), frame)


@_operator("Join SortMergeJoin BroadcastHashJoin ShuffledHashJoin BroadcastNestedLoopJoin CartesianProduct")
def _join(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    left, right = inputs
    left.take_in(right)
    kind = node.arguments.partition(", ")[0] if node.name == "Join" else node.fields.get("Join type", node.title)
    if exists := re.search(r"ExistenceJoin\(exists#(\d+)\)", kind):
        left.add(int(exists[1]), Column("exists"))
    elif not re.search("LeftSemi|LeftAnti", kind):
        left.columns = None if left.columns is None or right.columns is None else left.columns + right.columns
    for key in ("Left keys", "Right keys", "Join condition", "Arguments"):
        tracer.steer(Role.JOIN, node.fields.get(key, ""), left)
    return left


@_operator("LateralJoin")
def _lateral(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,), (plan,) = inputs, node.inner
    right = tracer.shared(plan)
    frame.take_in(right)
    frame.columns = [*(frame.columns or ()), *(right.columns or ())]
    tracer.steer(Role.JOIN, node.arguments.partition("]")[2], frame)
    return frame


@_operator("Union")
def _union(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    """Its ids are its first input's, and the others match by position."""
    first, *_ = inputs
    if first.columns is None or any(frame.columns is None for frame in inputs):
        raise UnreadableError
    united = Frame(first.columns, loose=frozenset().union(*(frame.loose for frame in inputs)))
    united.open = (None,) if any(frame.open for frame in inputs) else ()
    for number, *columns in zip(first.columns, *(frame.listed() for frame in inputs), strict=True):
        earlier = united.scope.get(number, Column(""))
        united.scope[number] = Column(columns[0].name, earlier.sources.union(*(own.sources for own in columns)))
    return united


@_operator("Except Intersect")
def _compared(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    left, right = inputs
    tracer.use(Role.FILTER, left.everything() | right.everything())
    return left


@_operator("Distinct")
def _distinct(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    tracer.use(Role.GROUP, frame.everything())
    return frame


@_operator("Deduplicate DeduplicateWithinWatermark StreamingDeduplicate")
def _deduplicate(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    tracer.steer(Role.GROUP, node.arguments, frame)
    return frame


@_operator("Aggregate AggregateInPandas ArrowAggregatePython")
def _whole_aggregate(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    *keys, listed = (inside(part) for part in _parts(node, frame) if part.startswith("["))
    keys = keys if node.name == "Aggregate" else keys[:-1]  # The others list their functions too.
    grouped = tracer.value(", ".join(keys), frame)
    tracer.use(Role.GROUP, grouped)
    key_ids = set(MASKED.findall(", ".join(keys)))
    # Whatever the function, a column that is no key can only be inside an aggregate.
    for number in set(MASKED.findall(listed)) - key_ids:
        column = frame.scope[int(number)]
        frame.scope[int(number)] = Column(column.name, read_as(Role.AGGREGATION, column.sources))
    return tracer.project(listed, frame)


@_operator(_AGGREGATES)
def _staged_aggregate(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    """It runs in stages. Each lists the functions of the one before it first, and in the same order."""
    (frame,) = inputs

    def listed(key: str) -> str:
        return mask(inside(node.fields.get(key, "")), frame.scope)

    keys = tracer.named(listed("Keys"), frame, node.counts.get("Keys", 0))
    functions, earlier = split(listed("Functions")), frame.partial or []
    if len(functions) != node.counts.get("Functions", 0):
        raise UnreadableError
    values = [
        earlier[place] if place < len(earlier) else read_as(Role.AGGREGATION, tracer.value(function, frame))
        for place, function in enumerate(functions)
    ]
    _forget_distinct_keys(tracer, node, values[len(earlier) :])
    made = split(inside(node.fields.get("Aggregate Attributes", "")))
    frame.scope.update(keys)
    if any(function.startswith(_UNFINISHED) for function in functions):
        results = tracer.attributes(node, "Results")
        frame.scope |= {item.id: Column(item.name) for item in results if item.id not in keys}
        frame.columns, frame.partial = [item.id for item in results], values
        return frame
    for text, sources in zip(made, values, strict=True):
        name, _, number = text.rpartition("#")
        frame.scope[int(number.rstrip("L"))] = Column(name, sources)
    tracer.groups[node] = read_as(Role.GROUP, frozenset().union(*(key.sources for key in keys.values())))
    frame.partial = None
    return tracer.project(listed("Results"), frame, node.counts.get("Results", 0))


def _forget_distinct_keys(tracer: Tracer, node: Node, values: list[Sources]) -> None:
    """`count(distinct x)` first groups by x, in the two stages below."""
    if not re.search(r"\(distinct |\(gid#", node.fields["Functions"]):
        return
    counted, stages = columns_of(use for sources in values for use in sources), 2
    while stages and len(node.children) == 1:
        node = node.children[0]
        if node.name in _AGGREGATES.split():
            stages -= 1
            keys = tracer.groups.get(node, ())
            tracer.groups[node] = frozenset(use for use in keys if (use.table, use.column) not in counted)
        elif node.name not in ("Exchange", "Sort"):
            return


@_operator("Window WindowInPandas ArrowWindowPython")
def _window(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    listed, *_ = _parts(node, frame)
    for number, column in tracer.projected(inside(listed), frame):
        frame.add(number, column)
    if CUT.search(listed):
        tracer.reading.doubted(CUT_LIST)
        tracer.hide(frame)
    return frame


@_operator("Expand")
def _expand(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    """Each row becomes several, as in a rollup, an unpivot or a sliding window."""
    (frame,) = inputs
    rows, _ = _parts(node, frame)
    if CUT.search(node.arguments):
        raise UnreadableError
    made = attributes(inside(node.arguments[node.arguments.rindex(", [") + 2 :]))
    columns = {}
    for item, *cells in zip(made, *(split(inside(row)) for row in split(inside(rows))), strict=True):
        own = frame.scope.get(item.id)
        if own and set(cells) == {f"\x01{item.id}\x02"}:
            columns[item.id] = own
        else:
            columns[item.id] = Column(item.name, frozenset().union(*(tracer.value(cell, frame) for cell in cells)))
    frame.scope.update(columns)
    frame.columns = [item.id for item in made]
    return frame


@_operator("Generate")
def _generate(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    generator, kept, *_, made = _parts(node, frame)
    if generator.startswith("replicaterows("):  # EXCEPT ALL and INTERSECT ALL
        tracer.use(Role.FILTER, tracer.value(generator, frame))
        return tracer.project(inside(kept), frame)
    if CUT.search(made):
        raise UnreadableError
    sources = read_as(Role.TRANSFORMATION, tracer.value(generator, frame))
    tracer.use(Role.JOIN, sources)
    if not tracer.reading.analysed:
        tracer.project(inside(kept) if kept.startswith("[") else "", frame)
    for item in attributes(inside(made)):
        frame.add(item.id, Column(item.name, sources))
    return frame


@_operator("BatchEvalPython ArrowEvalPython")
def _python(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    calls, made, *_ = _parts(node, frame)
    if CUT.search(made):
        raise UnreadableError
    for call, item in zip(split(inside(calls)), attributes(inside(made)), strict=True):
        frame.add(item.id, Column(item.name, read_as(Role.TRANSFORMATION, tracer.value(call, frame))))
    return frame


@_operator(
    "MapPartitions MapElements MapGroups CoGroup DeserializeToObject SerializeFromObject TypedFilter "
    "AppendColumns AppendColumnsWithObject"
)
def _program(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    """The user's code is given whole rows, so each column that it returns may come from any."""
    frame, *others = inputs
    given = frozenset().union(*(own.everything() for own in inputs))
    tracer.use(Role.CONDITIONAL, given)
    for other in others:
        frame.take_in(other)
    masked, sources = mask(node.arguments, frame.scope), read_as(Role.TRANSFORMATION, given)
    if CUT.search(masked.rpartition(", [")[2]):
        raise UnreadableError
    if node.name == "TypedFilter":
        return frame
    frame.columns = frame.columns if node.name == "AppendColumns" else []
    if made := re.findall(r"\b(obj)#(\d+): ", masked)[-1:] or re.findall(
        r"(?: AS |\[|, )([^#,\[\]()\x01]+)#(\d+)", masked
    ):
        for name, number in made:
            frame.add(int(number), Column(name.rpartition(" AS ")[2], sources))
        return frame
    raise UnreadableError


@_operator("CTERelationDef")
def _define(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    (frame,) = inputs
    tracer.ctes[node.arguments.partition(",")[0]] = frame
    return frame


@_operator("WithCTE")
def _with(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    *_, frame = inputs
    return frame
