"""Lower a FROM clause."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace
from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.mentions import table_name
from datalineage.engine.sql.expressions import all_of, lower_all, lower_expr
from datalineage.engine.sql.lowering import Lowering
from datalineage.engine.sql.references import reference
from datalineage.engine.sql.reshape import lower_pivot, lower_table_function, lower_unnest, lower_values

_JoinKind = Literal["inner", "left", "right", "full", "semi", "anti"]
_KINDS: dict[str, _JoinKind] = {"LEFT": "left", "RIGHT": "right", "FULL": "full", "SEMI": "semi", "ANTI": "anti"}
# Spark reads a path as if it were a table: json.`/data/events`.
_FILE_FORMATS = ("json", "csv", "parquet", "orc", "avro", "text", "delta")
_NAMES_A_TABLE = ("identifier", "query_table", "table_changes", "appends", "changes")
# Clauses on a table that decide which of its rows are read.
_ROW_CLAUSES = ("sample", "version", "when", "changes", "system_time", "partition")


def lower_from(lowering: Lowering, first: exp.Expr, joins: Sequence[exp.Expr] = ()) -> plan.Query:
    return joined(lowering, lower_source(lowering, first), joins)


def joined(lowering: Lowering, first: plan.Query, joins: Sequence[exp.Expr]) -> plan.Query:
    lowered: list[plan.Join] = []
    for join in joins:
        if isinstance(join, exp.Join) and join.kind == "ARRAY":
            lowered += [_array_join(lowering, array) for array in [join.this, *join.expressions]]
        elif isinstance(join, exp.Join):
            lowered.append(_join(lowering, join))
        else:  # LATERAL VIEW
            lowered.append(
                plan.Join(lower_source(lowering, join), "left" if join.args.get("outer") else "inner", lateral=True)
            )
        if join.args.get("pivots"):
            first, lowered = pivoted(lowering, plan.Joined(first, tuple(lowered)), join.args["pivots"]), []
    return plan.Joined(first, tuple(lowered)) if lowered else first


def lower_source(lowering: Lowering, node: exp.Expr) -> plan.Query:
    source = _source(lowering, node)
    if isinstance(source, plan.Aliased):
        lowering.aliases += source.qualifier[-1:]
    pivots = node.args.get("pivots") or []
    if pivots and len(pivots) == 1 and not pivots[0].alias and isinstance(source, plan.Aliased):
        # With no alias of its own, the result still answers to the table's.
        source = plan.Aliased(pivoted(lowering, source, pivots), source.qualifier)
    else:
        source = pivoted(lowering, source, pivots)
    return joined(lowering, source, [*(node.args.get("laterals") or ()), *(node.args.get("joins") or ())])


def pivoted(lowering: Lowering, source: plan.Query, pivots: Sequence[exp.Pivot]) -> plan.Query:
    for pivot in pivots:
        source = aliased(lowering, lower_pivot(lowering, pivot, source), pivot.args.get("alias"))
    return source


def aliased(lowering: Lowering, source: plan.Query, alias: exp.Expr | None) -> plan.Aliased:
    if alias is None:
        return plan.Aliased(source, ())
    qualifier = (lowering.key(alias.this),) if alias.this else ()
    return plan.Aliased(source, qualifier, lowering.names(alias.args.get("columns")))


def scan(lowering: Lowering, table: exp.Expr) -> plan.Aliased:
    """A real table, under its alias or its own name."""
    name = lowering.table_name(table)
    return _named(lowering, plan.Scan(lowering.read(name), name.start, name.end), table, name)


def _named(lowering: Lowering, source: plan.Query, table: exp.Expr, name: plan.TableName) -> plan.Aliased:
    clauses = (
        lower_all(lowering, filter(None, map(table.args.get, _ROW_CLAUSES)))
        if table.arg_key != "this" or not isinstance(table.parent, exp.Insert | exp.Schema)
        else ()
    )
    if clauses:
        source = plan.Select(source, (plan.Item(plan.Star(name.start, name.end)),), extras=clauses)
    alias = table.args.get("alias")
    if alias is not None and alias.this and not (lowering.rules.name == "bigquery" and alias.name == name.parts[-1]):
        return aliased(lowering, source, alias)
    return plan.Aliased(source, tuple(key.lstrip("#") for key in name.keys), explicit=False)


def _source(lowering: Lowering, node: exp.Expr) -> plan.Query:
    alias = node.args.get("alias")
    if isinstance(node, exp.Table):
        return _table(lowering, node)
    if isinstance(node, exp.Final | exp.Stream):
        return lower_source(lowering, node.this)
    if isinstance(node, exp.Unnest):
        return lower_unnest(lowering, node, alias)
    if isinstance(node, exp.Values):
        return aliased(lowering, lower_values(lowering, node), alias)
    if isinstance(node, exp.Lateral | exp.TableFromRows):
        inner = node.this
        if isinstance(inner, exp.Unnest):
            return lower_unnest(lowering, inner, alias or inner.args.get("alias"))
        if isinstance(inner, exp.Query | exp.Values):
            return aliased(lowering, lowering.query(lowering, inner), alias or inner.args.get("alias"))
        if inner.is_string:  # Snowflake's TABLE('name')
            return scan(
                lowering, exp.Table(this=exp.DynamicIdentifier(this=inner.copy()), alias=alias and alias.copy())
            )
        return lower_table_function(lowering, inner, node)
    if isinstance(node, exp.Subquery):
        inner = node.this
        if isinstance(inner, exp.Table) or (
            isinstance(inner, exp.Subquery) and (inner.alias or inner.args.get("joins"))
        ):
            nested = lower_source(lowering, inner)  # (a join b)
            return aliased(lowering, nested, alias) if alias else nested
        return aliased(lowering, lowering.query(lowering, node), alias)
    if isinstance(node, exp.Pivot) and isinstance(node.this, exp.AtIndex | exp.Alias):
        return _source(lowering, node.this)
    if isinstance(node, exp.AtIndex | exp.Alias):  # Redshift's `x.items as item at position`
        item = node.this if isinstance(node, exp.AtIndex) else node
        names = lowering.names(filter(None, [item.args.get("alias"), node.args.get("expression")]))
        columns = tuple((name, (0,)) for name in names)
        return plan.Aliased(plan.TableFunction("items", (lower_expr(lowering, item.unalias()),), columns), ())
    return aliased(lowering, lowering.query(lowering, node), alias)


def _table(lowering: Lowering, node: exp.Table) -> plan.Query:
    this = node.this
    if isinstance(this, exp.Anonymous) and this.name.lower() in _NAMES_A_TABLE and this.expressions:
        named = this.expressions[0]
        if not isinstance(named, exp.Table):
            text = named if named.is_string else exp.var(named.name or "table")
            named = exp.Table(this=exp.DynamicIdentifier(this=text.copy()))
        lowering.pass_over(this)
        named.set("alias", node.args.get("alias"))
        return scan(lowering, named)
    if isinstance(this, exp.Anonymous) and this.name == "exec" and lowering.rules.name == "tsql":
        return _procedure(lowering, this.expressions[0])
    if this is None or (isinstance(this, exp.Func) and not isinstance(this, exp.DynamicIdentifier)):
        return lower_table_function(lowering, this or exp.Tuple(expressions=node.args.get("rows_from")), node)
    if isinstance(this, exp.Var | exp.Literal):  # a stage
        return aliased(lowering, plan.TableFunction(f"stage {this.name}", (), (), "unknown"), node.args.get("alias"))
    if isinstance(this, exp.Query | exp.Values):
        return aliased(lowering, lowering.query(lowering, this), node.args.get("alias"))
    name = lowering.table_name(node)
    if len(name.keys) == 1 and name.keys[0] in lowering.ctes:
        lowering.used_ctes.append(lowering.ctes[name.keys[0]])
        return _named(lowering, plan.CteRef(lowering.used_ctes[-1]), node, name)
    if len(name.keys) == 2 and name.keys[0] in _FILE_FORMATS and "${" in name.keys[1]:
        return _named(lowering, plan.TableFunction(f"files {name}", (), (), "unknown"), node, name)
    if name.keys in (("dual",), ("sys", "dual"), ("system", "one")):
        return _named(
            lowering, plan.Select(None, (plan.Item(plan.Constant("X"), lowering.made_up("dummy")),)), node, name
        )
    if len(name.keys) > 1 and name.keys[0] in lowering.aliases and lowering.rules.name in ("bigquery", "redshift"):
        # `from t, t.items` unnests a column.
        element = lowering.name(node.args["alias"].this if node.alias else node.parts[-1])
        array = reference(lowering, list(node.parts))
        return plan.Aliased(plan.TableFunction("unnest", (array,), ((element, (0,)),), "element"), (element.key,))
    return _named(lowering, plan.Scan(lowering.read(name), name.start, name.end), node, name)


def _procedure(lowering: Lowering, text: exp.Expr) -> plan.Query:
    """What a procedure returns, which `calls` spells `[exec]('name')`."""
    start, end = lowering.span(text)
    name = table_name(lowering.placeholders.restored(text.name), start)
    number = lowering.read(replace(name, end=end, function=True, in_from=True))
    return plan.Aliased(plan.TableFunction(f"exec {'.'.join(name.keys)}", (), (), "unknown", number), ())


def _join(lowering: Lowering, node: exp.Join) -> plan.Join:
    args, this = node.args, node.this
    right = lower_source(lowering, this)
    kind = _KINDS.get(node.kind) or _KINDS.get(node.side) or "inner"
    if isinstance(this, exp.Lateral) and this.args.get("cross_apply") is False:
        kind = "left"
    inner = right.input if isinstance(right, plan.Aliased) else right
    # DuckDB makes a subquery lateral as soon as it needs to be.
    lateral = isinstance(this, exp.Lateral) or isinstance(inner, plan.TableFunction | plan.Joined)
    implicit = lowering.rules.name == "duckdb" and kind not in ("right", "full")
    lateral = lateral or (implicit and not isinstance(inner, plan.Scan | plan.CteRef))
    conditions = lower_all(lowering, filter(None, (args.get("on"), args.get("match_condition"), args.get("nearest"))))
    strictness = node.kind if node.kind in ("ANY", "ALL") else ""
    detail = f"{node.method} {strictness} {node.side if kind in ('semi', 'anti') else ''}"
    if kind in ("semi", "anti") and node.side == "RIGHT":
        kind = "right"
    place = this.this if isinstance(this.this, exp.Identifier) else this
    return plan.Join(
        right,
        kind,
        all_of(*conditions),
        lowering.names(args.get("using")),
        natural=node.method == "NATURAL",
        lateral=lateral,
        detail=detail.replace("NATURAL", "").strip(),
        span=lowering.span(place),
    )


def _array_join(lowering: Lowering, node: exp.Expr) -> plan.Join:
    """ClickHouse. With no alias the elements take the array's name, so the array stands in for them."""
    alias = node.args.get("alias")
    if isinstance(node, exp.Table):
        array = (
            lower_expr(lowering, node.this)
            if isinstance(node.this, exp.Func)
            else reference(lowering, list(node.parts))
        )
        alias = alias and alias.this
    else:
        array = lower_expr(lowering, node.unalias())
    columns = ((lowering.name(alias), (0,)),) if alias else ()
    return plan.Join(plan.Aliased(plan.TableFunction("unnest", (array,), columns), ()), lateral=True)
