from datetime import UTC, datetime

import pytest
from projects import item, verdicts
from records import app, dag, flow, record, task

from datalineage.models import Gap
from datalineage.models.observed import Blind, Sql, Table

DAG = """
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
with DAG("daily"):
    SQLExecuteQueryOperator(task_id="load", conn_id="duckdb", sql={sql!r})
"""
DYNAMIC = DAG.format(sql="{{ ti.xcom_pull('plan') }}")
SPARK = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.appName("score").getOrCreate()
{}.write.mode("overwrite").saveAsTable("mart.scores")
"""
LOAD = "create table mart.paid as select id from raw.orders where status = 'paid'"


def test_a_job_with_no_source_is_judged_by_its_sql(orders):
    report = record(orders, dag("daily", task("load", LOAD), owners=("finance",)))
    assert report.jobs == {"dag:daily": "new"}
    assert orders.drop("raw.orders.status") == {"dag:daily": "breaking", "mart.paid": "indirect"}
    assert orders.drop("raw.orders.note") == {"dag:daily": "safe", "mart.paid": "safe"}
    broken = item(orders.impact("raw.orders.status"), "dag:daily")
    assert (broken.owners, broken.evidence[0].path, broken.evidence[0].code) == (
        ["finance"],
        "<airflow>/daily/load",
        LOAD,
    )


@pytest.mark.parametrize(
    ("shows", "dropped", "recomputed"),
    [("names", "safe", "safe"), ("results", "unknown", "safe"), ("some", "unknown", "unknown")],
)
def test_a_column_that_a_plan_does_not_show_is_safe_only_as_far_as_the_plan_goes(orders, shows, dropped, recomputed):
    record(orders, app("score", flow("mart.scores", ["raw.orders.status filter"], shows, key="raw.orders.id")))
    assert orders.drop("raw.orders.note")["job:score"] == dropped
    assert orders.logic("raw.orders.note")["job:score"] == recomputed
    assert orders.drop("raw.orders.status")["job:score"] == "breaking"
    assert orders.logic("raw.orders.id")["mart.scores"] == "indirect"


def test_a_flow_keeps_each_role(orders):
    uses = ["raw.orders.customer_id join", "raw.users.id join", "raw.orders.status filter", "raw.users.city group"]
    uses += ["raw.users.age sort", "raw.orders.note mention"]
    outputs = {"city": "raw.users.city", "total": "raw.orders.amount aggregation, raw.users.vip conditional"}
    record(orders, app("score", flow("mart.scores", uses, **outputs)))
    found = {f"{read.asset}.{read.column} {read.role}" for read in orders.client.reads("mart.scores")}
    assert found == {*uses, "raw.users.city identity", "raw.orders.amount aggregation", "raw.users.vip conditional"}
    assert [own.column for own in orders.client.column_sources("mart.scores", "total")] == ["amount"]
    assert {edge.known_by for edge in orders.client.lineage("+mart.scores.total").edges} == {"observed"}
    assert orders.client.asset("mart.scores").columns_known_by == "observed"


def test_a_change_goes_through_a_recorded_job_into_the_source(orders):
    orders.sql(
        "create table mart.top as select total from mart.scores", "create table mart.k as select key from mart.scores"
    )
    record(orders, app("score", flow("mart.scores", key="raw.orders.id", total="raw.orders.amount transformation")))
    found = orders.logic("raw.orders.amount")
    assert (found["mart.top"], found["mart.k"]) == ("indirect", "safe")


def test_work_that_the_record_does_not_describe_touches_only_its_tables(orders):
    orders.sql("create table raw.users (id int)")
    record(orders, app("score", Blind(reason="it goes through an RDD", remedy="Look.", tables=(("raw", "orders"),))))
    assert orders.drop("raw.orders.note") == {"job:score": "unknown"}
    assert orders.drop("raw.users.id") == {}


def test_cut_off_sql_and_unseen_tasks_may_touch_anything(orders):
    cut = task("load", Sql(text="select id from raw.users join", truncated=True))
    record(orders, dag("cut", cut), dag("python", task("train", whole=False)), dag("empty", task("start")))
    assert orders.drop("raw.orders.note") == {"dag:cut": "unknown", "dag:python": "unknown"}
    orders.write("datalineage.toml", 'waive = ["<airflow>/python"]')
    assert orders.drop("raw.orders.note") == {"dag:cut": "unknown"}


def test_a_run_that_the_source_explains_adds_nothing(orders):
    orders.write("dags/daily.py", DAG.format(sql=LOAD))
    assert record(orders, dag("daily", task("load", LOAD.replace("raw.", "shop.raw.")))).jobs == {
        "dag:daily": "confirmed"
    }
    assert [asset.name for asset in orders.client.assets()] == ["dag:daily", "mart.paid", "raw.orders"]
    assert {own.path for own in item(orders.impact("raw.orders.id"), "dag:daily").evidence} == {"dags/daily.py"}


def test_a_run_closes_the_gap_of_sql_that_is_set_at_run_time(orders):
    orders.write("dags/daily.py", DYNAMIC)
    assert orders.drop("raw.orders.note") == {"dag:daily": "unknown"}
    assert record(orders, dag("daily", task("group.load", LOAD))).jobs == {"dag:daily": "closed"}
    assert orders.drop("raw.orders.note")["dag:daily"] == "safe"
    assert orders.drop("raw.orders.status")["dag:daily"] == "breaking"
    scan = orders.client.scan()
    assert scan.gaps == []
    assert any("dag:daily is taken to stay as in the imported runs" in line for line in scan.assumptions)


@pytest.mark.parametrize(
    "seen",
    [
        dag("daily", task("load", LOAD, whole=False)),
        dag("daily", task("other", LOAD)),
        dag("daily", task("load")),
        dag("daily", task("load", LOAD), source="another version's digest"),
        dag("daily", task("load", LOAD), seen=datetime(2020, 1, 1, tzinfo=UTC)),
        dag("daily", task("load", Sql(text=LOAD, truncated=True))),
    ],
    ids=["failed", "another task", "no sql", "other code", "before the last edit", "cut off"],
)
def test_a_run_that_does_not_speak_for_the_code_closes_nothing(orders, seen):
    orders.write("dags/daily.py", DYNAMIC)
    record(orders, seen)
    assert orders.drop("raw.orders.note")["dag:daily"] == "unknown"


def test_an_edit_opens_the_gap_again_and_the_same_run_does_not_close_it(orders):
    orders.write("dags/daily.py", DYNAMIC)
    seen = dag("daily", task("load", LOAD))
    record(orders, seen)
    orders.write("dags/daily.py", DYNAMIC.replace("plan", "other"))
    assert record(orders, seen).jobs == {"dag:daily": "outdated"}
    assert orders.drop("raw.orders.status")["dag:daily"] == "unknown"


def test_a_fresh_checkout_of_an_old_commit_is_still_what_ran(orders, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    orders.commit({"dags/daily.py": DYNAMIC})
    seen = dag("daily", task("load", LOAD), seen=datetime(2021, 1, 1, tzinfo=UTC))
    assert record(orders, seen).jobs == {"dag:daily": "closed"}


def test_a_run_names_the_table_and_the_source_keeps_its_line(orders):
    code = 'spark.table(sys.argv[1]).join(spark.table("raw.orders"), "customer_id").select("id", "age")'
    orders.write("jobs/score.py", SPARK.format(code))
    orders.sql("create table raw.users (customer_id int, age int)", "create table raw.other (age int)")
    assert orders.drop("raw.other.age")["job:score"] == "unknown"
    uses = ["raw.users.customer_id join", "raw.orders.customer_id join"]
    record(orders, app("score", flow("mart.scores", uses, id="raw.orders.id", age="raw.users.age")))
    assert orders.drop("raw.other.age") == {}
    assert orders.drop("raw.users.age")["job:score"] == "breaking"
    places = item(orders.impact("raw.orders.customer_id"), "job:score").evidence
    assert (places[0].path, places[0].line) == ("jobs/score.py", 5)


def test_a_spark_log_does_not_close_sql_that_went_elsewhere(orders):
    code = SPARK.format("spark.sql(sys.argv[1])") + "import psycopg\npsycopg.connect().execute(sys.argv[2])\n"
    orders.write("jobs/score.py", code)
    record(orders, app("score", flow("mart.scores", id="raw.orders.id")))
    assert orders.drop("raw.orders.note")["job:score"] == "unknown"


def test_a_branch_that_no_run_took_stays_a_gap(orders):
    code = SPARK.format("spark.sql(sys.argv[1])") + "if sys.argv[3]:\n    spark.sql(sys.argv[2])\n"
    orders.write("jobs/score.py", code)
    record(orders, app("score", flow("mart.scores", id="raw.orders.id")))
    assert orders.drop("raw.orders.note")["job:score"] == "unknown"


def test_a_run_shows_that_a_default_was_overridden(orders):
    orders.write("jobs/score.py", SPARK.format('import os; spark.table(os.getenv("T", "dev.orders")).select("id")'))
    seen = app("application", flow("mart.scores", id="raw.orders.id"), file="/srv/jobs/score.py")
    assert record(orders, seen).jobs["job:application"] in ("extended", "closed")
    assert orders.drop("raw.orders.id")["job:score"] == "breaking"


def test_two_jobs_of_one_name_are_not_guessed_between(orders):
    for folder in ("a", "b"):
        orders.write(f"{folder}/job.py", SPARK.format("spark.sql(sys.argv[1])"))
    assert record(orders, app("score", flow("mart.scores", id="raw.orders.id"))).jobs == {"job:score": "new"}


def test_a_relative_path_and_a_table_are_the_files_that_a_run_shows(orders):
    orders.write("dump.py", "import pandas as pd\npd.read_sql('select id from raw.orders', c).to_parquet('data/ids')")
    orders.write("use.py", "import pandas as pd\nprint(pd.read_parquet('data/ids')['id'])")
    orders.write("lake.py", "import pandas as pd\nprint(pd.read_parquet('s3://lake/scores')['key'])")
    folder = Table(name=("mart", "scores"), location="s3a://lake/scores")
    record(orders, app("score", flow("mart.scores", key="file:///srv/etl/data/ids.id")), folder)
    assert orders.logic("raw.orders.id")["job:lake"] == "indirect"


def test_a_recorded_dag_launches_and_waits(orders, shop):
    shop.models(totals="select sum(amount) as total from {{ ref('orders') }}")
    build = task("dbt", commands=("cd /srv && dbt build --select totals",))
    record(shop, dag("build", build, announces=("s3://done",)), dag("later", task("x"), waits_for=("s3://done",)))
    found = shop.drop("seed.shop.orders.amount")
    assert (found["dag:build"], found["dag:later"]) == ("breaking", "indirect")


def test_what_could_not_be_imported_is_in_every_report(orders):
    record(orders, app("score"), problems=(Gap("/var/logs/app-1", 7, "file", "it is cut off", "Copy it again."),))
    assert [str(gap) for gap in orders.impact("raw.orders.id").gaps] == ["<test>/app-1:7: it is cut off"]


def test_a_client_sees_an_import_and_its_removal(orders):
    client = orders.client
    assert verdicts(client.get_impact("raw.orders")) == {}
    record(orders, dag("daily", task("load", LOAD)))
    assert verdicts(client.get_impact("raw.orders"))["dag:daily"] == "breaking"
    client.forget("test")
    assert verdicts(client.get_impact("raw.orders")) == {}


def test_each_of_two_tasks_with_one_name_must_have_run(orders):
    head, line = DYNAMIC.rstrip().rsplit("\n", 1)
    groups = "".join(f"\n    with TaskGroup({name!r}):\n    {line}" for name in ("eu", "us"))
    orders.write("dags/daily.py", f"from airflow.utils.task_group import TaskGroup{head}{groups}")
    assert record(orders, dag("daily", task("eu.load", LOAD))).jobs == {"dag:daily": "extended"}
    assert record(orders, dag("daily", task("eu.load", LOAD), task("us.load", LOAD))).jobs == {"dag:daily": "closed"}


def test_a_task_that_last_ran_before_the_edit_closes_nothing(orders):
    orders.write("dags/daily.py", DYNAMIC)
    record(orders, dag("daily", task("load", LOAD, seen=datetime(2020, 1, 1, tzinfo=UTC)), task("other")))
    assert orders.drop("raw.orders.note")["dag:daily"] == "unknown"


def test_a_write_that_no_run_shows_stays_a_gap(orders):
    other = 'spark.table(sys.argv[2]).select("note").write.saveAsTable("mart.notes")'
    orders.write("jobs/score.py", SPARK.format('spark.table(sys.argv[1]).select("id")') + other)
    record(orders, app("score", flow("mart.scores", id="raw.orders.id"), flow("mart.scores", id="raw.users.id")))
    assert orders.drop("raw.orders.note")["job:score"] == "unknown"


@pytest.mark.parametrize(("tables", "verdict"), [(["orders"], "breaking"), (["orders", "users"], "unknown")])
def test_the_source_still_says_what_it_reads_from_the_table_that_a_run_names(orders, tables, verdict):
    code = 'spark.table(sys.argv[1]).where("note is null or true").select("id")'
    orders.write("jobs/score.py", SPARK.format(code))
    record(orders, app("score", *(flow("mart.scores", id=f"raw.{own}.id") for own in tables)))
    assert orders.drop("raw.orders.note")["job:score"] == verdict
    assert orders.drop("raw.orders.amount")["job:score"] == "safe"


@pytest.mark.parametrize("code", ["def (:", "import factory\nfactory.build('daily')"])
def test_a_dag_that_can_no_longer_be_found_in_its_file_is_not_removed(orders, code):
    orders.write("dags/daily.py", DYNAMIC)
    record(orders, dag("daily", task("load", LOAD)))
    orders.write("dags/daily.py", code)
    assert orders.drop("raw.orders.status")["dag:daily"] == "unknown"


def test_a_recorded_alter_does_not_edit_the_sources_table(orders):
    record(orders, dag("once", task("load", "alter table raw.orders drop column note")))
    assert "note" in [own.name for own in orders.client.asset("raw.orders").columns]


@pytest.mark.parametrize(
    ("code", "seen", "verdict"),
    [
        ('spark.table("raw.orders").select("id")', flow("mart.scores", note="raw.orders.note"), "breaking"),
        ('spark.table("raw.orders").distinct()', flow("mart.scores", note="raw.orders.note"), "indirect"),
        ('spark.table("raw.users")', Blind(reason="an RDD", remedy="Look.", tables=(("raw", "orders"),)), "unknown"),
    ],
    ids=["another column", "a star", "another table"],
)
def test_a_plan_is_confirmed_only_as_far_as_the_source_goes(orders, code, seen, verdict):
    orders.write("jobs/score.py", SPARK.format(code))
    record(orders, app("score", seen))
    assert orders.drop("raw.orders.note")["job:score"] == verdict


def test_a_column_of_another_table_does_not_explain_a_run(orders):
    orders.write("dags/daily.py", DAG.format(sql=[LOAD, "select note from raw.users"]))
    assert record(orders, dag("daily", task("load", f"{LOAD} and note = ''"))).jobs == {"dag:daily": "extended"}


def test_an_edit_to_an_imported_constant_opens_the_gap_again(orders):
    orders.write("dags/names.py", "KEY = 'plan'")
    orders.write(
        "dags/daily.py", "from names import KEY\n" + DYNAMIC.replace('task_id="load"', 'task_id="load", doc=KEY')
    )
    record(orders, dag("daily", task("load", LOAD)))
    assert orders.drop("raw.orders.note")["dag:daily"] == "safe"
    orders.write("dags/names.py", "KEY = 'other'")
    assert orders.drop("raw.orders.note")["dag:daily"] == "unknown"


def test_an_application_that_never_finished_may_touch_anything(orders):
    seen = flow("mart.scores", id="raw.orders.id")
    record(orders, app("score", seen, whole=False), origin="spark")
    assert orders.drop("raw.orders.note")["job:score"] == "unknown"
    record(orders, app("score", seen), origin="spark")
    assert orders.drop("raw.orders.note")["job:score"] == "safe"
