import codecs
import os
import random

import pytest
from projects import verdicts

from datalineage.engine.limits import MAX_SQL_BYTES
from datalineage.models import ProjectError

QUERY = "-- café\n\ncreate table mart.q as\nselect id -- the key\nfrom raw.orders where note <> 'é'\n"
SAVED = {
    "bom": codecs.BOM_UTF8 + QUERY.encode(),
    "crlf": QUERY.replace("\n", "\r\n").encode(),
    "cr": QUERY.replace("\n", "\r").encode(),
    "utf-16": QUERY.encode("utf-16"),
    "utf-16 with no mark": QUERY.encode("utf-16-be"),
    "latin-1": QUERY.encode("latin-1"),
    "upper case": QUERY.upper().encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED.keys())
def test_a_file_reads_the_same_however_it_was_saved(orders, content):
    orders.write("Q one.SQL", content)
    (found,) = orders.impact("raw.orders.note").all_affected
    assert (found.name.lower(), found.verdict, str(found.evidence[0]), found.evidence[0].column) == (
        "mart.q",
        "breaking",
        "Q one.SQL:5",
        23,
    )


BAD = {
    "binary": (random.Random(0).randbytes(4000) + b"\0 from raw.orders \0", "not text"),
    "huge": (b"select 1; " * (MAX_SQL_BYTES // 10 + 1), "larger than the limit of 10 MB"),
    "open quote": (b"select 'a from raw.orders", "never closed"),
    "deep brackets": (b"select " + b"(" * 30_000 + b"id" + b")" * 30_000 + b" from raw.orders", "nested more than"),
    "deep case": (
        b"select " + b"case when 1 then " * 9_000 + b"id" + b" end" * 9_000 + b" from raw.orders",
        "nested more than",
    ),
    "deep not": (b"select " + b"not " * 40_000 + b"id from raw.orders", "nested more than"),
    "deep lambdas": (b"select f(" + b"x -> " * 40_000 + b"id) from raw.orders", "nested"),
    "long sum": (b"select id" + b" + 1 - 1" * 20_000 + b" from raw.orders", "nested"),
}


@pytest.mark.parametrize(("content", "reason"), BAD.values(), ids=BAD.keys())
def test_a_bad_file_is_a_located_gap_and_never_safe(orders, content, reason):
    orders.write("bad.sql", content)
    orders.sql("create table mart.q as select id from raw.orders")
    report = orders.impact("raw.orders.note")
    assert verdicts(report) == {"job:bad": "unknown", "mart.q": "safe"}
    assert [(gap.path, reason in gap.reason) for gap in report.gaps] == [("bad.sql", True)]


def test_links_out_of_the_project_and_pipes_are_not_read(orders, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "secret.sql"
    outside.write_text("create table secret (x int)")
    (orders.root / "link.sql").symlink_to(outside)
    (orders.root / "loop.sql").symlink_to("loop.sql")
    (orders.root / "again").symlink_to(".")
    os.mkfifo(orders.root / "pipe.sql")
    assert [gap.path for gap in orders.client.scan().gaps] == ["link.sql", "loop.sql", "pipe.sql"]
    assert "secret" not in [asset.name for asset in orders.client.assets()]


def test_a_password_on_a_quoted_line_is_masked(orders):
    orders.dialect = "snowflake"
    orders.sql("copy into 's3://b' from (select note from raw.orders) credentials = (aws_secret_key = 'hunter2')")
    report = orders.impact("raw.orders.note")
    assert report.all_affected[0].evidence[0].code.endswith("'*******')")
    assert b"hunter2" not in (orders.root / ".datalineage/plans.msgpack").read_bytes()


@pytest.mark.parametrize("repository", [False, True])
def test_ignored_files_and_environments_are_skipped(project, repository):
    if repository:
        project.git("init")
    project.write(".gitignore", "build/\n*.tmp.sql\n")
    project.write("sub/.gitignore", "/local.sql\n!keep.tmp.sql\n")
    project.write("env/pyvenv.cfg", "")
    project.write("datalineage.toml", 'exclude = ["old/"]')
    paths = [
        "a.sql",
        "build/b.sql",
        "c.tmp.sql",
        "sub/local.sql",
        "sub/keep.tmp.sql",
        "env/lib/e.sql",
        "node_modules/n.sql",
        "old/o.sql",
    ]
    for number, path in enumerate(paths):
        project.write(path, f"create table t{number} (x int)")
    assert [asset.path for asset in project.client.assets()] == ["a.sql", "sub/keep.tmp.sql"]


@pytest.mark.parametrize(
    ("files", "assumed"),
    [
        ({".sqlfluff": "[sqlfluff]\ntemplater = raw\ndialect = snowflake"}, "snowflake, as .sqlfluff says"),
        ({"db/flyway.conf": "flyway.url=jdbc:postgresql://h/db"}, "postgres, as db/flyway.conf says"),
        ({"requirements.txt": "dbt-core\ndbt-bigquery==1.9"}, "bigquery, as requirements.txt says"),
        ({"b.sql": "select top 1 * from dbo.t with (nolock)"}, "tsql, going by their syntax"),
        ({}, "ansi, as nothing names a dialect"),
    ],
)
def test_the_dialect_is_detected_and_stated(project, files, assumed):
    project.dialect = None
    for path, text in {"a.sql": "create table a (x int)", **files}.items():
        project.write(path, text)
    assert f"SQL files are read as {assumed}" in project.client.scan().assumptions[0]


def test_folders_can_have_their_own_dialects(orders):
    orders.dialect = None
    orders.write("pyproject.toml", '[tool.datalineage]\ndialect = "postgres"\ndialects = {"mysql/" = "mysql"}')
    orders.write("mysql/q.sql", 'create table mart.text as select "note" as n from raw.orders')
    orders.write("q.sql", 'create table mart.name as select "note" as n from raw.orders')
    assert orders.drop("raw.orders.note") == {"mart.name": "breaking", "mart.text": "safe"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dialet = 'x'", "Did you mean 'dialect'"),
        ("dialect = 3", "Expected `str | null`"),
        ("dialect = 'x'", "unknown dialect"),
        ("[", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_an_error_that_names_the_file(project, text, message):
    project.write("datalineage.toml", text)
    with pytest.raises(ProjectError, match=f"^datalineage.toml.*({message})"):
        project.client.scan()


def test_migrations_run_in_order_and_only_forwards(project):
    project.dialect = "postgres"
    for name, text in {
        "V1__init": "create table t (a int, b int, c int); create view v as select a from t",
        "V2__rename": "update t set c = b; alter table t rename b to d, drop column c",
        "V2.1__add": "-- +goose Up\nalter table t add e text\n-- +goose Down\nalter table t drop e",
        "V10__view": "alter table t rename column d to f; create or replace view v as select f from t",
        "U10__undo": "alter table t rename column f to d",
        "V11__x.down": "drop table t",
    }.items():
        project.write(f"db/migrations/{name}.sql", text)
    assert [column.name for column in project.client.asset("t").columns] == ["a", "f", "e"]
    assert project.client.scan().gaps == []
    assert (project.drop("t.a"), project.drop("t.f")) == ({"v": "safe"}, {"v": "breaking"})


def test_a_lone_query_is_a_job_unless_its_path_spells_a_table_that_is_read(orders):
    orders.write("reports/weekly.sql", "select note from raw.orders")
    orders.write("mart/notes.sql", "select note from raw.orders")
    orders.sql("create view mart.last as select max(note) from mart.notes")
    assert orders.drop("raw.orders.note") == {
        "job:reports/weekly": "breaking",
        "mart.notes": "breaking",
        "mart.last": "indirect",
    }


def test_seed_rows_beside_the_ddl_do_not_make_every_drop_a_break(project):
    project.sql(
        "create table raw.t (a int, b int); insert into raw.t values (1, 2)", "create view v as select a from raw.t"
    )
    assert project.drop("raw.t.b") == {"v": "safe"}


STRAY = [
    *("\x1b[0m", "x = 1", "x := 1", "a[1] = 2", "set x = 1", "declare x int", "let x := 1", "print 'a'", "return"),
    *("raise notice 'a'", "open c", "end", "commit", "```sql", "<<<<<<< HEAD", "=======", "if", "while x", "call p()"),
    *("exec p", "use role r", "drop table x", "fetch c into x", "do", "begin transaction", "prepare", "grant all on x"),
]


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "snowflake", "tsql", "oracle", "bigquery"])
@pytest.mark.parametrize("write", ["create table mart.paid_{} as", "insert into mart.paid_{}"])
def test_a_stray_line_does_not_swallow_the_statement_after_it(project, dialect, write):
    project.dialect = dialect
    for number, line in enumerate(STRAY):
        project.sql(f"{line}\n{write.format(number)} select id from raw.orders where status = 'paid';")
    flagged = {item.name for item in project.impact("raw.orders.status").all_affected}
    assert [line for number, line in enumerate(STRAY) if f"mart.paid_{number}" not in flagged] == []


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("tsql", "declare @last int = (select max(status) from raw.orders)"),
        ("postgres", "do $$ begin perform status from raw.orders; end $$"),
    ],
)
def test_a_script_that_only_fills_a_variable_is_a_consumer(project, dialect, script):
    project.dialect = dialect
    project.write("check.sql", script)
    (job,) = project.impact("raw.orders.status").all_affected
    assert (job.name, job.verdict, job.path) == ("job:check", "breaking", "check.sql")


def test_spark_scripts_that_borrow_go_are_not_taken_for_tsql(project):
    project.dialect = None
    project.sql("create table if not exists raw.t (a int, b int) using delta\nGO\ninsert into m.t select a from raw.t")
    project.sql("create or replace view m.v as select b from raw.t\nGO\n")
    assert project.client.scan().gaps == []
    assert project.drop("raw.t.a") == {"m.t": "breaking", "m.v": "safe"}


def test_a_wildcard_in_an_unknown_dataset_is_not_every_table(project):
    project.dialect = "bigquery"
    project.sql("create table raw.t (a int64)", "create table mart.all as select a from `${dataset}.*`")
    assert project.drop("raw.t.a")["mart.all"] == "unknown"
