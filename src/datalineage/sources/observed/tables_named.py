"""Which tables and functions a short piece of SQL names."""

from datalineage.engine import plan
from datalineage.engine.request import SqlRequest

# Longer text could overflow the parser's stack, and this runs in no worker.
_LONGEST = 60_000


def tables_named(sql: str, dialect: str) -> list[plan.TableName] | None:
    """None if it is too long to say, or does more than read and write rows. What does not parse is searched."""
    if len(sql) > _LONGEST:
        return None
    from datalineage.engine.sql.script import lower_sql

    names: list[plan.TableName] = []
    for statement in lower_sql(SqlRequest(sql, dialect or "ansi", guessed=not dialect)).statements:
        if isinstance(statement, plan.Write):
            names += [*statement.reads, *filter(None, [statement.target])]
        elif isinstance(statement, plan.Unread) and statement.reads and not statement.anything:
            names += [*statement.reads, *statement.targets]
        elif not isinstance(statement, plan.Use):
            return None
    return names
