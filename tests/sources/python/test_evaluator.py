"""The ways that Python puts SQL together, and what is said when it cannot be known."""

from pathlib import Path

import pytest
import yaml

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
SCRIPTS = yaml.load(Path(__file__).with_name("scripts.yml").read_bytes(), LOADER)
REVIEWS = yaml.load(Path(__file__).with_name("reviews.yml").read_bytes(), LOADER)
SHARED = {
    "schema.sql": "create table raw.orders (id int, status text, amount int, note text);"
    "create table raw.people (id int, name text)",
    "db.py": 'import duckdb\ncon = duckdb.connect("w.duckdb")\ndef run(sql):\n    print(con.execute(sql).fetchall())\n',
}
HEAD = "import duckdb, json, os, sys\nfrom pathlib import Path\nfrom db import con, run\n"
DAG = "from airflow import DAG, BashOperator, KubernetesPodOperator\nwith DAG('d'):\n    "


def affected(project, column):
    return {own.name: own.verdict.value for own in project.impact(f"raw.{column}").all_affected}


def gaps(project):
    return [(gap.path, gap.line, gap.kind) for gap in project.client.scan().gaps if gap.path != "db.py"]


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(project, name):
    files = dict(SCRIPTS[name])
    wanted = files.pop("drop")
    project.edit(SHARED | files | {"job.py": HEAD + files["job.py"]})
    client, found = project.client, {}
    for table, column in (("orders", "status"), ("orders", "amount"), ("orders", "note"), ("people", "name")):
        report = client.get_impact(f"raw.{table}", "drop_column", column)
        for path in ("job.py", "job2.py"):
            if verdicts := [own.verdict.value for own in report.all_affected if own.path == path]:
                found[column + " 2" * ("2" in path)] = min(verdicts)
    assert found == wanted


@pytest.mark.parametrize("name", REVIEWS)
def test_review(project, name):
    readers = {f"{own}.sql": f"create table {own}s as select {own} from mart.t" for own in ("id", "amount")}
    report = project.review(SHARED | readers | REVIEWS[name]["files"])
    found = {own.name: own.verdict.value for own in report.all_affected if own.name in ("ids", "amounts")}
    assert found == REVIEWS[name]["want"]


def test_a_report_names_the_defaults_that_reach_sql_but_not_their_values(project):
    code = "unused = os.getenv('LEVEL', 'info')\nrun(f\"select id from {os.getenv('AREA', 'raw')}.orders\")"
    project.edit(SHARED | {"job.py": HEAD + code})
    [said] = [own for own in project.impact("raw.orders.id").assumptions if "defaults" in own]
    assert "AREA (job.py:5)" in said
    assert "LEVEL" not in said
    assert "raw" not in said
    assert not gaps(project)


def test_a_default_that_names_a_whole_table_is_a_gap_until_the_settings_give_it(project):
    project.edit(SHARED | {"job.py": HEAD + "run('select id from ' + os.getenv('TABLE', 'raw.orders'))"})
    assert gaps(project) == [("job.py", 4, "dynamic")]
    assert (affected(project, "orders.id"), affected(project, "people.name")) == ({"job:job": "breaking"}, {})
    project.write("datalineage.toml", "[placeholders]\nTABLE = 'raw.people'")
    assert (gaps(project), affected(project, "people.id")) == ([], {"job:job": "breaking"})


@pytest.mark.parametrize(
    "task",
    [
        "BashOperator(task_id='t', bash_command='python /srv/export.py --from raw.orders --as people')",
        "BashOperator(task_id='t', bash_command='python3 -m acme.export --table=orders')",
        "BashOperator(task_id='t', bash_command='spark-submit export.jar raw.orders')",
        "KubernetesPodOperator(task_id='t', image='acme/export', arguments=['raw.orders', '--token', 'hunter2'])",
    ],
)
def test_a_launch_that_we_cannot_see_touches_only_what_its_command_line_names(project, task):
    project.edit(SHARED | {"d.py": DAG + task})
    assert gaps(project) == [("d.py", 3, "dynamic")]
    assert (affected(project, "orders.note"), affected(project, "people.name")) == ({"dag:d": "unknown"}, {})
    assert "hunter2" not in str(project.client.scan().gaps)


def test_an_unused_wrapper_is_a_gap_in_the_scan_and_in_no_report(project):
    project.edit(SHARED)
    assert [(gap.path, gap.line, gap.kind) for gap in project.client.scan().gaps] == [("db.py", 4, "dynamic")]
    report = project.impact("raw.orders.note")
    assert (report.all_affected, report.gaps) == ([], [])


