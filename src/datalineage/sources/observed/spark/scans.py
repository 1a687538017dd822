"""The nodes at which rows enter a plan."""

import re

from datalineage.models import Role
from datalineage.models.observed import ColumnUse, Name
from datalineage.sources.observed.spark import relations
from datalineage.sources.observed.spark.expressions import CUT, Column, Item, UnreadableError, attributes, mask, strays
from datalineage.sources.observed.spark.reading import CUT_LIST, Frame, columns_of, read_as
from datalineage.sources.observed.spark.relations import Relation
from datalineage.sources.observed.spark.tracer import Operator, Tracer
from datalineage.sources.observed.spark.trees import Node

_LIST = re.compile(r"\[((?:(?!\], |, \[|: \[|\] ).)*?(?:#\d+L?|more fields?))\]", re.S)
_OTHER_WORK = re.compile(r"Pushed(?!Filters|Limit|Offset|Sample)")
_METADATA = re.compile(
    r"_(?:metadata|file|pos|spec_id|partition|deleted|tmp_metadata\w*|databricks_internal\w*|_delta_internal\w*)"
)
_NO_TABLE = re.compile(r"^Scan OneRowRelation|\bKafka(?:Relation\(|SourceProvider\$|V2\[)|\bRateStream")


def _listed(tracer: Tracer, node: Node) -> tuple[list[Item], bool]:
    """Its columns, and whether some are hidden."""
    if "Output" in node.fields:
        return tracer.attributes(node, "Output"), False
    text = re.sub(r"JDBCRelation\(.*\[numPartitions=\d+\]", "", node.arguments, flags=re.S)
    lists = _LIST.findall(text)[: 2 if node.name == "HiveTableRelation" else 1]
    return [item for own in lists for item in attributes(own)], any(map(CUT.search, lists))


def _frame(listed: list[Item], cut: bool, table: Name | None = None) -> Frame:
    scope = {}
    for item in listed:
        stored = table and not _METADATA.fullmatch(item.name)
        sources = [ColumnUse(table=table, column=item.name)] if table and stored else []
        scope[item.id] = Column(item.name, frozenset(sources))
    return Frame([item.id for item in listed], scope, open=(table,) if cut else ())


def _relation(tracer: Tracer, node: Node, listed: list[Item]) -> Relation:
    relation = relations.scanned(node, tracer.session.jdbc_database)
    if relation.name or relation.query:
        return relation
    known = next(filter(None, (tracer.session.scans.get(item.id) for item in listed)), None)
    alias = tracer.parents.get(node)
    name = relations.qualified_name(alias.arguments) if alias and alias.name == "SubqueryAlias" else None
    return Relation(name) if name and name[0] != "global_temp" else known or relation


def scan(tracer: Tracer, node: Node, _: list[Frame]) -> Frame:
    if node.inner:
        if any(plan.name == "InMemoryRelation" for plan in node.inner):
            return _cached(tracer, node)
        if not node.fields.get("Location"):
            raise UnreadableError
    if re.match(r"Scan(?: ExistingRDD|$|\[)", node.title):
        return rdd(tracer, node, [])
    if _NO_TABLE.search(node.text):
        return constant(tracer, node, [])
    try:
        listed, cut = _listed(tracer, node)
    except UnreadableError:
        listed, cut = [], True
    reading, relation = tracer.reading, _relation(tracer, node, listed)
    reading.relations[relation] = None
    reading.unnamed |= not (relation.name or relation.query)
    if cut:
        reading.doubted(CUT_LIST)
    if not reading.analysed and (relation.name or relation.query):
        tracer.session.remember((item.id for item in listed), relation)
    frame = _frame(listed, cut, relation.name)
    if relation.name and not reading.analysed:
        _pushed(tracer, node, frame, relation.name)
        schema = node.fields.get("ReadSchema")  # Partition columns are listed even if nothing reads them.
        tracer.scanned |= {use for use in frame.everything() if schema is None or f"{use.column}:" in schema}
    return frame


def _pushed(tracer: Tracer, node: Node, frame: Frame, table: Name) -> None:
    """The work that the source does itself, which no node above repeats."""

    def uses(text: str) -> frozenset[ColumnUse]:
        return frozenset(ColumnUse(table=table, column=name) for name in relations.pushed_columns(text))

    pruning = node.fields.get("PartitionFilters", "")
    # DataSource V2 leaves partition columns out of its output.
    if node.number:
        tracer.enter_subqueries(node, [frame])
    others = [Item(number, name) for name, number in strays(mask(pruning, frame.scope)) if name != "subquery"]
    tracer.steer(Role.FILTER, pruning, Frame(scope=_frame(others, False, table).scope | frame.scope))
    if "HiveTableRelation [" in node.arguments:
        if CUT.search(pruning := node.arguments.rpartition("]], ")[2] if "]], " in node.arguments else ""):
            tracer.reading.doubted(CUT_LIST)
        partitions = re.search(r"Partition Cols: \[([^\]]*)", node.arguments)
        tracer.steer(Role.FILTER, pruning, _frame(attributes(partitions[1] if partitions else ""), False, table))
    elif "Location" not in node.fields:
        iceberg = re.search(r"[\[ ]filters=(.*?)(?:, (?:groupedBy|runtimeFilters|caseSensitive)=|\]$)", node.text, re.S)
        filters = iceberg[1] if iceberg else node.fields.get("PushedFilters")
        if (filters is None and "JDBC" not in node.title) or "..." in (filters or ""):
            tracer.reading.doubted("a plan does not show what its data source filters on")
        tracer.use(Role.FILTER, uses(filters or ""))
    done = uses(" ".join(text for key, text in node.fields.items() if _OTHER_WORK.match(key)))
    tracer.use(Role.CONDITIONAL, done)
    if any(text != "[]" for key, text in node.fields.items() if re.match(r"Pushed(?:Agg|Group|Join)", key)):
        tracer.reading.doubted("a plan leaves an aggregate or a join to its data source")
        frame.scope = {number: Column(own.name, read_as(Role.AGGREGATION, done)) for number, own in frame.scope.items()}


