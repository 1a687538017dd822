"""What holds on any database. tests/integration/test_store.py runs these on PostgreSQL too."""

from datetime import UTC, datetime, timedelta

import pytest

from datalineage.models.observed import Flow, Job, Observations, Run, Table, Task
from datalineage.store.database import Store
from datalineage.store.place import locate


@pytest.fixture
def place(tmp_path):
    return locate(tmp_path)


def test_what_is_saved_is_read_back(place):
    now = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(1)
    job = Job(name="a", kind="job", tool="spark", tasks=(Task(statements=(Flow(tables=(("a",),)),)),), seen=now)
    table, run = Table(name=("a",)), Run(id="1", job="job:a", tool="spark", state="success")
    with Store(place) as store:
        for _ in range(2):
            store.save(Observations(origin="spark", jobs=(job,), tables=(table,), runs=(run,)))
        assert (store.jobs(), store.tables(), store.runs()) == ([("spark", job)], [("spark", table)], [run])
        assert [(own.name, own.jobs) for own in store.origins()] == [("spark", 1)]
        assert place.stamp()
        assert store.forget("spark")
