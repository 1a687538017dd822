"""Lower SELECT, set operations and WITH."""

from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace
from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.engine.sql.expressions import all_of, lower_all, lower_clause, lower_expr, lower_items
from datalineage.engine.sql.flatten import spell_out_aliases
from datalineage.engine.sql.lowering import Block, Lowering
from datalineage.engine.sql.parse import UnreadableError
from datalineage.engine.sql.references import reference
from datalineage.engine.sql.reshape import lower_pivot, lower_values
from datalineage.engine.sql.sources import aliased, joined, lower_from, lower_source, pivoted

_OUTER_CLAUSES = words("where group having qualify order limit offset sort cluster distribute")
_NEEDS_NO_KEYWORD = words("tsql oracle snowflake")
_SET_OPS: dict[type, Literal["union", "intersect", "except"]] = {
    exp.Union: "union",
    exp.Intersect: "intersect",
    exp.Except: "except",
}


def lower_query(lowering: Lowering, node: exp.Expr) -> plan.Query:
    outer = lowering.block, lowering.aliases
    lowering.block = Block()
    query = with_ctes(lowering, node, lambda: _body(lowering, node))
    lowering.block, lowering.aliases = outer
    return query


def with_ctes(lowering: Lowering, node: exp.Expr, body: Callable[[], plan.Query]) -> plan.Query:
    if not node.args.get("with_"):
        return body()
    outer = lowering.ctes
    ctes = declare_ctes(lowering, node)
    query = body()
    lowering.ctes = outer
    return plan.With(ctes, query) if ctes else query


def declare_ctes(lowering: Lowering, node: exp.Expr) -> tuple[plan.Cte, ...]:
    """Lowers the node's WITH clause and brings its names into scope."""
    clause = node.args.get("with_")
    if clause is None:
        return ()
    lowering.ctes = dict(lowering.ctes)
    ctes: list[plan.Cte] = []
    for added in filter(None, map(clause.args.get, ("search", "cycle"))):  # They add columns that we do not model.
        lowering.variables = {*lowering.variables, *(lowering.key(n) for n in added.find_all(exp.Identifier))}
    recursive = clause.args.get("recursive") or lowering.rules.name in _NEEDS_NO_KEYWORD
    for cte in clause.expressions:
        alias = cte.args["alias"]
        if cte.args.get("scalar"):  # ClickHouse's `with 1 as x`
            item = plan.Item(lower_expr(lowering, cte.this), lowering.name(alias.this), True)
            lowering.constants = [*lowering.constants, item]
            continue
        if lowering.inlined and alias.name.lower().startswith(lowering.inlined):
            lowering.pass_over(cte)
            continue
        key, number = lowering.key(alias.this), lowering.cte_count
        lowering.cte_count += 1
        inner = cte.this.unnest()
        used = len(lowering.used_ctes)
        if isinstance(inner, exp.Insert | exp.Update | exp.Delete | exp.Merge):
            written = len(lowering.writes)
            query = _changed_rows(lowering, inner)
            lowering.writes[written:] = [
                replace(w, query=plan.With(tuple(ctes), w.query)) for w in lowering.writes[written:]
            ]
        elif recursive and isinstance(inner, exp.SetOperation):
            # The first branch cannot see the CTE, so there its name is still a table's.
            query = with_ctes(lowering, inner, lambda: _set_op(lowering, inner, (key, number)))  # noqa: B023
        else:
            query = lower_query(lowering, cte.this)
        lowering.ctes[key] = number
        columns = lowering.names(alias.args.get("columns"))
        ctes.append(plan.Cte(number, query, columns, number in lowering.used_ctes[used:]))
    return tuple(ctes)


def _changed_rows(lowering: Lowering, node: exp.Expr) -> plan.Query:
    """What a change inside a query hands back. It is one statement, so the query fails with any part of it."""
    written = len(lowering.writes)
    query = lowering.change(lowering, node)
    parts = []
    for write in lowering.writes[written:]:
        parts.append(write.query)
        if write.target and write.columns:
            columns = tuple(plan.Ref((name.key,), name.text, name.start, name.end) for name in write.columns)
            parts.append(plan.Select(plan.Scan(lowering.read(write.target)), (), mentions=columns))
    return plan.With(tuple(plan.Cte(-1, part) for part in parts), query)


