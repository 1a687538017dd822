"""Artifacts that real dbt wrote, and our verdicts against what dbt then does with the change."""

import json
import os
import subprocess

import pytest
from projects import Project, item
from tools import program

pytestmark = pytest.mark.integration

SEED = {"id": "1", "customer_id": "7", "status": "paid", "amount": "20", "placed_on": "2024-01-02", "note": "hello"}
FILES = {
    "dbt_project.yml": "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, threads: 1}}}",
    "macros/cents.sql": "{% macro cents(column) %}\n  cast({{ column }} * 100\n  as int)\n{% endmacro %}",
    "models/stg.sql": "select * from {{ ref('orders') }}",
    "models/paid.sql": "{{ config(materialized='ephemeral') }}\nselect * from {{ ref('stg') }}\nwhere status = 'paid'",
    "models/totals.sql": (
        "\n\nselect\n  customer_id,\n  sum({{ cents('amount') }}) as total\nfrom {{ ref('paid') }}\ngroup by 1"
    ),
    "models/best_v1.sql": "select max(total) as total from {{ ref('totals') }}",
    "models/log.sql": (
        "{{ config(materialized='incremental', unique_key='id') }}\nselect id from {{ ref('stg') }}\n"
        "{% if is_incremental() %}\nwhere placed_on > date '2020-01-01'\n{% endif %}"
    ),
    "snapshots/history.sql": (
        "{% snapshot history %}\n{{ config(unique_key='id', strategy='check', check_cols=['status']) }}\n"
        "select id, status from {{ ref('stg') }}\n{% endsnapshot %}"
    ),
    "models/schema.yml": """
groups:
  - name: finance
    owner: {name: Finance}
models:
  - name: stg
    columns:
      - name: note
        data_tests: [not_null]
  - name: totals
    config: {group: finance}
  - name: best
    versions: [{v: 1}]
exposures:
  - name: board
    type: dashboard
    maturity: high
    owner: {email: bi@example.org}
    depends_on: ["ref('best')"]
""",
}


def dbt(root, *args):
    command = program("dbt", "dbt")
    env = {**os.environ, "DO_NOT_TRACK": "1"}
    return subprocess.run([command, *args, "--profiles-dir", "."], cwd=root, env=env, capture_output=True, text=True)


def write(root, without=None):
    project, seed = Project(root, None), {name: value for name, value in SEED.items() if name != without}
    for path, text in {**FILES, "seeds/orders.csv": f"{','.join(seed)}\n{','.join(seed.values())}\n"}.items():
        project.write(path, text)
    return project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = write(tmp_path_factory.mktemp("shop"))
    for args in (["build"], ["docs", "generate"]):
        done = dbt(project.root, *args)
        assert done.returncode == 0, done.stdout + done.stderr
    return project


def test_inferred_columns_are_the_warehouses(built):
    catalog = json.loads((built.root / "target/catalog.json").read_text())["nodes"]
    client = built.client
    assert client.scan().gaps == []
    assert len(catalog) == 6
    for uid, table in catalog.items():
        assert [column.name for column in client.asset(uid).columns] == list(table["columns"]), uid


def test_the_report_has_lines_owners_and_the_dashboard(built):
    report = built.impact("orders.amount")
    assert (str(item(report, "totals").evidence[0]), item(report, "totals").owners) == (
        "models/totals.sql:5",
        ["Finance"],
    )
    assert item(report, "board").via == ["orders", "stg", "paid", "totals", "best"]
    assert report.has_critical_path_impact
    assert str(item(built.impact("orders.status"), "history").evidence[0]) == "snapshots/history.sql:3"
    assert str(item(built.impact("orders.note"), "not_null_stg_note").evidence[0]) == "models/schema.yml:8"


@pytest.mark.parametrize("column", ["amount", "placed_on", "note"])
def test_what_we_call_breaking_is_what_dbt_fails_on(built, tmp_path, column):
    ours = built.drop(f"orders.{column}")
    write(tmp_path, without=column)
    for _ in range(2 if column == "placed_on" else 1):  # The second run takes the incremental branch.
        dbt(tmp_path, "build")
    results = json.loads((tmp_path / "target/run_results.json").read_text())["results"]
    failed = {result["unique_id"].split(".")[2] for result in results if result["status"] == "error"}
    assert failed
    assert {name for name, verdict in ours.items() if verdict == "breaking"} == failed
