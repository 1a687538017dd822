"""Which strings a statement needs in order to bind, or to name a table or a file. Any other may be personal data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from datalineage.engine.dialects import words
from datalineage.engine.sql.expressions import DATE_PART

_NAMES = words(
    "IDENTIFIER TABLE QUERY_TABLE TABLE_CHANGES NEXTVAL CURRVAL OBJECT_ID SP_RENAME STRUCT_EXTRACT TO_REGCLASS"
)
_FILE_FUNCTION = re.compile(r"READ_\w+|\w+_SCAN|GLOB|S3|URL|FILE|CLOUD_FILES|OPENROWSET")
_JSON_FUNCTION = re.compile(
    r"JSONB?_(?:EXTRACT|VALUE|QUERY|PATH)\w*|JSONEXTRACT\w*|GET(?:_PATH|_JSON_OBJECT)?|JSON_TUPLE"
)
_TIME_FUNCTION = re.compile(r"DATE|TIME|TRUNC|EXTRACT|_DAY")
_BEFORE_FILE = words("FROM JOIN TO INTO INPATH INFILE OUTFILE LOCATION DIRECTORY URI URIS URL PATH EXTERNAL_LOCATION")
_FILE = re.compile(
    r"\w+://\S*|[@/~.][^\n]*|[^\s@]*/\S*|[^@\n]*\.(?:csv|tsv|parquet|\w*json\w*|gz|zst|txt|avro|orc|xlsx)"
)
_INTERVAL = re.compile(r"[-+\d\s.:]*(?:[a-z]+[-+\d\s.:]*){0,7}", re.I)
_JSON_PATH = re.compile(r"(?:(?:lax|strict) )?\$(?:[.\[][^@?=]*)?")
_RUNS = words("UNLOAD QUERY DBLINK DBLINK_EXEC OPENQUERY EXTERNAL_QUERY CROSSTAB EXEC EXECUTE TO_QUERY")
_BUILDS = words("EXECUTE PREPARE SP_EXECUTESQL :=")
_CODE = re.compile(r"[\s(]*(?:select|with|insert|update|delete|merge|create|alter|drop|begin|declare|call)\b", re.I)


@dataclass(slots=True)
class Bracket:
    """`name` is the word before it, and `commas` counts its entries so far. It `pivots` after DuckDB's PIVOT."""

    name: str
    commas: int = 0
    pivots: bool = False


def is_code(value: str, before: Sequence[str], inside: Sequence[Bracket], is_body: bool) -> bool:
    """Whether the string is SQL that will run. A body is in dollar quotes."""
    last = before[-1] if before else ""
    if is_body and (last in ("AS", "DO", "IMMEDIATE") or (before and before[0] == "DO")):
        return True
    runs = inside[-1].name in _RUNS or last in ("AS", "DO") or not _BUILDS.isdisjoint(before[-4:])
    assigns = before[:1] in (["SET"], ["DECLARE"], ["LET"])
    return (runs or assigns) and bool(_CODE.match(value))


def is_needed(value: str, before: Sequence[str], after: Sequence[str], inside: Sequence[Bracket], dialect: str) -> bool:
    """`before` are all the words so far, `after` the next few, and `inside` the open brackets, outermost first."""
    third, second, last = ("", "", "", *before[-3:])[-3:]
    call, names = inside[-1], [bracket.name for bracket in inside[-4:]]
    if last == "INTERVAL" or list(after) == [":", ":", "INTERVAL"] or list(after[:2]) == ["AS", "INTERVAL"]:
        return bool(_INTERVAL.fullmatch(value))
    if call.name in _NAMES or before[:1] == ["SP_RENAME"] or before[1:2] == ["SP_RENAME"] or "COLUMNS" in names:
        return True
    if list(after) == [":", ":", "REGCLASS"] or (last == "AS" and dialect in ("mysql", "tsql", "duckdb")):
        return True
    if "IN" in names[1:]:
        owner = inside[-len(names) + names.index("IN", 1) - 1]
        if owner.name == "PIVOT" or owner.pivots:
            return True
    if last in ("LIKE", "ILIKE", "TO") and (second == "*" or (third == "*" and second in ("NOT", "SIMILAR"))):
        return True  # `* like 'a%'` picks columns.
    if before[:1] == ["SET"] and "SEARCH_PATH" in before[1:3]:
        return True
    if _is_key(value, (third, second, last), after, call):
        return True
    if DATE_PART.fullmatch(value) and _TIME_FUNCTION.search(call.name):
        return True
    return _is_file(value, before, inside)


def _is_key(value: str, before: tuple[str, str, str], after: Sequence[str], call: Bracket) -> bool:
    """A path into JSON, or the name of a struct's field."""
    third, second, last = before
    if _JSON_PATH.fullmatch(value) or (last in (">", ">>") and second in ("-", "#")):
        return True
    if (third, second, last) == ("PATH", "=", ">") or (last == "[" and after[:1] == ["]"] and call.name == "[]"):
        return True
    if _JSON_FUNCTION.fullmatch(call.name):
        return call.commas > 0
    if call.name == "NAMED_STRUCT":
        return call.commas % 2 == 0
    return last in ("{", ",") and after[:1] == [":"] and after[1:2] != [":"]


def _is_file(value: str, before: Sequence[str], inside: Sequence[Bracket]) -> bool:
    call = inside[-2] if inside[-1].name == "[" else inside[-1]
    if _FILE_FUNCTION.fullmatch(call.name) and not call.commas:
        return True
    # Past the other entries of a list, and the sign in `uris = [`.
    said = [word for word in before[-40:] if word not in ("'", ",", "[", "=", ">")]
    if not said or said[-1] not in _BEFORE_FILE or said[-2:-1] in (["DISTINCT"], ["SIMILAR"]):
        return False
    is_column = before[-1] in ("=", ">") and call.name not in ("OPTIONS", "WITH", "FILES") and before[0] != "CREATE"
    return not is_column and call.name not in ("TRIM", "SUBSTRING", "EXTRACT") and bool(_FILE.fullmatch(value))
