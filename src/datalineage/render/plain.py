"""What every format for people shares."""

import re

from datalineage.models import AffectedAsset, ImpactReport, Location, Verdict

# Escape sequences could rewrite the terminal, and the others reorder or break the line.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clean(text: str) -> str:
    """One character for one, so that a caret still lines up."""
    return _CONTROL.sub(lambda match: " " if match[0].isspace() else "?", text)


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun[:-2] + "es" if noun.endswith("is") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def tally(report: ImpactReport) -> list[tuple[Verdict, str]]:
    words = {Verdict.BREAKING: "break", Verdict.SAFE: "ruled out"}
    return [(v, f"{len(report.with_verdict(v)):,} {words.get(v, v.value)}") for v in Verdict]


def label(item: AffectedAsset) -> str:
    """The part of `impact_type` in brackets."""
    return item.impact_type.partition("(")[2][:-1]


def place(item: AffectedAsset) -> str:
    """With no line where we only know the file."""
    first = item.evidence[0] if item.evidence else Location(item.path)
    return first.path if (first.line, first.column) == (1, 0) else str(first)
