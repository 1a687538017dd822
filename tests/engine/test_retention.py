"""What keeps a value and what loses it, checked by running each expression on DuckDB."""

import tempfile
from pathlib import Path

import duckdb
import pytest
from engine.random_queries import TABLES, Queries, rows
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from projects import Project

USERS = "create table users (id int, email text, age int, vip boolean);"
ROWS = "insert into users values (1, 'qzj@kvw.org', 7310917, true), (2, 'qzj@wvk.org', 7310917, false)"
SETTINGS = 'pii = ["users.email", "users.age", "users.vip"]'
# No digest has these letters, or is likely to have this number.
TRACES = ("qzj", "jzq", "kvw", "7310917")

KEPT = [
    "max(email)",
    "min(email)",
    "any_value(email)",
    "mode(email)",
    "median(age)",
    "avg(age)",
    "sum(distinct age)",
    "quantile_disc(email, 0.5)",
    "percentile_disc(0.5) within group (order by email)",
    "string_agg(email, ',' order by id)",
    "list(email)",
    "histogram(email)",
    "arg_max(email, id)",
    "max(email) filter (where id > 0)",
    "substring(email, 1, 3)",
    "split_part(email, '@', 2)",
    "regexp_extract(email, '[a-z]+')",
    "upper(email)",
    "reverse(email)",
    "email.trim()",
    "email::blob",
    "md5(email) || email",
    "coalesce(null, email)",
    "nullif(email, '')",
    "case when id > 0 then email end",
    "case when email is null then '' else email end",
    "case age when 7310917 then '7310917' when 7320917 then '7320917' end",
    "case when age = 7310917 then '7310917' when age = 7320917 then '7320917' end",
    "if(vip, 7310917, 0)",
    "(vip = true)::int * 7310917",
    "lag(email) over (order by id)",
    "first_value(email) over (order by id)",
    "{'e': email}",
    "json_object('e', email)",
    "to_json(users)",
    "list_transform([id], lambda x: email)",
    "(select max(email) from users)",
]
LOST = {
    "hash": [
        "md5(email)",
        "sha256(lower(email))",
        "sha1(email || id)",
        "hash(email)",
        "email.md5()",
        "max(md5(email))",
    ],
    "count": ["count(email)", "count(distinct email)", "approx_count_distinct(email)", "count(email) over ()"],
    "length": ["length(email)", "len(string_split(email, '@'))"],
    "boolean": ["email is null", "email like '%@x'", "age > 18", "contains(email, 'x')", "'a' in (select email)"],
    "condition": [
        "case when email is null then 'no' else 'yes' end",
        "case when age < 18 then 'minor' when age < 65 then 'adult' else 'senior' end",
        "sum(id) filter (where email > '')",
    ],
    "sort": ["arg_max(id, email)", "string_agg(id, ',' order by email)"],
    "window": ["row_number() over (partition by email)", "sum(id) over (order by email)"],
    "filter": ["(select max(id) from users where email > '')"],
}


def run(project, expression):
    """Whether the result shows the data, and our report."""
    view = f"create view result as select {expression} as x from users"
    project.write("datalineage.toml", SETTINGS)
    project.sql(USERS, view)
    with duckdb.connect() as db:
        text = repr(db.execute(f"{USERS} {ROWS}; {view}; from result").fetchall()).lower()
    return any(trace in text for trace in TRACES), project.client.pii("result")


@pytest.mark.parametrize("expression", KEPT)
def test_a_value_that_shows_in_the_result_is_reached(project, expression):
    shows, report = run(project, expression)
    assert shows
    assert [(column.name, column.status) for column in report.columns] == [("result.x", "reached")]


@pytest.mark.parametrize(("reason", "expression"), [(reason, own) for reason, all_ in LOST.items() for own in all_])
def test_a_value_that_is_gone_stops_with_its_reason(project, reason, expression):
    shows, report = run(project, expression)
    assert not shows
    assert (report.columns, {(stop.name, stop.reason) for stop in report.stops}) == ([], {("result.x", reason)})


@pytest.mark.parametrize("expression", ["mask(email)", "to_base64(email::blob)", "aes_encrypt(email, 'k')"])
def test_any_other_function_keeps_the_value(project, expression):
    project.write("datalineage.toml", SETTINGS)
    project.sql(USERS, f"create view result as select {expression} as x from users")
    assert [column.name for column in project.client.pii().with_status("reached")] == ["result.x"]


DDL = "".join(f"create table stg.{name} ({' bigint, '.join(columns)} bigint);" for name, columns in TABLES.items())
PLANTED = 10**6


def columns_that_show(query, table, column):
    """Plants large numbers in one column, where all others are small, and sees where they come out."""
    with duckdb.connect(config={"threads": 1}) as db:
        db.execute(f"create schema stg; {DDL}")
        for name in TABLES:
            values = ", ".join(str(tuple(row)).replace("None", "null") for row in rows(name))
            db.execute(f"insert into stg.{name} values {values}")
        db.execute(f"update stg.{table} set {column} = {column} + {PLANTED}")
        try:
            cursor = db.execute(f"create table q as {query}; from q")
        except (duckdb.BinderException, duckdb.ParserException, duckdb.OutOfRangeException):
            return None
        names = [own[0] for own in cursor.description]
        cells = (pair for row in cursor.fetchall() for pair in zip(names, row, strict=True))
        return {name for name, cell in cells if abs(cell or 0) > PLANTED / 2}


@settings(max_examples=30)
@given(st.integers(0, 10**9), st.data())
def test_every_column_that_shows_planted_values_is_listed(seed, data):
    query = Queries(seed).query()
    table = data.draw(st.sampled_from([table for table in TABLES if table in query]))
    column = data.draw(st.sampled_from(TABLES[table]))
    shown = columns_that_show(query, table, column)
    assume(shown)
    for ddl, statuses in ((DDL, ["reached"]), ("", ["reached", "possible"])):
        with tempfile.TemporaryDirectory() as folder:
            project = Project(Path(folder))
            project.write("datalineage.toml", f'pii = ["stg.{table}.{column}"]')
            project.sql(ddl, f"create table mart.q as {query}")
            listed = {own.column for own in project.client.pii("mart.q").columns if own.status in statuses}
        assert shown <= listed or (not ddl and None in listed), f"{table}.{column}\n{ddl}\n{query}"
