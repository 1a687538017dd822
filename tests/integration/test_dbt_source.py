"""Our rendering against what real dbt compiles, and whether we notice when its artifacts fall behind the files."""

import os
import shutil
import subprocess

import pytest
from projects import Project
from tools import program

from datalineage.service.workspace import Workspace
from datalineage.sources.protocol import Options

pytestmark = pytest.mark.integration

FILES = {
    "dbt_project.yml": """
name: library
profile: library
flags: {send_anonymous_usage_stats: false}
vars: {rate: 3, measures: [days, fine], only_late: false}
models:
  library:
    +materialized: table
    marts: {+schema: marts}
""",
    "profiles.yml": "library: {target: prod, outputs: {prod: {type: duckdb, path: library.duckdb, threads: 1}}}",
    "packages.yml": "packages: [{local: kit}]",
    "kit/dbt_project.yml": "name: kit",
    "kit/macros/tidy.sql": """
{% macro tidy(column) %}{{ return(adapter.dispatch('tidy', 'kit')(column)) }}{% endmacro %}
{% macro default__tidy(column) %}{{ column }}{% endmacro %}
{% macro duckdb__tidy(column) %}coalesce({{ column }}, town){% endmacro %}
""",
    "seeds/raw_loans.csv": "id,member_id,branch,days,fine,lent_on\n1,1,hill,7,0,2025-03-01\n2,1,bay,16,40,2025-03-04\n",
    "seeds/raw_members.csv": "id,mail,town\n1,ana@example.org,Alder\n",
    "macros/names.sql": """
{% macro generate_schema_name(custom_schema_name, node) %}{{ custom_schema_name or target.schema }}{% endmacro %}
""",
    "macros/sums.sql": """
{% macro totals(names) -%}
    {% for name in names %}sum({{ name }}) as total_{{ name }}{{ ',' if not loop.last }}{% endfor %}
{%- endmacro %}
{% test at_most(model, column_name, other) %}
select 1 from {{ model }} where {{ column_name }} > {{ other }}{% endtest %}
""",
    "models/loans.sql": """
select id, member_id, branch, days, fine, days * {{ var('rate') }} as charge, lent_on from {{ ref('raw_loans') }}
{% if var('only_late') %}where days > 14{% endif %}
""",
    "models/members.sql": """
{{ config(materialized='ephemeral') }}
-- depends_on: {{ ref('raw_members') }}
select id, {{ kit.tidy('mail') }} as contact from {{ source('main', 'raw_members') }}
""",
    "models/prefixed.sql": """
select {% for column in adapter.get_columns_in_relation(ref('loans')) if column.name != 'fine' %}
    {{ column.quoted }} as loan_{{ column.name }}{{ ',' if not loop.last }}
{% else %}1 as nothing{% endfor %} from {{ ref('loans') }}
""",
    "models/portable.sql": """
select
    {{ dbt.dateadd('day', 'days', 'lent_on') }} as due_on,
    {{ dbt.datediff('lent_on', dbt.current_timestamp(), 'day') }} as age,
    {{ dbt.date_trunc('month', 'lent_on') }} as month,
    {{ dbt.last_day('lent_on', 'month') }} as month_end,
    {{ dbt.hash(dbt.concat(['id', 'branch'])) }} as key,
    {{ dbt.safe_cast('fine', dbt.type_float()) }} as fine,
    {{ dbt.split_part('branch', "'i'", 1) }} as stem
from {{ ref('loans') }}
""",
    "models/log.sql": """
{{ config(materialized='incremental', unique_key='id') }}
select id, lent_on from {{ ref('loans') }}
{% if is_incremental() %}where lent_on > (select max(lent_on) from {{ this }}) or fine > 0{% endif %}
""",
    "models/marts/by_member_v1.sql": """
{{ config(alias='member_totals') }}
select contact, {{ dbt.listagg('branch') }} as branches, {{ totals(var('measures')) }}
from {{ ref('loans') }} join {{ ref('members') }} m on m.id = loans.member_id group by 1
""",
    "snapshots/history.sql": """
{% snapshot history %}
{{ config(unique_key='id', strategy='check', check_cols=['branch'], schema='past') }}
select id, branch from {{ ref('loans') }}
{% endsnapshot %}
""",
    "snapshots/more.yml": """
snapshots:
  - name: fines
    relation: ref('loans')
    config: {unique_key: id, strategy: check, check_cols: all}
""",
    "tests/no_refunds.sql": "select id from {{ ref('loans') }} where fine < 0",
    "models/schema.yml": """
sources:
  - name: main
    tables:
      - name: raw_members
        columns: [{name: id, data_tests: [unique]}]
models:
  - name: loans
    config: {meta: {owner: desk}, tags: [core]}
    columns:
      - name: member_id
        data_tests:
          - not_null: {config: {where: days > 0}}
          - relationships: {arguments: {to: "ref('raw_members')", field: id}}
      - name: branch
        data_tests: [{accepted_values: {arguments: {values: [hill, bay]}}}]
      - name: days
        data_tests: [{at_most: {arguments: {other: charge}}}]
  - name: by_member
    columns: [{name: contact, data_tests: [unique]}]
    versions: [{v: 1}]
exposures:
  - {name: board, type: dashboard, owner: {name: BI}, depends_on: ["ref('by_member')"]}
""",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("library"), None)
    for path, text in FILES.items():
        project.write(path, text)
    command = program("dbt", "dbt")
    # Once the tables are built, dbt compiles the incremental branch and can list columns.
    for args in (["deps"], ["seed"], ["build"], ["docs", "generate"]):
        env = {**os.environ, "DO_NOT_TRACK": "1"}
        run = [command, *args, "--profiles-dir", "."]
        done = subprocess.run(run, cwd=project.root, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return project


def lineage(root, compiled):
    """How it was read, and for each asset all that we know of it."""
    with Workspace(root, None, options=Options(compiled=compiled)).open() as scanned:
        graph, found = scanned.graph, {}
        for asset, node in graph.declared:
            # dbt's tests return whole rows, and ours only what they test.
            is_test = asset.kind == "test"
            uses = [use for use in graph.uses(node) if not is_test or (use.column and not use.flow.starred)]
            found[asset.id] = {
                "names": (asset.name, asset.path, str(asset.relation), asset.owners, asset.behaviour),
                "parents": set(asset.depends_on),
                "columns": None if is_test else [column.name for column in graph.base[node].schema.columns],
                "reads": {(use.source.id, use.column, None if is_test else use.output) for use in uses},
                "gaps": graph.gaps_of(node),
            }
        return graph.assumptions[0], found


def test_our_rendering_and_dbts_give_the_same_lineage(built):
    (ours_said, ours), (theirs_said, theirs) = lineage(built.root, False), lineage(built.root, True)
    assert "rendered from source" in ours_said
    assert "read from target/manifest.json" in theirs_said
    assert len(ours) == 19
    assert ours == theirs


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("models/portable.sql", "as age", "as days_out"),
        ("models/new.sql", "", "select 1 as one"),
        ("macros/sums.sql", "sum(", "max("),
        ("kit/macros/tidy.sql", "town", "id"),
        ("seeds/raw_members.csv", "Alder", "Birch"),
        ("dbt_project.yml", "rate: 3", "rate: 4"),
        ("dbt_project.yml", "only_late: false", "only_late: true"),
        ("dbt_project.yml", "[days, fine]", "[days, fine, charge]"),
        ("dbt_project.yml", "+schema: marts", "+schema: core"),
        ("models/schema.yml", "other: charge", "other: fine"),
        ("models/schema.yml", "where: days > 0", "where: fine > 0"),
        ("models/schema.yml", "ref('by_member')", "ref('log')"),
        ("snapshots/more.yml", "check_cols: all", "check_cols: [fine]"),
        ("snapshots/more.yml", "ref('loans')", "ref('log')"),
    ],
)
def test_an_edit_makes_the_artifacts_stale(built, tmp_path, path, old, new):
    shutil.copytree(built.root, tmp_path / "copy")
    copy = Project(tmp_path / "copy", None)
    assert "read from target/manifest.json" in copy.client.scan().assumptions[0]
    copy.write(path, FILES.get(path, "").replace(old, new))
    first, second, *_ = copy.client.scan().assumptions
    assert "target/manifest.json is stale" in first
    assert "rendered from source" in second
