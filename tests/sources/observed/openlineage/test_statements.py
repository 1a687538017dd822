import pytest
from lineage_events import (
    airflow_task,
    dataset,
    dataset_event,
    event,
    hive_table,
    job_type,
    lineage,
    parent,
    source,
    spark_action,
)

from datalineage.models import Role
from datalineage.models.observed import FILE, ColumnUse, Flow, Output, Sql
from datalineage.sources.observed.openlineage import read_events

ORDERS, HIVE_ORDERS = dataset("shop.raw.orders"), hive_table("raw.orders")
OVERWRITE = {"lifecycleStateChange": {"lifecycleStateChange": "OVERWRITE"}}
DBT = job_type("DBT", "MODEL")


def statements(*events):
    return [own for job in read_events(events).jobs for task in job.tasks for own in task.statements]


def test_sql_is_preferred_to_column_lineage():
    totals = dataset("shop.mart.totals", columnLineage=lineage(wrong=[source(ORDERS, "amount")]))
    text = "insert into mart.totals select amount from orders"
    (sql,) = statements(airflow_task(sql=text, reads=[ORDERS], writes=[totals]))
    assert (sql.text, sql.dialect, sql.database, sql.schema) == (text, "postgres", "shop", "raw")


@pytest.mark.parametrize(
    ("text", "names", "defaults"),
    [
        ("select * from shop.raw.orders", "shop.raw.orders", ("", "")),
        ("with orders as (select * from raw.orders) select * from orders", "shop.raw.orders", ("shop", "")),
        ('select * from raw.orders, "users"', "shop.raw.orders shop.app.users", ("shop", "app")),
        ("select * from orders, users", "shop.raw.orders shop.app.users", ("shop", "")),
        ("select * from crm.app.users, orders", "SHOP.RAW.ORDERS CRM.APP.USERS", ("SHOP", "RAW")),
    ],
)
def test_defaults_are_what_the_sql_leaves_out_of_its_datasets(text, names, defaults):
    (sql,) = statements(event(sql=text, reads=map(dataset, names.split())))
    assert (sql.database, sql.schema) == defaults


def test_the_facets_dialect_wins_and_secrets_are_masked():
    (sql,) = statements(event(sql={"query": "create user x password 'hunter2'", "dialect": "Redshift"}))
    assert (sql.dialect, "hunter2" in sql.text) == ("redshift", False)


def test_a_target_that_the_sql_does_not_name_is_not_lost():
    sql, flow = statements(event(sql="select id from raw.orders", reads=[ORDERS], writes=[dataset("o.csv", "s3://b")]))
    assert isinstance(sql, Sql)
    assert (flow.tables, flow.target, flow.shows) == ((("shop", "raw", "orders"),), (FILE, "s3://b/o.csv"), "some")


@pytest.mark.parametrize(
    ("namespace", "target"),
    [
        ("postgres://db", '"shop"."mart"."totals"'),
        ("bigquery", "`shop`.`mart`.`totals`"),
        ("snowflake://a", "shop.mart.totals"),
    ],
)
def test_a_dbt_models_query_defines_its_table(namespace, target):
    writes = [dataset("shop.mart.totals", namespace)]
    old = event("model.shop.totals", sql="select 0 as n", writes=writes, jobType=DBT)
    new = event("model.shop.totals", run="r2", minute=1, sql="-- totals\nselect 1 as n", writes=writes, jobType=DBT)
    assert [sql.text for sql in statements(old, new)] == [f"create table {target} as\n-- totals\nselect 1 as n"]


def test_a_dbt_models_query_is_found_in_the_statements_that_built_it():
    totals = dataset("mart.totals", ownership={"owners": [{"name": "ann"}]})
    sent = [
        "/* create table x as (select 0) */ select * from information_schema.tables",
        """create temporary table "totals__dbt_tmp" as (select ';' as a from raw.orders); delete from mart.totals""",
    ]
    above = {"of_run": {"parent": parent("r1", "model.shop.totals")}, "jobType": job_type("DBT", "SQL")}
    parts = [event(f"model.shop.totals.sql.{n}", run=f"s{n}", sql=sql, **above) for n, sql in enumerate(sent)]
    model = {"reads": [dataset("mart.ephemeral")], "writes": [totals], "jobType": DBT}
    skipped = event("model.shop.totals", "ABORT", run="r2", minute=1, **model)
    (job,) = read_events([event("model.shop.totals", **model), *parts, skipped]).jobs
    assert [sql.text for sql in job.tasks[0].statements] == [
        """create table "mart"."totals" as\n(select ';' as a from raw.orders)"""
    ]
    assert job.owners == ("ann",)


def test_a_dbt_python_model_is_known_by_its_tables():
    code = "def model(dbt, session):\n    return dbt.ref('orders')"
    (flow,) = statements(event("model.shop.totals", sql=code, reads=[ORDERS], writes=[dataset("mart.t")], jobType=DBT))
    assert (flow.target, flow.shows) == (("mart", "t"), "some")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("insert into mart.totals select id from raw.orders", Sql),
        ("select id from raw.orders", Flow),
        ("insert into mart.totals select id from recent", Flow),
        ("insert into mart.totals select id from orders", Flow),
        ("insert into mart.totals select id from raw.orders join recent using (id)", Flow),
    ],
)
def test_sparks_sql_counts_only_if_no_dataframe_is_behind_or_after_it(text, kind):
    found = statements(spark_action(sql=text, reads=[HIVE_ORDERS], writes=[hive_table("mart.totals")]))
    assert [type(own) for own in found] == [kind]


