"""The store at 100,000 runs and 20,000 tables, in CPU time. Run: python benchmarks/store.py"""

import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from datalineage.models.observed import Job, Observations, Run, Sql, Table, Task
from datalineage.store.database import Store
from datalineage.store.place import named_place

RUNS, TABLES, JOBS = 100_000, 20_000, 1_000
COLUMNS = tuple((f"column_{number}", "integer") for number in range(20))


def history(first, last):
    """Each job runs daily, with that day's date in its SQL."""
    jobs, runs = [], []
    for number in range(first, last):
        name, day = f"j{number % JOBS}", datetime(2026, 1, 1, tzinfo=UTC) + timedelta(number // JOBS)
        sql = Sql(text=f"insert into mart.{name} select * from raw.{name} where day = '{day:%F}'")
        jobs.append(Job(name=name, kind="job", tool="spark", tasks=(Task(statements=(sql,), whole=True),), seen=day))
        runs.append(Run(id=str(number), job=f"job:{name}", tool="spark", state="success", started=day, ended=day))
    return Observations(origin="spark", jobs=tuple(jobs), runs=tuple(runs))


def timed(name, action):
    start = time.process_time()
    action()
    print(f"{name:<42} {(time.process_time() - start) * 1e3:7.1f} ms")


def main():
    tables = tuple(Table(name=("raw", f"t{number}"), columns=COLUMNS, complete=True) for number in range(TABLES))
    warehouse = Observations(origin="warehouse", snapshot=True, tables=tables)
    past, today = history(0, RUNS), history(RUNS, RUNS + JOBS)
    with tempfile.TemporaryDirectory() as folder:
        place = named_place("", Path(folder))
        with Store(place) as store:
            store.save(Observations(origin="empty"))
            for again in ("", " again"):
                timed(f"save {TABLES:,} tables{again}", lambda: store.save(warehouse))
                timed(f"save {RUNS:,} runs with their SQL{again}", lambda: store.save(past))
        with Store(place) as store:
            timed(f"save {JOBS:,} more runs", lambda: store.save(today))
            timed("read the tables", store.tables)
            timed("read the jobs", store.jobs)
            timed("read the last 50 runs", store.runs)
            timed("read one job's last 50 runs", lambda: store.runs("job:j7"))
            timed("read the origins", store.origins)
        timed("stamp", place.stamp)
        print(f"{place.file.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
