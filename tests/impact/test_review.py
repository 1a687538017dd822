from pathlib import Path

import pytest
import yaml
from projects import item


def load(name):
    return yaml.safe_load(Path(__file__).with_name(name).read_bytes())


CASES = load("review_cases.yml") | load("review_script_cases.yml")
SCHEMA = """
create table raw.orders (id int, customer_id int, status text, qty int, price int);
create table raw.people (id int, name text, region text);
"""


DBT_CASES = load("review_dbt_cases.yml")
SHOP = {
    "dbt_project.yml": "{name: shop, profile: shop, models: {shop: {+materialized: table}}}",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
    "seeds/loans.csv": "id,days,town\n1,7,Alder\n",
    "models/stg.sql": "select id, days, town from {{ ref('loans') }}",
}


def affected(report):
    return {found.name: found.verdict.value for found in report.all_affected}


@pytest.mark.parametrize("name", CASES)
def test_case(project, name):
    case = CASES[name]
    project.dialect = case.get("dialect", "duckdb")
    report = project.review({"schema.sql": SCHEMA, **case["files"]})
    assert affected(report) == case.get("affected", {})
    assert sorted(map(str, report.changes)) == sorted(case.get("changes", []))


@pytest.mark.parametrize("name", DBT_CASES)
def test_dbt_case(project, name):
    case = DBT_CASES[name]
    report = project.review({**SHOP, **case["files"]})
    assert affected(report) == case.get("affected", {})
    assert sorted(map(str, report.changes)) == sorted(case.get("changes", []))
    if "selector" in case:
        assert report.selectors == {".": case["selector"]}


def test_an_edited_case_list_is_shown_before_and_after(project):
    query = """create table a as
with tiers as (
    select
        id,
        case
            when status in ({}) then 'open'
            else 'closed'
        end as state,
        qty
    from raw.orders
)
select id, state, qty from tiers"""
    (change,) = project.review(
        {"schema.sql": SCHEMA, "a.sql": [query.format("'new'"), query.format("'new', 'held'")]}
    ).changes
    assert (str(change), str(change.location)) == ("change the logic of a.state", "a.sql:5")
    assert change.old_code == "case\n    when status in ('new') then 'open'\n    else 'closed'\nend as state"
    assert change.new_code == change.old_code.replace("'new'", "'new', 'held'")


def test_each_change_points_at_its_line(project):
    old = "create table a as select\nid,\nqty,\nprice,\nstatus\nfrom raw.orders\nwhere qty > 0"
    new = "create table a as select\nid as k,\nprice,\nstatus,\n1 as one\nfrom raw.orders\nwhere qty > 1"
    changes = project.review({"schema.sql": SCHEMA, "a.sql": [old, new]}).changes
    lines = {"rename a.id -> k": 2, "drop a.qty": 3, "add a.one": 5, "change the rows of a": 7}
    assert {str(change): change.location.line for change in changes} == lines
    assert (changes[-1].old_code, changes[-1].new_code) == ("where qty > 0", "where qty > 1")


def test_a_secret_in_an_edited_expression_is_masked(project):
    query = "create table a as select f(token := '{}') as x"
    (change,) = project.review({"a.sql": [query.format("hunter2"), query.format("hunter3")]}).changes
    assert "hunter" not in f"{change.old_code} {change.new_code} {change.location.code}"
    assert "token" in change.new_code


def test_paths_lead_from_the_edit(project):
    files = {
        "models/a.sql": ["select id from {{ ref('stg') }}", None],
        "models/b.sql": "select id from {{ ref('a') }}",
        "models/c.sql": "select id from {{ ref('b') }}",
        "models/d.sql": [None, "select nope from {{ ref('stg') }}"],
    }
    report = project.review({**SHOP, **files})
    assert {found.name: found.via for found in report.all_affected} == {"b": ["a"], "c": ["a", "b"], "d": []}
    assert [found.name for found in report.direct_consumers] == ["b"]


def test_code_that_may_touch_anything_is_a_standing_unknown(project):
    project.dialect = "postgres"
    files = {
        "a.sql": ["create table a as select 1 as x", "create table a as select 2 as x"],
        "dynamic.sql": "do $$ begin execute 'delete from ' || name; end $$",
        "b.sql": "create table b as select from from a where",
    }
    report = project.review(files)
    assert {found.name: found.standing for found in report.all_affected} == {"job:dynamic": True, "b": False}


def test_an_edited_model_that_the_target_disables_is_a_gap(project):
    model = "{{ config(enabled=var('extras', false)) }} select %d as x"
    report = project.review({**SHOP, "models/a.sql": [model % 1, model % 2]})
    assert (report.changes, [(gap.path, gap.kind) for gap in report.gaps]) == ([], [("models/a.sql", "disabled")])


def test_personal_data_counts_though_the_edit_removes_its_tag(project):
    files = {
        "models/a.yml": ["models: [{name: stg, columns: [{name: town, tags: [pii]}]}]", None],
        "models/a.sql": ["select town from {{ ref('stg') }}", "select upper(town) as town from {{ ref('stg') }}"],
        "models/b.sql": "select town from {{ ref('a') }}",
    }
    report = project.review({**SHOP, **files})
    assert "Personal data is involved: a.town and b.town." in [factor.reason for factor in report.severity_factors]
    assert item(report, "b").verdict == "indirect"


def test_each_dbt_project_has_its_own_selector(project):
    files = {f"{name}/{path}": text.replace("shop", name) for name in ("one", "two") for path, text in SHOP.items()}
    files["one/models/stg.sql"] = [SHOP["models/stg.sql"], SHOP["models/stg.sql"] + " where days > 1"]
    files["two/models/b.sql"] = "select id from {{ ref('one', 'stg') }}"
    assert project.review(files).selectors == {"one": "stg", "two": "b"}


@pytest.mark.parametrize(("taken", "gaps"), [("false", [("models/a.sql", 3)]), ("true", [])])
def test_an_edit_in_a_branch_that_is_not_taken_is_a_gap(project, taken, gaps):
    model = "select id from {{ ref('stg') }}\n{% if var('backfill', TAKEN) %}\nwhere days > N\n{% endif %}"
    report = project.review({**SHOP, "models/a.sql": [model.replace("TAKEN", taken).replace("N", n) for n in "12"]})
    assert [(gap.path, gap.line) for gap in report.gaps] == gaps
    assert bool(report.changes) != bool(gaps)


def test_edited_settings_are_shown_and_a_kept_table_is_noted(project):
    model = "{{ config(materialized='incremental', unique_key='%s') }} select %s from {{ ref('stg') }}"
    report = project.review({**SHOP, "models/a.sql": [model % ("id", "id, days"), model % ("days", "days")]})
    assert (report.changes[-1].old_code, report.changes[-1].new_code) == ("unique_key: id", "unique_key: days")
    assert report.assumptions[0].startswith("The columns of a change.")
