"""The result of a query, and the methods that DuckDB gives it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from datalineage.engine.dialects import DIALECTS
from datalineage.sources.python.evaluator.strings import concatenated
from datalineage.sources.python.evaluator.values import Call, is_known
from datalineage.sources.python.frames.names import Names
from datalineage.sources.python.frames.rows import CONVERSIONS, Row, Rows, converter, limited, shown, spelled_out
from datalineage.sources.python.frames.storage import from_data, save_file, save_table, tables
from datalineage.sources.python.frames.table import Method, Table

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine


def through_sql(*words: str | int) -> Method:
    """A method whose arguments, given here by position, are pieces of a query of the frame."""

    def handler(machine: Machine, table: Table, call: Call) -> Any:
        if not call.args or not all(isinstance(own, str) for own in call.args):
            return NotImplemented
        parts = [own if isinstance(own, str) else call.get(own, default="all") for own in words]
        if len(call.args) > sum(isinstance(own, int) for own in words):
            parts[words.index(0)] = machine.method(", ", "join", Call([call.args]))
        views = machine.recorder.views | {"self": table.frame}
        found = machine.library.sql.run(machine, concatenated(machine, parts), DIALECTS["duckdb"], views)
        return tables(machine, table.library, found)

    return handler


def _register(machine: Machine, table: Table, call: Call) -> Any:
    if not is_known(name := call.get(0, "view_name")):
        return NotImplemented
    machine.recorder.views[name.lower()] = table.frame
    return table


def _queried(machine: Machine, table: Table, call: Call) -> Any:
    views = machine.recorder.views | {str(call.get(0, "virtual_table_name")).lower(): table.frame}
    return tables(
        machine, "relation", machine.library.sql.run(machine, call.get(1, "sql_query"), DIALECTS["duckdb"], views)
    )


class Relation(Table, library="relation"):
    """The result of a query, which can be turned into any library's frame, or written to a file."""

    methods: ClassVar[dict[str, Method]] = {
        name: converter(library) for name, library in CONVERSIONS.items()
    } | spelled_out(
        {
            "write_csv write_parquet to_csv to_parquet": lambda m, t, c: save_file(m, t, c.get(0, "file_name")),
            "create to_table": lambda m, t, c: save_table(m, t, c.get(0, "table_name"), "replace"),
            "insert_into": lambda m, t, c: save_table(m, t, c.get(0, "table_name"), "position"),
            "fetchall fetchmany": lambda m, t, c: Rows(t),
            "filter": through_sql("select * from self where ", 0),
            "project select": through_sql("select ", 0, " from self"),
            "aggregate": through_sql("select ", 0, " from self group by ", 1),
            "order": through_sql("select * from self order by ", 0),
            "limit": limited,
            "distinct": lambda m, t, c: t.distinct(m),
            "union": lambda m, t, c: t.union(m, [from_data(m, "relation", c.get(0))], "position"),
            "fetchone": lambda m, t, c: Row(t),
            "create_view to_view": _register,
            "query": _queried,
            "show": shown,
        }
    )
    properties: ClassVar[dict[str, Method]] = {"columns": lambda m, t, c: Names(t)}
