"""Put records together as jobs, tasks and runs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from msgspec import structs

from datalineage.models.observed import Flow, Job, Run, Sql, Statement, Task
from datalineage.sources.observed.openlineage import facets
from datalineage.sources.observed.openlineage.datasets import Datasets
from datalineage.sources.observed.openlineage.details import commands_of, described, task_order
from datalineage.sources.observed.openlineage.places import Place, is_dbt, place_of
from datalineage.sources.observed.openlineage.records import Record, Records
from datalineage.sources.observed.openlineage.statements import is_whole, statements_of

_STATES: dict[str, Literal["success", "failed"]] = {"COMPLETE": "success", "FAIL": "failed", "ABORT": "failed"}
_CLASS = re.compile(r"^\s*(?:\w+\.)*([A-Z]\w*)(?=:\s|$)")
_ERROR = re.compile(r"\w*(?:Error|Exception)")
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+]*)?")


@dataclass(slots=True)
class _Work:
    """One run: its `own` record, which may not have arrived, and all of its records, oldest first."""

    id: str
    place: Place
    own: Record | None = None
    records: list[Record] = field(default_factory=list)

    @property
    def seen(self) -> datetime:
        return max(record.last for record in self.records)


def jobs_and_runs(records: Records, datasets: Datasets) -> tuple[tuple[Job, ...], tuple[Run, ...]]:
    by_job: dict[tuple[str, str], dict[str, list[_Work]]] = defaultdict(lambda: defaultdict(list))
    for work in _works(list(records)):
        by_job[work.place.kind, work.place.name][work.place.scope].append(work)
    jobs, runs = [], []
    for (kind, name), scopes in sorted(by_job.items()):
        for scope, works in sorted(scopes.items()):
            # Two jobs of one name: there is no telling which of them a file in the project defines.
            own = f"{scope}/{name}" if len(scopes) > 1 else name
            runs += [_run(work, f"{kind}:{own}", datasets) for work in works if work.id]
            if loud := [work for work in works if not work.place.silent]:
                job = _job(own, loud, datasets)
                jobs += [job] * any(r.job or job.tasks for work in loud for r in work.records)
    return tuple(jobs), tuple(runs)


def _works(records: list[Record]) -> Iterable[_Work]:
    runs = {record.id: record for record in records if record.id}
    works: dict[tuple[str, Place], _Work] = {}
    for record in records:
        place = place_of(record, runs)
        part = place.part and bool(record.parent_id)
        uid = record.parent_id if part else record.id
        if part and uid in runs and not (above := place_of(runs[uid], runs)).part:
            place = above
        place = replace(place, part=False)
        work = works.setdefault((uid, place), _Work(uid, place))
        work.records.append(record)
        work.own = work.own if part else record
    _drop_echoes(works.values())
    return works.values()


def _drop_echoes(works: Iterable[_Work]) -> None:
    """Where a DAG's tasks share a process, each reports the queries of those before it as its own."""
    senders: dict[tuple[str, str], str] = {}

    def is_echo(record: Record, dag_run: str, task: str) -> bool:
        query = record.job_facets.facet("sql", facets.Query)
        return query is not None and senders.setdefault((dag_run, query.query), task) != task

    for work in works:
        if work.place.tool == "airflow" and work.own and (dag_run := work.own.parent_id):
            work.records = [r for r in work.records if not is_echo(r, dag_run, work.place.task) or r is work.own]


