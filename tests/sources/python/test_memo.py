"""A scan with a warm cache: it evaluates only what an edit reaches, says what a cold one does, and holds no secret."""

import shutil
import zlib
from contextlib import suppress
from dataclasses import asdict

import msgspec
import pytest

from datalineage.sources.python import entries, memo

FILES = {
    "schema.sql": "create table raw.orders (id int, status text, amount int, note text)",
    "names.py": "COLUMN = 'amount'",
    "config.yml": "column: status",
    "sql/first.sql": "select id from raw.orders",
    "imports.py": "import duckdb\nfrom names import COLUMN\nduckdb.sql(f'select {COLUMN} from raw.orders')",
    "reads.py": "import duckdb, yaml\nc = yaml.safe_load(open('config.yml'))['column']\n"
    "duckdb.sql(f'create table mart.t as select {c} from raw.orders')",
    "lists.py": "import duckdb, glob\nfor path in glob.glob('sql/*.sql'):\n    duckdb.sql(open(path).read())",
    "absent.py": "import duckdb, os\nfrom later import MORE\n"
    "duckdb.sql(f\"select {MORE} from {os.environ['SCHEMA']}.orders\")\nduckdb.sql(open('later.sql').read())",
    "dags/d.py": "from airflow import DAG, BashOperator, PostgresOperator, Variable\nwith DAG('d'):\n"
    "    a = PostgresOperator(task_id='a', sql='create table mart.a as select {{ var.value.c }} from raw.orders')\n"
    "    a >> BashOperator(task_id='b', bash_command='python imports.py')",
}


@pytest.fixture
def evaluated(monkeypatch):
    paths, evaluate = set(), entries.evaluate_file
    monkeypatch.setattr(entries, "evaluate_file", lambda *given: paths.add(given[-1].path) or evaluate(*given))
    return paths


def all_that_is_said(project):
    client = project.client
    reports = [client.get_impact("raw.orders", "drop_column", name) for name in ("id", "status", "amount", "note")]
    return [asdict(own) for own in (client.scan(), *client.assets(), *reports)]


@pytest.mark.parametrize(
    ("edit", "again"),
    [
        ({}, set()),
        ({"other.sql": "select 1", "README.md": "Hello"}, set()),
        ({"names.py": "COLUMN = 'note'"}, {"imports.py"}),
        ({"names.py": None}, {"imports.py"}),
        ({"config.yml": "column: note"}, {"reads.py"}),
        ({"sql/second.sql": "select note from raw.orders"}, {"lists.py"}),
        ({"later.py": "MORE = 'note'"}, {"absent.py"}),
        ({"later.sql": "select note from raw.orders"}, {"absent.py"}),
        ({"variables.json": '{"c": "note"}'}, {"dags/d.py"}),
        ({"datalineage.toml": "[placeholders]\nSCHEMA = 'old'"}, set(FILES)),
    ],
)
def test_warm_equals_cold_and_evaluates_only_what_asked_for_the_edit(project, evaluated, edit, again):
    project.edit(FILES)
    project.client.scan()
    everything = set(evaluated)
    evaluated.clear()
    project.edit(edit)
    warm = all_that_is_said(project)
    assert evaluated == again & everything
    shutil.rmtree(project.root / ".datalineage")
    assert warm == all_that_is_said(project)


def test_a_review_evaluates_an_untouched_file_for_neither_side(project, evaluated):
    project.commit(FILES)
    project.client.scan()
    evaluated.clear()
    project.edit({"config.yml": "column: note"})
    assert project.client.review("HEAD").changes
    assert evaluated == {"reads.py"}


def test_workers_give_what_one_process_does(project, monkeypatch):
    project.edit(FILES)
    alone = all_that_is_said(project)
    shutil.rmtree(project.root / ".datalineage")
    monkeypatch.setattr(memo, "_WORTH_WORKERS", 0)
    assert all_that_is_said(project) == alone


def test_no_text_of_the_code_can_be_had_from_the_cache(project, evaluated):
    job = """import duckdb, os
X = "hunter2"
duckdb.sql(f"create table mart.t as select '{X}' as a, 1 as {X} from raw.orders")
duckdb.sql(f"create user me identified by {X} where where")
os.system(f"python other.py --key {X}")
duckdb.sql(open(f"{X}.sql").read())
"""
    project.edit({"job.py": job, "other.py": "import duckdb, sys\nduckdb.sql(f'select {sys.argv[2]} from raw.orders')"})
    project.client.scan()
    stored = (project.root / ".datalineage/plans.msgpack").read_bytes()
    found = [stored]
    for entry in msgspec.msgpack.decode(stored[16:], type=dict[bytes, bytes]).values():
        for start in range(32):
            with suppress(zlib.error):
                found.append(zlib.decompress(entry[start:]))
    assert not any(b"hunter2" in own for own in found)
    evaluated.clear()
    project.client.scan()
    assert not evaluated
