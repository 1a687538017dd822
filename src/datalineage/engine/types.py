"""Coarse types. A type is its lower-case text, and "" when we do not know it."""

import re
from collections.abc import Sequence
from functools import lru_cache

# A string constant takes its type from where it is used.
TEXT_CONSTANT = "text constant"
# One that cannot be read as a number or a date.
WORD_CONSTANT = "word constant"
_CONSTANTS = {TEXT_CONSTANT, WORD_CONSTANT}

_FAMILIES = {
    "number": "int integer bigint smallint tinyint mediumint hugeint ubigint uint uinteger usmallint utinyint int2 "
    "int4 int8 int16 int32 int64 uint8 uint16 uint32 uint64 long short byteint serial bigserial smallserial number "
    "numeric decimal dec bigdecimal bignumeric float float4 float8 float32 float64 double real",
    "text": "text varchar char character string nvarchar nchar varchar2 nvarchar2 bpchar ntext clob longtext "
    "mediumtext tinytext fixedstring",
    "boolean": "bool boolean",
    "time": "date datetime datetime2 datetime64 timestamp timestamptz timestampntz timestampltz timestamp_ntz "
    "timestamp_tz timestamp_ltz smalldatetime",
    "array": "array list",
    "struct": "struct row record tuple",
    "json": "json jsonb variant super",
}
_FAMILY = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_SAME = {
    "unknown": "",
    "integer": "int",
    "int4": "int",
    "int64": "bigint",
    "int2": "smallint",
    "bool": "boolean",
    "varchar": "text",
    "string": "text",
    "character varying": "text",
    "float64": "double",
    "float8": "double",
    "double precision": "double",
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "timestamptz",
}
_WORD = re.compile(r"(?!(?:nan|inf|infinity|now|today|tomorrow|yesterday|epoch)$)[a-z][a-z _-]*", re.I)
_HEAD = re.compile(r"\w+")
_FIELD = re.compile(r"""\s*(?:`([^`]*)`|"([^"]*)"|([^\s:]+))[\s:]+(.+)""", re.S)


@lru_cache(maxsize=4096)
def normal(text: str) -> str:
    text = " ".join(text.lower().split())
    return _SAME.get(text, text)


@lru_cache(maxsize=4096)
def family(type_: str) -> str:
    if type_.endswith("]"):
        return "array"
    head = _HEAD.match(type_)
    return _FAMILY.get(head[0], "") if head and type_ != TEXT_CONSTANT else ""


def element(type_: str) -> str:
    if family(type_) != "array":
        return ""
    return type_[: type_.rfind("[")] if type_.endswith("]") else normal(_inside(type_))


def struct_fields(type_: str) -> list[tuple[str, str]] | None:
    """The fields of a struct, or of the structs in an array. None if the type does not list them."""
    while family(type_) == "array":
        type_ = element(type_)
    if family(type_) != "struct" or "..." in type_:  # Spark cuts long types short
        return None
    matches = [_FIELD.match(entry) for entry in _entries(_inside(type_))]
    if not all(matches):
        return None
    return [(match[1] or match[2] or match[3], normal(match[4])) for match in matches if match]


def common(types: Sequence[str]) -> str:
    """The type of a value that may come from any of several expressions."""
    known = set(types) - {"null"} - _CONSTANTS
    if len(known) == 1:
        return known.pop()
    if not known:
        return "null" if _CONSTANTS.isdisjoint(types) else TEXT_CONSTANT
    families = {family(type_) for type_ in known}
    return {"number": "number", "text": "text"}.get(families.pop(), "") if len(families) == 1 else ""


def of_string(text: str) -> str:
    return WORD_CONSTANT if _WORD.fullmatch(text) else TEXT_CONSTANT


def stored(type_: str) -> str:
    """The type that a constant has once it is a table's column."""
    return "text" if type_ in _CONSTANTS else "" if type_ == "null" else type_


def _inside(type_: str) -> str:
    opening = re.search(r"[<(]", type_)
    return type_[opening.end() : -1] if opening else ""


def _entries(text: str) -> list[str]:
    entries, depth, start = [], 0, 0
    for mark in re.finditer(r"[<>(),]", text):
        depth += (mark[0] in "<(") - (mark[0] in ">)")
        if mark[0] == "," and not depth:
            entries.append(text[start : mark.start()])
            start = mark.end()
    return [*entries, text[start:]]
