"""The Spark cases, and lineage in their notation. Run this file to record the two logs beside them again."""

import json
import re
import tempfile
from pathlib import Path

import msgspec
import tools
import yaml
import zstandard

from datalineage.models.observed import FILE, Blind, Flow
from datalineage.sources.observed.spark import read_spark
from datalineage.sources.observed.spark.events import EVENTS
from datalineage.sources.observed.spark.logs import find_logs

FOLDER = Path(__file__).parent / "sources/observed/spark"
CASES = yaml.safe_load((FOLDER / "cases.yml").read_text(encoding="utf-8"))
ENVIRONMENTS = {3: "spark3", 4: "spark"}
RUNS = [(own, name) for own in ENVIRONMENTS for name, case in CASES.items() if case.get("only", own) == own]
SAVED = [(version, name) for version, name in RUNS if "code" not in CASES[name]]


def run_spark(version, folder):
    (folder / "cases.json").write_text(json.dumps(CASES))
    quick = ["--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms1g -Xverify:none"]
    tools.run(ENVIRONMENTS[version], "spark-submit", *quick, FOLDER / "application.py", "cases.json", cwd=folder)


def lines_of(path):
    (log,) = find_logs([path])
    return log.events(EVENTS)


def without_analysed_plans(log, copy):
    """Only the file writes are left of each saved table."""
    analysed = re.compile(rb"Execute (CreateDataSourceTableAsSelect|SaveAsV1Table)Command")
    events = (
        json.loads(line) | {"physicalPlanDescription": ""} if analysed.search(line) else json.loads(line)
        for _, line in lines_of(log)
    )
    copy.write_text("\n".join(map(json.dumps, events)))
    return read_spark([copy], jdbc_database="crm")


def expected(name, physical=False):
    case = {"uses": "", "shows": "names", "blind": "", "replaced": True} | CASES[name]
    if physical:
        case |= {"shows": "results"} | case.get("physical", {})
    return {"columns": list(case["columns"].items())} | {
        key: case[key] for key in ("uses", "shows", "blind", "replaced")
    }


def found(observations, name, physical=False):
    target = f"spark-warehouse/{name}" if physical else CASES[name].get("target", f"default.{name}")
    (job,) = observations.jobs
    own = [one for one in job.tasks[0].statements if getattr(one, "target", None) and _whole(one.target) == target]
    (flow,) = (one for one in own if isinstance(one, Flow))
    blind = [one for one in own if isinstance(one, Blind)]
    return {
        "columns": [(output.name, notation(output.sources)) for output in flow.outputs],
        "uses": notation(flow.uses),
        "shows": flow.shows,
        "blind": " ".join(sorted(word for one in blind for word in [*map(_short, one.tables), *["*"] * one.anything])),
        "replaced": flow.replaced,
    }


def notation(uses):
    return " ".join(sorted(f"{_short(use.table)}.{use.column}:{use.role}".removesuffix(":identity") for use in uses))


def _whole(name):
    return "/".join(name[1].split("/")[-2:]) if name[0] == FILE else ".".join(name)


def _short(name):
    return _whole(name) if name[0] == FILE else name[-1]


def record(version):
    """Keeps only the fields that are read."""
    with tempfile.TemporaryDirectory() as folder:
        run_spark(version, Path(folder))
        events = []
        for kind, line in lines_of(Path(folder) / "cases"):
            if kind not in ("SparkListenerEnvironmentUpdate", "SparkListenerSQLAdaptiveExecutionUpdate"):
                event = msgspec.to_builtins(msgspec.json.decode(line, type=EVENTS[kind]))
                events.append(json.dumps({"Event": kind} | event | {"sparkPlanInfo": None}))
        text = "\n".join(events).replace(folder, "/data").replace(str(FOLDER), "/jobs")
        text = text.replace(str(tools.ENVIRONMENTS), "/opt")
        (FOLDER / f"spark{version}.zstd").write_bytes(zstandard.compress(text.encode(), 19))


if __name__ == "__main__":
    for number in ENVIRONMENTS:
        record(number)
