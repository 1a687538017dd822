"""What a review says of a pull request, against what real dbt does with it."""

import json

import pytest
from impact.test_review import DBT_CASES, SHOP
from integration.test_dbt import dbt

pytestmark = pytest.mark.integration

SELECTED = [name for name, case in DBT_CASES.items() if "selector" in case and "profiles.yml" not in case["files"]]
REFUSED = [
    "macro deleted",
    "model deleted",
    "seed header renamed",
    "test on a renamed column",
    "made private",
    "alias collides",
    "cycle introduced",
    "generic test deleted",
    "trailing semicolon",
    "contract switched on",
]
ACCEPTED = ["cte becomes a model", "contract that holds switched on", "test follows a renamed column"]


@pytest.mark.parametrize("name", SELECTED)
def test_the_selector_picks_what_is_affected_and_nothing_that_is_ruled_out(project, name):
    files = DBT_CASES[name]["files"]
    report = project.review({**SHOP, **files})
    listed = dbt(project.root, "--quiet", "ls", "--output", "json", "--select", report.selectors["."])
    nodes = [json.loads(line) for line in listed.stdout.splitlines()]
    edited = {path for path, sides in files.items() if isinstance(sides, list)}
    edited |= {change.location.path for change in report.changes}
    reached = {node["unique_id"] for node in nodes if node["original_file_path"] not in edited}
    assert nodes, listed.stdout
    assert reached == {found.id for found in report.all_affected if found.path not in edited}


@pytest.mark.parametrize("name", [*REFUSED, *ACCEPTED])
def test_dbt_fails_where_something_breaks(project, name):
    report = project.review({**SHOP, **DBT_CASES[name]["files"]})
    built = dbt(project.root, "build")
    assert bool(report.with_verdict("breaking")) == bool(built.returncode) == (name in REFUSED), built.stdout
