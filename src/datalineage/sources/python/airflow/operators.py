"""What each of Airflow's operators does with its arguments. Adding one is a line in `OPERATORS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from datalineage.engine.dialects import Rules
from datalineage.sources.python.commands import launch
from datalineage.sources.python.databases import Connection, rules_of, run_query, table_reference
from datalineage.sources.python.evaluator.strings import concatenated
from datalineage.sources.python.evaluator.values import Unknown, is_known, leaves
from datalineage.sources.python.frames import storage
from datalineage.sources.python.frames.table import Table
from datalineage.sources.python.sql import looks_like_sql

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

# Gives a rendered argument by its name, or None.
Arguments = Callable[[str], Any]


@dataclass(frozen=True, slots=True)
class Operator:
    """Each field is a pattern over the operator's arguments, in which `{a|b}` is a, or else b.

    It reads `sql`, a `table` or a `file`, and writes that `into` a table or `out` to a file. Or it `launches` code.
    """

    sql: str = ""
    table: str = ""
    file: str = ""
    into: str = ""
    out: str = ""
    launches: str = ""


def _all(names: str, operator: Operator) -> dict[str, Operator]:
    return dict.fromkeys(names.split(), operator)


_S3 = "s3://{s3_bucket}/{s3_key}"
OPERATORS = {
    **_all(
        "SQLExecuteQuery Postgres MySql MsSql Oracle Sqlite Jdbc Trino Vertica Snowflake SnowflakeSqlApi RedshiftSQL "
        "RedshiftData DatabricksSql SparkSql ClickHouse Teradata Exasol BranchSQL SQLCheck SQLValueCheck Sql "
        "SQLThresholdCheck SnowflakeCheck SnowflakeValueCheck BigQueryCheck BigQueryValueCheck SqlToSlackWebhook",
        Operator(sql="{sql}"),
    ),
    **_all("Hive", Operator(sql="{hql}")),
    **_all("Athena AWSAthena", Operator(sql="{query}")),
    **_all("BigQueryExecuteQuery BigQuery", Operator(sql="{sql|bql}", into="{destination_dataset_table}")),
    **_all("GenericTransfer", Operator(sql="{sql}", into="{destination_table}")),
    **_all("SqlToS3 MySQLToS3", Operator(sql="{query}", out=_S3)),
    **_all(
        "PostgresToGCS MySQLToGCS MSSQLToGCS OracleToGCS TrinoToGCS PrestoToGCS",
        Operator(sql="{sql}", out="gs://{bucket}/{filename}"),
    ),
    **_all("RedshiftToS3", Operator(sql="{select_query}", table="{schema}.{table}", out=_S3)),
    **_all("S3ToRedshift S3ToSql S3ToMySql", Operator(file=_S3, into="{schema}.{table|mysql_table}")),
    **_all("S3ToSnowflake CopyFromExternalStageToSnowflake", Operator(into="{schema}.{table}")),
    **_all(
        "GCSToBigQuery", Operator(file="gs://{bucket}/{source_objects}", into="{destination_project_dataset_table}")
    ),
    **_all("BigQueryToGCS", Operator(table="{source_project_dataset_table}", out="{destination_cloud_storage_uris}")),
    **_all(
        "BigQueryToBigQuery",
        Operator(table="{source_project_dataset_tables}", into="{destination_project_dataset_table}"),
    ),
    **_all(
        "BigQueryToPostgres BigQueryToMySql BigQueryToMsSql",
        Operator(table="{dataset_table|source_project_dataset_table}", into="{target_table_name|mysql_table}"),
    ),
    **_all("BigQueryGetData", Operator(table="{dataset_id}.{table_id}")),
    **_all("Bash", Operator(launches="{bash_command}")),
    **_all("SSH Docker DockerSwarm", Operator(launches="{entrypoint} {command}")),
    **_all("KubernetesPod GKEStartPod EksPod KubernetesJob", Operator(launches="{cmds} {arguments}")),
    **_all("SparkSubmit", Operator(launches="{application} {application_args}")),
    **_all("Papermill", Operator(launches="{input_nb}")),
    **_all("Livy", Operator(launches="{file}")),
    **_all("GlueJob", Operator(launches="{script_location}")),
    **_all(
        "DataprocSubmitJob DataprocCreateBatch DataprocSubmitPySparkJob DatabricksSubmitRun EmrAddSteps EcsRunTask "
        "EmrServerlessStartJob",
        Operator(launches="{job|batch|main|json|tasks|spark_python_task|notebook_task|steps|overrides|job_driver}"),
    ),
}


def _filled(machine: Machine, pattern: str, argument: Arguments) -> Any:
    """None if its last argument is not given."""
    parts: list[Any] = []
    value = None
    for number, piece in enumerate(pattern.replace("}", "{").split("{")):
        if number % 2:
            value = next((own for own in map(argument, piece.split("|")) if own is not None), None)
            parts.append(machine.either(list(leaves(value))) if isinstance(value, list | tuple) else value)
        elif piece and (not parts or parts[-1] is not None):
            parts.append(piece)
    if value is None or len(parts) == 1:
        return value
    return concatenated(machine, [own for own in parts if own is not None])


def run_operator(machine: Machine, name: str, argument: Arguments, settings: dict[str, Any]) -> None:
    connections = [own for key, own in settings.items() if key.endswith("conn_id")]
    short = name.removesuffix("Operator").removesuffix("Sensor").removesuffix("Async")
    source = short.partition("To")[0] if short != "GenericTransfer" else ""
    rules = rules_of(source) or machine.library.connection(connections)
    if short == "BigQueryInsertJob":
        Connection(rules).job(machine, argument("configuration"))
    elif short.endswith(("ColumnCheck", "TableCheck", "IntervalCheck")):
        _check(machine, argument, rules)
    elif short.startswith("Dbt"):
        _cosmos(machine, short, argument)
    elif short in OPERATORS:
        _described(machine, OPERATORS[short], argument, rules)
    else:  # One that we have not met still shows what it does by what it is given.
        for key, given in settings.items():
            if not key.startswith(("doc", "description", "default_args", "params")) and _may_be_sql(given):
                for sql in (own for own in leaves(argument(key)) if looks_like_sql(own, surely="ql" not in key)):
                    run_query(machine, "polars", sql, rules)
        launch(machine, [argument(key) for key in ("bash_command", "command", "cmds", "arguments", "application")])
    if rows := argument("preoperator"):
        run_query(machine, "polars", rows, rules)


def _may_be_sql(value: Any) -> bool:
    return any(isinstance(own, str) and (own.endswith("ql") or looks_like_sql(own)) for own in leaves(value))


def _described(machine: Machine, operator: Operator, argument: Arguments, rules: Rules | None) -> None:
    if operator.launches:
        launch(machine, [argument(key) for part in operator.launches.split() for key in part.strip("{}").split("|")])
        return
    sql, table, file, into, out = (
        _filled(machine, own, argument)
        for own in (operator.sql, operator.table, operator.file, operator.into, operator.out)
    )
    rows = None
    if sql is not None or (operator.sql and not operator.table):
        rows = run_query(machine, "polars", Unknown("sql") if sql is None else sql, rules, argument("parameters"))
    elif table is not None:
        rows = storage.read_table(machine, "polars", machine.either(list(leaves(table))))
    elif file is not None:
        rows = storage.read_files(machine, "polars", file)
    fields = argument("selected_fields")
    if isinstance(rows, Table) and fields:
        rows = rows.item(machine, [own.strip() for own in fields.split(",")] if is_known(fields) else fields)
    if isinstance(rows, Table) and out is not None:
        storage.save_file(machine, rows, next(leaves(out), None))
    elif isinstance(rows, Table) and into is not None and not operator.file:
        storage.save_table(
            machine, rows, into, "replace" if "TRUNCATE" in str(argument("write_disposition")) else "name"
        )
    elif into is not None:
        named = argument("column_list") or argument("columns_array") or argument("schema_fields")
        names = (
            [own.get("name") if isinstance(own, dict) else own for own in named] if isinstance(named, list) else None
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


def _cosmos(machine: Machine, name: str, argument: Arguments) -> None:
    """One of Cosmos' operators, task groups or DAGs, as the dbt command that it amounts to."""
    verb = next((own for own in ("run", "test", "seed", "snapshot", "build") if name[3:].lower().startswith(own)), None)
    if (verb is None and name not in ("DbtDag", "DbtTaskGroup")) or name.startswith(("DbtRunOperation", "DbtCloud")):
        return
    render, project = (getattr(argument(key), "values", {}) for key in ("render_config", "project_config"))
    command = ["dbt", verb or "build"]
    for flag, value in (
        ("--select", argument("select") or argument("models") or render.get("select")),
        ("--exclude", argument("exclude") or render.get("exclude")),
        ("--selector", argument("selector") or render.get("selector")),
        ("--project-dir", argument("project_dir") or argument("dir") or project.get("dbt_project_path")),
    ):
        command += [flag, value] if value else []
    launch(machine, command)
