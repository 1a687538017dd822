"""Reviews made by hand, for the tests of what shows them."""

from datalineage.models import AffectedAsset, ChangeType, ImpactReport, Location, SchemaChange, Severity, Verdict

DROP = SchemaChange("stg_orders", ChangeType.DROP_COLUMN, "note", location=Location("models/stg_orders.sql", 3))


def affected(name, verdict="breaking", **fields):
    defaults = {
        "id": f"model.shop.{name}",
        "tool": "dbt",
        "kind": "model",
        "path": f"models/{name}.sql",
        "impact_type": f"{verdict.upper()} (selected)",
        "reason": "it selects note",
        "via": ["stg_orders"],
        "direct": True,
        "evidence": [Location(f"models/{name}.sql", 7, 3, 4, "  note,")],
    }
    return AffectedAsset(name=name, verdict=Verdict(verdict), **defaults | fields)


def review_of(*items, **fields):
    defaults = {
        "changes": [DROP],
        "all_affected": [item for item in items if item.verdict != "safe"],
        "ruled_out": [item for item in items if item.verdict == "safe"],
        "gaps": [],
        "severity": Severity.MEDIUM,
        "severity_factors": [],
        "has_critical_path_impact": False,
        "assumptions": [],
        "base": "abc1234" + "0" * 33,
    }
    return ImpactReport(**defaults | fields)
