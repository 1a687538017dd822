"""Lower the statements that create and alter tables."""

from msgspec.structs import replace
from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.sql.expressions import lower_expr
from datalineage.engine.sql.lowering import Lowering, type_text
from datalineage.engine.sql.parse import UnreadableError
from datalineage.engine.sql.queries import lower_query, with_ctes
from datalineage.engine.sql.sources import scan

_LAYOUT = (exp.PartitionedByProperty, exp.ClusterProperty, exp.DistKeyProperty, exp.SortKeyProperty, exp.Order)


def lower_create(lowering: Lowering, node: exp.Create) -> None:
    if isinstance(node.this, exp.Index):
        _index(lowering, node.this)
        return
    if node.kind == "TRIGGER":
        raise UnreadableError("unsupported", "its trigger's function may read any column of the row")
    if node.kind not in ("TABLE", "VIEW"):
        raise UnreadableError("unsupported", f"CREATE {node.kind} is not supported")
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    entries = list(node.this.expressions) if isinstance(node.this, exp.Schema) else []
    properties = node.args["properties"].expressions if node.args.get("properties") else []
    target = lowering.table_name(table)
    clone, rows = node.args.get("clone"), node.expression

    columns: tuple[plan.Name, ...] = ()
    copies_shape = isinstance(rows, exp.Table) and lowering.rules.name == "clickhouse"
    if clone:
        query: plan.Query = _copy_of(lowering, clone.this)
    elif rows is not None and not copies_shape:
        query = with_ctes(lowering, node, lambda: lower_query(lowering, rows))
        columns = lowering.names(entry for entry in entries if isinstance(entry, exp.ColumnDef | exp.Identifier))
    else:
        query = _declared(lowering, entries + ([exp.LikeProperty(this=rows.copy())] if rows else []), properties)
    no_data = any(isinstance(entry, exp.WithDataProperty) and entry.args.get("no") for entry in properties)
    materialized = any(isinstance(entry, exp.MaterializedProperty) for entry in properties)
    temporary = any(isinstance(entry, exp.TemporaryProperty | exp.VolatileProperty) for entry in properties)
    write = replace(
        lowering.write("define", target, query),
        columns=columns,
        kind="materialized view" if materialized else node.kind.lower(),
        temporary=temporary or target.parts[-1].startswith("#"),
        empty=not clone and (rows is None or copies_shape or (no_data and node.kind == "TABLE")),
        if_absent=bool(node.args.get("exists")),
        fixed=lowering.names(entry for entry in entries if _fills_itself(lowering, entry)),
    )
    lowering.writes.append(write)

    for entry in properties:
        if isinstance(entry, exp.ToTableProperty):  # A ClickHouse view that feeds a table.
            into = entry.this.this if isinstance(entry.this, exp.Schema) else entry.this
            lowering.writes.append(replace(lowering.write("insert", lowering.table_name(into), query), match="name"))
        elif isinstance(entry, _LAYOUT) and not write.empty:
            # Athena gives the names as strings.
            kind = next(filter(entry.find, (exp.Column, exp.Identifier)), exp.Literal)
            _require(lowering, table, list(entry.find_all(kind)))
    for entry in entries if write.empty else ():
        _generated(lowering, table, entry)


def _fills_itself(lowering: Lowering, entry: exp.Expr) -> bool:
    identity = lowering.rules.name == "tsql" and entry.find(
        exp.GeneratedAsIdentityColumnConstraint, exp.AutoIncrementColumnConstraint
    )
    formula = entry.find(exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint)
    return isinstance(entry, exp.ColumnDef) and bool(
        identity or (formula and lowering.rules.name in ("tsql", "duckdb", "clickhouse"))
    )


def _copy_of(lowering: Lowering, table: exp.Expr) -> plan.Select:
    name = lowering.table_name(table)
    return plan.select_all(scan(lowering, table), name.start, name.end)


def _declared(lowering: Lowering, entries: list[exp.Expr], properties: list[exp.Expr]) -> plan.Select:
    """A table's column definitions, and those that it copies from others, as a query."""
    for entry in properties:
        if isinstance(entry, exp.InheritsProperty):
            entries = [*(exp.LikeProperty(this=parent.copy()) for parent in entry.expressions), *entries]
        elif isinstance(entry, exp.LikeProperty | exp.PartitionedOfProperty):
            entries.append(entry)
        elif isinstance(entry, exp.PartitionedByProperty) and isinstance(entry.this, exp.Schema):
            entries += [column for column in entry.this.expressions if isinstance(column, exp.ColumnDef)]
    items, sources = [], []
    for entry in entries:
        if isinstance(entry, exp.ColumnDef | exp.Identifier):
            items.append(plan.Item(plan.Stored(type_text(entry.args.get("kind"))), lowering.name(entry)))
        elif isinstance(entry, exp.LikeProperty | exp.PartitionedOfProperty):
            sources.append(scan(lowering, entry.this.this if isinstance(entry.this, exp.Schema) else entry.this))
            name = lowering.reads[-1]
            items.append(plan.Item(plan.Star(name.start, name.end, sources[-1].qualifier)))
    if not items:  # An external table takes its columns from its files.
        return plan.select_all(plan.TableFunction("files", (), (), "unknown"))
    source = plan.Joined(sources[0], tuple(map(plan.Join, sources[1:]))) if sources else None
    return plan.Select(source, tuple(items))


def _generated(lowering: Lowering, table: exp.Expr, entry: exp.Expr) -> None:
    for constraint in entry.args.get("constraints") or ():
        kind = constraint.args.get("kind") if isinstance(constraint, exp.ColumnConstraint) else constraint
        if isinstance(kind, exp.ComputedColumnConstraint | exp.GeneratedAsIdentityColumnConstraint):
            formula = kind.this if isinstance(kind, exp.ComputedColumnConstraint) else kind.expression
            if isinstance(formula, exp.Expr):
                name = lowering.name(entry)
                query = plan.Select(scan(lowering, table), (plan.Item(lower_expr(lowering, formula), name),))
                lowering.writes.append(
                    replace(lowering.write("update", lowering.table_name(table), query), columns=(name,))
                )


def _require(lowering: Lowering, table: exp.Expr, columns: list[exp.Expr]) -> None:
    refs = tuple(plan.Ref((name.key,), name.text, name.start, name.end, soft=True) for name in lowering.names(columns))
    query = plan.Select(scan(lowering, table), (), mentions=refs)
    lowering.writes.append(lowering.write("index", lowering.table_name(table), query))


def _index(lowering: Lowering, index: exp.Index) -> None:
    if table := index.args.get("table"):
        _require(lowering, table, list(index.find_all(exp.Column)))
