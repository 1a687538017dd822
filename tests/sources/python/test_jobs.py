"""Scripts and DAGs, each with its verdicts."""

from dataclasses import asdict
from pathlib import Path

import pytest
import yaml
from projects import item

CASES = yaml.safe_load(Path(__file__).with_name("jobs.yml").read_bytes())
SCHEMA = (
    "create table raw.orders (id int, status text, amount int, note text); create table raw.people (id int, name text)"
)
JOB = 'import pandas as pd\n\nif True:\n\tprint(pd.read_sql("""\n'
JOB += '  select id,\n    amount -- é\n  from raw.orders""", c))\n'


@pytest.fixture
def shop(project):
    project.write("schema.sql", SCHEMA)
    return project


def affected(report):
    return {found.name: found.verdict.value for found in report.all_affected}


@pytest.mark.parametrize("name", CASES)
def test_case(shop, name):
    case = CASES[name]
    shop.dialect = case.get("dialect", "postgres")
    shop.edit(case["files"])
    for key, change in (("drop", "drop_column"), ("logic", "change_logic")):
        for column, wanted in case.get(key, {}).items():
            assert affected(shop.impact(column if "." in column else f"raw.orders.{column}", change)) == wanted, column


@pytest.mark.parametrize(
    "saved",
    [
        JOB.encode(),
        JOB.encode("utf-8-sig"),
        JOB.encode("utf-16"),
        JOB.replace("\n", "\r\n").encode(),
        JOB.replace("\n\n", "\n# coding: latin-1\n").encode("latin-1"),
    ],
)
def test_a_break_points_at_the_name_however_the_file_is_saved(shop, saved):
    shop.write("job.py", saved)
    place = item(shop.impact("raw.orders.amount"), "job:job").evidence[0]
    assert (place.path, place.line, place.column, place.length) == ("job.py", 6, 5, 6)


def test_a_dag_has_its_owners_and_a_model_marks_its_job(shop):
    shop.write(
        "dags/train.py",
        "import pandas as pd\nfrom airflow import DAG\nfrom airflow.operators.python import PythonOperator\n"
        "def train():\n    Forest().fit(pd.read_sql('select amount from raw.orders', c))\n"
        "with DAG('train', default_args={'owner': 'ml-team'}, tags=['critical']):\n"
        "    PythonOperator(task_id='t', python_callable=train)",
    )
    dag = shop.client.asset("dag:train")
    assert (dag.tool, dag.line, dag.owners, dag.tags, dag.critical) == (
        "airflow",
        6,
        ["ml-team"],
        ["critical", "ml"],
        True,
    )


def test_code_that_is_not_about_data_adds_nothing(shop):
    shop.write("app.py", "import requests\nrequests.get('x').json()\npool.execute(job)\nprint 'select one'")
    shop.write("tests/test_job.py", JOB)
    shop.write("tidy.py", "import pandas as pd\npd.read_csv('in.csv').frobnicate().to_csv('out.csv')")
    assert [asset.name for asset in shop.client.assets()] == ["raw.orders", "raw.people"]


def test_the_code_is_never_run(shop):
    mark = shop.root / "ran"
    shop.write("job.py", f"open({str(mark)!r}, 'w').write('x')\nimport os\nos.system('touch {mark}')\n{JOB}")
    assert shop.drop("raw.orders.amount") == {"job:job": "breaking"}
    assert not mark.exists()


@pytest.mark.parametrize(
    "code",
    [
        "s = 'x'\n" + "s = s + s\n" * 60,
        "x = [1] * 900\nx = [*x, *x, *x, *x, *x, *x]\n",
        "".join(f"{' ' * n}for i{n} in range(40):\n" for n in range(9)) + "          pass\n",
        "".join(f"def f{n}():\n    f{n + 1}(); f{n + 1}()\n" for n in range(99)) + "f0()\n",
        "from pyspark.sql.functions import col\nc = col('id')\n" + "c = c + c\n" * 60,
    ],
)
def test_code_past_a_limit_is_a_gap_on_the_tables_that_it_names(shop, code):
    shop.write("job.py", code + JOB)
    report = shop.impact("raw.orders.note")
    assert affected(report) == {"job:job": "unknown"}
    assert {gap.kind for gap in report.gaps} == {"limit"}
    assert not affected(shop.impact("raw.people.name"))


def test_secrets_reach_neither_a_report_nor_the_cache(shop):
    shop.write(
        "job.py",
        "import pandas as pd\nKEY = 'hunter2'\n"
        "pd.read_sql(f\"select amount, '{KEY}' from raw.orders\", 'postgresql://me:hunter2@db/x')"
        ".to_csv(f's3://me:{KEY}@lake/out?sig={KEY}')\n"
        "pd.read_sql(f\"select amount from raw.orders where where '{KEY}'\", c, password='hunter2')\n",
    )
    client = shop.client
    report = client.get_impact("raw.orders", "drop_column", "amount")
    told = [(own.name, own.reason, [place.code for place in own.evidence]) for own in report.all_affected]
    assert "job:job" in str(told)
    assert "hunter2" not in str([told, [gap.reason for own in client.assets() for gap in own.gaps]])
    assert not any(b"hunter2" in file.read_bytes() for file in (shop.root / ".datalineage").iterdir())