def _body(lowering: Lowering, node: exp.Expr) -> plan.Query:
    if isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
        return _changed_rows(lowering, node)
    if isinstance(node, exp.Select):
        return lower_select(lowering, node)
    if isinstance(node, exp.SetOperation):
        return _set_op(lowering, node)
    if isinstance(node, exp.Subquery):
        return _with_outer_clauses(lowering, node, lower_query(lowering, node.this))
    if isinstance(node, exp.Values):
        return lower_values(lowering, node)
    if isinstance(node, exp.Pivot) and node.this:
        return lower_pivot(lowering, node, lower_source(lowering, node.this))
    if isinstance(node, exp.Summarize | exp.Describe):
        whole = plan.Subquery(lower_query(lowering, node.this), "table")
        return plan.select_all(plan.TableFunction(node.key, (whole,), (), "unknown"))
    if isinstance(node, exp.Table | exp.Unnest | exp.Lateral):
        source = lower_source(lowering, node)
        return plan.select_all(source, *lowering.span(node))
    raise UnreadableError("unsupported", f"{node.key.upper()} is not supported as a query", lowering.last)


def _with_outer_clauses(lowering: Lowering, node: exp.Expr, query: plan.Query) -> plan.Query:
    if not any(map(node.args.get, _OUTER_CLAUSES)) and not node.args.get("sample"):
        return query
    order = node.args.get("order")
    if order and isinstance(node, exp.SetOperation):  # It may spell an output as the first branch did: `t.id`.
        for column in order.find_all(exp.Column):
            lowering.seen.add(column.table.lower())
            column.set("table", None)
    return _clauses(lowering, node, query, (plan.Item(plan.Star(*lowering.span(node))),))


def _set_op(lowering: Lowering, node: exp.Expr, recursive: tuple[str, int] | None = None) -> plan.Query:
    def style(operation: exp.Expr) -> tuple[object, ...]:
        return type(operation), *(operation.args.get(key) or None for key in ("distinct", "by_name", "side", "kind"))

    # A long chain leans left, and is walked rather than recursed into.
    operands, left = [node.expression], node.this
    while style(left) == style(node) and not any(map(left.args.get, (*_OUTER_CLAUSES, "with_"))):
        operands.append(left.expression)
        left = left.this
    branches, starts = [], []
    for operand in [left, *reversed(operands)]:
        first = operand.find(exp.Identifier, exp.Star, exp.Literal, bfs=False)
        starts.append(lowering.span(first or operand)[0])
        if recursive and isinstance(operand, exp.SetOperation):
            branches.append(_set_op(lowering, operand, recursive))
        else:
            branches.append(lower_query(lowering, operand))
        if recursive:
            lowering.ctes[recursive[0]] = recursive[1]

    names: Literal["position", "any", "same", "common", "first"] = "position"
    if node.args.get("by_name"):
        mode = f"{node.args.get('side') or ''}{node.args.get('kind') or ''}".upper()
        strict = lowering.rules.name == "bigquery" and not mode
        names = "same" if strict else "common" if mode == "INNER" else "first" if mode.startswith("LEFT") else "any"
    query = plan.SetOp(_SET_OPS[type(node)], tuple(branches), tuple(starts), bool(node.args.get("distinct")), names)
    return _with_outer_clauses(lowering, node, query)


def lower_select(lowering: Lowering, node: exp.Select, source: plan.Query | None = None) -> plan.Select:
    args, constants = node.args, lowering.constants
    if clause := args.get("from_"):
        source = lower_from(lowering, clause.this)
    if source is not None:
        later = [*(args.get("laterals") or ()), *(args.get("joins") or ())]
        if args.get("laterals") and args.get("joins"):  # The parser keeps the two apart, whatever their order.
            later.sort(key=lambda n: min((i.meta.get("start", 0) for i in n.find_all(exp.Identifier)), default=0))
        variables = lowering.variables
        if later and lowering.rules.name == "snowflake":
            lowering.variables = variables | spell_out_aliases(lowering, node)
        source = pivoted(lowering, joined(lowering, source, later), args.get("pivots") or ())
        lowering.variables = variables
        if match := args.get("match"):
            source = _match_recognize(lowering, match, source)
    block = lowering.block
    block.lets += constants
    block.windows = {window.name.lower(): window for window in args.get("windows") or ()}
    items = lower_items(lowering, node.expressions)
    if str(args.get("kind") or "").upper() == "VALUE" and items:
        items = (plan.Item(plan.Star(*lowering.span(node), of=items[0].expr), aggregated=items[0].aggregated),)
    select = _clauses(lowering, node, source, items)
    if excluded := args.get("exclude"):  # Redshift's `select a, * exclude b`
        names = tuple(
            reference(lowering, [column.this if isinstance(column, exp.Column) else column]) for column in excluded
        )
        return plan.Select(select, (plan.Item(plan.Star(names[0].start, names[0].end, exclude=names)),))
    return select


