import gzip
import json

import pytest
from projects import Dbt, item, verdicts

from datalineage.models import AmbiguousNameError, UnknownAssetError

ORDERS = "{{ source('raw', 'orders') }}"


def test_an_asset_answers_to_its_name_its_id_and_its_relation(dbt):
    uid = dbt.model("orders", f"select id from {ORDERS}", relation_name='"db"."main"."fct"')
    names = ["orders", "ORDERS", uid, "main.fct", "FCT", '"db"."main"."fct"', "models/orders.sql"]
    assert {dbt.client.asset(name).id for name in names} == {uid}
    assert dbt.client.asset("db.raw.orders").kind == "source"


def test_a_break_points_into_the_model_file_not_the_compiled_sql(dbt):
    raw = f"\n\n{{{{ config() }}}}\nselect\n    {{{{ cents('amount') }}}} as total,\n      note\nfrom {ORDERS}\n"
    dbt.model("m", raw, compiled=f"\n\n\n\n\nselect\n    round(\n amount / 100\n) as total,\n  note\nfrom {ORDERS}")
    dbt.write("models/m.sql", raw)
    places = [item(dbt.impact(f"raw.orders.{name}"), "m").evidence[0] for name in ("amount", "note")]
    assert [(p.path, p.line, p.code[p.column - 1 :][: p.length]) for p in places] == [
        ("models/m.sql", 5, "amount"),
        ("models/m.sql", 6, "note"),
    ]


def test_a_break_inside_a_loop_points_at_the_sql_not_at_the_loop(dbt):
    raw = f"select\n{{% for status in all %}}\nsum(status = '{{{{ status }}}}'),\n{{% endfor %}}\n1 from {ORDERS}"
    dbt.model("m", raw, compiled=f"select\n\nsum(status = 'a') as a,\n\nsum(status = 'b') as b,\n\n1 from {ORDERS}")
    assert [(p.line, p.column) for p in item(dbt.impact("raw.orders.status"), "m").evidence] == [(3, 5)]


def test_a_break_inside_a_macro_points_at_its_call_not_at_the_config(dbt):
    raw = f"{{{{ config(enabled=true) }}}}\n\n{{{{ tidy(\n{ORDERS[3:-3]}) }}}}"
    dbt.model("m", raw, compiled='\n\nselect status\nfrom "db"."raw"."orders"')
    assert [place.line for place in item(dbt.impact("raw.orders.status"), "m").evidence] == [3]


def test_an_ephemeral_model_is_an_asset_of_its_own(dbt):
    dbt.model("e", f"select id, note from {ORDERS}", config={"materialized": "ephemeral"}, relation_name=None)
    inlined = f"with __dbt__cte__e as (select id, note from {ORDERS}) select id from __dbt__cte__e"
    dbt.model("m", "select id from {{ ref('e') }}", compiled=inlined)
    assert dbt.drop("raw.orders.note") == {"e": "breaking", "m": "indirect"}
    assert (dbt.drop("e.id"), dbt.drop("e.note")) == ({"m": "breaking"}, {"m": "safe"})


def test_versions_share_a_name_that_means_the_latest(dbt):
    for version in (1, 2):
        fields = {"version": version, "latest_version": 2, "relation_name": f"db.main.m_v{version}"}
        dbt.model("m", f"select id from {ORDERS}", uid=f"model.shop.m.v{version}", **fields)
    assert [dbt.client.asset(name).id for name in ("m", "m.v1", "m_v1")] == [
        "model.shop.m.v2",
        *["model.shop.m.v1"] * 2,
    ]


def test_a_branch_that_dbt_did_not_compile_is_unknown_for_the_columns_that_it_names(dbt):
    raw = f"select id from {ORDERS}\n{{% if is_incremental() %}}\nwhere amount > 0\n{{% endif %}}"
    dbt.model("m", raw, compiled=f"select id from {ORDERS}", config={"materialized": "incremental"})
    report = dbt.impact("raw.orders.amount")
    assert (verdicts(report), str(report.gaps[0])[:14]) == ({"m": "unknown"}, "models/m.sql:2")
    assert dbt.drop("raw.orders.note") == {"m": "safe"}


