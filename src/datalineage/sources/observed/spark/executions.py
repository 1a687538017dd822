"""What one execution read and wrote, from the best of its own plans and those of the executions inside it."""

import re
from dataclasses import replace
from itertools import islice

from msgspec.structs import replace as changed

from datalineage.models.observed import FILE, Name
from datalineage.sources.observed.spark import relations
from datalineage.sources.observed.spark.expressions import CUT
from datalineage.sources.observed.spark.operators import OPERATORS
from datalineage.sources.observed.spark.reading import CUT_LIST, Reading
from datalineage.sources.observed.spark.relations import Relation, Target
from datalineage.sources.observed.spark.tracer import Session, Tracer
from datalineage.sources.observed.spark.trees import Node, Plans

# These touch no rows, or leave that to the executions inside them.
_NO_DATA = re.compile(
    r"(?:Show|Desc|Set|Reset|Use|Add|List|Refresh|Cache|Uncache|ClearCache|Drop|Alter|Analyze|Repair|Truncate|Explain|"
    r"Comment|RenameColumn|Vacuum|Optimize(?!d)|SaveAsV1Table|CommandResult|Noop|NoOp|"
    r"Create(?:Namespace|Database|\w*Function|TempViewUsing|Variable|(?:DataSource)?Table(?:Command)?$))"
)
_COPIES = ("AlterTableRenameCommand", "CreateTableLikeCommand")
_WRAPPERS = ("AdaptiveSparkPlan", "Heading", "ResultQueryStage")


def read_execution(plans: Plans, inside: list[Reading], session: Session) -> list[Reading]:
    """One `saveAsTable` is up to three executions: the outer ones name the table, and the innermost writes files."""
    if plans.physical is None:
        return inside
    top = _top(plans.physical)
    if _is_housekeeping(plans.physical) or (_NO_DATA.match(top.name) and top.name not in _COPIES):
        return inside
    # The physical plan goes first, since it tells which paths the analysed plan's ids stand for.
    roots = [(top, False), *([(_top(plans.analysed), True)] if plans.analysed else [])]
    targets = list(filter(None, (relations.written(root, session.jdbc_database) for root, _ in reversed(roots))))
    target = next((own for own in targets if own.name), targets[0] if targets else None)
    if target is None and (top.title.startswith("Execute ") or top.name == "RenameTable"):
        return [*inside, _other_command(top)]
    own = [
        Tracer(plans, session, OPERATORS, analysed or query in root.inner).read(query)
        for root, analysed in roots
        if (query := _query(root, target is not None))
    ]
    if target is None:
        printed = any("toprettystring(" in node.text for node in islice(top.walk(), 3))  # `show()`
        return [*inside, replace(_best(own), target=Target(None, "discard") if printed else None)]
    if target.kind == "temporary":
        return [*inside, *(replace(reading, target=target) for reading in own[-1:])]
    return _write(target, own, inside)


def _top(node: Node) -> Node:
    while True:
        below = node.children[-1:] if node.name in _WRAPPERS else [own for own in node.inner if own.name == node.name]
        if not below:
            return node
        if node.title.startswith("Execute "):
            below[0].title = "Execute " + below[0].title.removeprefix("Execute ")
        node = below[0]


def _query(top: Node, writes: bool) -> Node | None:
    if writes or top.name == "DeserializeToObject":
        below = [own for own in top.inner + top.children if not own.name.startswith("Resolved") or own.children]
        return below[-1] if below else None if writes else top
    return top


def _is_housekeeping(plan: Node) -> bool:
    """Spark works out a CSV or JSON file's columns by reading it as lines, and Delta reads its own log."""
    nodes = list(plan.walk())
    leaves = [node for node in nodes if not node.children and not node.inner]
    if all(re.match(r"(?:File)?Scan text\b", leaf.title) for leaf in leaves):
        names = {node.name for node in nodes} - {"Scan", "FileScan"}
        first_line = names == {"CollectLimit", "Filter"} and any("(length(trim(value#" in node.text for node in nodes)
        return first_line or names == {"DeserializeToObject"}
    stored = [leaf for leaf in leaves if leaf.name not in ("LocalTableScan", "ReusedExchange")]
    return bool(stored) and all(re.search(r"/_delta_log\b|DeltaLogFileIndex", leaf.text) for leaf in stored)


