"""Lower the statements that change a table's rows. Each becomes one or more writes of a query."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.sql.expressions import all_of, lower_all, lower_clause, lower_expr, lower_items
from datalineage.engine.sql.lowering import Block, Lowering
from datalineage.engine.sql.parse import UnreadableError
from datalineage.engine.sql.queries import declare_ctes, lower_query, lower_select
from datalineage.engine.sql.references import reference
from datalineage.engine.sql.reshape import lower_values
from datalineage.engine.sql.sources import lower_source, scan
from datalineage.engine.sql.targets import answers_to, base_column, base_table, in_from, tables_in

_NOTHING = plan.Select(None, ())


def lower_change(lowering: Lowering, node: exp.Expr) -> plan.Query:
    """Adds the statement's writes, and returns the rows that it hands back."""
    outer = lowering.block, lowering.ctes
    lowering.block = Block()
    ctes = declare_ctes(lowering, node)
    written = len(lowering.writes)
    touched = None
    if isinstance(node, exp.Insert):
        _insert(lowering, node)
    elif isinstance(node, exp.Update):
        touched = _update(lowering, node)
    elif isinstance(node, exp.Delete):
        touched = _delete(lowering, node)
    elif isinstance(node, exp.Merge):
        touched = _merge(lowering, node)
    else:
        _multi_insert(lowering, node)
    returned = _returning(lowering, node, touched)
    if ctes:
        lowering.writes[written:] = [replace(w, query=plan.With(ctes, w.query)) for w in lowering.writes[written:]]
    lowering.block, lowering.ctes = outer
    return plan.With(ctes, returned)


def target_of(lowering: Lowering, node: exp.Expr) -> tuple[exp.Expr, tuple[plan.Name, ...]]:
    """The table and the column list in `t (a, b)`."""
    if isinstance(node, exp.Schema):
        return node.this, lowering.names(node.expressions)
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Anonymous):
        name = exp.to_identifier(node.this.name)
        table = exp.Table(this=name, db=node.args.get("db"), catalog=node.args.get("catalog"))
        return table, lowering.names(node.this.expressions)
    alias = node.args.get("alias")
    return node, lowering.names(alias.args.pop("columns", None)) if isinstance(alias, exp.TableAlias) else ()


def _returning(lowering: Lowering, node: exp.Expr, touched: plan.Select | None) -> plan.Query:
    clause = node.args.get("returning")
    if clause is None or not lowering.writes or lowering.writes[-1].target is None:
        return _NOTHING
    target = lowering.writes[-1].target
    if touched is None:
        table = target_of(lowering, node.this)[0]
        touched = plan.Select(scan(lowering, table), ())
    images = [plan.Aliased(plan.Scan(lowering.read(target)), (name,), hidden=True) for name in ("inserted", "deleted")]
    if lowering.rules.name == "tsql" and touched.source:
        touched = replace(touched, source=plan.Joined(touched.source, tuple(map(plan.Join, images))))
    returned = replace(touched, items=lower_items(lowering, clause.expressions))
    lowering.writes.append(lowering.write("check", target, returned))
    if lowering.into:
        table_name, columns = lowering.into
        lowering.writes.append(replace(lowering.write("insert", table_name, returned), columns=columns))
    return returned


def _insert(lowering: Lowering, node: exp.Insert, query: plan.Query | None = None) -> None:
    args = node.args
    if query is None:
        rows = node.expression or args.get("source")
        query = lower_query(lowering, rows) if rows else _NOTHING
    if isinstance(node.this, exp.Directory) or args.get("is_function"):
        lowering.writes.append(lowering.write("result", None, query))
        return
    table, columns = target_of(lowering, node.this)
    target = lowering.table_name(table)
    partition = table.args.get("partition") or args.get("partition")
    entries = partition.expressions if isinstance(partition, exp.Partition) else []
    fixed = lowering.names(entry.this for entry in entries if isinstance(entry, exp.EQ))
    if columns:
        listed = {name.key for name in columns}
        columns += tuple(
            n for n in lowering.names(e for e in entries if isinstance(e, exp.Column)) if n.key not in listed
        )
    write = lowering.write("insert", target, query)
    by_name = args.get("by_name") or query is _NOTHING
    lowering.writes.append(replace(write, columns=columns, fixed=fixed, match="name" if by_name else "position"))
    if where := args.get("where"):  # Databricks' REPLACE WHERE
        replaced = plan.Select(scan(lowering, table), (), lower_expr(lowering, where))
        lowering.writes.append(lowering.write("delete", target, replaced))
    if conflict := args.get("conflict"):
        _on_conflict(lowering, conflict, table, query, node.expression)


