"""Real Spark 3 and 4 write the logs, one run of spark-submit each."""

from functools import cache

import msgspec
import pytest
import spark_cases
from spark_cases import ENVIRONMENTS, RUNS, SAVED, expected, found

from datalineage.sources.observed.spark import read_spark

pytestmark = pytest.mark.integration
each_version = pytest.mark.parametrize("version", ENVIRONMENTS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    @cache
    def run(version):
        path = tmp_path_factory.mktemp(f"spark{version}")
        spark_cases.run_spark(version, path)
        return path

    return run


@pytest.fixture(scope="module")
def observed(folder):
    return cache(lambda version: read_spark([folder(version) / "cases"], jdbc_database="crm"))


@pytest.fixture(scope="module")
def optimised(folder):
    return cache(lambda own: spark_cases.without_analysed_plans(folder(own) / "cases", folder(own) / "optimised"))


@pytest.mark.parametrize(("version", "name"), RUNS)
def test_a_log_with_default_settings_gives_column_lineage(observed, version, name):
    assert found(observed(version), name) == expected(name)


@pytest.mark.parametrize(("version", "name"), SAVED)
def test_the_physical_plan_alone_gives_the_same_results(optimised, version, name):
    assert found(optimised(version), name, physical=True) == expected(name, physical=True)


@each_version
def test_the_application_is_a_whole_job_with_its_script_and_no_secrets(observed, folder, version):
    observations = observed(version)
    (job,), (run,) = observations.jobs, observations.runs
    assert (job.name, job.file) == ("cases", str(spark_cases.FOLDER / "application.py"))
    assert (run.state, job.tasks[0].whole, observations.problems) == ("success", True, ())
    locations = {table.name: table.location for table in observations.tables}
    assert locations["raw", "orders"] == f"{folder(version)}/spark-warehouse/raw.db/orders"
    assert locations["default", "joined"] == f"{folder(version)}/spark-warehouse/joined"
    stored = msgspec.json.encode(observations).decode()
    assert "hunter2" not in stored and "secret" not in stored


@each_version
@pytest.mark.parametrize("name", ["lz4", "snappy", "lzf", "rolling"])
def test_every_codec_and_a_rolled_log_are_read(folder, version, name):
    files = [path.name for path in (folder(version) / name).rglob("[el]*") if path.is_file()]
    assert len(files) > 1 if name == "rolling" else files[0].endswith(name)
    observations = read_spark([folder(version) / name])
    (task,) = observations.jobs[0].tasks
    ((output,),) = (flow.outputs for flow in task.statements)
    assert (output.name, spark_cases.notation(output.sources)) == ("shout", "raw.db/users.name:transformation")
    assert (task.whole, observations.runs[0].rows, observations.problems) == (True, 2, ())


@each_version
def test_a_failure_keeps_its_class_and_none_of_its_data(folder, version):
    observations = read_spark([folder(version) / "failing"])
    error = {3: "RuntimeException", 4: "USER_RAISED_EXCEPTION"}[version]
    assert [(run.state, run.error) for run in observations.runs] == [("failed", error)] * 2
    assert not observations.jobs[0].tasks[0].whole
    assert not {b"Ann", b"Bo"} & set(msgspec.json.encode(observations).replace(b'"', b" ").split())
