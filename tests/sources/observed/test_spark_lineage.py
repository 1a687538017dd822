"""Lineage from the plans of two recorded applications, and from plans that only other builds of Spark print."""

import json
import random
from functools import cache

import pytest
import spark_cases
from spark_cases import FOLDER, RUNS, SAVED, expected, found, notation
from spark_events import application, formatted, query

from datalineage.models.observed import FILE, Blind, Flow, Sql
from datalineage.sources.observed.spark import read_spark

USERS = (
    "Scan parquet spark_catalog.raw.users\nOutput [2]: [id#1, name#2]\nLocation: InMemoryFileIndex [s3a://lake/users]"
)
WRITE = "Execute InsertIntoHadoopFsRelationCommand\nArguments: s3://lake/out, false, Parquet, [path=x], Append, [{}]"


@cache
def recorded(version):
    return read_spark([FOLDER / f"spark{version}.zstd"], jdbc_database="crm")


@pytest.fixture(scope="module")
def optimised(tmp_path_factory):
    folder = tmp_path_factory.mktemp("optimised")
    return cache(lambda own: spark_cases.without_analysed_plans(FOLDER / f"spark{own}.zstd", folder / str(own)))


@pytest.fixture
def task(tmp_path):
    def read(*events):
        (tmp_path / "log").write_bytes(application(*events))
        return read_spark([tmp_path / "log"]).jobs[0].tasks[0]

    return read


def summary(statement):
    if isinstance(statement, Blind):
        return "blind", statement.target, statement.tables, statement.anything
    outputs = {output.name: notation(output.sources) for output in statement.outputs}
    return statement.shows, statement.target, outputs, notation(statement.uses)


@pytest.mark.parametrize(("version", "name"), RUNS)
def test_a_recorded_log_gives_column_lineage(version, name):
    assert found(recorded(version), name) == expected(name)


@pytest.mark.parametrize(("version", "name"), SAVED)
def test_the_physical_plan_alone_gives_the_same_results(optimised, version, name):
    assert found(optimised(version), name, physical=True) == expected(name, physical=True)


def test_a_jdbc_query_is_kept_as_sql_without_its_strings():
    (sql,) = (own for own in recorded(4).jobs[0].tasks[0].statements if isinstance(own, Sql))
    assert (sql.text, sql.database) == ("select \"id\"\n\nfrom app.people where '' > ''", "crm")


OUT = (FILE, "s3://lake/out")
RAW_USERS = ("raw", "users")
PLANS = {
    "an unknown step may make any column from any other": (
        [USERS, "Shuffle9000\nArguments: name#2 AS shout#3", "WriteFiles\nInput [1]: [shout#3]", WRITE.format("shout")],
        [
            (
                "some",
                OUT,
                {"shout": "users.id:transformation users.name:transformation"},
                "users.id:conditional users.name:conditional",
            )
        ],
    ),
    "a cut list of arguments may hide any column": (
        [USERS, "Project\nOutput [1]: [hash(id#1, ... 30 more fields) AS h#3]"],
        [("some", None, {"h": "users.id:transformation users.name:transformation"}, "")],
    ),
    "a long list of values hides no column": (
        [USERS, "Filter\nCondition : id#1 INSET 1, 2, ... 30 more fields", "Project\nOutput [1]: [name#2]"],
        [("results", None, {"name": "users.name"}, "users.id:filter")],
    ),
    "a result is not named for its literals": (
        [USERS, "Project\nOutput [2]: [(name#2 = Ann) AS (name = Ann)#3, Bo AS Bo#4]"],
        [("results", None, {"_c0": "users.name:transformation"}, "")],
    ),
    "a write spells its own columns": (
        [USERS, WRITE.format("ID, Name")],
        [("results", OUT, {"ID": "users.id", "Name": "users.name"}, "")],
    ),
    "an unknown source may be anything": (
        ["Scan com.example.Relation@1f\nOutput [1]: [id#1]", WRITE.format("id")],
        [("some", OUT, {"id": ""}, ""), ("blind", OUT, (), True)],
    ),
    "an unknown command touches the tables that it names": (
        ["Execute PolishCommand\nArguments: `spark_catalog`.`raw`.`users`, true"],
        [("some", None, {}, "")],
    ),
    "paths that are not shown are taken to lie beside the first": (
        ["Scan csv \nOutput [1]: [id#1]\nLocation: InMemoryFileIndex [s3://lake/in/a.csv, ... 2 entries]"],
        [("results", None, {"id": "in/a.csv.id"}, ""), ("blind", None, ((FILE, "s3://lake/in"),), False)],
    ),
    "finding a CSV file's header reads no column called value": (
        [
            "Scan text \nOutput [1]: [value#1]\nLocation: InMemoryFileIndex [s3://lake/a.csv]",
            "Filter\nCondition : (length(trim(value#1, None)) > 0)",
            "CollectLimit\nArguments: 1",
        ],
        [],
    ),
    "Iceberg filters in its scan and names its target": (
        [
            "BatchScan lake.raw.users\nOutput [2]: [name#2, _file#3]\n"
            "lake.raw.users (branch=null) [filters=region IS NOT NULL, region = 'west side', groupedBy=]",
            "Project\nOutput [1]: [name#2]",
            "AppendData\nInput [1]: [name#2]\nArguments: L@1f, IcebergWrite(table=lake.mart.names, format=PARQUET)",
        ],
        [("results", ("lake", "mart", "names"), {"name": "users.name"}, "users.region:filter")],
    ),
    "a merge is known only by its tables": (
        [USERS, "MergeRows\nArguments: id#1", "ReplaceData\nArguments: IcebergWrite(table=lake.m.t, format=PARQUET)"],
        [("blind", ("lake", "m", "t"), (RAW_USERS, ("lake", "m", "t")), False)],
    ),
}


