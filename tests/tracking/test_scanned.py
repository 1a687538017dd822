"""`@track`, read from source."""

from pathlib import Path

import pytest
import yaml

CASES = yaml.safe_load(Path(__file__).with_name("scanned.yml").read_bytes())
SCHEMA = (
    "create table raw.orders (id int, status text, amount int, note text); create table raw.people (id int, name text)"
)
IMPORTS = "import crm\nfrom datalineage import track\n"


def affected(project, column, change="drop_column"):
    report = project.impact(column if "." in column else f"raw.orders.{column}", change)
    return {found.name: found.verdict.value for found in report.all_affected}


@pytest.mark.parametrize("name", CASES)
def test_case(project, name):
    case = CASES[name]
    project.edit({"schema.sql": SCHEMA, "job.py": IMPORTS + case.get("job.py", ""), **case.get("files", {})})
    for key, change in (("drop", "drop_column"), ("logic", "change_logic")):
        for column, wanted in case.get(key, {}).items():
            assert affected(project, column, change) == wanted, column
    for column, wanted in case.get("affected", {}).items():
        assert sorted(affected(project, column)) == wanted, column
    for asset, kinds in case.get("gaps", {}).items():
        assert [gap.kind for gap in project.client.asset(asset).gaps] == kinds