def _run(work: _Work, job: str, datasets: Datasets) -> Run:
    own, records = work.own, work.records
    state: Literal["running", "success", "failed"] = _STATES.get(own.outcome, "running") if own else "running"
    last = next((record for record in reversed(records) if record is not own), None)
    # Spark reports an application as complete however it ended.
    if work.place.tool == "spark" and last and last.outcome == "FAIL":
        state = "failed"
    counts = [
        facet.row_count
        for record in records
        for dataset in record.outputs.values()
        if (facet := dataset.facet("outputStatistics", facets.Statistics)) and facet.row_count is not None
        if 0 <= facet.row_count < 2**53
    ]
    errors = (_error(record) for record in (own, last) if record)
    return Run(
        id=work.id,
        job=job,
        tool=work.place.tool,
        state=state,
        task=work.place.task,
        parent=own.parent_id if own else "",
        started=own.started if own else None,
        ended=own.ending[0] if own and own.ending else None,
        error=next(filter(None, errors), "") if state == "failed" else "",
        rows=sum(counts) if counts else None,
        reads=tuple(sorted({datasets.name(key) for record in records for key in record.inputs})),
        writes=tuple(sorted({datasets.name(key) for record in records for key in record.outputs})),
    )


def _error(record: Record) -> str:
    """Python names the class under its frames, and Java on the first line. Any other line may quote data."""
    facet = record.run_facets.facet("errorMessage", facets.Error) or facets.Error()
    trace = facet.stack_trace or ""
    if (frames := trace.rpartition('\n  File "'))[1]:
        line = next((line for line in frames[2].splitlines()[1:] if line[:1].strip()), "")
        if match := _CLASS.match(line):
            return match[1]
    for text in (trace, facet.message or ""):
        if (match := _CLASS.match(text.partition("\n")[0])) and _ERROR.fullmatch(match[1]):
            return match[1]
    return "aborted" if record.outcome == "ABORT" else ""


def _job(name: str, works: list[_Work], datasets: Datasets) -> Job:
    place, records = works[-1].place, [record for work in works for record in work.records]
    by_task: dict[str, list[_Work]] = defaultdict(list)
    for work in works:
        by_task[work.place.task].append(work)
    after = task_order(records)
    tasks = []
    for task in sorted({*by_task, *after}):
        own = sorted(by_task[task], key=lambda work: work.seen)
        statements, whole = _merged([(work, _done(work, datasets)) for work in own])
        if task or statements:
            commands = commands_of(record for work in own[-1:] for record in work.records)
            seen = own[-1].seen if own else None
            tasks.append(Task(task, statements, tuple(sorted(after.get(task, ()))), commands, whole, seen))
    job = Job(name=name, kind=place.kind, tool=place.tool, tasks=tuple(tasks), seen=max(r.last for r in records))
    return described(job, records)


def _done(work: _Work, datasets: Datasets) -> list[Statement]:
    """Spark runs one write as several executions, of which only the innermost knows its inputs."""
    records = (record for record in work.records if record is work.own or work.place.tool != "dbt")
    found = [structs.replace(own, seen=record.last) for record in records for own in statements_of(record, datasets)]
    fed = {own.target for own in found if isinstance(own, Flow) and own.tables}
    return [own for own in found if not (isinstance(own, Flow) and not own.tables and own.target in fed)]


def _merged(runs: list[tuple[_Work, list[Statement]]]) -> tuple[tuple[Statement, ...], bool]:
    """Runs add up, since each may take another branch, until one shows all that the task does."""
    kept: dict[Statement, Statement] = {}
    whole = False
    for work, statements in runs:
        own = work.own
        if own and len(work.records) == 1 and is_whole(own, statements):
            kept, whole = {key: kept[key] for key in map(_shape, statements) if key in kept}, True
        elif own and statements and (is_dbt(own) or facets.COVERAGE in own.job_facets):  # a new definition
            kept = {key: kept[key] for key in map(_shape, statements) if key in kept}
        for key, statement in {_shape(statement): statement for statement in statements}.items():
            before = kept.pop(key, None)
            again = isinstance(statement, Sql) and isinstance(before, Sql)
            kept[key] = structs.replace(statement, calls=getattr(before, "calls", 0) + 1) if again else statement
    return tuple(kept.values()), whole


def _shape(statement: Statement) -> Statement:
    """A daily task sends the same SQL with another date."""
    if isinstance(statement, Sql):
        return structs.replace(statement, text=_TIME.sub("", statement.text), seen=None)
    return structs.replace(statement, seen=None)
