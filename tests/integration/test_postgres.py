"""Our verdicts against a real PostgreSQL server."""

import psycopg
import pytest
from engine.refusals import disagreements
from projects import Project, load_cases

pytestmark = pytest.mark.integration

# PostgreSQL does not check a routine's body until it is called, so those cases prove nothing here.
CASES = [
    case
    for case in load_cases()
    if case["dialect"] == "postgres"
    and "known_gap" not in case
    and "schema.sql" in case["files"]
    and not any("$$" in text or "copy " in text or "/" in path for path, text in case["files"].items())
]
SCHEMAS = ("public", "raw", "stg", "core", "mart", "tenant", "shared")


@pytest.fixture(scope="module")
def db(postgres):
    with postgres.connect(postgres.new_database()) as connection:
        yield connection


def runs(db, *scripts):
    db.execute("rollback")
    db.execute("discard all")
    db.execute("".join(f"drop schema if exists {name} cascade; create schema {name};" for name in SCHEMAS))
    try:
        for script in scripts:
            db.execute(script)
    except psycopg.Error:
        return False
    return True


def test_a_retype_breaks_only_where_postgres_refuses(db, tmp_path):
    false_breaks, refused, caught = disagreements(Project(tmp_path, "postgres"), lambda *scripts: runs(db, *scripts))
    assert false_breaks == []
    assert caught > 0.7 * refused


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_something_breaks_exactly_when_postgres_fails(db, tmp_path, case):
    project = Project(tmp_path, "postgres")
    for path, text in case["files"].items():
        project.write(path, text)
    schema, scripts = (
        case["files"]["schema.sql"],
        [text for path, text in case["files"].items() if path != "schema.sql"],
    )
    assert runs(db, schema, *scripts)
    targets = [target for target in case["drop"] if f"table {target.rsplit('.', 1)[0]} " in schema]
    assert targets
    for target in targets:
        table, column = target.rsplit(".", 1)
        fails = not runs(db, schema, f'alter table {table} drop column "{column}" cascade', *scripts)
        assert ("breaking" in project.drop(target).values()) == fails, target
