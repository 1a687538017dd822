"""The metadata database's reader, on the forms that Airflow 2.11 and 3.3 write."""

import json
import sqlite3
import zlib
from contextlib import closing
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from sqlalchemy import Engine, event

from datalineage.models import DataLineageError
from datalineage.models.observed import FILE, Blind, Flow, Output, Sql, text_digest
from datalineage.sources.observed.airflow import read_airflow

NOW = datetime.now(UTC).replace(microsecond=0)
CUT = "Truncated. You can change this behaviour in [core]max_templated_field_length. "
TABLES = """
create table dag_run (id integer primary key, dag_id, run_id, state, start_date, end_date, conf, {logical});
create table dag (dag_id, fileloc, owners, description, last_parsed_time, {flag});
create table serialized_dag (dag_id, data, data_compressed, last_updated {version});
create table dag_code (fileloc, source_code, last_updated {version});
create table task_instance (dag_id, task_id, run_id, map_index, state, start_date, end_date {version});
create table rendered_task_instance_fields (dag_id, task_id, run_id, map_index, rendered_fields);
create table connection (conn_id, conn_type, schema, password, extra);
create table import_error (filename, stacktrace);
create table {asset} (id, uri);
create table {asset}_event ({asset}_id, source_dag_id, timestamp);
"""


def ago(days):
    return f"{NOW - timedelta(days=days):%Y-%m-%d %H:%M:%S.%f}"


def wrapped(value):
    return {"__type": "dict", "__var": value}


class Database:
    def __init__(self, path, version):
        self.path, self.is_new, self.versions = path, version == 3, 0
        names = {"logical": "execution_date", "flag": "is_active", "version": "", "asset": "dataset"}
        if self.is_new:
            names = {"logical": "logical_date", "flag": "is_stale", "version": ", dag_version_id", "asset": "asset"}
        self.asset = names["asset"]
        self.execute(TABLES.format(**names) + "create table dag_version (id, version_number);" * self.is_new)
        self.add("connection", "wh", "postgres", "shop", "hunter2", "{}")

    def execute(self, script):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(f"pragma synchronous = off; {script}")

    def add(self, table, *row, versioned=False):
        row += (f"v{self.versions}",) * (versioned and self.is_new)
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute("pragma synchronous = off")
            connection.execute(f"insert into {table} values ({', '.join('?' * len(row))})", row)

    def task(self, name="t", operator="SQLExecuteQueryOperator", module="airflow.providers.x", stored=(), **fields):
        kind = "task_type" if self.is_new else "_task_type"
        own = {"task_id": name, kind: operator, "_task_module": module, "template_fields": list(fields)}
        return {"__type": "operator", "__var": own | fields | dict(stored)}

    def dag(self, *tasks, name="d", live=True, days=100, packed=False, code="pass", **settings):
        self.versions += 1
        self.execute(f"delete from dag where dag_id = '{name}'")
        if self.is_new:
            self.add("dag_version", f"v{self.versions}", self.versions)
        else:
            self.execute(f"delete from serialized_dag where dag_id = '{name}'")
        data = json.dumps({"dag": {"tasks": tasks, **settings}})
        stored = ("null", zlib.compress(data.encode())) if packed else (data, None)
        self.add("dag", name, f"/dags/{name}.py", "ann, airflow", "Daily", ago(0), live != self.is_new)
        self.add("serialized_dag", name, *stored, ago(days), versioned=True)
        self.add("dag_code", f"/dags/{name}.py", code, ago(days), versioned=True)

    def run(self, *instances, days=1, state="success", task="t", dag="d"):
        """Each instance is its rendered fields, or None if it never started."""
        self.add("dag_run", None, dag, f"r{days}", state, ago(days), ago(days), b"\x80\x04", ago(400))
        for index, fields in enumerate(instances, -(len(instances) == 1)):
            key = (dag, task, f"r{days}", index)
            own = "upstream_failed" if fields is None else state
            self.add("task_instance", *key, own, ago(days), ago(days), versioned=True)
            if fields is not None:
                self.add("rendered_task_instance_fields", *key, json.dumps(fields))

    def read(self, **options):
        return read_airflow(str(self.path), **options)

    def only(self, **options):
        ((task,),) = (job.tasks for job in self.read(**options).jobs)
        return task

    def texts(self):
        return [own.text for own in self.only().statements]


