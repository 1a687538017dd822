from pathlib import Path

import pytest
import yaml

CASES = yaml.safe_load(Path(__file__).with_name("review_cases.yml").read_bytes())
SCHEMA = """
create table raw.orders (id int, customer_id int, status text, qty int, price int);
create table raw.people (id int, name text, region text);
"""


def affected(report):
    return {found.name: found.verdict.value for found in report.all_affected}


@pytest.mark.parametrize("name", CASES)
def test_case(project, name):
    case = CASES[name]
    project.dialect = case.get("dialect", "duckdb")
    report = project.review({"schema.sql": SCHEMA, **case["files"]})
    assert affected(report) == case.get("affected", {})
    assert sorted(map(str, report.changes)) == sorted(case.get("changes", []))
