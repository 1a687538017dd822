"""Which of a history's statements are consumers, and how they hang together."""

import pytest
from graph.observed.test_jobs import DYNAMIC, LOAD
from graph.observed.test_review import RENAMED, SCHEMA, reviewed
from projects import verdicts
from records import dag, record, task, user

from datalineage.models.observed import Sql

TEMPORARY = "create temp table t as select {} as v from raw.orders"


@pytest.mark.parametrize(
    ("source", "sent", "verdict"),
    [
        ("", ["update raw.orders set note = '' where id = 0"], "breaking"),
        ("", ["insert into raw.orders (id, note) values (0, '')"], "breaking"),
        ("", ["delete from raw.orders where note = ''"], "breaking"),
        ("", ["copy raw.orders (id, note) from 'x.csv'"], "breaking"),
        ("update raw.orders set status = ''", ["update raw.orders set note = ''"], "unknown"),
        ("insert into x select id from raw.orders", ["insert into x select note from raw.orders"], "unknown"),
        ("insert into x select id from raw.orders", ["insert into x select amount from raw.orders"], "safe"),
        ("create temp table t as select 1 as v", [TEMPORARY.format("note"), "select v from t"], "breaking"),
        ("", ["select gone from raw.orders"], "safe"),
    ],
)
def test_a_statement_that_the_source_lacks_is_a_consumer(orders, source, sent, verdict):
    orders.sql(source)
    record(orders, user("app", *sent))
    assert orders.drop("raw.orders.note")["queries:app"] == verdict


def test_a_loader_that_breaks_leaves_the_tables_readers_alone(orders):
    orders.sql("create table mart.ids as select id from raw.orders")
    record(orders, user("app", "insert into raw.orders (id, note) values (0, '')"))
    assert orders.drop("raw.orders.note") == {"queries:app": "breaking", "mart.ids": "safe"}


@pytest.mark.parametrize(
    "sent",
    [
        ["create temp table a as from raw.users", TEMPORARY.format("note"), "insert into mart.x select v from a, t"],
        ["create temp table t (v text)", "insert into t select note from raw.orders", "insert into mart.x from t"],
        [TEMPORARY.format("status"), "insert into mart.x select v from t", TEMPORARY.format("note")],
        [
            "create table mart.n (v text)",
            "insert into mart.n select note from raw.orders",
            "alter table mart.n rename to x",
        ],
        [
            "create table mart.n as select note as v from raw.orders",
            Sql(text="alter table mart.x swap with mart.n", dialect="snowflake"),
        ],
    ],
    ids=["two temporary tables", "declared first", "made again", "renamed", "swapped"],
)
def test_values_are_followed_through_passing_tables(orders, sent):
    orders.sql("create table mart.r as select v from mart.x")
    record(orders, user("etl", *sent))
    found = orders.logic("raw.orders.note")
    assert found["mart.r"] == "indirect"
    assert not {"t", "mart.n"} & found.keys()


def test_a_script_that_swaps_its_table_in_is_the_projects_own(orders):
    script = (
        "create table mart.n as select status as s from raw.orders; drop table mart.x; alter table mart.n rename to x"
    )
    edits = {"m.sql": script.replace("status", "state"), "schema.sql": RENAMED}
    assert reviewed(orders, {"m.sql": script}, [user("etl", *script.split("; "))], edits).all_affected == []


def test_the_statements_that_write_a_frame_are_the_projects_own(orders):
    orders.write("p.py", "import pandas as pd\npd.read_sql('select * from raw.orders', c).to_sql('x', c, schema='m')")
    sent = user("etl", "select * from raw.orders", "create table m.x (id int)", "insert into m.x (id) values (0)")
    assert record(orders, sent).jobs == {"queries:etl": "confirmed"}


def test_a_recorded_job_answers_for_its_own_writes(orders):
    orders.write("dags/daily.py", DYNAMIC)
    query = "select status from raw.orders"
    record(orders, dag("daily", task("load", LOAD, query)), user("airflow", LOAD), user("bi", query))
    assert orders.drop("raw.orders.status") == {
        "dag:daily": "breaking",
        "queries:bi": "breaking",
        "mart.paid": "indirect",
    }


def test_an_older_version_of_a_statement_leaves_its_table_to_the_source(orders):
    edits = {"schema.sql": SCHEMA.replace(", note text", "")}
    report = reviewed(orders, {"m.sql": LOAD}, [user("etl", LOAD.replace("status", "note"))], edits)
    assert verdicts(report) == {"queries:etl": "unknown", "mart.paid": "safe"}


@pytest.mark.parametrize(
    "sent",
    [
        "create view dbt_ann.totals__dbt_tmp as select amount from main.orders",
        "create table main_dbt_test__audit.not_null as select * from main.totals where total is null",
        "select column_name from (describe main.totals)",
        "select * from (select total from main.totals) as __dbt_sbq where false",
        "COPY main.orders FROM 'orders.csv' (FORMAT CSV, NULLSTR [''])",
    ],
)
def test_dbts_chores_are_no_consumers(shop, sent):
    shop.models(totals="select sum(amount) as total from {{ ref('orders') }}")
    assert record(shop, user("dbt", sent)).jobs == {"queries:dbt": "confirmed"}


@pytest.mark.parametrize(
    ("source", "sent"),
    [
        ("select note from stg.orders", "select note from raw.orders"),
        ("select 1 from raw.orders join b using (id)", "select 1 from raw.orders join b using (id, note)"),
    ],
)
def test_a_query_that_only_looks_like_the_projects_is_a_consumer(orders, source, sent):
    orders.sql(source)
    record(orders, user("bi", sent))
    assert orders.drop("raw.orders.note")["queries:bi"] == "breaking"


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ("delete from main.totals where total = 0", "new"),
        ("insert into main.totals select id from raw.events", "new"),
        ("insert into main.totals select sum(amount) from main.orders", "confirmed"),
        ("delete from main.totals where total in (select total from totals__dbt_tmp1)", "confirmed"),
    ],
)
def test_others_than_dbt_change_a_models_rows(shop, sent, status):
    config = "{{ config(materialized='incremental', unique_key='total') }}"
    shop.models(totals=config + "select sum(amount) as total from {{ ref('orders') }}")
    assert record(shop, user("ops", sent)).jobs == {"queries:ops": status}


def test_a_models_hook_is_no_consumer(shop):
    shop.models(totals='{{ config(post_hook="delete from {{ this }} where total = 0") }} select 1 as total')
    assert record(shop, user("dbt", "delete from main.totals where total = 0")).jobs == {"queries:dbt": "confirmed"}