@pytest.fixture(params=[2, 3])
def db(request, tmp_path):
    return Database(tmp_path / "airflow.db", request.param)


@pytest.fixture
def new(tmp_path):
    return Database(tmp_path / "airflow.db", 3)


@pytest.mark.parametrize("packed", [False, True])
def test_a_live_dag_is_a_job(db, packed):
    def asset(uri):
        return {"__type": db.asset, "__var": {"uri": uri, "extra": {"name": "not one"}}}

    db.dag(db.task(sql="select 0"), name="gone", live=False)
    db.dag(
        db.task("g.a", sql="select 1", stored={"downstream_task_ids": ["b"], "outlets": [asset("s3://out")]}),
        db.task("b", "TriggerDagRunOperator", trigger_dag_id="next"),
        db.task("c", "ExternalTaskSensor", external_dag_id="first"),
        packed=packed,
        code="x = 1\r\n",
        tags=["b", "a"],
        timetable={"__type": "Triggered", "__var": {"condition": {"objects": [{"uri": "s3://in"}]}}},
    )
    db.add(db.asset, 1, "s3://aliased")
    db.add(f"{db.asset}_event", 1, "d", ago(1))
    found = db.read()
    (job,) = found.jobs
    assert (found.origin, found.snapshot, found.problems) == (f"airflow:sqlite:///{db.path}", True, ())
    assert (job.name, job.owners, job.tags, job.description) == ("d", ("ann",), ("a", "b"), "Daily")
    assert (job.file, job.source) == ("/dags/d.py", text_digest("x = 1"))
    assert (job.waits_for, job.announces) == (("dag:first", "s3://in"), ("run:next", "s3://aliased", "s3://out"))
    assert {task.name: task.after for task in job.tasks} == {"b": ("g.a",), "c": (), "g.a": ()}


def test_only_runs_of_the_newest_version_speak_for_it(db):
    db.dag(db.task(sql="select {{ old }}"), code="old")
    db.run({"sql": "select old"}, days=9)
    db.dag(db.task(sql="select {{ new }}"), days=5, code="new")
    assert (db.texts(), db.only().whole) == (["select ${new}"], False)
    db.run({"sql": "select new"})
    assert db.only().statements == (Sql(text="select new", seen=NOW - timedelta(days=1)),)
    assert db.only().whole
    assert db.read().jobs[0].source == text_digest("new")


def test_runs_that_differ_only_in_their_dates_are_one_statement(db):
    db.dag(db.task(sql="{{ x }}"))
    for days, sql in enumerate(["select a", "select '2024-01-02'", "select '2024-01-03'"], 1):
        db.run({"sql": sql}, days=days)
    assert [(own.text, own.calls) for own in db.only().statements] == [("select '2024-01-03'", 2), ("select a", 1)]


def test_a_branch_that_no_run_took_is_still_read(new):
    new.dag(new.task(sql="select a {% if full %}, b{% endif %}"))
    new.run({"sql": "select a"})
    assert new.texts() == ["select a", "select a {% if full %}, b{% endif %}"]


