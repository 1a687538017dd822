"""JSON, CSV and SARIF: results for other programs."""

import csv
import io
import json
from typing import Any
from urllib.parse import quote

import msgspec

from datalineage._version import __version__
from datalineage.models import SCHEMA_VERSION, AffectedAsset, Asset, ImpactReport, Lineage, ScanReport, Verdict

_SARIF_RULES = {
    Verdict.BREAKING: ("error", "The asset's own code stops working."),
    Verdict.INDIRECT: ("warning", "The asset's columns, values or rows change, or it sits below something broken."),
    Verdict.UNKNOWN: ("note", "Code that could not be read may touch the change."),
}


def to_json(result: ImpactReport | ScanReport | Lineage | list[Asset]) -> str:
    body: dict[str, Any] = msgspec.to_builtins({"assets": result} if isinstance(result, list) else result)
    if isinstance(result, ImpactReport):
        body["severity_score"] = result.severity_score
        body["direct_consumers"] = [item for item in body["all_affected"] if item["direct"]]
    return json.dumps({"schema_version": SCHEMA_VERSION, **body}, indent=2)


def to_csv(report: ImpactReport) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["verdict", "name", "tool", "kind", "path", "line", "impact_type", "reason", "via", "owners", "id"])
    for item in (*report.all_affected, *report.ruled_out):
        path, line = (item.evidence[0].path, str(item.evidence[0].line)) if item.evidence else (item.path, "")
        cells = [item.verdict, item.name, item.tool, item.kind, path, line, item.impact_type, item.reason]
        writer.writerow(map(_inert, [*cells, " > ".join(item.via), "; ".join(item.owners), item.id]))
    return out.getvalue().rstrip("\n")


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, and every owner starts with @."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell[:1] in ("\t", "\r") else cell


def to_sarif(report: ImpactReport) -> str:
    rules = [{"id": verdict.value, "shortDescription": {"text": text}} for verdict, (_, text) in _SARIF_RULES.items()]
    run = {
        "tool": {"driver": {"name": "DataLineage", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(item) for item in report.all_affected],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_result(item: AffectedAsset) -> dict[str, Any]:
    locations = []
    for place in item.evidence[:1]:
        region = {"startLine": place.line}
        if place.length:
            region |= {"startColumn": place.column, "endColumn": place.column + place.length}
        uri = quote(place.path, errors="surrogateescape")
        locations.append({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})
    # In a SARIF message, square brackets make a link and braces a placeholder.
    text = f"{item.name}: {item.reason}".translate({91: "\\[", 93: "\\]", 123: "{{", 125: "}}"})
    level = _SARIF_RULES[item.verdict][0]
    return {"ruleId": item.verdict.value, "level": level, "message": {"text": text}, "locations": locations}
