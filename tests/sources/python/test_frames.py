"""DataFrame chains, against what the real libraries did."""

import re
from pathlib import Path

import pytest
import yaml
from projects import verdicts

CASES = yaml.safe_load(Path(__file__).with_name("frames.yml").read_bytes())
SCHEMA = "create table raw.t (k int, a int, b int, s text); create table raw.u (k int, j int, b int, c int);"
SCRIPTS = {
    "pandas": ("import numpy as np, pandas as pd", "pd.read_sql_table('{}', url, 'raw')", "out.to_csv('s3://b/out')"),
    "polars": ("import polars as pl", "pl.read_database('select * from raw.{}', c)", "out.write_csv('s3://b/out')"),
    "spark": ("from pyspark.sql import Window, functions as F", "spark.table('raw.{}')", "out.write.csv('s3://b/out')"),
}
LETTERS = {"breaking": "B", "indirect": "I", "unknown": "?", "safe": "."}


@pytest.mark.parametrize(("library", "code"), [(library, code) for library in CASES for code in CASES[library]])
def test_a_missing_column_does_what_it_does_in_the_library(project, library, code):
    head, read, write = SCRIPTS[library]
    reads = [f"{table} = {read.format(table)}" for table in "tu" if table == "t" or re.search(r"\bu\b", code)]
    project.write("schema.sql", SCHEMA)
    project.write("job.py", "\n".join([head, *reads, code, write]))
    client, got = project.client, []
    for table, columns in (("raw.t", "kabs"), ("raw.u", "kjbc")):
        reports = (client.get_impact(table, "drop_column", column) for column in columns)
        got.append("".join(LETTERS[verdicts(report).get("job:job", "safe")] for report in reports))
    assert " ".join(got) == CASES[library][code]
