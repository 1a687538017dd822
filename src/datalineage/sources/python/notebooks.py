"""Notebooks as Python: Jupyter's JSON, and the `# MAGIC` comments that Databricks exports. Lines keep their place."""

import json
import re
from bisect import bisect_right

# What SQL magics become a call of.
SQL_MAGIC = "__sql_magic__"
# What `%run` becomes a call of. It starts alike, since that is the sign that a file is worth evaluating.
RUN_MAGIC = f"{SQL_MAGIC}run"
# A notebook starts by asking whether it is only a part of another.
START = "__notebook__"
# It follows the cell that is tagged `parameters`, where papermill sets the values that it is given.
PARAMETERS = "__notebook__parameters"
_OPENING = f"if {START}(): return"

_CELL_MAGIC = re.compile(r"\s*%%?(\w+)(.*)")
_SQL_CELLS = {"sql": "", "bigquery": "bigquery", "sparksql": "spark"}
_PYTHON_CELLS = ("time", "timeit", "capture", "python", "pyspark")
_GOES_ON = re.compile(r"(?i)\s*(?:from\s+(?![\w.]+\s+import\b)|(?:select|where|join|group by|order by)\s+(?!=))")
_LINE_MAGIC = re.compile(r"(\s*)(?:(\w+)\s*=\s*)?(?:%([a-z_]\w*)|!(?!=))(.*)")


def notebook_code(text: str) -> tuple[str, list[int]] | None:
    """Its code, and the line of the file that each line of that is on. None if it is not a notebook."""
    try:
        whole = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        tagged = ["parameters" in ((cell.get("metadata") or {}).get("tags") or ()) for cell in whole]
        cells = [cell["source"] for cell in whole]
        cells = [[cell] if isinstance(cell, str) else [part + "" for part in cell] for cell in cells]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    code: list[str] = []
    lines: list[int] = []
    position = 0
    for cell, has_parameters in zip(cells, tagged, strict=True):
        own, places = [], []
        for part in cell:
            found = text.find(json.dumps(part, ensure_ascii=False), position)
            position = max(found, position)
            own += part.splitlines()
            places += [bisect_right(starts, position)] * len(part.splitlines())
        code += _cell(own)
        lines += places
        if has_parameters:
            code.append(f"{PARAMETERS}()")
            lines.append(bisect_right(starts, position))
    return "\n".join([_OPENING, *code]), [1, *lines]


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
        elif magic and magic[start].startswith("%python"):
            lines = [*magic[:start], magic[start][7:].strip(), *map(_line, magic[start + 1 :])]
        code += lines
    return "\n".join([_OPENING, *code[1:]])


def _cell(lines: list[str]) -> list[str]:
    start = next((number for number, line in enumerate(lines) if line.strip()), None)
    magic = _CELL_MAGIC.match(lines[start]) if start is not None else None
    if (
        start is not None
        and magic
        and ("%%" in lines[start] or (magic[1] == "sql" and _is_sql_cell(magic[2], lines[start + 1 :])))
    ):
        if magic[1] in _SQL_CELLS:
            named = re.match(r"\s*(\w+)\s*(?:<<|$|--)", magic[2], re.A)
            first = magic[2].partition("<<")[2] or (magic[2] if re.match(r"\s*(select|with)\b", magic[2], re.I) else "")
            return [""] * start + _sql(first, lines[start + 1 :], _SQL_CELLS[magic[1]], named[1] if named else "_")
        if magic[1] not in _PYTHON_CELLS:
            return [""] * len(lines)
    return [_line(line) for line in lines]


def _is_sql_cell(first: str, others: list[str]) -> bool:
    """On Databricks `%sql` takes its whole cell, and in Jupyter only its line."""
    return not first.strip() or any(_GOES_ON.match(line) for line in others)


def _sql(first: str, lines: list[str], dialect: str, name: str) -> list[str]:
    pieces = [repr(line + "\n") for line in (first, *lines)]
    pieces[0] = f"{name} = {SQL_MAGIC}({dialect!r}, {pieces[0]}"
    pieces[-1] += ")"
    return pieces


def _included(arguments: str) -> str:
    found = re.match(r"""\s*(?:-\w\s+)*(?:"([^"]*)"|'([^']*)'|(\S*))""", arguments)
    path = re.sub(r"\.(?:py|ipynb)$", "", "".join(found.groups("")) if found else "")
    return f"{RUN_MAGIC}({path!r})"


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