def test_so_is_a_branch_inside_a_macro(dbt):
    body = "{% macro since(c) %}{% if is_incremental() %}where {{ c }} > 0 and status = 'a'{% endif %}{% endmacro %}"
    dbt.manifest["macros"] = {"macro.shop.since": {"macro_sql": body}}
    parents = {"nodes": ["source.shop.raw.orders"], "macros": ["macro.shop.since"]}
    raw, compiled = f"select id from {ORDERS} {{{{ since('amount') }}}}", f"select id from {ORDERS}"
    dbt.model("m", raw, compiled=compiled, depends_on=parents, config={"materialized": "incremental"})
    assert [dbt.drop(f"raw.orders.{name}")["m"] for name in ("amount", "status", "note")] == [
        "unknown",
        "unknown",
        "safe",
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"config": {"materialized": "incremental", "unique_key": ["id", "note"]}},
        {"config": {"materialized": "table", "indexes": [{"columns": ["note"]}]}},
        {"config": {"contract": {"enforced": True}}, "columns": {"note": {}}},
        {"kind": "snapshot", "config": {"strategy": "check", "unique_key": "id", "check_cols": ["note"]}},
    ],
)
def test_configuration_reads_columns_too(dbt, fields):
    dbt.model("m", f"select * from {ORDERS}", **fields)
    assert (dbt.drop("raw.orders.note"), dbt.drop("raw.orders.status")) == ({"m": "breaking"}, {"m": "indirect"})


def test_a_freshness_check_breaks_without_its_source(dbt):
    dbt.source("orders", loaded_at_field="note", freshness={"warn_after": {"count": 1, "period": "day"}})
    dbt.model("m", f"select id from {ORDERS}")
    assert dbt.drop("raw.orders.note") == {"freshness_raw.orders": "breaking", "m": "safe"}


def test_a_built_in_test_reads_its_column_even_uncompiled(dbt):
    model = dbt.model("m", f"select id, note from {ORDERS}")
    fields = {"raw_code": "{{ test_unique() }}", "column_name": "id", "test_metadata": {"name": "unique"}}
    dbt.add("nodes", "test", "unique_m_id", depends_on={"nodes": [model]}, **fields)
    dbt.write(
        "models/schema.yml",
        "models:\n  - name: other\n    columns:\n      - name: id\n  - name: m\n    columns:\n      - name: id\n",
    )
    assert str(item(dbt.impact("m.id"), "unique_m_id").evidence[0]) == "models/schema.yml:7"
    assert dbt.drop("m.note") == {"unique_m_id": "safe"}


def test_an_exposure_is_known_only_at_table_level(dbt):
    dbt.exposure("board", dbt.model("m", f"select id, amount from {ORDERS} where status = 'paid'"))
    assert dbt.drop("m.id") == {"board": "unknown"}
    assert dbt.drop("raw.orders.id") == {"m": "breaking", "board": "indirect"}
    assert dbt.logic("raw.orders.status") == {"m": "indirect", "board": "indirect"}
    assert dbt.drop("raw.orders.note") == {"m": "safe", "board": "safe"}
    assert verdicts(dbt.client.get_impact("m")) == {"board": "breaking"}


def test_a_metric_depends_on_its_own_measure_and_filter(dbt):
    model = dbt.model("m", f"select * from {ORDERS}")
    elements = {
        "entities": [{"name": "order", "expr": "id"}],
        "dimensions": [{"name": "status"}],
        "measures": [{"name": "revenue", "expr": "amount * 2"}, {"name": "orders", "expr": "1"}],
    }
    semantic = dbt.add("semantic_models", "semantic_model", "sm", depends_on={"nodes": [model]}, **elements)
    paid = {"where_filters": [{"where_sql_template": "{{ Dimension('order__status') }} = 'paid'"}]}
    for name, measure, where in (("sales", "revenue", None), ("paid", "orders", paid)):
        dbt.add(
            "metrics",
            "metric",
            name,
            depends_on={"nodes": [semantic]},
            type_params={"measure": {"name": measure}},
            filter=where,
        )
    assert dbt.logic("m.amount") == {"sm": "indirect", "sales": "indirect", "paid": "safe"}
    assert dbt.logic("m.status") == {"sm": "indirect", "sales": "safe", "paid": "indirect"}
    assert dbt.drop("m.amount") == {"sm": "breaking", "sales": "indirect", "paid": "indirect"}


def test_a_python_model_is_a_gap_that_keeps_its_catalog_columns(dbt):
    parents = {"nodes": ["source.shop.raw.orders"]}
    dbt.model("py", "def model(dbt, session): ...", language="python", depends_on=parents, listed="score float")
    dbt.model("m", "select score from {{ ref('py') }}")
    assert dbt.drop("raw.orders.note") == {"py": "unknown", "m": "unknown"}
    assert dbt.drop("py.score") == {"m": "breaking"}


def test_a_declared_dependency_is_an_edge_where_no_column_is_read(dbt):
    dbt.model("first", f"select id from {ORDERS}")
    dbt.model("second", "-- depends_on: {{ ref('first') }}\nselect 1 as one")
    assert dbt.drop("raw.orders.id") == {"first": "breaking", "second": "indirect"}
    assert dbt.drop("first.id") == {"second": "safe"}


