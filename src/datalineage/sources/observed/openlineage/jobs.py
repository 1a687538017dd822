"""Put records together as jobs, tasks and runs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from msgspec import structs

from datalineage.models.observed import Flow, Job, Run, Sql, Task
from datalineage.sources.observed.openlineage import facets
from datalineage.sources.observed.openlineage.datasets import Datasets
from datalineage.sources.observed.openlineage.dbt import built_query
from datalineage.sources.observed.openlineage.details import commands_of, described, listed_tasks
from datalineage.sources.observed.openlineage.events import Key
from datalineage.sources.observed.openlineage.places import Place, is_dbt, place_of
from datalineage.sources.observed.openlineage.records import Record, Records
from datalineage.sources.observed.openlineage.statements import is_whole, statements_of
from datalineage.sources.observed.secrets import scrubbed
from datalineage.store.merge import merged

_State = Literal["running", "success", "failed", "skipped"]
_STATES: dict[str, _State] = {"COMPLETE": "success", "FAIL": "failed", "ABORT": "failed"}
_CLASS = re.compile(r"^\s*(?:\w+\.)*([A-Z]\w*)(?=:\s|$)")
_ERROR = re.compile(r"\w*(?:Error|Exception)")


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
    for work in _works([record for record in records if record.job or _has_lineage(record)]):
        by_job[work.place.kind, work.place.name][work.place.scope].append(work)
    jobs, runs = [], []
    for (kind, name), scopes in sorted(by_job.items()):
        for scope, works in sorted(scopes.items()):
            # Two jobs of one name: there is no telling which of them a file in the project defines.
            own = scrubbed(f"{scope}/{name}" if len(scopes) > 1 else name)
            runs += [_run(work, f"{kind}:{own}", datasets) for work in works if work.id and not _is_export(work)]
            if loud := [work for work in works if not work.place.silent]:
                jobs.append(_job(own, loud, datasets))
    return tuple(jobs), tuple(runs)


def _has_lineage(record: Record) -> bool:
    """A dataset event may give lineage with no job, and then stands for one."""
    found = (own.facet(name, facets.Lineage) for own in record.outputs.values() for name in own)
    return any(own and (own.fields or own.dataset or own.inputs) for own in found)


def _is_export(work: _Work) -> bool:
    """Our own run events are for consumers that take no others. Nothing ran."""
    return facets.COVERAGE in work.records[0].job_facets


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
    senders: dict[tuple[str, str, frozenset[Key]], str] = {}

    def is_echo(record: Record, dag_run: str, task: str) -> bool:
        query = record.job_facets.facet("sql", facets.Query)
        touched = frozenset((namespace, name.lower()) for namespace, name in (*record.inputs, *record.outputs))
        return query is not None and senders.setdefault((dag_run, query.query, touched), task) != task

    for work in works:
        if work.place.tool == "airflow" and work.own and (dag_run := work.own.parent_id):
            work.records = [r for r in work.records if not is_echo(r, dag_run, work.place.task) or r is work.own]


def _run(work: _Work, job: str, datasets: Datasets) -> Run:
    own, records = work.own, work.records
    state: _State = _STATES.get(own.outcome, "running") if own else "running"
    if work.place.tool == "dbt" and own and own.outcome == "ABORT":
        state = "skipped"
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
    tests = work.place.silent and work.place.task  # whose output is where their failures would be stored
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
        writes=tuple(sorted({datasets.name(key) for record in records for key in record.outputs if not tests})),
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
    """Its runs are merged as the store merges them, so one import gives what several would."""
    place, records = works[-1].place, [record for work in works for record in work.records]
    listed = listed_tasks(records)
    runs = [_task(work, datasets) for work in sorted(works, key=lambda work: work.seen)]
    defined = {work.place.task for work in works if work.own and _is_definition(work.own)}
    # A model that dbt skipped has no SQL, and says less than one that it built.
    newest = {task.name: task for task in sorted(runs, key=_has_sql) if task.statements}
    runs = [task for task in runs if task.name not in defined or newest.get(task.name, task) is task]
    runs = [structs.replace(task, after=listed[task.name].after) if task.name in listed else task for task in runs]
    seen, ran = max(record.last for record in records), {task.name for task in runs}
    runs += [structs.replace(task, seen=seen) for task in listed.values() if task.name not in ran]
    job = described(Job(name=name, kind=place.kind, tool=place.tool, seen=seen), records)
    return merged([job, *(structs.replace(job, tasks=(task,)) for task in runs if task.name or task.statements)])[0]


def _has_sql(task: Task) -> bool:
    return any(isinstance(own, Sql) for own in task.statements)


def _is_definition(record: Record) -> bool:
    """Its statements replace those of older records, where another run's would add to them."""
    return is_dbt(record) or facets.COVERAGE in record.job_facets


def _task(work: _Work, datasets: Datasets) -> Task:
    records, built = work.records, None
    if work.place.tool == "dbt":
        records, built = [record for record in records if record is work.own], built_query(records)
    found = [(own, record.last) for record in records for own in statements_of(record, datasets, built)]
    # Spark runs one write as several executions, of which only the innermost knows its inputs.
    fed = {own.target for own, _ in found if isinstance(own, Flow) and own.tables}
    once = {own: seen for own, seen in found if not (isinstance(own, Flow) and not own.tables and own.target in fed)}
    return Task(
        name=work.place.task,
        statements=tuple(structs.replace(own, seen=seen) for own, seen in once.items()),
        commands=commands_of(work.records),
        whole=work.records == [work.own] and is_whole(work.records[0], list(once)),
        seen=work.seen,
    )
