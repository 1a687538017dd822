"""Small repositories with their right answers. `cases/README.md` gives the format."""

import pytest
from projects import Project, item, load_cases, verdicts

CASES = load_cases()
CHANGES = {"drop": "drop_column", "rename": "rename_column", "retype": "change_type", "logic": "change_logic"}


def known_to_fail(case):
    return [pytest.mark.xfail(reason=case["known_gap"])] if "known_gap" in case else []


@pytest.mark.parametrize("case", [pytest.param(case, id=case["id"], marks=known_to_fail(case)) for case in CASES])
def test_case(case, tmp_path):
    project = Project(tmp_path, case["dialect"])
    for path, text in case["files"].items():
        project.write(path, text)
    client = project.client
    wanted, got = {}, {}
    for key, change in CHANGES.items():
        for target, expected in case.get(key, {}).items():
            column, _, to = target.partition("=")
            asset, column = column.rsplit(".", 1)
            report = client.get_impact(asset, change, column, to or None)
            found = {name.lower(): verdict for name, verdict in verdicts(report).items()}
            wanted[key, target], got[key, target] = (
                expected,
                {name: found.get(name.lower(), "safe") for name in expected},
            )
            for name in (name for name, verdict in verdicts(report).items() if verdict == "breaking"):
                place = item(report, name).evidence[0]
                assert case["files"][place.path].splitlines()[place.line - 1] == place.code or not place.code
    for target, expected in case.get("sources", {}).items():
        wanted["sources", target] = {name.lower() for name in expected}
        got["sources", target] = {
            f"{s.asset}.{s.column}".lower() for s in client.column_sources(*target.rsplit(".", 1))
        }
    assert wanted
    assert got == wanted