BASE = """
import os, pandas as pd
def bonus(amount):
    return amount * 2
orders = pd.read_sql("select id, status, amount from raw.orders where id > %s", con, params=[5])
if os.getenv("PAID"):
    orders = orders[orders["status"] == "paid"]
orders["bonus"] = orders["amount"].apply(bonus)
orders.to_sql("bonuses", con, schema="mart", if_exists="replace")
"""


@pytest.mark.parametrize(
    ("old", "new", "ids", "bonuses"),
    [
        ('orders["amount"].apply(bonus)', "(\n    orders['amount']  # why\n    .apply(bonus)\n)", None, None),
        ("orders.to_sql", "print('done')\norders.to_sql", None, None),
        ("select id, status", "SELECT  id,status", None, None),
        ("amount * 2", "amount * 3", None, "indirect"),
        ('== "paid"', '== "open"', "indirect", "indirect"),
        ('["bonus"] =', '["extra"] =', None, "breaking"),
        ('if_exists="replace"', 'if_exists="replace", index=False', "unknown", "unknown"),
        ("params=[5]", "params=[6]", "unknown", "unknown"),
        ('if os.getenv("PAID")', 'if not os.getenv("PAID")', "unknown", "unknown"),
        ("orders.to_sql", "orders.frobnicate().to_sql", "unknown", "unknown"),
    ],
)
def test_review_of_an_edited_script(shop, old, new, ids, bonuses):
    readers = {f"{name}.sql": f"create table {name}s as select {name} from mart.bonuses" for name in ("id", "bonus")}
    found = affected(shop.review({"job.py": [BASE, BASE.replace(old, new)], **readers}))
    assert (found.get("ids"), found.get("bonuss")) == (ids, bonuses)


def test_an_edited_table_is_not_also_affected_by_its_own_job(shop):
    job = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"
    job += "spark.table('raw.orders').where('amount > 1').write.saveAsTable('mart.big')"
    report = shop.review({"job.py": [job, job.replace("> 1", "> 2")]})
    assert (list(map(str, report.changes)), affected(report)) == (["change the rows of mart.big"], {})


def test_review_of_a_dags_sql_file(shop):
    dag = "from airflow import DAG\nfrom airflow.operators import PostgresOperator\n"
    dag += "with DAG('d'):\n    PostgresOperator(task_id='t', sql='t.sql')"
    query = "create table mart.t as select id, amount from raw.orders"
    report = shop.review(
        {
            "dags/d.py": dag,
            "dags/t.sql": [query, query.replace(", amount", "")],
            "reader.py": "import duckdb\nduckdb.sql('select amount from mart.t')",
        }
    )
    assert affected(report)["job:reader"] == "breaking"
    assert [(change.asset, change.before) for change in report.changes] == [("mart.t", "amount")]
    assert not report.gaps


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "delete from mart.t'); run('insert into mart.t select 1",
            "insert into mart.t select 1'); run('delete from mart.t",
        ),
        ("select 1", "select 2"),
        ("(%s)', [today()]", "(%s)', [yesterday()]"),
        ("run('delete from mart.t'); ", ""),
        ("truncate mart.t", "select 1"),
        ("sep=','", "sep=';'"),
        ("--select a", "--select b"),
        ("'n': 1", "'n': 2"),
    ],
)
def test_an_edit_to_what_a_job_does_is_never_no_change(shop, old, new):
    job = (
        "import duckdb, os, pandas as pd\nfrom airflow import DAG, BashOperator\nrun = duckdb.connect().execute\n"
        "run('delete from mart.t'); run('insert into mart.t select 1')\n"
        "run('truncate mart.t'); run('insert into mart.u values (%s)', [today()])\n"
        "pd.DataFrame([{'n': 1}]).to_csv('s3://lake/n.csv', sep=',')\n"
        "BashOperator(task_id='t', bash_command='dbt run --select a', dag=DAG('d'))"
    )
    assert old in job
    report = shop.review({"job.py": [job, job.replace(old, new)]})
    assert report.changes or report.all_affected


def test_a_secret_is_not_in_a_reviews_excerpts(shop):
    job = "import duckdb\nAPI_KEY = 'hunter2'\n"
    job += "duckdb.sql(f\"create table m as select hash(id, '{API_KEY}') as h from raw.orders\")"
    (change,) = shop.review({"job.py": [job, job.replace("hash(id", "hash(note")]}).changes
    assert "hash(note" in str(asdict(change))
    assert "hunter2" not in str(asdict(change))


def test_a_dag_says_which_launch_breaks_it(shop):
    shop.edit({"job.py": JOB, "d.py": "from airflow import BashOperator\nBashOperator(bash_command='python job.py')"})
    assert item(shop.impact("raw.orders.amount"), "dag:d").reason.lower().startswith("it launches job:job")
