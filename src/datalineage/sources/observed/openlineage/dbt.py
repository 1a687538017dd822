"""dbt reports a model's query apart from its table, or else the statements that built it under another name."""

import re
from collections.abc import Iterable

from datalineage.models.observed import Name
from datalineage.sources.observed.openlineage import facets
from datalineage.sources.observed.openlineage.records import Record

_BACKTICKS = ("bigquery", "spark", "databricks", "hive", "mysql")
_ASIDE = re.compile(r"""/\*.*?(?:\*/|\Z)|--[^\n]*|'(?:[^'\\]|\\.)*+'|"[^"]*"|`[^`]*`""", re.S)
_CREATE = re.compile(
    r"\bcreate\b[\w\s]{0,80}?\b(?:table|view)\b[^;]{0,20000}?\bas\s*+(?=\(|select\b|with\b)([^;]*)", re.I
)


def built_query(parts: Iterable[Record]) -> facets.Query | None:
    """The query of the first statement that creates something from one, which is the model's own."""
    for record in parts:
        facet = record.job_facets.facet("sql", facets.Query)
        if facet and (match := _CREATE.search(_ASIDE.sub(_blank, facet.query))):
            return facets.Query(facet.query[match.start(1) : match.end(1)].strip(), facet.dialect)
    return None


def _blank(aside: re.Match[str]) -> str:
    return " " * len(aside[0])


def as_table(target: Name, query: str, dialect: str) -> str:
    quote = "`" if dialect in _BACKTICKS else '"'

    def spell(part: str) -> str:
        bare = dialect == "snowflake" and re.fullmatch(r"[A-Za-z_]\w*", part)  # as dbt leaves them there
        return part if bare else quote + part.replace(quote, quote * 2) + quote

    return f"create table {'.'.join(map(spell, target))} as\n{query}"
