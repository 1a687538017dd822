"""Work out a project's SQL dialect from what the repository says, or failing that from the SQL itself."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from datalineage.engine.dialects import DIALECTS, Rules, find_dialect
from datalineage.sources.protocol import Project
from datalineage.sources.snapshot import UnreadableFileError
from datalineage.sources.text import decode

_SQLFLUFF = r"(?ms)^\[(?:tool\.)?sqlfluff(?:\.core)?\][^\[]*?^\s*dialect\s*=\s*['\"]?([\w-]+)"
_JDBC = r"jdbc:(\w+):"
# In order of trust: the file's name, and what names the dialect in it.
_STATEMENTS = (
    (r"\.sqlfluff|\.sqruff|setup\.cfg|tox\.ini|pyproject\.toml", _SQLFLUFF),
    (r"(?:sqlmesh\.|config\.)ya?ml", r"(?s)model_defaults:.*?dialect:\s*['\"]?(\w+)"),
    (r"profiles\.ya?ml", r"(?m)^\s+type:\s*['\"]?(\w+)"),
    (r"flyway\.(?:conf|toml)|liquibase\.properties", _JDBC),
    (r"sqitch\.conf", r"engine\s*=\s*(\w+)"),
    (r"alembic\.ini", r"(?m)^sqlalchemy\.url\s*=\s*([a-z]+)"),
    (r".*\.sqlproj", r"Microsoft\.\w+\.(?:Tools\.Schema\.)?(Sql)"),
    (r"requirements.*\.txt|pyproject\.toml", r"\bdbt-(\w+)"),
)
_SIGNS = {
    "bigquery": r"`[\w-]+\.[\w-]+(?:\.[\w*-]+)?`|\b(?:int64|float64|safe_cast|safe_divide|_table_suffix)\b",
    "snowflake": r"\b(?:lateral\s+flatten|timestamp_[nl]tz|object_construct|iff\s*\(|transient|use\s+warehouse)",
    "tsql": r"(?m)^[ \t]*go\s*$|\b(?:nvarchar|nolock|nocount|datetime2)\b|\[dbo\]|\bdbo\.|\bselect\s+top\s+\d",
    "postgres": r"\b(?:plpgsql|jsonb|bigserial|serial|search_path|timestamptz|owner\s+to)\b",
    "redshift": r"\b(?:distkey|sortkey|diststyle|iam_role)\b",
    "mysql": r"\b(?:auto_increment|engine\s*=\s*innodb|on\s+duplicate\s+key)\b|(?m:^delimiter\s)",
    "spark": r"\b(?:lateral\s+view|insert\s+overwrite|stored\s+as|using\s+delta|tblproperties)\b",
    "oracle": r"\b(?:varchar2|from\s+dual|rownum)\b",
    "clickhouse": r"\b(?:\w*mergetree|lowcardinality|array\s+join)\b",
    "duckdb": r"\b(?:read_csv(?:_auto)?|read_parquet|list_transform|struct_pack)\s*\(",
    "trino": r"\b(?:external_location|approx_distinct|json_parse)\b",
}
_NOT_TSQL = r"\b(?:using\s+delta|tblproperties|create\s+or\s+replace|if\s+not\s+exists\s+[\w{$`])|\.\{"
_SAMPLE = 4_000


def stated_dialect(project: Project) -> tuple[Rules, str] | None:
    """The dialect, and the file that names it. A file that names several says nothing."""
    nearby = sorted((path for path in project.files if path.count("/") <= 2), key=lambda path: path.count("/"))
    for name, pattern in _STATEMENTS:
        is_wanted = re.compile(rf"(?:.*/)?(?:{name})", re.I).fullmatch
        for path in filter(is_wanted, nearby):
            with suppress(UnreadableFileError):
                said = re.findall(pattern, decode(project.snapshot.read(path, 1_000_000)))
                found = {find_dialect("tsql" if word == "Sql" else word) for word in said} - {None}
                if len(found) == 1 and (rules := found.pop()):
                    return rules, path
    return None


def guessed_dialect(texts: Iterable[str]) -> Rules | None:
    votes = Counter[str]()
    signs = {name: re.compile(pattern) for name, pattern in _SIGNS.items()}
    for text in texts:
        sample = re.sub(r"--[^\n]*|'[^'\n]*'", " ", text[:_SAMPLE].lower())
        if re.search(_NOT_TSQL, sample):  # Others borrow its GO.
            sample = re.sub(r"(?m)^[ \t]*go\s*$", "", sample)
        votes.update(name for name, sign in signs.items() if sign.search(sample))
    return DIALECTS[votes.most_common(1)[0][0]] if votes else None
