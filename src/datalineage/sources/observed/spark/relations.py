"""Which table, file or JDBC query a scan reads, and which one a command writes."""

import re
from dataclasses import dataclass
from typing import Literal

from datalineage.models.observed import FILE, Name
from datalineage.sources.locations import file_name
from datalineage.sources.observed.secrets import scrubbed
from datalineage.sources.observed.spark.trees import Node

_PART = r"(?:`(?:[^`]|``)+`|\w+)"
_DOTTED = rf"{_PART}(?:\.{_PART})*"
_QUOTED = re.compile(r"`(?:[^`]|``)+`(?:\.`(?:[^`]|``)+`)+")
_JDBC_PART = r'(?:"[^"]+"|`[^`]+`|\[[^\]]+\]|[\w$#]+)'
_JDBC = re.compile(r"JDBCRelation\((.*)\)(?: \[numPartitions=\d+\]|$)", re.S)
_SCANNED = re.compile(
    rf"(?:\w*Scan (?:JDBC v1 Relation from v2 scan|\w+) |\w*BatchScan |Relation )({_PART}(?:\.{_PART})+)(?= ?\[|\s*$)"
)
_V2_RELATION = re.compile(rf"RelationV2\[.*?(?:#\d+L?|fields?)\] ({_PART}(?:\.{_PART})+)", re.S)
_ICEBERG = re.compile(rf"\s({_DOTTED}) (?:\(branch=[^)]*\) )?\[filters=")
_V2_FILES = re.compile(r"\b(?:parquet|orc|csv|json|text|avro) ((?:\w+:)?/[^,\[]*)", re.I)
_LOCATION = re.compile(r"\w*(?:\((\d+) paths\))? ?\[(.*?)(?:\]$|(, .*)|(\.\.\.)$)", re.S)
_OPTION = r"[\[(, ]{}(?:=| -> )(.*?)(?:, [\w.]+(?:=| -> )|[\])], \w+$)"
_FILTER = re.compile(
    r"\b(?:Collated)?(?:EqualTo|EqualNullSafe|(?:Greater|Less)Than(?:OrEqual)?|In|Is(?:Not)?Null|String[A-Za-z]+)"
    r"\((`[^`]+`|[^,().]+)"
)
_WORD = re.compile(r"'(?:[^']|'')*'|(`[^`]+`|\b[^\W\d]\w*+)(?!\()(?:\.\w+)*")
_KEYWORDS = re.compile(
    r"IS|NOT|NULL|NULLS|AND|OR|IN|LIKE|ESCAPE|CASE|WHEN|THEN|ELSE|END|AS|ASC|DESC|FIRST|LAST|DISTINCT|ORDER|BY|LIMIT|"
    r"FROM|TRUE|FALSE|true|false|null|string|integer|long|double|date|timestamp"
)
_V2_CREATE = re.compile(r"(?:Atomic)?(?:Create|Replace)TableAsSelect")
_CREATE = re.compile(r"(?:Optimized)?Create(?:DataSource|Hive)TableAsSelectCommand")
_V2_WRITE = re.compile(
    r"(?:AppendData|OverwriteByExpression|OverwritePartitionsDynamic|WriteToDataSourceV2)(?:ExecV1)?"
)
_EDIT = re.compile(r"ReplaceData|WriteDelta|(?:MergeInto|Update|Delete)(?:Command\w*|Table|FromTable)|LoadDataCommand")


@dataclass(frozen=True)
class Relation:
    """`name` is None if the plan does not give it. With `others`, more paths were read than the one that it shows."""

    name: Name | None = None
    location: str = ""
    query: str = ""
    others: bool = False


@dataclass(frozen=True)
class Target:
    """`name` is None if the plan does not give it. `columns` is the command's own list of them, as printed.

    An "edit" changes some of the rows that are there, so its plan is not the lineage of the table's columns.
    """

    name: Name | None
    kind: Literal["table", "view", "temporary", "edit", "discard"] = "table"
    replaced: bool = False
    location: str = ""
    columns: str = ""


