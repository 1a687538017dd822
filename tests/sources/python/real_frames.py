"""Writes the answers in `frames.yml`, by running each snippet on the real library with each column dropped.

It needs pandas, polars, PySpark and PyYAML:  python tests/sources/python/real_frames.py [LIBRARY ...]
"""

import sys
from pathlib import Path

import yaml

CASES = Path(__file__).with_name("frames.yml")
TABLES = {
    "t": {"k": [1, 1, 2, 3], "a": [1, None, 3, 4], "b": [5, 6, 7, 8], "s": ["x", "y", "x", "z"]},
    "u": {"k": [1, 2, 4], "j": [1, 3, 4], "b": [9, 8, 7], "c": [0, 1, 2]},
}
IMPORTS = {
    "pandas": "import numpy as np\nimport pandas as pd",
    "polars": "import polars as pl",
    "spark": "from pyspark.sql import SparkSession, Window, functions as F\nspark = SparkSession.builder.getOrCreate()",
}
HEADER = "# For each snippet, what dropping each column of t (k, a, b, s) and u (k, j, b, c) does to `out`.\n"
HEADER += "# B: it fails. I: it differs. A dot: it is the same. `real_frames.py` writes the answers.\n"


def result(library, code, dropped):
    names = {}
    exec(IMPORTS[library], names)
    for table, columns in TABLES.items():
        kept = {name: values for name, values in columns.items() if (table, name) != dropped}
        if library == "spark":
            rows = (", ".join(repr(v).replace("None", "null") for v in row) for row in zip(*kept.values(), strict=True))
            names[table] = names["spark"].sql(f"select * from values ({'), ('.join(rows)}) as v({', '.join(kept)})")
        else:
            names[table] = names["pd" if library == "pandas" else "pl"].DataFrame(kept)
    exec(code, names)
    out = names["out"]
    if library == "spark":
        return out.columns, sorted(map(repr, out.collect()))
    return out.to_csv() if library == "pandas" else sorted(out.write_csv().splitlines())


def answer(library, code):
    base, letters = result(library, code, None), ""
    for dropped in ((table, name) for table, columns in TABLES.items() for name in columns):
        try:
            letters += "." if result(library, code, dropped) == base else "I"
        except Exception:
            letters += "B"
    return f"{letters[:4]} {letters[4:]}"


if __name__ == "__main__":
    cases = yaml.safe_load(CASES.read_text())
    for library in sys.argv[1:] or cases:
        cases[library] = {code: answer(library, code) for code in cases[library]}
    CASES.write_text(HEADER + yaml.safe_dump(cases, sort_keys=False, width=1000))
