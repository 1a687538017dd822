"""DAGs, each with its verdicts."""

import re
from pathlib import Path

import pytest
import yaml

CASES = yaml.safe_load(Path(__file__).with_name("airflow.yml").read_bytes())
SCHEMA = (
    "create table raw.orders (id int, status text, amount int, note text); create table raw.people (id int, name text)"
)
IMPORTS = (
    "from airflow.sdk import DAG, Asset, AssetAlias, Label, Param, TaskGroup, Variable, asset, chain, dag, task\n"
    "from airflow.sdk import cross_downstream, get_current_context, setup, task_group, teardown\n"
    "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql\n"
    "import pandas as pd\n"
)


def dag_file(case):
    """`tasks` are the body of a DAG called d, which comes after the `code`. The libraries' classes are imported."""
    body = "".join(f"    {line}\n" for line in case.get("tasks", "").splitlines())
    code = case.get("code", "") + (f"\nwith DAG('d', {case.get('settings', '')}) as d:\n{body}" if body else "")
    classes = sorted(set(re.findall(r"\b[A-Z]\w+(?:Operator|Sensor|Hook|Transfer)\b", code)))
    return IMPORTS + "".join(f"from airflow.providers.all import {name}\n" for name in classes) + code


def affected(project, column, change="drop_column"):
    report = project.impact(column if "." in column else f"raw.orders.{column}", change)
    return {found.name: found.verdict.value for found in report.all_affected}


@pytest.mark.parametrize("name", CASES)
def test_case(project, name):
    case = CASES[name]
    project.dialect = case.get("dialect", "postgres")
    project.edit({"schema.sql": SCHEMA, "dags/d.py": dag_file(case), **case.get("files", {})})
    for verdict in ("breaking", "indirect", "unknown", "safe"):
        for column in case.get(verdict, "").split():
            assert affected(project, column).get("dag:d", "safe") == verdict, column
    for key, change in (("drop", "drop_column"), ("logic", "change_logic")):
        for column, wanted in case.get(key, {}).items():
            assert affected(project, column, change) == wanted, column
    if "dags" in case:
        found = {own.name: own.owners for own in project.client.assets() if own.kind == "dag"}
        assert found == case["dags"]


EDITED = {
    "settings": "params={'least': 1, 'full': False}",
    "tasks": """
Sql(task_id="a", sql="q.sql", params={"column": "amount"}, parameters={"status": "paid"}, retries=1)
BashOperator(task_id="b", bash_command="python $SCRIPT", env={"SCRIPT": "one.py"})
""",
}
QUERY = """create table mart.t as select {{ params.column }} as v from raw.orders {# big ones #}
where id > {{ params.least }} and status = %(status)s {% if params.full %} or true {% endif %}"""


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ('"amount"', '"id"', True),
        ("'least': 1", "'least': 2", True),
        ("'full': False", "'full': True", True),
        ("if params.full", "if not params.full", True),
        ('"paid"', '"open"', True),
        ("one.py", "two.py", True),
        ("retries=1", "retries=2", False),
        ("big ones", "large ones", False),
        ("{{ params.least }}", "{{params['least']}}", False),
    ],
)
def test_a_review_sees_the_edits_that_matter(project, old, new, matters):
    script = "import duckdb\nduckdb.sql('select id from raw.people')"
    edited = {"dags/d.py": dag_file(EDITED), "dags/q.sql": QUERY}
    assert old in "".join(edited.values())
    files = {path: [text, text.replace(old, new)] for path, text in edited.items()}
    report = project.review({"schema.sql": SCHEMA, "one.py": script, "two.py": script, **files})
    assert bool(report.changes or report.all_affected) == matters
