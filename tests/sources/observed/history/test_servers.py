"""Snowflake and BigQuery cannot run here. Our queries are parsed in their dialects and run on DuckDB stand-ins."""

from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import duckdb
import pytest
import sqlglot

from datalineage.models import DataLineageError
from datalineage.sources.observed.history import read_history
from datalineage.warehouse.connect import address

TODAY = datetime.now(UTC).replace(microsecond=0)
VIEWS = {
    "snowflake": """
    attach ':memory:' as snowflake; create schema snowflake.account_usage;
    create table snowflake.account_usage.query_history as
    select *, 'SHOP' as database_name, 'RAW' as schema_name, 'ETL' as role_name, $today - to_days(age) as start_time
    from (values
        ('select a from t where b = 1', 'ANN', 'SELECT', 'SUCCESS', '', 3),
        ('select a from t where b = 1', 'ANN', 'SELECT', 'SUCCESS', '', 2),
        ('select a from t where b = 2', 'ANN', 'SELECT', 'SUCCESS', null, 1),
        ('select old from t', 'ANN', 'SELECT', 'SUCCESS', '', 200),
        ('select typo from t', 'ANN', 'UNKNOWN', 'FAIL', '', 1),
        ('select count(*) from t', 'ANN', 'SELECT', 'SUCCESS', 'datalineage', 1),
        ('show tables', 'ANN', 'SHOW', 'SUCCESS', '', 1),
        ('<redacted>', 'BOB', 'SELECT', 'SUCCESS', '', 1),
        (rpad('select a from t where b', 100000, 'b'), null, 'SELECT', 'SUCCESS', '', 1)
    ) v(query_text, user_name, query_type, execution_status, query_tag, age)""",
    "bigquery": """
    create table jobs as
    select *, 'ann' as user_email, 'acme' as project_id, 'DONE' as state, $today as creation_time,
        {'project_id': 'acme', 'dataset_id': dataset, 'table_id': 'out'} as destination_table
    from (values
        ('select a from d.t', 'QUERY', 'SELECT', null, '_1f'),
        ('select a from d.t', 'QUERY', 'SELECT', null, '_2e'),
        ('select b from d.t', 'QUERY', 'SELECT', null, 'mart'),
        ('delete from d.t where true', 'QUERY', 'DELETE', null, 'd'),
        ('declare x int64; delete from d.t where true', 'QUERY', 'SCRIPT', null, null),
        ('select typo from d.t', 'QUERY', null, {'reason': 'invalidQuery'}, null),
        (null, 'LOAD', null, null, 'd')
    ) v(query, job_type, statement_type, error_result, dataset)""",
}


@pytest.fixture
def asked(monkeypatch):
    tables = []

    def connect(url):
        dialect, database = url.partition(":")[0], duckdb.connect()
        database.execute(VIEWS[dialect].replace("$today", f"timestamp '{TODAY:%F %T}'"))

        def rows(sql):
            query = sqlglot.parse_one(sql, dialect)
            [table] = query.find_all(sqlglot.exp.Table)
            tables.append(".".join(part.name for part in table.parts))
            if dialect == "bigquery":
                table.replace(sqlglot.table("jobs"))
            return database.execute(query.sql("duckdb")).fetchall()

        return nullcontext(SimpleNamespace(address=address(url), dialect=dialect, rows=rows))

    monkeypatch.setattr("datalineage.sources.observed.history.connect", connect)
    return tables


def test_snowflake_gives_recent_queries_that_succeeded(asked):
    found = read_history("snowflake://ann:hunter2@acme/shop")
    ann, role = found.jobs
    [sql] = ann.tasks[0].statements
    assert (found.origin, ann.name, ann.tool) == ("history:snowflake://acme/shop", "ANN", "snowflake")
    assert (sql.calls, sql.database, sql.schema, sql.seen) == (3, "SHOP", "RAW", TODAY - timedelta(1))
    assert (role.name, role.tasks[0].statements[0].truncated) == ("ETL", True)
    assert [gap.reason for gap in found.problems] == ["the text of a query by BOB is hidden"]


def test_since_reaches_further_back(asked):
    found = read_history("snowflake://acme", since=TODAY - timedelta(300))
    assert found.jobs[0].tasks[0].statements[0].text == "select old from t"


def test_a_history_past_the_limit_says_so(asked, monkeypatch):
    monkeypatch.setattr("datalineage.sources.observed.history.servers.MAX_TEXTS", 3)
    assert "only the newest 3 different texts were read" in [
        gap.reason for gap in read_history("snowflake://a").problems
    ]


def test_bigquery_gives_one_region_s_statements_and_their_destinations(asked):
    [job] = read_history("bigquery://acme?location=EU").jobs
    assert asked == ["acme.region-eu.INFORMATION_SCHEMA.JOBS"]
    assert {(sql.text, sql.calls, sql.database) for sql in job.tasks[0].statements} == {
        ("select a from d.t", 2, "acme"),
        ("create or replace table `acme.mart.out` as\nselect b from d.t", 1, "acme"),
        ("delete from d.t where true", 1, "acme"),
    }


@pytest.mark.parametrize("url", ["bigquery://acme", "bigquery://acme?location=eu`.x", "bigquery://a`b?location=eu"])
def test_bigquery_needs_a_plain_project_and_region(asked, url):
    with pytest.raises(DataLineageError, match="location=EU"):
        read_history(url)
    assert asked == []
