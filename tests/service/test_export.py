import json
from datetime import datetime, timedelta, timezone

import pytest

from datalineage import LineageClient
from datalineage.models import DataLineageError
from datalineage.models.observed import Blind, Flow
from datalineage.service.export import openlineage_events
from datalineage.service.workspace import Workspace
from datalineage.sources.observed.openlineage import read_events

NOW = datetime(2025, 3, 1, 12, tzinfo=timezone(timedelta(hours=2)))
TOTALS = """
create view mart.totals as
with unused as (select note from raw.orders)
select customer_id, sum(amount) as total, 1 as one from raw.orders where status = 'paid' group by 1
"""
JOB = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("scores").getOrCreate()
large = spark.table("raw.orders").filter("amount > 100").select("id")
large.write.parquet("s3a://lake/large")
large.write.insertInto("mart.log")
spark.table("mart.totals").select("total").collect()
"""
DAG = """
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql

with DAG("daily", default_args={"owner": "ann"}, tags=["tier:1"]):
    first = Sql(task_id="a", sql="create table mart.a as select id from raw.orders")
    first >> Sql(task_id="b", sql="create table mart.b as select total from mart.totals")
"""


@pytest.fixture
def estate(orders):
    orders.sql(TOTALS, "create table mart.log (id int); insert into mart.log select customer_id from mart.totals")
    orders.write("scores.py", JOB)
    orders.write("dags/daily.py", DAG)
    return orders


def export(project, **options):
    return openlineage_events(Workspace(project.root, project.dialect), **{"now": NOW} | options)


def jobs(events):
    return {event["job"]["name"]: event for event in events if "job" in event}


def datasets(events):
    return {event["dataset"]["name"]: event["dataset"] for event in events if "dataset" in event}


def names(listed):
    return [own["name"] for own in listed]


def sources(listed):
    return [
        f"{own['name']}.{own['field']} {step['type']} {step['subtype']}"
        for own in listed
        for step in own["transformations"]
    ]


def tags(owner):
    return {tag["key"]: tag["value"] for tag in owner["facets"].get("tags", {}).get("tags", ())}


def flows(events):
    return [own for job in read_events(events).jobs for task in job.tasks for own in task.statements]


def test_a_table_has_direct_and_indirect_lineage(estate):
    event = jobs(export(estate))["mart.totals"]
    facets = event["outputs"][0]["facets"]
    assert {name: sources(own["inputFields"]) for name, own in facets["columnLineage"]["fields"].items()} == {
        "customer_id": ["raw.orders.customer_id DIRECT IDENTITY"],
        "total": ["raw.orders.amount DIRECT AGGREGATION"],
        "one": [],
    }
    assert sources(facets["columnLineage"]["dataset"]) == [
        "raw.orders.customer_id INDIRECT GROUP_BY",
        "raw.orders.status INDIRECT FILTER",
    ]
    assert names(facets["schema"]["fields"]) == ["customer_id", "total", "one"]
    assert (facets["datasetType"]["datasetType"], event["eventTime"]) == ("VIEW", "2025-03-01T10:00:00Z")
    assert event["job"]["facets"]["sourceCodeLocation"]["path"] == "q0.sql"


def test_each_job_has_only_what_its_own_code_reads_and_writes(estate):
    found = jobs(export(estate))
    assert {name: (names(own["inputs"]), names(own["outputs"])) for name, own in found.items()} == {
        "dag:daily": (["mart.totals", "raw.orders"], ["mart.a", "mart.b"]),
        "job:scores": (["mart.totals", "raw.orders"], ["large", "mart.log"]),
        "mart.log": (["mart.totals"], ["mart.log"]),
        "mart.totals": (["raw.orders"], ["mart.totals"]),
    }
    for name, source in (("job:scores", "raw.orders.id"), ("mart.log", "mart.totals.customer_id")):
        lineage = found[name]["outputs"][-1]["facets"]["columnLineage"]
        assert sources(lineage["fields"]["id"]["inputFields"]) == [f"{source} DIRECT IDENTITY"]
    dag = found["dag:daily"]["job"]
    assert (names(dag["facets"]["ownership"]["owners"]), tags(dag)) == (["ann"], {"tier": "1"})
    assert (dag["facets"]["jobType"]["integration"], dag["facets"]["jobType"]["jobType"]) == ("AIRFLOW", "DAG")


def test_namespaces(estate):
    plain, named = export(estate), export(estate, namespace="prod", dataset_namespace="postgres://db:5432")
    assert {own["namespace"] for own in datasets(plain).values()} >= {"duckdb", "s3://lake"}
    assert {own["namespace"] for own in datasets(named).values()} == {"postgres://db:5432", "s3://lake"}
    assert {event["job"]["namespace"] for event in jobs(named).values()} == {"prod"}


def test_dbt_resources(shop):
    shop.models(
        paid="{{ config(materialized='ephemeral') }} select id from {{ ref('orders') }} where status = 'paid'",
        ids="{{ config(alias='order_ids', tags=['nightly']) }} select id from {{ ref('paid') }}",
    )
    shop.file(
        "models/notes.yml",
        "models: [{name: ids, description: Paid orders, meta: {owner: ann},"
        " columns: [{name: id, description: The key, tags: [pii], data_tests: [unique]}]}]\n"
        "exposures: [{name: board, type: dashboard, owner: {name: bo}, depends_on: [ref('ids')]}]",
    )
    events = export(shop)
    assert {name: (names(own["inputs"]), names(own["outputs"])) for name, own in jobs(events).items()} == {
        "board": (["memory.main.order_ids"], []),
        "ids": (["paid"], ["memory.main.order_ids"]),
        "paid": (["memory.main.orders"], ["paid"]),
        "orders": ([], ["memory.main.orders"]),
    }
    facets = datasets(events)["memory.main.order_ids"]["facets"]
    assert (facets["documentation"]["description"], names(facets["ownership"]["owners"])) == ("Paid orders", ["ann"])
    assert [(tag["key"], tag.get("field")) for tag in facets["tags"]["tags"]] == [("nightly", None), ("pii", "id")]
    assert facets["schema"]["fields"][0]["description"] == "The key"
    assert tags(jobs(events)["board"]["job"]) == {"datalineage_lineage": "incomplete"}
    assert tags(datasets(events)["memory.raw.events"]) == {"datalineage_columns": "incomplete"}


@pytest.mark.parametrize(
    ("query", "shows"),
    [
        ("select id from raw.orders", "names"),
        ("select count(*) as n from raw.orders", "names"),
        ("select id from raw.unlisted", "names"),
        ("select * from raw.orders", "results"),
        ("select * from raw.unlisted", "some"),
        ("select to_json(u) as body from raw.unlisted u", "some"),
        ("select id from raw.orders union all select * from raw.unlisted", "some"),
        ("select id from raw.unlisted, raw.other", "some"),
        ("select missing from raw.orders", "some"),
        ("select id, ${columns} from raw.orders", "some"),
        ("select id from ${table}", "some"),
        ("select id (( from raw.orders", "some"),
    ],
)
def test_gaps_do_not_look_like_complete_lineage(orders, query, shows):
    orders.sql(f"create table mart.t as {query}")
    events = export(orders)
    assert ("datalineage_lineage" in tags(jobs(events)["mart.t"]["job"])) is (shows == "some")
    lineage = jobs(events)["mart.t"]["outputs"][0]["facets"].get("columnLineage", {"fields": {}})
    assert all(source["field"] != "*" for own in lineage["fields"].values() for source in own["inputFields"])
    (flow,) = flows(events)
    assert (flow.shows, bool(flow.tables)) == (shows, "${table}" not in query)


def test_code_that_may_touch_anything_says_so(estate):
    estate.write("dags/daily.py", DAG + '    import os\n    Sql(task_id="c", sql=os.environ["SQL"])')
    found = flows([jobs(export(estate))["dag:daily"]])
    assert [own.anything if isinstance(own, Blind) else own.shows for own in found] == ["some", "some", True]


def test_a_job_that_launches_a_command_is_incomplete_but_its_tables_are_not(estate):
    launch = '    from airflow.operators.bash import BashOperator as B\n    B(task_id="c", bash_command="dbt run")'
    estate.write("dags/daily.py", DAG + launch)
    event = jobs(export(estate))["dag:daily"]
    assert tags(event["job"])["datalineage_lineage"] == "incomplete"
    assert [own.shows for own in flows([event])] == ["names", "names"]


@pytest.mark.parametrize("as_runs", [False, True])
def test_import_keeps_the_column_lineage(estate, as_runs):
    found = read_events(json.loads(json.dumps(export(estate, as_runs=as_runs))))
    assert (found.problems, found.runs) == ((), ())
    assert [(job.kind, job.tool, job.name) for job in found.jobs] == [
        ("dag", "airflow", "daily"),
        ("job", "sql", "mart.log"),
        ("job", "sql", "mart.totals"),
        ("job", "spark", "scores"),
    ]
    every = [own for job in found.jobs for own in job.tasks[0].statements]
    assert all(isinstance(own, Flow) and own.shows == "names" for own in every)
    client = LineageClient(estate.root, "duckdb")
    for table in ("mart.totals", "mart.log", "mart.a", "mart.b"):
        outputs = [output for flow in every if flow.target == tuple(table.split(".")) for output in flow.outputs]
        assert {(own.name, ".".join(use.table), use.column, use.role) for own in outputs for use in own.sources} == {
            (column.name, source.asset, source.column, source.role)
            for column in client.asset(table).columns
            for source in client.column_sources(table, column.name)
        }
    assert {(flow.target and flow.target[-1], use.column, use.role) for flow in every for use in flow.uses} == {
        ("totals", "customer_id", "group"),
        ("totals", "status", "filter"),
        ("totals", "note", "mention"),
        ("s3://lake/large", "amount", "filter"),
        ("log", "amount", "filter"),
        (None, "total", "mention"),
    }
    assert all(table.complete for table in found.tables)


def test_run_events_repeat_and_describe_their_inputs(estate):
    events = export(estate, as_runs=True)
    assert events == export(estate, as_runs=True)
    assert {event["eventType"] for event in events} == {"COMPLETE"}
    later = export(estate, as_runs=True, now=NOW + timedelta(days=1))
    assert len({event["run"]["runId"] for event in events + later}) == 8
    assert all("schema" in own["facets"] for event in events for own in event["inputs"])


@pytest.mark.parametrize(
    ("selector", "expected_jobs", "expected_datasets"),
    [
        ("+mart.totals", "mart.totals", "mart.totals raw.orders"),
        ("mart.a", "dag:daily", "mart.a mart.b"),
        ("job:scores", "job:scores", "large mart.log"),
        ("raw.orders", "", "raw.orders"),
    ],
)
def test_a_selected_tables_job_comes_whole(estate, selector, expected_jobs, expected_datasets):
    events = export(estate, selector=selector)
    assert (list(jobs(events)), sorted(datasets(events))) == (expected_jobs.split(), expected_datasets.split())


def test_no_code_or_secret_is_exported(shop):
    shop.models(a="select 'hunter2' as word, id from {{ ref('orders') }}", b="select 'hunter2' (( from")
    shop.file("models/notes.yml", "models: [{name: a, description: 'Loaded from postgres://me:hunter2@db/shop'}]")
    shop.write("copy.py", "import pandas\npandas.read_csv('s3://me:hunter2@lake/a.csv').to_csv('s3://lake/b.csv')")
    text = json.dumps(export(shop))
    assert "s3://lake" in text
    assert "hunter2" not in text and "select" not in text and str(shop.root) not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"namespace": " "}, "namespace is empty"),
        ({"dataset_namespace": "postgres://me:hunter2@db"}, "holds a secret"),
        ({"selector": "raw.order"}, "raw.orders"),
        ({"as_runs": True}, "no run event"),
    ],
)
def test_bad_requests(orders, options, message):
    with pytest.raises(DataLineageError, match=message):
        export(orders, **options)


def test_an_empty_project_is_an_error(project):
    with pytest.raises(DataLineageError, match="no table or job"):
        export(project)