def test_mapped_instances_that_never_ran_come_from_the_dag(db):
    expand = {"value": wrapped({"sql": ["select 1", "select {{ b }}"]})}
    db.dag(db.task(stored={"_is_mapped": True, "expand_input": expand, "template_fields": ["sql"]}))
    db.run({"sql": "select 1"}, None, days=2)
    assert (db.texts(), db.only().whole) == (["select 1", "select ${b}"], False)
    db.run({"sql": "select 1"}, {"sql": "select 2"})
    assert (db.texts(), db.only().whole) == (["select 1", "select 2"], True)


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        ([wrapped({"sql": "select 1"}), wrapped({"sql": "a.sql"})], ["select 1", "${file}"]),
        (wrapped({"sql": {"__type": "xcomref", "__var": {"task_id": "x"}}}), ["${xcom}"]),
        (wrapped({"sql": ["select {{ params.n }}"], "params": [wrapped({"n": 1})]}), ["select 1"]),
    ],
)
def test_a_mapped_task_has_its_arguments_and_the_dags_connection(new, value, texts):
    task = new.task(stored={"_is_mapped": True, "expand_input": {"value": value}})
    new.dag(task, default_args=wrapped({"conn_id": "wh"}))
    assert new.only().statements == tuple(Sql(text=own, dialect="postgres", database="shop") for own in texts)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("select '{{ ds }}' from {{ var.value.db }}.t {# why #}", "select '${ds}' from ${db}.t"),
        ("select 1 from {{ var.value.get('db', 'x') }}.t_{{- ds | ds_nodash }}", "select 1 from ${db}.t_${ds}"),
        ("select {{ params.a }}, {{ params['b'].c }}, {{ params.none }}", "select x, y, ${none}"),
        ("select '{{ params.token }}'", "select '${token}'"),
        ("{% include 'other.sql' %}", "${include}"),
        ("MappedArgument(_input=DictOfListsExpandInput(value={}), _key='sql')", "${value}"),
        ("select '{{' || a", "select '{{' || a"),
    ],
)
def test_what_is_not_rendered_is_a_hole(new, template, text):
    given = {"a": "x", "b": wrapped({"c": "y"}), "token": "hunter2"}
    new.dag(new.task(sql=template), params=[[key, {"__class": "Param", "default": own}] for key, own in given.items()])
    assert new.texts() == [text]


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("select\n'a' fr...", "select\n'a' fr"),
        (repr("select\n'a' fr") + "... ", "select\n'a' fr"),
        ("""['select 1', "select\\n'a' fr...""", "select 1;\nselect\n'a' fr"),
        (repr("""['select 1', "select\\n'a' fr""") + "... ", "select 1;\nselect\n'a' fr"),
        ("...", ""),
    ],
)
def test_truncated_sql_keeps_its_start_and_is_never_whole(new, stored, text):
    new.dag(new.task(sql=CUT + stored))
    new.run({"sql": CUT + stored})
    task = new.only()
    assert ([(own.text, own.truncated) for own in task.statements], task.whole) == ([(text, True)], False)


@pytest.mark.parametrize(
    ("operator", "fields", "session"),
    [
        ("SQLExecuteQueryOperator", {"conn_id": "wh"}, ("postgres", "shop", "")),
        ("SQLExecuteQueryOperator", {"conn_id": "wh", "database": "other"}, ("postgres", "other", "")),
        (
            "SqlSensor",
            {"conn_id": "wh", "hook_params": {"options": "-c search_path=raw"}},
            ("postgres", "shop", "raw"),
        ),
        ("SQLCheckOperator", {"conn_id": "app"}, ("mysql", "", "crm")),
        ("SQLCheckOperator", {"conn_id": "Stated"}, ("trino", "", "")),
        ("SQLCheckOperator", {"conn_id": "my_redshift"}, ("redshift", "", "")),
        ("SQLCheckOperator", {"conn_id": "other"}, ("", "", "")),
        ("SnowflakeOperator", {"database": "DW", "schema": "RAW"}, ("snowflake", "DW", "RAW")),
    ],
)
def test_the_operator_or_the_connection_gives_the_dialect(new, operator, fields, session):
    new.add("connection", "app", "mysql", "crm", "", "")
    new.dag(new.task("t", operator, sql="select 1", **fields))
    (sql,) = new.only(connections={"stated": "starburst"}).statements
    assert (sql.dialect, sql.database, sql.schema) == session


def reference(name):
    return dict(zip(("projectId", "datasetId", "tableId"), name.split("."), strict=True))


