"""Our verdicts on random queries, against what DuckDB really returns."""

import tempfile
from pathlib import Path

import duckdb
import pytest
from engine.random_queries import TABLES, Queries, rows
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from projects import Project, verdicts

from datalineage.engine.bind.tables import bind_definition
from datalineage.engine.bind.values import scanned
from datalineage.engine.dialects import dialect
from datalineage.engine.difference import difference
from datalineage.engine.request import SqlRequest
from datalineage.engine.schema import stored_schema
from datalineage.engine.sql.script import lower_sql

SEEDS = st.integers(0, 10**9)
DDL = "".join(f"create table stg.{name} ({' int, '.join(columns)} int);" for name, columns in TABLES.items())


@pytest.fixture(scope="module")
def db():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"create schema stg; {DDL}")
        for table in TABLES:
            connection.executemany(f"insert into stg.{table} values (?, ?, ?, ?)", rows(table))
        yield connection


def result(db, query, change="select 1"):
    """The column names and the rows, in no order. None if DuckDB refuses the query."""
    db.execute(f"begin; {change}")
    try:
        cursor = db.execute(query)
        names = [column[0] for column in cursor.description]
        return sorted(names), sorted(repr(sorted(zip(names, row, strict=True), key=repr)) for row in cursor.fetchall())
    except (duckdb.BinderException, duckdb.ParserException):
        return None
    finally:
        db.execute("rollback")


def check_verdicts(db, query, table, column):
    before = result(db, query)
    changes = {
        ("drop_column", None): f"alter table stg.{table} drop {column}",
        ("rename_column", "fresh"): f"alter table stg.{table} rename {column} to fresh",
        ("change_logic", None): f"update stg.{table} set {column} = 4 - coalesce({column}, 1)",
    }
    taken = next(name for name in ("d", "c") if name not in TABLES[table])
    changes["rename_column", taken] = f"alter table stg.{table} rename {column} to {taken}"
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "with ddl"))
        project.sql(DDL, f"create table mart.q as {query}")
        client = project.client
        assert client.scan().gaps == [], query
        blind = Project(Path(folder, "without ddl"))
        blind.sql(f"create table mart.q as {query}")
        for (change, to), statement in changes.items():
            after = result(db, query, statement)
            verdict = verdicts(client.get_impact(f"stg.{table}", change, column, to)).get("mart.q", "safe")
            # The same rows on this data do not prove that nothing changed, so either word may be right.
            allowed = {"breaking"} if after is None else {"indirect"} if after != before else {"safe", "indirect"}
            assert verdict in allowed, f"{statement}\n{query}"
            if after != before and to != taken:
                assert blind.client.get_impact(f"stg.{table}", change, column, to).all_affected, f"{statement}\n{query}"
            if column not in query.replace("(", " ").replace(")", " ").replace(".", " ").replace(",", " ").split():
                assert verdict == "safe" or "*" in query or "natural" in query or to == taken, f"{statement}\n{query}"


@settings(max_examples=250)
@given(SEEDS, st.data())
def test_a_changed_column_gets_duckdbs_verdict(db, seed, data):
    query = Queries(seed).query()
    assume(result(db, query) is not None)
    table = data.draw(st.sampled_from([table for table in TABLES if table in query]))
    check_verdicts(db, query, table, data.draw(st.sampled_from(TABLES[table])))


def schema_of(query):
    (write,) = lower_sql(SqlRequest(query, "duckdb")).statements
    names = [name.keys[-1] for name in write.reads]
    inputs = [(n, scanned(n, stored_schema(n, [(c, c, "int") for c in TABLES[n]]), True)) for n in names]
    return bind_definition("q", write, dialect("duckdb"), inputs, lambda: None)[0]


@settings(max_examples=400)
@given(SEEDS, st.integers(1, 25))
def test_an_edit_that_changes_the_result_changes_a_fingerprint(db, seed, edit):
    query, edited = Queries(seed).query(), Queries(seed, edit=edit).query()
    before, after = result(db, query), result(db, edited)
    assume(before is not None and after is not None and before != after)
    assert difference(schema_of(query), schema_of(edited)).matters, f"{query}\n{edited}"


@settings(max_examples=150)
@given(SEEDS)
def test_aliases_and_ctes_leave_no_trace(db, seed):
    query, tidied = Queries(seed).query(), Queries(seed, ctes=True).query()
    assume(result(db, query) is not None)
    assert result(db, tidied) == result(db, query)
    assert not difference(schema_of(query), schema_of(tidied.upper())), f"{query}\n{tidied}"
