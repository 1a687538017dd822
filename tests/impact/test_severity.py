import pytest

READS_NOTE = "select note from {{ source('raw', 'orders') }}"


def factors(report):
    return [(factor.points, factor.reason) for factor in report.severity_factors]


def test_nothing_affected_is_no_severity(dbt):
    dbt.model("notes", READS_NOTE, tags=["critical"])
    report = dbt.impact("raw.orders.id")
    assert (report.severity, report.severity_factors, report.has_critical_path_impact) == ("none", [], False)


def test_every_point_has_its_sentence(dbt):
    dbt.source("orders", columns={"note": {"meta": {"pii": True}}})
    notes = dbt.model("notes", READS_NOTE)
    dbt.exposure("board", notes, maturity="high")
    dbt.exposure("churn", notes, type="ml")
    report = dbt.impact("raw.orders.note")
    assert factors(report) == [
        (20, "1 asset breaks."),
        (4, "2 assets are affected indirectly."),
        (30, "1 critical asset is affected: board (maturity: high)."),
        (20, "1 ML model is affected: churn."),
        (14, "1 dashboard is affected: board."),
        (15, "Personal data is involved: raw.orders.note."),
        (5, "1 broken asset has no declared owner."),
    ]
    assert (report.severity, report.severity_score, report.has_critical_path_impact) == ("critical", 108, True)


def test_what_cannot_be_ruled_out_counts_half(dbt):
    dbt.exposure("board", dbt.model("copy", "select * from {{ source('raw', 'orders') }}"))
    assert (7, "1 dashboard may be affected: board.") in factors(dbt.impact("raw.orders.note"))


@pytest.mark.parametrize(
    ("fields", "settings", "critical"),
    [
        ({"tags": ["critical"]}, "", True),
        ({"config": {"tags": "tier_1"}}, "", True),
        ({"meta": {"tier": 1}}, "", True),
        ({"config": {"meta": {"tier": "gold"}}}, "", True),
        ({}, 'critical = ["not*"]', True),
        ({"tags": ["finance"]}, 'critical = ["tag:finance"]', True),
        ({"tags": ["non-critical", "tier_10"], "meta": {"tier": 3, "critical": False}}, "", False),
    ],
)
def test_the_critical_path_follows_tags_tiers_and_settings(dbt, fields, settings, critical):
    dbt.model("notes", READS_NOTE, **fields)
    dbt.write("datalineage.toml", settings)
    assert dbt.impact("raw.orders.note").has_critical_path_impact is critical