@pytest.mark.parametrize(
    ("operator", "fields", "statements"),
    [
        (
            "GenericTransfer",
            {"sql": "select a from s", "destination_table": "m.t", "preoperator": ["delete from m.t"]},
            ["delete from m.t", "insert into m.t\nselect a from s"],
        ),
        (
            "GenericTransfer",
            {"sql": "select 1", "destination_table": "m.t; drop", "destination_conn_id": "wh", "source_conn_id": "x"},
            ['insert into shop.m."t; drop"\nselect 1'],
        ),
        (
            "PostgresToGCSOperator",
            {"sql": "select a from s", "bucket": "b", "filename": "k"},
            [
                "create temporary table task_result as\nselect a from s",
                Flow(tables=(("task_result",),), target=(FILE, "gs://b/k")),
            ],
        ),
        (
            "GCSToBigQueryOperator",
            {"bucket": "b", "source_objects": ["x", "y"], "destination_project_dataset_table": "p:d.t${{ ds }}"},
            [Flow(tables=((FILE, "gs://b/x"), (FILE, "gs://b/y")), target=("p", "d", "t"))],
        ),
        (
            "BigQueryToBigQueryOperator",
            {"source_project_dataset_tables": ["a-1.d.s", "d.u"], "destination_project_dataset_table": "d.t"},
            ["insert into `d.t`\nselect * from `a-1.d.s` union all select * from `d.u`"],
        ),
        (
            "BigQueryInsertJobOperator",
            {
                "configuration": {
                    "query": {
                        "query": "select 1",
                        "destinationTable": reference("p.d.t"),
                        "writeDisposition": "WRITE_TRUNCATE",
                    }
                }
            },
            ["create or replace table `p.d.t` as\nselect 1"],
        ),
        (
            "BigQueryGetDataOperator",
            {"dataset_id": "d", "table_id": "t", "selected_fields": "a,b"},
            ["select a,b from `d.t`"],
        ),
        (
            "BigQueryToPostgresOperator",
            {"dataset_id": "d", "table_id": "s", "target_table_name": "t"},
            [Flow(tables=(("d", "s"),), target=("t",))],
        ),
        (
            "S3ToRedshiftOperator",
            {"s3_bucket": "b", "s3_key": "k", "schema": "s", "table": "t", "column_list": ["a"]},
            [Flow(tables=((FILE, "s3://b/k"),), target=("s", "t"), outputs=(Output(name="a"),))],
        ),
        ("SqlSensor", {"sql": {"dag_id": "d", "default": "select 1", "name": "query"}}, ["select 1"]),
        ("TeamOperator", {"query": "select a from s", "note": "select wisely"}, ["select a from s"]),
        ("PythonOperator", {"op_kwargs": {"sql": "select a from s"}}, []),
    ],
)
def test_a_transfer_names_both_of_its_ends(new, operator, fields, statements):
    new.dag(new.task("t", operator, **fields))
    assert [getattr(own, "text", own) for own in new.only().statements] == statements


@pytest.mark.parametrize(
    ("operator", "fields", "commands"),
    [
        ("BashOperator", {"bash_command": "dbt run -s {{ m }}"}, ("dbt run -s ${m}",)),
        ("KubernetesPodOperator", {"cmds": ["sh", "-c"], "arguments": ["python a.py"]}, ("sh -c 'python a.py'",)),
        ("KubernetesPodOperator", {"image": "acme/dbt:1", "arguments": ["run", "-s", "a"]}, ("dbt run -s a",)),
        ("EmrAddStepsOperator", {"steps": [{"Name": "n", "Step": {"Args": ["python", "a.py"]}}]}, ("python a.py",)),
        ("DatabricksSubmitRunOperator", {"json": {"task": {"parameters": ["x"], "file": "a.py"}}}, ("a.py x",)),
        ("DbtRunLocalOperator", {"select": ["a", "b"]}, ("dbt run --select a b",)),
        ("_BashDecoratedOperator", {"bash_command": "DYNAMIC (set during execution)"}, ()),
    ],
)
def test_a_launch_is_a_command(new, operator, fields, commands):
    new.dag(new.task("t", operator, **fields))
    assert new.only().commands == commands


@pytest.mark.parametrize(
    ("operator", "module", "fields", "state"),
    [
        ("SQLExecuteQueryOperator", "airflow.x", {"sql": "select 1"}, "failed"),
        ("SQLExecuteQueryOperator", "team.operators", {"sql": "select 1"}, "success"),
        ("PythonOperator", "airflow.x", {"op_args": []}, "success"),
        ("BashOperator", "airflow.x", {"bash_command": "ls"}, "success"),
        ("CopyFromExternalStageToSnowflakeOperator", "airflow.x", {"files": ["a"]}, "success"),
        ("SqlToS3Operator", "airflow.x", {"query": "select 1"}, "success"),
    ],
)
def test_a_task_that_may_do_more_is_not_whole(new, operator, module, fields, state):
    new.dag(new.task("t", operator, module, **fields))
    new.run(fields, state=state)
    assert not new.only().whole


def test_inlets_and_outlets_add_the_tables_that_no_sql_names(new):
    lets = {
        "inlets": [{"uri": "bigquery://p/d/a"}, {"uri": "s3://b/k"}, "Table(database='db', cluster='c', name='s.b')"],
        "outlets": [{"uri": "postgres://h:5432/shop/mart/t"}, {"uri": "mysql://h/crm/known"}],
    }
    new.dag(new.task(sql="call fill('known')", stored=lets))
    assert new.only().statements[1:] == (
        Flow(tables=(("p", "d", "a"), ("db", "s", "b")), target=("shop", "mart", "t")),
    )