def table_name(text: str) -> Name:
    parts = [part[1:-1].replace("``", "`") if part[0] == "`" else part for part in re.findall(_PART, text)]
    if len(parts) > 1 and "/" in parts[-1]:  # delta.`/path`
        return path_name(parts[-1]) or tuple(parts)
    return tuple(parts[1:] if len(parts) > 1 and parts[0] == "spark_catalog" else parts)


def qualified_name(text: str) -> Name | None:
    return table_name(text) if re.fullmatch(rf"{_PART}(?:\.{_PART})+", text) else None


def quoted_names(text: str) -> list[Name]:
    return [table_name(name) for name in _QUOTED.findall(text)]


def path_name(location: str) -> Name | None:
    name = file_name(re.sub(r"^file:(?://)?", "", location.strip()))
    return (FILE, scrubbed(name.parts[0])) if name else None


def _jdbc(text: str, database: str) -> Relation:
    text = text.strip()
    if re.fullmatch(rf"{_JDBC_PART}(?:\.{_JDBC_PART})*", text):
        parts = tuple(part.strip('"`[]') for part in re.findall(_JDBC_PART, text))
        return Relation((database, *parts) if database and len(parts) < 3 else parts)
    query = re.fullmatch(r"\((\s*(?:select|with)\b.*)\)\s*(?:as\s+)?[\w\"`]*", text, re.S | re.I)
    text = query[1].strip() if query else f"select * from {text}"
    return Relation(query=scrubbed(re.sub(r"'(?:[^']|'')*'", "''", text)))


def scanned(node: Node, database: str) -> Relation:
    if jdbc := _JDBC.search(node.arguments if node.name == "LogicalRelation" else node.title):
        return _jdbc(jdbc[1], database)
    name = None
    if match := _SCANNED.match(node.title) or _V2_RELATION.match(node.title) or _ICEBERG.search(node.text):
        name = table_name(match[1])
    elif node.name in ("LogicalRelation", "HiveTableRelation") or "HiveTableRelation" in node.arguments:
        name = next(iter(quoted_names(node.arguments)), None)
    place = _LOCATION.match(node.fields.get("Location", ""))
    if not place or place[4] or not place[2]:
        files = None if name or place else _V2_FILES.search(node.text)
        whole = files and "..." not in files[1] and not re.match(r",(?:\w+:)?/", node.text[files.end() :])
        return Relation(path_name(files[1]) if files and whole else name)
    path = path_name(place[2])
    # A partition or a part stands for its folder, and so for the other paths too.
    within = path is not None and not place[2].rstrip("/").endswith(path[1].rpartition("/")[2])
    if name is None:
        return Relation(path, others=bool(place[3]) and not within)
    # After pruning, the paths are those of partitions, which may lie anywhere.
    pruned = node.fields.get("PartitionFilters", "[]") != "[]" and place[0].startswith("InMemory")
    return Relation(name, path[1] if path and (within or not (pruned or place[3])) else "")


def pushed_columns(text: str) -> list[str]:
    """The columns in what a source was asked to do itself: `*GreaterThan(a,0)`, or `a > 0` in DataSource V2."""
    names = _FILTER.findall(text) or [word for word in _WORD.findall(text) if word and not _KEYWORDS.fullmatch(word)]
    return [name.strip("`") for name in names]