def _on_conflict(
    lowering: Lowering, conflict: exp.Expr, table: exp.Expr, query: plan.Query, rows: exp.Expr | None
) -> None:
    own = scan(lowering, table)
    target = lowering.table_name(table)
    aliases = ["excluded", *([rows.alias.lower()] if isinstance(rows, exp.Values) and rows.alias else [])]
    joins = [plan.Join(plan.Aliased(own.input, (alias,), hidden=True)) for alias in aliases]
    if conflict.args.get("duplicate") and isinstance(query, plan.Select) and query.source:
        # MySQL's assignments can also read the tables of the SELECT.
        sources = query.source
        parts = (
            [sources.first, *(join.right for join in sources.joins)] if isinstance(sources, plan.Joined) else [sources]
        )
        joins += [plan.Join(replace(part, hidden=True)) for part in parts if isinstance(part, plan.Aliased)]
    keys = lower_all(
        lowering, [*(conflict.args.get("conflict_keys") or ()), *filter(None, [conflict.args.get("index_predicate")])]
    )
    if keys:  # They decide which rows are inserted.
        lowering.writes.append(lowering.write("delete", target, plan.Select(own, (), extras=keys)))
    matched = plan.Select(plan.Joined(own, tuple(joins)), (), lower_clause(lowering, conflict.args.get("where")))
    _assign(lowering, conflict.expressions, [table], matched)


def _assign(lowering: Lowering, sets: Sequence[exp.Expr], tables: Sequence[exp.Expr], rows: plan.Select) -> None:
    """One update for each table that is assigned to. Only a schema can place a bare column among several tables."""
    updates: dict[tuple[plan.TableName, str], list[tuple[plan.Name, plan.Expr]]] = {}
    for assignment in sets:
        if not isinstance(assignment, exp.EQ):
            raise UnreadableError("unsupported", "this form of SET is not supported", lowering.last)
        left, right = assignment.this.unnest(), assignment.expression
        if isinstance(left, exp.Parameter) and isinstance(right, exp.EQ):  # T-SQL's `set @total = total = ...`
            left, right = right.this, right.expression
        columns = left.expressions if isinstance(left, exp.Tuple) else [left]
        if isinstance(right, exp.Tuple) and len(right.expressions) == len(columns):
            values = lower_all(lowering, right.expressions)
        else:
            values = _spread(lower_expr(lowering, right), len(columns))
        for column, value in zip(columns, values, strict=True):
            named = column if isinstance(column, exp.Column) else column.find(exp.Column)
            if named is None:  # A variable, which steers what follows.
                held = replace(rows, items=(plan.Item(value, plan.Name("", "")),))
                lowering.writes.append(lowering.write("probe", None, held))
                continue
            parts = list(named.parts)
            owners = [n for n, table in enumerate(tables) for part in parts[:-1] if answers_to(table, part.name)]
            if owners:
                parts = parts[
                    max(n for n, part in enumerate(parts[:-1]) if answers_to(tables[owners[0]], part.name)) + 1 :
                ]
            if len(parts) > 1 or named is not column:  # One field or element changes; the rest stays.
                value = plan.Call(
                    "assign", (lower_expr(lowering, column), reference(lowering, list(named.parts)), value)
                )
            lowering.key(parts[0])
            candidates = [tables[owners[0]]] if owners else tables
            for table, stored in (base_column(lowering, candidate, parts[0]) for candidate in candidates):
                unplaced = stored.name if len(candidates) > 1 else ""
                updates.setdefault((lowering.table_name(table), unplaced), []).append((lowering.name(stored), value))
    for (target, unplaced), pairs in updates.items():
        query = replace(rows, items=tuple(plan.Item(value, name) for name, value in pairs))
        write = lowering.write("update", target, query)
        lowering.writes.append(replace(write, columns=tuple(name for name, _ in pairs), if_present=bool(unplaced)))


def _spread(value: plan.Expr, count: int) -> tuple[plan.Expr, ...]:
    """`set (a, b) = (select x, y ...)` gives each column its own part."""
    if count > 1 and isinstance(value, plan.Subquery):
        parts = (
            plan.Select(value.query, (plan.Item(plan.Position(n + 1, 0, 0), plan.Name("", "")),)) for n in range(count)
        )
        return tuple(map(plan.Subquery, parts))
    return (value,) * count


def _touched(lowering: Lowering, node: exp.Expr, sources: Sequence[exp.Expr]) -> plan.Select:
    first, *others = [lower_source(lowering, source) for source in sources]
    source = plan.Joined(first, tuple(plan.Join(other, lateral=True) for other in others)) if others else first
    extras = lower_all(lowering, filter(None, map(node.args.get, ("order", "limit"))))
    return plan.Select(source, (), lower_clause(lowering, node.args.get("where")), extras=extras)


def _update(lowering: Lowering, node: exp.Update) -> plan.Select:
    clause = node.args.get("from_")
    others = tables_in(clause and clause.this)
    repeated = in_from(node.this, others) if lowering.rules.name in ("tsql", "redshift", "mysql", "ansi") else None
    rows = _touched(lowering, node, others[:1] if repeated else [node.this, *others[:1]])
    tables = [repeated] if repeated else [t for t in tables_in(node.this) if t is node.this or isinstance(t, exp.Table)]
    _assign(lowering, node.expressions, tables, rows)
    return rows


