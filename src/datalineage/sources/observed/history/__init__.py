"""The queries that a warehouse's users really sent, from the warehouse or from an export of its history."""

from datetime import datetime
from pathlib import Path

from datalineage.engine import dialects
from datalineage.models import ProjectError, UsageError
from datalineage.models.observed import Observations
from datalineage.sources.observed.history.exports import read_export
from datalineage.sources.observed.history.records import moment
from datalineage.sources.observed.history.servers import check_has_history, recorded
from datalineage.sources.observed.history.tally import Tally
from datalineage.warehouse.connect import connect
from datalineage.warehouse.location import locate


def read_history(
    source: str, *, dialect: str = "", since: datetime | None = None, least_calls: int = 1
) -> Observations:
    """`source` is a URL or a file. `dialect` is for a file whose columns do not give it away.

    A statement is left out if its user sent it fewer than `least_calls` times.
    """
    if least_calls < 1:
        raise UsageError(f"the least number of calls is {least_calls}. Give 1 or more.")
    dialect, since = dialect and dialects.dialect(dialect).name, moment(since)
    location = locate(source)
    if "://" in source:
        check_has_history(location)
        with connect(source) as warehouse:
            name, tally = warehouse.address, Tally(warehouse.address, warehouse.dialect, since)
            for record in recorded(warehouse, location, tally):
                tally.add(record)
    else:
        name, tally = Path(source).name, Tally(source, dialect, since)
        read_export(Path(source).expanduser(), tally)
    jobs, problems = tally.jobs(least_calls), tally.problems()
    if not jobs:
        cause = f"{problems[0].reason}. {problems[0].remedy}" if problems else ""
        narrowed = "Ask for a longer period or fewer calls." if since or least_calls > 1 else "Check its source."
        cause = cause or f"of the {tally.rows:,} that succeeded, none is left that uses a table. {narrowed}"
        raise ProjectError(f"no query was read from {tally.place}: {cause}")
    return Observations(origin=f"history:{name}", snapshot=True, jobs=jobs, problems=problems)