def _other_command(top: Node) -> Reading:
    names = relations.quoted_names(top.arguments)
    if top.name in _COPIES:  # Spark 3 leaves these as they were typed.
        names = [relations.table_name(part) for part in top.arguments.split(", ")[:2]]
    reading = Reading(doubt=f"it runs a command that we cannot follow, {top.name[:60]}", unnamed=not names)
    if top.name == "AlterTableRenameCommand" and names[1:]:
        old, new = names
        names = [new if new[1:] else (*old[:-1], *new), old]
    if top.name in _COPIES and names:
        reading.target = Target(names.pop(0), "edit")
    reading.relations = dict.fromkeys(map(Relation, names))
    return reading


def _best(readings: list[Reading]) -> Reading:
    """Of several plans for one query. An analysed plan has the most in it, and a physical one is never as cut."""
    best = min(readings, key=lambda own: (own.unnamed, bool(own.doubt), own.hollow, not own.analysed))
    for other in readings:
        best.named |= other.named if other.analysed else set()
        best.relations |= {own: None for own in other.relations if own.name or own.query}
        best.hollow &= not other.analysed
    best.rdds = {number for own in readings for number in own.rdds if number is not None} or best.rdds
    return best


def _write(target: Target, own: list[Reading], inside: list[Reading]) -> list[Reading]:
    tables = {table for reading in own for table in reading.tables}
    if target.kind == "edit":
        whole = Reading(target=target, doubt="it changes rows in place")
        for reading in own + inside:
            whole.relations |= reading.relations
            whole.rdds |= reading.rdds
            whole.driver |= reading.driver
            whole.unnamed |= reading.unnamed
        if target.name:
            whole.relations[Relation(target.name)] = None
        return [whole]
    # The command's own work is the files that it wrote, or else the last query that it ran.
    writes = [reading for reading in inside if reading.target and reading.target.kind == "table"]
    queries = [reading for reading in inside if not reading.target and reading.outputs]
    if not all(reading.analysed for reading in own):  # It runs its own plan, and these are only steps of that.
        queries = []
    elif any(not reading.unnamed for reading in own):
        queries = [reading for reading in queries if tables.issuperset(reading.tables)]
    work = (writes or [reading for reading in queries if reading.relations or reading.rdds] or queries)[-1:]
    rest = [reading for reading in inside if not any(reading is done for done in work)]
    if work and (inner := work[0].target):
        filed = inner.name and target.name and inner.name[0] == FILE != target.name[0]
        location = inner.name[1] if inner.name and filed else inner.location
        target = replace(target, name=_fuller(target, inner), location=target.location or location)
    for reading in own:
        _name_outputs(reading, target)
    reading = _best(own + work) if own or work else Reading(doubt="a plan does not show what it writes", unnamed=True)
    reading.target = target
    return [*rest, reading]


def _fuller(outer: Target, inner: Target) -> Name | None:
    """CREATE TABLE leaves out the catalog, which its write has."""
    longer = outer.name and inner.name and inner.name[-len(outer.name) :] == outer.name
    return inner.name if longer or not outer.name else outer.name


def _name_outputs(reading: Reading, target: Target) -> None:
    """The optimiser drops aliases that change only the letter case, so the command's own list comes first."""
    names = [name for name in target.columns.split(", ") if name and not CUT.fullmatch(name)]
    if ", ".join(output.name for output in reading.outputs[: len(names)]) == ", ".join(names):
        return
    if len(names) == len(reading.outputs) or CUT.search(target.columns):
        renamed = [changed(output, name=name) for output, name in zip(reading.outputs, names, strict=False)]
        reading.outputs[: len(renamed)] = renamed
    elif target.columns.lower() != ", ".join(output.name for output in reading.outputs).lower():
        reading.doubted(CUT_LIST)
