"""A recorded name and the source's name for the same table."""

import pytest
from graph.observed.test_review import reviewed
from projects import Project, verdicts
from records import app, flow, record, table, user

PROD = [
    table("prod.raw.events", "id integer, kind varchar"),
    table("prod.analytics.orders", "id integer, amount integer, note varchar"),
    table("prod.analytics.notes", "note varchar", "select note from prod.analytics.orders"),
    table("prod.analytics_staging.kinds", "kind varchar", "select kind from prod.raw.events"),
    table("prod.analytics_dbt_test__audit.unique_id", "id integer"),
]
NOTES = "models/notes.sql"


@pytest.fixture
def built(shop):
    shop.models(notes="select note from {{ ref('orders') }}")
    shop.models(kinds="{{ config(schema='staging') }} select kind from {{ source('raw', 'events') }}")
    return Project(shop.root, None)


def test_a_build_under_other_names_is_the_dbt_project(built):
    names = [own.name for own in built.client.assets()]
    record(built, *PROD, user("bi", "select note from analytics.notes", "select kind from analytics_staging.kinds"))
    assert [own.name for own in built.client.assets() if own.name not in names] == ["queries:bi"]
    assert built.drop("notes.note") == built.drop("kinds.kind") == {"queries:bi": "breaking"}
    assert "The dbt project is taken to be what built prod.analytics." in built.client.scan().assumptions


@pytest.mark.parametrize("edit", [None, "select 1 as id"], ids=["deleted", "column dropped"])
@pytest.mark.parametrize(("listed", "verdict"), [(PROD, "breaking"), ([], "unknown")], ids=["listed", "only read"])
def test_a_reader_of_a_model_in_another_schema_is_not_lost(built, listed, verdict, edit):
    facts = [*listed, user("bi", "select note from analytics.notes")]
    assert verdicts(reviewed(built, {}, facts, {NOTES: edit}))["queries:bi"] == verdict


def test_a_table_that_is_only_named_like_a_model_does_not_disturb_it(built):
    record(built, user("app", "insert into app.notes (a) select kind from raw.events"))
    assert "notes" not in built.logic("raw.events.kind")


@pytest.mark.parametrize(("twin", "verdict"), [("scratch", "breaking"), ("main", "unknown")])
def test_a_listed_table_does_not_take_a_bare_name_from_the_source(orders, twin, verdict):
    orders.sql("create table mart.r as select note from orders")
    record(orders, table(f"shop.{twin}.orders", "note varchar"))
    assert orders.drop("raw.orders.note") == {"mart.r": verdict}


def test_a_query_file_is_the_listed_table_that_its_path_spells(orders):
    orders.write("mart/notes.sql", "select note from raw.orders")
    record(orders, table("shop.mart.notes", "note varchar"), user("bi", "select note from mart.notes"))
    assert orders.logic("raw.orders.note")["queries:bi"] == "indirect"


def test_a_view_is_not_a_table_of_its_name(orders):
    orders.sql("create table v as select 1 as id")
    record(orders, table("shop.mart.v", "id integer", "select id from raw.orders"))
    assert orders.drop("raw.orders.id")["shop.mart.v"] == "breaking"


def test_a_runs_own_folder_is_the_one_that_holds_it(orders):
    orders.write("w.py", "import pandas as pd\npd.read_sql('from raw.orders', c).to_parquet(f's3://lake/o/{day()}')")
    record(orders, app("a", flow(n="s3://lake/o/2026-01-01.note")), app("b", flow(n="s3://lake/o/other.note")))
    found = orders.logic("raw.orders.note")
    assert (found["job:a"], "job:b" in found) == ("indirect", False)


@pytest.mark.parametrize("name", ["raw.z", "mart.v"])
@pytest.mark.parametrize("is_added", [True, False])
def test_the_first_or_last_read_of_a_listed_table_does_not_change_it(orders, name, is_added):
    facts = [table("shop.raw.z", "id integer"), table("shop.mart.v", "id integer", "select id from raw.z")]
    reader = {"r.sql": f"create table mart.r as select id from {name}"}
    report = reviewed(orders, {} if is_added else reader, facts, reader if is_added else {"r.sql": None})
    assert (list(map(str, report.changes)), report.all_affected) == (["add mart.r" if is_added else "drop mart.r"], [])