def test_runs_are_the_recent_ones_or_the_last(db):
    for name in ("d", "quiet"):
        db.dag(db.task(sql="select 1"), name=name)
    db.run({}, days=60, dag="quiet")
    db.run({}, days=50, dag="quiet")
    db.run({}, days=40)
    db.run({}, None, days=2, state="failed")
    db.run(days=0, state="queued")

    def runs(**options):
        return [(own.id.partition("/")[2], own.job, own.state) for own in db.read(**options).runs]

    assert runs() == [
        ("d/r2", "dag:d", "failed"),
        ("quiet/r50", "dag:quiet", "success"),
        ("d/r2/t/0", "dag:d", "failed"),
        ("d/r2/t/1", "dag:d", "skipped"),
        ("quiet/r50/t", "dag:quiet", "success"),
    ]
    assert [own[0] for own in runs(since=NOW - timedelta(days=45))][:2] == ["d/r2", "d/r40"]
    first, _, task, *_ = db.read().runs
    assert (task.parent, task.task, task.started) == (first.id, "t", NOW - timedelta(days=2))


def test_what_is_past_a_limit_is_a_gap(new, monkeypatch):
    monkeypatch.setattr("datalineage.sources.observed.airflow.runs.MAX_RUNS", 2)
    monkeypatch.setattr("datalineage.sources.observed.airflow.tasks.MAX_TEXTS", 2)
    new.dag(new.task(sql="{{ x }}"))
    new.run(*({"sql": f"select {number}"} for number in range(4)))
    found = new.read()
    assert (len(found.runs), [gap.kind for gap in found.problems]) == (3, ["limit"])
    assert ([type(own) for own in new.only().statements], new.only().whole) == ([Sql, Sql, Blind], False)


def test_no_secret_is_selected_or_kept_and_nothing_is_written(db):
    db.dag(db.task(conn_id="wh", sql="{{ x }}"), db.task("b", "BashOperator", bash_command="psql pg://u:hunter2@h/d"))
    db.run({"sql": "alter user u password 'hunter2'; select a from ***.t /*** why ***/"})
    before, sent = db.path.read_bytes(), []

    def note(connection, cursor, statement, *_):
        sent.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        found = db.read()
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert b"hunter2" not in msgspec.json.encode(found)
    assert found.jobs[0].tasks[1].statements[0].text.endswith("from ${masked}.t /*** why ***/")
    assert sent
    assert not [own for own in sent for word in ("password", "extra", ".conf", "stacktrace", ".*") if word in own]
    assert db.path.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    ["data = '{'", "data = '[]'", "data = null", "data_compressed = x'00'", """data = '{"dag": {"tasks": [1]}}'"""],
)
def test_a_damaged_dag_costs_only_itself(db, damage):
    db.dag(db.task(sql="select 1"), name="bad")
    db.dag(db.task(sql="select 1"))
    db.run({})
    db.add("import_error", "/dags/broken.py", "Traceback")
    db.execute(f"update serialized_dag set {damage} where dag_id = 'bad'")
    db.execute("update rendered_task_instance_fields set rendered_fields = '{'")
    assert db.texts() == ["select 1"]
    assert [(gap.path, gap.asset) for gap in db.read().problems] == [
        ("/dags/broken.py", None),
        ("/dags/bad.py", "dag:bad"),
    ]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("delete from dag", "has no live DAG"),
        ("drop table serialized_dag", "not the metadata database"),
        ("delete from serialized_dag", "no DAG in .* can be read"),
        ("alter table task_instance drop column map_index", "before 2.3"),
        ("alter table dag drop column owners", "not in a form"),
        ("update dag set last_parsed_time = 'soon'", "not in a form"),
    ],
)
def test_a_database_that_cannot_be_used_is_refused(db, damage, message):
    db.dag(db.task(sql="select 1"))
    db.execute(damage)
    with pytest.raises(DataLineageError, match=message):
        db.read()


def test_a_file_is_one_origin_however_it_is_named_and_is_never_made(new, monkeypatch):
    new.dag(new.task(sql="select 1"))
    monkeypatch.chdir(new.path.parent)
    assert {read_airflow(own).origin for own in ("airflow.db", "sqlite:///airflow.db")} == {new.read().origin}
    with pytest.raises(DataLineageError, match="does not exist"):
        read_airflow("other.db")
    assert [own.name for own in new.path.parent.iterdir()] == ["airflow.db"]