def test_calls_that_are_never_reached_count_against_the_share(project):
    code = "run('select id from raw.orders')\nif False:\n    con.execute('select 1')\nservice.list().execute()"
    project.edit(SHARED | {"job.py": HEAD + code, "tests/test_job.py": "con.execute('select 1')"})
    [said] = [own for own in project.client.scan().assumptions if own.startswith("Python")]
    assert "1 of its 2 calls" in said


def test_dagster_assets_are_jobs_that_meet_across_files(project):
    head = "import dagster as dg\nfrom db import con\n@dg.asset"
    project.edit(
        SHARED
        | {
            "a.py": f"{head}(owners=['ann'])\ndef orders():\n    return con.sql('select amount from raw.orders').df()",
            "b.py": f"{head}\ndef total(orders):\n    print(orders.amount.sum())\n"
            "@dg.asset(deps=['total'])\ndef mail():\n    pass\n"
            "@dg.asset\ndef names():\n    con.execute('select name from raw.people')",
        }
    )
    found = {name: verdict for name, verdict in affected(project, "orders.amount").items() if "job:" in name}
    assert found == {"job:orders": "breaking", "job:total": "indirect", "job:mail": "indirect"}
    assert project.client.asset("job:orders").owners == ["ann"]


def test_a_prefect_flow_is_one_job_with_all_that_its_callers_give_it(project):
    flows = "from prefect import flow\nfrom db import run\n@flow(name='load')\ndef go(column):\n"
    flows += "    run(f'select {column} from raw.orders')\n@flow\ndef other():\n    run('select name from raw.people')"
    project.edit(SHARED | {"flows.py": flows, **{f"{c}.py": f"import flows\nflows.go('{c}')" for c in ("id", "note")}})
    for column in ("id", "note"):
        found = affected(project, f"orders.{column}")
        assert (found["job:load"], found[f"job:{column}"], found.get("job:other")) == ("breaking", "breaking", None)


def test_an_uploaded_file_reaches_the_job_that_reads_the_bucket(project):
    upload = "import boto3\ncon.sql('select * from raw.orders').df().to_csv('/tmp/o.csv')\n"
    upload += "boto3.client('s3').upload_file('/tmp/o.csv', Bucket='lake', Key='o.csv')"
    project.edit(SHARED | {"a.py": HEAD + upload, "b.py": "import pandas\npandas.read_csv('s3://lake/o.csv').note"})
    assert affected(project, "orders.note")["job:b"] == "breaking"


@pytest.mark.parametrize("pattern", ["(a+)+b", "a*a*a*a*a*a*a*a*b", "(a|a)*b"])
def test_a_pattern_that_could_take_for_ever_is_not_run(project, pattern):
    code = f"import re\nrun('select ' + re.sub({pattern!r}, '', 'a' * 90) + ' from raw.orders')"
    project.edit(SHARED | {"job.py": HEAD + code})
    assert affected(project, "orders.note") == {"job:job": "unknown"}


@pytest.mark.parametrize(
    "code",
    [
        "import fire\nDEF\nfire.Fire({'tap': load})",
        "import click\n@click.command()\n@click.option('--source-table', default='raw.people')\nDEF\nload()",
    ],
)
def test_a_launch_gives_a_command_its_options(project, code):
    code = code.replace("DEF", "def load(source_table):\n    run(f'select id from {source_table}')")
    launch = "BashOperator(task_id='t', bash_command='python job.py tap --source-table raw.orders')"
    project.edit(SHARED | {"job.py": HEAD + code, "d.py": DAG + launch})
    assert affected(project, "orders.id") == {"job:job": "breaking", "dag:d": "breaking"}
    assert not affected(project, "people.id")


def test_a_launch_after_cd_means_the_script_in_that_folder(project):
    scripts = {f"etl/{own}/main.py": f"{HEAD}run('select {own} from raw.orders')" for own in ("note", "status")}
    launch = "BashOperator(task_id='t', bash_command='cd /srv/etl && cd note/ && python main.py')"
    project.edit(SHARED | scripts | {"d.py": DAG + launch})
    assert affected(project, "orders.note") == {"job:etl/note/main": "breaking", "dag:d": "breaking"}
    assert affected(project, "orders.status") == {"job:etl/status/main": "breaking"}
