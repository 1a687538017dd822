"""DataFrame chains, cursors and mapped classes, against what the real libraries did."""

from pathlib import Path

import frame_cases
import pytest
import real_frames
import yaml
from projects import item, verdicts

CASES = frame_cases.load()
PIPELINES = yaml.safe_load(Path(__file__).with_name("pipelines.yml").read_bytes())
SCHEMA = (
    "create table raw.orders (id int, status text, amount int, note text); create table raw.people (id int, name text)"
)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_change_does_what_it_does_in_the_library(project, case):
    project.dialect = "postgres"
    project.write("schema.sql", ";".join(real_frames.declaration(*table) for table in case.tables.items()))
    project.write("job.py", case.script())
    client = project.client

    def letter(table, column, change, to):
        if not real_frames.names_table(case.code, table):
            return "."
        report = client.get_impact(f"raw.{table}", change=change, column=column, to=to)
        verdict = verdicts(report).get("job:job", "safe")
        if verdict == "breaking":
            assert {place.path for place in item(report, "job:job").evidence} == {"job.py"}
        return frame_cases.LETTERS[verdict]

    got = [
        " ".join("".join(letter(table, own, *change) for own in columns) for table, columns in case.tables.items())
        for change in list(frame_cases.CHANGES.values())[: len(case.real)]
    ]
    assert tuple(got) == case.ours, case.code


def test_where_we_differ_from_a_library_we_never_say_safe():
    pairs = ((case, pair) for case in CASES for pair in zip("".join(case.real), "".join(case.ours), strict=True))
    assert [case.name for case, (real, ours) in pairs if ours == "." and real != "."] == []


@pytest.mark.parametrize("name", PIPELINES)
def test_pipeline(project, name):
    case = PIPELINES[name]
    project.dialect = case.get("dialect", "postgres")
    project.edit({"schema.sql": SCHEMA, **case["files"]})
    for key, change in (("drop", "drop_column"), ("logic", "change_logic")):
        for column, wanted in case.get(key, {}).items():
            report = project.impact(column if "." in column else f"raw.orders.{column}", change)
            assert {found.name: found.verdict.value for found in report.all_affected} == wanted, column


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("def pair(row):\n    key = row.id\n    return key, row.amount\nprint(orders.rdd.map(pair).collect())", 4),
        ("def top(pdf):\n    return pdf[['amount']]\norders.groupBy('id').applyInPandas(top, 'amount int').show()", 3),
        ("wanted = 'id int, amount int'\nneeded = ['id',\n    'amount']\norders.select(needed).show()", 4),
        ("for name in ['amount']:\n    assert name in orders.columns", 2),
    ],
)
def test_a_break_points_at_the_line_that_names_the_column(project, code, line):
    project.edit({"schema.sql": SCHEMA, "job.py": f"orders = spark.table('raw.orders')\n{code}"})
    assert item(project.impact("raw.orders.amount"), "job:job").evidence[0].line == line
