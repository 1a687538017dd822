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
