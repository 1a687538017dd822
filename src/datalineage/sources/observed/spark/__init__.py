"""Spark event logs: each application as a job, with column lineage from the plans of its queries."""

from collections.abc import Sequence
from pathlib import Path

from datalineage.models.errors import ProjectError, UsageError
from datalineage.models.observed import Observations
from datalineage.models.places import Gap
from datalineage.sources.observed.spark.application import TOOL, read_application
from datalineage.sources.observed.spark.logs import find_logs

__all__ = ["read_spark"]


def read_spark(paths: Sequence[Path], *, jdbc_database: str = "") -> Observations:
    """Each path is a log file, a rolling log's folder, or a folder of either.

    A log does not say which database JDBC reached, so `jdbc_database` goes before those tables' names.
    """
    if not paths:
        raise UsageError("No Spark event log was given. Give a log, or the folder in spark.eventLog.dir.")
    found: list[Observations] = []
    refused: dict[Path, str] = {}
    for log in find_logs(paths):
        try:
            found.append(read_application(log, jdbc_database))
        except ProjectError as error:
            refused[log.path] = str(error)
        except OSError as error:
            refused[log.path] = f"{error.filename or log.path} cannot be read: {error.strerror}. Check its permissions."
    if not found:
        raise ProjectError(next(iter(refused.values())))
    problems = []
    for path, message in refused.items():
        reason, _, remedy = message.rpartition(". ")
        problems.append(Gap(str(path), 1, "unreadable", reason.replace(str(path), "it", 1), remedy))
    found.sort(key=lambda own: own.runs[0].started.timestamp() if own.runs[0].started else 0)
    return Observations(
        origin=TOOL,
        jobs=tuple(job for own in found for job in own.jobs),
        tables=tuple({table.name: table for own in found for table in own.tables}.values()),
        runs=tuple(run for own in found for run in own.runs),
        problems=(*problems, *(gap for own in found for gap in own.problems)),
    )
