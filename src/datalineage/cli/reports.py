"""An impact report in the format that was asked for, and the exit code that its gate gives."""

import typer

from datalineage.cli.options import ReportFormat
from datalineage.cli.output import emit, show, tell, width
from datalineage.models import ImpactReport
from datalineage.models.gate import Gate

_NAMED = 5


def rendered(report: ImpactReport, gate: Gate | None, format: ReportFormat, everything: bool) -> str:
    from datalineage.render import data
    from datalineage.render.impact import impact_lines
    from datalineage.render.markdown import to_markdown

    match format:
        case ReportFormat.text:
            return "\n".join(line.plain.rstrip() for line in impact_lines(report, width(), everything))
        case ReportFormat.markdown:
            return to_markdown(report, everything, gate=gate if report.base else None)
        case ReportFormat.json:
            return data.to_json(report, gate)
        case ReportFormat.csv:
            return data.to_csv(report)
        case ReportFormat.sarif:
            return data.to_sarif(report)
        case ReportFormat.codequality:
            return data.to_code_quality(report)


def print_report(report: ImpactReport, gate: Gate | None, format: ReportFormat, everything: bool) -> None:
    from datalineage.render.impact import impact_lines

    if format is ReportFormat.text:
        show(impact_lines(report, width(), everything))
    else:
        emit(rendered(report, gate, format, everything))


def exit_by(gate: Gate | None, way_out: str | None = None) -> None:
    """`way_out` introduces the line that would acknowledge what blocks."""
    if gate is None:
        return
    flag = f"--fail-on {','.join(gate.fail_on)}"
    if gate.tripped:
        tell(f"failed: {flag} is tripped by {_some(gate.blocking)}.")
        if way_out:
            tell(way_out)
            tell(gate.acknowledgement)
        raise typer.Exit(1)
    if gate.acknowledged:
        tell(f"passed: all that trips {flag} is acknowledged: {_some(gate.acknowledged)}.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
