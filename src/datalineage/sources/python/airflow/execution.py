"""What one of the libraries' own operators does to data when it is executed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from datalineage.engine.dialects import Rules
from datalineage.sources.python.airflow.operators import (
    AFTER,
    BEFORE,
    OPERATORS,
    Arguments,
    Operator,
    dbt_command,
    filled,
    launched,
    short_name,
    sides,
)
from datalineage.sources.python.commands import launch
from datalineage.sources.python.databases import Connection, rules_of, run_query, table_reference
from datalineage.sources.python.evaluator.strings import concatenated
from datalineage.sources.python.evaluator.values import Unknown, is_known, leaves
from datalineage.sources.python.frames import storage
from datalineage.sources.python.frames.table import Table
from datalineage.sources.python.sql import looks_like_sql

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine


def run_operator(machine: Machine, name: str, argument: Arguments, settings: dict[str, Any]) -> None:
    short = short_name(name)
    rules, destination = (rules_of(word) or machine.library.connection(ids) for word, ids in sides(short, settings))
    for sql in filter(None, map(argument, BEFORE)):
        run_query(machine, "polars", sql, destination)
    if short == "BigQueryInsertJob":
        Connection(rules).job(machine, argument("configuration"))
    elif short.endswith(("ColumnCheck", "TableCheck", "IntervalCheck")):
        _check(machine, argument, rules)
    elif short in OPERATORS:
        _described(machine, OPERATORS[short], argument, rules)
    elif short.startswith("Dbt"):
        options = [getattr(argument(key), "values", {}) for key in ("render_config", "project_config")]
        launch(machine, dbt_command(short, lambda key: argument(key) or options[0].get(key) or options[1].get(key)))
    else:  # One that we have not met still shows what it does by what it is given.
        for key, given in settings.items():
            if not key.startswith(("doc", "description", "default_args", "params")) and _may_be_sql(given):
                for sql in (own for own in leaves(argument(key)) if looks_like_sql(own, surely="ql" not in key)):
                    run_query(machine, "polars", sql, rules)
        launch(machine, [argument(key) for key in ("bash_command", "command", "cmds", "arguments", "application")])
    for sql in filter(None, map(argument, AFTER)):
        run_query(machine, "polars", sql, destination)


def _may_be_sql(value: Any) -> bool:
    return any(isinstance(own, str) and (own.endswith("ql") or looks_like_sql(own)) for own in leaves(value))


def _value(machine: Machine, pattern: str, argument: Arguments) -> Any:
    parts = filled(pattern, argument)
    if parts is None or len(parts) == 1:
        return parts and parts[0]
    return concatenated(machine, [machine.either(list(leaves(own))) for own in parts])


def _described(machine: Machine, operator: Operator, argument: Arguments, rules: Rules | None) -> None:
    if operator.launches:
        launch(machine, launched(operator, argument))
        return
    patterns = (operator.sql, operator.table, operator.file, operator.into, operator.out, operator.columns)
    sql, table, file, into, out, columns = (_value(machine, own, argument) for own in patterns)
    if is_known(columns):
        columns = re.split(r"\s*,\s*", columns.strip())
    rows = None
    if sql is not None or (operator.sql and not operator.table):
        rows = run_query(machine, "polars", Unknown("sql") if sql is None else sql, rules, argument("parameters"))
    elif table is not None:
        rows = storage.read_table(machine, "polars", machine.either(list(leaves(table))))
        rows = rows.item(machine, columns) if isinstance(rows, Table) and columns else rows
    elif file is not None:
        rows = storage.read_files(machine, "polars", file)
    if isinstance(rows, Table) and out is not None:
        storage.save_file(machine, rows, next(leaves(out), None))
    elif isinstance(rows, Table) and into is not None and not operator.file:
        storage.save_table(
            machine, rows, into, "replace" if "TRUNCATE" in str(argument("write_disposition")) else "name"
        )
    elif into is not None:
        names = (
            [own.get("name") if isinstance(own, dict) else own for own in columns]
            if isinstance(columns, list)
            else None
        )
        storage.load(machine, into, names, file, rows=rows if isinstance(rows, Table) else None)


def _check(machine: Machine, argument: Arguments, rules: Rules | None) -> None:
    """A check is the query that it runs."""
    given = argument("column_mapping") or argument("checks") or argument("metrics_thresholds")
    entries = given.items() if isinstance(given, dict) else [(given, given)]
    terms = [spec.get("check_statement", key) if isinstance(spec, dict) else key for key, spec in entries]
    if argument("metrics_thresholds"):
        terms.append(argument("date_filter_column") or "ds")
    specs = [
        own for _, spec in entries if isinstance(spec, dict) for own in (spec, *spec.values()) if isinstance(own, dict)
    ]
    filters = [argument("partition_clause"), *(own.get("partition_clause") for own in specs)]
    select = [part for term in terms for part in (", ", term)][1:]
    where = [part for own in filters if own for part in (" and (", own, ")")]
    table = table_reference(machine, argument("table"))
    run_query(
        machine, "polars", concatenated(machine, ["select ", *select, " from ", table, " where 1 = 1", *where]), rules
    )