PAID = source(HIVE_ORDERS, "status", "FILTER")
ID, TOTAL = source(HIVE_ORDERS, "id", "IDENTITY"), source(HIVE_ORDERS, "amount", "AGGREGATION", "WINDOW")


@pytest.mark.parametrize("facet", [lineage(PAID, id=[ID], total=[TOTAL]), lineage(id=[ID, PAID], total=[PAID, TOTAL])])
def test_sparks_column_lineage_shows_results(facet):
    totals = hive_table("mart.totals", "id int, total long", columnLineage=facet, **OVERWRITE)
    outer = spark_action("create", writes=[hive_table("mart.totals")])
    (flow,) = statements(outer, spark_action(reads=[HIVE_ORDERS], writes=[totals]))
    orders = ("raw", "orders")
    assert (flow.tables, flow.target, flow.shows, flow.replaced) == ((orders,), ("mart", "totals"), "results", True)
    assert flow.uses == (ColumnUse(orders, "status", Role.FILTER),)
    assert flow.outputs == (
        Output("id", (ColumnUse(orders, "id"),)),
        Output("total", (ColumnUse(orders, "amount", Role.AGGREGATION), ColumnUse(orders, "amount", Role.WINDOW))),
    )


@pytest.mark.parametrize(
    ("make", "facet", "others"),
    [
        (event, lineage(PAID, id=[ID]), []),
        (airflow_task, lineage(PAID, id=[ID]), []),
        (spark_action, lineage(id=[source(HIVE_ORDERS, "id")]), []),
        (spark_action, lineage(PAID, id=[]), []),
        (spark_action, lineage(PAID, id=[ID]), [hive_table("raw.users")]),
        (spark_action, {}, []),
    ],
)
def test_lineage_that_may_be_partial_shows_some(make, facet, others):
    (flow,) = statements(make(reads=[HIVE_ORDERS, *others], writes=[hive_table("mart.t", "id", columnLineage=facet)]))
    assert (flow.shows, len(flow.tables)) == ("some", 1 + len(others))


def test_lineage_with_no_run_or_job_is_kept():
    entry = {"inputs": [], "fields": {"id": {"inputs": [source(ORDERS, "id", "IDENTITY") | {"type": "DATASET"}]}}}
    of_job = event(run=None, lineage={"entries": [dataset("mart.t") | {"type": "DATASET"} | entry]})
    for given in (of_job, dataset_event(dataset("mart.t", lineage=entry))):
        (flow,) = statements(given)
        assert (flow.target, flow.outputs) == (("mart", "t"), (Output("id", (ColumnUse(flow.tables[0], "id"),)),))
    assert read_events([dataset_event(ORDERS)]).jobs == ()


LISTED = dataset("shop.raw.orders", columns="id int, note text")


@pytest.mark.parametrize(
    ("events", "columns", "complete"),
    [
        ([airflow_task(sql="select 1 from raw.orders", reads=[LISTED])], "id note", True),
        ([airflow_task(reads=[LISTED])], "id note", False),
        ([airflow_task(sql="select 1", reads=[LISTED], operator="cosmos.DbtRunLocalOperator")], "id note", False),
        ([event("model.shop.t", sql="select 1", writes=[LISTED], jobType=DBT)], "id note", False),
        ([spark_action(reads=[LISTED])], "id note", False),
        ([spark_action(writes=[dataset("raw.t", columns="id int", **OVERWRITE)])], "id", True),
        ([spark_action(type="FAIL", writes=[dataset("raw.t", columns="id int", **OVERWRITE)])], "id", False),
    ],
)
def test_a_schema_is_complete_only_from_a_producer_that_lists_every_column(events, columns, complete):
    (table,) = read_events(events).tables
    assert ([name for name, _ in table.columns], table.complete) == (columns.split(), complete)


@pytest.mark.parametrize(
    ("later", "columns", "complete"),
    [
        (dataset("shop.raw.orders", columns="ID int"), "id note", True),
        (dataset("shop.raw.orders", columns="id int, added int"), "id added", False),
        (dataset("shop.raw.orders", "postgres://other", "added int"), "id note added", False),
    ],
)
def test_a_complete_schema_stands_until_another_column_is_seen(later, columns, complete):
    (table,) = read_events([airflow_task(sql="select 1", reads=[LISTED]), dataset_event(later, 1)]).tables
    assert ([name for name, _ in table.columns], table.complete) == (columns.split(), complete)


def test_a_dropped_table_is_not_listed():
    dropped = dataset("shop.raw.orders", lifecycleStateChange={"lifecycleStateChange": "DROP"})
    assert read_events([dataset_event(LISTED), event(minute=1, writes=[dropped])]).tables == ()