def _cached(tracer: Tracer, node: Node) -> Frame:
    """The relation gives its plan's columns new ids, and may be too wide to list them. Their names stay."""
    (relation,) = node.inner
    (plan,) = relation.inner
    held, listed = tracer.shared(plan), _listed(tracer, node)[0]
    columns = held.listed()
    placed = dict(zip((item.id for item in _listed(tracer, relation)[0]), columns, strict=False))
    frame = Frame([item.id for item in listed], loose=held.loose)
    for item in listed:
        alike = [placed[item.id]] if item.id in placed else [own for own in columns if own.name == item.name]
        if not alike:
            tracer.reading.doubted(CUT_LIST)
        sources = frozenset().union(*(own.sources for own in alike)) if alike else held.everything()
        frame.scope[item.id] = Column(item.name, sources)
    return frame


def constant(tracer: Tracer, node: Node, _: list[Frame]) -> Frame:
    """Rows that come from no table."""
    listed, cut = _listed(tracer, node)
    if node.name == "Range" and not listed:  # On one line, it does not print its column.
        above = tracer.parents.get(node)
        while above and not (found := re.search(r"\bid#(\d+)L", above.text)):
            above = tracer.parents.get(above)
        listed = [Item(int(found[1]) if above and found else -1, "id")]
    return _frame(listed, cut)


def local(tracer: Tracer, node: Node, _: list[Frame]) -> Frame:
    """Rows that the driver holds. The optimiser puts them in place of a scan whose answer it knows."""
    if node.name == "EmptyRelation" or "<empty>" in node.arguments or "agg_func_" in node.text:
        tracer.reading.hollow |= not tracer.reading.analysed
    else:
        tracer.reading.driver = True
    return constant(tracer, node, [])


def rdd(tracer: Tracer, node: Node, _: list[Frame]) -> Frame:
    number = re.search(r"RDD\[(\d{1,18})\] at ", node.arguments)
    tracer.reading.rdds.add(int(number[1]) if number else None)
    return constant(tracer, node, [])


def _renamed(tracer: Tracer, node: Node, held: Frame) -> Frame:
    listed, cut = _listed(tracer, node)
    if len(listed) != len(held.listed()) and not cut:
        tracer.reading.doubted(CUT_LIST)
        return Frame(None, loose=read_as(Role.TRANSFORMATION, held.everything()))
    if cut:
        tracer.reading.doubted(CUT_LIST)
    scope = {item.id: Column(item.name, own.sources) for item, own in zip(listed, held.listed(), strict=False)}
    return Frame([item.id for item in listed], scope, held.loose, (None,) if cut else (), held.partial)


def reused(tracer: Tracer, node: Node, _: list[Frame]) -> Frame:
    number = re.search(r"Reuses operator id: (\d+)", node.text)
    plan = tracer.plans.numbered.get(number[1]) if number else None
    if plan is None:  # Its scans are elsewhere in the plan.
        tracer.reading.doubted("a plan reuses a step that it does not point to")
        return constant(tracer, node, [])
    return _renamed(tracer, node, tracer.shared(plan))


def cte(tracer: Tracer, node: Node, _: list[Frame]) -> Frame:
    held = tracer.ctes.get(node.arguments.partition(",")[0])
    if held is None:
        tracer.reading.doubted("a plan has a recursive query")
        return constant(tracer, node, [])
    return _renamed(tracer, node, held)


def view(tracer: Tracer, node: Node, inputs: list[Frame]) -> Frame:
    """A stored view's columns are read, as well as those below it."""
    (frame,) = inputs
    name = next(iter(relations.quoted_names(node.arguments)), None)
    if name and name[0] != "global_temp":
        tracer.reading.relations[Relation(name)] = None
        tracer.reading.named |= columns_of(frame.everything())
        for number, column in zip(frame.columns or (), frame.listed(), strict=True):
            frame.scope[number] = Column(column.name, column.sources | {ColumnUse(table=name, column=column.name)})
    return frame


def _each(names: str, operator: Operator) -> dict[str, Operator]:
    return dict.fromkeys(names.split(), operator)


SCANS = (
    _each("Scan Relation RelationV2 LogicalRelation DataSourceV2Relation HiveTableRelation", scan)
    | _each("Range OneRowRelation CommandResult", constant)
    | _each("LocalTableScan LocalRelation EmptyRelation", local)
    | _each("LogicalRDD ExternalRDD", rdd)
    | _each("CTERelationRef UnionLoopRef", cte)
    | {"ReusedExchange": reused, "View": view}
)