def _delete(lowering: Lowering, node: exp.Delete) -> plan.Select:
    using = node.args.get("using") or []
    named = node.args.get("tables") or [node.this]
    sources = [*filter(None, [node.this]), *using] or named
    if using and lowering.rules.name == "mysql":
        sources = using
    tables = [table for source in sources for table in tables_in(source)]
    targets = [(name if name in tables else in_from(name, tables)) or name for name in named]
    rows = _touched(lowering, node, [*(t for t in targets if not any(t is table for table in tables)), *sources])
    lowering.writes += [lowering.write("delete", lowering.table_name(base_table(lowering, t)), rows) for t in targets]
    return rows


def _merge(lowering: Lowering, node: exp.Merge) -> plan.Select:
    table = base_table(lowering, node.this)
    target, own, source = (
        lowering.table_name(table),
        lower_source(lowering, node.this),
        lower_source(lowering, node.args["using"]),
    )
    on = lower_expr(lowering, node.args["on"]) if node.args.get("on") else None
    using = lowering.names(node.args.get("using_cond") or None)
    # Each kind of WHEN sees only the rows, and so the columns, that exist for it.
    matched = plan.Joined(own, (plan.Join(source, "inner", on, using),))
    unmatched = plan.Joined(source, (plan.Join(own, "anti", on, using),))
    orphaned = plan.Joined(own, (plan.Join(source, "anti", on, using),))
    everything = plan.Item(
        plan.Star(target.start, target.end, source.qualifier if isinstance(source, plan.Aliased) else ())
    )
    earlier: dict[int, list[plan.Expr]] = {}
    for when in node.args["whens"].expressions:
        side = matched if when.args.get("matched") else orphaned if when.args.get("source") else unmatched
        action = when.args["then"]
        conditions = lower_all(lowering, filter(None, [when.args.get("condition"), action.args.get("where")]))
        rows = plan.Select(side, (), all_of(*conditions), extras=tuple(earlier.get(id(side), ())))
        earlier.setdefault(id(side), []).extend(conditions)
        parts = action.args.get("expressions") if isinstance(action, exp.Update) else [action.this]
        parts = parts if isinstance(parts, list) else [parts] if parts else []
        star = next((part for part in parts if isinstance(part, exp.Star)), None)
        effect: plan.Effect = "update" if isinstance(action, exp.Update) else "insert"
        if not isinstance(action, exp.Update | exp.Insert):
            lowering.writes.append(lowering.write("delete", target, rows))
        elif isinstance(action, exp.Update) and parts and not star:
            _assign(lowering, parts, [node.this], rows)
        elif isinstance(action.expression, exp.Tuple):
            columns = lowering.names(action.this.expressions) if isinstance(action.this, exp.Tuple) else ()
            items = tuple(
                plan.Item(value, plan.Name("", "")) for value in lower_all(lowering, action.expression.expressions)
            )
            lowering.writes.append(
                replace(lowering.write("insert", target, replace(rows, items=items)), columns=columns)
            )
        else:  # UPDATE SET *, INSERT * and INSERT ROW
            place = lowering.span(star) if star else (target.start, target.end)
            item = replace(everything, expr=replace(everything.expr, start=place[0], end=place[1]))
            write = lowering.write(effect, target, replace(rows, items=(item,)))
            if lowering.rules.name == "redshift":  # REMOVE DUPLICATES needs equal widths, as a UNION does.
                both = plan.SetOp("union", (own, source), (target.start, target.start))
                write = replace(write, query=plan.With((plan.Cte(-1, both),), write.query))
            if lowering.rules.name == "duckdb" or star is None:
                lowering.writes.append(
                    replace(write, match="name" if star and star.args.get("except_") else "position")
                )
            else:
                lowering.writes.append(replace(write, match="cover"))
    return plan.Select(matched, ())


def _multi_insert(lowering: Lowering, node: exp.Expr) -> None:
    """Hive's `from s insert ... insert ...`, and INSERT ALL."""
    rows = node.args["source"]
    source = (
        lower_query(lowering, rows) if isinstance(rows, exp.Select | exp.SetOperation) else lower_source(lowering, rows)
    )
    conditions = lower_all(
        lowering,
        [entry.expression for entry in node.expressions if entry.key == "conditionalinsert" and entry.expression],
    )
    queries = []
    for entry in node.expressions:
        insert = entry.this if isinstance(entry, exp.ConditionalInsert) else entry
        lowering.block = Block()
        if isinstance(insert.expression, exp.Select):
            query = lower_select(lowering, insert.expression, source)
        elif insert.expression:
            query = replace(lower_values(lowering, insert.expression), source=source, extras=conditions)
        else:
            query = replace(plan.select_all(source), extras=conditions)
        queries.append(query)
    for entry, query in zip(node.expressions, queries, strict=True):
        # It is one statement, so each target fails with the others.
        others = tuple(plan.Cte(-1, other) for other in queries if other is not query)
        _insert(lowering, entry.this if isinstance(entry, exp.ConditionalInsert) else entry, plan.With(others, query))
