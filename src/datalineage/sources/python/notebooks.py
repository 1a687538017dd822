"""Notebooks as Python: Jupyter's JSON, and the `# MAGIC` comments that Databricks exports. Lines keep their place."""

import json
import re
from bisect import bisect_right

# What SQL magics become a call of.
SQL_MAGIC = "__sql_magic__"

_CELL_MAGIC = re.compile(r"\s*%%?(\w+)(.*)")
_SQL_CELLS = {"sql": "", "bigquery": "bigquery", "sparksql": "spark"}
_PYTHON_CELLS = ("time", "timeit", "capture", "python", "pyspark")
_LINE_MAGIC = re.compile(r"(\s*)(?:(\w+)\s*=\s*)?(?:%([a-z_]\w*)|!(?!=))(.*)")


def notebook_code(text: str) -> tuple[str, list[int]] | None:
    """Its code, and the line of the file that each line of that is on. None if it is not a notebook."""
    try:
        cells = [cell["source"] for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        cells = [[cell] if isinstance(cell, str) else [part + "" for part in cell] for cell in cells]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    code: list[str] = []
    lines: list[int] = []
    position = 0
    for cell in cells:
        own, places = [], []
        for part in cell:
            found = text.find(json.dumps(part, ensure_ascii=False), position)
            position = max(found, position)
            own += part.splitlines()
            places += [bisect_right(starts, position)] * len(part.splitlines())
        code += _cell(own)
        lines += places
    return "\n".join(code), lines


def without_magics(text: str) -> str:
    if not text.startswith("# Databricks notebook source"):
        return text
    code: list[str] = []
    for cell in re.split(r"(?m)^(?=# COMMAND -+)", text):
        lines = cell.splitlines()
        magic = [line[8:] if line.startswith("# MAGIC") else "" for line in lines]
        start = next((number for number, line in enumerate(magic) if line), 0)
        if magic and magic[start].startswith("%sql"):
            lines = [""] * start + _sql(magic[start][4:], magic[start + 1 :], "spark", "_sqldf")
        elif magic and magic[start].startswith("%run"):
            lines[start] = _included(" ".join(magic)[4 + start :])
        code += lines
    return "\n".join(code)


def _cell(lines: list[str]) -> list[str]:
    start = next((number for number, line in enumerate(lines) if line.strip()), None)
    magic = _CELL_MAGIC.match(lines[start]) if start is not None else None
    if start is not None and magic and ("%%" in lines[start] or (magic[1] == "sql" and not magic[2].strip())):
        if magic[1] in _SQL_CELLS:
            named = re.match(r"\s*(\w+)\s*(?:<<|$|--)", magic[2], re.A)
            first = magic[2].partition("<<")[2] or (magic[2] if re.match(r"\s*(select|with)\b", magic[2], re.I) else "")
            return [""] * start + _sql(first, lines[start + 1 :], _SQL_CELLS[magic[1]], named[1] if named else "_")
        if magic[1] not in _PYTHON_CELLS:
            return [""] * len(lines)
    return [_line(line) for line in lines]


def _sql(first: str, lines: list[str], dialect: str, name: str) -> list[str]:
    pieces = [repr(line + "\n") for line in (first, *lines)]
    pieces[0] = f"{name} = {SQL_MAGIC}({dialect!r}, {pieces[0]}"
    pieces[-1] += ")"
    return pieces


def _included(path: str) -> str:
    """`%run ./settings` brings in that file's names."""
    *folders, name = [*path.split(), ""][0].strip("\"'").removesuffix(".py").split("/")
    parts = [*(own for own in folders if own not in (".", "..")), name]
    dots = "." * (1 + folders.count(".."))
    return f"from {dots}{'.'.join(parts)} import *" if all(map(str.isidentifier, parts)) else "pass"


def _line(line: str) -> str:
    magic = _LINE_MAGIC.fullmatch(line.removeprefix("%") if line.startswith("%%") else line)
    if magic is None:
        return line
    indent, name, kind, rest = magic.groups()
    if kind == "run":
        return indent + _included(rest)
    if kind == "sql" and " " in rest.strip():
        return f"{indent}{name or '_'} = {SQL_MAGIC}('', {rest!r})"
    return f"{indent}{rest.strip() or 'pass'}" if kind == "time" and not name else f"{indent}pass"