def _clauses(
    lowering: Lowering, node: exp.Expr, source: plan.Query | None, items: tuple[plan.Item, ...]
) -> plan.Select:
    args, block = node.args, lowering.block
    where = all_of(lower_clause(lowering, args.get("prewhere")), lower_clause(lowering, args.get("where")))
    group, distinct = args.get("group"), args.get("distinct") if isinstance(node, exp.Select) else None
    keys = None
    if group:
        nested = [entry for key in ("grouping_sets", "cube", "rollup") for entry in group.args.get(key) or ()]
        keys = tuple([_key(lowering, entry) for entry in [*group.expressions, *nested]])
        # Spark calls the key that `group by window(at, '1 day')` makes `window`.
        timed = (key for key in keys if isinstance(key, plan.Call) and key.detail.endswith("_window'"))
        block.lets += [plan.Item(key, lowering.made_up("window"), True) for key in timed]
    having = lower_clause(lowering, args.get("having"))
    if keys is None and (block.aggregates or having):
        keys = ()
    distinct_on = distinct.args.get("on") if distinct else None
    sorts = [
        key for name in ("order", "sort", "cluster", "distribute") if args.get(name) for key in args[name].expressions
    ]
    limits = lower_all(lowering, filter(None, map(args.get, ("limit", "offset"))))
    extras = lower_all(lowering, filter(None, map(args.get, ("connect", "sample"))))
    hints = args["hint"].expressions if args.get("hint") else []
    spread_by = [n for h in hints if h.name.lower().startswith(("repartition", "rebalance")) for n in h.expressions]
    windows = [w.args.get(key) for w in block.windows.values() for key in ("partition_by", "order")]
    return plan.Select(
        source,
        items,
        where,
        keys,
        group_all=bool(group and group.args.get("all") and not keys),
        having=having,
        qualify=lower_clause(lowering, args.get("qualify")),
        distinct=bool(distinct) and not distinct_on,
        distinct_on=tuple([_key(lowering, key) for key in distinct_on.expressions]) if distinct_on else (),
        order=tuple([_key(lowering, key) for key in sorts]),
        limit=plan.Call("limit", limits) if limits else None,
        extras=extras,
        mentions=lower_all(
            lowering, [n for w in (*windows, spread_by) if w for n in (w if isinstance(w, list) else [w])]
        ),
        lets=tuple(block.lets),
    )


def _key(lowering: Lowering, node: exp.Expr) -> plan.Expr:
    """A grouping or sort key, where a number is a position in the select list."""
    if isinstance(node, exp.Literal) and node.is_int:
        return plan.Position(int(node.name), *lowering.span(node), output=True)
    if isinstance(node, exp.Ordered):
        detail = " desc" * bool(node.args.get("desc")) + " nulls first" * bool(node.args.get("nulls_first"))
        return plan.Call("ordered", (_key(lowering, node.this),), detail)
    if isinstance(node, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple):
        return plan.Call(node.key, tuple([_key(lowering, entry) for entry in node.expressions]))
    return _key(lowering, node.this) if isinstance(node, exp.Paren) else lower_expr(lowering, node)


def _match_recognize(lowering: Lowering, node: exp.MatchRecognize, source: plan.Query) -> plan.Query:
    args, outer = node.args, lowering.block
    pattern = args["pattern"].name if args.get("pattern") else ""
    names = "".join(char if char.isalnum() or char == "_" else " " for char in pattern).split()
    lowering.block, lowering.pattern_variables = Block(), frozenset(name.lower() for name in names)
    every_row = "ALL" in str(args.get("rows") or "").upper()
    partition = args.get("partition_by") or []
    kept = (plan.Item(plan.Star(*lowering.span(node))),) if every_row else lower_items(lowering, partition)
    items = kept + lower_items(lowering, [measure.this for measure in args.get("measures") or ()])
    conditions = [*partition, *filter(None, [args.get("order"), args.get("after")])]
    extras = (plan.Constant(repr(pattern)), *lower_all(lowering, conditions + list(args.get("define") or ())))
    lowering.block, lowering.pattern_variables = outer, frozenset()
    return aliased(lowering, plan.Select(source, items, extras=extras), args.get("alias"))