@pytest.mark.parametrize("name", PLANS)
def test_plan(task, name):
    nodes, statements = PLANS[name]
    assert list(map(summary, task(*query(0, formatted(*nodes))).statements)) == statements


def test_a_delta_write_takes_its_lineage_from_the_query_inside_it(task):
    table = (
        "DeltaTableV2(Session@1,s3://lake/t,Some(CatalogTable(\nCatalog: spark_catalog\nDatabase: mart\nTable: t\n)))"
    )
    start, end = query(0, formatted(f"AppendDataExecV1\nArguments: {table}, Project [id#1]"))
    state = formatted("Scan ExistingRDD Delta Table State #1 - s3://lake/t/_delta_log\nOutput [1]: [add#9]")
    statements = task(start, *query(1, formatted(USERS), root=0), *query(2, state, root=0), end).statements
    assert list(map(summary, statements)) == [("results", ("mart", "t"), {"id": "users.id", "name": "users.name"}, "")]


def test_a_query_that_a_write_runs_on_the_way_is_not_its_result(task):
    start, end = query(0, formatted(USERS, "UnionLoop\nArguments: 0", WRITE.format("id, name")))
    statements = task(start, *query(1, formatted(USERS), root=0), end).statements
    assert [(own.target, own.shows) for own in statements] == [(None, "results"), (OUT, "some")]


def test_rows_from_the_driver_may_hold_only_what_it_had_collected(task):
    local = formatted("LocalTableScan\nOutput [1]: [id#7]\nArguments: [id#7]", WRITE.format("id"))
    shown = formatted(USERS, "Project\nOutput [1]: [toprettystring(id#1, None) AS id#3]")
    assert not any(isinstance(own, Blind) for own in task(*query(0, shown), *query(1, local)).statements)
    *_, last = task(*query(0, formatted(USERS)), *query(1, local)).statements
    assert summary(last) == ("blind", OUT, (RAW_USERS,), False)


def test_a_table_that_the_optimiser_left_out_keeps_the_task_from_being_whole(task):
    empty = formatted("LocalTableScan\nOutput [1]: [id#7]\nArguments: <empty>, [id#7]", WRITE.format("id"))
    assert task(*query(0, formatted(USERS))).whole
    assert not task(*query(0, empty)).whole


@pytest.mark.parametrize("plan", ["", "not a plan", formatted(USERS, WRITE)[:-40] + "... 40 more characters"])
def test_a_plan_that_is_missing_or_cut_keeps_the_task_from_being_whole(task, plan):
    assert not task(*query(0, plan)).whole


def test_a_plan_deeper_than_the_stack_is_read(task):
    steps = [f"Project\nOutput [1]: [(c#{n} + 1) AS c#{n + 1}]" for n in range(3, 1500)]
    (flow,) = task(*query(0, formatted(USERS, "Project\nOutput [1]: [id#1 AS c#3]", *steps))).statements
    assert summary(flow) == ("results", None, {"c": "users.id:transformation"}, "")


def test_renaming_any_step_to_an_unknown_one_loses_no_column(task):
    def columns(statements):
        flows = [own for own in statements if isinstance(own, Flow)]
        uses = [use for flow in flows for use in (*flow.uses, *(one for own in flow.outputs for one in own.sources))]
        return {(use.table, use.column) for use in uses}

    plans = [plan for plan in plans_of(4) if "WriteFiles" in plan and "== Parsed" not in plan]
    tried = 0
    for plan in plans:
        before = columns(task(*query(0, plan)).statements)
        for step in (
            "Project",
            "Filter",
            "HashAggregate",
            "Union",
            "Window",
            "Generate",
            "Expand",
            "BroadcastHashJoin",
        ):
            if f" {step}" in plan:
                tried += 1
                assert before <= columns(task(*query(0, plan.replace(f" {step}", f" New{step}"))).statements)
    assert tried > 40


def test_a_damaged_plan_never_raises(task):
    chance = random.Random(7)
    for plan in chance.choices(plans_of(3) + plans_of(4), k=300):
        start = chance.randrange(len(plan))
        damage = chance.choice(["", "(", "]", ", ", "\n", "#1", " AS ", "\n+- ", "\n\n(1) ", "... 3 more fields"])
        assert task(*query(0, plan[:start] + damage + plan[start + chance.choice([0, 1, 9, 200]) :])).seen


@cache
def plans_of(version):
    events = (json.loads(line) for _, line in spark_cases.lines_of(FOLDER / f"spark{version}.zstd"))
    return [plan for event in events if (plan := event.get("physicalPlanDescription"))]
