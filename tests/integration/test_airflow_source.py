"""What we read from DAG files is what Airflow's own DagBag finds in them."""

import json
from collections import defaultdict
from pathlib import Path

import pytest
import tools

from datalineage.sources.python.airflow.running import Runner
from datalineage.sources.python.sql import Sql

pytestmark = pytest.mark.integration

FILES = {
    "dags/sql/macros.sql": "{% macro total(name, as_='total') -%} sum({{ name }}) as {{ as_ }} {%- endmacro %}",
    "dags/sql/base.sql": "select {% block columns %}id{% endblock %}\nfrom {% include 'table.sql' %}",
    "dags/sql/table.sql": "{{ params.schema | lower }}.\n   {{- params.get('table', 'orders') }}\n",
    "dags/sql/totals.sql": """{% extends 'base.sql' %}
{% import 'macros.sql' as m %}
{% block columns -%}
  {% for c in params.columns | selectattr('used') | map(attribute='name') if c != 'note' -%}
    {{ m.total(c, 'c' ~ loop.index0) }}{{ ', ' if not loop.last }}
  {%- else %}count(*){% endfor %}
  {%- set more %}, {{ params.columns | length * 2 }}{% endset %}{{ more }} {# twice #}
  {% if params.columns is not string and 'x' in ['x'] %}, {{ '%s_id' | format('order') | quoted }}{% endif %}
{%- endblock %}""",
    "dags/teams.json": '{"sales": "ann", "risk": "bob, cy"}',
    "dags/shop.py": """
import json
from pathlib import Path
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.standard.operators.empty import EmptyOperator as Empty
from airflow.sdk import DAG, Label, TaskGroup, chain, cross_downstream, dag, task, task_group

HERE = Path(__file__).parent

class Total(Sql):
    def __init__(self, column, **kwargs):
        super().__init__(task_id=f"total_{column}", sql=f"select {column} from {{{{ params.schema }}}}.t", **kwargs)

class Checks(TaskGroup):
    def __init__(self, names, **kwargs):
        super().__init__("checks", **kwargs)
        with self:
            chain(*(Total(column=name) for name in names))

@task
def step(value=None):
    return [1, 2]

@task_group
def twice(value):
    step(step(value))

for team, owner in json.loads((HERE / "teams.json").read_text()).items():
    with DAG(f"load_{team}", default_args={"owner": owner}, params={"schema": "RAW"},
             template_searchpath=str(HERE / "sql"), user_defined_filters={"quoted": lambda name: f'"{name}"'}):
        columns = [{"name": name, "used": name != "id"} for name in ("id", "amount", "note", team)]
        totals = Sql(task_id="totals", sql="totals.sql", params={"columns": columns, "table": team})
        with TaskGroup("outer") as outer, TaskGroup("inner", default_args={"params": {"table": "people"}}):
            Sql(task_id="both", sql=["base.sql", "select '{{ task.task_id }}' from {{ dag.dag_id }}"], owner="dee")
        totals >> Label("then") >> outer >> Checks(["a", "b"])

@dag(dag_id="flow")
def flow():
    first, second = ([Empty(task_id=f"{name}{number}") for number in range(2)] for name in ("a", "b"))
    chain(first, second)
    cross_downstream(second, [twice(step()), twice(2)])
    step.override(task_id="sum")(step.override(task_id="each").expand(value=step()))
    with TaskGroup("flat", prefix_group_id=False), Empty(task_id="down").as_teardown(setups=Empty(task_id="up")):
        Empty(task_id="work")
flow()

old = DAG("old")
Empty(task_id="a", dag=old) >> Sql(task_id="b", sql="select 1")
""",
}


def read(project, monkeypatch):
    steps, texts = [], defaultdict(list)
    run_task, run_sql = Runner.run, Sql.run

    def note_task(self, machine, step):
        steps.append(step)
        run_task(self, machine, step)

    def note_sql(self, machine, sql, *more):
        texts[machine.recorder.task] += [sql.split()] if isinstance(sql, str) else []
        return run_sql(self, machine, sql, *more)

    monkeypatch.setattr(Runner, "run", note_task)
    monkeypatch.setattr(Sql, "run", note_sql)
    dags = [own for own in project.client.assets() if own.kind == "dag"]
    found = {own.name.removeprefix("dag:"): {"owners": sorted(own.owners), "tasks": {}} for own in dags}
    for step in steps:
        earlier = list(step.after)
        for own in earlier:
            earlier += [other for other in own.after if other not in earlier]
        assert step.tasks[0].run.name == step.id.rpartition(".")[2]
        task = {"after": sorted({own.id for own in earlier}), "sql": texts[step.tasks[0]]}
        found[step.dag.name]["tasks"][step.id] = task
    return found


def test_ids_owners_order_and_sql_are_airflows(project, monkeypatch, tmp_path_factory):
    project.edit(FILES)
    home = tmp_path_factory.mktemp("airflow")
    script, settings = Path(__file__).with_name("dagbag.py"), {"AIRFLOW__CORE__LOAD_EXAMPLES": "False"}
    tools.run(
        "airflow", "python", script, project.root / "dags", home / "bag", env=settings | {"AIRFLOW_HOME": str(home)}
    )
    real = json.loads((home / "bag").read_text())
    assert (real["errors"], len(real["dags"])) == ({}, 4)
    found = read(project, monkeypatch)
    assert found.keys() == real["dags"].keys()
    for name, dag in real["dags"].items():
        assert found[name]["owners"] == dag["owners"], name
        assert found[name]["tasks"] == dag["tasks"], name