def test_a_seed_and_a_source_on_one_table_are_one_table(dbt):
    dbt.add("nodes", "seed", "rates", relation_name='"db"."raw"."fx"', original_file_path="seeds/rates.csv")
    dbt.write("seeds/rates.csv", "\ufeffcode,rate\r\nEUR,1\r\n")
    dbt.source("fx")
    dbt.model("m", "select rate from {{ source('raw', 'fx') }}")
    assert (dbt.drop("rates.rate"), dbt.drop("raw.fx.code")) == ({"m": "breaking"}, {"m": "safe"})


def test_sql_files_and_dbt_are_one_graph(dbt):
    dbt.model("m", f"select id, note from {ORDERS}")
    dbt.write("scripts/export.sql", "create table export.notes as select note from main.m")
    assert dbt.drop("m.note") == {"export.notes": "breaking"}


def test_a_catalog_closes_a_star_over_an_unknown_source(dbt):
    dbt.source("events")
    dbt.model("m", "select * from {{ source('raw', 'events') }}", listed="a integer, b text")
    dbt.model("n", "select a from {{ ref('m') }}")
    assert dbt.client.asset("m").columns_complete
    assert dbt.drop("raw.events.a") == {"m": "indirect", "n": "breaking"}
    assert dbt.drop("raw.events.newer") == {"m": "indirect", "n": "safe"}


def test_a_catalog_that_is_older_than_the_code_taints_nothing_else(dbt):
    dbt.model("m", f"select id, newer from {ORDERS}")
    assert dbt.drop("raw.orders.note") == {"m": "safe"}
    assert dbt.drop("raw.orders.newer") == {"m": "breaking"}


def test_a_file_that_changed_since_dbt_compiled_is_unknown_without_its_project(dbt):
    dbt.model("m", f"select id from {ORDERS}")
    dbt.write("models/m.sql", f"select id, note from {ORDERS}")
    report = dbt.impact("raw.orders.note")
    assert (verdicts(report), [gap.kind for gap in report.gaps]) == ({"m": "unknown"}, ["stale"])


def test_two_projects_are_stitched_by_relation(tmp_path):
    Dbt(tmp_path, folder="core/", name="core").model("m", "select 1 as a, 2 as b", relation_name="db.raw.shared")
    marts = Dbt(tmp_path, folder="marts/", name="marts")
    marts.source("shared")
    marts.model("m", "select a from {{ source('raw', 'shared') }}")
    assert verdicts(marts.client.get_impact("model.core.m", "drop_column", "a")) == {"m": "breaking"}
    with pytest.raises(AmbiguousNameError, match=r"model\.core\.m or model\.marts\.m"):
        marts.client.asset("m")


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("manifest.json", lambda text: text.encode("utf-16")),
        ("manifest.json.gz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_a_manifest_can_stand_on_its_own(dbt, name, encode):
    dbt.model("m", f"select id from {ORDERS}", meta={"share": float("nan")})
    (dbt.root / "target/manifest.json").unlink()
    dbt.write(f"state/{name}", encode(json.dumps(dbt.manifest)))
    dbt.write("web/manifest.json", '{"name": "an app"}')
    assert dbt.drop("raw.orders.id") == {"m": "breaking"}
    assert dbt.client.scan().gaps == []


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: text[: len(text) // 2], "is cut short or is not JSON"),
        (lambda text: "", "is cut short or is not JSON"),
        (lambda text: "[1]", "is not a dbt manifest"),
        (lambda text: "[" * 200_000, "is not a dbt manifest"),
        (lambda text: text.replace("v12", "v6"), "is a v6 manifest"),
    ],
)
def test_a_damaged_manifest_is_a_gap_and_never_safe(dbt, damage, reason):
    dbt.model("m", f"select id from {ORDERS}")
    dbt.write("target/manifest.json", damage(json.dumps(dbt.manifest)))
    with pytest.raises(UnknownAssetError, match=f"target/manifest.json: the file {reason}"):
        dbt.client.asset("m")
    dbt.write("schema.sql", "create table raw.orders (id int)")
    assert list(dbt.drop("raw.orders.id").values()) == ["unknown"]


def test_a_damaged_catalog_leaves_the_sources_open(dbt):
    dbt.model("m", f"select id from {ORDERS}")
    dbt.write("target/catalog.json", '{"nodes": {')
    report = dbt.impact("raw.orders.id")
    assert (verdicts(report), [gap.path for gap in report.gaps]) == ({"m": "breaking"}, ["target/catalog.json"])
