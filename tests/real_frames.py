"""Runs jobs on the real libraries, with each input column dropped, renamed and given other values in turn.

It runs in a tool's environment, so it speaks JSON: jobs come from one file, and answers go to another.
"""

import contextlib
import io
import json
import logging
import re
import sqlite3
import sys
import warnings
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path

DAYS = [datetime(2024, 1, 30) + timedelta(days=day) for day in (0, 1, 1.5, 4, 9, 40)]
SHOP = {
    "orders": {
        "id": [1, 2, 3, 4, 5, 6],
        "uid": [1, 1, 2, 3, 2, 5],
        "status": ["paid", "new", "paid", "void", "paid", "new"],
        "amt": [10, None, 30, 5, 50, 20],
        "qty": [1, 2, 5, 4, 3, 2],
        "ts": DAYS,
        "note": ["a b", "c", None, '{"qty": 1, "status": "x"}', "c", "d"],
    },
    "users": {
        "uid": [1, 2, 3, 4],
        "name": ["ann", "bo", "cy", "di"],
        "region": ["eu", "us", "eu", None],
        "note": ["c", "x", "y", "z"],
    },
}
SMALL = {
    "t": {"k": [1, 1, 2, 3], "a": [1, None, 3, 4], "b": [5, 6, 7, 8], "s": ["x", "y", "x", "z"]},
    "u": {"k": [1, 2, 4], "j": [1, 3, 4], "b": [9, 8, 7], "c": [0, 1, 2]},
}
TABLES = {"shop": SHOP, "small": SMALL}
SQL_TYPES = {int: "bigint", str: "text", datetime: "timestamp"}
IMPORTS = {
    "pandas": "import numpy as np, pandas as pd",
    "polars": "import polars as pl, polars.selectors as cs",
    "spark": "import pandas as pd\nfrom pyspark.sql import Row, SparkSession, Window, functions as F, types as T",
    "database": "import pandas as pd, sqlalchemy as sa\nfrom sqlalchemy import orm",
}


@cache
def session():
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]")
    settings = {
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "sql.shuffle.partitions": "1",
        "log.level": "OFF",
        "sql.codegen.wholeStage": "false",
        "sql.codegen.factoryMode": "NO_CODEGEN",
        "sql.adaptive.enabled": "false",
        "python.sql.dataFrameDebugging.enabled": "false",
        "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    for key, value in settings.items():
        builder = builder.config(f"spark.{key}", value)
    return builder.getOrCreate()


def declaration(table, columns):
    kinds = {name: type(next(own for own in values if own is not None)) for name, values in columns.items()}
    return f"create table raw.{table} ({', '.join(f'{name} {SQL_TYPES[kind]}' for name, kind in kinds.items())})"


def names_table(code, table):
    return bool(re.search(rf"\b{table}\b", code))


def literal(value):
    if isinstance(value, datetime):
        return f"timestamp '{value}'"
    return "null" if value is None else f"{value}L" if isinstance(value, int) else repr(value)


@cache
def spark_frame(rows, names):
    return session().sql(f"select * from values {rows} as v({names})")


def inputs(library, tables, names):
    if library == "spark":
        found = {"spark": session()}
        for table, columns in tables.items():
            rows = ", ".join(f"({', '.join(map(literal, row))})" for row in zip(*columns.values(), strict=True))
            found[table] = spark_frame(rows, ", ".join(columns))
        return found
    if library != "database":
        return {table: names["pd" if library == "pandas" else "pl"].DataFrame(data) for table, data in tables.items()}
    conn = sqlite3.connect(":memory:")
    conn.execute("attach ':memory:' as raw")
    for table, columns in tables.items():
        conn.execute(declaration(table, columns))
        marks = ", ".join("?" * len(columns))
        conn.executemany(f"insert into raw.{table} values ({marks})", zip(*columns.values(), strict=True))
    conn.commit()
    return {"conn": conn, "engine": names["sa"].create_engine("sqlite://", creator=lambda: conn)}


def result(library, code, tables):
    names, printed = {"__name__": "__main__"}, io.StringIO()
    exec(IMPORTS[library], names)
    names |= inputs(library, tables, names)
    with contextlib.redirect_stdout(printed):
        exec(code, names)
    out = names.get("out")
    if out is None:
        return printed.getvalue()
    if library == "spark":
        return printed.getvalue(), out.columns, sorted(map(repr, out.collect()))
    if library == "polars":
        return printed.getvalue(), out.columns, sorted(map(repr, out.rows()))
    return printed.getvalue(), out.to_csv()


def other_values(values):
    """A few ways to change a column, since any one of them may happen to leave a result alone."""
    step = {int: 200, str: " q", datetime: timedelta(days=45, hours=5)}
    yield [
        value + step[type(value)] if value is not None and at % 2 == 0 else value for at, value in enumerate(values)
    ][::-1]
    yield [values[0], None, *[values[0]] * (len(values) - 3), None]
    yield [None, *values[:-1]]


def variants(change, columns, name):
    if change == "drop":
        return [{c: v for c, v in columns.items() if c != name}]
    if change == "rename":
        return [{"fresh" if c == name else c: v for c, v in columns.items()}]
    return [columns | {name: values} for values in other_values(columns[name])]


def letter(library, code, tables, base, change, table, name):
    """B: it fails. I: its output differs. A dot: it is the same."""
    for columns in variants(change, tables[table], name) if names_table(code, table) else ():
        try:
            if result(library, code, tables | {table: columns}) != base:
                return "I"
        except (Exception, SystemExit):
            return "I" if change == "logic" else "B"
    return "."


def answer(library, code, data, changes):
    tables = TABLES[data]
    judge = partial(letter, library, code, tables, result(library, code, tables))
    return [
        " ".join("".join(judge(change, table, name) for name in columns) for table, columns in tables.items())
        for change in changes
    ]


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    jobs, answers = map(Path, sys.argv[1:])
    answers.write_text(json.dumps([answer(*job) for job in json.loads(jobs.read_text())]))