def written(node: Node, database: str) -> Target | None:
    """None if the node writes nothing."""
    name, text = re.sub(r"^Gpu", "", node.name), node.arguments
    table = next(iter(quoted_names(text)), None)
    listed = re.search(r", \[([^\[\]]*)\](?:, Hive\b.*)?$", text, re.S)
    columns = listed[1] if listed else ""
    replaced = not re.search(r", Append(?:,|$)", text)
    if name == "InsertIntoHadoopFsRelationCommand":
        path = path_name(text.partition(", ")[0])
        if named := re.search(rf", (?:Append|Overwrite|ErrorIfExists|Ignore), ({_QUOTED.pattern})", text):
            return Target(table_name(named[1]), location=path[1] if path else "", columns=columns)
        return Target(path, replaced=replaced, columns=columns)
    if name == "InsertIntoHiveTable":
        place = re.search(r"HiveTempPath\((.*)\)$", text)
        path = path_name(place[1]) if place else None
        return Target(table, location=path[1] if path else "", columns=columns)
    if _CREATE.fullmatch(name):
        if hive := re.match(r"\[Database: ?([^,]+?)\}?, TableName: ([^,\]]+)", text):
            return Target((hive[1], hive[2]), replaced=True)
        first = re.match(_DOTTED, text)
        return Target(table_name(first[0]) if first else None, replaced=replaced, columns=columns)
    if name in ("InsertIntoDataSourceDirCommand", "InsertIntoHiveDirCommand"):
        place = re.search(r"Location: ([^,)]+)", text)
        return Target(path_name(place[1]) if place else None, replaced=True, columns=columns)
    if name == "CreateViewCommand":
        if re.search(r", PersistedView\b", text) and (first := re.match(_DOTTED, text)):
            return Target(table_name(first[0]), "view", replaced=True)
        return Target(None, "temporary")
    if name == "SaveIntoDataSourceCommand":
        return Target(_saved(text, database), replaced=replaced)
    if _V2_CREATE.fullmatch(name):
        return Target(_created(node), replaced=True)
    if _EDIT.fullmatch(name):
        return Target(_connector_table(node, database), "edit")
    if _V2_WRITE.fullmatch(name) or name in ("InsertIntoDataSourceCommand", "WriteIntoDeltaCommand"):
        if re.search(r"NoopWrite|noop-table|ConsoleWrite|Memory(?:Streaming)?Write|ForeachWrite", node.text):
            return Target(None, "discard")
        return Target(_connector_table(node, database))
    return None


def _saved(text: str, database: str) -> Name | None:
    for key in ("dbtable", "path", "table"):
        if (option := re.search(_OPTION.format(key), text, re.I | re.S)) and "(redacted)" not in option[1]:
            if key == "path":
                return path_name(option[1]) if "/" in option[1] else table_name(option[1])
            return _jdbc(option[1], database if "jdbc" in text.partition(",")[0].lower() else "").name
    return None


def _created(node: Node) -> Name | None:
    for text in (node.arguments, *(child.arguments for child in node.children if child.name == "ResolvedIdentifier")):
        if match := re.search(rf"(?:@[0-9a-f]+|Catalog\(\w+\)), ({_DOTTED})(?:,|$)", text):
            return table_name(match[1])
    return None


def _connector_table(node: Node, database: str) -> Name | None:
    text = node.arguments
    if match := re.search(r"Iceberg\w*Write\(table=([^,]+),", text):
        return path_name(match[1]) if "/" in match[1] else table_name(match[1])
    if match := re.search(r"JDBCTable\(([^,]+),", text):
        return _jdbc(match[1], database).name
    if match := _V2_RELATION.match(text):
        return table_name(match[1])
    if match := re.search(r"(?:\nCatalog: (.+))?\nDatabase: (.+)\nTable: (.+)", text):
        return tuple(part for part in match.groups() if part and part != "spark_catalog")
    if match := re.search(r"DeltaTableV2\([^,]*,([^,]+),", text):
        return path_name(match[1])
    if node.number and (name := qualified_name(node.title.partition(" ")[2])):
        return name
    if jdbc := _JDBC.search(text):
        return _jdbc(jdbc[1], database).name
    if names := quoted_names(text):
        return names[0]
    # Delta cuts the start off a long path.
    match = re.search(r"Delta\[version=\d+, ((?:\w+:)?/[^\]]+)\]", text)
    return path_name(match[1]) if match else None
