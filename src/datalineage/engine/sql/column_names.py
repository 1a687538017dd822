"""What a dialect calls a column that has no alias, and patterns that pick columns by name."""

import re

from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.sql.lowering import Lowering


def default_name(lowering: Lowering, node: exp.Expr, expr: plan.Expr, number: int) -> plan.Name:
    dialect = lowering.rules.name
    if isinstance(expr, plan.Ref):
        return plan.Name(expr.path[-1], expr.text)
    if isinstance(expr, plan.Member):
        return plan.Name(expr.name.key, expr.name.text)
    if isinstance(expr, plan.Cast) and dialect in ("postgres", "redshift", "spark", "databricks"):
        return default_name(lowering, node.unnest().this, expr.arg, number)
    if isinstance(node, exp.Explode) and dialect in ("spark", "databricks", "hive"):
        return lowering.made_up("col")
    if dialect in ("postgres", "redshift"):
        inner = node.unnest() if not isinstance(node, exp.Subquery) else node.this
        while isinstance(inner, exp.Window | exp.Filter | exp.WithinGroup):
            inner = inner.this
        if isinstance(inner, exp.Select) and inner.selects and inner.selects[0].output_name:
            return lowering.made_up(inner.selects[0].output_name)
        if isinstance(inner, exp.Func) and not isinstance(inner, exp.Binary):
            # As it is written, since the parser gives `date_part` and `extract` one node.
            written = inner.meta.get("start")
            called = re.compile(r"\w+").match(
                *(lowering.fragment.text, written) if written else (inner.sql("postgres"),)
            )
            return lowering.made_up(called[0].lower() if called else "?column?")
    elif isinstance(node, exp.JSONExtract) and dialect == "databricks":
        return lowering.made_up(re.split(r"\W+", node.expression.sql().strip("'"))[-1])
    elif dialect in ("duckdb", "snowflake", "mysql", "clickhouse", "spark", "databricks") and not node.find(exp.Query):
        text = "count_star()" if dialect == "duckdb" and node.sql() == "COUNT(*)" else node.sql(lowering.rules.parser)
        return lowering.made_up(text.lower()[:200])
    return lowering.made_up(f"f{number}_" if dialect == "bigquery" else f"_col{number}")


def like_pattern(like: str) -> str:
    pieces = ({"%": ".*", "_": "."}.get(piece, re.escape(piece[-1])) for piece in re.findall(r"\\.|.", like, re.S))
    return f"^{re.sub(r'(?:[.][*])+', '.*', ''.join(pieces))}$"


def name_filter(node: exp.Expr) -> str:
    """A regular expression for the column names that COLUMNS() or `* LIKE` picks. "(" if we cannot tell."""
    if node.is_string:
        return node.name
    if isinstance(node, exp.Lambda | exp.Paren):
        return name_filter(node.this)
    negated = isinstance(node, exp.Not) or bool(node.args.get("negate"))
    node = node.this if isinstance(node, exp.Not) else node
    if isinstance(node, exp.Like | exp.ILike | exp.SimilarTo | exp.RegexpFullMatch) and node.expression.is_string:
        text = node.expression.name
        pattern = like_pattern(text) if isinstance(node, exp.Like | exp.ILike) else f"^(?:{text})$"
        return "(?i)" * isinstance(node, exp.ILike) + (f"^(?!{pattern})" if negated else pattern)
    return "("
