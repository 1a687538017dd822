"""Snowflake lets FLATTEN's input be a select alias: `select parse_json(body) as doc from t, lateral flatten(doc)`."""

from collections.abc import Set

from sqlglot import exp

from datalineage.engine.sql.lowering import Lowering
from datalineage.engine.sql.reshape import FLATTEN_COLUMNS


def spell_out_aliases(lowering: Lowering, select: exp.Select) -> Set[str]:
    """Makes each such input read its alias's expression too, and returns the names, which need not be columns."""
    aliases = {item.alias.lower(): item.this for item in select.expressions if isinstance(item, exp.Alias)}
    joins, names = select.args.get("joins") or [], set()
    for number, join in enumerate(joins if aliases else ()):
        if not isinstance(join.this.this, exp.Explode):
            continue
        later = [other.this for other in joins[number:]]
        for column in list(join.this.this.find_all(exp.Column)):
            meant = None if column.table else aliases.get(column.name.lower())
            if meant is not None and _is_ready(meant, column.name.lower(), later):
                names.add(lowering.key(column.this))
                column.replace(exp.Coalesce(this=column.copy(), expressions=[meant.copy()]))
    return names


def _is_ready(meant: exp.Expr, alias: str, later: list[exp.Expr]) -> bool:
    """Whether it surely needs only the tables so far. In `f.value as tags ... flatten(tags) f`, tags is a column."""
    tables = {source.alias_or_name.lower() for source in later}
    only_flattens = all(isinstance(source.this, exp.Explode) for source in later)
    return not meant.find(exp.AggFunc, exp.Window, exp.Query) and all(
        column.name.lower() != alias
        and (column.table.lower() not in tables if column.table else only_flattens)
        and (column.table or column.name.lower() not in FLATTEN_COLUMNS)
        for column in meant.find_all(exp.Column)
    )
