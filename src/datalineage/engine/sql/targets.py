"""Find the table that a change really lands in, when it names an alias, a CTE or a subquery."""

from collections.abc import Sequence

from sqlglot import exp

from datalineage.engine.sql.lowering import Lowering
from datalineage.engine.sql.parse import UnreadableError


class UnclearTargetError(UnreadableError):
    def __init__(self, offset: int) -> None:
        super().__init__("unsupported", "it changes a query, and we cannot tell which of its tables", offset)


def answers_to(table: exp.Expr, name: str) -> bool:
    return table.alias_or_name.lower() == name.lower()


def tables_in(node: exp.Expr | None) -> list[exp.Expr]:
    if node is None:
        return []
    return [node, *(table for join in node.args.get("joins") or () for table in tables_in(join.this))]


def in_from(target: exp.Expr, tables: Sequence[exp.Expr]) -> exp.Expr | None:
    """T-SQL and MySQL name the target by its alias in FROM, or repeat it there."""
    if target.alias or not isinstance(target, exp.Table):
        return None
    real = [table for table in tables if isinstance(table, exp.Table)]
    by_alias = (table for table in tables if not target.args.get("db") and answers_to(table, target.name))
    same = (
        t for t in real if (t.name.lower(), t.text("db").lower()) == (target.name.lower(), target.text("db").lower())
    )
    return next(by_alias, None) or next(same, None)


def base_table(lowering: Lowering, table: exp.Expr) -> exp.Expr:
    """The table whose rows go when this one's do. T-SQL deletes from a CTE to remove duplicates."""
    while (query := _query_of(lowering, table)) is not None:
        table = _only(lowering, _sources(query))
    return table


def base_column(lowering: Lowering, table: exp.Expr, column: exp.Expr) -> tuple[exp.Expr, exp.Expr]:
    """The stored table and column that an assignment to this one changes."""
    while (query := _query_of(lowering, table)) is not None:
        named = [item.unalias() for item in query.expressions if answers_to(item, column.name)]
        item = _only(lowering, named or [item for item in query.expressions if item.is_star])
        if named and not isinstance(item, exp.Column):
            raise UnclearTargetError(lowering.last)
        owner = item.text("table")
        table = _only(lowering, [source for source in _sources(query) if not owner or answers_to(source, owner)])
        column = item.this if named else column
    return table, column


def _query_of(lowering: Lowering, table: exp.Expr) -> exp.Select | None:
    query = table
    if isinstance(table, exp.Table):
        if table.db or lowering.rules.name != "tsql" or table.this.args.get("temporary"):
            return None
        own = table.find_ancestor(exp.CTE)  # It sees only those before it.
        clause = table.root().args.get("with_")
        ctes = clause.expressions[: own.index if own else None] if clause else []
        cte = next((cte for cte in ctes if answers_to(cte, table.name)), None)
        if cte is None:
            return None
        query = cte.this
    query = query.unnest()
    if not isinstance(query, exp.Select) or query.args.get("with_"):
        raise UnclearTargetError(lowering.last)
    return query


def _sources(query: exp.Select) -> list[exp.Expr]:
    clause = query.args.get("from_")
    return [*tables_in(clause and clause.this), *tables_in(query)[1:]]


def _only(lowering: Lowering, nodes: Sequence[exp.Expr]) -> exp.Expr:
    if len(nodes) != 1:
        raise UnclearTargetError(lowering.last)
    return nodes[0]
