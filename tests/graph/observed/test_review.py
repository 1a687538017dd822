import json

from graph.observed.test_jobs import DAG, DYNAMIC, LOAD
from projects import verdicts
from records import app, dag, flow, record, table, task, user

from datalineage.render.data import to_sarif

SCHEMA = "create table raw.orders (id int, customer_id int, status text, amount int, note text);"
RENAMED = SCHEMA.replace("status", "state")


def reviewed(project, base, facts, edits):
    project.commit(base)
    record(project, *facts)
    project.edit(edits)
    return project.client.review("HEAD")


def test_no_edit_is_no_change(orders):
    facts = [dag("daily", task("load", LOAD)), user("bi", "select id from raw.orders"), app("s", flow(tables=["a.b"]))]
    report = reviewed(orders, {"dags/daily.py": DYNAMIC}, [*facts, table("mart.v", "id int", "select 1 as id")], {})
    assert (report.changes, report.all_affected) == ([], [])


def test_a_recorded_consumer_breaks_and_is_annotated_at_the_edit(orders):
    report = reviewed(orders, {}, [user("bi", "select status from raw.orders")], {"schema.sql": RENAMED})
    assert verdicts(report) == {"queries:bi": "breaking"}
    place = json.loads(to_sarif(report))["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "schema.sql"


def test_the_old_runs_of_a_consumer_that_is_fixed_do_not_break(orders):
    query = "select status from raw.orders"
    base = {"dags/daily.py": DAG.format(sql=LOAD), "q.sql": query}
    edits = {path: text.replace("status", "state") for path, text in base.items()}
    edits |= {"q.sql": query.replace("status", "state as status"), "schema.sql": RENAMED}
    report = reviewed(orders, base, [dag("daily", task("load", LOAD)), user("etl", LOAD, query)], edits)
    assert report.all_affected == []


def test_a_closed_gap_is_judged_and_an_edit_to_its_job_opens_it(orders):
    facts, edits = [dag("daily", task("load", LOAD))], {"schema.sql": SCHEMA.replace(", note text", "")}
    assert reviewed(orders, {"dags/daily.py": DYNAMIC}, facts, edits).all_affected == []
    orders.write("dags/daily.py", DYNAMIC + "# edited\n")
    report = orders.client.review("HEAD")
    assert (verdicts(report)["dag:daily"], len(report.changes)) == ("unknown", 1)


def test_the_warehouses_copy_does_not_stand_in_for_a_deleted_view(orders):
    base = {"v.sql": "create view mart.v as select id from raw.orders", "w.sql": "create table mart.w as from mart.v"}
    facts = [table("shop.mart.v", "id integer", "select id from raw.orders"), user("etl", base["v.sql"])]
    assert verdicts(reviewed(orders, base, facts, {"v.sql": None}))["mart.w"] == "breaking"


def test_a_deleted_dag_does_not_come_back_from_its_runs(orders):
    edits = {"dags/daily.py": None, "schema.sql": RENAMED}
    report = reviewed(orders, {"dags/daily.py": DAG.format(sql=LOAD)}, [dag("daily", task("load", LOAD))], edits)
    assert report.all_affected == []
    assert [asset.name for asset in orders.client.assets()] == ["raw.orders"]


def test_a_column_that_an_old_listing_lacks_is_no_break(project):
    base, edits = (
        {"v.sql": "create view v as select id from raw.t"},
        {"v.sql": "create view v as select id, x from raw.t"},
    )
    assert verdicts(reviewed(project, base, [table("raw.t", "id integer")], edits)) == {"v": "unknown"}


def test_a_store_that_comes_with_the_repository_is_not_trusted(orders):
    orders.commit({"dags/daily.py": DYNAMIC})
    record(orders, dag("daily", task("load", LOAD)))
    orders.git("add", "--force", ".datalineage/store.db")
    assert orders.drop("raw.orders.note") == {"dag:daily": "unknown"}


def test_an_edit_to_a_job_may_change_the_table_that_only_its_runs_name(orders):
    code = DAG.format(sql="create table {{ var.value.t }} as select id, note from raw.orders")
    base = {"dags/daily.py": code, "r.sql": "create table mart.r as select note from mart.x"}
    facts = [dag("daily", task("load", "create table mart.x as select id, note from raw.orders"))]
    assert verdicts(reviewed(orders, base, facts, {"dags/daily.py": code.replace(", note", "")}))["mart.r"] == "unknown"


def test_a_job_from_elsewhere_may_run_the_file_that_is_fixed(orders):
    edits = {"load.sql": LOAD.replace("status", "state"), "schema.sql": RENAMED}
    report = reviewed(orders, {"load.sql": LOAD}, [dag("daily", task("load", LOAD))], edits)
    assert {own.name: own.verdict for own in report.all_affected} == {"dag:daily": "unknown"}


def test_a_write_to_a_column_that_an_old_listing_lacks_is_no_break(orders):
    base, edits = ({"i.sql": f"insert into raw.t ({own}) select {own} from raw.orders"} for own in ("id", "id, note"))
    assert verdicts(reviewed(orders, base, [table("raw.t", "id integer")], edits)) == {"raw.t": "unknown"}
