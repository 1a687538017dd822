"""An impact report as Markdown."""

import re

from datalineage.models import AffectedAsset, ImpactReport, Verdict
from datalineage.render.plain import clean, place, tally

_MOST_ROWS = 50


def to_markdown(report: ImpactReport, everything: bool = False) -> str:
    counts = " · ".join(text for _, text in tally(report))
    lines = [f"### {_code('; '.join(map(str, report.changes)))}: severity {report.severity}", "", counts]
    for verdict in (Verdict.BREAKING, Verdict.INDIRECT, Verdict.UNKNOWN):
        if items := report.with_verdict(verdict):
            lines += ["", f"#### {verdict.capitalize()}", "", *_table(items, everything)]
    for title, entries in (
        ("Gaps", [f"{gap} {gap.remedy}" for gap in report.gaps]),
        ("Severity", [f"+{factor.points} {factor.reason}" for factor in report.severity_factors]),
        ("Assumed", report.assumptions),
    ):
        if entries:
            shown = entries if everything else entries[:_MOST_ROWS]
            lines += ["", f"#### {title}", "", *(f"- {_text(entry)}" for entry in shown)]
    if report.ruled_out:
        table = _table(report.ruled_out, everything)
        lines += ["", f"<details><summary>{len(report.ruled_out)} ruled out</summary>", "", *table, "", "</details>"]
    return "\n".join(lines)


def _table(items: list[AffectedAsset], everything: bool) -> list[str]:
    shown = items if everything else items[:_MOST_ROWS]
    rows = [
        [_code(item.name), _text(item.reason), _code(place(item)), ", ".join(map(_code, item.owners))] for item in shown
    ]
    lines = ["| Asset | Why | Where | Owner |", "|---|---|---|---|", *(f"| {' | '.join(row)} |" for row in rows)]
    return lines + ["", f"And {len(items) - len(shown)} more."] * (len(shown) < len(items))


def _code(text: str) -> str:
    text = clean(text).replace("\\|", "|").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _text(text: str) -> str:
    """No markup, link or mention. An underscore inside a word is none of those."""
    escaped = re.sub(r"[\\`*\[\]<>|~&$!#]|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", clean(text))
    return re.sub(r"(@|://|www(?=\.))", "\\1&#8203;", escaped)
